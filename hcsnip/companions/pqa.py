"""Partition quantitative assessment: how well known classes sit together in a leaf order.

The method is that of Camacho-Hernández et al. (2021), doi:10.3390/app11135999.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hcsnip import plots
from hcsnip.kernels.serial_correlation import (
    scrambled_correlations,
    serial_correlation,
    shuffled_correlations,
)
from hcsnip.kernels.tree import by_first_appearance, leaf_order
from hcsnip.method.permutation import add_one_pvalue, null_distribution
from hcsnip.support.checks import check_count, check_groups, check_seed, row_names
from hcsnip.support.errors import InputError, some
from hcsnip.support.limits import MAX_PERMUTATIONS
from hcsnip.support.tree_checks import check_linkage
from hcsnip.support.types import Floats, Ints, Seed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FEWEST_LABELS = 13
_FEWEST_PERMUTATIONS = 19
_NOISE_STEPS = 20
_NOISE_DRAWS = 200
_LABELS_PER_BATCH = 500_000
_ROUNDING = 1e-12


@dataclass(frozen=True, repr=False, eq=False)
class PQAResult:
    """How well classes sit together along a tree's leaves, as `pqa` returns it.

    Attributes
    ----------
    rho : float
        The correlation of each leaf's class number with the next one's.
    rho_perfect : float
        The same if every class were one unbroken run.
    score : float
        Near 1 for classes in runs, and near 0 for a random order.
    z : float
        How many standard deviations `rho` lies above `null_mean`. Do not test with it.
    pvalue : float
        The permutation test of the order.
    noise : float
        The share of a perfect order that must be scrambled to bring it down to `rho`.
    null_mean : float
        The mean `rho` of shuffles that are not numbered anew.
    null_sd : float
        Their standard deviation.
    null : ndarray
        The `rho` of each shuffle, numbered anew, from which `pvalue` comes.
    noise_curve : pandas.Series
        The mean `rho`, by the share of labels that are scrambled.
    numbered : ndarray
        The labels in leaf order, numbered from 1 by first appearance.
    classes : pandas.Index
        The class that each number stands for.
    """

    rho: float
    rho_perfect: float
    score: float
    z: float
    pvalue: float
    noise: float
    null_mean: float
    null_sd: float
    null: Floats
    noise_curve: pd.Series
    numbered: Ints
    classes: pd.Index

    def __repr__(self) -> str:
        return (
            f"PQA of {len(self.numbered):,} labels in {len(self.classes):,} classes: score "
            f"{self.score:.3f}, z {self.z:.2f}, p {self.pvalue:.3g}, noise {self.noise:.1%}"
        )

    def plot(self) -> "Figure":
        """Draw the classes in leaf order, over the curve from which the noise is read.

        Returns
        -------
        matplotlib.figure.Figure
            The figure; save it with its `savefig` method.

        Examples
        --------
        >>> import hcsnip
        >>> result = hcsnip.pqa("AAAAAAABABBBBBBCCCBCCCC", random_state=0)
        >>> figure = result.plot()
        """
        labels = self.classes[self.numbered - 1]
        return plots.class_order(labels, self.noise_curve, self.rho, self.noise)


def pqa(
    labels: ArrayLike,
    tree: ArrayLike | None = None,
    *,
    n_permutations: int = 1000,
    random_state: Seed = None,
    n_jobs: int | None = -1,
) -> PQAResult:
    """Score how well known classes sit together along the leaves of a tree.

    The classes must be known apart from the tree, as grade or hospital are. Clusters that were cut
    from it always sit together.

    Parameters
    ----------
    labels : array-like of shape (n_samples,) or str
        Each sample's class: in sample order if `tree` is given, and otherwise in leaf order. A
        string is one label a character.
    tree : ndarray of shape (n_samples - 1, 4), optional
        A SciPy linkage matrix.
    n_permutations : int, default=1000
        How many shuffles the order is compared with; at least 19.
    random_state : int, numpy.random.Generator, optional
        Seeds the random draws. The same seed gives the same result on any number of cores.
    n_jobs : int or None, default=-1
        How many cores to use; -1 means all of them.

    Returns
    -------
    PQAResult
        The `score`, its `pvalue`, and the share of `noise`.

    Examples
    --------
    >>> import hcsnip
    >>> result = hcsnip.pqa("AAAAAAABABBBBBBCCCBCCCC", random_state=0)
    >>> round(result.rho, 2), result.pvalue < 0.01
    (0.79, True)
    """
    tree = None if tree is None else check_linkage(tree, "tree")
    x, classes = _numbered_classes(labels, tree)
    draws = check_count(n_permutations, "n_permutations", _FEWEST_PERMUTATIONS, MAX_PERMUTATIONS)
    n, k = len(x), len(classes)
    perfect = np.sort(x)
    rho, rho_perfect = serial_correlation(x), serial_correlation(perfect)
    if rho_perfect <= 0:
        raise InputError(
            f"PQA cannot score classes of {some(np.bincount(x))} samples: even their perfect order "
            f"has a correlation of {rho_perfect:.2g}. It needs two classes of at least two."
        )
    if n < _FEWEST_LABELS:
        warnings.warn(f"PQA is unreliable below {_FEWEST_LABELS} labels; got {n}.", stacklevel=2)

    seed, batch = check_seed(random_state), 1 + _LABELS_PER_BATCH // n
    shuffle = partial(null_distribution, n_samples=n, batch=batch, n_jobs=n_jobs)
    # Numbering by first appearance creates order, so the test must renumber each shuffle too.
    correlations = partial(shuffled_correlations, x, k) if tree is None else _on_tree(x, k, tree)
    plain, renumbered = shuffle(correlations, permutations=draws, seed=seed).T
    mean, sd = float(plain.mean()), float(plain.std(ddof=1))
    if sd < _ROUNDING:
        warnings.warn(f"z is undefined: all {draws:,} shuffles score the same.", stacklevel=2)

    counts = np.unique((np.arange(_NOISE_STEPS + 1) * n + _NOISE_STEPS // 2) // _NOISE_STEPS)
    scrambled = shuffle(
        partial(scrambled_correlations, perfect, k, counts),
        permutations=_NOISE_DRAWS,
        seed=seed + 1,
    )
    curve = np.minimum.accumulate(scrambled.mean(axis=0))
    return PQAResult(
        rho=rho,
        rho_perfect=rho_perfect,
        score=(rho - mean) / rho_perfect,
        z=(rho - mean) / sd if sd >= _ROUNDING else np.nan,
        pvalue=add_one_pvalue(rho, renumbered, _ROUNDING),
        noise=_share_at(rho, counts / n, curve),
        null_mean=mean,
        null_sd=sd,
        null=renumbered,
        noise_curve=pd.Series(curve, pd.Index(counts / n, name="noise"), name="rho"),
        numbered=x + 1,
        classes=classes,
    )


def _numbered_classes(labels: Any, tree: Floats | None) -> tuple[Ints, pd.Index]:
    """The labels in leaf order as 0, 1, … by first appearance, and the classes in that order."""
    labels = list(labels) if isinstance(labels, str) else labels
    order = None if tree is None else leaf_order(tree)
    n = np.size(labels) if order is None else len(order)
    if np.ndim(labels) != 1:
        raise InputError(f"labels needs one class per sample; got shape {np.shape(labels)}.")
    codes, levels = check_groups(labels, "labels", n, row_names(labels))
    if len(levels) < 2:
        raise InputError(f"PQA needs at least two classes; labels holds {some(levels) or 'none'}.")
    if len(levels) == n:
        raise InputError(
            f"PQA needs classes that repeat, but all {n:,} labels differ: {some(levels)}. Are "
            "they identifiers or measurements?"
        )
    codes = codes if order is None else codes[order]
    return by_first_appearance(codes), levels[pd.unique(codes)]


def _on_tree(x: Ints, n_classes: int, tree: Floats) -> Callable[[Ints], Floats]:
    """As `shuffled_correlations`, but the renumbered shuffles keep each merged pair in order.

    Trees draw the earlier sample of such a pair first. If the samples are sorted by class, that
    alone lowers rho by about 0.06, and free shuffles would hide real order of that size.
    """
    position = np.argsort(leaf_order(tree))
    pairs = np.sort(tree[tree[:, 3] == 2, :2].astype(int), axis=1)
    earlier, later = position[pairs].T
    by_sample = x[position]

    def correlations(permutations: Ints) -> Floats:
        a, b, samples = permutations[:, earlier], permutations[:, later], permutations.copy()
        samples[:, earlier], samples[:, later] = np.minimum(a, b), np.maximum(a, b)
        result = shuffled_correlations(x, n_classes, permutations)
        result[:, 1] = shuffled_correlations(by_sample, n_classes, samples)[:, 1]
        return result

    return correlations


def _share_at(rho: float, shares: Floats, curve: Floats) -> float:
    """Where the falling curve first reaches `rho`."""
    if rho >= curve[0] - _ROUNDING:
        return 0.0
    if rho < curve[-1]:
        return 1.0
    after = int(np.argmax(curve <= rho))
    return float(np.interp(rho, curve[[after, after - 1]], shares[[after, after - 1]]))
