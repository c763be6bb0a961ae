"""Listing the candidates of a tree.

A branch's entries come from *recipes* (cut, node, sample). The cut undoes that many of the
branch's latest merges. Then, given a sample, it moves into the node's cluster; given only a node,
the node becomes a cluster of its own. A cluster is a node, plus a sample or less a node within it.
"""

from typing import NamedTuple

import numpy as np

from hcsnip.kernels.candidates import Candidates, scramble
from hcsnip.kernels.tree import node_spans
from hcsnip.support.jit import ZERO, kernel, routine, step
from hcsnip.support.limits import MAX_STORED
from hcsnip.support.types import Floats, Ints

FAMILIES = ("hcsnip", "contiguous", "fixed")
_NONE = -1


class _Nodes(NamedTuple):
    """Samples are nodes too. Node v covers leaf positions start[v] to start[v] + size[v]."""

    children: Ints
    start: Ints
    size: Ints


def snip(tree: Floats, minclus: int, family: str = "hcsnip") -> Candidates | None:
    """The candidates with no cluster below `minclus`, or None if they are too many to store."""
    n = len(tree) + 1
    _, start, size = node_spans(tree)
    nodes = _Nodes(tree[:, :2].astype(np.int64), start, size)
    left, right = nodes.children[-1].tolist()
    if family == "fixed":
        tops = np.array([2 * n - 2])
    else:
        tops = np.array([left, right] if start[0] < size[left] else [right, left])
    entry_start, clusters, shapes, n_first = _entries(
        nodes, tops, minclus, family == "fixed", family == "contiguous", MAX_STORED
    )
    if n_first < 0:
        return None
    n_second = len(entry_start) - 1 - n_first
    return Candidates(entry_start, clusters, *_members(nodes, shapes), n_first, n_second, n)


@step
def _within(nodes: _Nodes, inner: int, outer: int) -> bool:
    offset = nodes.start[inner] - nodes.start[outer]
    return offset >= 0 and offset + nodes.size[inner] <= nodes.size[outer]


@step
def _insert_sorted(values: Ints, count: int, value: int) -> int:
    position = count
    while position > 0 and values[position - 1] > value:
        values[position] = values[position - 1]
        position -= 1
    values[position] = value
    return count + 1


@routine
def _recipes(
    nodes: _Nodes, latest: Ints, minclus: int, cuts_only: bool, budget: int
) -> list[tuple[int, int, int]]:
    """A branch's recipes in the method's order, given its merges from the latest down.

    Loops stop where no later cut can be admissible. Repeats and small clusters may remain. The
    list is cut short once it would take more than `budget` numbers to store.
    """
    children, _, size = nodes
    n, count = len(children) + 1, len(latest)
    recipes = [(0, _NONE, _NONE)]
    recipes.pop()
    # Undoing these merges leaves a small cluster, or parts two samples that merged directly.
    spoils = np.zeros(2 * n - 1, np.int64)
    for v in latest:
        smaller = min(size[children[v - n, 0]], size[children[v - n, 1]])
        spoils[v] = smaller < minclus or (size[v] == 2 and not cuts_only)

    for cut in range(1, max(count, 1 + cuts_only)):
        if spoils[latest[cut - 1]]:
            break
        recipes.append((cut, _NONE, _NONE))
    if cuts_only:
        return recipes

    # A cluster's first node by size is its earliest merge, which orders the moves.
    earliest = np.full(2 * n - 1, 2 * n)
    for v in latest[::-1]:
        earliest[v] = min(v, earliest[children[v - n, 0]], earliest[children[v - n, 1]])
    alone, targets = np.empty(n, np.int64), np.empty(n, np.int64)
    for cut in range(1, count):
        n_alone = n_targets = n_small = ZERO
        for v in latest[:cut]:
            for child in children[v - n]:
                if child < n:
                    n_alone = _insert_sorted(alone, n_alone, child)
                elif child < latest[cut - 1]:
                    n_targets = _insert_sorted(targets, n_targets, earliest[child] * 2 * n + child)
                n_small += child < latest[cut - 1] and size[child] < minclus
        budget -= n_alone * n_targets * cut
        if size[latest[cut - 1]] == 2 or n_small > 2 or budget < 0:
            break
        for sample in alone[:n_alone]:
            for target in targets[:n_targets]:
                recipes.append((cut, target % (2 * n), sample))

    n_large = ZERO
    for v in latest[::-1]:
        if size[v] >= minclus and budget >= 0:
            n_large = _insert_sorted(targets, n_large, size[v] * 2 * n + v)
    for key in targets[:n_large]:
        v = key % (2 * n)
        for cut in range(1, count):
            undone = latest[cut - 1]
            inside = _within(nodes, undone, v)
            if budget < 0 or (spoils[undone] and not inside):
                break
            if cut == 1 or not inside:
                recipes.append((cut, v, _NONE))
                budget -= cut
    if budget < 0:
        recipes.append((_NONE, _NONE, _NONE))
    return recipes


