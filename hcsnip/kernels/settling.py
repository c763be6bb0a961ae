"""Letting cluster centres settle, by fuzzy c-means (Bezdek 1981).

Every patient pulls on every centre, the nearer ones far more. The centres then follow the data
smoothly, where those of k-means jump when one patient changes sides.
"""

import numpy as np

from hcsnip.support.jit import kernel, step
from hcsnip.support.types import Floats, Ints

_MOST_ROUNDS = 200
_SETTLED = 1e-4  # the longest step of a centre, among points of total variance 1
_OVERSHOOT = 1.5  # going further than each step asks reaches the same rest sooner
_RUN_TOGETHER = 0.04  # of the squared distance between the closest two at the start
_BORDERLAND = 0.3  # the middle part of the way from one centre to another


@kernel
def squared_distances(axes: Floats, centres: Floats, apart: Floats) -> None:
    """Write centres × patients. `axes` has a row per coordinate and a column per patient."""
    for g in range(len(centres)):
        for i in range(axes.shape[1]):
            apart[g, i] = 0.0
        for j in range(len(axes)):
            centre = centres[g, j]
            for i in range(axes.shape[1]):
                apart[g, i] += (axes[j, i] - centre) * (axes[j, i] - centre)


@step
def _between(centres: Floats, g: int, other: int) -> float:
    squares = 0.0
    for j in range(centres.shape[1]):
        squares += (centres[g, j] - centres[other, j]) ** 2
    return squares


@step
def _closest(centres: Floats) -> float:
    closest = np.inf
    for g in range(len(centres)):
        for other in range(g):
            closest = min(closest, _between(centres, g, other))
    return closest


@kernel
def settle(axes: Floats, centres: Floats, hardness: int, may_give_up: bool) -> bool:
    """Move `centres` until they rest, unless two run together. Returns whether they rest.

    The exponent is 1 + 2 ** −`hardness`.
    """
    k, n = len(centres), axes.shape[1]
    pull, total, root = np.empty((k, n)), np.empty(n), np.empty(n)
    too_close = _RUN_TOGETHER * _closest(centres)
    for number in range(_MOST_ROUNDS):
        squared_distances(axes, centres, pull)
        for i in range(n):
            total[i] = 0.0
        for g in range(k):
            for i in range(n):
                pull[g, i] += 1e-9
            for _ in range(hardness):
                for i in range(n):
                    pull[g, i] *= pull[g, i]
            for i in range(n):
                pull[g, i] = 1 / pull[g, i]
                total[i] += pull[g, i]
        longest = 0.0
        for g in range(k):
            mass = 0.0
            for i in range(n):
                root[i] = pull[g, i] = pull[g, i] / total[i]
            for _ in range(hardness):
                for i in range(n):
                    root[i] = np.sqrt(root[i])
            for i in range(n):
                pull[g, i] *= root[i]
                mass += pull[g, i]
            for j in range(len(axes)):
                moment = 0.0
                for i in range(n):
                    moment += pull[g, i] * axes[j, i]
                move = moment / mass - centres[g, j]
                longest = max(longest, abs(move))
                centres[g, j] += move * (_OVERSHOOT if number >= 3 else 1.0)
        if may_give_up and _closest(centres) < too_close:
            return False
        if longest < _SETTLED:
            break
    return True


@kernel
def nearest_centres(axes: Floats, centres: Floats, labels: Ints) -> float:
    """Write each patient's nearest centre; return the share who lie about midway to the next."""
    k, n = len(centres), axes.shape[1]
    apart, between = np.empty((k, n)), np.zeros((k, k))
    squared_distances(axes, centres, apart)
    for g in range(k):
        for other in range(k):
            between[g, other] = _between(centres, g, other)
    n_midway = 0
    for i in range(n):
        first, second = 0, -1
        for g in range(1, k):
            if apart[g, i] < apart[first, i]:
                first, second = g, first
            elif second < 0 or apart[g, i] < apart[second, i]:
                second = g
        labels[i] = first
        n_midway += apart[second, i] - apart[first, i] <= _BORDERLAND * between[first, second]
    return n_midway / n
