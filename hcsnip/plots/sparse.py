"""Figures for sparse clustering."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator
from numpy.typing import ArrayLike

from hcsnip.plots import style
from hcsnip.plots.inputs import check_columns, check_vector

_MOST_FEATURES = 30


def sparse_path(
    table: pd.DataFrame, *, s_max: float | None = None, s_one_sd: float | None = None
) -> Figure:
    """Draw how many features sparse clustering keeps at each bound, under the gap statistic.

    Parameters
    ----------
    table : DataFrame
        The column `n_features`, and optionally `gap` and `sd`. The index is s, the bound on the sum
        of the weights.
    s_max, s_one_sd : float, optional
        The s with the largest gap, and the smallest within one standard deviation of it. Each is
        drawn as a line.

    Returns
    -------
    Figure
        The figure that was drawn on. Its `savefig` writes a file.

    Examples
    --------
    >>> table = pd.DataFrame({"n_features": [5, 40], "gap": [0.2, 0.5], "sd": 0.05}, [2, 5])
    >>> figure = sparse_path(table, s_max=5)
    """
    is_tuned = "gap" in getattr(table, "columns", ())
    check_columns(table, "table", ["n_features", "gap", "sd"] if is_tuned else ["n_features"])
    table = table.sort_index()
    figure = style.new_figure((5.6, 4.8 if is_tuned else 3.4))
    axes = figure.subplots(1 + is_tuned, sharex=True, squeeze=False)[:, 0]
    line: dict[str, Any] = {"marker": "o", "markersize": 4, "color": style.PALETTE[0]}
    if is_tuned:
        axes[0].errorbar(table.index, table["gap"], table["sd"], elinewidth=0.8, **line)
        axes[0].set(ylabel="Gap ± sd")
    axes[-1].plot(table.index, table["n_features"], **line)
    axes[-1].set(xscale="log", yscale="log", ylabel="Features kept")
    axes[-1].set(xlabel="Bound on the sum of the weights, s")
    for axis, steps in ((axes[-1].xaxis, (1, 1.5, 2, 3, 5, 7)), (axes[-1].yaxis, (1, 2, 5))):
        axis.set_major_locator(LogLocator(subs=steps, numticks=20))
        axis.set_major_formatter("{x:,g}")
        axis.set_minor_locator(NullLocator())
    choices = ((s_one_sd, "Within one sd", style.ACCENT, "-"), (s_max, "Largest gap", "k", ":"))
    for ax in axes:
        style.get_axes(ax)
        for s, name, color, dashes in choices:
            if s is not None:
                label = f"{name}: s = {s:.3g}"
                ax.axvline(s, color=color, linestyle=dashes, linewidth=1, label=label)
    if s_max is not None or s_one_sd is not None:
        style.add_legend(axes[0], loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    return figure


def feature_weights(weights: ArrayLike, *, ax: Axes | None = None) -> Figure:
    """Draw the largest non-zero weights, named by a Series' index or else by position.

    Parameters
    ----------
    weights : array or Series
        Each feature's weight. The 30 largest are drawn.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Figure
        The figure that was drawn on. Its `savefig` writes a file.

    Examples
    --------
    >>> figure = feature_weights(pd.Series({"ESR1": 0.8, "MKI67": 0.6, "ACTB": 0}))
    """
    values = check_vector(weights, "weights", least=0)
    names = weights.index if isinstance(weights, pd.Series) else np.arange(len(values))
    n_kept = np.count_nonzero(values > 0)
    shown = np.argsort(-values, kind="stable")[: min(n_kept, _MOST_FEATURES)]
    figure, ax = style.get_axes(ax, (5.6, 1.2 + 0.17 * len(shown)))
    rows = np.arange(len(shown))
    ax.barh(rows, values[shown], height=0.7, color=style.PALETTE[0])
    ax.set_yticks(rows, [style.as_text(name, 28) for name in names[shown]])
    ax.set(xlabel="Weight", ylim=(len(shown) - 0.3, -0.7))
    ax.tick_params(axis="y", length=0)
    if n_kept > len(shown):
        style.add_note(ax, f"The largest {len(shown)} of {n_kept:,} non-zero weights")
    return figure
