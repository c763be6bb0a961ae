"""Products with the pairs × features table d of differences between samples, never stored.

`dissimilarity(w)` is u = d·w as a square matrix, and `scores(w)` is dᵀ·u.
"""

import numpy as np

from hcsnip.kernels.distances import distances
from hcsnip.kernels.kmeans import centred
from hcsnip.kernels.sparse_weights import weighted_columns
from hcsnip.support.jit import kernel, step
from hcsnip.support.parallel import interruptible, parallel_map
from hcsnip.support.types import Floats

_CACHED_NUMBERS = 4_000_000
_TERMS_PER_CALL = 500_000_000  # an interrupt is seen between calls
_STRIP = 128


class SquaredDifferences:
    """Squared differences of complete data, for which dᵀd has a closed form.

    For centred columns x and y its entry is n·(x²·y²) + |x|²|y|² + 2(x·y)². The same few features
    survive round after round, so their rows of the last term are kept.
    """

    def __init__(self, values: Floats) -> None:
        n, p = values.shape
        self._values, self.shape = centred(values), values.shape
        self._rows = np.empty((min(p, max(n // 2, _CACHED_NUMBERS // p)), p))
        self._cached = np.empty(0, np.int64)

    def dissimilarity(self, weights: Floats) -> Floats:
        return distances(weighted_columns(self._values, weights), metric="sqeuclidean")

    @interruptible
    def scores(self, weights: Floats) -> Floats:
        columns = weighted_columns(self._values, weights)
        lengths = np.einsum("ij,ij->i", columns, columns)
        own = _weighted_squares(self._values, len(lengths) * lengths + lengths.sum())
        is_new = weights > 0
        is_new[self._cached] = False
        new, used = np.flatnonzero(is_new), len(self._cached)
        if len(new) > min(len(lengths), len(self._rows) - used):
            return own + 2 * _quadratic_forms(columns @ columns.T, self._values)
        rows = self._rows[used : used + len(new)]
        np.square(np.matmul(self._values[:, new].T, self._values, out=rows), out=rows)
        self._cached = np.concatenate([self._cached, new])
        return own + 2 * weights[self._cached] @ self._rows[: len(self._cached)]


@kernel
def _weighted_squares(values: Floats, weights: Floats) -> Floats:
    sums = np.zeros(values.shape[1])
    for i in range(len(values)):
        for j in range(len(sums)):
            sums[j] += weights[i] * values[i, j] * values[i, j]
    return sums


def _quadratic_forms(gram: Floats, values: Floats) -> Floats:
    """xᵀ·gram·x for each column x, from the lower triangle alone. Overwrites `gram`."""
    forms, height = np.zeros(values.shape[1]), max(_STRIP, len(gram) // 12)
    for first in range(0, len(gram), height):
        stop = first + height
        gram[first:stop, :first] *= 2
        forms += np.einsum("ij,ij->j", gram[first:stop, :stop] @ values[:stop], values[first:stop])
    return forms


def shared_features(values: Floats) -> Floats:
    """How many features each pair of samples both have."""
    is_known = (~np.isnan(values)).astype(np.float32)
    return (is_known @ is_known.T).astype(float)


class AnyDifferences:
    """Absolute or squared differences, pair by pair. A pair with gaps is scaled up."""

    def __init__(self, values: Floats, squared: bool, n_jobs: int | None = 1) -> None:
        self._values, self._squared = values, squared
        self._n_jobs = n_jobs if len(values) * values.size > _TERMS_PER_CALL else 1
        self._scale: Floats | float = 1.0
        if np.isnan(values).any():
            self._scale = values.shape[1] / np.maximum(shared_features(values), 1)

    def dissimilarity(self, weights: Floats) -> Floats:
        kept, n = np.flatnonzero(weights), len(self._values)
        columns = self._values.take(kept, axis=1)
        height = min(32, 1 + _TERMS_PER_CALL // columns.size)

        def strip(first: int) -> Floats:
            stop = min(first + height, n)
            return _sum_over_features(columns, self._squared, weights[kept], first, stop)

        lower = np.vstack(list(parallel_map(strip, range(0, n, height), self._n_jobs)))
        return (lower + lower.T) * self._scale

    def scores(self, weights: Floats) -> Floats:
        pair_weights = self.dissimilarity(weights) * self._scale
        width = min(128, 1 + _TERMS_PER_CALL // pair_weights.size)

        def block(first: int) -> Floats:
            features = self._values[:, first : first + width].T.copy()
            return _sum_over_pairs(features, self._squared, pair_weights)

        blocks = parallel_map(block, range(0, len(weights), width), self._n_jobs)
        return np.concatenate(list(blocks))


@step
def _difference(a: float, b: float, squared: bool) -> float:
    size = (a - b) * (a - b) if squared else abs(a - b)
    return size if size > 0 else 0.0  # as for NaN


@kernel
def _sum_over_features(
    values: Floats, squared: bool, weights: Floats, first: int, stop: int
) -> Floats:
    """These rows of the lower triangle."""
    sums = np.zeros((stop - first, len(values)))
    for other in range(stop):
        for i in range(max(first, other + 1), stop):
            total = 0.0
            for j in range(len(weights)):
                total += weights[j] * _difference(values[i, j], values[other, j], squared)
            sums[i - first, other] = total
    return sums


@kernel
def _sum_over_pairs(features: Floats, squared: bool, pair_weights: Floats) -> Floats:
    """`features` are rows here, and few enough to stay in the cache."""
    sums = np.zeros(len(features))
    for i in range(len(pair_weights)):
        for j in range(len(features)):
            total, own = 0.0, features[j, i]
            for other in range(i):
                total += pair_weights[i, other] * _difference(own, features[j, other], squared)
            sums[j] += total
    return sums