@step
def _describe(nodes: _Nodes, base: int, other: int) -> tuple[int, int, bool]:
    """A cluster's size, a 64-bit key of its samples, and whether it is one run of leaves."""
    low, size = nodes.start[base], nodes.size[base]
    high = low + size
    key = scramble(high) - scramble(low)
    if other == _NONE:
        return size, scramble(key), True
    first, last = nodes.start[other], nodes.start[other] + nodes.size[other]
    sign = -1 if _within(nodes, other, base) else 1
    is_run = (first == low or last == high) if sign < 0 else (first == high or last == low)
    key += sign * (scramble(last) - scramble(first))
    return size + sign * nodes.size[other], scramble(key), is_run


@step
def _follow(nodes: _Nodes, latest: Ints, recipe: tuple[int, int, int], parts: Ints) -> int:
    """Write the recipe's clusters into `parts` as (base, other) nodes; return how many."""
    cut, node, sample = recipe
    n = len(nodes.children) + 1
    count = 0
    for undone in latest[:cut]:
        for child in nodes.children[undone - n]:
            if child >= latest[cut - 1] or child == sample:
                continue
            carved = node != _NONE and sample == _NONE
            if node == _NONE or not _within(nodes, child, node):
                parts[count, 0] = child
                parts[count, 1] = node if carved and _within(nodes, node, child) else _NONE
                count += 1
    if node != _NONE:
        parts[count, 0], parts[count, 1] = node, sample
        count += 1
    return count


@step
def _add_new(table: Ints, key: int) -> bool:
    """Whether `key` was not yet in a hash table whose gaps are 0. Numba's sets compile slowly."""
    slot = key % len(table)
    while table[slot] != 0 and table[slot] != key:
        slot = (slot + 1) % len(table)
    is_new, table[slot] = table[slot] != key, key
    return is_new


@kernel
def _entries(
    nodes: _Nodes, tops: Ints, minclus: int, cuts_only: bool, runs_only: bool, budget: int
) -> tuple[Ints, Ints, Ints, int]:
    """Both lists and the shapes of their clusters; the first's length is −1 if over budget."""
    n = len(nodes.children) + 1
    entry_start, clusters, shapes = [0], [0][:0], [0][:0]
    # The cluster last made from each base node, plain and altered: repeats come in a row.
    made = np.full(4 * n, _NONE)
    parts, merges = np.empty((n, 2), np.int64), np.empty(n, np.int64)
    n_first = 0
    for top in tops:
        count = 0
        for v in range(top, n - 1, -1):
            if _within(nodes, v, top):
                merges[count] = v
                count += 1
        recipes = _recipes(nodes, merges[:count], minclus, cuts_only, budget)
        if len(recipes) and recipes[-1][0] == _NONE:
            budget = -1
        if not cuts_only:
            recipes.append((0, top, _NONE))
        seen = np.zeros(2 * len(recipes) + 1, np.int64)
        for recipe in recipes:
            if budget < 0:
                break
            n_parts = _follow(nodes, merges[:count], recipe, parts)
            key, admissible = 0, True
            for part in range(n_parts):
                size, part_key, is_run = _describe(nodes, parts[part, 0], parts[part, 1])
                key += part_key
                admissible &= size >= minclus and (is_run or not runs_only)
            if not admissible or not _add_new(seen, key):
                continue
            for part in range(n_parts):
                base, other = parts[part, 0], parts[part, 1]
                own = 2 * base + (other != _NONE)
                if made[own] == _NONE or shapes[2 * made[own] + 1] != other:
                    made[own] = len(shapes) // 2
                    shapes.append(base)
                    shapes.append(other)
                    budget -= nodes.size[base]
                clusters.append(made[own])
            budget -= n_parts
            entry_start.append(len(clusters))
        if top == tops[0]:
            n_first = len(entry_start) - 1
    if cuts_only:
        entry_start.append(len(clusters))
    return (
        np.array(entry_start),
        np.array(clusters),
        np.array(shapes),
        -1 if budget < 0 else n_first,
    )


@kernel
def _members(nodes: _Nodes, shapes: Ints) -> tuple[Ints, Ints]:
    n = len(nodes.children) + 1
    cluster_start = np.zeros(len(shapes) // 2 + 1, np.int64)
    for c in range(len(shapes) // 2):
        cluster_start[c + 1] = (
            cluster_start[c] + _describe(nodes, shapes[2 * c], shapes[2 * c + 1])[0]
        )
    members = np.empty(cluster_start[-1] + 1, np.int64)
    count = 0
    for c in range(len(shapes) // 2):
        base, other = shapes[2 * c], shapes[2 * c + 1]
        low, high = nodes.start[base], nodes.start[base] + nodes.size[base]
        first = nodes.start[other]
        last = first if other == _NONE else first + nodes.size[other]
        for sample in range(n):
            leaf = nodes.start[sample]
            members[count] = sample
            count += ((low <= leaf) & (leaf < high)) ^ ((first <= leaf) & (leaf < last))
    return cluster_start, members[:count]
