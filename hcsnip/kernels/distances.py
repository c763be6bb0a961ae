"""Distances between samples (rows), under R's names and SciPy's."""

import numpy as np
from scipy.spatial import distance

from hcsnip.support.jit import kernel
from hcsnip.support.types import Floats

CORRELATIONS = ("cor", "correlation", "pearson", "spearman")
_SCIPY_NAME = {"manhattan": "cityblock", "maximum": "chebyshev", "minkowski": "euclidean"}
_SCIPY_ONLY = (
    *("braycurtis", "chebyshev", "cityblock", "cosine", "dice", "hamming", "jaccard"),
    *("jensenshannon", "mahalanobis", "rogerstanimoto", "russellrao", "seuclidean"),
    *("sokalsneath", "sqeuclidean", "yule"),
)
METRICS = (*CORRELATIONS, "euclidean", *_SCIPY_NAME, "canberra", "binary", *_SCIPY_ONLY)
# These scale by the spread of whatever samples they are given, so a batch would sway its members.
COHORT_SCALED = ("mahalanobis", "seuclidean")


@kernel
def _standardise(values: Floats) -> Floats:
    n, p = values.shape
    unit = np.empty((n, p))
    for i in range(n):
        row, first = values[i], values[i, 0]
        # Measuring from the first value keeps a constant row exactly zero.
        mean = 0.0
        for j in range(p):
            unit[i, j] = row[j] - first
        for j in range(p):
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
    if metric == "spearman":
        from scipy.stats import rankdata

        values = rankdata(values, axis=1)
    return _standardise(np.require(values, float, "CW"))


@kernel
def _one_minus(correlation: Floats, is_square: bool) -> Floats:
    for i in range(correlation.shape[0]):
        for j in range(correlation.shape[1]):
            correlation[i, j] = max(1 - correlation[i, j], 0.0)
        if is_square:
            correlation[i, i] = 0
    return correlation


def from_unit_profiles(a: Floats, b: Floats | None = None) -> Floats:
    """1 − correlation from each row of `a` to each row of `b`, or of `a` itself."""
    return _one_minus(a @ (a if b is None else b).T, b is None)


def _by_scipy(a: Floats, b: Floats | None, metric: str) -> Floats:
    # SciPy is several times slower on rows that are not contiguous.
    a = np.ascontiguousarray(a)
    if b is None:
        return distance.squareform(distance.pdist(a, metric))
    return distance.cdist(a, np.ascontiguousarray(b), metric)


def _shared_zeros(a: Floats, b: Floats | None) -> Floats:
    zero = (a == 0).astype(float)
    return zero @ (zero if b is None else (b == 0).astype(float)).T


def distances(a: Floats, b: Floats | None = None, *, metric: str = "cor") -> Floats:
    """The matrix of distances from each row of `a` to each row of `b`, or of `a` itself."""
    p = a.shape[1]
    if metric in CORRELATIONS:
        other = None if b is None else unit_profiles(b, metric)
        return from_unit_profiles(unit_profiles(a, metric), other)
    if metric == "binary":
        return _by_scipy(a != 0, None if b is None else b != 0, "jaccard")
    if metric == "canberra":
        # R leaves out 0/0 terms and scales the sum up to all features.
        return _by_scipy(a, b, metric) * (p / np.maximum(p - _shared_zeros(a, b), 1))
    return _by_scipy(a, b, _SCIPY_NAME.get(metric, metric))
