"""`HCsnipper`: build the tree and list its candidate partitions."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hcsnip.kernels.candidates import per_entry
from hcsnip.kernels.linkage import LINKAGES, build_tree
from hcsnip.kernels.snipping import FAMILIES, snip
from hcsnip.method.subtyping import too_many
from hcsnip.rstyle.inputs import completed, order_by_name, sample_distances, subset
from hcsnip.rstyle.partitions import Partitions, why_none_admissible
from hcsnip.support.checks import Profiles, check_choice, check_count, check_profiles
from hcsnip.support.errors import InputError
from hcsnip.support.limits import check_sample_count
from hcsnip.support.tree_checks import check_distances, check_linkage
from hcsnip.support.types import Floats, Ints


@dataclass(frozen=True, eq=False, repr=False)
class Snips:
    """A tree and its candidate partitions, as `HCsnipper` returns them.

    Attributes
    ----------
    hc : ndarray of shape (n_samples - 1, 4)
        The tree, as a SciPy linkage matrix.
    dis : ndarray of shape (n_samples, n_samples) or None
        The distances; None if only `hc` was given.
    profiles : Profiles or None
        The checked data, which `dat` gives as a table.
    samples : pandas.Index or None
        The samples' names, if they had any.
    minclus : int
        The fewest samples in a cluster of an admissible candidate.
    candidates : str
        The family of candidates that was asked for.
    """

    hc: Floats
    dis: Floats | None
    profiles: Profiles | None
    samples: pd.Index | None
    minclus: int
    candidates: str

    @cached_property
    def admissible(self) -> Partitions:
        """The candidates whose smallest cluster has at least `minclus` samples."""
        candidates = snip(self.hc, self.minclus, self.candidates)
        if candidates is None:
            raise too_many(self.hc, self.minclus, self.candidates)
        return Partitions(candidates, self, self.minclus)

    @cached_property
    def partitions(self) -> Partitions:
        """Every candidate, whatever the size of its clusters."""
        candidates = snip(self.hc, 1, self.candidates)
        if candidates is None:
            raise InputError(
                f"The unfiltered candidates of these {len(self.hc) + 1:,} samples are too many to "
                "store. Use `admissible`, which equals `partitions[id]`."
            )
        return Partitions(candidates, self, 1)

    @cached_property
    def id(self) -> Ints:
        """The rows of `partitions` that are admissible."""
        every = self.partitions.candidates
        large_enough = -per_entry(every, -1.0 * every.cluster_sizes, True) >= self.minclus
        first, second = (np.flatnonzero(half) for half in np.split(large_enough, [every.n_first]))
        return np.add.outer(first * every.n_second, second).ravel()

    @property
    def dat(self) -> Any:
        """The features × samples that were used, with gaps filled: labelled if `X` was."""
        if self.profiles is None:
            return None
        values, samples, features = self.profiles
        return (
            values.T.copy()
            if samples is None
            else pd.DataFrame(values.T, features, samples, copy=True)
        )

    def __repr__(self) -> str:
        return (
            f"HCsnipper: {len(self.hc) + 1:,} samples, {len(self.admissible):,} admissible "
            f"candidates (minclus={self.minclus}, candidates={self.candidates!r})"
        )


def HCsnipper(
    X: ArrayLike | None = None,
    hc: ArrayLike | None = None,
    dis: ArrayLike | None = None,
    dis_method: str = "cor",
    link_method: str = "ward",
    minclus: int = 4,
    maxmiss: float = 30,
    *,
    candidates: str = "hcsnip",
) -> Snips:
    """Cluster the samples, and list the partitions that snips at varying heights can give.

    An ordinary cut crosses the whole tree at one height. Snips may cut each branch at a height of
    its own. Pass the result to `perm_test` to select one partition by survival.

    Parameters
    ----------
    X : array-like of shape (n_features, n_samples), optional
        The profiles, with one column for each sample, as in R.
    hc : ndarray of shape (n_samples - 1, 4), optional
        A SciPy linkage matrix, used in place of building the tree.
    dis : array-like, optional
        Square or condensed distances, used in place of those from `X`.
    dis_method : str, default="cor"
        How distance is measured: "cor" (1 − Pearson's correlation), "spearman", or a distance under
        R's or SciPy's name, such as "euclidean".
    link_method : str, default="ward"
        How the tree joins clusters: "ward" (R's ward.D), "ward.D2", "single", "complete",
        "average", "mcquitty", "centroid" or "median".
    minclus : int, default=4
        The fewest samples that a cluster may have.
    maxmiss : float, default=30
        Features that are missing in more than this percentage of samples are dropped. Other gaps
        are filled from the 10 most similar features.
    candidates : {"hcsnip", "contiguous", "fixed"}, default="hcsnip"
        Which partitions to list: all of the method's, only those whose clusters are unbroken runs
        of leaves, or only cuts at one height.

    Returns
    -------
    Snips
        The tree (`hc`), the distances (`dis`), all candidates (`partitions`), and those with no
        cluster below `minclus` (`admissible`).

    Examples
    --------
    >>> import hcsnip
    >>> data = hcsnip.datasets.simulate_cohort(60, 40, separation=2, random_state=0)
    >>> snips = hcsnip.HCsnipper(data.expr, minclus=8)
    >>> snips.admissible.shape
    (3, 60)
    """
    check_choice(link_method, "link_method", LINKAGES)
    check_choice(candidates, "candidates", FAMILIES)
    minclus = check_count(minclus, "minclus")
    if X is None and hc is None and dis is None:
        raise InputError("Give a matrix X, distances dis or a linkage matrix hc.")

    profiles = samples = None
    if dis is not None:
        dis, samples = check_distances(dis)
    if X is not None:
        profiles = check_profiles(X, samples_in_columns=True)
        n = len(profiles.values)
        if dis is not None:
            profiles = subset(profiles, order_by_name(profiles.samples, n, "X", len(dis), samples))
        if n < 2:
            raise InputError(f"X needs at least 2 samples (columns); it has {n}.")
        check_sample_count(n)
        [profiles] = completed(profiles, maxmiss)
        samples = profiles.samples if samples is None else samples
        dis = sample_distances(profiles, dis_method) if dis is None else dis

    tree = check_linkage(hc) if dis is None or hc is not None else build_tree(dis, link_method)
    if dis is not None and len(dis) != len(tree) + 1:
        raise InputError(f"hc joins {len(tree) + 1} samples, but X or dis has {len(dis)}.")
    snips = Snips(tree, dis, profiles, samples, minclus, candidates)
    if len(snips.admissible) == 0:
        warnings.warn(why_none_admissible(snips), stacklevel=2)
    return snips
