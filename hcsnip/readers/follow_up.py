"""Each record's outcome, from durations or dates, in one column or two, on one row or several."""

import re
from typing import Any, NamedTuple

import numpy as np

from hcsnip.readers.dates import (
    holds_dates,
    holds_excel_days,
    which_are_dates,
)
from hcsnip.readers.layout import find_column
from hcsnip.readers.outcomes import read_events
from hcsnip.readers.raw_table import RawTable
from hcsnip.readers.records import Records
from hcsnip.readers.tables import as_names
from hcsnip.readers.time_columns import OutcomeColumns, read_times
from hcsnip.support.errors import InputError, option, some
from hcsnip.support.types import Floats, Ints

DISAGREEING_ROWS = "duplicate clinical rows that disagree"
_EVENT_TITLE = re.compile(r"death|dead|died|deceas|dod|dth|event|relaps|recur|progress", re.I)


class FollowUp(NamedTuple):
    """By record: `time`, `event` (NaN if unknown), the `flaw` that makes them unusable, and the
    `presumed` event, which the filled time column suggests where the status is blank. By row:
    `visit`, which orders the rows of a record.
    """

    time: Floats
    event: Floats
    flaw: Any
    presumed: Floats
    visit: Floats
    notes: list[str]
    unit: str | None = None

    def take(self, records: Ints) -> "FollowUp":
        time, event, flaw, presumed = (values[records] for values in self[:4])
        return self._replace(time=time, event=event, flaw=flaw, presumed=presumed)


def read_follow_up(named: OutcomeColumns, table: RawTable, records: Records) -> FollowUp:
    def at(name: str) -> int:
        return find_column(table.cells.columns, name, table.name)

    if len(set(map(at, named.names))) < len(named.names):
        raise InputError(f"time and event must be different columns; got {some(named.names)}.")
    titles, event, notes = list(named.ends), named.event, list[str]()
    is_event_date = False
    if event is not None and named.event_value is None:
        stated = table.cells.iloc[:, at(event)]
        is_event_date = holds_dates(stated) or (holds_excel_days(stated) and stated.nunique() > 2)
    if event is not None and is_event_date and named.start is not None:
        titles = [*titles, event]
    positions = [at(name) for name in [*titles, *as_names(named.start)]]
    ends, unit = read_times(named, table, records, positions, notes)
    ends = [np.where(np.isfinite(end), end, np.nan) for end in ends]
    start = np.zeros(len(records.rows)) if named.start is None else ends.pop()
    if len(ends) == 3:
        ends, titles = [np.fmax(*ends[:2]), ends[2]], [" or ".join(titles[:2]), titles[2]]

    if event is None or is_event_date:
        event = event or titles[_dated_event(ends, titles)]
        column = records.cells.iloc[:, at(event)]
        if event in titles:
            has_date = np.isfinite(ends[titles.index(event)])
        else:
            has_date = which_are_dates(column, table.name)
        # A later visit without the date does not deny the event.
        status = records.spread(records.any(has_date)).astype(float)
        notes.append(f"Event: a date in {event!r}; censored: none there.")
    else:
        column, whole = (cells.iloc[:, at(event)] for cells in (records.cells, table.cells))
        status, note = read_events(column, whole, named.event_value, table.name)
        notes.append(note)
    if event in titles:
        first: int | None = titles.index(event)
    else:
        first = _event_time_column(ends, titles, records, status) if len(ends) == 2 else None
    if first is not None:
        notes.append(f"Time: {titles[first]!r} for events, otherwise {titles[1 - first]!r}.")
    elif len(ends) == 2:
        ends = [_either(ends, records.spread(records.highest(status)))]
        notes.append(f"Time: {titles[0]!r} or {titles[1]!r}, the later where both are filled.")
    found = _by_record(records, status, start, ends, first, notes)
    if named.start is not None and (found.time < 0).sum() > max(2, len(found.time) / 10):
        raise InputError(
            f"In {table.name}, {some(titles)} lies before {named.start!r} for "
            f"{(found.time < 0).sum():,} of {len(found.time):,} patients. Check the columns, "
            f"and the order of day and month ({option('date_order')})."
        )
    return found._replace(unit=unit)


