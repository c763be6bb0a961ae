"""Sparse k-means and sparse trees (Witten and Tibshirani 2010), over plain arrays."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hcsnip.kernels.kmeans import (
    Points,
    as_points,
    centred,
    cluster_sums,
    kmeans,
    nearest_mean,
    refined,
)
from hcsnip.kernels.pair_differences import AnyDifferences, SquaredDifferences
from hcsnip.kernels.sparse_weights import (
    bounded_weights,
    has_settled,
    shuffled_columns,
    weighted_columns,
)
from hcsnip.support.parallel import counted, parallel_map
from hcsnip.support.types import Floats, Ints

_FRESH_STARTS = 10


class SparseFit(NamedTuple):
    s: float
    weights: Floats
    objective: float
    n_rounds: int
    converged: bool
    labels: Ints  # empty for a tree


class Gap(NamedTuple):
    """For each s: how far the log objective exceeds that of shuffled copies, and their sd."""

    gap: Floats
    sd: Floats

    def choice(self, rule: str = "one-sd") -> int:
        """The first maximum, or the first s within one sd of it."""
        best = int(np.argmax(self.gap >= self.gap.max() - 1e-12))
        if rule == "max":
            return best
        return int(np.argmax(self.gap >= self.gap[best] - self.sd[best]))


def kmeans_bounds(n_features: int) -> Floats:
    highest = 0.9 * np.sqrt(n_features)
    return np.geomspace(1.2, highest, 10) if highest > 1.2 else np.array([1.2])


def tree_bounds(n_features: int) -> Floats:
    return np.linspace(1.1, max(0.7 * np.sqrt(n_features), 1.4), 10)


class _Partition(NamedTuple):
    labels: Ints
    means: Floats
    between: Floats  # each feature's between-cluster sum of squares
    at_rest_under: Floats  # weights under which no sample moves; zeros if none are known


def kmeans_path(
    values: Floats,
    rng: np.random.Generator,
    *,
    k: int,
    bounds: Floats,
    start: Ints | None = None,
    restart: bool = True,
    n_starts: int = 20,
    most_rounds: int = 6,
) -> list[SparseFit]:
    """Fit centred `values` at each bound in turn, each fit from the partition of the one before.

    A tight bound can trade true clusters for a split along one feature, which later fits never
    undo. So with `restart` each bound is also fitted from the start, and the better fit is kept.
    """
    labels = kmeans(as_points(values), k, n_starts, rng) if start is None else start
    first = latest = _partition(values, labels, k, np.zeros(values.shape[1]))
    fits = []
    for s in map(float, bounds):
        has_moved = restart and not np.array_equal(latest.labels, first.labels)
        origins = (latest, first) if has_moved else (latest,)
        tried = [_alternate(values, origin, s, most_rounds, rng) for origin in origins]
        fit, latest = max(tried, key=lambda pair: pair[0].objective)
        fits.append(fit)
    return fits


def _alternate(
    values: Floats, now: _Partition, s: float, most_rounds: int, rng: np.random.Generator
) -> tuple[SparseFit, _Partition]:
    k, p = now.means.shape
    weights = bounded_weights(now.between, s)
    n_rounds, converged = 1, has_settled(weights, np.full(p, p**-0.5))
    while not converged and n_rounds < most_rounds:
        n_rounds, previous = n_rounds + 1, weights
        if not np.array_equal(weights, now.at_rest_under):
            labels = _reclustered(values, weights, now.means, rng)
            if np.array_equal(labels, now.labels):
                now = now._replace(at_rest_under=weights)
            else:
                now = _partition(values, labels, k, weights)
                weights = bounded_weights(now.between, s)
        converged = has_settled(weights, previous)
    return SparseFit(s, weights, float(weights @ now.between), n_rounds, converged, now.labels), now


def _partition(values: Floats, labels: Ints, k: int, at_rest_under: Floats) -> _Partition:
    sums, sizes = cluster_sums(values, labels, k)
    means = sums / sizes[:, None]
    return _Partition(labels, means, np.einsum("kj,kj->j", sums, means), at_rest_under)


def _reclustered(values: Floats, weights: Floats, means: Floats, rng: np.random.Generator) -> Ints:
    rows, k = weighted_columns(values, weights), len(means)
    labels = nearest_mean(rows, weighted_columns(means, weights))
    if np.bincount(labels, minlength=k).all():
        return refined(Points(rows, False), labels, k)
    return kmeans(as_points(rows), k, _FRESH_STARTS, rng)


def nearest_centre(values: Floats, centres: Floats, weights: Floats) -> Ints:
    """For each sample, the centre that is nearest in the weighted features."""
    kept = np.flatnonzero(weights)
    origin, scale = centres[:, kept].mean(axis=0), np.sqrt(weights[kept])
    return nearest_mean(*((rows[:, kept] - origin) * scale for rows in (values, centres)))


def pair_differences(
    values: Floats, squared: bool, n_jobs: int | None
) -> SquaredDifferences | AnyDifferences:
    if squared and not np.isnan(values).any():
        return SquaredDifferences(values)
    return AnyDifferences(values, squared, n_jobs)


def tree_path(
    differences: SquaredDifferences | AnyDifferences,
    n_features: int,
    bounds: Floats,
    most_rounds: int = 15,
) -> list[SparseFit]:
    """Find a sparse tree's weights at each bound, each time from equal weights."""
    equal: Floats = np.ones(n_features)
    first_scores = differences.scores(equal)
    fits = []
    for s in map(float, bounds):
        weights, scores, n_rounds, converged = equal, first_scores, 0, False
        while not converged and n_rounds < most_rounds:
            previous, weights = weights, bounded_weights(scores, s)
            scores = differences.scores(weights)
            n_rounds, converged = n_rounds + 1, has_settled(weights, previous)
        objective = float(np.sqrt(weights @ scores))
        fits.append(SparseFit(s, weights, objective, n_rounds, converged, np.empty(0, np.int64)))
    return fits


