"""The candidate with the smallest sum of quality rank and outcome rank, with few exact fits.

Taken in order of quality, only a candidate that sets a record in outcome score can win. A record's
outcome rank is bracketed by counting bounds, and made exact only while brackets overlap.
"""

from typing import NamedTuple

import numpy as np

from hcsnip.kernels.candidates import Candidates
from hcsnip.kernels.cox import Workspace, fit_candidate, workspace
from hcsnip.kernels.risk_sets import ClusterRisk
from hcsnip.support.jit import kernel
from hcsnip.support.types import Floats, Ints

# Everything here is on the scale of ℓ, half that of BIC, where scores within 1e-9 tie.
TIE = 0.5e-9
WORST = -1e200


class Penalty(NamedTuple):
    """Candidate (a, b) scores ℓ + entry[a] + entry[b] + joint[group[a] + group[b]]."""

    entry: Floats
    group: Ints
    joint: Floats


class Scores(NamedTuple):
    """Per-entry bounds, with the entries' own penalties, and what an exact fit needs.

    With no rows in `risk`, the likelihood is a sum over clusters and the bounds are exact.
    """

    lower: Floats
    upper: Floats
    penalty: Penalty
    risk: ClusterRisk
    start: Floats


class _Sorted(NamedTuple):
    """One bound's entries by list, group and falling value; `edges` delimits the runs."""

    entries: Ints
    values: Floats
    edges: Ints


def quality_order(quality: Floats, n_second: int) -> Ints:
    """The (a, b) of each candidate from the best quality down; ties in candidate order."""
    keys = -quality
    keys[np.isnan(keys)] = np.inf
    order = np.argsort(keys)
    ranked = keys[order]
    if (ranked[1:] == ranked[:-1]).any():
        # Sorting whole numbers is several times quicker than a stable sort of floats.
        order[1:] += np.cumsum(ranked[1:] != ranked[:-1]) * len(order)
        order = np.sort(order) % len(order)
    pairs = np.empty((len(order), 2), np.int32)
    np.divmod(order, n_second, out=(pairs[:, 0], pairs[:, 1]), casting="unsafe")
    return pairs


@kernel
def _sort_bound(candidates: Candidates, bound: Floats, penalty: Penalty) -> _Sorted:
    n_groups = (len(penalty.joint) + 1) // 2
    run = penalty.group.copy()
    edges = np.zeros(2 * n_groups + 1, np.int64)
    for entry in range(len(bound)):
        run[entry] += n_groups * (entry >= candidates.n_first)
        edges[run[entry] + 1] += 1
    for position in range(1, len(edges)):
        edges[position] += edges[position - 1]
    free = edges.copy()
    entries, values = np.empty(len(bound), np.int64), np.empty(len(bound))
    for entry in np.argsort(bound)[::-1]:
        entries[free[run[entry]]], values[free[run[entry]]] = entry, bound[entry]
        free[run[entry]] += 1
    return _Sorted(entries, values, edges)


@kernel
def _count_above(bound: _Sorted, joint: Floats, threshold: float) -> int:
    """How many candidates have this bound above the threshold."""
    _, values, edges = bound
    n_groups, count = len(edges) // 2, 0
    for first in range(n_groups):
        for second in range(n_groups):
            low, stop = edges[n_groups + second], edges[n_groups + second + 1]
            for a in range(edges[first], edges[first + 1]):
                while (
                    stop > low and values[a] + values[stop - 1] + joint[first + second] <= threshold
                ):
                    stop -= 1
                if stop == low:
                    break
                count += stop - low
    return count


@kernel
def _score(
    candidates: Candidates,
    scores: Scores,
    a: int,
    b: int,
    near: float,
    work: Workspace,
    ones: Floats,
) -> float:
    """The score of entries (a, b): exact unless it is certain to fall short of `near`."""
    penalty = scores.penalty
    joint = penalty.joint[penalty.group[a] + penalty.group[b]]
    if len(ones) == 0 or joint == WORST:
        return scores.lower[a] + scores.lower[b] + joint
    offset = penalty.entry[a] + penalty.entry[b] + joint
    row = a * candidates.n_second + b - candidates.n_first
    low = near - offset - 2 * TIE
    return offset + fit_candidate(
        candidates, scores.risk, scores.start, row, work, ones, low, np.inf
    )


@kernel
def _exact_rank(
    candidates: Candidates,
    scores: Scores,
    upper: _Sorted,
    score: float,
    row: int,
    work: Workspace,
    ones: Floats,
) -> int:
    """How many candidates outscore the given one, or tie with it and come before it."""
    lower, (_, group, joint) = scores.lower, scores.penalty
    n_groups, rank = len(upper.edges) // 2, 0
    lower_in_order = lower[upper.entries]
    for a in range(candidates.n_first):
        for second in range(n_groups):
            shared = joint[group[a] + second]
            for position in range(
                upper.edges[n_groups + second], upper.edges[n_groups + second + 1]
            ):
                if scores.upper[a] + upper.values[position] + shared < score - TIE:
                    break
                if lower[a] + lower_in_order[position] + shared > score + TIE:
                    rank += 1
                    continue
                b = upper.entries[position]
                other = _score(candidates, scores, a, b, score, work, ones)
                earlier = a * candidates.n_second + b - candidates.n_first < row
                rank += other > score + TIE or (earlier and other >= score - TIE)
    return rank


@kernel
def best_rank_sum(candidates: Candidates, scores: Scores, by_quality: Ints) -> int:
    """The winning candidate. A tie in the sum goes to the better outcome rank."""
    penalty, n_first = scores.penalty, candidates.n_first
    group, joint, bound = penalty.group, penalty.joint, scores.upper
    lower = _sort_bound(candidates, scores.lower, penalty)
    upper = _sort_bound(candidates, scores.upper, penalty)
    work, ones = workspace(scores.risk), np.ones(scores.risk.at_risk.shape[1])

    # Per record: its row, quality rank, least and greatest rank sum; and its score.
    records, record_scores = [(0, 0, 0, 0)][:0], [0.0][:0]
    record, record_row, ceiling = -np.inf, 0, len(by_quality)
    for quality_rank in range(len(by_quality)):
        if quality_rank > ceiling:
            break
        a, b = np.int64(by_quality[quality_rank, 0]), by_quality[quality_rank, 1] + n_first
        if bound[a] + bound[b] + joint[group[a] + group[b]] < record - TIE:
            continue
        score = _score(candidates, scores, a, b, record, work, ones)
        row = a * candidates.n_second + b - n_first
        if score > record + TIE or (score >= record - TIE and row < record_row):
            record, record_row = score, row
            least = quality_rank + _count_above(lower, joint, score + TIE)
            if least <= ceiling:
                floor = np.nextafter(score - TIE, -np.inf)
                most = quality_rank + _count_above(upper, joint, floor) - 1
                ceiling = min(ceiling, most)
                records.append((row, quality_rank, least, most))
                record_scores.append(score)

    while True:
        # Later records have better outcome ranks, so they take ties.
        leader = 0
        for i in range(len(records)):
            if records[i][2] <= records[leader][2]:
                leader = i
        row, quality_rank, least, most = records[leader]
        is_clear = True
        for i in range(len(records)):
            is_clear &= i == leader or records[i][2] > most
        if is_clear or least == most:
            return row
        exact = quality_rank + _exact_rank(
            candidates, scores, upper, record_scores[leader], row, work, ones
        )
        records[leader] = (row, quality_rank, exact, exact)
