"""The columns that the caller named for the outcome, and their times or dates as numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hcsnip.readers.cells import decimal_mark
from hcsnip.readers.dates import (
    are_packed_dates,
    holds_dates,
    holds_excel_days,
    may_be_dates,
    read_dates,
)
from hcsnip.readers.raw_table import RawTable
from hcsnip.readers.records import Records
from hcsnip.readers.tables import as_names, table_mark, to_numbers
from hcsnip.support.errors import InputError, option, some
from hcsnip.support.types import Floats


@dataclass(frozen=True)
class OutcomeColumns:
    """The columns that the caller named. Follow-up runs from `start`, or 0, to one of `ends`."""

    ends: list[str]
    event: str | None
    start: str | None
    event_value: Any
    date_order: str | None
    must_be_dates: bool

    @property
    def names(self) -> list[str]:
        return [*self.ends, *as_names(self.event), *as_names(self.start)]


def outcome_columns(
    time: Any, event: Any, start: Any, end: Any, event_value: Any, date_order: str | None
) -> OutcomeColumns:
    times, ends = as_names(time), as_names(end)
    if bool(times) == bool(ends) or (ends and start is None):
        raise InputError(
            f"Name the column of follow-up times with {option('time')}; or, for dates, give "
            f"{option('start')} and {option('end')} instead."
        )
    if len(times + ends) > 2:
        given = "time" if times else "end"
        raise InputError(
            f"{given} must name one column or two; got {some(times + ends)}. If each visit has a "
            "column, add one with the latest of them, or give each visit a row."
        )
    for name, value in {"event": event, "start": start}.items():
        if len(as_names(value)) > 1:
            raise InputError(f"{name} must name one column; got {some(value)}.")
    event, start = (next(iter(as_names(value)), None) for value in (event, start))
    if event is None and (start is None or len(times + ends) == 1):
        raise InputError(f"Name the column of event statuses with {option('event')}.")
    if event in ends and len(ends) == 2:  # the date of death, given in both roles
        ends.remove(event)
    is_dated = start is not None and bool(times)
    return OutcomeColumns(times + ends, event, start, event_value, date_order, is_dated)


def read_times(
    named: OutcomeColumns, table: RawTable, records: Records, positions: list[int], notes: list[str]
) -> tuple[list[Floats], str | None]:
    """The columns as numbers, and their unit if it shows. All of them are dates, or none."""
    columns = [records.cells.iloc[:, at] for at in positions]
    whole = [table.cells.iloc[:, at] for at in positions]
    dated = [column.name for column in whole if holds_dates(column)]
    remedy = (
        f"Give the date on which follow-up starts with {option('start')}, and the date of the "
        f"event or last contact with {option('end')}."
    )
    if dated and named.start is None:
        raise InputError(
            f"Column {some(dated)} of {table.name} holds dates, not lengths of follow-up. {remedy}"
        )
    if dated or (named.start is not None and all(map(holds_excel_days, whole))):
        days, told = read_dates(columns, whole, named.date_order, table.name)
        notes += [*told, f"Follow-up is counted in days from {named.start!r}."]
        return days, "days"
    if named.must_be_dates:
        raise InputError(
            f"{option('start')} goes with dates, but {some(named.ends)} of {table.name} holds "
            f"numbers. Delayed entry is not supported. For a length of follow-up, leave out "
            f"{option('start')}; to subtract one number from another, give {option('end')}."
        )
    mark = table_mark(table) if any(map(_needs_a_mark, columns)) else None
    times = [to_numbers(table, column, mark) for column in columns]
    if named.start is not None:
        if are_packed_dates(np.concatenate(times)):
            raise InputError(
                f"Column {named.start!r} of {table.name} holds dates without separators, such as "
                f"{np.nanmax(times[-1]):.0f}. Write them, and the end dates, as YYYY-MM-DD."
            )
        notes.append(f"Follow-up is counted from {named.start!r}, in that column's unit.")
    elif kind := may_be_dates(np.concatenate(times)):
        raise InputError(
            f"Column {some(named.ends)} of {table.name} holds {kind}, such as "
            f"{np.nanmax(times):.10g}, not lengths of follow-up. {remedy}"
        )
    return times, "days" if whole[0].dtype.kind == "m" else None


def _needs_a_mark(column: pd.Series) -> bool:
    """Whether the rest of the table must show what a mark means, as in 1,234."""
    marked = [c for c in column.tolist() if isinstance(c, str) and ("," in c or "." in c)]
    return bool(marked) and decimal_mark(marked) is None
