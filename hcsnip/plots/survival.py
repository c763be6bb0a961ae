"""Kaplan-Meier curves over the numbers at risk, and the curves that a model expects."""

from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from hcsnip.plots import style
from hcsnip.plots.inputs import check_columns
from hcsnip.tables.survival import curves_with_bands

_ROW_POINTS = 12
_CENSOR_SLOTS = 300


def kaplan_meier(
    time: ArrayLike,
    event: ArrayLike,
    groups: ArrayLike,
    *,
    title: str | None = None,
    time_label: str = "Time",
    bands: bool = False,
    faint: Collection[Hashable] = (),
    group_name: str = "Cluster",
    ax: Axes | None = None,
) -> Figure:
    """Draw each group's survival, with ticks for censoring, over the numbers at risk.

    Parameters
    ----------
    time, event : array or Series
        Follow-up, and whether it ended in an event. At risk at t are those whose time is t or more.
    groups : array or Series
        Cluster numbers from 1, or text; an ordered categorical keeps its order. Series and a
        model's labels are matched by sample name; other arrays by position.
    title, time_label : str
        The text above the figure and under the time axis.
    bands : bool
        Whether to shade the pointwise 95% intervals.
    faint : list, optional
        Groups to draw dotted and without a band.
    group_name : str
        The word before a cluster's number.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Figure
        The figure that was drawn on. Its `savefig` writes a file.

    Examples
    --------
    >>> figure = kaplan_meier([2, 4, 6, 8], [1, 1, 0, 1], [2, 2, 1, 1], bands=True)
    """
    table = curves_with_bands(time, event, groups)
    curves = dict(iter(table.groupby("cluster", sort=False)))
    # An empty category keeps its colour, so that "High risk" looks the same in every figure.
    levels = list(getattr(getattr(groups, "dtype", None), "categories", curves))
    color_of = dict(zip(levels, style.group_colors(levels), strict=True))
    names = style.group_names(curves, prefix=f"{style.as_text(group_name)} ")
    colors = [color_of[group] for group in curves]
    is_crowded = len(curves) > 6
    figure, ax = style.get_axes(ax, (6 + 1.4 * is_crowded, 3.9 + len(curves) * _ROW_POINTS / 72))
    end = table["time"].max() or 1.0
    lines = [
        _draw_curve(ax, curve, color, end)
        for curve, color in zip(curves.values(), colors, strict=True)
    ]
    for (group, curve), line in zip(curves.items(), lines, strict=True):
        if group in faint:
            line.set(linestyle=":", linewidth=1.2)
        elif bands:
            _draw_band(ax, curve, line.get_color(), 0.16 if len(curves) < 5 else 0.09)
    ticks = np.asarray(MaxNLocator(8, steps=[1, 2, 2.5, 5, 10]).tick_values(0, end))
    ticks = ticks[(ticks >= 0) & (ticks <= end)]
    ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    ax.set(xlim=(-0.02 * end, 1.03 * end), ylim=(-0.02, 1.03))
    ax.set(xlabel=style.as_text(time_label), ylabel="Survival probability")
    if title is not None:
        ax.set_title(style.as_text(title), loc="left", fontsize=11)
    if is_crowded:
        columns = 1 + len(curves) // 17
        style.add_legend(ax, lines, names, loc="upper left", bbox_to_anchor=(1, 1), ncols=columns)
    else:
        style.add_legend(ax, lines, names, loc=_free_corner(curves.values(), end))

    _table_cell(ax, "Number at risk", 0, 0, ha="left", weight="bold", nudge=-5)
    for row, (curve, name, color) in enumerate(zip(curves.values(), names, colors, strict=True), 1):
        _table_cell(ax, name, 0, row, ha="right", nudge=-28)
        _table_cell(ax, "■", 0, row, ha="right", nudge=-18, color=color)
        # A tick meant to be 0.3 may be computed as 0.30000000000000004.
        reached = np.searchsorted(curve["time"], ticks * (1 - 1e-12))
        for tick, count in zip(ticks, np.append(curve["at_risk"], 0)[reached], strict=True):
            _table_cell(ax, str(count), tick, row, ha="center")
    return figure


