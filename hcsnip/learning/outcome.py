"""The outcome as the recipe sees it: what is left to explain after strata and covariates."""

from typing import NamedTuple

import numpy as np

from hcsnip.kernels.logrank import tarone_ware_scores
from hcsnip.learning.cohort import Patients
from hcsnip.learning.ridge import take_out
from hcsnip.method.cox_regression import CoxRegression
from hcsnip.support.outcome import Survival
from hcsnip.support.types import Floats, Ints


class Outcome(NamedTuple):
    """With covariates, the times in `survival` are Cox-Snell residuals from a model of them alone.

    `excess` is each patient's events beyond those expected, the earlier ones weighing more.
    """

    survival: Survival
    groups: Ints | None
    excess: Floats

    def shuffled(self, permutation: Ints) -> "Outcome":
        """For a permutation within the groups."""
        return Outcome(self.survival.take(permutation), self.groups, self.excess[permutation])

    def take(self, rows: Ints) -> "Outcome":
        """As these patients alone would give it."""
        return _scored(self.survival.take(rows), None if self.groups is None else self.groups[rows])


def outcome_of(patients: Patients, rows: Ints) -> Outcome:
    survival, design = patients.survival.take(rows), patients.design[rows]
    groups = None if patients.groups is None else patients.groups[rows]
    if design.shape[1]:
        cox = CoxRegression(survival, groups)
        predictor = design @ cox.fit(design).coefficients
        survival = Survival(cox.baseline_hazard(predictor) * np.exp(predictor), survival.event)
    return _scored(survival, groups)


def _scored(survival: Survival, groups: Ints | None) -> Outcome:
    return Outcome(survival, groups, -tarone_ware_scores(*survival, groups))


def nuisance_columns(patients: Patients, rows: Ints) -> Floats:
    """An orthonormal basis of these patients' groups and covariates."""
    groups = np.zeros(len(rows), int) if patients.groups is None else patients.groups[rows]
    levels, sizes = np.unique(groups, return_counts=True)
    basis = (groups[:, None] == levels) / np.sqrt(sizes)
    if patients.design.shape[1] == 0:
        return basis
    axes, strength, _ = np.linalg.svd(take_out(basis, patients.design[rows]), full_matrices=False)
    return np.hstack([basis, axes[:, strength > 1e-8]])
