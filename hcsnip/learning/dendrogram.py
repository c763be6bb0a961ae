"""The tree to show: the one in which each settled cluster is a branch."""

import numpy as np

from hcsnip.kernels.linkage import build_tree
from hcsnip.learning.settings import Settings
from hcsnip.learning.settling import Clusters
from hcsnip.learning.snips import point_distances
from hcsnip.support.types import Floats


def dendrogram(points: Floats, clusters: Clusters, settings: Settings) -> Floats:
    """SciPy's linkage matrix: a tree within each cluster, and those joined nearest first."""
    merges: list[list[float]] = []
    n, tops = len(points), []
    for cluster in range(len(clusters.sizes)):
        members = np.flatnonzero(clusters.labels == cluster)
        node = np.append(members, n + len(merges) + np.arange(len(members) - 1))
        height = 0.0
        if len(members) > 1:
            tree = build_tree(point_distances(points[members], settings.metric), settings.linkage)
            tree[:, :2], tree[:, 2] = (
                node[tree[:, :2].astype(int)],
                np.maximum.accumulate(tree[:, 2]),
            )
            merges += tree.tolist()
            height = tree[-1, 2]
        tops.append((node[-1], height, members))
    while len(tops) > 1:
        apart = _separations(points, [top[2] for top in tops], settings)
        first, second = np.unravel_index(apart.argmin(), apart.shape)
        (b, *_), (a, *_) = pair = tops.pop(max(first, second)), tops.pop(min(first, second))
        height = max(apart.min(), *(1.05 * top[1] for top in pair))
        members = np.concatenate([top[2] for top in pair])
        tops.append((n + len(merges), height, members))
        merges.append([a, b, height, len(members)])
    return _by_height(np.array(merges))


def _separations(points: Floats, groups: list[np.ndarray], settings: Settings) -> Floats:
    apart = point_distances(np.array([points[own].mean(axis=0) for own in groups]), settings.metric)
    if settings.linkage.startswith("ward"):
        sizes = np.array([len(own) for own in groups])
        weight = 2 * np.outer(sizes, sizes) / np.add.outer(sizes, sizes)
        apart *= np.sqrt(weight) if settings.linkage == "ward.D2" else weight
    return apart + np.diag(np.full(len(groups), np.inf))


def _by_height(tree: Floats) -> Floats:
    n, order = len(tree) + 1, np.argsort(tree[:, 2], kind="stable")
    tree = tree[order]
    number = np.append(np.arange(n), n + np.argsort(order))
    tree[:, :2] = np.sort(number[tree[:, :2].astype(int)], axis=1)
    return tree
