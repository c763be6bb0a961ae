"""Cluster centres, and the distance by which samples are assigned to them."""

from typing import NamedTuple

import numpy as np

from hcsnip.kernels.distances import CORRELATIONS, distances, unit_profiles
from hcsnip.support.jit import kernel
from hcsnip.support.types import Floats, Ints


class Space(NamedTuple):
    """The screened features with their weights, their metric, and the guide's weight beside it."""

    features: Ints
    weights: Floats
    metric: str
    guide_weight: float


class Centres(NamedTuple):
    """Each cluster's mean point in the space, its mean guide score, and its size."""

    space: Space
    points: Floats
    guide: Floats
    sizes: Ints

    def distances(self, points: Floats, guide: Floats) -> Floats:
        """Samples × clusters."""
        if self.space.metric in CORRELATIONS:
            apart = _half_squared(points, self.points)
        else:
            apart = distances(points, self.points, metric=self.space.metric)
        return apart + self.space.guide_weight * np.subtract.outer(guide, self.guide) ** 2


def into_space(weighted: Floats, metric: str) -> Floats:
    return unit_profiles(weighted, metric) if metric in CORRELATIONS else weighted


@kernel
def _half_squared(a: Floats, b: Floats) -> Floats:
    """Between unit profiles, this is 1 − correlation."""
    apart = np.empty((len(a), len(b)))
    for i in range(len(a)):
        for g in range(len(b)):
            total = 0.0
            for j in range(a.shape[1]):
                total += (a[i, j] - b[g, j]) * (a[i, j] - b[g, j])
            apart[i, g] = total / 2
    return apart


def find_centres(space: Space, points: Floats, guide: Floats, labels: Ints) -> tuple[Centres, Ints]:
    """The centres, and all points' labels: the nearest for those set aside or beyond `labels`."""
    means, guides, sizes, assigned, waiting = _cluster_means(points, guide, labels)
    centres = Centres(space, means, guides, sizes)
    assigned[waiting] = centres.distances(points[waiting], guide[waiting]).argmin(axis=1)
    return centres, assigned


@kernel
def _cluster_means(
    points: Floats, guide: Floats, labels: Ints
) -> tuple[Floats, Floats, Ints, Ints, Ints]:
    k = 0
    for label in labels:
        k = max(k, label + 1)
    profiles, guides, sizes = np.zeros((k, points.shape[1])), np.zeros(k), np.zeros(k, np.int64)
    assigned, waiting, n_waiting = (
        np.empty(len(points), np.int64),
        np.empty(len(points), np.int64),
        0,
    )
    for label in labels:
        sizes[label] += label >= 0
    for i in range(len(points)):
        g = assigned[i] = labels[i] if i < len(labels) else -1
        if g < 0:
            waiting[n_waiting] = i
            n_waiting += 1
            continue
        share = 1 / sizes[g]
        guides[g] += guide[i] * share
        for j in range(points.shape[1]):
            profiles[g, j] += points[i, j] * share
    return profiles, guides, sizes, assigned, waiting[:n_waiting]