def expected_survival(
    curves: pd.DataFrame,
    *,
    title: str | None = None,
    time_label: str = "Time",
    ax: Axes | None = None,
) -> Figure:
    """Draw the survival that a model expects in each subtype.

    Parameters
    ----------
    curves : DataFrame
        The columns `time`, `cluster` and `survival`, as from `SurvivalSnipper.curves`.
    title, time_label : str
        The text above the figure and under the time axis.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Figure
        The figure that was drawn on. Its `savefig` writes a file.

    Examples
    --------
    >>> curves = pd.DataFrame({"time": [1, 2], "cluster": 1, "survival": [0.9, 0.6]})
    >>> figure = expected_survival(curves)
    """
    check_columns(curves, "curves", ["time", "cluster", "survival"])
    own = dict(iter(curves.sort_values("time", kind="stable").groupby("cluster")))
    figure, ax = style.get_axes(ax, (6.6, 3.9))
    lines = [
        _draw_steps(ax, curve, color)
        for curve, color in zip(own.values(), style.group_colors(own), strict=True)
    ]
    ax.set(ylim=(-0.02, 1.03), xlabel=style.as_text(time_label), ylabel="Survival probability")
    if title is not None:
        ax.set_title(style.as_text(title), loc="left", fontsize=11)
    names = style.group_names(own, prefix="Subtype ")
    style.add_legend(ax, lines, names, loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def _free_corner(curves: Collection[pd.DataFrame], end: float) -> str:
    """Where the legend covers no curve. matplotlib's own search runs at each drawing."""
    early, late = (
        [
            np.append(1, curve["survival"])[np.searchsorted(curve["time"], share * end)]
            for curve in curves
        ]
        for share in (0.33, 0.7)
    )
    height = 0.05 + 0.065 * len(curves)
    if min(early) > height + 0.1:
        return "lower left"
    return "upper right" if max(late) < 1 - height else "best"


def _draw_curve(ax: Axes, curve: pd.DataFrame, color: str, end: float) -> Any:
    time, survival, at_risk, events = (
        curve[column].to_numpy() for column in ("time", "survival", "at_risk", "events")
    )
    censored = np.flatnonzero(-np.diff(at_risk, append=0) > events)
    # Ticks closer than their own width would only swell the file.
    slots = np.round(np.stack([time / end, survival], axis=1)[censored] * _CENSOR_SLOTS)
    censored = censored[np.unique(slots, axis=0, return_index=True)[1]]
    ax.plot(time[censored], survival[censored], "|", color=color, markersize=5, markeredgewidth=0.7)
    return _draw_steps(ax, _steps(curve), color)


def _draw_steps(ax: Axes, steps: pd.DataFrame, color: str) -> Any:
    # Hues repeat past ten clusters, so dashes tell those curves apart.
    dashes = "-" if color in style.PALETTE + style.OTHER_GROUPS else "--"
    x, y = np.append(0, steps["time"]), np.append(1, steps["survival"])
    return ax.step(x, y, dashes, where="post", color=color)[0]


def _steps(curve: pd.DataFrame) -> pd.DataFrame:
    """The rows at which the curve falls, and the last."""
    return curve[(curve["events"] > 0) | (curve.index == curve.index[-1])]


def _draw_band(ax: Axes, curve: pd.DataFrame, color: Any, alpha: float) -> None:
    steps = _steps(curve)
    # The band of the last step with one runs on to the next time.
    low, high = steps["ci_low"].ffill(), steps["ci_high"].ffill()
    ax.fill_between(steps["time"], low, high, step="post", color=color, alpha=alpha, linewidth=0)


def _table_cell(ax: Axes, text: str, time: float, row: int, nudge: float = 0, **font: Any) -> None:
    ax.annotate(
        text,
        (time, 0),
        xycoords=("data", "axes fraction"),
        xytext=(nudge, -42 - _ROW_POINTS * row),
        textcoords="offset points",
        annotation_clip=False,
        **{"va": "center", "size": style.SMALL, "color": style.INK, **font},
    )
