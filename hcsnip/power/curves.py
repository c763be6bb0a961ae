"""The expected share of misassigned patients, against the effect or the size of the cohort."""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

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
    """The clustering error at each effect, as `error_curve` returns it.

    Attributes
    ----------
    threshold : float
        The effect at which the mean error first falls to `target`, or NaN if it never crosses it.
    target : float
        The error that was asked for.
    table : pandas.DataFrame
        The mean "error" and its standard error "se", by effect.
    errors : ndarray of shape (n_effects, n_repeats)
        The error of each simulated cohort.
    """

    threshold: float
    target: float
    table: pd.DataFrame
    errors: Floats

    def __repr__(self) -> str:
        if np.isnan(self.threshold):
            return f"The error does not cross {100 * self.target:g}% among these effects"
        return f"The error falls to {100 * self.target:g}% at an effect of {self.threshold:.2f}"

    def plot(self) -> "Figure":
        """Draw the error against the effect, with the target and the threshold.

        Returns
        -------
        matplotlib.figure.Figure
            The figure; save it with its `savefig` method.

        Examples
        --------
        >>> from hcsnip import power
        >>> design = power.Design(30, 40, n_clusters=2, n_markers=10)
        >>> curve = power.error_curve(design, [0, 1, 2, 3], n_repeats=4, random_state=0)
        >>> figure = curve.plot()
        """
        return plots.error_curve(self.table, self.target, self.threshold)


@dataclass(frozen=True, repr=False, eq=False)
class SampleSize:
    """The clustering error at each size of cohort, as `sample_size` returns it.

    Attributes
    ----------
    n_samples : int or None
        The smallest size tried whose mean error meets `target`, if any does.
    target : float
        The error that was asked for.
    table : pandas.DataFrame
        The mean "error" and its standard error "se", by number of samples.
    errors : ndarray of shape (n_sizes, n_repeats)
        The error of each simulated cohort.
    """

    n_samples: int | None
    target: float
    table: pd.DataFrame
    errors: Floats

    def __repr__(self) -> str:
        size = "None of these sizes brings" if self.n_samples is None else None
        return f"{size or f'{self.n_samples:,} patients bring'} the error to {100 * self.target:g}%"

    def plot(self) -> "Figure":
        """Draw the error against the number of patients, with the target.

        Returns
        -------
        matplotlib.figure.Figure
            The figure; save it with its `savefig` method.

        Examples
        --------
        >>> from hcsnip import power
        >>> design = power.Design(30, 40, n_clusters=2, n_markers=10)
        >>> result = power.sample_size(design, 2.0, [20, 40], n_repeats=4, random_state=0)
        >>> figure = result.plot()
        """
        return plots.error_curve(self.table, self.target, self.n_samples)


def error_curve(
    design: Design,
    effects: ArrayLike | None = None,
    method: Method = "kmeans",
    *,
    target: float = 0.05,
    n_repeats: int = 12,
    n_starts: int = 8,
    random_state: Seed = None,
    n_jobs: int | None = -1,
) -> ErrorCurve:
    """Find how large an effect clustering needs, by clustering simulated cohorts.

    Parameters
    ----------
    design : Design
        The cohort to simulate.
    effects : sequence of float, optional
        The effects to try, in standard deviations of the noise; by default 0 to 4 in steps of 0.1.
    method : str or callable, default="kmeans"
        The clustering method: "kmeans", "kmedoids", a tree cut at one height ("ward", "average",
        "complete" or "single"), or a function of (samples × features, k) that returns a label for
        each sample.
    target : float, default=0.05
        The share of misassigned patients that is acceptable.
    n_repeats : int, default=12
        How many cohorts to simulate for each point of the curve.
    n_starts : int, default=8
        How many times k-means is started; the best run is kept.
    random_state : int, numpy.random.Generator, optional
        Seeds the random draws. The same seed gives the same result on any number of cores.
    n_jobs : int or None, default=-1
        How many cores to use; -1 means all of them.

    Returns
    -------
    ErrorCurve
        The error at each effect, and the `threshold` at which it meets the target.

    Examples
    --------
    >>> from hcsnip import power
    >>> design = power.Design(30, 40, n_clusters=2, n_markers=10)
    >>> curve = power.error_curve(design, [0, 1, 2, 3], n_repeats=4, random_state=0)
    >>> 0 < curve.threshold < 2
    True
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
    n_samples: ArrayLike | None = None,
    method: Method = "kmeans",
    *,
    target: float = 0.05,
    n_repeats: int = 12,
    n_starts: int = 8,
    random_state: Seed = None,
    n_jobs: int | None = -1,
) -> SampleSize:
    """Find how many patients clustering needs, by clustering simulated cohorts.

    Parameters
    ----------
    design : Design
        The cohort to simulate.
    effect : float
        How far each marker is shifted, in standard deviations of the noise.
    n_samples : sequence of int, optional
        The sizes to try; by default eleven from 20 to 1,000.
    method : str or callable, default="kmeans"
        The clustering method: "kmeans", "kmedoids", a tree cut at one height ("ward", "average",
        "complete" or "single"), or a function of (samples × features, k) that returns a label for
        each sample.
    target : float, default=0.05
        The share of misassigned patients that is acceptable.
    n_repeats : int, default=12
        How many cohorts to simulate for each point of the curve.
    n_starts : int, default=8
        How many times k-means is started; the best run is kept.
    random_state : int, numpy.random.Generator, optional
        Seeds the random draws. The same seed gives the same result on any number of cores.
    n_jobs : int or None, default=-1
        How many cores to use; -1 means all of them.

    Returns
    -------
    SampleSize
        The error at each size, and the smallest size (`n_samples`) that meets the target.

    Examples
    --------
    >>> from hcsnip import power
    >>> design = power.Design(30, 40, n_clusters=2, n_markers=10)
    >>> result = power.sample_size(design, 2.0, [20, 40], n_repeats=4, random_state=0)
    >>> result.n_samples
    20
    """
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
