"""The tree of the training patients, with its candidate snips."""

from typing import NamedTuple

import numpy as np

from hcsnip.kernels.distances import distances, from_unit_profiles
from hcsnip.kernels.stretching import stretch
from hcsnip.learning.regression import Regression
from hcsnip.learning.settings import Settings
from hcsnip.method.subtyping import CandidateSnips
from hcsnip.model.centres import Distance
from hcsnip.support.types import Floats, Ints


class Tree(NamedTuple):
    """The distance that it was built on, its patients' points, and the ways to snip it."""

    distance: Distance
    points: Floats
    snips: CandidateSnips


def grow_tree(
    regression: Regression,
    rows: Ints,
    features: Ints,
    settings: Settings,
    *,
    weights: Floats | None = None,
    guide: Floats | None = None,
) -> Tree:
    """Cluster `rows` on `features`, with the distances stretched along their `guide` scores."""
    metric, profiles = settings.metric, regression.residuals(rows, features)
    distance = Distance(features, np.ones(len(features)) if weights is None else weights, metric)
    points = distance.points(profiles)
    dis = from_unit_profiles(points) if settings.standardises else distances(points, metric=metric)
    if guide is not None:
        distance = distance._replace(guide_weight=stretch(dis, guide, settings.guidance))
    snip = settings.snip._replace(minclus=settings.snip.minclus or max(5, len(rows) // 20))
    weighted = profiles if weights is None else profiles * weights
    return Tree(distance, points, CandidateSnips(dis, snip, weighted, set_aside=True))
