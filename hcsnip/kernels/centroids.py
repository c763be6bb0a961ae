"""Cluster means, and distances to them."""

import numpy as np

from hcsnip.support.jit import kernel
from hcsnip.support.types import Floats, Ints


@kernel
def half_squared_distances(a: Floats, b: Floats) -> Floats:
    """Between unit profiles, this is 1 − correlation."""
    apart = np.empty((len(a), len(b)))
    for i in range(len(a)):
        for g in range(len(b)):
            total = 0.0
            for j in range(a.shape[1]):
                total += (a[i, j] - b[g, j]) * (a[i, j] - b[g, j])
            apart[i, g] = total / 2
    return apart


@kernel
def cluster_means(points: Floats, guide: Floats, labels: Ints) -> tuple[Floats, Floats, Ints]:
    """Each cluster's mean point, mean guide score and size. A label of −1 is in no cluster."""
    k = 0
    for label in labels:
        k = max(k, label + 1)
    means, guides, sizes = np.zeros((k, points.shape[1])), np.zeros(k), np.zeros(k, np.int64)
    for label in labels:
        sizes[label] += label >= 0
    for i, g in enumerate(labels):
        if g >= 0:
            share = 1 / sizes[g]
            guides[g] += guide[i] * share
            for j in range(points.shape[1]):
                means[g, j] += points[i, j] * share
    return means, guides, sizes