def gap_statistic(
    values: Floats,
    fits: Sequence[SparseFit],
    path: Callable[[Floats, np.random.Generator], Sequence[SparseFit]],
    n_copies: int,
    rng: np.random.Generator,
    n_jobs: int | None = -1,
) -> Gap:
    """Compare the `fits` of `values` with those that `path` finds in column-shuffled copies."""

    def log_objectives(own: np.random.Generator) -> Floats:
        return np.log([fit.objective for fit in path(shuffled_columns(values, own), own)])

    copies = parallel_map(log_objectives, rng.spawn(n_copies), n_jobs)
    null = list(counted(copies, n_copies, "shuffled copies"))
    observed = np.log([fit.objective for fit in fits])
    return Gap(observed - np.mean(null, axis=0), np.std(null, axis=0, ddof=1))


def sparse_feature_weights(
    values: Floats, seed: int, k: int = 3, n_copies: int = 10, fewest: int = 10
) -> Floats:
    """Sparse k-means weights, tuned by the one-sd rule without an outcome.

    The bound rises, if it can, until `fewest` features remain: a correlation between samples
    means little over fewer. If no feature varies, all weigh the same.
    """
    values, rng = centred(values), np.random.default_rng(seed)
    n, p = values.shape
    if not values.any():
        return np.full(p, p**-0.5)

    def path(table: Floats, rng: np.random.Generator) -> list[SparseFit]:
        return kmeans_path(table, rng, k=min(k, n), bounds=kmeans_bounds(p))

    fits = path(values, rng)
    chosen = gap_statistic(values, fits, path, n_copies, rng).choice()
    enough = (fit for fit in fits[chosen:] if np.count_nonzero(fit.weights) >= fewest)
    return next(enough, fits[-1]).weights
