"""Forest plots: hazard ratios, a Cox table, and C-indices."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hcsnip.kernels.two_groups import RATIO_COLUMNS
from hcsnip.plots import style
from hcsnip.plots.inputs import check_columns, check_vector
from hcsnip.support.types import Floats

_WIDEST_RATIO = 1000


def hazard_ratios(table: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """Draw a forest plot of hazard ratios. An arrowhead marks a value that runs off the axis.

    Parameters
    ----------
    table : DataFrame
        The columns `hazard_ratio`, `ci_low` and `ci_high`; the index names the rows. A ratio of 1
        without limits is the reference.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Figure
        The figure that was drawn on. Its `savefig` writes a file.

    Examples
    --------
    >>> table = pd.DataFrame({"hazard_ratio": 2, "ci_low": 1.2, "ci_high": 3.3}, ["Arm B"])
    >>> figure = hazard_ratios(table)
    """
    values = _ratios_of(table)
    figure, ax = style.get_axes(ax, (6, 0.9 + 0.32 * len(table)))
    is_clusters = style.are_cluster_numbers(table.index)
    colors = style.group_colors(table.index) if is_clusters else [style.INK] * len(table)
    _draw_ratios(ax, values, range(len(table)), colors)
    _name_rows(ax, style.group_names(table.index, most=60))
    ax.set_xlabel("Hazard ratio")
    return figure


def cox_forest(
    table: pd.DataFrame, *, labels: Mapping[str, str] | None = None, ax: Axes | None = None
) -> Figure:
    """Draw a Cox table as a forest plot, with each term's levels under its name.

    Parameters
    ----------
    table : DataFrame
        From `hcsnip.tables.cox_regression`.
    labels : dict, optional
        A name to print for any of the terms.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Figure
        The figure that was drawn on. Its `savefig` writes a file.

    Examples
    --------
    >>> from hcsnip.tables import cox_regression
    >>> y = pd.DataFrame({"time": [5, 3, 6, 1, 4, 2], "event": 1})
    >>> figure = cox_forest(cox_regression([1, 1, 1, 2, 2, 2], y))
    """
    check_columns(table, "table", ["term", "level", *RATIO_COLUMNS])
    names: list[str] = []
    rows: list[int] = []
    colors: list[str] = []
    headings = []
    for term, own in table.groupby("term", sort=False):
        headings.append(len(names))
        title = str((labels or {}).get(term, term))
        names.append(style.as_text(title[:1].upper() + title[1:], 40))
        rows += range(len(names), len(names) + len(own))
        names += [style.as_text(level, 34) for level in own["level"]]
        colors += [style.INK] * len(own) if colors else style.group_colors(own["level"])
    figure, ax = style.get_axes(ax, (6.8, 0.75 + 0.22 * len(names)))
    in_order = np.argsort(pd.factorize(table["term"])[0], kind="stable")
    _draw_ratios(ax, _ratios_of(table)[in_order], rows, colors)
    _name_rows(ax, names)
    texts = ax.get_yticklabels()
    for row in headings:
        texts[row].set_fontweight("bold")
    ax.set_xlabel(f"{'Adjusted hazard' if len(headings) > 1 else 'Hazard'} ratio (95% interval)")
    return figure


def c_indices(table: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """Draw a forest plot of C-indices, such as one for each study or each layer.

    Parameters
    ----------
    table : DataFrame
        The columns `c_index`, `ci_low` and `ci_high`; the index names the rows.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Figure
        The figure that was drawn on. Its `savefig` writes a file.

    Examples
    --------
    >>> table = pd.DataFrame({"c_index": 0.62, "ci_low": 0.55, "ci_high": 0.69}, ["Study A"])
    >>> figure = c_indices(table)
    """
    columns = ["c_index", "ci_low", "ci_high"]
    check_columns(table, "table", columns)
    values = np.column_stack([check_vector(table[name], name) for name in columns])
    figure, ax = style.get_axes(ax, (6.4, 0.8 + 0.28 * len(table)))
    rows = np.arange(len(table))
    ax.axvline(0.5, color=style.GREY, linewidth=0.8, linestyle="--")
    ax.hlines(rows, values[:, 1], values[:, 2], color=style.INK)
    ax.plot(values[:, 0], rows, "s", color=style.INK)
    for row, estimate in enumerate(values):
        style.add_margin_text(ax, estimate_in_words(estimate, "{:.3f}"), row, 12)
    _name_rows(ax, [style.as_text(name, 40) for name in table.index])
    limits = style.padded_range(np.append(values[np.isfinite(values)], (0.45, 0.7)))
    ax.set(xlim=limits, xlabel="C-index (95% interval); 0.5 is chance")
    return figure


def _ratios_of(table: pd.DataFrame) -> Floats:
    check_columns(table, "table", RATIO_COLUMNS)
    return np.column_stack([check_vector(table[name], name, least=0) for name in RATIO_COLUMNS])


def _draw_ratios(ax: Axes, values: Floats, rows: Sequence[int], colors: Sequence[str]) -> None:
    in_reach = values[(values >= 1 / _WIDEST_RATIO) & (values <= _WIDEST_RATIO)]
    left, right = np.exp(style.padded_range(np.log(np.append(in_reach, (0.5, 2))), 0.08))
    style.use_ratio_axis(ax, left, right)
    for row, estimate, color in zip(rows, values, colors, strict=True):
        ratio, low, high = np.clip(estimate, left, right)
        drawn = [value for value in (low, ratio, high) if not np.isnan(value)]
        ax.plot(drawn, [row] * len(drawn), color=color, solid_capstyle="butt")
        if ratio == estimate[0]:
            ax.plot(ratio, row, "s", color=color, mfc="white" if _is_reference(estimate) else color)
        for edge, beyond, arrow in ((left, estimate < left, "<"), (right, estimate > right, ">")):
            if beyond.any():
                ax.plot(edge, row, arrow, color=color, clip_on=False)
        style.add_margin_text(ax, ratio_in_words(estimate), row, 12)


def _name_rows(ax: Axes, names: Sequence[str]) -> None:
    ax.tick_params(axis="y", left=False, length=0, pad=8)
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.spines["left"].set_visible(False)


def estimate_in_words(estimate: Floats, form: str) -> str:
    """A value with its interval, each written by the format string `form`."""
    value, low, high = map(form.format, estimate)
    if np.isnan(estimate[0]):
        return "not estimable"
    return value if np.isnan(estimate[1:]).any() else f"{value} ({low} to {high})"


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
