"""The fitted model: all that assigning a new patient needs, and no patient's data."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hcsnip.model.inputs import covariate_table, split_layers
from hcsnip.model.layer import Layer, match_layers
from hcsnip.model.prognosis import Prognosis
from hcsnip.model.projection import SCORE, Projection
from hcsnip.model.subtypes import Subtypes
from hcsnip.support.checks import named
from hcsnip.support.errors import InputError, some
from hcsnip.support.types import Bools, Floats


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
    keep their subtype when they are assigned from those alone.
    """

    layers: list[Layer]
    projections: list[Projection]
    subtypes: list[Subtypes]
    prognosis: Prognosis | None = None
    is_stratified: bool = False
    is_batched: bool = False
    agreement: dict[tuple[int, ...], float] = field(default_factory=dict)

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

    def summarise(self, X: Any, recenter: bool = False) -> tuple[Floats, pd.Index | None]:
        """Each patient's summaries of all layers, NaN for those they lack; and their names."""
        matched, space = match_layers(self.layers, split_layers(X)), self.subtypes[0].space
        given = [new.profiles for new in matched.values()]
        samples = next((each.samples for each in given if each.samples is not None), None)
        summaries = np.full((len(given[0].values), space.widths.sum()), np.nan)
        for i, new in matched.items():
            own = summaries[:, space.starts[i] : space.starts[i] + space.widths[i]]
            for block in self.layers[i].read(new, recenter):
                own[block.rows] = self.projections[i](block.scores, block.gaps)
        if len(empty := np.flatnonzero(np.isnan(summaries).all(axis=1))):
            raise InputError(f"Samples {named(empty, samples)} have no layer. Leave them out.")
        return summaries, samples

    def place(self, X: Any, covariates: Any = None, recenter: bool = False) -> Placed:
        summaries, samples = self.summarise(X, recenter)
        space, slope = self.subtypes[0].space, self.prognosis.slope if self.prognosis else 0.0
        return Placed(
            samples,
            [subtypes.distances(summaries) for subtypes in self.subtypes],
            slope * space.score(space.complete(summaries)),
            ~np.isnan(summaries[:, space.starts + SCORE]),
            self._design(covariates, len(summaries), samples),
        )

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
