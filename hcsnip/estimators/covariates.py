"""Adjusting for covariates: both the outcome and the features are replaced by residuals."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hcsnip.support.checks import as_floats, match_samples, named
from hcsnip.support.errors import InputError, some
from hcsnip.support.outcome import Survival
from hcsnip.support.types import Floats, Ints

_MOST_LEVELS = 30


@dataclass(frozen=True)
class Adjustment:
    """Each covariate's levels (None if numeric), and the features' slopes on the centred design."""

    levels: dict[str, list[str] | None]
    mean: Floats
    slopes: Floats

    def design(self, covariates: Any, n: int, samples: pd.Index | None) -> Floats:
        if covariates is None:
            raise InputError(f"The model is adjusted for {some(self.levels)}: pass covariates=.")
        table = _as_table(covariates, n, samples)
        if list(table) == [str(position) for position in range(len(self.levels))]:
            table = table.set_axis(list(self.levels), axis=1)
        if absent := [name for name in self.levels if name not in table]:
            raise InputError(f"covariates lacks {some(absent)}; it has {some(table.columns)}.")
        return _encode(table, self.levels, samples) - self.mean


def _as_table(covariates: Any, n: int, samples: pd.Index | None) -> pd.DataFrame:
    if isinstance(covariates, dict):
        covariates = pd.DataFrame(
            [covariates] if np.isscalar(next(iter(covariates.values()), None)) else covariates
        )
    elif isinstance(covariates, pd.Series) and n == 1 < len(covariates):
        covariates = covariates.to_frame().T.reset_index(drop=True)
    table = pd.DataFrame(match_samples(covariates, "covariates", n, samples))
    table = table.rename(columns=str).infer_objects()
    if table.columns.has_duplicates or table.shape[1] == 0:
        raise InputError(f"covariates needs distinct columns; got [{some(table.columns)}].")
    return table


def _encode(table: pd.DataFrame, levels: dict[str, list[str] | None], samples: Any) -> Floats:
    columns = []
    for name, known in sorted(levels.items()):
        column = table[name]
        unusable = column.isna() | column.isin([np.inf, -np.inf])
        if unusable.any():
            raise InputError(
                f"Covariate {name!r} is missing for {named(np.flatnonzero(unusable), samples)}."
            )
        if known is None:
            columns.append(as_floats(column, f"Covariate {name!r}")[:, None])
            continue
        text = column.astype(str).to_numpy()
        if unseen := sorted(set(text) - set(known)):
            raise InputError(f"Covariate {name!r} has {some(unseen)}; training saw {some(known)}.")
        columns.append(text[:, None] == np.array(known[1:], object))
    return np.hstack(columns).astype(float)


def adjust(
    values: Floats,
    outcome: Survival,
    covariates: Any,
    samples: pd.Index | None,
    strata: Ints | None,
) -> tuple[Adjustment, Survival, Floats]:
    """Take the covariates out of `values`, in place, and turn times into Cox-Snell residuals.

    Also returns an orthogonal basis of the covariates.
    """
    n = len(values)
    table = _as_table(covariates, n, samples)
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
    design = _encode(table, levels, samples)
    mean = design.mean(axis=0)
    scale = np.where(np.ptp(design, axis=0) > 0, design.std(axis=0), np.inf)
    # An orthogonal basis lets covariates be redundant, and on any scale.
    basis, strength, axes = np.linalg.svd((design - mean) / scale, full_matrices=False)
    rank = np.count_nonzero(strength > 1e-8)
    if not 0 < rank <= n // 3:
        raise InputError(f"covariates vary in {rank} ways; {n} samples allow 1 to {n // 3}.")
    basis = basis[:, :rank]
    loadings = basis.T @ values
    for first in range(0, n, 256):
        values[first : first + 256] -= basis[first : first + 256] @ loadings
    slopes = (axes[:rank].T / strength[:rank] / scale[:, None]) @ loadings
    basis = basis * np.sqrt(n)
    residuals = _cox_snell(basis, outcome, strata)
    return Adjustment(levels, mean, slopes), Survival(residuals, outcome.event), basis


def _cox_snell(design: Floats, outcome: Survival, strata: Ints | None) -> Floats:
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
    return residuals
