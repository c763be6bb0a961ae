"""Cluster centres, and the distance by which a held-out or a new patient is assigned to one."""

from typing import NamedTuple

import numpy as np

from hcsnip.kernels.centroids import half_squared_distances
from hcsnip.kernels.distances import CORRELATIONS, distances, unit_profiles
from hcsnip.support.types import Floats, Ints


class Distance(NamedTuple):
    """A metric on weighted features, plus a multiple of the squared difference in guide score."""

    features: Ints
    weights: Floats
    metric: str
    guide_weight: float = 0.0

    def points(self, profiles: Floats) -> Floats:
        """Where patients lie, given their prepared values of `features`."""
        weighted = profiles if (self.weights == 1).all() else profiles * self.weights
        return unit_profiles(weighted, self.metric) if self.metric in CORRELATIONS else weighted


class Centres(NamedTuple):
    """Each cluster's mean point, its mean guide score, and its size."""

    distance: Distance
    points: Floats
    guide: Floats
    sizes: Ints

    def distances(self, profiles: Floats, guide: Floats) -> Floats:
        """Patients × clusters, from prepared values of the distance's features and guide scores."""
        points, metric = self.distance.points(profiles), self.distance.metric
        if metric in CORRELATIONS:
            apart = half_squared_distances(points, self.points)
        else:
            apart = distances(points, self.points, metric=metric)
        return apart + self.distance.guide_weight * np.subtract.outer(guide, self.guide) ** 2

    def assign(self, profiles: Floats, guide: Floats) -> Ints:
        """Each patient's nearest cluster, from 0."""
        if len(profiles) == 0:
            return np.empty(0, np.int64)
        return self.distances(profiles, guide).argmin(axis=1)

    def take(self, order: Ints) -> "Centres":
        return Centres(self.distance, self.points[order], self.guide[order], self.sizes[order])
