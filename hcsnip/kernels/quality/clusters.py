"""Loops over the pairs of samples in each cluster."""

import numpy as np

from hcsnip.kernels.candidates import Candidates
from hcsnip.support.jit import kernel, routine, step
from hcsnip.support.types import Floats, Ints


@kernel
def condense(dis: Floats, condensed: Floats) -> Floats:
    n = len(dis)
    for i in range(n):
        source, target = dis[i, i + 1 :], condensed[row_offset(n, i) + i + 1 :]
        for j in range(len(source)):
            target[j] = source[j]
    return condensed


@step
def row_offset(n: int, i: int) -> int:
    """Pair (i, j), with i < j, is at this offset plus j in a condensed matrix."""
    return i * (2 * n - i - 3) // 2 - 1


@routine
def members_of(candidates: Candidates, c: int) -> Ints:
    return candidates.members[candidates.cluster_start[c] : candidates.cluster_start[c + 1]]


@kernel
def pair_sums(candidates: Candidates, condensed: Floats) -> Floats:
    sums = np.zeros(len(candidates.cluster_start) - 1)
    for c in range(len(sums)):
        members, total = members_of(candidates, c), 0.0
        for first in range(len(members)):
            offset = row_offset(candidates.n_samples, members[first])
            for j in members[first + 1 :]:
                total += condensed[np.uint64(offset + j)]
        sums[c] = total
    return sums


@kernel
def diameters(candidates: Candidates, dis: Floats) -> Floats:
    widest = np.zeros(len(candidates.cluster_start) - 1)
    for c in range(len(widest)):
        members, largest = members_of(candidates, c), 0.0
        for first in range(len(members)):
            row = dis[members[first]]
            for j in members[first + 1 :]:
                largest = max(largest, row[j])
        widest[c] = largest
    return widest


@kernel
def widest_gaps(candidates: Candidates, dis: Floats) -> Floats:
    """The longest edge of each cluster's minimum spanning tree, by Prim's algorithm."""
    widest = np.zeros(len(candidates.cluster_start) - 1)
    for c in range(len(widest)):
        waiting = members_of(candidates, c).copy()
        reach = np.full(len(waiting), np.inf)
        nearest = 0
        for count in range(len(waiting) - 1, 0, -1):
            row = dis[waiting[nearest]]
            waiting[nearest], reach[nearest] = waiting[count], reach[count]
            shortest = np.inf
            for i in range(count):
                reach[i] = min(reach[i], row[waiting[i]])
                if reach[i] < shortest:
                    shortest, nearest = reach[i], i
            widest[c] = max(widest[c], shortest)
    return widest


@kernel
def nearest_outside(candidates: Candidates, dis: Floats, neighbours: Ints) -> Floats:
    """For each item of `candidates.members`, the distance to the nearest sample outside."""
    nearest = np.full(len(candidates.members), np.inf)
    cluster_of = np.full(len(dis), -1)
    for c in range(len(candidates.cluster_start) - 1):
        for sample in members_of(candidates, c):
            cluster_of[sample] = c
        for position in range(candidates.cluster_start[c], candidates.cluster_start[c + 1]):
            sample = candidates.members[position]
            for neighbour in neighbours[sample]:
                if cluster_of[neighbour] != c:
                    nearest[position] = dis[sample, neighbour]
                    break
    return nearest
