"""A cohort, prepared once and then shared by the fit, the folds, the resamples and the test."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from hcsnip.kernels.distances import CORRELATIONS
from hcsnip.learning.preparation import Standardised, standardise_layer
from hcsnip.learning.screen import screen_without_outcome
from hcsnip.learning.settings import Settings
from hcsnip.learning.similarity import Similarity, feature_weights, profile_shape
from hcsnip.method.covariate_coding import CovariateCoding
from hcsnip.model.layer import Layer
from hcsnip.support.checks import Profiles, named
from hcsnip.support.errors import InputError, some
from hcsnip.support.outcome import Survival
from hcsnip.support.repeats import refuse_repeats
from hcsnip.support.types import Floats, Ints


class Patients(NamedTuple):
    """Outcomes are compared within `groups`: the strata within the batches, if there are either.

    `design` holds the covariates, as `coding` codes them.
    """

    names: pd.Index | None
    survival: Survival
    strata: Ints | None
    batch: Ints | None
    batch_names: pd.Index | None
    groups: Ints | None
    coding: CovariateCoding | None
    design: Floats


class CohortLayer(NamedTuple):
    """A layer, the patients who have it, and how alike they are."""

    layer: Layer
    rows: Ints
    similarity: Similarity


@dataclass(frozen=True)
class Cohort:
    """A layer is still `Standardised` if a screen by outcome has yet to choose its features."""

    patients: Patients
    layers: list[CohortLayer | Standardised]

    def __len__(self) -> int:
        return len(self.patients.survival.time)

    @property
    def n_values(self) -> int:
        return sum(len(each.rows) * len(each.layer.spread) for each in self.layers)

    @property
    def is_screened(self) -> bool:
        return any(isinstance(each, Standardised) for each in self.layers)


def prepare_cohort(patients: Patients, given: dict[str, Profiles], settings: Settings) -> Cohort:
    layers: list[CohortLayer | Standardised] = []
    for name, profiles in given.items():
        own = standardise_layer(name, profiles, patients.batch, settings.log)
        names = None if patients.names is None else patients.names[own.rows]
        refuse_repeats(own.scores, patients.survival.take(own.rows), names)
        p = len(own.layer.spread)
        count = settings.feature_count(p)
        if settings.metric in CORRELATIONS and count < 3 and len(given) == 1:
            raise InputError(
                "A correlation between patients needs 3 or more features that vary, and there are "
                f"{count}. Use metric='euclidean'."
            )
        if count == p and settings.screen != "sparse":
            layers.append(compare_patients(own, settings.metric))
        elif settings.screens_by_outcome:
            layers.append(own)
        else:
            kept, factors = screen_without_outcome(own.scores, own.layer.spread, settings)
            layers.append(compare_patients(on_features(own, kept), settings.metric, factors))
    cohort = Cohort(patients, layers)
    _refuse_unlinked(cohort)
    return cohort


def on_features(own: Standardised, kept: Ints) -> Standardised:
    scores = own.scores.take(kept, axis=1)
    # As in new patients, only the gaps among the kept features count. Those were filled with 0.
    gaps = (own.gaps > 0) * (scores == 0).mean(axis=1)
    return Standardised(own.layer.take(kept, scores, gaps), own.rows, scores, gaps)


def compare_patients(own: Standardised, metric: str, factors: Floats | float = 1.0) -> CohortLayer:
    """Takes over the z-scores."""
    weights, shape = feature_weights(own.layer) * factors, profile_shape(own.layer, metric)
    return CohortLayer(own.layer, own.rows, Similarity.of(own.scores, own.gaps, weights, shape))


def _refuse_unlinked(cohort: Cohort) -> None:
    if len(cohort.layers) == 1 and len(cohort.layers[0].rows) == len(cohort):
        return
    has = np.array([np.isin(np.arange(len(cohort)), each.rows) for each in cohort.layers])
    count, part = connected_components(1.0 * has @ has.T)
    if count > 1:
        names = np.array([each.layer.name for each in cohort.layers], object)
        raise InputError(
            f"The layers {some(names[part == 0])} and {some(names[part != 0])} have no patient in "
            "common. Check that their sample names agree."
        )
    if len(empty := np.flatnonzero(~has.any(axis=0))):
        samples = named(empty, cohort.patients.names)
        raise InputError(f"Samples {samples} have no layer that can be used. Leave them out.")
