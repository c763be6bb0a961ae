"""The permutation null, and the spread of patients' gains from the better treatment."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from hcsnip.plots import style
from hcsnip.plots.inputs import check_vector
from hcsnip.support.checks import check_number
from hcsnip.support.types import Floats

_SIZE = (5.2, 3.3)
_GRID = 400
# TwoHC_perm clips its risk ratios to this range.
_RATIO_RANGE = (0.25, 3.0)


def permutation_null(
    null: ArrayLike,
    observed: float,
    *,
    pvalue: float | None = None,
    label: str = "Test statistic",
    ax: Axes | None = None,
) -> Figure:
    """Draw a histogram of the permuted statistics, with a line at the observed one.

    Parameters
    ----------
    null : array
        The statistic of each permutation.
    observed : float
        The statistic of the real data.
    pvalue : float, optional
        Printed beside the observed value.
    label : str
        The text under the axis.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Figure
        The figure that was drawn on. Its `savefig` writes a file.

    Examples
    --------
    >>> figure = permutation_null([0.1, -0.2, 0.0, 0.05], 0.4, pvalue=0.2)
    """
    draws = check_vector(null, "null")
    observed = float(check_vector([observed], "observed")[0])
    caption = f"Observed: {observed:.3g}"
    if pvalue is not None and not np.isnan(pvalue):
        caption += f" (p = {check_number(pvalue, 'pvalue', 0, 1):.3g})"
    figure, ax = style.get_axes(ax, _SIZE)
    finite = draws[np.isfinite(draws)]
    low, high = style.padded_range(np.append(finite, observed) if np.isfinite(observed) else finite)

    # Bars stay wide enough to see when the observed value lies far out.
    first, last = style.padded_range(finite, 1e-6)
    width = max((last - first) / np.clip(np.sqrt(len(finite)), 8, 40), (high - low) / 120)
    counts, edges = np.histogram(finite, first + width * np.arange((last - first) // width + 2))
    ax.stairs(counts, edges, fill=True, color=style.PALE)
    ax.axvline(np.clip(observed, low, high), color=style.ACCENT, linewidth=2, label=caption)
    ax.set(xlim=(low, high), ylim=(0, 1.05 * max(counts.max(), 1)))
    ax.set(xlabel=style.as_text(label), ylabel=f"Permutations (of {len(draws):,})")
    ax.yaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    style.add_legend(ax, loc="lower left", bbox_to_anchor=(0, 1), borderpad=0)
    if len(finite) < len(draws):
        style.add_note(ax, f"{len(draws) - len(finite):,} not finite")
    return figure


def rank_density(ranks: ArrayLike, *, ax: Axes | None = None) -> Figure:
    """Draw how patients' ranks spread: the share of permutations with a smaller effect.

    Parameters
    ----------
    ranks : array
        Each patient's rank, from 0 to 1, as in the `ranks` of `TwoHC_perm`.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Figure
        The figure that was drawn on. Its `savefig` writes a file.

    Examples
    --------
    >>> figure = rank_density([0.2, 0.7, 0.9, 0.95])
    """
    values = check_vector(ranks, "ranks", 0, 1)
    figure, ax = style.get_axes(ax, _SIZE)
    _draw_density(ax, values, 0, 1, lambda grid: grid)
    ax.set(xlim=(-0.02, 1.02), xlabel="Rank of the treatment effect among permutations")
    return figure


def risk_ratio_density(ratios: ArrayLike, *, ax: Axes | None = None) -> Figure:
    """Draw how patients' risk ratios spread, on a log axis. Below 1 is a gain beyond chance.

    Parameters
    ----------
    ratios : array
        Each patient's ratio, as in the `risk_ratios` of `TwoHC_perm`.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Figure
        The figure that was drawn on. Its `savefig` writes a file.

    Examples
    --------
    >>> figure = risk_ratio_density([0.4, 0.6, 1.0, 1.3])
    """
    with np.errstate(divide="ignore"):
        logs = np.log(check_vector(ratios, "ratios", least=0))
    span = np.append(logs[np.isfinite(logs)], np.log(_RATIO_RANGE))
    figure, ax = style.get_axes(ax, _SIZE)
    _draw_density(ax, logs, span.min(), span.max(), np.exp)
    style.use_ratio_axis(ax, *np.exp(style.padded_range(span, 0.02)))
    ax.set(xlabel="Risk ratio, observed over permuted")
    return figure


def _draw_density(ax: Axes, values: Floats, low: float, high: float, to_axis: Any) -> None:
    """A Gaussian kernel density that is reflected at both bounds, over a rug of the values."""
    from scipy.ndimage import gaussian_filter1d

    finite = values[np.isfinite(values)]
    ax.set_ylabel("Density")
    if len(finite) < len(values):
        style.add_note(ax, f"{len(values) - len(finite):,} of {len(values):,} without a value")
    if len(finite) == 0:
        return
    heights, edges = np.histogram(finite, _GRID, (low, high), density=True)
    # Silverman's rule, with a floor because patients who share clusters share a value.
    bandwidth = max(0.9 * finite.std() * len(finite) ** -0.2 / (high - low), 0.01)
    density = gaussian_filter1d(heights, bandwidth * _GRID, mode="reflect")
    grid = to_axis((edges[1:] + edges[:-1]) / 2)
    ax.fill_between(grid, density, color=style.PALE, linewidth=0)
    ax.plot(grid, density, color=style.INK, linewidth=1.2)
    rug = grid[heights > 0]
    ax.vlines(rug, 0, 0.04, transform=ax.get_xaxis_transform(), color=style.INK, linewidth=0.7)
    ax.set_ylim(0, 1.05 * density.max())
