"""The candidate with the smallest sum of quality rank and outcome rank, with few exact fits.

Taken in order of quality, only a candidate that sets a record in outcome score can win. A record's
outcome rank is bracketed by counting bounds, and made exact only while brackets overlap.
"""

from typing import NamedTuple

import numpy as np

from hcsnip.kernels.candidates import Candidates
from hcsnip.kernels.pair_scores import (
    TIE,
    Fits,
    Pair,
    Penalty,
    Scores,
    no_fits,
    remembered,
    room_for,
    score_of,
)
from hcsnip.kernels.sorting import presort, sort_along, stable_order
from hcsnip.support.jit import ZERO, kernel, routine, step
from hcsnip.support.types import Floats, Ints

_BLOCK = 64


class _Sorted(NamedTuple):
    """A bound's entries by layer, list, group and falling value; `edges` delimits the runs."""

    entries: Ints
    values: Floats
    edges: Ints


class _Peaks(NamedTuple):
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


@routine
def _sort_bound(candidates: Candidates, bound: Floats, penalty: Penalty) -> _Sorted:
    n_layers, n_entries = bound.shape
    n_groups = (len(penalty.joint) + 1) // 2
    entries, values = np.empty(n_layers * n_entries, np.int64), np.empty(n_layers * n_entries)
    edges, count = np.empty(2 * n_layers * n_groups + 1, np.int64), 0
    for run in range(len(edges) - 1):
        edges[run], layer, side = count, run // n_groups // 2, run // n_groups % 2
        for entry in range(side * candidates.n_first, n_entries if side else candidates.n_first):
            if penalty.group[entry] == run % n_groups and bound[layer, entry] > -np.inf:
                entries[count], values[count] = entry, -bound[layer, entry]
                count += 1
        presort(values[edges[run] : count], entries[edges[run] : count])
        sort_along(values[edges[run] : count], entries[edges[run] : count])
    edges[-1] = count
    for i in range(count):
        values[i] = -values[i]
    return _Sorted(entries, values, edges)


@step
def _count_above(bound: _Sorted, joint: Floats, threshold: float, stride: int) -> int:
    """How many candidates have this bound above the threshold. A stride over 1 may miss some."""
    _, values, edges = bound
    n_groups, count = (len(joint) + 1) // 2, 0
    for runs in range(0, len(edges) - 1, 2 * n_groups):
        for first in range(n_groups):
            for second in range(n_groups):
                low, stop = edges[runs + n_groups + second], edges[runs + n_groups + second + 1]
                shared, a, end = joint[first + second], edges[runs + first], edges[runs + first + 1]
                while a < end and stop > low:
                    width = min(stride, end - a)
                    a += width
                    own = values[np.uint64(a - 1)]
                    while stop > low and own + values[np.uint64(stop - 1)] + shared <= threshold:
                        stop -= stride
                    count += width * max(stop - low, 0)
    return count


@step
def _count_reaching(bound: _Sorted, joint: Floats, score: float, stride: int) -> int:
    """How many candidates have a bound that is above the score or ties with it."""
    return _count_above(bound, joint, score - TIE - 2e-16 * abs(score), stride)


@step
def _entries_at(by_quality: Ints, rank: int) -> Pair:
    return np.int64(by_quality[rank, 0]), np.int64(by_quality[rank, 1])


