"""The look that all figures share. It is set on each figure, never in matplotlib's rcParams."""

from collections.abc import Iterable
from io import BytesIO
from numbers import Real
from typing import Any, cast

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure

# Okabe and Ito's colour-blind-safe set, then four of Paul Tol's muted scheme.
PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"),
    *("#332288", "#DDCC77", "#882255", "#999933"),
)
INK, GREY, PALE = "#222222", "#777777", "#C8C8C8"
ACCENT = "#D55E00"
SMALL = 8.5  # points: tick labels, legends and notes


class PlotFigure(Figure):
    """A figure that pyplot does not track, so it needs no display and no closing."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        kwargs.setdefault("dpi", 200)
        # Journals refuse matplotlib's default Type 3 fonts.
        with rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> bytes:
        image = BytesIO()
        self.savefig(image, format="png", dpi=110)
        return image.getvalue()


def new_figure(size: tuple[float, float] = (5.6, 3.8)) -> Figure:
    return PlotFigure(figsize=size, layout="constrained")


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


def as_text(value: object, most: int | None = None) -> str:
    """A user's text as a label that is never read as a formula, cut to `most` characters."""
    text = "".join(c if c.isprintable() or c == "\n" else " " for c in str(value))
    if most is not None and len(text) > most:
        # Identifiers often differ only at the end.
        text = f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"
    return text.replace("$", r"\$")


def cluster_color(cluster: int) -> str:
    """The colour of cluster 1, 2, … Past ten, the hues return lighter and darker in turn."""
    turn, position = divmod(cluster - 1, len(PALETTE))
    if turn <= 0:
        return PALETTE[position] if turn == 0 else GREY
    towards, kept = turn % 2, 0.55 ** ((turn + 1) // 2)
    red, green, blue = (kept * c + (1 - kept) * towards for c in to_rgb(PALETTE[position]))
    return to_hex((red, green, blue))


def are_cluster_numbers(groups: Iterable[Any]) -> bool:
    return all(isinstance(g, Real) and g is not True and g % 1 == 0 and not g < 1 for g in groups)


def group_colors(groups: Iterable[Any]) -> list[str]:
    """Cluster numbers keep their own colours; other groups take the palette in order."""
    levels = list(groups)
    numbers = levels if are_cluster_numbers(levels) else range(1, len(levels) + 1)
    return [cluster_color(int(number)) for number in numbers]


def group_names(groups: Iterable[Any], prefix: str = "Cluster ") -> list[str]:
    levels = list(groups)
    if are_cluster_numbers(levels):
        return [f"{prefix}{int(level)}" for level in levels]
    return [as_text(level, 32) for level in levels]
