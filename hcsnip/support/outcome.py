"""The one gate for survival outcomes."""

import datetime
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hcsnip.support.checks import as_floats, match_samples, named
from hcsnip.support.errors import InputError, some
from hcsnip.support.types import Bools, Floats

_DELAYED_ENTRY = re.compile(r"(t|time)?[-_. ]?(entry|start)[-_. ]?(time)?", re.IGNORECASE)


class Survival(NamedTuple):
    time: Floats
    event: Bools

    def take(self, rows: Any) -> "Survival":
        return Survival(self.time[rows], self.event[rows])


def check_survival(
    time: Any,
    status: Any,
    n_samples: int,
    samples: pd.Index | None = None,
    *,
    names: tuple[str, str] = ("surv_time", "status"),
    allow_no_events: bool = False,
) -> Survival:
    """Follow-up times of at least 0, and events coded 0/1 or boolean, in the samples' order."""
    time_name, status_name = names
    _refuse_dates(time, time_name)
    time = match_samples(time, time_name, n_samples, samples)
    if samples is None and isinstance(time, pd.Series) and isinstance(status, pd.Series):
        samples = None if time.index.equals(status.index) else time.index
    status = match_samples(status, status_name, n_samples, samples)
    times, codes = as_floats(time, time_name), as_floats(status, f"{status_name} (1 = event)")
    for name, values in zip(names, (times, codes), strict=True):
        if values.ndim != 1:
            raise InputError(f"{name} needs one value per sample; got shape {values.shape}.")
        unknown = np.flatnonzero(~np.isfinite(values))
        if len(unknown):
            raise InputError(
                f"{name} is missing or infinite for {len(unknown)} of {n_samples} samples: "
                f"{named(unknown, samples)}. Leave them out."
            )
    if (times < 0).any():
        raise InputError(
            f"{time_name} must not be negative; got {some(times[times < 0])} for samples "
            f"{named(np.flatnonzero(times < 0), samples)}."
        )
    if not np.isin(codes, (0, 1)).all():
        found = np.unique(codes)
        hint = f" For R's 1/2 coding pass `{status_name} == 2`." if set(found) <= {1, 2} else ""
        raise InputError(
            f"{status_name} must be 1 or True for an event and 0 or False for censoring; found "
            f"{some(float(code) if code % 1 else int(code) for code in found)}.{hint}"
        )
    if not (allow_no_events or codes.any()):
        raise InputError(f"{status_name} holds no events: all {n_samples} samples are censored.")
    return Survival(np.array(times), codes == 1)


def check_y(y: Any, n_samples: int, samples: pd.Index | None = None) -> Survival:
    """scikit-survival's structured array, or a DataFrame with `time` and `event`."""
    fields: Any = getattr(getattr(y, "dtype", None), "names", None) or ()
    _refuse_delayed_entry(y.columns if isinstance(y, pd.DataFrame) else fields)
    if isinstance(y, pd.DataFrame):
        if not {"time", "event"} <= set(y.columns):
            raise InputError(f"y needs the columns 'time' and 'event'; it has {some(y.columns)}.")
        time, event = y["time"], y["event"]
    else:
        if len(fields) != 2:
            raise InputError(
                "y must be a DataFrame with the columns 'time' and 'event', or scikit-survival's "
                f"structured array of (event, time); got {type(y).__name__}."
            )
        time_first = fields[0] == "time" or y.dtype[1].kind == "b"
        time, event = (y[field] for field in (fields if time_first else fields[::-1]))
    return check_survival(time, event, n_samples, samples, names=("y's time", "y's event"))


def _refuse_delayed_entry(columns: Iterable[object]) -> None:
    """Ignoring a late entry would count patients at risk while they could not have been seen."""
    if found := [name for name in columns if _DELAYED_ENTRY.fullmatch(str(name))]:
        raise InputError(
            f"y has the column {some(found)}, but delayed entry (left truncation) is not "
            "supported: every patient must be followed from time 0. Count time from each "
            "patient's entry, and give y with 'time' and 'event' alone."
        )


def _refuse_dates(time: Any, name: str) -> None:
    """NumPy would turn dates into numbers, and durations into a unit that nobody chose."""
    values = np.asarray(time, None if hasattr(time, "dtype") else object)
    kinds = set(map(type, values.ravel())) if values.dtype == object else {values.dtype.type}
    if any(issubclass(kind, datetime.date | np.datetime64 | pd.Period) for kind in kinds):
        raise InputError(
            f"{name} holds dates, not lengths of follow-up. Subtract the start date, as in "
            "(end - start).dt.days, or let read_cohort do it with start= and end=."
        )
    if any(issubclass(kind, datetime.timedelta | np.timedelta64) for kind in kinds):
        raise InputError(f"{name} must be numbers in a unit of your choice, such as .dt.days.")
