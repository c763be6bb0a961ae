"""The fitted rule that assigns a new patient: all that prediction needs, and no patient's data."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hcsnip.estimators.covariates import Adjustment
from hcsnip.estimators.preparation import Preparation
from hcsnip.kernels.distances import CORRELATIONS
from hcsnip.method.centres import Centres, into_space
from hcsnip.method.learning import Learned
from hcsnip.support.errors import InputError
from hcsnip.support.types import Floats, Ints


def by_rising_risk(learned: Learned) -> Learned:
    """The same clusters, renumbered from the lowest risk to the highest."""
    order = np.argsort(learned.risk, kind="stable")
    number, centres = np.argsort(order), learned.centres
    return learned._replace(
        labels=number[learned.labels],
        centres=centres._replace(
            points=centres.points[order], guide=centres.guide[order], sizes=centres.sizes[order]
        ),
        excess=learned.excess[order],
        risk=learned.risk[order],
        test_labels=number[learned.test_labels],
    )


@dataclass(frozen=True)
class Rule:
    """`trees` has one set of centres for a snipper, and one per arm for a treatment selector."""

    preparation: Preparation
    adjustment: Adjustment | None
    trees: tuple[Centres, ...]
    guide_weights: Floats | None = None
    guide_offset: float = 0.0
    is_stratified: bool = False

    @property
    def features(self) -> Ints:
        return np.unique(np.concatenate([centres.space.features for centres in self.trees]))

    def distances(self, X: Any, covariates: Any, recenter: bool) -> tuple[list[Floats], pd.Index]:
        """Per tree, the patients × clusters distances; and the patients' names."""
        new, adjustment = self.preparation.check(X), self.adjustment
        n = len(new.values)
        if adjustment is None and covariates is not None:
            raise InputError("The model was fitted without covariates, so it takes none.")
        design = None if adjustment is None else adjustment.design(covariates, n, new.samples)
        if design is not None and recenter:
            design -= design.mean(axis=0)
        apart: list[Floats] = [np.empty((n, len(centres.points))) for centres in self.trees]
        is_guided = self.guide_weights is not None
        for rows, block in self.preparation.blocks(new, self.features, is_guided, recenter):
            if adjustment is not None and design is not None:
                block -= design[rows] @ adjustment.slopes
            guide = self._guide(block)
            for result, centres in zip(apart, self.trees, strict=True):
                features, weights, metric, _ = centres.space
                points = into_space(block.take(features, axis=1) * weights, metric)
                result[rows] = centres.distances(points, guide)
        return apart, pd.RangeIndex(n) if new.samples is None else new.samples

    def _guide(self, block: Floats) -> Floats:
        if self.guide_weights is None:
            return np.zeros(len(block))
        score = block @ self.guide_weights
        if self.trees[0].space.metric in CORRELATIONS:
            squares = np.einsum("ij,ij->i", block, block) - block.sum(axis=1) ** 2 / block.shape[1]
            score = np.divide(score, np.sqrt(np.abs(squares)), out=0 * score, where=squares > 0)
        return score + self.guide_offset


def describe_input(model: Any, rule: Rule) -> None:
    """Set the fitted attributes that say what the model reads."""
    preparation = rule.preparation
    model.n_features_in_, model.features_ = preparation.n_inputs, preparation.names[rule.features]
    model.log_transformed_, model.notes_ = preparation.logged, preparation.notes()
    vars(model).pop("feature_names_in_", None)
    if preparation.input_names is not None:
        model.feature_names_in_ = preparation.input_names.to_numpy()
