"""What a patient's score, subtype and covariates say of their survival."""

from dataclasses import dataclass

import numpy as np

from hcsnip.method.covariate_coding import CovariateCoding
from hcsnip.support.types import Floats


@dataclass(frozen=True)
class Prognosis:
    """A Cox model: `slope` times the score, plus `effects` times the coded covariates.

    `hazard` is its cumulative baseline hazard at `times`. `risk` is each subtype's hazard ratio.
    """

    risk: Floats
    slope: float
    coding: CovariateCoding | None
    effects: Floats
    times: Floats
    hazard: Floats

    def survival(self, risk_score: Floats, design: Floats, times: Floats | None = None) -> Floats:
        """Patients × times."""
        hazard = self.hazard
        if times is not None:
            hazard = hazard[np.searchsorted(self.times, times, "right") - 1]
        return np.exp(-np.outer(np.exp(risk_score + design @ self.effects), hazard))
