"""Building and cutting trees.

A tree is SciPy's linkage matrix: row m merges nodes `[m, 0]` and `[m, 1]` at height `[m, 2]` into
node n + m, which holds `[m, 3]` samples. Nodes below n are the samples.
"""

import numpy as np

from hcsnip.kernels.sorting import sort_along
from hcsnip.support.jit import kernel, routine
from hcsnip.support.parallel import interruptible
from hcsnip.support.types import Floats, Ints

_SCIPY_NAME = {"ward.D2": "ward", "mcquitty": "weighted"}
# R updates the distances as given where SciPy updates their squares.
_ON_ROOTS = ("centroid", "median")
LINKAGES = ("ward", "ward.D", *_SCIPY_NAME, *_ON_ROOTS, "single", "complete", "average", "weighted")
_FARTHEST = 2**63 - 1


@interruptible
def build_tree(dis: Floats, method: str = "ward") -> Floats:
    """The tree that R's `hclust` builds from a square matrix of distances."""
    if method in ("ward", "ward.D"):
        return _ward_tree(np.array(dis, order="C"))

    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    condensed = squareform(dis, checks=False)
    if method not in _ON_ROOTS:
        return linkage(condensed, _SCIPY_NAME.get(method, method))
    tree = linkage(np.sqrt(condensed), method)
    tree[:, 2] **= 2
    return tree


@routine
def ward_merges(dis: Floats) -> Floats:
    """R's ward.D by nearest-neighbour chains, overwriting `dis`.

    Returns unsorted rows of (a sample of one side, a sample of the other, height, size), the root
    last. SciPy's version holds the GIL, and permutation tests build thousands of these trees.
    """
    n = len(dis)
    merges = np.empty((n - 1, 4))
    size = np.ones(n)
    chain = np.empty(n, np.int64)
    # Distances are not negative, so their bits sort as they do, and a minimum of those vectorises.
    bits, barred, alive = dis.view(np.int64), np.zeros(n, np.int64), np.arange(n)
    length = 0
    for m in range(n - 1):
        n_alive = n - m
        if length == 0:
            chain[0] = alive[0]
            length = 1
        while True:
            x, least = chain[length - 1], _FARTHEST
            barred[x] = _FARTHEST
            for i in range(n):
                least = min(least, (bits[x, i] | barred[i]) & _FARTHEST)
            # On a tie the previous link wins, so that the chain cannot cycle.
            y = chain[length - 2] if length > 1 else x
            is_mutual = y != x and bits[x, y] & _FARTHEST == least
            if not is_mutual:
                y = n
                for i in range(n):
                    y = min(y, i if (bits[x, i] | barred[i]) & _FARTHEST == least else n)
            barred[x] = 0
            if is_mutual:
                break
            chain[length] = y
            length += 1
        length -= 2
        height = dis[x, y]
        x, y = min(x, y), max(x, y)
        nx, ny, barred[x] = size[x], size[y], _FARTHEST
        kept = 0
        for position in range(n_alive):
            i = alive[position]
            if i == x:
                continue
            alive[kept] = i
            kept += 1
            ni = size[i]
            joined = ((ni + nx) * dis[x, i] + (ni + ny) * dis[y, i] - ni * height) / (ni + nx + ny)
            dis[y, i] = dis[i, y] = max(joined, height)
        size[y] = nx + ny
        merges[m, 0], merges[m, 1], merges[m, 2], merges[m, 3] = x, y, height, nx + ny
    return merges


@kernel
def _ward_tree(dis: Floats) -> Floats:
    merges, n = ward_merges(dis), len(dis)
    tree, heights, order = np.empty((n - 1, 4)), np.empty(n - 1), np.arange(n - 1)
    for m in range(n - 1):
        heights[m] = merges[m, 2]
    sort_along(heights, order)
    parent = np.arange(2 * n - 1)
    for m in range(n - 1):
        for side in range(2):
            node = int(merges[order[m], side])
            while parent[node] != node:
                parent[node] = parent[parent[node]]
                node = parent[node]
            parent[node], tree[m, side] = n + m, node
        tree[m, 0], tree[m, 1] = min(tree[m, 0], tree[m, 1]), max(tree[m, 0], tree[m, 1])
        tree[m, 2], tree[m, 3] = heights[m], merges[order[m], 3]
    return tree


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
