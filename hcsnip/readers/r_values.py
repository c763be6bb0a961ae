"""R's vectors, matrices and data frames, from the tree that rdata parses.

rdata's own conversion goes through everything in a file, and so fails on a function or a promise
that lies beside the data. Here only what is asked for is converted.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from rdata.conversion import convert_char
from rdata.parser import RObject

from hcsnip.readers.cells import as_text, as_texts
from hcsnip.readers.part import NUMBERED_ROWS, identifier_column, with_labels

_SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}
_DATE_ORIGINS = {"Date": "1970-01-01", "dates": "1970-01-01", "date": "1960-01-01"}


class RValue:
    """An R object of any type. `value["name"]` is an attribute or slot, or NULL."""

    def __init__(self, parsed: RObject | None) -> None:
        while parsed is not None and parsed.referenced_object is not None:
            parsed = parsed.referenced_object
        self.type = "NILVALUE" if parsed is None else parsed.info.type.name
        self._content: Any = None if parsed is None else parsed.value
        self._attributes = None if parsed is None else parsed.attributes
        self._tag = None if parsed is None else parsed.tag

    def __bool__(self) -> bool:
        # An empty slot of an S4 object holds a special symbol in place of NULL.
        return self.type not in ("NILVALUE", "SYM")

    def __getitem__(self, name: str) -> "RValue":
        return self._slots.get(name, RValue(None))

    @cached_property
    def _slots(self) -> dict[str, "RValue"]:
        return {} if self._attributes is None else dict(RValue(self._attributes).members())

    @property
    def classes(self) -> list[str]:
        return self["class"].texts()

    @property
    def is_atomic(self) -> bool:
        return self.type in ("LGL", "INT", "REAL", "STR")

    @property
    def is_table(self) -> bool:
        return "data.frame" in self.classes or bool(self["listData"] and self["nrows"])

    def members(self) -> Iterator[tuple[str, "RValue"]]:
        """The entries of a list, a pairlist or an environment, with their names or numbers."""
        if self["listData"]:
            yield from self["listData"].members()
        elif self.type == "VEC":
            names = self["names"].texts() or [""] * len(self._content)
            for at, (name, item) in enumerate(zip(names, self._content, strict=True)):
                yield name or str(at + 1), RValue(item)
        elif self.type == "ENV":
            buckets = [bucket for _, bucket in RValue(self._content.hash_table).members()]
            for pairs in [RValue(self._content.frame), *buckets]:
                yield from pairs.members()
        link = self
        while link.type == "LIST":
            tag = _string(RValue(link._tag)._content) if link._tag else ""
            yield tag or "", RValue(link._content[0])
            link = RValue(link._content[1])

    def member(self, name: str) -> "RValue":
        return next((item for key, item in self.members() if key == name), RValue(None))

    def array(self) -> np.ndarray:
        """The elements of an atomic vector, with NaN or None for NA."""
        if self.type == "STR":
            return np.array([_string(item) for item in self._content], object)
        if not self.is_atomic:
            return np.array([])
        if np.ma.is_masked(self._content):
            return self._content.astype(float).filled(np.nan)
        return np.asarray(self._content)

    def texts(self) -> list[str]:
        return as_texts(self.array())


def _string(char: RObject) -> str | None:
    text = convert_char(char, default_encoding="utf-8")
    return as_text(text) if isinstance(text, bytes) else text


def to_matrix(values: np.ndarray, dimnames: RValue) -> pd.DataFrame:
    return pd.DataFrame(values, *(names.texts() or None for _, names in dimnames.members()))


def dense(value: RValue) -> pd.DataFrame:
    return to_matrix(value.array().reshape(value["dim"].array(), order="F"), value["dimnames"])


def to_frame(table: RValue) -> pd.DataFrame:
    """A data.frame, tibble, data.table or Bioconductor DataFrame."""
    columns = [pair for name, value in table.members() for pair in _columns(name, value)]
    frame = pd.DataFrame(dict(enumerate(cells for _, cells in columns)))
    frame.columns = pd.Index([name for name, _ in columns])
    names = table["row.names"] or table["rownames"]
    if names.type == "STR":
        return frame.set_axis(names.texts()) if columns else pd.DataFrame(index=names.texts())
    numbers = names.array()
    # R numbers rows itself, which it stores as NA and a count, and sorting shuffles those numbers.
    is_counted = not numbers.size or np.isnan(numbers[0]) or numbers.max() == len(frame)
    if is_counted or identifier_column(frame) is not None:
        return frame
    return frame.set_axis(pd.Index(as_texts(numbers), name=NUMBERED_ROWS))


def _columns(name: str, value: RValue) -> Iterator[tuple[str, Any]]:
    """A Surv object, a matrix or a table inside a table is spread out, as R's write.csv does."""
    if value.is_table or (value.is_atomic and len(value["dim"].array()) == 2):
        inner = to_frame(value) if value.is_table else dense(value)
        for title, column in inner.items():
            yield (f"{name}.{title}" if inner.shape[1] > 1 else name), column.to_numpy()
    elif (cells := _vector(value)) is not None:
        yield name, cells


def _vector(value: RValue) -> Any:
    classes = value.classes
    if "Rle" in classes:
        return np.repeat(_vector(value["values"]), value["lengths"].array())
    if "POSIXlt" in classes:
        shifts = {"year": 1900, "mon": 1, "mday": 0, "hour": 0, "min": 0, "sec": 0}
        fields = [value.member(field).array() + shift for field, shift in shifts.items()]
        titles = ["year", "month", "day", "hour", "minute", "second"]
        stamps = pd.DataFrame(dict(zip(titles, np.broadcast_arrays(*fields), strict=True)))
        return pd.to_datetime(stamps, errors="coerce").to_numpy()
    if value.type == "VEC":
        return np.array(["; ".join(item.texts()) for _, item in value.members()], object)
    if not value.is_atomic or "Period" in classes:  # a Period's own numbers are its odd seconds
        return None
    cells = value.array()
    if "factor" in classes:
        return np.array([None, *value["levels"].array()], object)[np.nan_to_num(cells).astype(int)]
    if origins := [_DATE_ORIGINS[kind] for kind in classes if kind in _DATE_ORIGINS]:
        return np.datetime64(origins[0]) + _durations(cells, "days")
    if "POSIXct" in classes:
        moments = pd.DatetimeIndex(np.datetime64("1970-01-01") + _durations(cells, "secs"))
        zone = next(filter(None, value["tzone"].texts()), "UTC")
        return moments.tz_localize("UTC").tz_convert(zone).tz_localize(None).to_numpy()
    if "difftime" in classes or "Duration" in classes:
        return _durations(cells, next(iter(value["units"].texts()), "secs"))
    if "integer64" in classes:
        whole = cells.view(np.int64)
        return pd.arrays.IntegerArray(whole, whole == np.iinfo(np.int64).min)
    if labels := value["labels"]:  # haven's import of SPSS, Stata and SAS
        meaning = dict(zip(labels.array(), labels["names"].texts(), strict=False))
        return with_labels(pd.Series(cells), meaning)
    return cells


def _durations(counts: np.ndarray, unit: str) -> np.ndarray:
    microseconds = np.where(np.isfinite(counts), counts, np.nan) * _SECONDS[unit] * 1e6
    return microseconds.round().astype("timedelta64[us]")
