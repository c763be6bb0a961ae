"""Figures for power analysis. Each marks where its curve meets the target."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from hcsnip.plots import style
from hcsnip.plots.inputs import check_columns

_AXIS_NAMES = {"effect": "Effect, in standard deviations", "n_samples": "Patients"}
_CRITERIA = {
    "gap": "Gap",
    "silhouette": "Silhouette",
    "calinski_harabasz": "Calinski-Harabasz",
    "davies_bouldin": "Davies-Bouldin",
}


def error_curve(
    table: pd.DataFrame, target: float, needed: float | None = None, *, ax: Axes | None = None
) -> Figure:
    """Draw the share of misassigned patients against the effect or the number of patients.

    Parameters
    ----------
    table : DataFrame
        The columns `error` and its standard error `se`. The index is named "effect" or "n_samples".
    target : float
        The error to reach, drawn as a dashed line.
    needed : float, optional
        The effect or the number of patients that reaches it.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Figure
        The figure that was drawn on. Its `savefig` writes a file.

    Examples
    --------
    >>> table = pd.DataFrame({"effect": [1, 2], "error": [0.3, 0.02], "se": 0.01})
    >>> figure = error_curve(table.set_index("effect"), target=0.05, needed=1.9)
    """
    check_columns(table, "table", ["error", "se"])
    band = (table["error"] - table["se"]).clip(lower=0), table["error"] + table["se"]
    figure, ax = _curve(ax, table["error"], band, target, needed)
    ax.set(ylabel="Patients misassigned, ± standard error")
    return figure


def power_curve(
    table: pd.DataFrame, target: float, needed: float | None = None, *, ax: Axes | None = None
) -> Figure:
    """Draw the power of the survival test, with its interval, against the number of patients.

    Parameters
    ----------
    table : DataFrame
        The columns `power`, `ci_low` and `ci_high`. The index is named "n_samples".
    target : float
        The power to reach, drawn as a dashed line.
    needed : float, optional
        The number of patients that reaches it.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Figure
        The figure that was drawn on. Its `savefig` writes a file.

    Examples
    --------
    >>> row = {"n_samples": 100, "power": 0.85, "ci_low": 0.8, "ci_high": 0.9}
    >>> figure = power_curve(pd.DataFrame([row]).set_index("n_samples"), target=0.8)
    """
    check_columns(table, "table", ["power", "ci_low", "ci_high"])
    figure, ax = _curve(ax, table["power"], (table["ci_low"], table["ci_high"]), target, needed)
    ax.set(ylabel="Power, with 95% interval", ylim=(0, 1.02))
    return figure


def _curve(
    ax: Axes | None,
    line: pd.Series,
    band: tuple[pd.Series, pd.Series],
    target: float,
    needed: float | None,
) -> tuple[Figure, Axes]:
    figure, ax = style.get_axes(ax)
    x, color = line.index, style.PALETTE[0]
    if len(x) > 1:
        ax.fill_between(x, *band, color=color, alpha=0.2, linewidth=0)
    else:
        ax.vlines(x, *band, color=color)
    ax.plot(x, line, "o-", color=color, markersize=3, clip_on=False)
    label = f"Target: {100 * target:g}%"
    ax.axhline(target, color=style.GREY, linewidth=0.8, linestyle="--", label=label)
    if needed is not None and np.isfinite(needed):
        label = f"{needed:,.0f} patients" if x.name == "n_samples" else f"Effect {needed:.2f}"
        ax.axvline(needed, color=style.ACCENT, linewidth=1, label=label)
    if x.name == "n_samples":
        ax.set(xscale="log")
        ax.set_xticks(x[:: 1 + len(x) // 13], [f"{n:,}" for n in x[:: 1 + len(x) // 13]])
        ax.xaxis.set_minor_locator(NullLocator())
    ax.set(xlabel=_AXIS_NAMES.get(x.name, style.as_text(x.name or "")), ylim=(0, None))
    ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    style.add_legend(ax, loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    return figure, ax


def cluster_counts(table: pd.DataFrame, true_k: int, *, ax: Axes | None = None) -> Figure:
    """Draw how many clusters each criterion chooses, against the effect.

    Parameters
    ----------
    table : DataFrame
        A column for each criterion, with the mean number that it chose. The index is the effect.
    true_k : int
        The true number of clusters, drawn as a dashed line.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Figure
        The figure that was drawn on. Its `savefig` writes a file.

    Examples
    --------
    >>> table = pd.DataFrame({"gap": [1.2, 3], "silhouette": [2, 3]}, index=[1, 2])
    >>> figure = cluster_counts(table, true_k=3)
    """
    check_columns(table, "table", [])
    figure, ax = style.get_axes(ax)
    ax.axhline(true_k, color=style.GREY, linewidth=0.8, linestyle="--", label="True number")
    for name, color, marker in zip(table, style.OTHER_GROUPS, "osD^vP", strict=False):
        label = _CRITERIA.get(name, style.as_text(name))
        ax.plot(table.index, table[name], marker=marker, markersize=4, color=color, label=label)
    ax.set(xlabel=_AXIS_NAMES["effect"], ylabel="Mean number of clusters chosen")
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    style.add_legend(ax, loc="lower left", bbox_to_anchor=(0, 1), ncols=3)
    return figure
