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
    score_of,
)
from hcsnip.kernels.sorting import sort_along, stable_order
from hcsnip.support.jit import inlined, kernel, routine, step
from hcsnip.support.types import Floats, Ints


class _Sorted(NamedTuple):
    """A bound's entries by layer, list, group and falling value; `edges` delimits the runs."""

    entries: Ints
    values: Floats
    edges: Ints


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
        sort_along(values[edges[run] : count], entries[edges[run] : count])
    edges[-1] = count
    for i in range(count):
        values[i] = -values[i]
    return _Sorted(entries, values, edges)


@step
def _count_above(bound: _Sorted, joint: Floats, threshold: float) -> int:
    """How many candidates have this bound above the threshold."""
    _, values, edges = bound
    n_groups, count = (len(joint) + 1) // 2, 0
    for runs in range(0, len(edges) - 1, 2 * n_groups):
        for first in range(n_groups):
            for second in range(n_groups):
                low, stop = edges[runs + n_groups + second], edges[runs + n_groups + second + 1]
                shared = joint[first + second]
                for a in range(edges[runs + first], edges[runs + first + 1]):
                    while stop > low and values[a] + values[stop - 1] + shared <= threshold:
                        stop -= 1
                    if stop == low:
                        break
                    count += stop - low
    return count


@step
def _count_reaching(bound: _Sorted, joint: Floats, score: float) -> int:
    """How many candidates have a bound that is above the score or ties with it."""
    return _count_above(bound, joint, score - TIE - 2e-16 * abs(score))


@step
def _entries_at(by_quality: Ints, rank: int) -> Pair:
    return np.int64(by_quality[rank, 0]), np.int64(by_quality[rank, 1])


@step
def _next_reaching(
    bound: Floats, penalty: Penalty, by_quality: Ints, first: int, stop: int, floor: float
) -> tuple[int, float]:
    """The first quality rank from `first` whose bound reaches `floor`, and that bound."""
    for rank in range(first, stop):
        a, b = by_quality[rank, 0], by_quality[rank, 1]
        value = bound[0, a] + bound[0, b]
        for layer in range(1, len(bound)):
            value = max(value, bound[layer, a] + bound[layer, b])
        if len(penalty.joint) > 1:
            value += penalty.joint[penalty.group[a] + penalty.group[b]]
        if value >= floor:
            return rank, value
    return stop, floor


@inlined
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
    entry_key, keys, loglik, _ = fits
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


@inlined
def best_rank_sum(candidates: Candidates, scores: Scores, by_quality: Ints) -> int:
    """The winning candidate. A tie in the sum goes to the better outcome rank."""
    penalty, joint, fits = scores.penalty, scores.penalty.joint, no_fits(candidates, scores.risk)
    lower = _sort_bound(candidates, scores.lower, penalty)
    upper = _sort_bound(candidates, scores.upper, penalty)

    # The bounds alone give a ceiling on the best sum, which spares most records their fit.
    rank, floor, ceiling = -1, -np.inf, len(by_quality) - 1
    while True:
        rank, bound = _next_reaching(
            scores.lower, penalty, by_quality, rank + 1, ceiling + 1, floor
        )
        if rank > ceiling:
            break
        ceiling = min(ceiling, rank + _count_reaching(upper, joint, bound) - 1)
        floor = bound + 1e-3 + 1e-9 * abs(bound)

    # Per contender: its score, its quality rank, and its least and greatest rank sums.
    contenders = [(0.0, 0, 0, 0)]
    contenders.pop()
    rank, floor, counted, record, holder = -1, -np.inf, -np.inf, -np.inf, (0, 0)
    while True:
        rank, bound = _next_reaching(
            scores.upper, penalty, by_quality, rank + 1, ceiling + 1, floor
        )
        if rank > ceiling:
            break
        if counted < bound < 1e99:
            counted = bound
            if rank + _count_above(lower, joint, bound + TIE) > ceiling:
                floor = bound + 1e-15 * abs(bound)
                continue
        pair = _entries_at(by_quality, rank)
        score = score_of(candidates, scores, pair, floor, np.inf, fits)
        if score >= floor and (score > record + TIE or pair < holder):
            record, holder, floor = score, pair, max(floor, score - TIE)
            most = rank + _count_reaching(upper, joint, score) - 1
            contenders.append((score, rank, rank + _count_above(lower, joint, score + TIE), most))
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
        exact = rank + _exact_rank(candidates, scores, upper, score, pair, fits)
        contenders[leader] = (score, rank, exact, exact)
