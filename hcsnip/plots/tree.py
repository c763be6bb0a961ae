"""The dendrogram with its snips, over a cluster bar and a heatmap."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from hcsnip.kernels.tree import leaf_order
from hcsnip.plots import style
from hcsnip.plots.inputs import check_names
from hcsnip.plots.tree_layout import TRUNK, flip_into_runs, snip_branches
from hcsnip.support.checks import check_groups, check_profiles, match_samples, names_of, row_names
from hcsnip.support.errors import InputError
from hcsnip.support.tree_checks import check_linkage
from hcsnip.support.types import Floats, Ints

_MOST_NAMES = 60
_MOST_FEATURES = 200
_MOST_COLUMNS = 1000
_MOST_VECTOR_LEAVES = 500
_MOST_VECTOR_BRANCHES = 1000
COLOR_LIMIT = 2.5


def snipped_tree(
    linkage: ArrayLike,
    labels: ArrayLike,
    profiles: pd.DataFrame | np.ndarray | None = None,
    *,
    sample_names: Sequence[str] | pd.Index | None = None,
    feature_names: Sequence[str] | pd.Index | None = None,
    group_name: str = "Cluster",
) -> Figure:
    """Draw a tree with the snips that give its clusters, flipped so that they form runs.

    Parameters
    ----------
    linkage : array
        A SciPy linkage matrix, such as `model.linkage_`.
    labels : array or Series
        Each leaf's cluster. Inputs that have sample names are matched by name.
    profiles : DataFrame or array, optional
        Samples × features, for a heatmap of standardised features under the tree.
    sample_names, feature_names : list of str, optional
        By default, those of a DataFrame. Up to 60 of each are printed.
    group_name : str
        The word beside the bar of clusters.

    Returns
    -------
    Figure
        The figure that was drawn on. Its `savefig` writes a file.

    Examples
    --------
    >>> figure = snipped_tree([[0, 1, 1, 2], [2, 3, 1, 2], [4, 5, 3, 4]], [1, 1, 2, 2])
    """
    tree = check_linkage(linkage, "linkage")
    n = len(tree) + 1
    samples = _leaf_names(tree, labels, profiles)
    if profiles is not None and np.ndim(profiles) == 2 and len(profiles) == n:
        profiles = match_samples(profiles, "profiles", n, samples)
    if isinstance(sample_names, pd.Series):
        sample_names = match_samples(sample_names, "sample_names", n, samples)
    codes, levels = check_groups(labels, "labels", n, samples)
    sample_names = names_of(samples) if sample_names is None else sample_names
    tree = flip_into_runs(tree, codes)
    order = leaf_order(tree)
    colors = style.group_colors(levels)

    heights = [2.3, 0.22]
    if profiles is not None:
        values, _, features = check_profiles(profiles, "profiles")
        if len(values) != n:
            raise InputError(f"profiles has {len(values)} rows, but the tree has {n} samples.")
        feature_names = features if feature_names is None else feature_names
        named = feature_names is not None and values.shape[1] <= _MOST_NAMES
        heights.append(max(1.2, 0.11 * values.shape[1]) if named else 3.0)
    show_samples = sample_names is not None and n <= _MOST_NAMES
    figure = style.new_figure((7.5, sum(heights) + 0.5 + 0.7 * show_samples))
    axes = figure.subplots(len(heights), height_ratios=heights, sharex=True)
    figure.set_layout_engine("constrained", h_pad=0.02, hspace=0)

    _draw_branches(axes[0], tree, order, codes, colors)
    draw_class_bar(axes[1], codes[order], colors, style.group_names(levels, prefix=""))
    axes[1].set_yticks([0.5], [style.as_text(group_name)])
    if profiles is not None:
        _draw_heatmap(axes[2], values, order, codes, feature_names)
    axes[-1].set(xlim=(-0.5, n - 0.5), xticks=[], xlabel=f"{n:,} samples")
    if sample_names is not None:
        names = check_names(sample_names, "sample_names", n, "samples")
        if show_samples:
            axes[-1].set_xticks(range(n), [names[i] for i in order], rotation=90, fontsize=7)
    return figure


def _leaf_names(tree: Floats, labels: Any, profiles: Any) -> pd.Index | None:
    """A linkage has no names. Where the inputs' orders differ, the tree tells which is its own."""
    n, given = len(tree) + 1, row_names(profiles, labels)
    if not isinstance(labels, pd.Series) or labels.index.equals(given) or len(labels) != n:
        return given
    codes = [check_groups(labels, "labels", n, names)[0] for names in (labels.index, given)]
    own, other = (np.count_nonzero(np.diff(each[leaf_order(tree)])) for each in codes)
    # Labels that came with the tree lie in far fewer runs along it than shuffled ones.
    return labels.index if own < 0.8 * other else given


