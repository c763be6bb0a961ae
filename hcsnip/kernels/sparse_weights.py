"""The steps that sparse k-means and sparse trees share: bounded weights, and shuffled copies."""

import numpy as np

from hcsnip.support.errors import InputError
from hcsnip.support.jit import kernel
from hcsnip.support.types import Floats

_TIE = 1e-12


def bounded_weights(scores: Floats, s: float) -> Floats:
    """The w ≥ 0 of unit length and sum at most `s` that maximises `w · scores`, found exactly.

    If s² or more scores tie for the top, they share the weight equally, which may exceed `s`.
    """
    top = scores.max()
    if not top > 0:
        raise InputError("No feature separates the samples, so there is nothing to weigh.")
    length = np.sqrt((scores / top) @ (scores / top))
    if scores.sum() / top <= s * length:
        return scores / top / length
    # Measured down from the top, close leaders keep their differences.
    shortfall = (top - scores) / top
    weights = np.maximum(_deepest_shortfall(np.sort(shortfall), s) - shortfall, 0)
    if np.count_nonzero(shortfall <= _TIE) >= s * s:
        weights = 1.0 * (shortfall <= _TIE)
    return weights / np.sqrt(weights @ weights)


@kernel
def _deepest_shortfall(ascending: Floats, s: float) -> float:
    """The shortfall at which weights reach zero, given the shortfalls in ascending order."""
    mean = deviations = 0.0
    for m in range(1, len(ascending) + 1):
        step = ascending[m - 1] - mean
        mean += step / m
        deviations += step * (ascending[m - 1] - mean)
        if m > s * s:
            depth = mean + s * np.sqrt(deviations / (m * (m - s * s)))
            if m == len(ascending) or depth <= ascending[m]:
                return depth
    return 1.0


def has_settled(weights: Floats, previous: Floats) -> bool:
    return bool(np.abs(weights - previous).sum() <= 1e-4 * previous.sum())


def weighted_columns(values: Floats, weights: Floats) -> Floats:
    """The columns of positive weight, each times the root of its weight."""
    kept = np.flatnonzero(weights)
    if len(kept) == len(weights):
        return values * np.sqrt(weights)
    columns = values.take(kept, axis=1)
    columns *= np.sqrt(weights[kept])
    return columns


def shuffled_columns(values: Floats, rng: np.random.Generator) -> Floats:
    """A copy of C-ordered `values` with each column in a random order of its own."""
    return _deal(values, rng.random(values.shape))


@kernel
def _deal(values: Floats, draws: Floats) -> Floats:
    """Fisher and Yates's shuffle of all columns at once, written over the draws it has used."""
    for i in range(values.shape[0]):
        for j in range(values.shape[1]):
            place = int(draws[i, j] * (i + 1))
            draws[i, j] = draws[place, j]
            draws[place, j] = values[i, j]
    return draws
