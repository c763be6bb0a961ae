"""The candidates that have a given number of clusters, and the best of them."""

import numpy as np

from hcsnip.kernels.candidates import Candidates, write_labels
from hcsnip.support.jit import kernel, step
from hcsnip.support.types import Floats, Ints


def with_sizes(candidates: Candidates, fewest: int, most: int) -> Candidates:
    """The set of just the candidates with so many clusters, and just the clusters that they use."""
    entry_start, clusters, cluster_start, members = _with_sizes(candidates, fewest, most)
    count = len(entry_start) - 2
    return Candidates(entry_start, clusters, cluster_start, members, count, 1, candidates.n_samples)


@kernel
def _with_sizes(given: Candidates, fewest: int, most: int) -> tuple[Ints, Ints, Ints, Ints]:
    starts, count = given.entry_start, 0
    for a in range(given.n_first):
        for b in range(given.n_first, len(starts) - 1):
            count += fewest <= starts[a + 1] - starts[a] + starts[b + 1] - starts[b] <= most
    entry_start, clusters = np.zeros(count + 2, np.int64), np.zeros(count * most, np.int64)
    cluster_start = np.zeros(len(given.cluster_start), np.int64)
    members, number = np.zeros(len(given.members), np.int64), np.zeros(len(cluster_start), np.int64)
    row = slot = n_used = 0
    for a in range(given.n_first):
        for b in range(given.n_first, len(starts) - 1):
            own = starts[a + 1] - starts[a]
            size = own + starts[b + 1] - starts[b]
            if not fewest <= size <= most:
                continue
            for part in range(size):
                c = given.clusters[starts[a] + part if part < own else starts[b] + part - own]
                if number[c] == 0:
                    at = cluster_start[n_used]
                    for position in range(given.cluster_start[c], given.cluster_start[c + 1]):
                        members[at], at = given.members[position], at + 1
                    number[c] = n_used = n_used + 1
                    cluster_start[n_used] = at
                clusters[slot], slot = number[c] - 1, slot + 1
            row += 1
            entry_start[row] = entry_start[row + 1] = slot
    return (
        entry_start,
        clusters[:slot],
        cluster_start[: n_used + 1],
        members[: cluster_start[n_used]],
    )


@kernel
def best_of_size(
    candidates: Candidates, size: int, first: Floats, second: Floats, labels: Ints
) -> bool:
    """Label the one of `with_sizes` with the best rank sum in two scores; the first breaks ties.

    Returns whether any candidate has `size` clusters.
    """
    starts, best, most = candidates.entry_start, -1, -1.0
    for row in range(candidates.n_first):
        if starts[row + 1] - starts[row] != size:
            continue
        total = 0.0
        for other in range(candidates.n_first):
            if starts[other + 1] - starts[other] == size:
                total += 1.0001 * _wins(first[row], first[other]) + _wins(
                    second[row], second[other]
                )
        if total > most:
            best, most = row, total
    if best >= 0:
        write_labels(candidates, best, labels)
    return best >= 0


@step
def _wins(own: float, other: float) -> float:
    """1 for the higher score and a half for a tie. NaN is the lowest."""
    if own != own or other != other:
        return 0.5 + 0.5 * (other != other) - 0.5 * (own != own)
    return 1.0 if own > other + 1e-9 else (0.0 if own < other - 1e-9 else 0.5)
