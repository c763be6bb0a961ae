"""The expected share of misassigned patients, against the effect or the size of the cohort."""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hcsnip import plots
from hcsnip.power.design import LARGEST_EFFECT, Design
from hcsnip.power.simulation import (
    Clusterer,
    Method,
    check_design,
    check_grid,
    cohorts,
    matched_error,
    repeated,
    resized,
)
from hcsnip.support.checks import check_number
from hcsnip.support.types import Floats, Seed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SAMPLE_SIZES = (20, 30, 50, 75, 100, 150, 200, 300, 500, 700, 1000)
_ROUNDING = 1e-12


@dataclass(frozen=True, repr=False, eq=False)
class ErrorCurve:
    """`threshold` is the effect at which the mean error first falls to `target`, or NaN."""

    threshold: float
    target: float
    table: pd.DataFrame  # `error` and its `se`, by effect
    errors: Floats  # effects × repeats

    def __repr__(self) -> str:
        if np.isnan(self.threshold):
            return f"The error does not cross {100 * self.target:g}% among these effects"
        return f"The error falls to {100 * self.target:g}% at an effect of {self.threshold:.2f}"

    def plot(self) -> "Figure":
        return plots.error_curve(self.table, self.target, self.threshold)


@dataclass(frozen=True, repr=False, eq=False)
class SampleSize:
    """`n_samples` is the smallest size tried whose mean error meets `target`, or None."""

    n_samples: int | None
    target: float
    table: pd.DataFrame  # `error` and its `se`, by number of samples
    errors: Floats  # sizes × repeats

    def __repr__(self) -> str:
        size = "None of these sizes brings" if self.n_samples is None else None
        return f"{size or f'{self.n_samples:,} patients bring'} the error to {100 * self.target:g}%"

    def plot(self) -> "Figure":
        return plots.error_curve(self.table, self.target, self.n_samples)


def error_curve(
    design: Design,
    effects: Any = None,
    method: Method = "kmeans",
    *,
    target: float = 0.05,
    n_repeats: int = 12,
    n_starts: int = 8,
    random_state: Seed = None,
    n_jobs: int | None = -1,
) -> ErrorCurve:
    """Cluster simulated cohorts at each effect, and find the effect that the target needs.

    Parameters
    ----------
    effects : in standard deviations of the noise; by default 0 to 4 in steps of 0.1.
    method : "kmeans" with `n_starts`; "kmedoids"; a tree cut at one height ("ward", "average",
        "complete", "single"); or a function of (samples × features, k) that returns labels.
    """
    grid = np.arange(41) / 10 if effects is None else check_grid(effects, "effects")
    target = check_number(target, "target", 0, 1)
    measure = partial(_errors, Clusterer(method, n_starts), grid)
    errors = repeated(measure, [check_design(design)], n_repeats, random_state, n_jobs)[0].T
    table = _summary(errors, pd.Index(grid, name="effect"))
    return ErrorCurve(_first_crossing(grid, errors.mean(axis=1), target), target, table, errors)


def sample_size(
    design: Design,
    effect: float,
    n_samples: Any = None,
    method: Method = "kmeans",
    *,
    target: float = 0.05,
    n_repeats: int = 12,
    n_starts: int = 8,
    random_state: Seed = None,
    n_jobs: int | None = -1,
) -> SampleSize:
    """Find the smallest of `n_samples` (by default 20 to 1,000) that meets the target error."""
    effects = np.array([check_number(effect, "effect", 0, LARGEST_EFFECT)])
    target = check_number(target, "target", 0, 1)
    designs = resized(check_design(design), n_samples, _SAMPLE_SIZES)
    measure = partial(_errors, Clusterer(method, n_starts), effects)
    errors = repeated(measure, designs, n_repeats, random_state, n_jobs)[:, :, 0]
    table = _summary(errors, pd.Index([d.n_samples for d in designs], name="n_samples"))
    enough = table.index[table["error"] <= target + _ROUNDING]
    if enough.empty:
        warnings.warn(
            f"With {table.index[-1]:,} patients the error is still {table['error'].iloc[-1]:.1%}. "
            "Try more; if the curve has levelled off, only a larger effect will help.",
            stacklevel=2,
        )
    return SampleSize(None if enough.empty else int(enough[0]), target, table, errors)


def _errors(
    cluster: Clusterer, effects: Floats, design: Design, rng: np.random.Generator
) -> list[float]:
    return [
        matched_error(design.subtypes, cluster(points, design.n_clusters, rng))
        for points in cohorts(design, effects, rng, cluster.needs_features)
    ]


def _summary(errors: Floats, index: pd.Index) -> pd.DataFrame:
    se = errors.std(axis=1, ddof=1) / np.sqrt(errors.shape[1])
    return pd.DataFrame({"error": errors.mean(axis=1), "se": se}, index)


def _first_crossing(effects: Floats, errors: Floats, target: float) -> float:
    """Later crossings come from rare bad runs at large effects, and would mislead."""
    meets = errors <= target + _ROUNDING
    after = int(meets.argmax())
    if after > 0:
        return float(np.interp(target, errors[[after, after - 1]], effects[[after, after - 1]]))
    end, state, remedy = (0, "already", "smaller") if meets[0] else (-1, "still", "larger")
    warnings.warn(
        f"There is no threshold among these effects: at {effects[end]:g} the error is {state} "
        f"{errors[end]:.1%}, against a target of {100 * target:g}%. Try {remedy} effects.",
        stacklevel=3,
    )
    return np.nan
