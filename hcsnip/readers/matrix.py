"""A matrix as it lies in its source, before it is known which axis holds the samples."""

from dataclasses import dataclass, field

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
from hcsnip.readers.layout import HEAD_ROWS, Row, label_columns
from hcsnip.support.checks import names_of
from hcsnip.support.errors import InputError
from hcsnip.support.types import Floats


@dataclass(frozen=True)
class Label:
    """A column of names or annotation. The index of a DataFrame has position -1."""

    title: str
    position: int
    cells: Row


@dataclass
class Matrix:
    name: str
    values: Floats
    header: Row
    labels: list[Label]
    samples_in_rows: bool | None = None
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not self.values.size:
            raise InputError(
                f"{self.name} holds no matrix of numbers. Are the profiles and the clinical table "
                "given in the right order?"
            )


def subheadings(rows: list[Row]) -> int:
    """How many rows of words, such as units or classes, lie between the header and the numbers."""
    for count, row in enumerate(rows):
        if any(map(is_number_like, row[1:])) or not is_wordy(row[len(row) // 2 :]):
            return count
    return 0


def matrix_from_frame(frame: pd.DataFrame, name: str, decimal: str | None) -> Matrix:
    if frame.empty:
        raise InputError(f"{name} is empty.")
    if frame.columns.nlevels > 1:
        raise InputError(f"{name} has {frame.columns.nlevels} levels of column names; keep one.")
    header = as_texts(frame.columns)
    has_index = names_of(frame.index) is not None
    is_text = np.array([dtype.kind not in "fiub" for dtype in frame.dtypes])
    notes = []
    if is_text.all():
        skipped = subheadings([as_texts(row) for row in frame.iloc[:12].to_numpy()])
        frame = frame.iloc[skipped:]
        notes += [f"{skipped} row(s) of text below the header set aside"] * bool(skipped)

    # Typed columns past the first few can only be measurements.
    is_flag = np.array([dtype.kind == "b" for dtype in frame.dtypes])
    judged = np.flatnonzero(is_text | ((np.arange(len(header)) < 12) & ~is_flag))
    head = frame.iloc[: max(12, min(HEAD_ROWS, 100_000 // (len(judged) + 1))), judged]
    rows = [as_texts(row) for row in head.to_numpy(object)]
    found = judged[label_columns([header[i] for i in judged], rows, has_index=has_index)]
    labels = [Label(header[i], int(i), as_texts(frame.iloc[:, i])) for i in found]
    if has_index:
        levels = [frame.index.get_level_values(i) for i in range(frame.index.nlevels)]
        labels[:0] = [Label(as_text(level.name), -1, as_texts(level)) for level in levels]

    kept = np.setdiff1d(np.arange(len(header)), found)
    data = frame.iloc[:, kept] if len(found) else frame
    if is_text[kept].any():
        values = _parse(data, name, decimal)
    else:
        values = data.to_numpy(float, na_value=np.nan)
    return Matrix(name, values, [header[i] for i in kept], labels, notes=notes)


def _parse(data: pd.DataFrame, name: str, decimal: str | None) -> Floats:
    cells = data.to_numpy(object).ravel()
    mark = decimal_mark(cells) or unproven_mark(cells, name, decimal, False)
    values = [to_number(cell, mark) for cell in cells]
    if None in values:
        row, column = divmod(values.index(None), data.shape[1])
        where = f"Row {row + 1} below the header of {name}, column {data.columns[column]!r},"
        raise not_a_number(data.iat[row, column], where)
    return np.reshape(np.array(values, float), data.shape)
