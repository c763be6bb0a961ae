"""A split of the cohort, with all the work on it that no outcome changes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hcsnip.learning.cohort import Cohort, CohortLayer, compare_patients, on_features
from hcsnip.learning.components import component_coefficients
from hcsnip.learning.outcome import Outcome, nuisance_columns
from hcsnip.learning.ridge import GramRidge, Ridge, RowRidge, take_out
from hcsnip.learning.screen import screen_by_outcome
from hcsnip.learning.settings import Settings
from hcsnip.learning.similarity import Centred
from hcsnip.model.projection import FIRST_COMPONENT
from hcsnip.support.types import Floats, Ints

# With fewer training patients, as when a study is left out, everyone counts as lacking a layer.
_FEWEST_TO_LEARN = 3


class FoldLayer(NamedTuple):
    """`train` and `test` are the positions, among the fold's own, of those who have the layer.

    `guide` regresses on the components, and `score`, where it is wanted, on all features.
    """

    source: CohortLayer
    train: Ints
    test: Ints
    centred: Centred
    to_components: Floats
    guide: RowRidge
    chance_spread: float
    score: Ridge | None


@dataclass(frozen=True)
class Fold:
    """The recipe learns from the cohort's `train` rows, and assigns its `test` rows."""

    train: Ints
    test: Ints
    layers: list[FoldLayer]
    widths: Ints


def prepare_fold(
    cohort: Cohort,
    settings: Settings,
    train: Ints,
    test: Ints,
    outcome: Outcome,
    scored: bool = True,
) -> Fold:
    """The training patients' `outcome` is looked at only if the cohort `is_screened`."""
    layers = []
    for each in cohort.layers:
        position = np.full(len(cohort), -1)
        position[each.rows] = np.arange(len(each.rows))
        known, new = (np.flatnonzero(position[rows] >= 0) for rows in (train, test))
        if len(known) < _FEWEST_TO_LEARN and len(cohort.layers) > 1:
            known, new = known[:0], new[:0]
        nuisance = nuisance_columns(cohort.patients, train[known])
        if not isinstance(each, CohortLayer):
            excess, spread = np.zeros(len(each.rows)), each.layer.spread
            excess[position[train[known]]] = take_out(nuisance, outcome.excess[known])
            kept = screen_by_outcome(
                each.scores, spread, excess, settings.feature_count(len(spread))
            )
            each = compare_patients(on_features(each, kept), settings.metric)
        centred = each.similarity.centred(position[train[known]], position[test[new]])
        is_gram = each.similarity.gram is not None
        to_components = component_coefficients(centred.train, is_gram)
        components = centred.train @ to_components.astype(centred.train.dtype)
        guide = RowRidge(components.astype(float), nuisance)
        score = (GramRidge if is_gram else RowRidge)(centred.train, nuisance) if scored else None
        parts = centred, to_components, guide, guide.chance_spread(), score
        layers.append(FoldLayer(each, known, new, *parts))
    widths = np.array([FIRST_COMPONENT + each.to_components.shape[1] for each in layers])
    return Fold(train, test, layers, widths)
