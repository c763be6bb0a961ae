"""One Cox model, fitted by lifelines, from which any contrast of its columns can be read."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter
from lifelines.exceptions import ConvergenceError
from scipy.stats import chi2
from sksurv.nonparametric import kaplan_meier_estimator

from hcsnip.support.normal import Z
from hcsnip.support.outcome import Survival
from hcsnip.support.types import Floats, Ints

# A standard error of a log hazard ratio above this means that the estimate ran off to infinity.
_DIVERGED = 10.0


@dataclass(frozen=True)
class CoxFit:
    """The model is fitted on `design @ to_basis`, whose columns are independent within strata.

    So the design may have a column for every level, and covariates that repeat each other.
    `rank` counts its independent columns, with those of levels that have no events.
    """

    rank: int
    axes: Floats
    to_basis: Floats
    data: pd.DataFrame
    fitter: CoxPHFitter | None

    @classmethod
    def of(cls, design: Floats, outcome: Survival, strata: Ints) -> "CoxFit":
        rank = len(_independent_axes(design, strata)[1])
        # A level without events has hazard 0 at the maximum, as if its patients were absent.
        is_level = np.isin(design, (0, 1)).all(axis=0) & ~design[outcome.event].any(axis=0)
        kept = ~design[:, is_level].any(axis=1) & np.isin(strata, strata[outcome.event])
        design, outcome, strata = design[kept], outcome.take(kept), strata[kept]
        axes, strength = _independent_axes(design, strata)
        to_basis = axes.T / strength * np.sqrt(len(design))
        basis = _within(design, strata) @ to_basis
        data = pd.DataFrame(basis).rename(columns=str).assign(**outcome._asdict())
        if strata.min() < strata.max():
            data["stratum"] = strata
        return cls(rank, axes, to_basis, data, _maximise(data))

    def likelihood_ratio_pvalue(self, smaller: "CoxFit", design_effect: float = 1) -> float:
        """The test of this model against one that it contains."""
        if self.fitter is None or smaller.fitter is None or self.rank <= smaller.rank:
            return np.nan
        gain = self.fitter.log_likelihood_ - smaller.fitter.log_likelihood_
        return float(chi2.sf(2 * gain / design_effect, self.rank - smaller.rank))

    def _can_estimate(self, contrast: Floats) -> bool:
        inside = np.allclose(contrast @ self.axes.T @ self.axes, contrast, atol=1e-6)
        return self.fitter is not None and inside and bool(contrast.any())

    def ratio(self, contrast: Floats, design_effect: float = 1) -> list[float]:
        """The hazard ratio for a difference of two rows, its 95% interval and Wald's p-value."""
        if self.fitter is None or not self._can_estimate(contrast):
            return [np.nan] * 4
        weights = contrast @ self.to_basis
        beta = weights @ self.fitter.params_.to_numpy()
        variance = weights @ self.fitter.variance_matrix_.to_numpy() @ weights
        if not 0 < variance < _DIVERGED**2:
            return [np.nan if abs(beta) < 5 else np.inf if beta > 0 else 0.0, *[np.nan] * 3]
        variance *= design_effect
        limits = beta + Z * np.sqrt(variance) * np.array([0, -1, 1])
        return [*np.exp(limits), chi2.sf(beta**2 / variance, 1)]

    def drift_tests(self, terms: list[Floats]) -> list[tuple[float, int, float]]:
        """Grambsch and Therneau's χ², degrees of freedom and p-value for each set of contrasts.

        It asks whether the Schoenfeld residuals follow time, on the Kaplan-Meier scale.
        """
        untested = np.nan, 0, np.nan
        if self.fitter is None or not len(self.axes):
            return [untested] * len(terms)
        with warnings.catch_warnings(action="ignore"):
            residuals = self.fitter.compute_residuals(self.data, "schoenfeld")
        time, event = self.data["time"].to_numpy(), self.data["event"].to_numpy()
        known, survival = kaplan_meier_estimator(event, time)
        clock = -survival[np.searchsorted(known, time[residuals.index])]
        if np.ptp(clock) == 0:
            return [untested] * len(terms)
        clock -= clock.mean()
        covariance = self.fitter.variance_matrix_.to_numpy()
        drift = covariance @ (clock @ residuals.to_numpy()) / np.sqrt(np.mean(clock**2))
        tests = []
        for contrasts in terms:
            usable = [row for row in contrasts if np.isfinite(self.ratio(row)[3])]
            if not usable:
                tests.append(untested)
                continue
            weights = _row_space(np.array(usable))[0] @ self.to_basis
            own = weights @ drift
            statistic = float(own @ np.linalg.pinv(weights @ covariance @ weights.T) @ own)
            tests.append((statistic, len(weights), float(chi2.sf(statistic, len(weights)))))
        return tests


def _within(design: Floats, strata: Ints) -> Floats:
    return design - pd.DataFrame(design).groupby(strata).transform("mean").to_numpy(float)


def _row_space(matrix: Floats) -> tuple[Floats, Floats]:
    _, strength, axes = np.linalg.svd(matrix, full_matrices=False)
    return axes[strength > 1e-8], strength[strength > 1e-8]


def _independent_axes(design: Floats, strata: Ints) -> tuple[Floats, Floats]:
    return _row_space(_within(design, strata))


def _maximise(data: pd.DataFrame) -> CoxPHFitter | None:
    strata = "stratum" if "stratum" in data else None
    # The slight penalty is for a likelihood whose maximum lies at infinity.
    for penalty in (0.0, 1e-6):
        try:
            with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
                return CoxPHFitter(penalizer=penalty).fit(data, "time", "event", strata=strata)
        except ConvergenceError:
            continue
    return None
