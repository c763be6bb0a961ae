"""Cox regression on a few columns, with Efron's ties, quick enough to redo in every fold."""

from typing import NamedTuple

import numpy as np

from hcsnip.support.outcome import Survival
from hcsnip.support.types import Floats, Ints

# Keeps a level without events, or a repeated column, finite.
_SLIGHT_PENALTY = 1e-3


class CoxEstimate(NamedTuple):
    coefficients: Floats
    covariance: Floats
    loglik: float


class CoxRegression:
    """The risk sets of one outcome. Its methods take and return patients in their given order."""

    def __init__(self, outcome: Survival, strata: Ints | None = None) -> None:
        n = len(outcome.time)
        groups = np.zeros(n, int) if strata is None else strata
        # Within a stratum the latest come first, so that a running sum is over those at risk.
        self.order = np.lexsort((outcome.event, -outcome.time, groups))
        time, groups, self.event = (
            each[self.order] for each in (outcome.time, groups, outcome.event)
        )
        starts_moment = np.append(True, (np.diff(time) != 0) | (np.diff(groups) != 0))
        moment = np.cumsum(starts_moment) - 1
        self.deaths = np.flatnonzero(self.event)
        of_death = moment[self.deaths]
        self.first_at_risk = np.searchsorted(groups, groups[self.deaths])
        self.stop = np.searchsorted(moment, of_death, "right")
        n_tied = np.bincount(of_death)[of_death]
        self.first_tied = self.stop - n_tied
        self.share_gone = (self.deaths - self.first_tied) / n_tied
        # For each patient, the run of deaths up to their time, and of those at their time.
        self.since = np.searchsorted(of_death, moment)
        self.before = np.searchsorted(of_death, moment, "right")
        self.until = np.searchsorted(groups[self.deaths], groups, "right")

    def _at_risk(self, values: Floats) -> Floats:
        """For each death, the sum of `values` (last axis: patients) over Efron's risk set."""
        running = _running(values)
        tied = running[..., self.stop] - running[..., self.first_tied]
        return running[..., self.stop] - running[..., self.first_at_risk] - self.share_gone * tied

    def _total_hazard(self, relative: Floats) -> Floats:
        return np.maximum(self._at_risk(relative), relative[self.deaths] * 1e-6)

    def _baseline(self, total: Floats) -> Floats:
        running = _running(1 / total)
        return running[self.until] - running[self.since]

    def _expected(self, relative: Floats, total: Floats) -> Floats:
        gone = _running(self.share_gone / total)
        return relative * (
            self._baseline(total) - self.event * (gone[self.before] - gone[self.since])
        )

    def _unsorted(self, values: Floats) -> Floats:
        result = np.empty(len(values))
        result[self.order] = values
        return result

    def baseline_hazard(self, predictor: Floats) -> Floats:
        """At each patient's time, the cumulative hazard of one whose linear predictor is 0."""
        return self._unsorted(self._baseline(self._total_hazard(np.exp(predictor[self.order]))))

    def expected_events(self, predictor: Floats) -> Floats:
        relative = np.exp(predictor[self.order])
        return self._unsorted(self._expected(relative, self._total_hazard(relative)))

    def fit(
        self,
        design: Floats,
        offset: Floats | None = None,
        penalty: Floats | float = _SLIGHT_PENALTY,
        events: Floats | None = None,
    ) -> CoxEstimate:
        """Maximise the likelihood, less half of `penalty` times the squared coefficients.

        With `events`, each patient counts as having that many, in the same risk sets.
        """
        columns = np.ascontiguousarray(design[self.order].T)
        fixed = 0.0 if offset is None else offset[self.order]
        observed = self.event if events is None else events[self.order]
        ridge = np.eye(len(columns)) * penalty

        def evaluate(beta: Floats) -> tuple[float, Floats, Floats]:
            predictor = np.clip(beta @ columns + fixed, -25, 25)
            total = self._total_hazard(relative := np.exp(predictor))
            value = observed @ predictor - np.log(total).sum() - beta @ ridge @ beta / 2
            return float(value), relative, total

        beta: Floats = np.zeros(len(columns))
        loglik, relative, total = evaluate(beta)
        for _ in range(50):
            expected, means = (
                self._expected(relative, total),
                self._at_risk(columns * relative) / total,
            )
            information = (columns * expected) @ columns.T - means @ means.T + ridge
            gradient = columns @ (observed - expected) - ridge @ beta
            move = np.linalg.solve(information, gradient)
            if not move @ gradient > 1e-10:
                break
            while (trial := evaluate(beta + move))[0] < loglik and move @ gradient > 1e-12:
                move = move / 2
            beta, (loglik, relative, total) = beta + move, trial
        return CoxEstimate(beta, np.linalg.inv(information), loglik)


def _running(values: Floats) -> Floats:
    """Cumulative sums along the last axis, from 0."""
    running = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    np.cumsum(values, axis=-1, out=running[..., 1:])
    return running
