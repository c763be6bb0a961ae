"""A heatmap to print: named markers, a block for each layer, and tracks above them."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Rectangle
from matplotlib.textpath import text_to_path
from numpy.typing import ArrayLike

from hcsnip.method.covariate_coding import is_continuous, level_counts, level_name
from hcsnip.plots import style
from hcsnip.plots.tree import COLOR_LIMIT, pooled_columns, standardised
from hcsnip.support.checks import as_floats, check_count, check_profiles
from hcsnip.support.types import Floats, Ints
from hcsnip.tables.clinical import check_describable
from hcsnip.tables.inputs import labels_of_rows
from hcsnip.tables.markers import effect_sizes, split_layers

# Everything is placed by hand, in inches from the top left corner: no layout need be solved.
_WIDTH, _LEFT, _RIGHT = 7.2, 0.25, 5.55
_ROW, _TRACK, _GAP, _KEY_LINE = 0.108, 0.14, 0.07, 0.16
_POINTS = 7
_RAMPS = ("Greys", "Purples", "Greens", "Oranges")
_CATEGORY_COLORS = (
    ("#DDCC77", "#44AA99", "#332288", "#CC6677", "#88CCEE", "#882255", "#117733", "#AA4499"),
    ("#99DDFF", "#EE8866", "#BBCC33", "#FFAABB", "#225555", "#EEDD88", "#663333", "#77AADD"),
)
_NO_VALUE = "#FFFFFF"


class _Key(NamedTuple):
    """What the colours of a track mean: a swatch for each name, or a ramp between two."""

    title: str
    colors: Any
    names: list[str]
    is_ramp: bool


def marker_heatmap(
    profiles: pd.DataFrame | np.ndarray,
    labels: ArrayLike,
    *,
    tracks: pd.DataFrame | None = None,
    order: ArrayLike | None = None,
    n_markers: int = 40,
) -> Figure:
    """Draw the markers of each subtype by name, under tracks for the subtype and other columns.

    Parameters
    ----------
    profiles : DataFrame or array
        Samples × features, on a log scale or a similar one. Columns with two levels are layers,
        and each layer gets its own block.
    labels : array or Series
        Each patient's subtype. All inputs that have sample names are matched by name.
    tracks : DataFrame, optional
        Columns to draw above the heatmap, such as stage, batch or sequencing depth.
    order : array or Series, optional
        Numbers that sort the patients within each subtype, such as risk scores.
    n_markers : int
        How many rows to draw. The subtypes take turns to pick their most distinctive feature.
        Layers share the rows, with at least eight each.

    Returns
    -------
    Figure
        The figure that was drawn on. Its `savefig` writes a file.

    Examples
    --------
    >>> profiles = pd.DataFrame({"ESR1": [5, 6, 1, 0], "MKI67": [0, 1, 4, 6]})
    >>> tracks = pd.DataFrame({"grade": [1, 2, 3, 3]})
    >>> figure = marker_heatmap(profiles, [1, 1, 2, 2], tracks=tracks)
    """
    values, samples, features = check_profiles(profiles, "profiles")
    groups = labels_of_rows(labels, len(values), samples, tracks, order)
    within = np.zeros(len(values)) if order is None else groups.matched(order, "order")
    columns = np.lexsort((as_floats(within, "order"), groups.codes))
    layers, names = split_layers(pd.RangeIndex(values.shape[1]) if features is None else features)
    count = check_count(n_markers, "n_markers", most=200)
    count = max(count // layers.nunique(), min(count, 8))
    effect = effect_sizes(values, groups.codes, layers)[1]

    figure = style.PlotFigure()
    style.drop_layout(figure)
    ax = figure.add_axes((0, 0, 1, 1), frameon=False, xticks=[], yticks=[])
    ax.set_axis_off()
    top, keys = _draw_subtypes(ax, groups.codes, groups.levels), list[_Key]()
    table = pd.DataFrame(None if tracks is None else groups.matched(tracks, "tracks"))
    for name, column in table.infer_objects().items():
        cells, key = _track(str(name), column.iloc[columns], keys)
        _draw_image(ax, cells[None], top, _TRACK - 0.02)
        _write(ax, _RIGHT + 0.05, top + _TRACK / 2 - 0.01, style.as_text(name, 28))
        top += _TRACK
        keys.append(key)
    scale = colormaps["RdBu_r"].with_extremes(bad=style.PALE)
    for layer in layers.unique():
        own = np.flatnonzero(layers == layer)
        rows = own[_pick_markers(effect[:, own], count)]
        cells = pooled_columns(standardised(values[:, rows])[0][columns]).T
        top, height = top + _GAP, _ROW * len(rows)
        _draw_image(ax, scale(0.5 + cells / (2 * COLOR_LIMIT)), top, height)
        for row, name in enumerate(names[rows]):
            _write(ax, _RIGHT + 0.05, top + _ROW * (row + 0.5), style.as_text(name, 28))
        title = style.as_text(layer, max(12, 2 * len(rows)))
        _write(ax, _LEFT - 0.1, top + height / 2, title, rotation=90, ha="center", weight="bold")
        top += height
    ax.vlines(_edges(groups.codes)[1:-1], 0, top, color="white", linewidth=1.2)
    _write(ax, (_LEFT + _RIGHT) / 2, top + 0.11, f"{len(values):,} patients", ha="center")
    limits = [f"−{COLOR_LIMIT}", f"+{COLOR_LIMIT}"]
    keys.insert(0, _Key("Standard deviations from the mean", scale, limits, is_ramp=True))
    bottom = _draw_keys(ax, keys, top + 0.32) + 0.14
    ax.set(xlim=(0, _WIDTH), ylim=(bottom, 0))
    figure.set_size_inches(_WIDTH, bottom)
    return figure


def _pick_markers(effect: Floats, count: int) -> Ints:
    """Features chosen by the subtypes in turn, raised ones first, and grouped by who chose them."""
    strength = np.nan_to_num(np.abs(effect))
    best = np.argsort(-strength, axis=1, kind="stable")[:, :count]
    chooser: dict[int, int] = {}
    for _ in range(count):
        for code, wishes in enumerate(best.tolist()):
            free = next((feature for feature in wishes if feature not in chooser), None)
            if free is not None and len(chooser) < count:
                chooser[free] = code
    return np.array(
        sorted(chooser, key=lambda j: (chooser[j], -np.nan_to_num(effect[chooser[j], j])))
    )


def _edges(codes: Ints) -> Floats:
    return _LEFT + (_RIGHT - _LEFT) * np.append(0, np.bincount(codes).cumsum()) / len(codes)


def _draw_subtypes(ax: Axes, codes: Ints, levels: pd.Index) -> float:
    edges, top, height = _edges(codes), 0.06, 0.2
    looks = style.group_colors(levels), style.group_names(levels, prefix="")
    for left, width, color, name in zip(edges[:-1], np.diff(edges), *looks, strict=True):
        ax.add_artist(Rectangle((left, top), width, height, color=color, linewidth=0))
        if width > _inches(name):
            ink = style.ink_on(color)
            _write(ax, left + width / 2, top + height / 2, name, ha="center", color=ink, size=8.5)
    _write(ax, _RIGHT + 0.05, top + height / 2, "Subtype", weight="bold")
    return top + height + 0.03


def _track(name: str, column: pd.Series, earlier: list[_Key]) -> tuple[Floats, _Key]:
    """Each patient's colour, and the key. Neighbouring tracks get different colours."""
    check_describable(column)
    if is_continuous(column):
        values = column.to_numpy(float, na_value=np.nan)
        low, high = np.nanquantile(values, (0.02, 0.98))
        ramp = colormaps[_RAMPS[sum(key.is_ramp for key in earlier) % len(_RAMPS)]]
        shades = 0.12 + 0.8 * np.clip((values - low) / ((high - low) or 1), 0, 1)
        ends = [f"{end:,.0f}" if abs(end) >= 100 else f"{end:.3g}" for end in (low, high)]
        key = _Key(name, lambda share: ramp(0.12 + 0.8 * share), ends, is_ramp=True)
        return ramp.with_extremes(bad=_NO_VALUE)(shades), key
    levels = level_counts(column).index
    colors = list(_CATEGORY_COLORS[sum(not key.is_ramp for key in earlier) % 2])
    if len(levels) > len(colors):
        colors = style.group_colors(range(1, len(levels) + 1))
    codes = levels.get_indexer(column.astype(object).map(level_name, na_action="ignore"))
    key = _Key(name, colors, [style.as_text(level, 28) for level in levels], is_ramp=False)
    return to_rgba_array([*colors, _NO_VALUE])[codes], key


