"""Counting tied distances, which g2 leaves out."""

import numpy as np

from hcsnip.kernels.candidates import Candidates
from hcsnip.kernels.quality.clusters import members_of, row_offset
from hcsnip.support.jit import kernel
from hcsnip.support.types import Floats, Ints


@kernel
def tie_sums(
    candidates: Candidates, tied: Ints, holder_start: Ints, holders: Ints, second_clusters: Ints
) -> tuple[Floats, Floats]:
    """Two sums over the groups of `tied` pairs, as `doubled_ranks` lists them.

    For each entry, w(c − w), where w of the group's c pairs lie within its clusters. For each
    cluster of the first list and each of `second_clusters`, the product of their counts.
    `holders` lists the entries that hold each cluster in turn.
    """
    n, n_clusters = candidates.n_samples, len(candidates.cluster_start) - 1
    is_member, is_first = np.zeros((n, n_clusters), np.uint8), np.ones(n_clusters, np.uint8)
    for c in second_clusters:
        is_first[c] = 0
    for c in range(n_clusters):
        for sample in members_of(candidates, c):
            is_member[sample, c] = 1
    n_entries = len(candidates.entry_start) - 1
    own, within = np.zeros(n_entries), np.zeros(n_entries)
    products, second = np.zeros((n_clusters, len(second_clusters))), np.zeros(len(second_clusters))
    counts, size = np.zeros(n_clusters, np.int32), 0
    for item in tied:
        pair = max(item, ~item)
        i = n - 2 - int((np.sqrt(4 * n * (n - 1) - 8 * pair - 7) - 1) / 2)
        j = pair - row_offset(n, i)
        for c in range(n_clusters):
            counts[c] += is_member[i, c] & is_member[j, c]
        size += 1
        if item >= 0:
            continue
        for column in range(len(second)):
            second[column] = counts[np.uint64(second_clusters[column])]
        for c in range(n_clusters):
            count, counts[c] = counts[c], 0
            if count == 0:
                continue
            for slot in range(holder_start[c], holder_start[c + 1]):
                within[np.uint64(holders[np.uint64(slot)])] += count
            if is_first[c]:
                for column in range(len(second)):
                    products[c, column] += count * second[column]
        for entry in range(n_entries):
            own[entry] += within[entry] * (size - within[entry])
            within[entry] = 0
        size = 0
    return own, products
