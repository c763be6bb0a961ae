"""Kaplan-Meier curves and hazard ratios."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hcsnip.kernels.two_groups import RATIO_COLUMNS
from hcsnip.method.kaplan_meier import kaplan_meier_table
from hcsnip.plots import style
from hcsnip.plots.inputs import check_columns, check_vector
from hcsnip.support.types import Floats

_ROW_POINTS = 12
_CENSOR_SLOTS = 300
_WIDEST_RATIO = 1000


def kaplan_meier(
    time: Any,
    event: Any,
    groups: Any,
    *,
    title: str | None = None,
    time_label: str = "Time",
    ax: Axes | None = None,
) -> Figure:
    """Draw each group's survival, with ticks for censoring, over the numbers at risk.

    `groups` holds cluster numbers from 1, or text; an ordered categorical keeps its order. At risk
    at t are those whose time is t or later.
    """
    table = kaplan_meier_table(time, event, groups)
    curves = dict(iter(table.groupby("cluster", sort=False)))
    # An empty category keeps its colour, so that "High risk" looks the same in every figure.
    levels = list(getattr(getattr(groups, "dtype", None), "categories", curves))
    color_of = dict(zip(levels, style.group_colors(levels), strict=True))
    names, colors = style.group_names(curves), [color_of[group] for group in curves]
    is_crowded = len(curves) > 6
    figure, ax = style.get_axes(ax, (6 + 1.4 * is_crowded, 3.9 + len(curves) * _ROW_POINTS / 72))
    end = table["time"].max() or 1.0
    lines = [
        _draw_curve(ax, curve, color, end)
        for curve, color in zip(curves.values(), colors, strict=True)
    ]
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
        style.add_legend(ax, lines, names, loc="best")

    _table_cell(ax, "Number at risk", 0, 0, ha="left", weight="bold", nudge=-5)
    for row, (curve, name, color) in enumerate(zip(curves.values(), names, colors, strict=True), 1):
        _table_cell(ax, name, 0, row, ha="right", nudge=-28)
        _table_cell(ax, "■", 0, row, ha="right", nudge=-18, color=color)
        # A tick meant to be 0.3 may be computed as 0.30000000000000004.
        reached = np.searchsorted(curve["time"], ticks * (1 - 1e-12))
        for tick, count in zip(ticks, np.append(curve["at_risk"], 0)[reached], strict=True):
            _table_cell(ax, str(count), tick, row, ha="center")
    return figure


def _draw_curve(ax: Axes, curve: pd.DataFrame, color: str, end: float) -> Any:
    time, survival, at_risk, events = (
        curve[column].to_numpy() for column in ("time", "survival", "at_risk", "events")
    )
    censored = np.flatnonzero(-np.diff(at_risk, append=0) > events)
    # Ticks closer than their own width would only swell the file.
    slots = np.round(np.stack([time / end, survival], axis=1)[censored] * _CENSOR_SLOTS)
    censored = censored[np.unique(slots, axis=0, return_index=True)[1]]
    ax.plot(time[censored], survival[censored], "|", color=color, markersize=5, markeredgewidth=0.7)
    # Hues repeat past ten clusters, so dashes tell those curves apart.
    dashes = "-" if color in style.PALETTE + style.OTHER_GROUPS else "--"
    return ax.step(np.append(0, time), np.append(1, survival), dashes, where="post", color=color)[0]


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


def hazard_ratios(table: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """Draw a forest plot of the columns `hazard_ratio`, `ci_low` and `ci_high`.

    The index names the rows. A ratio of 1 without limits is the reference. An arrowhead marks a
    value that runs off the axis, such as 0 or infinity.
    """
    check_columns(table, "table", RATIO_COLUMNS)
    values = np.column_stack([check_vector(table[c], c, least=0) for c in RATIO_COLUMNS])
    figure, ax = style.get_axes(ax, (6, 0.9 + 0.32 * len(table)))
    in_reach = values[(values >= 1 / _WIDEST_RATIO) & (values <= _WIDEST_RATIO)]
    left, right = np.exp(style.padded_range(np.log(np.append(in_reach, (0.5, 2))), 0.08))
    style.use_ratio_axis(ax, left, right)

    is_clusters = style.are_cluster_numbers(table.index)
    colors = style.group_colors(table.index) if is_clusters else [style.INK] * len(table)
    for row, (estimate, color) in enumerate(zip(values, colors, strict=True)):
        ratio, low, high = np.clip(estimate, left, right)
        drawn = [value for value in (low, ratio, high) if not np.isnan(value)]
        ax.plot(drawn, [row] * len(drawn), color=color, solid_capstyle="butt")
        if ratio == estimate[0]:
            ax.plot(ratio, row, "s", color=color, mfc="white" if _is_reference(estimate) else color)
        for edge, beyond, arrow in ((left, estimate < left, "<"), (right, estimate > right, ">")):
            if beyond.any():
                ax.plot(edge, row, arrow, color=color, clip_on=False)
        style.add_margin_text(ax, ratio_in_words(estimate), row, 12)
    ax.set_yticks(range(len(table)), style.group_names(table.index, most=60))
    ax.set(ylim=(len(table) - 0.4, -0.6), xlabel="Hazard ratio")
    ax.spines["left"].set_visible(False)
    ax.tick_params(axis="y", length=0, pad=8)
    return figure


def _is_reference(estimate: Floats) -> bool:
    return bool(estimate[0] == 1 and np.isnan(estimate[1:]).all())


def ratio_in_words(estimate: Floats) -> str:
    if _is_reference(estimate):
        return "1 (reference)"
    if np.isnan(estimate[0]):
        return "not estimable"
    ratio, low, high = (
        (f"{v:.2f}" if 0.1 <= v < 10 else f"{v:.3g}").replace("inf", "∞").replace("nan", "?")
        for v in estimate
    )
    return ratio if np.isnan(estimate[1:]).all() else f"{ratio} ({low} to {high})"
