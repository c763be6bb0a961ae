"""Cohorts at many effects from one draw of noise, the clusterers, and their error."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment

from hcsnip.kernels.kmeans import Points, gram_pays, kmeans
from hcsnip.kernels.linkage import build_tree
from hcsnip.kernels.tree import cut_into
from hcsnip.power.design import LARGEST_EFFECT, Design
from hcsnip.support.checks import (
    as_floats,
    check_choice,
    check_count,
    check_groups,
    check_seed,
    row_names,
)
from hcsnip.support.errors import InputError, some
from hcsnip.support.limits import MAX_SAMPLES
from hcsnip.support.parallel import counted, parallel_map
from hcsnip.support.types import Floats, Ints, Seed

Case = TypeVar("Case")
# A name, or a function of (samples × features, number of clusters) that returns the labels.
Method = str | Callable[[Floats, int], Any]
METHODS = ("kmeans", "kmedoids", "ward", "average", "complete", "single")
MOST_REPEATS = 100_000


class Clusterer:
    def __init__(self, method: Method, n_starts: int) -> None:
        self._method = method if callable(method) else check_choice(method, "method", METHODS)
        self._n_starts = check_count(n_starts, "n_starts", 1, MOST_REPEATS)
        self.needs_features = callable(method)

    def __call__(self, points: Points, k: int, rng: np.random.Generator) -> Ints:
        if callable(self._method):
            labels = self._method(points.rows, k)
            return check_groups(labels, "The result of method", len(points.rows))[0]
        if self._method == "kmeans":
            return kmeans(points, k, self._n_starts, rng)
        squared = points.squared_distances()
        if self._method == "kmedoids":
            import kmedoids

            # FastPAM1 makes the same swaps as PAM, sooner.
            return kmedoids.fastpam1(squared, k, init="build").labels.astype(np.int64)
        linkage = "ward.D2" if self._method == "ward" else self._method
        return cut_into(build_tree(np.sqrt(squared), linkage), k)


def cohorts(
    design: Design, effects: Floats, rng: np.random.Generator, needs_features: bool
) -> Iterator[Points]:
    """The cohort at each effect. Its Gram matrix is quadratic in the effect, so is found once."""
    noise, subtypes = design.noise(rng), design.subtypes
    if needs_features or not gram_pays(*noise.shape, is_reused=False):
        for effect in effects:
            values = noise + effect * design.means[subtypes]
            yield Points(values if needs_features else values - values.mean(axis=0), False)
        return
    means = design.means - design.means.mean(axis=0)
    constant, cross = noise @ noise.T, noise @ means.T
    member, among = np.eye(len(means))[subtypes], (means @ means.T)[subtypes]
    for effect in effects:
        half = effect * (cross + effect / 2 * among)
        gram = np.hstack([member, half]) @ np.hstack([half, member]).T
        gram += constant
        yield Points(gram, True)


def repeated(
    measure: Callable[[Case, np.random.Generator], Any],
    cases: Sequence[Case],
    n_repeats: int,
    random_state: Seed,
    n_jobs: int | None,
) -> Any:
    """`measure` of each case, `n_repeats` times with fresh random numbers: cases × repeats × …"""
    n_repeats = check_count(n_repeats, "n_repeats", 2, MOST_REPEATS)
    seed, total = check_seed(random_state), len(cases) * n_repeats

    def run(task: int) -> Any:
        return measure(cases[task // n_repeats], np.random.default_rng([seed, task]))

    results = list(counted(parallel_map(run, range(total), n_jobs), total, "cohorts"))
    return np.reshape(results, (len(cases), n_repeats, *np.shape(results[0])))


def matched_error(truth: Ints, found: Ints) -> float:
    """`misclassification` of labels that count from 0."""
    width = found.max() + 1
    counts = np.bincount(truth * width + found, minlength=(truth.max() + 1) * width)
    counts = counts.reshape(-1, width)
    return float(1 - counts[linear_sum_assignment(counts, maximize=True)].sum() / len(truth))


def misclassification(truth: ArrayLike, found: ArrayLike) -> float:
    """Measure how many samples a clustering puts in the wrong group.

    Found and true clusters are first paired one to one in the best possible way, so the labels'
    names do not matter.

    Parameters
    ----------
    truth : array-like of shape (n_samples,)
        Each sample's true class.
    found : array-like of shape (n_samples,)
        Each sample's cluster.

    Returns
    -------
    float
        The share of samples that the pairing leaves unmatched.

    Examples
    --------
    >>> from hcsnip import power
    >>> power.misclassification([1, 1, 2, 2], ["b", "b", "a", "b"])
    0.25
    """
    n = check_count(np.size(truth), "The number of labels", 1)
    samples = row_names(truth)
    return matched_error(
        check_groups(truth, "truth", n, samples)[0], check_groups(found, "found", n, samples)[0]
    )


def check_design(design: Any) -> Design:
    if not isinstance(design, Design):
        raise InputError(f"design must be a hcsnip.power.Design; got {type(design).__name__}.")
    return design


def check_grid(values: Any, name: str, most: float = LARGEST_EFFECT) -> Floats:
    """One number or a list, as distinct values in ascending order."""
    grid = np.unique(as_floats(values, name))
    if grid.size == 0 or not ((grid >= 0) & (grid <= most)).all():
        raise InputError(f"{name} needs numbers from 0 to {most:,}; got {some(grid) or 'none'}.")
    return grid


def resized(design: Design, n_samples: Any, default: Sequence[int]) -> list[Design]:
    """The design at each of `n_samples`, or at those of `default` that give subtypes a few each."""
    if n_samples is None:
        smallest_share = design.sizes.min() / design.sizes.sum()
        n_samples = [n for n in default if n * smallest_share >= 3] or default[-1]
    return [
        design.with_samples(n) for n in check_grid(n_samples, "n_samples", MAX_SAMPLES).tolist()
    ]
