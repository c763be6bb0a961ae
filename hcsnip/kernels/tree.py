"""Reading and cutting trees.

A tree is SciPy's linkage matrix: row m merges nodes `[m, 0]` and `[m, 1]` at height `[m, 2]` into
node n + m, which holds `[m, 3]` samples. Nodes below n are the samples.
"""

import numpy as np

from hcsnip.support.jit import kernel
from hcsnip.support.types import Floats, Ints


@kernel
def node_spans(tree: Floats) -> tuple[Ints, Ints, Ints]:
    """The leaf order, and each node's first position in it and number of samples."""
    n = len(tree) + 1
    size = np.ones(2 * n - 1, np.int64)
    start = np.zeros(2 * n - 1, np.int64)
    for m in range(n - 1):
        size[n + m] = size[int(tree[m, 0])] + size[int(tree[m, 1])]
    for m in range(n - 2, -1, -1):
        left, right = int(tree[m, 0]), int(tree[m, 1])
        start[left] = start[n + m]
        start[right] = start[n + m] + size[left]
    order = np.empty(n, np.int64)
    for sample in range(n):
        order[start[sample]] = sample
    return order, start, size


def samples_under(tree: Floats, node: int) -> Ints:
    order, start, size = node_spans(tree)
    return np.sort(order[start[node] : start[node] + size[node]])


def leaf_order(tree: Floats) -> Ints:
    return node_spans(tree)[0]


def by_first_appearance(labels: Ints) -> Ints:
    """Renumber labels 0, 1, … in the order that they first occur."""
    _, first, codes = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[codes]


def cut_into(tree: Floats, n_clusters: int) -> Ints:
    """Labels from 0 after undoing the latest merges, so that inversions do no harm."""
    _, start, _ = node_spans(tree)
    n = len(tree) + 1
    is_boundary = np.zeros(n, bool)
    is_boundary[start[tree[n - n_clusters :, 1].astype(int)]] = True
    return by_first_appearance(np.cumsum(is_boundary)[start[:n]])
