"""Figures for predictions in held-out patients: the AUC over time, and calibration."""

from collections.abc import Callable
from itertools import cycle

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hcsnip.plots import style
from hcsnip.plots.inputs import check_columns


def time_dependent_auc(
    table: pd.DataFrame, *, time_label: str = "Time", ax: Axes | None = None
) -> Figure:
    """Draw the AUC against time, with its pointwise 95% band.

    Parameters
    ----------
    table : DataFrame
        From `hcsnip.tables.time_dependent_auc`.
    time_label : str
        The text under the time axis.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Figure
        The figure that was drawn on. Its `savefig` writes a file.

    Examples
    --------
    >>> table = pd.DataFrame({"time": [1, 3], "auc": 0.7, "ci_low": 0.6, "ci_high": 0.8})
    >>> figure = time_dependent_auc(table)
    """
    check_columns(table, "table", ["time", "auc", "ci_low", "ci_high"])
    figure, ax = style.get_axes(ax, (5.2, 3.3))
    time, color = table["time"], style.PALETTE[0]
    ax.axhline(0.5, color=style.GREY, linewidth=0.8, linestyle="--")
    if len(table) > 1:
        ax.fill_between(time, table["ci_low"], table["ci_high"], color=color, alpha=0.18, lw=0)
    else:
        ax.vlines(time, table["ci_low"], table["ci_high"], color=color)
    ax.plot(time, table["auc"], "o-" if len(table) < 10 else "-", color=color, markersize=4)
    lowest = min(0.4, table[["auc", "ci_low"]].min(axis=None) - 0.02)
    ax.set(xlim=(0, None), ylim=(lowest, 1.01), xlabel=style.as_text(time_label))
    ax.set_ylabel("AUC (0.5 is chance)")
    return figure


def calibration(
    table: pd.DataFrame,
    *,
    time_name: Callable[[float], str] = "Time {:g}".format,
    ax: Axes | None = None,
) -> Figure:
    """Draw observed against predicted survival. Good predictions lie on the diagonal.

    Parameters
    ----------
    table : DataFrame
        From `hcsnip.tables.calibration`. Each time gets its own line.
    time_name : function
        Gives the legend's text for a time.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Figure
        The figure that was drawn on. Its `savefig` writes a file.

    Examples
    --------
    >>> row = {"time": 5, "predicted": 0.7, "observed": 0.72, "ci_low": 0.6, "ci_high": 0.8}
    >>> figure = calibration(pd.DataFrame([row]))
    """
    check_columns(table, "table", ["time", "predicted", "observed", "ci_low", "ci_high"])
    figure, ax = style.get_axes(ax, (4.4, 4.1))
    ax.plot([0, 1], [0, 1], color=style.GREY, linewidth=0.8, linestyle="--")
    looks = zip(cycle(style.OTHER_GROUPS), cycle("osD^v"))
    for (time, own), (color, marker) in zip(table.groupby("time"), looks, strict=False):
        x, name = own["predicted"], style.as_text(time_name(time))
        ax.vlines(x, own["ci_low"], own["ci_high"], color=color, linewidth=0.8)
        ax.plot(x, own["observed"], marker=marker, markersize=4, color=color, lw=1.2, label=name)
    lowest = min(0.8, table[["predicted", "observed", "ci_low"]].min(axis=None))
    limits = lowest - 0.03, 1.02
    ax.set(xlim=limits, ylim=limits, xlabel="Predicted survival")
    ax.set_ylabel("Observed survival (95% interval)")
    if len(table):
        style.add_legend(ax, loc="lower right")
    return figure
