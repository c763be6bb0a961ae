"""Stable sorting, which is most of the work of ranking distances and candidates."""

import numpy as np

from hcsnip.support.jit import kernel, routine, step
from hcsnip.support.parallel import interruptible
from hcsnip.support.types import Floats, Ints


@step
def _shell_sort(values: Floats, items: Ints, gap: int) -> None:
    """Sort both in place by rising value, then item. Shell's sort: Numba's own compiles slowly."""
    while gap > 1:
        gap = max(gap * 4 // 11, 1)
        for i in range(gap, len(values)):
            value, item, place = values[i], items[i], i
            while place >= gap and (values[place - gap], items[place - gap]) > (value, item):
                values[place], items[place] = values[place - gap], items[place - gap]
                place -= gap
            values[place], items[place] = value, item


@routine
def sort_along(values: Floats, items: Ints) -> None:
    """As `_shell_sort`, which has little left to do once the values are dealt into rising bins."""
    n, low, high = len(values), np.inf, -np.inf
    for i in range(n):
        if abs(values[i]) < 1e50:
            low, high = min(low, values[i]), max(high, values[i])
    if n < 64 or not low < high:
        _shell_sort(values, items, n)
        return
    bins, ends, old_items = np.empty(n, np.int64), np.zeros(n + 1, np.int64), np.empty(n, np.int64)
    old_values = np.empty(n)
    for i in range(n):
        old_values[i], old_items[i] = values[i], items[i]
        bins[i] = int((min(max(values[i], low), high) - low) / (high - low) * (n - 1))
        ends[bins[i] + 1] += 1
    fullest = 2
    for i in range(n):
        fullest = max(fullest, ends[i + 1])
        ends[i + 1] += ends[i]
    for i in range(n):
        values[ends[bins[i]]], items[ends[bins[i]]] = old_values[i], old_items[i]
        ends[bins[i]] += 1
    _shell_sort(values, items, fullest)


def stable_order(values: Floats) -> Ints:
    """`np.argsort(values, kind="stable")`, several times faster."""
    return _sorted(values, np.empty(0))[0]


def doubled_ranks(values: Floats) -> tuple[Floats, Ints]:
    """Twice each value's midrank (from 1), and the positions of the values that tie.

    Those come group by group, with ~i in place of i for the last of a group.
    """
    ranks = np.empty(len(values))
    items, n_tied = _sorted(values, ranks)
    return ranks, items[:n_tied]


@interruptible
def _sorted(values: Floats, ranks: Floats) -> tuple[Ints, int]:
    """The order. Or, given room for `ranks`, the tied positions and how many there are.

    NumPy sorts integers far quicker than it argsorts, so each index rides in the low bits of its
    value. The few values that then look equal are put right afterwards.
    """
    mask = (1 << len(values).bit_length()) - 1
    # NumPy asks for huge pages and Numba does not, which makes scattered writes far slower.
    keys = np.empty(len(values), np.int64)
    _pack(values, mask, keys)
    keys.sort()
    return keys, _unpack(keys, values, mask, ranks)


@kernel
def _pack(values: Floats, mask: int, keys: Ints) -> None:
    for i in range(len(values)):
        size = np.float64(abs(values[i])).view(np.int64) & ~mask
        keys[i] = (-size if values[i] < 0 else size) | i


@kernel
def _unpack(keys: Ints, values: Floats, mask: int, ranks: Floats) -> int:
    start = n_tied = 0
    while start < len(keys):
        stop = start + 1
        while stop < len(keys) and (keys[stop] ^ keys[start]) & ~mask == 0:
            stop += 1
        is_sorted = True
        for i in range(start, stop):
            keys[i] &= mask
            is_sorted &= i == start or not values[keys[i - 1]] > values[keys[i]]
        if not is_sorted:
            run = np.empty(stop - start)
            for i in range(start, stop):
                run[i - start] = values[keys[i]]
            _shell_sort(run, keys[start:stop], stop - start)
        while start < stop and len(ranks):
            end = start + 1
            while end < stop and values[keys[end]] == values[keys[start]]:
                end += 1
            for i in range(start, end):
                ranks[keys[i]] = start + end + 1
                if end - start > 1:
                    keys[n_tied] = keys[i] if i + 1 < end else ~keys[i]
                    n_tied += 1
            start = end
        start = stop
    return n_tied
