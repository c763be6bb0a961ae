"""The arms compared in restricted mean survival: the mean time alive up to a horizon.

Nothing here assumes proportional hazards.
"""

import numpy as np

from hcsnip.learning.ridge import take_out
from hcsnip.learning.treatment_hazards import Comparison
from hcsnip.learning.treatment_shrinkage import Likelihood
from hcsnip.support.normal import Z
from hcsnip.support.outcome import Survival
from hcsnip.support.types import Floats, Ints

# A few patients say little about their own variance, so that of all counts as this many more.
_BORROWED_PATIENTS = 5


def pseudo_values(outcome: Survival, horizon: float) -> Floats:
    """Per patient, a stand-in for survival up to `horizon` that allows for censoring.

    They are the infinitesimal jackknife of the area under the Kaplan-Meier curve, their mean.
    """
    n = len(outcome.time)
    times, position = np.unique(np.minimum(outcome.time, horizon), return_inverse=True)
    died = outcome.event & (outcome.time < horizon)
    at_risk = np.cumsum(np.bincount(position)[::-1])[::-1]
    deaths = np.bincount(position, died)
    areas = np.cumprod(1 - deaths / at_risk) * np.diff(times, append=horizon)
    area_after = np.cumsum(areas[::-1])[::-1]
    leverage = n * area_after / np.maximum(at_risk - deaths, 1)
    influence = np.cumsum(leverage * deaths / at_risk)[position] - died * leverage[position]
    return times[0] + area_after[0] + influence


def restricted_times(arms: Comparison, horizon: float) -> Floats:
    """Each patient's pseudo-value, from their own arm, whose censoring may be its own."""
    times = np.empty(len(arms.in_second))
    for arm in (~arms.in_second, arms.in_second):
        times[arm] = pseudo_values(arms.survival.take(arm), horizon)
    return times


def advantages(arms: Comparison, horizon: float) -> Floats:
    """Per patient, a noisy but unbiased estimate of the time that the first arm adds.

    Their mean is the arm's coefficient in a regression on the arm, strata and covariates. Without
    those, this is augmented inverse-probability weighting.
    """
    arm, times = (
        take_out(arms.nuisance, v) for v in (arms.first_arm, restricted_times(arms, horizon))
    )
    weights = arm / max(float(np.mean(arm**2)), 1e-12)
    overall = np.mean(weights * times)
    return overall + weights * (times - overall * arm)


def mean_with_limits(values: Floats) -> Floats:
    return values.mean() + np.array([0, -Z, Z]) * values.std(ddof=1) / np.sqrt(len(values))


def difference_likelihood(
    arms: Comparison, times: Floats, labels: Ints, contrasts: Floats
) -> Likelihood:
    """From each group's difference between the arms in `times`, which is `contrasts` times θ.

    The times are in units of their standard deviation.
    """
    cells, cell = np.unique(2 * labels + arms.in_second, return_inverse=True)
    adjustment = arms.nuisance - arms.nuisance.mean(axis=0)
    design = np.hstack([np.eye(len(cells))[cell], adjustment])
    solver = np.linalg.pinv(design, 1e-9)
    squares = np.bincount(cell, (times - design @ (solver @ times)) ** 2)
    freedom = np.bincount(cell, 1 - np.einsum("ij,ji->i", design, solver))
    usual = max(squares.sum() / max(freedom.sum(), 1), 1e-6)
    variances = (squares + _BORROWED_PATIENTS * usual) / (freedom + _BORROWED_PATIENTS)
    in_both = np.flatnonzero(np.diff(cells // 2) == 0)
    differences, wanted = solver[in_both] - solver[in_both + 1], contrasts[cells[in_both] // 2]
    weighted = np.linalg.solve((differences * variances[cell]) @ differences.T, wanted).T
    return Likelihood(weighted @ (differences @ times), weighted @ wanted)
