"""How alike the patients are in one layer: as their profiles, or as the products of those."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas

from hcsnip.kernels.distances import CORRELATIONS
from hcsnip.model.layer import Layer
from hcsnip.model.projection import profiles_of
from hcsnip.support.layout import submatrix
from hcsnip.support.parallel import interruptible
from hcsnip.support.types import Floats, Ints

_FEWEST_TO_CORRELATE = 3
_OTHER_UNITS = 6  # times the spread that a tenth of the features exceed


def feature_weights(layer: Layer) -> Floats:
    """A feature counts by its spread, up to a limit. One in other units counts as a typical one."""
    spread, wide = layer.spread, np.quantile(layer.spread, 0.9, method="lower")
    if layer.kind != "calls":
        spread = np.where(spread > _OTHER_UNITS * wide, np.median(spread), spread)
    return spread / (spread + wide)


def profile_shape(layer: Layer, metric: str) -> str:
    if metric not in CORRELATIONS or len(layer.spread) < _FEWEST_TO_CORRELATE:
        return "as is"
    return "cosine" if layer.kind == "calls" else metric


class Centred(NamedTuple):
    """Rows or products, measured from the training patients' `mean` and divided by `size`."""

    train: Floats
    test: Floats
    mean: Floats
    size: float


@dataclass(frozen=True)
class Similarity:
    """`gram` is None where the features are so few that the `profiles` are quicker to use.

    A patient's weighted z-scores are their profile times their `length`, plus their `level`.
    """

    weights: Floats
    shape: str
    profiles: Floats
    gram: Floats | None
    level: Floats
    length: Floats

    @classmethod
    def of(cls, scores: Floats, gaps: Floats, weights: Floats, shape: str) -> "Similarity":
        """Turn the z-scores into profiles, in place."""
        step = max(32, 250_000 // scores.shape[1])
        level, length = np.empty((2, len(scores)))
        for first in range(0, len(scores), step):
            rows = slice(first, first + step)
            level[rows], length[rows] = _level_and_length(scores[rows], weights, gaps[rows], shape)
            scores[rows] = profiles_of(scores[rows], weights, gaps[rows], shape)
        is_tall = 2 * scores.shape[1] <= len(scores)
        return cls(weights, shape, scores, None if is_tall else _products(scores), level, length)

    def centred(self, train: Ints, test: Ints) -> Centred:
        """The training profiles get a mean of 0, and a mean squared length of 1."""
        if len(train) == 0:
            return Centred(np.empty((0, 0)), np.empty((len(test), 0)), np.empty(0), np.inf)
        if self.gram is None:
            own, others = (self.profiles[rows].astype(float) for rows in (train, test))
            mean = own.mean(axis=0)
            own -= mean
            size = np.sqrt(_beyond_rounding(np.vdot(own, own) / len(own), mean @ mean))
            return Centred(own / size, (others - mean) / size, mean, float(size))
        precision = "float64" if len(train) < 1000 else self.gram.dtype.name
        own, others = (submatrix(self.gram, rows, train, precision) for rows in (train, test))
        mean = own.mean(axis=0, dtype=float)
        size = _beyond_rounding(own.diagonal().mean(dtype=float) - mean.mean(), mean.mean())
        for products in (own, others):
            products -= mean.astype(precision)
            products -= products.mean(axis=1, keepdims=True)
            products /= size
        return Centred(own, others, mean, size)

    def loadings(self, centred: Centred, coefficients: Floats) -> tuple[Floats, Floats]:
        """`coefficients` of all patients' `centred` columns, as a profile's; and an offset."""
        if self.gram is None:
            return coefficients / centred.size, -centred.mean @ coefficients / centred.size
        dual = (coefficients - coefficients.mean(axis=0)) / centred.size
        loadings = (dual.astype(self.profiles.dtype).T @ self.profiles).T
        return np.array(loadings, float, order="C"), -centred.mean @ dual


def _level_and_length(
    scores: Floats, weights: Floats, gaps: Floats, shape: str
) -> tuple[Floats, Floats]:
    """What `profiles_of` takes out."""
    covered, weights = np.maximum(1 - gaps, 0.1), weights.astype(scores.dtype)
    level = scores @ weights / len(weights) * (shape in CORRELATIONS)
    if shape == "as is":
        return level, covered
    squares = np.square(scores) @ weights**2 - len(weights) * level**2
    return level, np.sqrt(np.maximum(squares, 0) * covered)


def _beyond_rounding(variance: float, squared_mean: float) -> float:
    """Infinite for patients who are all alike, so that dividing by it leaves nothing of them."""
    return float(variance) if variance > 1e-6 * abs(squared_mean) else np.inf


@interruptible
def _products(profiles: Floats) -> Floats:
    (n, p), multiply = profiles.shape, blas.get_blas_funcs("syrk", [profiles])
    if n * n * p < 10**10:
        return profiles @ profiles.T
    gram = np.zeros((n, n), profiles.dtype, order="F")
    # SciPy's BLAS holds the GIL, so each call is kept short enough for Ctrl-C.
    width = min(2048, 1 + 5 * 10**10 // n**2)
    for first in range(0, p, width):
        block = np.ascontiguousarray(profiles[:, first : first + width])
        gram = multiply(1, block.T, beta=1, c=gram, trans=True, overwrite_c=True)
    for first in range(0, n, 256):
        gram[first:, first : first + 256] += np.triu(gram[first : first + 256, first:], 1).T
    return gram.T
