"""The fitted model: all that assigning a new patient needs, and no patient's data."""

from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hcsnip.model.adaptation import Adapted, adapt_layer
from hcsnip.model.features import MOST_ABSENT_TO_ADAPT
from hcsnip.model.inputs import covariate_table, split_layers
from hcsnip.model.layer import Layer, match_layers
from hcsnip.model.prognosis import Prognosis
from hcsnip.model.projection import Projection
from hcsnip.model.readout import Readout
from hcsnip.model.subtypes import Subtypes
from hcsnip.support.checks import named
from hcsnip.support.errors import InputError, some
from hcsnip.support.parallel import one_blas_thread
from hcsnip.support.types import Bools, Floats

_DRAWS = 4000


class History(NamedTuple):
    """What is known of a model beyond its fit.

    `expected_agreement` is that with the model as it was fitted, and `by_size` that of panels.
    """

    test_pvalue: float | None = None
    expected_agreement: float = 1.0
    by_size: pd.DataFrame | None = None


class Summarised(NamedTuple):
    """New patients' summaries, with those of lacking layers estimated."""

    summaries: Floats
    samples: pd.Index | None
    has_layer: Bools


class Placed(NamedTuple):
    """New patients: for each set of subtypes their distances to its centres, and their risk score.

    `has_layer` is patients × layers. `design` holds their coded covariates, if they were given.
    """

    samples: pd.Index | None
    distances: list[Floats]
    risk_score: Floats
    has_layer: Bools
    design: Floats | None


@dataclass(frozen=True)
class Model:
    """`subtypes` has one set for a prognosis, and one per arm for a choice of treatment.

    `agreement` gives, for the positions of some of the layers, the share of training patients who
    keep their subtype when they are assigned from those alone. Only a panel has a `readout`.
    """

    layers: list[Layer]
    projections: list[Projection]
    subtypes: list[Subtypes]
    prognosis: Prognosis | None = None
    is_stratified: bool = False
    is_batched: bool = False
    agreement: dict[tuple[int, ...], float] = field(default_factory=dict)
    readout: Readout | None = None
    history: History = field(default_factory=History)

    @property
    def risk(self) -> Floats | None:
        return None if self.prognosis is None else self.prognosis.risk

    @property
    def covariate_names(self) -> list[str]:
        coding = None if self.prognosis is None else self.prognosis.coding
        return [] if coding is None else coding.names

    @property
    def tree_features(self) -> list[pd.Index]:
        return [layer.features.names for layer in self.layers]

    def _side_by_side(self, n: int) -> tuple[Floats, list[slice]]:
        """Blank summaries of `n` patients, and each layer's columns in them."""
        ends = np.cumsum([0, *(len(each.offset) for each in self.projections)]).tolist()
        return np.full((n, ends[-1]), np.nan), [slice(*pair) for pair in pairwise(ends)]

    def _in_space(self, summaries: Floats) -> Floats:
        if self.readout is not None:
            return self.readout(summaries)
        return self.subtypes[0].space.complete(summaries)

    def summarise(self, X: Any, checked: bool = True) -> Summarised:
        matched = match_layers(self.layers, split_layers(X))
        given = [new.profiles for new in matched.values()]
        samples = next((each.samples for each in given if each.samples is not None), None)
        summaries, columns = self._side_by_side(len(given[0].values))
        for i, new in matched.items():
            for block in self.layers[i].read(new, checked):
                summaries[block.rows, columns[i]] = self.projections[i](block.scores, block.gaps)
        has_layer = ~np.isnan(summaries[:, [own.start for own in columns]])
        if len(empty := np.flatnonzero(~has_layer.any(axis=1))):
            raise InputError(f"Samples {named(empty, samples)} have no layer. Leave them out.")
        return Summarised(self._in_space(summaries), samples, has_layer)

    def place(self, X: Any, covariates: Any = None, recenter: bool = False) -> Placed:
        model = self.recentred(X) if recenter else self
        summaries, samples, has_layer = model.summarise(X, checked=not recenter)
        slope = self.prognosis.slope if self.prognosis else 0.0
        return Placed(
            samples,
            [subtypes.distances(summaries) for subtypes in self.subtypes],
            slope * self.subtypes[0].space.score(summaries),
            has_layer,
            self._design(covariates, len(summaries), samples),
        )

    def keep_subtypes(self, summaries: Floats, others: Floats) -> Bools:
        """Which patients get the same subtypes from both of their summaries."""
        same = [each.assign(summaries) == each.assign(others) for each in self.subtypes]
        return np.all(same, axis=0)

    def _adapted_layers(self, X: Any) -> tuple["Model", dict[int, Adapted]]:
        layers, projections, adapted = list(self.layers), list(self.projections), {}
        for i, new in match_layers(layers, split_layers(X), MOST_ABSENT_TO_ADAPT).items():
            if len(rows := layers[i].measured(new)):
                with one_blas_thread():  # on its thin products, threads mostly wait for each other
                    adapted[i] = adapt_layer(layers[i], projections[i], new, new.tumours(rows))
                layers[i], projections[i] = adapted[i].layer, adapted[i].projection
        if not adapted:
            raise InputError("X has no values in any layer.")
        return replace(self, layers=layers, projections=projections), adapted

    def recentred(self, X: Any) -> "Model":
        return self._adapted_layers(X)[0]

    def adapt(self, X: Any) -> "Model":
        """The model for the platform that measured `X`. Layers that it lacks stay as they are."""
        model, adapted = self._adapted_layers(X)
        # Losses from independent causes add up as errors do, in squares.
        earlier = self.history.expected_agreement, self.agreement.get(tuple(adapted), 1.0)
        loss = np.linalg.norm(1 - np.array([self._agreement_after(adapted), *earlier]))
        history = self.history._replace(expected_agreement=max(1 - float(loss), 0.0))
        return replace(model, history=history)

    def _agreement_after(self, adapted: dict[int, Adapted]) -> float:
        """The share of the reference who keep their subtypes when errors of that size are added."""
        summaries, columns = self._side_by_side(1 + max(a.rows[-1] for a in adapted.values()))
        for i, each in adapted.items():
            summaries[each.rows, columns[i]] = each.summaries
        summaries = summaries[~np.isnan(summaries).all(axis=1)]
        summaries = np.tile(summaries, (1 + _DRAWS // len(summaries), 1))
        disturbed, rng = summaries.copy(), np.random.default_rng(0)
        for i, each in adapted.items():
            disturbed[:, columns[i]] += rng.multivariate_normal(
                np.zeros(len(each.error)), each.error, len(summaries), check_valid="ignore"
            )
        return float(self.keep_subtypes(*map(self._in_space, (summaries, disturbed))).mean())

    def _design(self, covariates: Any, n: int, samples: pd.Index | None) -> Floats | None:
        coding = None if self.prognosis is None else self.prognosis.coding
        if coding is None:
            refuse_covariates(covariates)
            return np.empty((n, 0))
        if covariates is None:
            return None
        return coding.design(covariate_table(covariates, n, samples, coding.names))

    @property
    def times(self) -> Floats:
        assert self.prognosis is not None
        return self.prognosis.times

    def survival(self, placed: Placed) -> Floats:
        """Patients × `times`."""
        assert self.prognosis is not None
        if placed.design is None:
            raise InputError(f"Survival depends on {some(self.covariate_names)}: pass covariates=.")
        return self.prognosis.survival(placed.risk_score, placed.design)


def refuse_covariates(covariates: Any) -> None:
    if covariates is not None:
        raise InputError("The model was fitted without covariates, so it takes none.")
