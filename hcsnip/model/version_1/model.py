"""How a model of format version 1 assigns a patient."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hcsnip.kernels.distances import CORRELATIONS, distances, unit_profiles
from hcsnip.method.covariate_coding import level_name
from hcsnip.model.inputs import UNNAMED, covariate_table, split_layers
from hcsnip.model.layer import Layer
from hcsnip.model.model import History, Placed, refuse_covariates
from hcsnip.model.scale import Scale
from hcsnip.model.scale_check import refuse_few
from hcsnip.model.transform import Transform, check_loggable, looks_unlogged
from hcsnip.support.checks import as_floats, named
from hcsnip.support.errors import InputError, some
from hcsnip.support.types import Floats, Ints


class Centroids(NamedTuple):
    """Clusters' mean weighted profiles and mean guide scores, with the distance to them."""

    features: Ints
    weights: Floats
    metric: str
    guide_weight: float
    points: Floats
    guide: Floats

    def distances(self, profiles: Floats, guide: Floats) -> Floats:
        points = profiles[:, self.features] * self.weights
        if self.metric in CORRELATIONS:
            unit = unit_profiles(points, self.metric)
            apart = distances(unit, self.points, metric="sqeuclidean") / 2
        else:
            apart = distances(points, self.points, metric=self.metric)
        return apart + self.guide_weight * np.subtract.outer(guide, self.guide) ** 2


class Adjustment(NamedTuple):
    """Each covariate's levels (None if numeric), and the features' slopes on the centred design."""

    levels: dict[str, list[str] | None]
    mean: Floats
    slopes: Floats

    def design(self, covariates: Any, n: int, samples: pd.Index | None) -> Floats:
        if covariates is None:
            raise InputError(f"The model is adjusted for {some(self.levels)}: pass covariates=.")
        table = covariate_table(covariates, n, samples, list(self.levels))
        if absent := [name for name in self.levels if name not in table]:
            raise InputError(f"covariates lacks {some(absent)}; it has {some(table.columns)}.")
        columns = [_encode(table[name], known) for name, known in sorted(self.levels.items())]
        return np.hstack(columns) - self.mean


def _encode(column: pd.Series, known: list[str] | None) -> Any:
    title = f"Covariate {column.name!r}"
    if len(unusable := np.flatnonzero(column.isna() | column.isin([np.inf, -np.inf]))):
        raise InputError(f"{title} is missing for {named(unusable, column.index)}.")
    if known is None:
        return as_floats(column, title)[:, None]
    # Levels that were text in training may all look like numbers in a few new patients.
    text = column.map(lambda level: str(level) if str(level) in known else level_name(level))
    if unseen := sorted(set(text) - set(known)):
        raise InputError(f"{title} has {some(unseen)}; training saw {some(known)}.")
    return text.to_numpy()[:, None] == np.array(known[1:], object)


@dataclass(frozen=True)
class CentroidModel:
    """`curves` is clusters × `times`. `content` is the file's, which is written back unchanged."""

    layers: list[Layer]
    centroids: list[Centroids]
    guide_weights: Floats | None
    guide_offset: float
    adjustment: Adjustment | None
    risk: Floats | None
    times: Floats
    curves: Floats
    is_stratified: bool
    content: dict[str, Any]
    is_batched = False
    history = History()

    @property
    def covariate_names(self) -> list[str]:
        return [] if self.adjustment is None else list(self.adjustment.levels)

    @property
    def tree_features(self) -> list[pd.Index]:
        used = np.unique(np.concatenate([each.features for each in self.centroids]))
        return [self.layers[0].features.names[used]]

    def recentred(self, X: Any) -> "CentroidModel":
        """With each feature's mean and spread taken from these patients."""
        [layer] = self.layers
        values = layer.match(split_layers(X).get(UNNAMED, X)).take(slice(None))
        refuse_few(len(values), layer.title)
        log = check_loggable(values, layer.log, layer.title)
        transform = Transform(log is True or (log == "auto" and looks_unlogged(values)))
        return replace(self, layers=[replace(layer, scales=[Scale.of(values, transform, False)])])

    def place(self, X: Any, covariates: Any = None, recenter: bool = False) -> Placed:
        [layer] = (self.recentred(X) if recenter else self).layers
        new = layer.match(split_layers(X).get(UNNAMED, X))
        n, samples, design = len(new.profiles.values), new.profiles.samples, None
        if self.adjustment is None:
            refuse_covariates(covariates)
        else:
            design = self.adjustment.design(covariates, n, samples)
            design = design - design.mean(axis=0) * recenter
        apart: list[Floats] = [np.empty((n, len(each.points))) for each in self.centroids]
        for block in layer.read(new, checked=not recenter):
            profiles = block.scores * layer.spread
            if self.adjustment is not None and design is not None:
                profiles -= design[block.rows] @ self.adjustment.slopes
            for result, centroids in zip(apart, self.centroids, strict=True):
                result[block.rows] = centroids.distances(profiles, self._guide(profiles))
        score = np.zeros(n) if self.risk is None else np.log(self.risk)[apart[0].argmin(axis=1)]
        return Placed(samples, apart, score, np.ones((n, 1), bool), design)

    def _guide(self, profiles: Floats) -> Floats:
        if self.guide_weights is None:
            return np.zeros(len(profiles))
        score = profiles @ self.guide_weights
        if self.centroids[0].metric in CORRELATIONS:
            length = profiles.std(axis=1) * np.sqrt(profiles.shape[1])
            score = np.divide(score, length, out=0 * score, where=length > 0)
        return score + self.guide_offset

    def survival(self, placed: Placed) -> Floats:
        return self.curves[placed.distances[0].argmin(axis=1)]