def _dated_event(ends: list[Floats], titles: list[str]) -> int:
    """With no status: which of two dates is the event's. It is rarer, and never the earlier."""
    said = [bool(_EVENT_TITLE.search(title)) for title in titles]
    for i, (own, other) in enumerate([ends, ends[::-1]]):
        filled = np.isfinite(own)
        is_rarer = 0 < filled.sum() < np.isfinite(other).sum()
        if said[i] > said[1 - i] or (
            said[0] == said[1] and is_rarer and (own >= other)[filled].mean() >= 0.9
        ):
            return i
    raise InputError(
        f"It is unclear which of {some(titles)} is the date of the event. Give that one, or a "
        f"column of statuses, with {option('event')}."
    )


def _event_time_column(
    ends: list[Floats], titles: list[str], records: Records, status: Floats
) -> int | None:
    """The column that censored patients lack; or None if both hold the same follow-up."""
    times, events = [records.highest(end) for end in ends], records.highest(status)

    def filled(time: Floats, code: int) -> float:
        return float(np.isfinite(time[events == code]).sum() / max((events == code).sum(), 1))

    both, same = np.isfinite(times).all(axis=0), times[0] == times[1]
    twice = both & (events == 0)
    if twice.sum() > (events == 0).sum() / 10 and same[twice].mean() >= 0.5:
        # A complete column that often differs from the other may be that of another endpoint.
        is_complete = np.isfinite(times)[:, np.isfinite(times).any(axis=0)].all(axis=1).any()
        if not is_complete or same[both].mean() >= 0.9:
            return None
    contrast = [filled(time, 1) - filled(time, 0) for time in times]
    best = int(np.argmax(contrast))
    if contrast[0] == contrast[1] or filled(times[best], 0) >= 0.5:
        raise InputError(
            f"Neither of {some(titles)} is filled for events alone, so it is unclear which is the "
            "time of the event and which the last follow-up. Give one column of times."
        )
    return best


def _either(ends: list[Floats], events: Floats) -> Floats:
    """The later time. If one column often falls short of deaths, it cannot date a death alone."""
    time: Floats = np.fmax(*ends)
    died = (events == 1) & np.isfinite(ends).all(axis=0)
    for own, other in (ends, ends[::-1]):
        if (own < other)[died].sum() > died.sum() / 5:
            time[(events == 1) & np.isnan(other)] = np.nan
    return time


def _by_record(
    records: Records,
    status: Floats,
    start: Floats,
    ends: list[Floats],
    first: int | None,
    notes: list[str],
) -> FollowUp:
    """The event's time if any row has an event, and otherwise that of the latest contact."""
    event = records.highest(status)
    if first is None:
        contact = ends[0]
        # With no other status in sight, the time may stand on a row that lacks the status.
        alone = ~records.any((status == 0) | ((status == 1) & np.isfinite(contact)))
        is_event_row = (status == 1) | records.spread(alone & (event == 1))
        at_event = np.where(is_event_row, contact, np.nan)
    else:
        at_event, contact = ends[first], ends[1 - first]
    event_rows, start_rows = (records.primary_first(np.isfinite(v)) for v in (at_event, start))
    event_time, last_contact = records.lowest(at_event, event_rows), records.highest(contact)
    end = np.where(event == 1, event_time, last_contact)
    time = end - records.lowest(start, start_rows)
    seen_alive = records.highest(contact, (status == 0) & records.is_primary)
    # A status that survivors have on an early row only is the patient's, and dates nothing.
    lags = (records.highest(contact, status == 0) < last_contact)[event == 0]
    if first is None and 2 * lags.sum() > max(2, (records.sizes[event == 0] > 1).sum()):
        seen_alive = last_contact
    # Starts that move on with their ends are intervals between visits, not rival diagnoses.
    two_starts = records.differ(start, start_rows) & ~records.differ(np.fmax(contact, at_event))
    has_time = np.isfinite(event_time) | np.isfinite(last_contact)
    flaws = {
        "no outcome": np.isnan(event) & ~has_time,
        "no event status": np.isnan(event),
        DISAGREEING_ROWS: records.differ(at_event, event_rows)
        | ((event == 1) & (seen_alive > event_time))
        | two_starts,
        "censored, yet with a time of event": (event == 0)
        & np.isfinite(event_time)
        & (event_time != last_contact),
        "no follow-up time": np.isnan(time),
        "negative time": time < 0,
    }
    flaw = np.select(list(flaws.values()), list(flaws), "").astype(object)
    suggested = np.where(has_time & (first is not None), np.isfinite(event_time), np.nan)
    visit = np.nan_to_num(np.where(np.isfinite(contact), contact, at_event), nan=-1.0)
    visit[status == 1] += np.ptp(visit) + 1  # an event comes last
    return FollowUp(time, event, flaw, np.where(np.isnan(event), suggested, event), visit, notes)