@routine
def _no_peaks(upper: Floats, penalty: Penalty, by_quality: Ints) -> _Peaks:
    entry, block = np.empty(upper.shape[1]), np.empty(len(by_quality) // _BLOCK + 1)
    for e in range(len(entry)):
        highest = -np.inf
        for layer in range(len(upper)):
            highest = max(highest, upper[layer, e])
        # The joint penalty is concave, so its two halves add up to no less than the whole.
        half = max(penalty.joint[penalty.group[e]], -1e50) - max(penalty.joint[0], -1e50) / 2
        entry[e] = highest + half + 1e-6
    for i in range(len(block)):
        block[i] = np.nan
    block[-1] = np.inf
    return _Peaks(entry, block)


@step
def _peak(peaks: _Peaks, by_quality: Ints, block: int) -> float:
    if np.isnan(peaks.block[block]):
        entry, pairs = peaks.entry, by_quality[block * _BLOCK :]
        w = x = y = z = -np.inf  # four running maxima do not wait for each other
        for i in range(_BLOCK // 4):
            w = _larger(w, entry[pairs[4 * i, 0]] + entry[pairs[4 * i, 1]])
            x = _larger(x, entry[pairs[4 * i + 1, 0]] + entry[pairs[4 * i + 1, 1]])
            y = _larger(y, entry[pairs[4 * i + 2, 0]] + entry[pairs[4 * i + 2, 1]])
            z = _larger(z, entry[pairs[4 * i + 3, 0]] + entry[pairs[4 * i + 3, 1]])
        peaks.block[block] = max(w, x, y, z)
    return peaks.block[block]


@step
def _larger(a: float, b: float) -> float:
    return a if a > b else b


@step
def _next_reaching(
    bound: Floats,
    penalty: Penalty,
    by_quality: Ints,
    peaks: _Peaks,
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


@step
def _exact_rank(
    candidates: Candidates,
    scores: Scores,
    upper: _Sorted,
    score: float,
    pair: Pair,
    fits: Fits,
) -> int:
    """How many candidates outscore the given one, or tie with it and come before it."""
    lower, (own, group, joint), (entries, values, edges) = scores.lower[0], scores.penalty, upper
    entry_key, keys, loglik = fits.entry_key, fits.key, fits.loglik
    n_groups, rank = (len(joint) + 1) // 2, 0
    for runs in range(0, len(edges) - 1, 2 * n_groups):
        for i in range(edges[runs], edges[runs + n_groups]):
            a = entries[i]
            for second in range(n_groups):
                shared, run = joint[group[a] + second], runs + n_groups + second
                for j in range(edges[run], edges[run + 1]):
                    if values[i] + values[j] + shared < score - TIE:
                        break
                    b = entries[j]
                    other = lower[a] + lower[b] + shared
                    if other <= score + TIE:
                        other = remembered(entry_key, keys, loglik, a, b) + (
                            own[a] + own[b] + shared
                        )
                    if np.isnan(other):
                        other = score_of(candidates, scores, (a, b), score - TIE, score + TIE, fits)
                    rank += other > score + TIE or (other >= score - TIE and (a, b) < pair)
    return rank


@routine
def best_rank_sum(candidates: Candidates, scores: Scores, by_quality: Ints) -> int:
    """The winning candidate. A tie in the sum goes to the better outcome rank."""
    penalty, joint, fits = scores.penalty, scores.penalty.joint, no_fits(candidates, scores.risk)
    lower = _sort_bound(candidates, scores.lower, penalty)
    upper = _sort_bound(candidates, scores.upper, penalty)
    peaks = _no_peaks(scores.upper, penalty, by_quality)

    # The bounds alone give a ceiling on the best sum, which spares most records their fit.
    rank, floor, ceiling, best = ZERO - 1, -np.inf, len(by_quality) - 1, (ZERO, -np.inf)
    every, roughly = ZERO + 1, 1 + len(peaks.entry) // 300
    while True:
        rank, bound = _next_reaching(
            scores.lower, penalty, by_quality, peaks, rank, ceiling + 1, floor
        )
        if rank > ceiling:
            break
        estimate = rank + max(_count_reaching(upper, joint, bound, roughly) - 1, 0)
        if estimate <= ceiling:
            ceiling, best = estimate, (rank, bound)
        floor = bound + 1e-3 + 1e-9 * abs(bound)
    ceiling = min(len(by_quality), best[0] + _count_reaching(upper, joint, best[1], every)) - 1

    # Per contender: its score, its quality rank, and its least and greatest rank sums.
    contenders = [(0.0, 0, 0, 0)]
    contenders.pop()
    rank, floor, counted, record, holder = ZERO - 1, -np.inf, -np.inf, -np.inf, (0, 0)
    while True:
        rank, bound = _next_reaching(
            scores.upper, penalty, by_quality, peaks, rank, ceiling + 1, floor
        )
        if rank > ceiling:
            break
        if counted < bound < 1e99:
            counted = bound
            if rank + _count_above(lower, joint, bound + TIE, roughly) > ceiling:
                floor = bound + 1e-15 * abs(bound)
                continue
        pair = _entries_at(by_quality, rank)
        score = score_of(candidates, scores, pair, floor, np.inf, fits)
        if score >= floor and (score > record + TIE or pair < holder):
            record, holder, floor = score, pair, max(floor, score - TIE)
            least = rank + _count_above(lower, joint, score + TIE, every)
            if least <= ceiling:
                most = rank + _count_reaching(upper, joint, score, every) - 1
                contenders.append((score, rank, least, most))
                ceiling = min(ceiling, most)

    assert len(contenders) > 0, "the bounds on the likelihood exclude every candidate"
    while True:
        # At equal sums the later one has the better outcome rank.
        leader = 0
        for i in range(len(contenders)):
            if contenders[i][2] <= contenders[leader][2]:
                leader = i
        score, rank, least, most = contenders[leader]
        pair = _entries_at(by_quality, rank)
        is_clear = True
        for i in range(len(contenders)):
            is_clear &= i == leader or contenders[i][2] > most
        if is_clear or least == most:
            return pair[0] * candidates.n_second + pair[1] - candidates.n_first
        if fits.low > fits.high and most - least > len(by_quality) // 20:
            # The bounds are so loose that most candidates would be fitted for every contender.
            low, high = np.inf, -np.inf
            for i in range(len(contenders)):
                low, high = min(low, contenders[i][0] - TIE), max(high, contenders[i][0] + TIE)
            fits = room_for(candidates, fits, _count_reaching(upper, joint, low, every), low, high)
        exact = rank + _exact_rank(candidates, scores, upper, score, pair, fits)
        contenders[leader] = (score, rank, exact, exact)
