"""The candidate with the smallest sum of quality rank and outcome rank, with few exact fits.

Taken in order of quality, only a candidate that sets a record in outcome score can win. A record's
outcome rank is bracketed by counting bounds, and made exact only while brackets overlap.
"""

import numpy as np

from hcsnip.kernels.bound_counts import SortedBound, count_above, count_reaching, sort_bound
from hcsnip.kernels.candidates import Candidates
from hcsnip.kernels.pair_scores import (
    TIE,
    Fits,
    Pair,
    Scores,
    no_fits,
    remembered,
    room_for,
    score_of,
)
from hcsnip.kernels.quality_walk import entries_at, next_reaching, no_peaks
from hcsnip.support.jit import ZERO, routine, step
from hcsnip.support.types import Ints


@step
def _exact_rank(
    candidates: Candidates,
    scores: Scores,
    upper: SortedBound,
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
    lower = sort_bound(candidates, scores.lower, penalty)
    upper = sort_bound(candidates, scores.upper, penalty)
    peaks = no_peaks(scores.upper, penalty, by_quality)

    # The bounds alone give a ceiling on the best sum, which spares most records their fit.
    rank, floor, ceiling, best = ZERO - 1, -np.inf, len(by_quality) - 1, (ZERO, -np.inf)
    every, roughly = ZERO + 1, 1 + len(peaks.entry) // 300
    while True:
        rank, bound = next_reaching(
            scores.lower, penalty, by_quality, peaks, rank, ceiling + 1, floor
        )
        if rank > ceiling:
            break
        estimate = rank + max(count_reaching(upper, joint, bound, roughly) - 1, 0)
        if estimate <= ceiling:
            ceiling, best = estimate, (rank, bound)
        floor = bound + 1e-3 + 1e-9 * abs(bound)
    ceiling = min(len(by_quality), best[0] + count_reaching(upper, joint, best[1], every)) - 1

    # Per contender: its score, its quality rank, and its least and greatest rank sums.
    contenders = [(0.0, 0, 0, 0)]
    contenders.pop()
    rank, floor, counted, record, holder = ZERO - 1, -np.inf, -np.inf, -np.inf, (0, 0)
    while True:
        rank, bound = next_reaching(
            scores.upper, penalty, by_quality, peaks, rank, ceiling + 1, floor
        )
        if rank > ceiling:
            break
        if counted < bound < 1e99:
            counted = bound
            if rank + count_above(lower, joint, bound + TIE, roughly) > ceiling:
                floor = bound + 1e-15 * abs(bound)
                continue
        pair = entries_at(by_quality, rank)
        score = score_of(candidates, scores, pair, floor, np.inf, fits)
        if score >= floor and (score > record + TIE or pair < holder):
            record, holder, floor = score, pair, max(floor, score - TIE)
            least = rank + count_above(lower, joint, score + TIE, every)
            if least <= ceiling:
                most = rank + count_reaching(upper, joint, score, every) - 1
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
        pair = entries_at(by_quality, rank)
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
            fits = room_for(candidates, fits, count_reaching(upper, joint, low, every), low, high)
        exact = rank + _exact_rank(candidates, scores, upper, score, pair, fits)
        contenders[leader] = (score, rank, exact, exact)
