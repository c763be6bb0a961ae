"""Walking the candidates in order of quality, past those whose bound is too low to matter."""

from typing import Any, NamedTuple

import numpy as np

from hcsnip.kernels.candidates import Candidates
from hcsnip.kernels.pair_scores import Pair, Penalty
from hcsnip.kernels.sorting import stable_order
from hcsnip.support.jit import kernel, routine, step
from hcsnip.support.types import Floats, Ints

_BLOCK = 64


class Peaks(NamedTuple):
    """A bound by entry that serves every layer, and its highest sum in each block of quality ranks.

    A block's is NaN until it is needed.
    """

    entry: Floats
    block: Floats


def quality_order(quality: Floats, candidates: Candidates) -> Ints:
    """The entries of each candidate by falling quality: ties in candidate order, NaN last."""
    return _entry_pairs(stable_order(-quality), candidates.n_first, candidates.n_second)


@kernel
def _entry_pairs(rows: Ints, n_first: int, n_second: int) -> Ints:
    pairs = np.empty((len(rows), 2), np.uint32)
    for i in range(len(rows)):
        pairs[i, 0], pairs[i, 1] = rows[i] // n_second, n_first + rows[i] % n_second
    return pairs


@step
def entries_at(by_quality: Ints, rank: int) -> Pair:
    return np.int64(by_quality[rank, 0]), np.int64(by_quality[rank, 1])


@routine
def no_peaks(upper: Floats, penalty: Penalty, by_quality: Ints) -> Peaks:
    entry, block = np.empty(upper.shape[1], np.float32), np.empty(len(by_quality) // _BLOCK + 1)
    for e in range(len(entry)):
        highest = -np.inf
        for layer in range(len(upper)):
            highest = max(highest, upper[layer, e])
        # The joint penalty is concave, so its two halves add up to no less than the whole.
        half = max(penalty.joint[penalty.group[e]], -1e50) - max(penalty.joint[0], -1e50) / 2
        # Single precision keeps the table in the fastest cache; the margin covers its rounding.
        value = max(highest + half, -1e30)
        entry[e] = value + 1e-6 * (1 + abs(value)) if value < 1e30 else np.inf
    for i in range(len(block)):
        block[i] = np.nan
    block[-1] = np.inf
    return Peaks(entry, block)


@step
def _peak(peaks: Peaks, by_quality: Ints, block: int) -> float:
    if np.isnan(peaks.block[block]):
        entry, pairs = peaks.entry, by_quality[block * _BLOCK :]
        w = x = y = z = np.float32(-np.inf)  # four running maxima do not wait for each other
        for i in range(_BLOCK // 4):
            w = _larger(w, entry[pairs[4 * i, 0]] + entry[pairs[4 * i, 1]])
            x = _larger(x, entry[pairs[4 * i + 1, 0]] + entry[pairs[4 * i + 1, 1]])
            y = _larger(y, entry[pairs[4 * i + 2, 0]] + entry[pairs[4 * i + 2, 1]])
            z = _larger(z, entry[pairs[4 * i + 3, 0]] + entry[pairs[4 * i + 3, 1]])
        peaks.block[block] = max(w, x, y, z)
    return peaks.block[block]


@step
def _larger(a: Any, b: Any) -> Any:
    return a if a > b else b


@step
def next_reaching(
    bound: Floats,
    penalty: Penalty,
    by_quality: Ints,
    peaks: Peaks,
    rank: int,
    stop: int,
    floor: float,
) -> tuple[int, float]:
    """The first quality rank after `rank` whose bound reaches `floor`, and that bound."""
    while rank + 1 < stop:
        rank += 1
        if rank % _BLOCK == 0 and _peak(peaks, by_quality, rank // _BLOCK) < floor:
            rank += _BLOCK - 1
            continue
        a, b = by_quality[rank, 0], by_quality[rank, 1]
        value = bound[0, a] + bound[0, b]
        for layer in range(1, len(bound)):
            value = max(value, bound[layer, a] + bound[layer, b])
        if len(penalty.joint) > 1:
            value += penalty.joint[penalty.group[a] + penalty.group[b]]
        if value >= floor:
            return rank, value
    return stop, floor
