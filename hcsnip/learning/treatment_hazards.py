"""The arms' hazards compared: overall, by group, and as a test of whether the effect differs."""

from typing import NamedTuple

import numpy as np

from hcsnip.kernels.two_groups import hazard_ratio
from hcsnip.learning.cohort import Patients
from hcsnip.learning.outcome import nuisance_columns
from hcsnip.learning.treatment_shrinkage import Likelihood
from hcsnip.method.cox_regression import CoxRegression
from hcsnip.support.normal import Z
from hcsnip.support.outcome import Survival
from hcsnip.support.types import Bools, Floats, Ints

# Penalties are one over a coefficient's prior variance.
_HARDLY_ANY, _LOOSE, _HELD_AT_ZERO = 1e-3, 0.25, 1e6


class Comparison(NamedTuple):
    """The patients whose arms are compared, within `strata` and given their coded `covariates`.

    `nuisance` is an orthonormal basis of both.
    """

    survival: Survival
    in_second: Bools
    strata: Ints | None
    covariates: Floats
    nuisance: Floats

    @classmethod
    def of(cls, patients: Patients, in_second: Bools, rows: Ints) -> "Comparison":
        strata = None if patients.groups is None else patients.groups[rows]
        adjustment = strata, patients.design[rows], nuisance_columns(patients, rows)
        return cls(patients.survival.take(rows), in_second[rows], *adjustment)

    @property
    def first_arm(self) -> Floats:
        """Centred, so that a trait's own effect is that in both arms together."""
        return self.in_second.mean() - self.in_second


def log_ratio_likelihood(arms: Comparison, traits: Floats, penalty: float = _LOOSE) -> Likelihood:
    """For the first arm's log hazard ratio, and its change with each of the centred `traits`.

    The traits' own effects on survival are allowed for. Left out, they would pull the ratio towards
    1, and more so for some patients than others. The likelihood is expanded around the changes
    that `penalty` permits, which keeps them finite.
    """
    effects = arms.first_arm[:, None] * np.column_stack([np.ones(len(traits)), traits])
    size, widths = effects.shape[1], [1, traits.shape[1], traits.shape[1], arms.covariates.shape[1]]
    penalties = np.repeat([_HARDLY_ANY, penalty, _LOOSE, _HARDLY_ANY], widths)
    design = np.hstack([effects, traits, arms.covariates])
    fit = CoxRegression(arms.survival, arms.strata).fit(design, penalty=penalties)
    precision = np.linalg.inv(fit.covariance[:size, :size])
    own_penalties = np.diag([0.0, *penalties[1:size]])
    return Likelihood(precision @ fit.coefficients[:size], precision - own_penalties)


def overall_log_ratio(arms: Comparison, traits: Floats) -> Floats:
    """The log hazard ratio and its limits, if it is the same for patients of all `traits`."""
    return log_ratio_likelihood(arms, traits, _HELD_AT_ZERO).common_effect()


def interaction_scores(arms: Comparison, traits: Floats) -> tuple[Floats, Floats]:
    """The scores for the arm's product with each trait, and their covariance if the effect is one.

    The covariance comes from the residuals, allowing for their leverage. Cox's own is too small
    once ten traits are fitted to a few hundred patients, and a 5% test would reject 7%.
    """
    main = np.column_stack([arms.first_arm, traits - traits.mean(axis=0)])
    penalties = np.repeat([_HARDLY_ANY, _LOOSE], [1, traits.shape[1]])
    cox, design = CoxRegression(arms.survival, arms.strata), np.hstack([main, arms.covariates])
    fit = cox.fit(design, penalty=np.append(penalties, [_HARDLY_ANY] * arms.covariates.shape[1]))
    expected = cox.expected_events(design @ fit.coefficients).clip(min=0)
    residuals = arms.survival.event - expected

    # The products count only for what the fitted terms, weighted as in the fit, leave of them.
    fitted = np.hstack([main, arms.nuisance])
    ridge = np.diag(np.append(penalties, [1e-8] * arms.nuisance.shape[1]))
    solver = np.linalg.solve((fitted.T * expected) @ fitted + ridge, fitted.T * expected)
    products = main[:, :1] * main[:, 1:]
    products -= fitted @ (solver @ products)
    unfitted = (1 - np.einsum("ij,ji->i", fitted, solver)).clip(min=0.05)
    return residuals @ products, (products.T * residuals**2 / unfitted) @ products


def interaction_pvalue(arms: Comparison, traits: Floats) -> float:
    """A score test of whether the hazard ratio changes with `traits` that no outcome chose.

    It sums their squared scores, so a trait counts by its variance. Testing the groups instead
    would count the search for the snips as evidence.
    """
    scores, covariance = interaction_scores(arms, traits)
    variances = np.linalg.eigvalsh(covariance)
    return chi_square_sum_tail(float(scores @ scores), variances[variances > 1e-6])


def chi_square_sum_tail(value: float, weights: Floats) -> float:
    """The chance that a weighted sum of squared standard normals exceeds `value`.

    With several weights it is the saddlepoint approximation (Kuonen, Biometrika 1999).
    """
    from scipy.optimize import brentq
    from scipy.special import chdtrc, ndtr

    if len(weights) == 0 or value < 1e-9 * weights.max():
        return 1.0
    value, weights = value / weights.max(), weights / weights.max()
    if len(weights) == 1:
        return float(chdtrc(1, value))
    # The formula is 0 / 0 at the mean itself.
    value = weights.sum() * 1.001 if abs(value / weights.sum() - 1) < 1e-3 else value
    limits = -len(weights) / value, 0.5 - 0.25 / value
    saddle = brentq(lambda s: (weights / (1 - 2 * s * weights)).sum() - value, *limits)
    tilt = 1 - 2 * saddle * weights
    root = np.sign(saddle) * np.sqrt(2 * saddle * value + np.log(tilt).sum())
    standardised = saddle * np.sqrt(2 * ((weights / tilt) ** 2).sum())
    return float(ndtr(-root - np.log(standardised / root) / root))


def separate_ratios(arms: Comparison, labels: Ints, n_groups: int) -> Floats:
    """Per group: its patients in each arm, and the hazard ratio with limits from those alone.

    Covariates have the same effects in all groups, as a small one could not estimate its own.
    """
    table = np.tile([0, 0, np.nan, 0, np.inf], (n_groups, 1))
    for group in np.unique(labels):
        own = labels == group
        in_first, strata = ~arms.in_second[own], None if arms.strata is None else arms.strata[own]
        ratio = hazard_ratio(*arms.survival.take(own), in_first, strata)
        table[group] = in_first.sum(), (~in_first).sum(), *ratio
    if arms.covariates.shape[1]:
        strata = labels if arms.strata is None else arms.strata * n_groups + labels
        groups = np.unique(labels)
        effects = arms.first_arm[:, None] * (labels[:, None] == groups)
        fit = CoxRegression(arms.survival, strata).fit(np.hstack([effects, arms.covariates]))
        finite = np.flatnonzero((table[groups, 2] > 0) & (table[groups, 2] < np.inf))
        errors = np.sqrt(np.diag(fit.covariance))[finite, None]
        table[groups[finite], 2:] = np.exp(fit.coefficients[finite, None] + errors * [0, -Z, Z])
    return table
