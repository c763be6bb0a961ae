"""The recipe. Steps 1 and 2, z-scores and components, see no outcome and come with the fold."""

from typing import NamedTuple

import numpy as np

from hcsnip.learning.fold import Fold
from hcsnip.learning.guide import Placement, place_patients
from hcsnip.learning.outcome import Outcome
from hcsnip.learning.settings import Settings
from hcsnip.learning.settling import Clusters, choose_clusters
from hcsnip.learning.snips import Snips
from hcsnip.model.subtypes import Subtypes


class Clustering(NamedTuple):
    """All that the recipe found for a fold's training patients."""

    placement: Placement
    snips: Snips
    clusters: Clusters

    @property
    def subtypes(self) -> Subtypes:
        return Subtypes(self.placement.space, self.clusters.centres, self.clusters.sizes)

    def in_order(self, order: np.ndarray) -> "Clustering":
        centres, labels, sizes, midway = self.clusters
        renumbered = Clusters(centres[order], np.argsort(order)[labels], sizes[order], midway)
        return self._replace(clusters=renumbered)


def recipe(fold: Fold, outcome: Outcome, settings: Settings) -> Clustering:
    """Cluster a fold's training patients, whose `outcome` this is."""
    placement = place_patients(fold, outcome.excess, settings.guidance)
    snips = Snips(placement.points, placement.guide, outcome, settings)
    clusters = choose_clusters(placement.points, placement.guide, snips, outcome, settings)
    return Clustering(placement, snips, clusters)
