"""Figures for the leaf-order score (PQA) and for subtype markers."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

from hcsnip.plots import style
from hcsnip.plots.inputs import check_columns
from hcsnip.plots.tree import draw_class_bar
from hcsnip.support.checks import check_groups

_MOST_IN_LEGEND = 12


def class_order(labels: ArrayLike, noise_curve: pd.Series, rho: float, noise: float) -> Figure:
    """Draw known classes in leaf order, over the curve on which `rho` gives the `noise` share.

    Parameters
    ----------
    labels : array or Series
        Each sample's known class, in the order of the tree's leaves.
    noise_curve : Series
        The correlation of neighbours, indexed by the share of a perfect order that was scrambled.
    rho : float
        The observed correlation of neighbours.
    noise : float
        The share at which the curve has that correlation.

    Returns
    -------
    Figure
        The figure that was drawn on. Its `savefig` writes a file.

    Examples
    --------
    >>> curve = pd.Series([0.9, 0.3, 0.0], index=[0, 0.5, 1])
    >>> figure = class_order(list("aaababbb"), curve, rho=0.3, noise=0.5)
    """
    codes, levels = check_groups(labels, "labels", np.size(labels))
    colors, names = style.group_colors(levels), style.group_names(levels, prefix="", most=16)
    figure = style.new_figure((6, 4.4))
    bar, ax = figure.subplots(2, height_ratios=(1, 9))
    draw_class_bar(bar, codes, colors, names)
    bar.set(xticks=[], xlabel=f"{len(codes):,} samples in leaf order, {len(levels):,} classes")
    if len(levels) <= _MOST_IN_LEGEND:
        swatches = [Patch(color=color) for color in colors]
        place: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "borderpad": 0}
        columns = 6 if max(map(len, names)) < 8 else 3
        style.add_legend(bar, swatches, names, ncols=columns, handlelength=0.8, **place)

    style.get_axes(ax)
    ax.plot(noise_curve.index, noise_curve, color=style.INK, label="Perfect order, scrambled")
    ax.axhline(rho, color=style.ACCENT, linewidth=0.7, linestyle=":")
    ax.plot(noise, rho, "o", color=style.ACCENT, label=f"Observed: {noise:.0%} noise")
    ax.set(xlabel="Share of labels scrambled", ylabel="Correlation of neighbours, ρ")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    style.add_legend(ax, loc="best")
    return figure


def marker_errors(table: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """Draw each classifier's error beside the error of giving everyone the same call.

    Parameters
    ----------
    table : DataFrame
        As from `evaluate_markers`: the columns `error`, `trivial_error`, `sensitivity`,
        `specificity` and `flagged`. The index names the rows.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Figure
        The figure that was drawn on. Its `savefig` writes a file.

    Examples
    --------
    >>> row = {"error": 0.1, "trivial_error": 0.3, "sensitivity": 0.8, "specificity": 0.9}
    >>> figure = marker_errors(pd.DataFrame(row, ["Subtype 1"]).assign(flagged=False))
    """
    columns = ["error", "trivial_error", "sensitivity", "specificity", "flagged"]
    check_columns(table, "table", columns)
    figure, ax = style.get_axes(ax, (6.8, 1.3 + 0.32 * len(table)))
    rows, flagged = np.arange(len(table)), table["flagged"].to_numpy(bool)
    error = table["error"].to_numpy(float)
    ax.hlines(rows, error, table["trivial_error"], color=style.PALE, linewidth=2)
    ax.plot(table["trivial_error"], rows, "|", color=style.INK, markersize=14, label="Trivial rule")
    for chosen, marker, color, label in (
        (~flagged, "o", style.PALETTE[0], "Better"),
        (flagged, "X", style.ACCENT, "No better"),
    ):
        ax.plot(error[chosen], rows[chosen], marker, color=color, label=label)
    for points, column in ((60, "sensitivity"), (122, "specificity")):
        style.add_margin_text(ax, column.capitalize(), -0.9, points, ha="right", weight="bold")
        for row, value in enumerate(table[column]):
            style.add_margin_text(ax, f"{value:.1%}", row, points, ha="right")
    ax.set_yticks(rows, [style.as_text(name, 32) for name in table.index])
    widest = max(error.max(), table["trivial_error"].max())
    ax.set(xlim=(-0.01, 1.08 * widest), ylim=(len(table) - 0.4, -0.6), xlabel="Error")
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.spines["left"].set_visible(False)
    ax.tick_params(axis="y", length=0)
    style.add_legend(
        ax, loc="lower left", bbox_to_anchor=(0, 1), ncols=3, handletextpad=0, columnspacing=0.8
    )
    return figure
