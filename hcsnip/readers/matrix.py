"""A matrix as it lies in its source, before it is known which axis holds the samples."""

from dataclasses import dataclass, field
from itertools import takewhile

import numpy as np
import pandas as pd

from hcsnip.readers.cells import (
    as_text,
    as_texts,
    decimal_mark,
    is_number_like,
    is_wordy,
    not_a_number,
    to_number,
    unproven_mark,
)
from hcsnip.readers.layout import HEAD_ROWS, Row, is_untitled, label_columns
from hcsnip.support.checks import names_of
from hcsnip.support.errors import InputError
from hcsnip.support.types import Bools, Floats


@dataclass(frozen=True)
class Label:
    """A column of names or annotation. The index of a DataFrame has position -1."""

    title: str
    position: int
    cells: Row

    @property
    def is_varied(self) -> bool:
        """Whether the cells could be names, unlike those of a batch or a sex."""
        filled = [cell for cell in self.cells if cell]
        return 4 * len(set(filled)) >= len(filled)

    @property
    def may_be_row_numbers(self) -> bool:
        return is_untitled(self.title) and all(cell.isdecimal() for cell in self.cells)

    @property
    def is_counter(self) -> bool:
        """Whether these are the row numbers that R and pandas write, with none left out."""
        counts = ([str(i + start) for i in range(len(self.cells))] for start in (0, 1))
        return (is_untitled(self.title) or self.title == "X") and self.cells in counts


@dataclass
class Matrix:
    name: str
    values: Floats
    header: Row
    labels: list[Label]
    samples_in_rows: bool | None = None
    notes: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    has_header: bool = True
    from_maf: bool = False
    names_all_sequenced: bool = False

    def __post_init__(self) -> None:
        if not self.values.size and not self.from_maf:  # a patient may have no mutation
            raise InputError(
                f"{self.name} holds no matrix of numbers. Are the profiles and the clinical table "
                "given in the right order?"
            )


def subheading_cautions(count: int) -> list[str]:
    return [f"{count} row(s) without numbers below the header set aside"] * bool(count)


def has_names(axis: pd.Index) -> bool:
    return names_of(axis) is not None or axis.name is not None


def split_head(header: Row, rows: list[Row], *, has_index: bool = False) -> tuple[int, list[int]]:
    """How many rows, such as units or classes, precede the numbers; and the label columns."""
    first = next((i for i, row in enumerate(rows) if any(map(is_number_like, row[1:]))), 0)
    labels = label_columns(header, rows[first:], has_index=has_index)
    is_label = set(labels)

    def is_subheading(row: Row) -> bool:
        """A named row of missing values is an empty feature or sample, and stays."""
        unnamed = not has_index and not any(row[i] for i in labels)
        return unnamed or is_wordy(cell for i, cell in enumerate(row) if i not in is_label)

    return len(list(takewhile(is_subheading, rows[:first]))), labels


def matrix_from_frame(frame: pd.DataFrame, name: str, decimal: str | None) -> Matrix:
    if frame.empty:
        raise InputError(f"{name} is empty.")
    if frame.columns.nlevels > 1:
        raise InputError(f"{name} has {frame.columns.nlevels} levels of column names; keep one.")
    header = as_texts(frame.columns)
    has_index = has_names(frame.index)
    is_text = np.array([dtype.kind not in "fiub" for dtype in frame.dtypes])

    # Typed columns past the first few can only be measurements.
    is_flag = np.array([dtype.kind == "b" for dtype in frame.dtypes])
    judged = np.flatnonzero(is_text | ((np.arange(len(header)) < 12) & ~is_flag))
    head = frame.iloc[: max(12, min(HEAD_ROWS, 100_000 // (len(judged) + 1))), judged]
    rows = [as_texts(row) for row in head.to_numpy(object)]
    skipped, among_judged = split_head([header[i] for i in judged], rows, has_index=has_index)
    skipped *= bool(is_text.all())
    found, frame = judged[among_judged], frame.iloc[skipped:]
    labels = [Label(header[i], int(i), as_texts(frame.iloc[:, i])) for i in found]
    if has_index:
        levels = [frame.index.get_level_values(i) for i in range(frame.index.nlevels)]
        labels[:0] = [Label(as_text(level.name), -1, as_texts(level)) for level in levels]

    kept = np.setdiff1d(np.arange(len(header)), found)
    data = frame.iloc[:, kept] if len(found) else frame
    return Matrix(
        name,
        _numbers(data, is_text[kept], name, decimal),
        [header[i] for i in kept],
        labels,
        cautions=subheading_cautions(skipped),
        has_header=has_names(frame.columns),
    )


def _numbers(data: pd.DataFrame, is_text: Bools, name: str, decimal: str | None) -> Floats:
    if not is_text.any():
        return data.to_numpy(float, na_value=np.nan)
    untyped = data.loc[:, is_text]
    cells = untyped.to_numpy(object).ravel()
    mark = decimal_mark(cells) or unproven_mark(cells, name, decimal, False)
    parsed = [to_number(cell, mark) for cell in cells]
    if None in parsed:
        row, column = divmod(parsed.index(None), untyped.shape[1])
        where = f"Row {row + 1} below the header of {name}, column {untyped.columns[column]!r},"
        raise not_a_number(untyped.iat[row, column], where)
    values = np.empty(data.shape)
    values[:, is_text] = np.array(parsed, float).reshape(untyped.shape)
    values[:, ~is_text] = data.loc[:, ~is_text].to_numpy(float, na_value=np.nan)
    return values
