"""A cohort, prepared once and then shared by the fit, the folds, the resamples and the test."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from hcsnip.learning.covariates import cox_snell, take_out_covariates
from hcsnip.learning.guide import guide_basis
from hcsnip.learning.settings import Settings
from hcsnip.model.covariates import Covariates
from hcsnip.model.layer import Layer
from hcsnip.support.outcome import Survival
from hcsnip.support.types import Floats, Ints


class Patients(NamedTuple):
    """`outcome` is what is learned from: `survival`, unless covariates were taken out of it."""

    names: pd.Index | None
    survival: Survival
    outcome: Survival
    strata: Ints | None


@dataclass(frozen=True)
class Cohort:
    """`values` are complete and centred, and free of the `design`: an intercept and covariates.

    `taken_out` holds the features' slopes on that design's covariates. `basis` is the guide's.
    """

    patients: Patients
    layers: list[Layer]
    values: Floats
    design: Floats
    covariates: Covariates | None
    taken_out: Floats | None
    basis: Floats | None

    def __len__(self) -> int:
        return len(self.values)

    def unadjusted_values(self) -> Floats:
        if self.taken_out is None:
            return self.values
        return self.values + self.design[:, 1:] @ self.taken_out


def prepare_cohort(
    patients: Patients,
    layers: list[Layer],
    values: Floats,
    covariate_table: pd.DataFrame | None,
    settings: Settings,
) -> Cohort:
    """Finish the cohort whose `layers` gave these `values`, which it takes over and may change."""
    design: Floats = np.ones((len(values), 1))
    covariates = taken_out = None
    if covariate_table is not None:
        covariates, axes, taken_out = take_out_covariates(values, covariate_table, patients.names)
        patients = patients._replace(outcome=cox_snell(axes, patients.survival, patients.strata))
        design = np.hstack([design, axes])
    basis = guide_basis(values, settings.standardises) if settings.guidance else None
    return Cohort(patients, layers, values, design, covariates, taken_out, basis)
