"""Profiles with a survival outcome for each sample."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd

from hcsnip.readers.join import Join, Joined, open_sources
from hcsnip.readers.layout import simplified
from hcsnip.readers.options import JoinOptions, takes
from hcsnip.readers.outcomes import event_time_column, read_events
from hcsnip.readers.sources import Readable
from hcsnip.readers.tables import as_names, table_mark, to_numbers
from hcsnip.support.errors import InputError, option, some


@dataclass(frozen=True, repr=False, eq=False)
class Cohort(Joined):
    """A cohort ready for `SurvivalSnipper.fit(cohort.X, cohort.y)`.

    Attributes
    ----------
    X : samples × features, floats, indexed by the sample names of the profiles.
    y : `time` and `event` for the same samples.
    clinical : their rows of the clinical table.
    excluded : `sample` and `reason` for every profile left out.
    notes : sentences on how the files were read.
    """

    y: pd.DataFrame

    def _headline(self) -> str:
        return f"{super()._headline()}, {self.y['event'].sum():,} events"


@takes(JoinOptions)
def read_cohort(
    profiles: Readable,
    clinical: Readable | None = None,
    *,
    time: str | Sequence[str],
    event: str,
    event_value: Any = None,
    columns: str | Sequence[str] = (),
    **options: Unpack[JoinOptions],
) -> Cohort:
    """Read a profile matrix and a clinical table, and join them by identifier.

    Parameters
    ----------
    profiles, clinical : path, DataFrame or AnnData
        `clinical` may be left out if `profiles` carries it, as an ExpressionSet, AnnData, GEO
        series matrix, workbook or R file can.
    time : str, or two
        The column of follow-up times; or those of the event and the last follow-up, in any order.
    event : str
        The column of statuses.
    event_value : value or list, optional
        The status that marks an event, where it is not evident. All others are censored.
    columns : list of str
        Further columns that the analysis needs. Samples that lack one are left out, and each is in
        `Cohort.clinical` under the spelling given here.
    **options
    """
    times, others = as_names(time), as_names(columns)
    if len(times) not in (1, 2):
        raise InputError(f"time must name one column or two; got {some(times) or 'none'}.")
    sources = open_sources(profiles, clinical, options)
    if clinical is None and not sources[0].may_carry_table():
        raise InputError(f"{sources[0].name} carries no clinical table: give one after it.")
    join = Join(*sources, [*times, event, *others], options, per_patient=True)
    if len({join.column(name) for name in [*times, event]}) <= len(times):
        raise InputError(f"time and event must be different columns; got {some([*times, event])}.")
    join.refuse_as_features([*times, event])
    join.check_any_left()
    outcome = _read_outcome(join, times, event, event_value)
    X, table, excluded = join.finish(others)
    y = outcome.loc[X.index].astype({"event": bool})
    _check_both_kinds_remain(join, outcome, y)
    _check_patients_differ(table, y, join.table.name)
    return Cohort(X, table, excluded, y, notes=tuple(join.notes))


def _read_outcome(join: Join, times: list[str], event: str, event_value: Any) -> pd.DataFrame:
    """The outcome of every matched sample. Those without a usable one leave the join."""
    table, rows, at = join.table, join.rows, join.column(event)
    events, note = read_events(rows.iloc[:, at], table.cells.iloc[:, at], event_value, table.name)
    join.notes.append(note)
    mark = table_mark(table)
    columns = [to_numbers(table, rows.iloc[:, join.column(name)], mark) for name in times]
    time, contradicts = columns[0], np.zeros(len(rows), bool)
    if len(times) == 2:
        first = event_time_column(columns, events, times)
        time = np.where(events == 1, columns[first], columns[1 - first])
        contradicts = (events == 0) & np.isfinite(columns[first])
        join.notes.append(f"Time: {times[first]!r} for events, otherwise {times[1 - first]!r}.")
    flaws = {
        "no outcome": np.isnan(events) & ~np.isfinite(columns).any(axis=0),
        "no event status": np.isnan(events),
        "censored, yet with a time of event": contradicts,
        "no follow-up time": ~np.isfinite(time),
        "negative time": time < 0,
    }
    for reason, mask in flaws.items():
        join.leave_out(join.rows.index.isin(rows.index[mask]), reason)
    return pd.DataFrame({"time": time, "event": events}, rows.index)


def _check_both_kinds_remain(join: Join, before: pd.DataFrame, y: pd.DataFrame) -> None:
    """Losing one whole kind of outcome means that a column was misunderstood."""
    if y["event"].any() and not y["event"].all():
        return
    hint = (
        "If deaths and survivors have their times in different columns, give both to "
        f"{option('time')}; an empty status counts as unknown."
    )
    # A status that is written only for events leaves the survivors blank, but with a time.
    survivors = (before["event"] == 0) | (before["event"].isna() & before["time"].notna())
    if y["event"].all() and survivors.any():
        raise InputError(f"The exclusions remove all survivors ({join.tally()}). {hint}")
    if not y["event"].any():
        if (before["event"] != 0).any():
            raise InputError(f"The exclusions remove all deaths ({join.tally()}). {hint}")
        raise InputError(f"There are no events: all {len(y):,} matched samples are censored.")


def _check_patients_differ(clinical: pd.DataFrame, y: pd.DataFrame, name: str) -> None:
    """A patient counted twice makes p-values too small, and only barcodes say which to keep."""
    for title, patients in clinical.items():
        is_patient = re.fullmatch(
            r"(patient|subject|case|donor|individual)(id)?", simplified(title)
        )
        if is_patient and 10 * patients.nunique() > max(len(patients), 20):
            repeated = y.assign(patient=patients).duplicated() & patients.notna()
            if repeated.any():
                raise InputError(
                    f"Column {title!r} of {name} shows several samples, with one outcome, for "
                    f"{some(patients[repeated].unique())}. Keep one tumour's row for each patient."
                )
