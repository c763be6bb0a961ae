"""The candidate partitions by their two scores."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from hcsnip.plots import style
from hcsnip.plots.inputs import check_vector
from hcsnip.support.checks import check_count, match_samples, row_names
from hcsnip.support.errors import InputError
from hcsnip.support.types import Floats

_MOST_POINTS = 3000
_MOST_VECTOR_POINTS = 500
_COLUMNS, _ROWS = 120, 80


def candidate_scores(
    survival_score: ArrayLike,
    quality_score: ArrayLike,
    best: int,
    *,
    survival_label: str = "Fit to survival",
    quality_label: str = "Cluster quality",
    ax: Axes | None = None,
) -> Figure:
    """Draw every candidate by its two scores, and mark the one at index `best`.

    Above 3,000 candidates, shading shows how many fall in each cell. Those without two finite
    scores are counted in a note.

    Parameters
    ----------
    survival_score, quality_score : array
        Each candidate's fit to survival, and to the profiles.
    best : int
        The position of the candidate to mark, counted from 0.
    survival_label, quality_label : str
        The text along the two axes.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Figure
        The figure that was drawn on. Its `savefig` writes a file.

    Examples
    --------
    >>> figure = candidate_scores([-310, -305, -308], [0.4, 0.6, 0.5], best=1)
    """
    survival = check_vector(survival_score, "survival_score")
    quality = check_vector(quality_score, "quality_score")
    count = len(survival)
    if len(quality) != count:
        raise InputError(f"survival_score has {count} entries, but quality_score {len(quality)}.")
    if isinstance(quality_score, pd.Series):
        quality = check_vector(
            match_samples(quality_score, "quality_score", count, row_names(survival_score)),
            "quality_score",
        )
    best = check_count(best, "best", least=0, most=count - 1)
    figure, ax = style.get_axes(ax)
    finite = np.isfinite(survival) & np.isfinite(quality)
    x, y = quality[finite], survival[finite]
    x_limits, y_limits = (
        style.padded_range(np.append(drawn, scores[best]) if np.isfinite(scores[best]) else drawn)
        for drawn, scores in ((x, quality), (y, survival))
    )
    if len(x) > _MOST_POINTS:
        _draw_counts(ax, x, y, x_limits, y_limits)
    else:
        size, is_many = np.clip(400 / np.sqrt(len(x) + 1), 8, 28), len(x) > _MOST_VECTOR_POINTS
        ax.scatter(x, y, size, style.GREY, alpha=0.55, linewidths=0, rasterized=is_many)

    # The guides still place a winner that has only one finite score.
    for draw_guide, score in ((ax.axvline, quality[best]), (ax.axhline, survival[best])):
        if np.isfinite(score):
            draw_guide(score, color=style.ACCENT, linewidth=0.7, linestyle=":")
    label = f"Selected, of {count:,} candidate{'s' * (count > 1)}"
    star: dict[str, Any] = {"color": style.ACCENT, "markersize": 15, "markeredgecolor": "white"}
    ax.plot(quality[best], survival[best], "*", label=label, clip_on=not finite[best], **star)
    style.add_legend(ax, loc="lower left", bbox_to_anchor=(0, 1), borderpad=0, handletextpad=0)
    if len(x) < count:
        style.add_note(ax, f"{count - len(x):,} without finite scores")
    ax.set(xlim=x_limits, ylim=y_limits)
    ax.set(xlabel=style.as_text(quality_label), ylabel=style.as_text(survival_label))
    ax.ticklabel_format(useOffset=False)
    return figure


def _draw_counts(
    ax: Axes, x: Floats, y: Floats, x_limits: tuple[float, float], y_limits: tuple[float, float]
) -> None:
    # np.histogram2d searches for each bin, which is ten times slower.
    column, row = (
        ((values - low) * (cells / (high - low))).astype(np.int32)
        for values, (low, high), cells in ((x, x_limits, _COLUMNS), (y, y_limits, _ROWS))
    )
    counts = np.bincount(row * _COLUMNS + column, minlength=_ROWS * _COLUMNS)
    image = ax.imshow(
        np.ma.masked_equal(counts.reshape(_ROWS, _COLUMNS), 0),
        cmap=LinearSegmentedColormap.from_list("counts", [style.PALE, style.INK]),
        norm=LogNorm(1, max(counts.max(), 10)),
        extent=(*x_limits, *y_limits),
        origin="lower",
        aspect="auto",
        interpolation="nearest",
    )
    style.add_color_scale(ax, image, "Candidates in a cell", format="{x:,.0f}")
