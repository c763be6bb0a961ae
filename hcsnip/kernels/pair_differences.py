"""Products with the pairs × features table d of differences between samples, never stored.

`dissimilarity(w)` is u = d·w as a square matrix, and `scores(w)` is dᵀ·u.
"""

from collections.abc import Iterator

import numpy as np

from hcsnip.kernels.kmeans import Points, centred
from hcsnip.kernels.sparse_weights import weighted_columns
from hcsnip.support.jit import kernel
from hcsnip.support.types import Floats

_CACHED_NUMBERS = 4_000_000
_TERMS_PER_CALL = 500_000_000  # an interrupt is seen between calls


class SquaredDifferences:
    """Squared differences of complete data, for which dᵀd has a closed form.

    For centred columns x and y its entry is n·(x²·y²) + |x|²|y|² + 2(x·y)². The same few features
    survive round after round, so their rows are kept.
    """

    def __init__(self, values: Floats) -> None:
        n, p = values.shape
        self._values = centred(values)
        self._squares = self._values**2
        self._totals = self._squares.sum(axis=0)
        self._rows = np.empty((min(p, max(n, _CACHED_NUMBERS // p)), p))
        self._cached = np.empty(0, np.int64)

    def dissimilarity(self, weights: Floats) -> Floats:
        return Points(weighted_columns(self._values, weights), False).squared_distances()

    def scores(self, weights: Floats) -> Floats:
        is_new = weights > 0
        is_new[self._cached] = False
        new, used = np.flatnonzero(is_new), len(self._cached)
        n = len(self._values)
        if len(new) > min(n, len(self._rows) - used):
            return self._scores_by_gram(weights)
        if len(new):
            columns, rows = self._values[:, new].T, self._rows[used : used + len(new)]
            np.matmul(np.sqrt(2) * columns, self._values, out=rows)
            rows *= rows
            rows += (n * columns**2 + self._totals[new, None]) @ self._squares
            self._cached = np.concatenate([self._cached, new])
        return weights[self._cached] @ self._rows[: len(self._cached)]

    def _scores_by_gram(self, weights: Floats) -> Floats:
        columns = weighted_columns(self._values, weights)
        gram = columns @ columns.T
        pair_sums = len(gram) * np.diag(gram) + np.trace(gram)
        spread = np.einsum("ij,ij->j", gram @ self._values, self._values)
        return pair_sums @ self._squares + 2 * spread


def shared_features(values: Floats) -> Floats:
    """How many features each pair of samples both have."""
    is_known = (~np.isnan(values)).astype(np.float32)
    return (is_known @ is_known.T).astype(float)


class AnyDifferences:
    """Absolute or squared differences, pair by pair. A pair with gaps is scaled up."""

    def __init__(self, values: Floats, squared: bool) -> None:
        self._values, self._squared = values, squared
        self._scale: Floats | float = 1.0
        if np.isnan(values).any():
            self._scale = values.shape[1] / np.maximum(shared_features(values), 1)

    def _blocks(self) -> Iterator[tuple[int, int]]:
        n, step = len(self._values), 1 + _TERMS_PER_CALL // self._values.size
        return ((first, min(first + step, n)) for first in range(0, n, step))

    def dissimilarity(self, weights: Floats) -> Floats:
        kept = np.flatnonzero(weights)
        columns, sums = self._values.take(kept, axis=1), np.zeros((len(self._values),) * 2)
        for first, last in self._blocks():
            _sum_over_features(columns, self._squared, weights[kept], first, last, sums)
        return sums * self._scale

    def scores(self, weights: Floats) -> Floats:
        pair_weights, sums = self.dissimilarity(weights) * self._scale, np.zeros(len(weights))
        for first, last in self._blocks():
            _sum_over_pairs(self._values, self._squared, pair_weights, first, last, sums)
        return sums


@kernel
def _difference(a: float, b: float, squared: bool) -> float:
    size = (a - b) * (a - b) if squared else abs(a - b)
    return size if size > 0 else 0.0  # as for NaN


@kernel
def _sum_over_features(
    values: Floats, squared: bool, weights: Floats, first: int, last: int, sums: Floats
) -> None:
    for i in range(first, last):
        for other in range(i):
            total = 0.0
            for j in range(len(weights)):
                total += weights[j] * _difference(values[i, j], values[other, j], squared)
            sums[i, other] = sums[other, i] = total


@kernel
def _sum_over_pairs(
    values: Floats, squared: bool, pair_weights: Floats, first: int, last: int, sums: Floats
) -> None:
    for i in range(first, last):
        for other in range(i):
            weight = pair_weights[i, other]
            for j in range(len(sums)):
                sums[j] += weight * _difference(values[i, j], values[other, j], squared)
