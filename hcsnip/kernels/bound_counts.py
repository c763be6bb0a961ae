"""Counting the candidates whose bound passes a score, without listing them."""

from typing import NamedTuple

import numpy as np

from hcsnip.kernels.candidates import Candidates
from hcsnip.kernels.pair_scores import TIE, Penalty
from hcsnip.kernels.sorting import sort_along
from hcsnip.support.jit import routine, step
from hcsnip.support.types import Floats, Ints


class SortedBound(NamedTuple):
    """A bound's entries by layer, list, group and falling value; `edges` delimits the runs."""

    entries: Ints
    values: Floats
    edges: Ints


@routine
def sort_bound(candidates: Candidates, bound: Floats, penalty: Penalty) -> SortedBound:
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
    return SortedBound(entries, values, edges)


@step
def count_above(bound: SortedBound, joint: Floats, threshold: float, stride: int) -> int:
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
def count_reaching(bound: SortedBound, joint: Floats, score: float, stride: int) -> int:
    """How many candidates have a bound that is above the score or ties with it."""
    return count_above(bound, joint, score - TIE - 2e-16 * abs(score), stride)
