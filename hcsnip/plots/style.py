"""The look that all figures share. It is set on each figure, never in matplotlib's rcParams."""

from collections.abc import Iterable
from io import BytesIO
from numbers import Real
from typing import Any, cast

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.ticker import LogLocator, NullLocator

from hcsnip.support.types import Floats

# Okabe and Ito's colour-blind-safe set, then four of Paul Tol's muted scheme.
PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"),
    *("#332288", "#DDCC77", "#882255", "#999933"),
)
# Arms and risk groups must not look like clusters 1, 2 and 3.
OTHER_GROUPS = ("#332288", "#44AA99", "#CC6677", "#117733", "#88CCEE", "#AA4499")
INK, GREY, PALE = "#222222", "#777777", "#C8C8C8"
ACCENT = "#D55E00"
SMALL = 8.5  # points: tick labels, legends and notes


class PlotFigure(Figure):
    """A figure that pyplot does not track, so it needs no display and no closing."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        kwargs.setdefault("dpi", 200)
        # Journals refuse matplotlib's default Type 3 fonts, and want text that can be edited.
        with rc_context({"pdf.fonttype": 42, "ps.fonttype": 42, "svg.fonttype": "none"}):
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> bytes:
        image = BytesIO()
        self.savefig(image, format="png", dpi=110)
        return image.getvalue()


def new_figure(size: tuple[float, float] = (5.6, 3.8)) -> Figure:
    return PlotFigure(figsize=size, layout="constrained")


def drop_layout(figure: Figure) -> None:
    """Leave the figure without a layout engine, whatever the user's rcParams ask for."""
    with rc_context({"figure.autolayout": False, "figure.constrained_layout.use": False}):
        figure.set_layout_engine(None)


def fix_layout(figure: Figure) -> None:
    """Find the layout once. A figure with a layout engine is drawn twice for each file."""
    engine = figure.get_layout_engine()
    if engine is not None:
        drop_layout(figure)
        # One pass is enough for one panel, where the constrained layout takes two.
        (TightLayoutEngine(pad=0.5) if len(figure.axes) == 1 else engine).execute(figure)


def new_panels(count: int) -> tuple[Figure, list[Axes]]:
    """A figure with `count` axes in a row."""
    figure = new_figure((4.4 * count, 3.5))
    return figure, list(figure.subplots(1, count, squeeze=False)[0])


def get_axes(ax: Axes | None, size: tuple[float, float] = (5.6, 3.8)) -> tuple[Figure, Axes]:
    """The caller's axes, or those of a new figure of `size` inches, in the house style."""
    if ax is None:
        ax = new_figure(size).add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[:].set_color(GREY)
    ax.tick_params(which="both", color=GREY, labelcolor=INK, labelsize=SMALL)
    return cast(Figure, ax.figure.figure), ax


def add_legend(ax: Axes, *args: Any, **options: Any) -> None:
    ax.legend(*args, **{"frameon": False, "fontsize": SMALL, **options})


def add_color_scale(ax: Axes, image: Any, label: str, **options: Any) -> None:
    scale = ax.figure.colorbar(image, ax.inset_axes((1.015, 0.15, 0.018, 0.7)), **options)
    scale.set_label(label, size=SMALL)
    scale.ax.tick_params(labelsize=SMALL)
    scale.ax.spines[:].set_visible(False)
    scale.minorticks_off()


def add_note(ax: Axes, text: str) -> None:
    """Say, above the right corner, what the figure leaves out."""
    ax.set_title(text, loc="right", fontsize=SMALL, color=GREY)


def add_margin_text(ax: Axes, text: str, y: float, points: float, **font: Any) -> None:
    """Write at height `y`, `points` to the right of the axes, however the layout resizes them."""
    place: dict[str, Any] = {"xycoords": ax.get_yaxis_transform(), "textcoords": "offset points"}
    ax.annotate(text, (1, y), xytext=(points, 0), va="center", size=SMALL, **place, **font)


def padded_range(values: Floats, share: float = 0.04) -> tuple[float, float]:
    """Axis limits around finite values, which may be none or all equal."""
    low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 1.0)
    size = max(abs(low), abs(high))
    margin = share * (high - low if high - low > 1e-9 * size else size or 1.0)
    return low - margin, high + margin


def use_ratio_axis(ax: Axes, low: float, high: float) -> None:
    """A logarithmic x axis with plain numbers, and a line at 1."""
    ax.set(xscale="log", xlim=(low, high))
    steps = (1, 2, 5) if high / low < 300 else (1,)
    ax.xaxis.set_major_locator(LogLocator(subs=steps, numticks=20))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_locator(NullLocator())
    ax.axvline(1, color=GREY, linewidth=0.8, linestyle="--", zorder=1)


def as_text(value: object, most: int | None = None) -> str:
    """A user's text as a label that is never read as a formula, cut to `most` characters."""
    text = "".join(c if c.isprintable() or c == "\n" else " " for c in str(value))
    if most is not None and len(text) > most:
        # Identifiers often differ only at the end.
        text = f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"
    return text.replace("$", r"\$")


def cluster_color(cluster: int) -> str:
    """The colour of cluster 1, 2, … Past ten, the hues return darker and lighter in turn.

    Parameters
    ----------
    cluster : int
        The cluster's number. Numbers below 1 get grey.

    Returns
    -------
    str
        The colour that the cluster has in every figure, as a hex code.

    Examples
    --------
    >>> cluster_color(1) != cluster_color(2)
    True
    """
    turn, position = divmod(cluster - 1, len(PALETTE))
    if turn <= 0:
        return PALETTE[position] if turn == 0 else GREY
    towards, kept = 1 - turn % 2, 0.55 ** ((turn + 1) // 2)
    red, green, blue = (kept * c + (1 - kept) * towards for c in to_rgb(PALETTE[position]))
    return to_hex((red, green, blue))


def ink_on(color: str) -> str:
    """The colour of text that can be read on `color`."""
    red, green, blue = to_rgb(color)
    return "white" if 0.3 * red + 0.59 * green + 0.11 * blue < 0.55 else INK


def are_cluster_numbers(groups: Iterable[Any]) -> bool:
    return all(isinstance(g, Real) and g is not True and g % 1 == 0 and not g < 1 for g in groups)


def group_colors(groups: Iterable[Any]) -> list[str]:
    """Cluster numbers keep their own colours; other groups take colours in order."""
    levels = list(groups)
    if not are_cluster_numbers(levels) and len(levels) <= len(OTHER_GROUPS):
        return list(OTHER_GROUPS[: len(levels)])
    numbers = levels if are_cluster_numbers(levels) else range(1, len(levels) + 1)
    return [cluster_color(int(number)) for number in numbers]


def group_names(groups: Iterable[Any], prefix: str = "Cluster ", most: int = 32) -> list[str]:
    levels = list(groups)
    if are_cluster_numbers(levels):
        return [f"{prefix}{int(level)}" for level in levels]
    return [as_text(level, most) for level in levels]
