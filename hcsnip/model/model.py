"""The fitted model: all that assigning a new patient needs, and no patient's data."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hcsnip.kernels.distances import CORRELATIONS
from hcsnip.model.centres import Centres
from hcsnip.model.covariates import Covariates
from hcsnip.model.layer import Layer
from hcsnip.support.checks import Profiles
from hcsnip.support.errors import InputError
from hcsnip.support.types import Floats, Ints


class RidgeScore(NamedTuple):
    """The guide as a linear score of all prepared features."""

    weights: Floats
    offset: float

    def __call__(self, profiles: Floats, standardise: bool) -> Floats:
        score = profiles @ self.weights
        if standardise:
            squares = np.einsum("ij,ij->i", profiles, profiles)
            squares -= profiles.sum(axis=1) ** 2 / profiles.shape[1]
            score = np.divide(score, np.sqrt(np.abs(squares)), out=0 * score, where=squares > 0)
        return score + self.offset


@dataclass(frozen=True)
class Model:
    """`centres` has one set for prognostic subtypes, and one per arm for a choice of treatment.

    Only prognostic subtypes have a `risk`: each cluster's, relative to the training cohort.
    """

    layers: list[Layer]
    centres: list[Centres]
    risk: Floats | None = None
    guide: RidgeScore | None = None
    covariates: Covariates | None = None
    is_stratified: bool = False

    @property
    def layer(self) -> Layer:
        """The layer of a model that reads one matrix."""
        [only] = self.layers
        return only

    @property
    def features(self) -> Ints:
        """The positions, among the prepared features, of those that shaped a tree."""
        return np.unique(np.concatenate([each.distance.features for each in self.centres]))

    def distances(self, X: Any, covariates: Any, recenter: bool) -> tuple[list[Floats], pd.Index]:
        """Per set of centres, the patients × clusters distances; and the patients' names."""
        new = self.layer.check(X)
        n = len(new.values)
        apart: list[Floats] = [np.empty((n, len(centres.sizes))) for centres in self.centres]
        standardise = self.centres[0].distance.metric in CORRELATIONS
        for rows, block in self._residuals(new, covariates, recenter):
            guide = np.zeros(len(block)) if self.guide is None else self.guide(block, standardise)
            for result, centres in zip(apart, self.centres, strict=True):
                profiles = block.take(centres.distance.features, axis=1)
                result[rows] = centres.distances(profiles, guide)
        return apart, pd.RangeIndex(n) if new.samples is None else new.samples

    def _residuals(
        self, new: Profiles, covariates: Any, recenter: bool
    ) -> Iterator[tuple[slice, Floats]]:
        """Blocks of rows, prepared and with the covariates taken out."""
        blocks = self.layer.blocks(new, self.features, self.guide is not None, recenter)
        if self.covariates is None:
            if covariates is not None:
                raise InputError("The model was fitted without covariates, so it takes none.")
            yield from blocks
            return
        design = self.covariates.design(covariates, len(new.values), new.samples)
        if recenter:
            design -= design.mean(axis=0)
        for rows, block in blocks:
            block -= design[rows] @ self.covariates.slopes
            yield rows, block