def _draw_keys(ax: Axes, keys: list[_Key], y: float) -> float:
    """Write the keys like running text, and return the height of the last line."""
    x = _LEFT
    for key in keys:
        title = f"{style.as_text(key.title, 44)}:"
        widths = [_inches(name) + (0.05 if key.is_ramp else 0.22) for name in key.names]
        if x > _LEFT and x + _inches(title) + sum(widths) + 0.6 * key.is_ramp > _WIDTH - 0.2:
            x, y = _LEFT, y + _KEY_LINE
        _write(ax, x, y, title, color=style.GREY)
        x += _inches(title) + 0.07
        for i, (name, width) in enumerate(zip(key.names, widths, strict=True)):
            if key.is_ramp and i:
                _draw_image(ax, key.colors(np.linspace(0, 1, 32))[None], y - 0.05, 0.1, x, x + 0.55)
                x += 0.6
            elif not key.is_ramp:
                x, y = (_LEFT + 0.2, y + _KEY_LINE) if x + width > _WIDTH else (x, y)
                ax.add_artist(Rectangle((x, y - 0.05), 0.1, 0.1, color=key.colors[i], linewidth=0))
            _write(ax, x + 0.13 * (not key.is_ramp), y, name)
            x += width
        x += 0.2
    return y


def _draw_image(
    ax: Axes, colors: Floats, top: float, height: float, left: float = _LEFT, right: float = _RIGHT
) -> None:
    # Viewers blur coarse images, so cells are repeated here; matplotlib resamples far more slowly.
    pixels = (255 * colors).round().astype(np.uint8)
    pixels = pixels.repeat(12, axis=0).repeat(1 + 1000 // pixels.shape[1], axis=1)
    ax.imshow(pixels, extent=(left, right, top + height, top), aspect="auto", interpolation="none")


def _write(ax: Axes, x: float, y: float, text: str, **font: Any) -> None:
    ax.text(x, y, text, **{"size": _POINTS, "va": "center", "color": style.INK, **font})


def _inches(text: str) -> float:
    font = FontProperties(size=_POINTS)
    width = text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
    return 1.06 * width / 72  # in a PNG, fitting the letters to pixels widens them
