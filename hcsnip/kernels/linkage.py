"""Agglomerative clustering, as by R's `hclust`.

SciPy has these linkages too, but it holds the GIL, which stops both Ctrl-C and the other threads
of a permutation test, and it merges tied distances in another order than R.
"""

import numpy as np

from hcsnip.support.jit import ZERO, kernel, literal_step, step
from hcsnip.support.parallel import interruptible
from hcsnip.support.types import Floats, Ints

# NumPy's integers, so that kernels can pass them on: see `ZERO`.
WARD, _SINGLE, _COMPLETE, _AVERAGE, _MCQUITTY, _MEDIAN, _CENTROID = np.arange(7, dtype=np.int64)
LINKAGES = {
    "ward": WARD,
    "ward.D": WARD,
    "ward.D2": WARD,
    "single": _SINGLE,
    "complete": _COMPLETE,
    "average": _AVERAGE,
    "mcquitty": _MCQUITTY,
    "weighted": _MCQUITTY,
    "centroid": _CENTROID,
    "median": _MEDIAN,
}
_FARTHEST = 2**63 - 1
_UNKNOWN = -1


@interruptible
def build_tree(dis: Floats, method: str = "ward") -> Floats:
    """SciPy's linkage matrix for a square matrix of distances."""
    if method != "ward.D2":
        return agglomerate(np.array(dis, order="C"), LINKAGES[method])
    tree = agglomerate(np.square(dis, order="C"), WARD)
    tree[:, 2] **= 0.5
    return tree


@literal_step
def _join(
    rule: np.int64, a: Floats, b: Floats, height: float, na: float, nb: float, n: Floats
) -> None:
    """Lance and Williams's update: turn `a` into the distances from the union of two clusters."""
    if rule == WARD:
        for i in range(len(a)):
            a[i] = ((na + n[i]) * a[i] + (nb + n[i]) * b[i] - n[i] * height) / (na + nb + n[i])
    elif rule in (_SINGLE, _COMPLETE):
        for i in range(len(a)):
            a[i] = a[i] if (a[i] < b[i]) == (rule == _SINGLE) else b[i]
    else:
        if rule in (_MCQUITTY, _MEDIAN):
            na = nb = 1.0
        shortcut = na * nb * height / (na + nb) if rule in (_MEDIAN, _CENTROID) else 0.0
        for i in range(len(a)):
            a[i] = (na * a[i] + nb * b[i] - shortcut) / (na + nb)


@step
def _first_least(rows: Ints, row: int, barred: Ints, start: int) -> int:
    """The first column, from `start`, with the least of a row's distances, given as their bits.

    Distances are not negative, so their bits sort as they do, and a minimum of those vectorises.
    """
    least, first = _FARTHEST, len(barred)
    for i in range(start, len(barred)):
        least = min(least, (rows[row, np.uint64(i)] | barred[np.uint64(i)]) & _FARTHEST)
    for i in range(start, len(barred)):
        is_least = (rows[row, np.uint64(i)] | barred[np.uint64(i)]) & _FARTHEST == least
        first = min(first, i if is_least else len(barred))
    return first if least < _FARTHEST else _UNKNOWN


@step
def _find_nearest(bits: Ints, barred: Ints, x: int, nearest: Ints, bound_bits: Ints) -> None:
    nearest[x] = _first_least(bits, x, barred, x + 1)
    bound_bits[0, x] = _FARTHEST if nearest[x] == _UNKNOWN else bits[x, nearest[x]]


@kernel
def agglomerate(dis: Floats, rule: np.int64) -> Floats:
    """Merge the closest pair, the first of any that tie, until one is left. Overwrites `dis`.

    A cluster lives in the row of its first sample, and knows a lower bound on its distance to the
    later ones. Once its nearest has merged, it looks for another only when that bound is the least.
    """
    n = len(dis)
    tree, size, bound = np.empty((n - 1, 4)), np.empty(n), np.empty((1, n))
    node, alive = np.empty(n, np.int64), np.empty(n, np.int64)
    nearest, barred = np.empty(n, np.int64), np.empty(n, np.int64)
    for x in range(n):  # NumPy's own ways to fill an array would each be compiled
        size[x], node[x], alive[x], barred[x] = 1.0, x, x, 0
    bits, bound_bits = dis.view(np.int64), bound.view(np.int64)
    for x in range(n):
        _find_nearest(bits, barred, x, nearest, bound_bits)
    for m in range(n - 1):
        x = _first_least(bound_bits, ZERO, barred, ZERO)
        while nearest[x] == _UNKNOWN:
            _find_nearest(bits, barred, x, nearest, bound_bits)
            x = _first_least(bound_bits, ZERO, barred, ZERO)
        y, height, kept = nearest[x], bound[0, x], 0
        _join(rule, dis[x], dis[y], height, size[x], size[y], size)
        for position in range(n - m):
            i = np.uint64(alive[position])
            alive[kept], kept = i, kept + (alive[position] != y)
            dis[i, x] = joined = dis[x, i]
            if nearest[i] == x or nearest[i] == y:
                nearest[i] = _UNKNOWN
            if joined < bound[0, i] and np.int64(i) < x:
                nearest[i], bound[0, i] = x, joined
        tree[m, 0], tree[m, 1] = min(node[x], node[y]), max(node[x], node[y])
        tree[m, 2], tree[m, 3] = height, size[x] + size[y]
        size[x], node[x], barred[y] = tree[m, 3], n + m, _FARTHEST
        _find_nearest(bits, barred, x, nearest, bound_bits)
    return tree
