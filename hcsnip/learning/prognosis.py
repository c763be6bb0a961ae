"""Step 6: the hazards of the subtypes and of the score, as they will be in new patients.

Labels and scores must be ones that a patient's own outcome did not choose. Effects are shrunk as
far as chance could explain them.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hcsnip.kernels.two_groups import RATIO_COLUMNS
from hcsnip.learning.cohort import Patients
from hcsnip.method.cox_regression import CoxEstimate, CoxRegression
from hcsnip.model.prognosis import Prognosis
from hcsnip.support.normal import Z
from hcsnip.support.outcome import Survival
from hcsnip.support.types import Floats, Ints

_CHANCE_CHI2 = 1.5
_LEAST_SLOPE = (
    0.1  # in standard errors: a score from the outcome is expected to point the right way
)
_CLUSTER_PENALTY = 0.1


class Evidence(NamedTuple):
    """The patients that hazards are estimated from. `labels` count from 0."""

    survival: Survival
    cox: CoxRegression
    design: Floats
    labels: Ints
    score: Floats

    @classmethod
    def of(cls, patients: Patients, rows: Ints, labels: Ints, score: Floats) -> "Evidence":
        survival = patients.survival.take(rows)
        cox = CoxRegression(survival, None if patients.groups is None else patients.groups[rows])
        return cls(survival, cox, patients.design[rows], labels, score)

    def fit(
        self, columns: Floats, offset: Floats | None = None, penalty: float = 1e-3
    ) -> CoxEstimate:
        """Beside the covariates. One event is spread evenly, so that no ratio is 0 or infinite."""
        event = self.survival.event
        even = self.cox.expected_events(np.zeros(len(event)))
        events = event + (even - event) / (event.sum() + 1)
        penalties = np.append(
            np.full(columns.shape[1], penalty), np.full(self.design.shape[1], 1e-3)
        )
        return self.cox.fit(np.hstack([columns, self.design]), offset, penalties, events)

    def effects(self, offset: Floats | None = None) -> Floats:
        """The covariates' coefficients, beside a known part of the log hazard."""
        return self.cox.fit(self.design, offset).coefficients if self.design.size else np.empty(0)

    def baseline(self, predictor: Floats) -> tuple[Floats, Floats]:
        """Time 0, the times of events and the last time; and the hazard by each, strata pooled."""
        time, event = self.survival
        hazard = CoxRegression(self.survival).baseline_hazard(predictor)
        kept = event | (time == time.max())
        times, first = np.unique(np.append(time[kept], 0), return_index=True)
        return times, np.append(hazard[kept], 0)[first]


def _share_kept(chi2: float, df: int) -> float:
    """An effect that chance would give is about halved, and a clear one is kept whole."""
    return float(-np.expm1(-max(chi2, 0) / (_CHANCE_CHI2 * df)))


def _slope(evidence: Evidence, score: Floats) -> tuple[float, float, float]:
    """The score's shrunken slope, its plain one, and the likelihood there."""
    spread = float(score.std())
    if not spread > 1e-12:
        return 0.0, 0.0, np.inf
    fit = evidence.fit((score - score.mean())[:, None] / spread)
    plain, error = fit.coefficients[0], np.sqrt(fit.covariance[0, 0])
    # A left-out score's agreement with noise has twice the usual variance: each pair counts twice.
    shrunken = max(plain * _share_kept((plain / error) ** 2, 2), _LEAST_SLOPE * min(error, 1))
    return shrunken / spread, plain / spread, fit.loglik


def cluster_log_hazards(evidence: Evidence, mean_score: Floats, have_gaps: bool) -> Floats:
    """A trend in the clusters' mean scores, and their departures from it.

    Clusters with gaps between them may each have a hazard of their own. Those of a continuum leave
    the trend only if that is clear.
    """
    labels, k = evidence.labels, len(mean_score)
    shrunken, plain, loglik = _slope(evidence, mean_score[labels])
    log_hazards = shrunken * mean_score
    if k > 2:
        free = evidence.fit(np.eye(k)[labels], plain * mean_score[labels], _CLUSTER_PENALTY)
        share = _share_kept(2 * (free.loglik - loglik) - 2 * (k - 1), k - 2)
        if have_gaps and plain > 0:
            share = max(share, min(shrunken / plain, 1))
        log_hazards += share * free.coefficients[:k]
    return log_hazards - log_hazards[labels].mean()


def learn_prognosis(evidence: Evidence, patients: Patients, log_hazards: Floats) -> Prognosis:
    slope = _slope(evidence, evidence.score)[0]
    effects = evidence.effects(slope * evidence.score)
    times, hazard = evidence.baseline(slope * evidence.score + evidence.design @ effects)
    return Prognosis(np.exp(log_hazards), slope, patients.coding, effects, times, hazard)


def expected_curves(evidence: Evidence, risk: Floats) -> pd.DataFrame:
    """Each cluster's survival under its risk, with the whole cohort's mix of covariates."""
    offset = np.log(risk)[evidence.labels]
    clinical = evidence.design @ evidence.effects(offset)
    times, hazard = evidence.baseline(offset + clinical)
    mix = np.exp(np.quantile(clinical, (np.arange(100) + 0.5) / 100)) if clinical.any() else [1.0]
    curves = [np.exp(-np.outer(own * hazard, mix)).mean(axis=1) for own in risk]
    clusters = np.repeat(np.arange(1, len(risk) + 1), len(times))
    return pd.DataFrame(
        {"time": np.tile(times, len(risk)), "cluster": clusters, "survival": np.concatenate(curves)}
    )


def expected_ratios(evidence: Evidence, risk: Floats) -> pd.DataFrame:
    """Each cluster's hazard ratio to all other patients, if events fell as `risk` expects.

    The interval has the width that the observed ratio's would have.
    """
    offset, rows = np.log(risk)[evidence.labels], []
    events = evidence.cox.expected_events(offset + evidence.design @ evidence.effects(offset))
    for cluster in range(len(risk)):
        inside = evidence.labels == cluster
        fit = evidence.cox.fit(np.column_stack([inside, evidence.design]), events=events)
        width = Z * np.sqrt(fit.covariance[0, 0]) * np.array([0, -1, 1])
        is_defined = inside.any() and not inside.all()
        rows.append(np.exp(fit.coefficients[0] + width) if is_defined else [np.nan, 0, np.inf])
    return pd.DataFrame(rows, columns=RATIO_COLUMNS)
