"""One value for each patient, compared across clusters: stability and entropy."""

from collections.abc import Sequence
from itertools import cycle, islice
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import is_color_like
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from hcsnip.plots import style
from hcsnip.plots.inputs import check_columns, check_names, check_vector
from hcsnip.support.checks import check_groups, row_names
from hcsnip.support.errors import InputError, some

_MOST_DOTS = 40


def _size(n_clusters: int) -> tuple[float, float]:
    return float(np.clip(1.2 + 0.55 * n_clusters, 4.8, 12)), 3.5


def stability(
    per_patient: pd.DataFrame,
    *,
    group_name: str = "Cluster",
    ax: Axes | None = None,
) -> Figure:
    """Draw each cluster's patients from the most to the least stable, with the cluster's mean.

    Parameters
    ----------
    per_patient : DataFrame
        The columns `cluster` and `stability`, from 0 to 1.
    group_name : str
        The word under the clusters' numbers.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Figure
        The figure that was drawn on. Its `savefig` writes a file.

    Examples
    --------
    >>> figure = stability(pd.DataFrame({"cluster": [1, 1, 2], "stability": [0.9, 0.7, 0.6]}))
    """
    check_columns(per_patient, "per_patient", ("cluster", "stability"))
    values = check_vector(per_patient["stability"], "stability", 0, 1)
    codes, levels = check_groups(per_patient["cluster"], "cluster", len(values))
    figure, ax = style.get_axes(ax, _size(len(levels)))
    known = ~np.isnan(values)
    for code, color in enumerate(style.group_colors(levels)):
        own = values[known & (codes == code)]
        if len(own) == 0:
            continue
        heights, counts = (part[::-1] for part in np.unique(own, return_counts=True))
        edges = code - 0.42 + 0.84 * np.append(0, counts.cumsum()) / len(own)
        ax.stairs(heights, edges, fill=True, color=color, alpha=0.85, linewidth=0)
        ax.hlines(own.mean(), edges[0], edges[-1], color=style.INK, linewidth=1.2)
        ax.text(code, 1.02, f"{own.mean():.2f}", ha="center", size=style.SMALL)
    names = style.group_names(levels, prefix="")
    ticks = [f"{name}\n({size:,})" for name, size in zip(names, np.bincount(codes), strict=True)]
    ax.set_xticks(range(len(levels)), ticks)
    ax.set(
        xlim=(-0.6, len(levels) - 0.4),
        ylim=(0, 1.08),
        xlabel=f"{style.as_text(group_name)} (patients)",
    )
    ax.set(yticks=np.linspace(0, 1, 6), ylabel="Stability (line: mean)")
    if not known.all():
        style.add_note(ax, f"{(~known).sum():,} without a value")
    return figure


def entropy_violins(
    entropy: ArrayLike,
    labels: ArrayLike,
    *,
    horizontal: bool = False,
    colors: str | Sequence[str] | None = None,
    names: Sequence[str] | None = None,
    ylabel: str = "Entropy",
    ax: Axes | None = None,
) -> Figure:
    """Draw a violin of `entropy` for each label, or a dot where a cluster has a single value.

    Parameters
    ----------
    entropy : array or Series
        The entropy of each sample.
    labels : array or Series
        Each sample's cluster. Series are matched by sample name.
    horizontal : bool, default False
        Whether the violins lie on their side.
    colors : str or list of str, optional
        The violins' colours, in the order of the sorted labels. They are reused if too few.
    names : list of str, optional
        The clusters' names, in the same order.
    ylabel : str
        The text along the axis of the entropies, whichever way it runs.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Figure
        The figure that was drawn on. Its `savefig` writes a file.

    Examples
    --------
    >>> figure = entropy_violins([1.1, 1.4, 1.2, 2.0, 2.3, 2.1], [1, 1, 1, 2, 2, 2])
    """
    import seaborn

    values = check_vector(entropy, "entropy")
    codes, levels = check_groups(labels, "labels", len(values), row_names(entropy))
    k = len(levels)
    palette = style.group_colors(levels) if colors is None else _check_colors(colors, k)
    ticks = style.group_names(levels, prefix="")
    ticks = ticks if names is None else check_names(names, "names", k, "clusters")
    figure, ax = style.get_axes(ax, (5.2, max(3, 0.8 + 0.4 * k)) if horizontal else _size(k))
    finite = np.isfinite(values)
    for code, color in enumerate(palette):
        own = values[finite & (codes == code)]
        place = np.full(len(own), code)
        x, y = (own, place) if horizontal else (place, own)
        has_spread = len(own) > 1 and np.ptp(own) > 1e-9 * np.abs(own).max()
        if has_spread:
            seaborn.violinplot(
                x=x,
                y=y,
                orient="y" if horizontal else "x",
                native_scale=True,
                color=color,
                saturation=1,
                cut=0,
                inner="quart",
                linewidth=0.8,
                linecolor=style.INK,
                ax=ax,
            )
        if not has_spread:
            ax.plot(x[:1], y[:1], "o", color=color, markersize=9, markeredgecolor=style.INK)
        elif len(own) <= _MOST_DOTS:
            ax.plot(x, y, "o", color="white", markersize=3.5, markeredgecolor=style.INK, mew=0.6)
    along, across = (ax.yaxis, ax.xaxis) if horizontal else (ax.xaxis, ax.yaxis)
    along.set_ticks(range(k), ticks)
    along.set_label_text("Cluster")
    across.set_label_text(style.as_text(ylabel))
    ax.set(**{"ylim": (k - 0.4, -0.6)} if horizontal else {"xlim": (-0.6, k - 0.4)})
    if not finite.all():
        style.add_note(ax, f"{(~finite).sum():,} without a value")
    return figure


def _check_colors(colors: Any, count: int) -> list[Any]:
    listed = [colors] if np.isscalar(colors) or is_color_like(colors) else list(colors)
    if not listed or not all(map(is_color_like, listed)):
        raise InputError(f"colors must be matplotlib colours; got {some(listed) or 'none'}.")
    return list(islice(cycle(listed), count))
