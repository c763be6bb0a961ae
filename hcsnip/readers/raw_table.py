"""A clinical table as it lies in its source, before its columns are given types."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import pandas as pd

from hcsnip.readers.cells import as_texts, is_missing_number
from hcsnip.readers.delimited import TextTable
from hcsnip.readers.geo import geo_annotation
from hcsnip.readers.layout import find_column, simplified
from hcsnip.readers.matrix import has_names
from hcsnip.readers.part import NUMBERED_ROWS, Part
from hcsnip.support.errors import InputError, some


@dataclass(frozen=True)
class RawTable:
    """A clinical table whose cells are still as typed, with any row names as first columns."""

    name: str
    cells: pd.DataFrame
    notes: list[str]
    stated_mark: str | None = None
    semicolons: bool = False
    flaws: tuple[str, ...] = ()  # about columns that were not asked for


def table_from_text(text: TextTable, wanted: Sequence[str], mark: str | None) -> RawTable:
    if text.is_geo:
        cells = geo_annotation(text.preamble, text.name)
    elif text.gct_sizes and text.gct_sizes[3]:
        cells = _gct_annotation(text, *text.gct_sizes[2:])
    else:
        for name in wanted:  # before reading on, in case this is the matrix
            find_column(text.header, name, text.name)
        cells = pd.DataFrame(text.rows(), columns=text.header, dtype=object)
    return RawTable(text.name, cells, text.notes(), mark, text.separator == ";")


def _gct_annotation(text: TextTable, n_columns: int, n_rows: int) -> pd.DataFrame:
    """GCT 1.3 describes its samples in the first rows, to the right of the features' columns."""
    rows = [["id", *text.header[1:]], *text.rows(n_rows)]
    cells = zip(*(row[n_columns + 1 :] for row in rows), strict=True)
    return pd.DataFrame(cells, columns=[row[0] for row in rows], dtype=object)


def table_from_part(
    part: Part, name: str, wanted: Sequence[str], notes: list[str], mark: str | None
) -> RawTable:
    for title, flaw in part.flaws.items():
        if simplified(title) in map(simplified, wanted):
            raise InputError(flaw)
    cells = _with_dates(_with_row_names(part.table))
    notes += [f"column {some(part.flaws)} has formulas without values"] * bool(part.flaws)
    return RawTable(name, cells, notes, mark, flaws=tuple(part.flaws.values()))


def _with_row_names(frame: pd.DataFrame) -> pd.DataFrame:
    cells = frame.set_axis(as_texts(frame.columns), axis=1).reset_index(drop=True)
    if frame.index.name == NUMBERED_ROWS:  # last, so that they displace no first column of names
        cells.insert(cells.shape[1], NUMBERED_ROWS, as_texts(frame.index), allow_duplicates=True)
    elif has_names(frame.index):
        for level, title in enumerate(as_texts(frame.index.names)):
            names = as_texts(frame.index.get_level_values(level))
            cells.insert(level, "" if title in cells else title, names, allow_duplicates=True)
    return cells


def _with_dates(cells: pd.DataFrame) -> pd.DataFrame:
    """Dates and durations that come as Python objects, or with a time zone, as NumPy's types."""
    for at, (_, column) in enumerate(cells.items()):
        if isinstance(column.dtype, pd.DatetimeTZDtype):
            cells.isetitem(at, column.dt.tz_localize(None))
        elif column.dtype == object and any(isinstance(c, date | timedelta) for c in column):
            filled = column.mask([is_missing_number(text) for text in as_texts(column)], None)
            if all(isinstance(c, date) and not getattr(c, "tzinfo", 0) for c in filled.dropna()):
                cells.isetitem(at, filled.astype("datetime64[us]"))
            elif all(isinstance(c, timedelta) for c in filled.dropna()):
                cells.isetitem(at, pd.to_timedelta(filled))
    return cells
