"""What a report is made of. All text is plain: the template escapes it, so names stay names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd
from matplotlib.figure import Figure


@dataclass(frozen=True)
class Text:
    """A paragraph. A caution is boxed, a note is small, and a heading opens a subsection."""

    text: str
    style: Literal["plain", "strong", "caution", "note", "heading"] = "plain"


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    """`data` is written to `name`.csv, without its index. The page prints `shown`, if any.

    `shown` maps each heading to its cells, as text. The first `n_labels` columns are words, and
    the rest numbers. `colors` puts a swatch before each row.
    """

    name: str
    data: pd.DataFrame
    shown: Mapping[str, Any] = field(default_factory=dict)
    title: str = ""
    caption: str = ""
    n_labels: int = 1
    colors: Sequence[str] = ()

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*self.shown.values(), strict=True))


@dataclass(frozen=True)
class Picture:
    """A figure, which is also written to figures/`name`.pdf and .svg."""

    name: str
    figure: Figure
    title: str
    caption: str = ""


Block = Text | Bullets | Table | Picture


@dataclass(frozen=True)
class Section:
    """`blocks` are printed in order, `numbers` join summary.json and `methods` the last section.

    A section with nothing to print gets no heading.
    """

    title: str
    blocks: Sequence[Block] = ()
    numbers: Mapping[str, Any] = field(default_factory=dict)
    methods: str = ""

    @property
    def is_printed(self) -> bool:
        return any(not isinstance(block, Table) or block.shown for block in self.blocks)


@dataclass(frozen=True)
class KeyNumber:
    """A number in large type under the finding; `name` is its anchor in the page."""

    name: str
    value: str
    meaning: str


@dataclass(frozen=True)
class Headline:
    """What the page opens with. `methods` opens the methods, and `numbers` summary.json."""

    finding: str
    evidence: str
    is_positive: bool
    key_numbers: Sequence[KeyNumber]
    source: str
    cautions: Sequence[str] = ()
    numbers: Mapping[str, Any] = field(default_factory=dict)
    methods: str = ""