def _draw_branches(ax: Axes, tree: Floats, order: Ints, codes: Ints, colors: list[str]) -> None:
    n = len(order)
    children = tree[:, :2].astype(int)
    x = np.concatenate([np.argsort(order), np.empty(n - 1)])
    for node, (left, right) in enumerate(children.tolist(), n):
        x[node] = (x[left] + x[right]) / 2
    y = np.concatenate([np.zeros(n), tree[:, 2]])
    parent = np.empty(2 * n - 2, int)
    parent[children] = np.arange(n, 2 * n - 1)[:, None]
    owner, snipped = snip_branches(tree, codes)

    # A branch changes from its own colour to its parent's halfway up, where a snip would be.
    top, own_x = y[parent], x[:-1]
    # Ward's top merges would press all the others flat.
    is_top_heavy = y.max() > 10 * np.median(tree[:, 2]) > 0
    middle = ((np.sqrt(y[:-1]) + np.sqrt(top)) / 2) ** 2 if is_top_heavy else (y[:-1] + top) / 2
    lower = np.stack([own_x, y[:-1], own_x, middle], axis=1).reshape(-1, 2, 2)
    upper = np.stack([own_x, middle, own_x, top, x[parent], top], axis=1).reshape(-1, 3, 2)
    width = float(np.clip(12 / np.sqrt(n), 0.5, 1.3))
    for code, color in enumerate([style.GREY, *colors], TRUNK):
        # One broken line for each colour is written far faster than a line for each branch.
        pieces = (lower[owner[:-1] == code], upper[owner[parent] == code])
        gap = ((0, 0), (0, 1), (0, 0))
        points = np.vstack([np.pad(p, gap, constant_values=np.nan).reshape(-1, 2) for p in pieces])
        is_dense = n > _MOST_VECTOR_BRANCHES
        ax.plot(*points.T, color=color, linewidth=width, solid_capstyle="butt", rasterized=is_dense)
    cut = snipped[:-1]
    marker: dict[str, Any] = {"color": style.INK, "markeredgecolor": "white", "markersize": 8}
    # An empty line that is not clipped would claim the whole figure in the layout.
    ax.plot(own_x[cut], middle[cut], "X", label="Snip", clip_on=not cut.any(), **marker)

    style.get_axes(ax)
    ax.set(ylim=(0, 1.03 * y.max() or 1), ylabel="Height")
    if is_top_heavy:
        ax.set_yscale("function", functions=(lambda h: np.sqrt(np.maximum(h, 0)), np.square))
        ax.set_ylabel("Height (square-root scale)")
        ax.locator_params(axis="y", nbins=5)
    ax.spines["bottom"].set_visible(False)
    ax.tick_params(bottom=False)
    style.add_legend(ax, loc="lower right", bbox_to_anchor=(1, 1), borderpad=0, handletextpad=0)


def draw_class_bar(ax: Axes, codes: Ints, colors: list[str], names: list[str]) -> None:
    """A strip with one cell for each sample, and the name on each run that has room for it."""
    n = len(codes)
    starts = np.flatnonzero(np.diff(codes, prepend=-1))
    widths = np.diff(starts, append=n)
    ax.broken_barh(
        list(zip(starts - 0.5, widths, strict=True)),
        (0, 1),
        facecolors=[colors[code] for code in codes[starts]],
        edgecolor="white",
        linewidth=0.6 if widths.min() > n / 200 else 0,
        rasterized=len(starts) > _MOST_VECTOR_LEAVES,
    )
    for start, width, code in zip(starts, widths, codes[starts], strict=True):
        if width / n > 0.012 * len(names[code]):
            x, ink = start + (width - 1) / 2, style.ink_on(colors[code])
            ax.text(x, 0.45, names[code], color=ink, size=style.SMALL, ha="center", va="center")
    ax.set(xlim=(-0.5, n - 0.5), ylim=(0, 1), yticks=[])
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0, labelsize=style.SMALL)


def standardised(values: Floats) -> tuple[Any, Floats]:
    """Each feature's z-scores, with gaps masked, and its standard deviation."""
    masked = np.ma.masked_invalid(values)
    centred = masked - masked.mean(axis=0)
    is_constant = (masked.max(axis=0) == masked.min(axis=0)).filled(True)
    spread = np.where(is_constant, 0, np.sqrt((centred**2).mean(axis=0).filled(0)))
    return centred * np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0), spread


def pooled_columns(scores: Any) -> Floats:
    """Average neighbouring samples, masked gaps apart, where there are more of them than pixels."""
    n = len(scores)
    starts = np.linspace(0, n, min(n, _MOST_COLUMNS), endpoint=False).round().astype(int)
    counts = np.add.reduceat(~np.ma.getmaskarray(scores), starts, dtype=int)
    return np.add.reduceat(scores.filled(0), starts) / np.where(counts, counts, np.nan)


def _draw_heatmap(ax: Axes, values: Floats, order: Ints, codes: Ints, feature_names: Any) -> None:
    n, p = values.shape
    shown = np.arange(p)
    if p > _MOST_FEATURES:
        blocks = np.array_split(values, 1 + values.size // 500_000, axis=1)
        spread = np.concatenate([standardised(block)[1] for block in blocks])
        shown = np.argsort(-spread, kind="stable")[:_MOST_FEATURES]
    scores = standardised(values[:, shown])[0][order]

    # Rows go by the cluster in which they peak, from left to right.
    in_order = codes[order]
    clusters = in_order[np.sort(np.unique(in_order, return_index=True)[1])]
    means = np.array([scores[in_order == code].mean(axis=0).filled(0) for code in clusters])
    rows = np.lexsort((-means.max(axis=0), means.argmax(axis=0)))

    image = ax.imshow(
        pooled_columns(scores).T[rows],
        cmap=colormaps["RdBu_r"].with_extremes(bad=style.GREY),
        vmin=-COLOR_LIMIT,
        vmax=COLOR_LIMIT,
        aspect="auto",
        interpolation="nearest",
        extent=(-0.5, n - 0.5, len(rows) - 0.5, -0.5),
    )
    style.add_color_scale(ax, image, "z-score", ticks=[-2, 0, 2])

    which = f"{len(shown)} most variable of " if len(shown) < p else ""
    ax.set(yticks=[], ylabel=f"{which}{p:,} feature{'s' * (p > 1)}")
    if feature_names is not None:
        names = check_names(feature_names, "feature_names", p, "features")
        if p <= _MOST_NAMES:
            ax.set_yticks(range(p), [names[row] for row in rows], fontsize=7)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
