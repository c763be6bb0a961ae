"""Adjusting for covariates: both the features and the outcome are replaced by residuals."""

import warnings

import numpy as np
import pandas as pd

from hcsnip.learning.regression import regress
from hcsnip.model.covariates import Covariates, encode
from hcsnip.support.errors import InputError, some
from hcsnip.support.outcome import Survival
from hcsnip.support.types import Floats, Ints

_MOST_LEVELS = 30


def take_out_covariates(
    values: Floats, table: pd.DataFrame, samples: pd.Index | None
) -> tuple[Covariates, Floats, Floats]:
    """Replace `values` by their residuals, in place.

    Also returns orthogonal axes of the covariates, and the features' slopes on those axes.
    """
    n = len(values)
    levels = {
        name: None if column.dtype.kind in "fiub" else sorted(set(column.dropna().astype(str)))
        for name, column in table.items()
    }
    for name, known in levels.items():
        if known is not None and len(known) > min(_MOST_LEVELS, n // 2):
            raise InputError(
                f"Covariate {name!r} is not numeric, and has {len(known)} levels "
                f"({some(known, 3)}). Make it numeric, or merge levels."
            )
    design = encode(table, levels, samples)
    mean = design.mean(axis=0)
    scale = np.where(np.ptp(design, axis=0) > 0, design.std(axis=0), np.inf)
    # Orthogonal axes let covariates be redundant, and on any scale.
    axes, strength, rotation = np.linalg.svd((design - mean) / scale, full_matrices=False)
    rank = np.count_nonzero(strength > 1e-8)
    if not 0 < rank <= n // 3:
        raise InputError(f"covariates vary in {rank} ways; {n} samples allow 1 to {n // 3}.")
    axes = axes[:, :rank] * np.sqrt(n)
    slopes = regress(values, axes, np.arange(n)).slopes
    for first in range(0, n, 256):
        values[first : first + 256] -= axes[first : first + 256] @ slopes
    to_axes = rotation[:rank].T / strength[:rank] / scale[:, None] * np.sqrt(n)
    return Covariates(levels, mean, to_axes @ slopes), axes, slopes


def cox_snell(design: Floats, outcome: Survival, strata: Ints | None) -> Survival:
    """The outcome with each time replaced by its cumulative hazard under a model of `design`."""
    from lifelines import CoxPHFitter
    from lifelines.exceptions import ConvergenceError

    groups = np.zeros(len(design), int) if strata is None else strata
    table = pd.DataFrame(design).rename(columns=str)
    table = table.assign(time=outcome.time, event=outcome.event, stratum=groups)
    try:
        with warnings.catch_warnings(action="ignore"):
            # The slight penalty keeps a level without events finite.
            fit = CoxPHFitter(penalizer=1e-4).fit(table, "time", "event", strata="stratum")
    except ConvergenceError:
        raise InputError("The Cox model on the covariates does not converge; use fewer.") from None
    relative = np.exp(design @ fit.params_.to_numpy())
    residuals = np.empty(len(design))
    for group in np.unique(groups):
        rows = groups == group
        position = np.unique(outcome.time[rows], return_inverse=True)[1]
        at_risk = np.cumsum(np.bincount(position, relative[rows])[::-1])[::-1]
        baseline = np.cumsum(np.bincount(position, outcome.event[rows]) / at_risk)
        residuals[rows] = baseline[position] * relative[rows]
    return Survival(residuals, outcome.event)
