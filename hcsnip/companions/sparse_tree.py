"""`sparse_linkage`: a tree of the samples on a weighted few of the features."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hcsnip.companions.sparse_path import (
    SparsePath,
    as_path,
    check_bounds,
    check_tuning,
    ranked_weights,
    refuse_constant,
    warn_of_ties,
)
from hcsnip.kernels.linkage import build_tree
from hcsnip.kernels.pair_differences import shared_features
from hcsnip.kernels.tree import cut_into
from hcsnip.method.sparse import SparseFit, gap_statistic, pair_differences, tree_bounds, tree_path
from hcsnip.support.checks import (
    Profiles,
    check_choice,
    check_count,
    check_profiles,
    check_seed,
    named,
    names_of,
)
from hcsnip.support.errors import InputError
from hcsnip.support.limits import check_sample_count
from hcsnip.support.types import Floats, Ints, Seed


@dataclass(frozen=True, repr=False, eq=False)
class SparseTree:
    """A tree on a few weighted features, as `sparse_linkage` returns it.

    Attributes
    ----------
    hc : ndarray of shape (n_samples - 1, 4)
        The tree, as a SciPy linkage matrix, which `HCsnipper` takes.
    dis : ndarray or pandas.DataFrame
        The square dissimilarities; a DataFrame if the samples had names.
    weights : ndarray of shape (n_features,)
        Each feature's weight; their squares sum to 1.
    s : float
        The bound of the chosen fit.
    objective : float
        The length of its dissimilarities before they were scaled.
    n_rounds : int
        Its number of rounds.
    converged : bool
        Whether its weights settled within `max_iter` rounds.
    path : SparsePath
        Every fit that was compared.
    features : pandas.Index or None
        The features' names, if they had any.
    """

    hc: Floats
    dis: Any
    weights: Floats
    s: float
    objective: float
    n_rounds: int
    converged: bool
    path: SparsePath
    features: pd.Index | None

    def cut(self, n_clusters: int) -> Ints:
        """Cut the tree at one height.

        Parameters
        ----------
        n_clusters : int
            How many clusters to leave.

        Returns
        -------
        ndarray of shape (n_samples,)
            Each sample's cluster, from 1.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(60, 40, separation=2, random_state=0)
        >>> tree = hcsnip.sparse_linkage(data.X, s=2.5, method="ward")
        >>> sorted(set(tree.cut(3).tolist()))
        [1, 2, 3]
        """
        return cut_into(self.hc, check_count(n_clusters, "n_clusters", 1, len(self.hc) + 1)) + 1

    def selected(self) -> pd.Series:
        """List the features that the tree rests on.

        Returns
        -------
        pandas.Series
            The weights above zero, from the largest down, by feature name or else position.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(60, 40, separation=2, random_state=0)
        >>> tree = hcsnip.sparse_linkage(data.X, s=2.5, method="ward")
        >>> len(tree.selected())
        18
        """
        return ranked_weights(self.weights, self.features)

    def __repr__(self) -> str:
        return (
            f"Sparse tree of {len(self.hc) + 1:,} samples on {np.count_nonzero(self.weights):,} "
            f"of {len(self.weights):,} features (s = {self.s:.3g})"
        )


def sparse_linkage(
    X: ArrayLike,
    s: ArrayLike | None = None,
    method: str = "average",
    dissimilarity: str = "squared",
    *,
    rule: str = "one-sd",
    n_permutations: int = 10,
    max_iter: int = 15,
    random_state: Seed = None,
    n_jobs: int | None = -1,
) -> SparseTree:
    """Build a tree of the samples while choosing the few features that shape it.

    This is the sparse hierarchical clustering of Witten and Tibshirani (2010).

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Profiles, which may have gaps. Features are not rescaled.
    s : float, sequence of float or "gap", optional
        The bound on the sum of the weights, above 1. With p features it is √p/2 by default. Of
        several, the gap statistic chooses; "gap" tries ten from 1.1 to 0.7√p.
    method : {"average", "complete", "single", "ward"}, default="average"
        How the tree joins clusters. Ward's linkage needs distances, so with squared differences it
        takes the root of the dissimilarity, and `dis` holds that root.
    dissimilarity : {"squared", "absolute"}, default="squared"
        How each feature's differences count.
    rule : {"one-sd", "max"}, default="one-sd"
        How tuning chooses: the smallest `s` within one standard deviation of the largest gap
        statistic, or the `s` with the largest.
    n_permutations : int, default=10
        How many copies of the data, with each feature shuffled, tuning compares with.
    max_iter : int, default=15
        The most rounds of weighting in one fit.
    random_state : int, numpy.random.Generator, optional
        Seeds the random draws. The same seed gives the same result on any number of cores.
    n_jobs : int or None, default=-1
        How many cores to use; -1 means all of them.

    Returns
    -------
    SparseTree
        The tree (`hc`), its dissimilarities (`dis`) and the features' `weights`.

    Examples
    --------
    >>> import hcsnip
    >>> data = hcsnip.datasets.simulate_cohort(60, 40, separation=2, random_state=0)
    >>> tree = hcsnip.sparse_linkage(data.X, s=2.5, method="ward")
    >>> tree
    Sparse tree of 60 samples on 18 of 40 features (s = 2.5)
    """
    check_choice(method, "method", ("average", "complete", "single", "ward"))
    squared = check_choice(dissimilarity, "dissimilarity", ("squared", "absolute")) == "squared"
    n_copies, most_rounds = check_tuning(rule, n_permutations), check_count(max_iter, "max_iter")
    profiles = _checked(X)
    values, p = np.require(profiles.values, float, ["C", "W"]), profiles.values.shape[1]
    if isinstance(s, str):
        check_choice(s, "s, if not a number,", ("gap",))
        s = tree_bounds(p)
    bounds = np.unique(check_bounds(max(np.sqrt(p) / 2, 1.1) if s is None else s))

    def path(shuffled: Floats, _: np.random.Generator) -> list[SparseFit]:
        return tree_path(pair_differences(shuffled, squared, 1), p, bounds, most_rounds)

    differences = pair_differences(values, squared, n_jobs)
    fits, gap = tree_path(differences, p, bounds, most_rounds), None
    if len(fits) > 1:
        rng = np.random.default_rng(check_seed(random_state))
        gap = gap_statistic(values, fits, path, n_copies, rng, n_jobs)
    fit = fits[0 if gap is None else gap.choice(rule)]
    warn_of_ties(fit, profiles.features)

    dis = differences.dissimilarity(fit.weights)
    dis /= np.linalg.norm(dis)
    if method == "ward" and squared:
        np.sqrt(dis, out=dis)
    samples = names_of(profiles.samples)
    return SparseTree(
        hc=build_tree(dis, "ward.D2" if method == "ward" else method),
        dis=dis if samples is None else pd.DataFrame(dis, samples, samples, copy=False),
        weights=fit.weights,
        s=fit.s,
        objective=fit.objective,
        n_rounds=fit.n_rounds,
        converged=fit.converged,
        path=as_path(fits, gap),
        features=profiles.features,
    )


def _checked(X: Any) -> Profiles:
    profiles = check_profiles(X)
    check_sample_count(len(profiles.values))
    refuse_constant(profiles)
    if np.isnan(profiles.values).any():
        apart = np.triu(shared_features(profiles.values) == 0, 1)
        if apart.any():
            pair = list(np.unravel_index(apart.argmax(), apart.shape))
            raise InputError(
                f"Samples {named(pair, profiles.samples)} have no measured feature in common, so "
                "they cannot be compared. Leave one out, or fill the gaps."
            )
    return profiles
