"""Assigning new samples to the clusters of training samples."""

import numpy as np

from hcsnip.kernels.linkage import WARD, agglomerate, build_tree
from hcsnip.kernels.sorting import stable_order
from hcsnip.kernels.survival_agreement import survival_agreement
from hcsnip.support.jit import kernel
from hcsnip.support.layout import submatrix
from hcsnip.support.outcome import Survival
from hcsnip.support.parallel import parallel_map
from hcsnip.support.types import Floats, Ints

ASSIGNMENTS = ("conc", "ward", "average", "centroid")


def affinities(
    to_training: Floats,
    among_training: Floats,
    labels: Ints,
    method: str,
    outcome: Survival | None = None,
    n_neighbours: int = 4,
    *,
    r_weights: bool = False,
    r_neighbours: bool = False,
    n_jobs: int | None = 1,
) -> Floats:
    """New samples × clusters, from distances and labels from 0; the highest score wins."""
    if method == "ward":
        return -_ward_rises(to_training, among_training, labels, n_jobs)
    if method == "conc":
        assert outcome is not None
        pool = np.ascontiguousarray(to_training[:, :n_neighbours] if r_neighbours else to_training)
        nearest = np.array([stable_order(row)[:n_neighbours].copy() for row in pool])
        agreement = survival_agreement(*outcome, labels, r_weights)
        return (agreement[nearest] / np.arange(1, nearest.shape[1] + 1)[:, None]).sum(axis=1)
    averaging = np.eye(labels.max() + 1)[labels] / np.bincount(labels)
    closeness = -(to_training @ averaging)
    if method == "centroid":
        closeness += ((among_training @ averaging) * averaging).sum(axis=0) / 2
    return closeness


def _ward_rises(to_training: Floats, among: Floats, labels: Ints, n_jobs: int | None) -> Floats:
    groups = [np.flatnonzero(labels == g) for g in range(labels.max() + 1)]
    inner = [submatrix(among, members, members) for members in groups]
    heights = [build_tree(dis)[-1, 2] if len(dis) > 1 else 0.0 for dis in inner]
    step = 1 + 10_000_000 // sum(dis.size for dis in inner)

    def rises(first: int) -> Floats:
        new = to_training[first : first + step]
        tops = [
            _top_heights(dis, new.take(m, axis=1)) for dis, m in zip(inner, groups, strict=True)
        ]
        return np.column_stack(tops) - heights

    blocks = range(0, len(to_training), step)
    return np.vstack(list(parallel_map(rises, blocks, n_jobs)) if len(blocks) > 1 else [rises(0)])


@kernel
def _top_heights(inner: Floats, to_members: Floats) -> Floats:
    m = len(inner)
    heights, dis = np.empty(len(to_members)), np.zeros((m + 1, m + 1))
    for new in range(len(heights)):
        for i in range(m):
            for j in range(m):
                dis[i, j] = inner[i, j]
            dis[i, m] = dis[m, i] = to_members[new, i]
        heights[new] = agglomerate(dis, WARD)[m - 1, 2]
    return heights


def pruned(scores: Floats, minclus: int) -> Ints | None:
    """Each sample's cluster once none holds under `minclus`; None if a sample runs out of them."""
    n_new, k = scores.shape
    choices = np.argsort(-scores, axis=1, kind="stable")
    taken = np.zeros(n_new, np.int64)
    while taken.max() < k:
        labels = choices[np.arange(n_new), taken]
        sizes = np.bincount(labels)
        smallest = np.where(sizes > 0, sizes, n_new + 1).argmin()
        if sizes[smallest] >= minclus or n_new < minclus:
            return labels
        taken[labels == smallest] += 1
    return None
