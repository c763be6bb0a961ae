"""Distances between samples (rows), under R's names and SciPy's."""

import numpy as np
from scipy.spatial import distance

from hcsnip.kernels.sorting import doubled_ranks
from hcsnip.support.jit import kernel
from hcsnip.support.layout import row_major_copy
from hcsnip.support.parallel import interruptible, parallel_map
from hcsnip.support.types import Floats

CORRELATIONS = ("cor", "correlation", "pearson", "spearman")
_SCIPY_NAME = {"manhattan": "cityblock", "maximum": "chebyshev"}
_SCIPY_ONLY = (
    *("braycurtis", "chebyshev", "cityblock", "cosine", "dice", "hamming", "jaccard"),
    *("jensenshannon", "mahalanobis", "rogerstanimoto", "russellrao", "seuclidean"),
    *("sokalsneath", "yule"),
)
_EUCLIDEAN = ("euclidean", "sqeuclidean", "minkowski")
METRICS = (*CORRELATIONS, *_EUCLIDEAN, *_SCIPY_NAME, "canberra", "binary", *_SCIPY_ONLY)
# These scale by the spread of whatever samples they are given, so a batch would sway its members.
COHORT_SCALED = ("mahalanobis", "seuclidean")


@kernel
def _standardise(unit: Floats) -> Floats:
    n, p = unit.shape
    for i in range(n):
        # Measuring from the first value keeps a constant row exactly zero.
        first, mean = unit[i, 0], 0.0
        for j in range(p):
            unit[i, j] -= first
            mean += unit[i, j]
        mean /= p
        squares = 0.0
        for j in range(p):
            unit[i, j] -= mean
            squares += unit[i, j] * unit[i, j]
        scale = 1 / np.sqrt(squares) if squares > 0 else 0.0
        for j in range(p):
            unit[i, j] *= scale
    return unit


def unit_profiles(values: Floats, metric: str = "cor") -> Floats:
    """Rows whose dot products are their correlations. A constant row correlates with nothing."""
    rows = row_major_copy(values)
    if metric == "spearman":
        for row in rows:
            row[:] = doubled_ranks(row)[0]
    return _standardise(rows)


@kernel
def _one_minus(correlation: Floats, is_square: bool) -> Floats:
    for i in range(correlation.shape[0]):
        for j in range(correlation.shape[1]):
            correlation[i, j] = max(1 - correlation[i, j], 0.0)
        if is_square:
            correlation[i, i] = 0
    return correlation


@interruptible
def from_unit_profiles(a: Floats, b: Floats | None = None) -> Floats:
    """1 − correlation from each row of `a` to each row of `b`, or of `a` itself."""
    return _one_minus(a @ (a if b is None else b).T, b is None)


def _squared_euclidean(a: Floats, b: Floats | None) -> Floats:
    # Measuring from a central sample, not the mean, keeps whole numbers and their ties exact.
    known = a if b is None else b
    mean = known.mean(axis=0)
    origin = known[np.argmin(np.einsum("ij,ij->i", known, known) - 2 * known @ mean)]
    first = np.subtract(a, origin, order="C")
    second = first if b is None else np.subtract(b, origin, order="C")
    lengths = (np.einsum("ij,ij->i", rows, rows) for rows in (first, second))
    return _from_products(first @ second.T, first, second, *lengths)


@kernel
def _from_products(products: Floats, a: Floats, b: Floats, of_a: Floats, of_b: Floats) -> Floats:
    for i in range(len(a)):
        for j in range(len(b)):
            both = of_a[i] + of_b[j]
            squared = both - 2 * products[i, j]
            # Products lose the digits of a distance far smaller than the rows' lengths.
            if squared < 1e-4 * both:
                squared = 0.0
                for column in range(a.shape[1]):
                    squared += (a[i, column] - b[j, column]) ** 2
            products[i, j] = squared
    return products


def _by_scipy(a: Floats, b: Floats | None, metric: str) -> Floats:
    # SciPy is several times slower on rows that are not contiguous.
    a = np.ascontiguousarray(a)
    if b is not None:
        return distance.cdist(a, np.ascontiguousarray(b), metric)
    if len(a) * a.size < 2e8 or metric in COHORT_SCALED:
        return distance.squareform(distance.pdist(a, metric))
    # Strips that stay in the cache, shared among the cores.
    step, upper = max(4, 2**15 // a.shape[1]), np.zeros((len(a), len(a)))
    starts = range(0, len(a), step)
    strips = parallel_map(lambda i: distance.cdist(a[i:], a[i : i + step], metric), starts)
    for i, strip in zip(starts, strips, strict=True):
        upper[i : i + step, i:] = strip.T
    upper = np.triu(upper, 1)
    return upper + upper.T


def _shared_zeros(a: Floats, b: Floats | None) -> Floats:
    zero = (a == 0).astype(float)
    return zero @ (zero if b is None else (b == 0).astype(float)).T


@interruptible
def distances(a: Floats, b: Floats | None = None, *, metric: str = "cor") -> Floats:
    """The matrix of distances from each row of `a` to each row of `b`, or of `a` itself."""
    p = a.shape[1]
    if metric in CORRELATIONS:
        other = None if b is None else unit_profiles(b, metric)
        return from_unit_profiles(unit_profiles(a, metric), other)
    if metric in _EUCLIDEAN:
        squared = _squared_euclidean(a, b)
        return squared if metric == "sqeuclidean" else np.sqrt(squared, out=squared)
    if metric == "binary":
        return _by_scipy(a != 0, None if b is None else b != 0, "jaccard")
    if metric == "canberra":
        # R leaves out 0/0 terms and scales the sum up to all features.
        return _by_scipy(a, b, metric) * (p / np.maximum(p - _shared_zeros(a, b), 1))
    return _by_scipy(a, b, _SCIPY_NAME.get(metric, metric))
