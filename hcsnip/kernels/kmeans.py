"""k-means by single-sample (Hartigan) moves, which keep going where Lloyd's passes stall.

A cluster is held as the sum of its members' rows. If the rows are those of the Gram matrix, that
sum already lists its dot product with every sample, so a distance costs O(1) and a move O(n).
"""

from typing import NamedTuple

import numpy as np

from hcsnip.kernels.distances import distances
from hcsnip.support.jit import kernel, step
from hcsnip.support.parallel import interruptible
from hcsnip.support.types import Floats, Ints

_MOST_GRAM_SAMPLES = 8_000  # unless the data are larger than their Gram matrix
# A move must gain more than rounding error, or duplicate samples would trade places for ever.
_ROUNDING = 1e-12
_MOST_SWEEPS = 1_000


class Points(NamedTuple):
    """Samples near the origin, as C-ordered rows of coordinates or of their Gram matrix."""

    rows: Floats
    is_gram: bool

    @property
    def shape(self) -> tuple[int, ...]:
        return self.rows.shape

    def squared_distances(self) -> Floats:
        if not self.is_gram:
            return distances(self.rows, metric="sqeuclidean")
        half_norms = np.diag(self.rows) / 2
        half = np.add.outer(half_norms, half_norms)
        half -= self.rows
        half *= 2
        return np.maximum(half, 0, out=half)


@interruptible
def centred(values: Floats) -> Floats:
    """A C-ordered copy with column means of zero, in which a constant column is exactly zero."""
    shifted = np.subtract(values, values[0], order="C")
    shifted -= shifted.mean(axis=0)
    return shifted


def gram_pays(n_samples: int, n_features: int, *, is_reused: bool = True) -> bool:
    """Whether k-means is quicker on the Gram matrix, which may serve many runs or only a few."""
    tallest = (10 if is_reused else 4) * n_features
    return n_samples <= max(n_features, min(_MOST_GRAM_SAMPLES, tallest))


@interruptible
def as_points(rows: Floats) -> Points:
    """Centred rows in whichever form makes several starts quicker."""
    return Points(rows @ rows.T, True) if gram_pays(*rows.shape) else Points(rows, False)


@interruptible
def kmeans(points: Points, k: int, n_starts: int, rng: np.random.Generator) -> Ints:
    """Labels from 0 of the best of `n_starts` runs from k-means++ seeds. No cluster is empty."""
    return _best_start(points.rows, points.is_gram, rng.random((n_starts, k)))


@step
def _dot(a: Floats, i: int, b: Floats, j: int) -> float:
    total = 0.0
    for column in range(a.shape[1]):
        total += a[i, column] * b[j, column]
    return total


@kernel
def _norms(rows: Floats, is_gram: bool) -> Floats:
    norms = np.empty(len(rows))
    for i in range(len(rows)):
        norms[i] = rows[i, i] if is_gram else _dot(rows, i, rows, i)
    return norms


@kernel
def cluster_sums(rows: Floats, labels: Ints, k: int) -> tuple[Floats, Floats]:
    """Each cluster's sum of rows, and its size."""
    sums, sizes = np.zeros((k, rows.shape[1])), np.zeros(k)
    for i in range(len(rows)):
        c = labels[i]
        sizes[c] += 1
        for j in range(rows.shape[1]):
            sums[c, j] += rows[i, j]
    return sums, sizes


@kernel
def _seed(rows: Floats, is_gram: bool, norms: Floats, draws: Floats) -> Ints:
    """Pick one k-means++ seed for each uniform draw, and label the samples by their nearest."""
    n = len(rows)
    labels, is_seed = np.zeros(n, np.int64), np.zeros(n, np.bool_)
    nearest = np.ones(n)
    total = float(n)
    for c in range(len(draws)):
        seed, remaining = 0, draws[c] * total
        for i in range(n):
            if not is_seed[i]:
                seed = i
                remaining -= nearest[i]
                if remaining < 0:
                    break
        is_seed[seed], labels[seed], nearest[seed] = True, c, 0.0
        total = 0.0
        for i in range(n):
            dot = rows[seed, i] if is_gram else _dot(rows, seed, rows, i)
            distance = max(norms[i] + norms[seed] - 2 * dot, 0.0)
            if not is_seed[i] and (c == 0 or distance < nearest[i]):
                nearest[i], labels[i] = distance, c
            total += nearest[i]
    return labels


@kernel
def _settle(rows: Floats, is_gram: bool, norms: Floats, labels: Ints, k: int) -> float:
    """Move samples, in `labels`, until none gains. Returns the within-cluster sum of squares."""
    n = len(rows)
    sums, sizes = cluster_sums(rows, labels, k)
    squares, dots = np.zeros(k), np.empty(k)  # of each cluster's sum: with itself, with the sample
    if is_gram:
        for i in range(n):
            squares[labels[i]] += sums[labels[i], i]
    else:
        for c in range(k):
            squares[c] = _dot(sums, c, sums, c)
    # Joining c costs (size·norm − 2·dot + square/size)/(size + 1); keep the divisions out of it.
    offset, shrink = np.empty(k), np.empty(k)
    for c in range(k):
        offset[c], shrink[c] = squares[c] / sizes[c], 1 / (sizes[c] + 1)

    i, unmoved = -1, 0
    for _ in range(_MOST_SWEEPS * n):
        if unmoved == n:
            break
        i = i + 1 if i + 1 < n else 0
        unmoved += 1
        own, norm = labels[i], norms[i]
        if sizes[own] == 1:
            continue
        dots[own] = sums[own, i] if is_gram else _dot(rows, i, sums, own)
        staying = (sizes[own] * norm - 2 * dots[own] + offset[own]) / (sizes[own] - 1)
        best, lowest = own, staying - _ROUNDING * norm
        for c in range(k):
            if c != own:
                dots[c] = sums[c, i] if is_gram else _dot(rows, i, sums, c)
                joining = (sizes[c] * norm - 2 * dots[c] + offset[c]) * shrink[c]
                if joining < lowest:
                    best, lowest = c, joining
        if best == own:
            continue
        for c, sign in ((own, -1.0), (best, 1.0)):
            for j in range(rows.shape[1]):
                sums[c, j] += sign * rows[i, j]
            squares[c] += norm + 2 * sign * dots[c]
            sizes[c] += sign
            offset[c], shrink[c] = squares[c] / sizes[c], 1 / (sizes[c] + 1)
        labels[i], unmoved = best, 0

    within = 0.0
    for i in range(n):
        within += norms[i]
    for c in range(k):
        within -= offset[c]
    return within


@kernel
def _best_start(rows: Floats, is_gram: bool, draws: Floats) -> Ints:
    norms = _norms(rows, is_gram)
    best: Ints = np.zeros(len(rows), np.int64)
    lowest = np.inf
    for start in range(len(draws)):
        labels = _seed(rows, is_gram, norms, draws[start])
        within = _settle(rows, is_gram, norms, labels, draws.shape[1])
        if within < lowest:
            best, lowest = labels, within
    return best


@interruptible
def refined(points: Points, labels: Ints, k: int) -> Ints:
    """The partition at which moves from `labels`, which must use all k clusters, come to rest."""
    labels = labels.astype(np.int64)
    _settle(*points, _norms(*points), labels, k)
    return labels


def nearest_mean(rows: Floats, means: Floats) -> Ints:
    return np.argmin(np.einsum("kj,kj->k", means, means) - 2 * (rows @ means.T), axis=1)
