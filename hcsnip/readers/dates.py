"""Calendar dates as days, with day and month never told apart by a guess."""

import datetime
import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from hcsnip.readers.cells import as_texts, is_missing_number
from hcsnip.support.checks import check_choice
from hcsnip.support.errors import InputError, option, some
from hcsnip.support.types import Bools, Floats

DATE_ORDERS = {"day-first": "dmy", "month-first": "mdy", "year-first": "ymd"}

_CLOCK = re.compile(
    r",?[ T:]\d\d?:\d\d(:\d\d(\.\d+)?)? ?([AP]M|Z|[A-Z]{2,3}T|UTC)? ?([-+]\d\d(:?\d\d)?)?$"
    r"|^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ",
    re.I,
)
_NO_DATE = re.compile(r"NaT|0{2,4}[-/.]00[-/.]0{2,4}( 00:00:00)?")
_SERIAL = re.compile(r"\d{5}(\.\d+)?")
_YEAR_FIRST = re.compile(
    r"(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)[.日]?|((?:19|20)\d\d)([01]\d)([0-3]\d)"
)
_NUMBERS = re.compile(r"(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
_MONTH_NAMED = [
    re.compile(r"(?P<d>\d\d?)(st|nd|rd|th)?\W*(?P<m>[a-z]{3,9})\W*(?P<y>\d{4}|\d\d)", re.I),
    re.compile(r"(?P<m>[a-z]{3,9})\W+(?P<d>\d\d?)(st|nd|rd|th)?\W+(?P<y>\d{4}|\d\d)", re.I),
    re.compile(r"(?P<y>\d{4})\W*(?P<m>[a-z]{3,9})\W*(?P<d>\d\d?)", re.I),
]
_MONTHS = "january february march april may june july august september october november december"
# Registries write an unknown date as 1900-01-01 or 9999-12-31.
_EARLIEST, _LATEST = (datetime.date(year, 1, 2).toordinal() for year in (1900, 2200))
_EXCEL_ORIGIN = datetime.date(1899, 12, 30).toordinal()
# Excel's number for 1 January 1970. Counted from R's or SAS's origin, it would be a future day.
_FIRST_SERIAL = 25_569


def _is_blank(text: str) -> bool:
    return is_missing_number(text) or _NO_DATE.fullmatch(text) is not None


def _excel_day(text: str) -> float:
    """The day that Excel means by a number such as 40136, or NaN."""
    if _SERIAL.fullmatch(text) and (serial := int(float(text))) >= _FIRST_SERIAL:
        is_past = _EXCEL_ORIGIN + serial <= datetime.date.today().toordinal() + 1
        return _EXCEL_ORIGIN + serial if is_past else np.nan
    return np.nan


def holds_excel_days(column: pd.Series) -> bool:
    """Whether every filled cell is a date that Excel shows as a number, or else a plain date."""
    texts = [text for text in as_texts(column.dropna().unique()) if not _is_blank(text)]
    return bool(texts) and all(_excel_day(text) > 0 or _fields(text, "dmy") for text in texts)


def _fields(text: str, order: str) -> tuple[str, str, str] | None:
    """Year, month and day. `order` matters only where all three are numbers, as in 3/4/2011."""
    text = _CLOCK.sub("", text)
    if found := _YEAR_FIRST.fullmatch(text):
        year, month, day = filter(None, found.groups())
        return year, month, day
    if found := _NUMBERS.fullmatch(text):
        part = dict(zip(order, found.group(1, 3, 4), strict=True))
        return part["y"], part["m"], part["d"]
    for found in filter(None, (pattern.fullmatch(text) for pattern in _MONTH_NAMED)):
        for number, name in enumerate(_MONTHS.split(), 1):
            if name.startswith(found["m"].lower()):
                return found["y"], str(number), found["d"]
    return None


def _day_number(text: str, order: str) -> float:
    """NaN unless the text is a day of the calendar. A two-digit year is not in the future."""
    if fields := _fields(text, order):
        year, month, day = map(int, fields)
        if len(fields[0]) <= 2:
            year += 2000 if 2000 + year <= datetime.date.today().year else 1900
        with suppress(ValueError):
            return datetime.date(year, month, day).toordinal()
    return _excel_day(text)


def holds_dates(column: pd.Series) -> bool:
    """Whether most of the first filled cells are dates, typed as such or written as text."""
    if column.dtype.kind == "M":
        return True
    texts = [text for text in as_texts(column.dropna().unique()[:30]) if not _is_blank(text)]
    return 2 * sum(_fields(text, "dmy") is not None for text in texts) > len(texts)


def may_be_dates(times: Floats) -> str | None:
    """What kind of date these numbers are, if no follow-up could have them all as its length."""
    known = times[np.isfinite(times)]
    if len(np.unique(known)) < 3:
        return None
    if known.min() >= 1950 and known.max() <= 2100 and len(known) >= 8:
        return "calendar years"
    # R, SAS and Excel count days from 1970, 1960 and 1900.
    if known.min() >= 10_000 and known.max() <= min(55_000, 2 * known.min()):
        return "a calendar's day numbers"
    if are_packed_dates(known):
        return "dates without separators"
    # The shortest follow-up is never both this long and this near the longest.
    if len(known) >= 8 and known.min() >= 5000 and known.max() <= 3 * known.min():
        return "a calendar's day numbers" if known.max() < 100_000 else "timestamps"
    return None


def are_packed_dates(numbers: Floats) -> bool:
    """Whether all are digits such as 201111, 111120 or 20112011, which cannot be subtracted."""
    known = np.unique(numbers[np.isfinite(numbers)])
    if len(known) < 8 or (known % 1).any() or not 10_000 < known.max() < 1e8:
        return False
    months = [known % 100, known // 100 % 100]
    has_month = any(((month >= 1) & (month <= 12)).all() for month in months)
    ends_in_year = (abs(known % 10_000 - 2000) < 100).all()
    return bool((has_month and known.max() > 60_000) or ends_in_year)


def read_dates(
    columns: Sequence[pd.Series], whole: Sequence[pd.Series], stated: str | None, where: str
) -> tuple[list[Floats], list[str]]:
    """Each column as day numbers, and notes. The `whole` columns show how dates are written."""
    texts = set(as_texts(cell for column in whole for cell in column.dropna().unique()))
    titles = f"{some(column.name for column in columns)} of {where}"
    numeric = sorted(text for text in texts if _NUMBERS.fullmatch(_CLOCK.sub("", text)))
    _refuse_half_converted(texts, numeric, titles)
    if stated is None:
        order = _order_shown(numeric, titles)
    else:
        order = check_choice(stated, "date_order", DATE_ORDERS)
    day_of = {text: _day_number(text, DATE_ORDERS[order]) for text in texts}
    days = [_looked_up(column, day_of, where) for column in columns]
    notes = [f"Dates such as {text!r} were read {order}." for text in numeric[-1:]]
    serials = sorted(filter(_SERIAL.fullmatch, texts))
    return days, notes + [f"Numbers such as {n} were read as Excel's dates." for n in serials[:1]]


def which_are_dates(column: pd.Series, where: str) -> Bools:
    """The cells with a date, in any order of day and month. The others must be blank."""
    texts = set(as_texts(column))
    day_of = {t: np.fmax.reduce([_day_number(t, order) for order in ("dmy", "mdy")]) for t in texts}
    return np.isfinite(_looked_up(column, day_of, where))


def _looked_up(column: pd.Series, day_of: dict[str, float], where: str) -> Floats:
    cells = as_texts(column)
    for sample, text in zip(column.index, cells, strict=True):
        if not (_EARLIEST < day_of.get(text, 0) < _LATEST or _is_blank(text)):
            raise InputError(
                f"Column {column.name!r} of {where} holds {text[:40]!r} for {sample!r}, which is "
                "not a full, possible date like the others. Correct it, or leave the cell empty "
                "if there is no known date."
            )
    return np.array([day_of.get(text, np.nan) for text in cells], float)


def _order_shown(texts: list[str], titles: str) -> str:
    """The one order in which most of the texts are dates."""
    read = {name: [_day_number(text, o) for text in texts] for name, o in DATE_ORDERS.items()}
    valid = {name: np.isfinite(days).sum() for name, days in read.items()}
    fitting = [name for name in read if valid[name] == max(valid.values())]
    if len(fitting) > 1 and "-" not in "".join(texts):  # 20/11/11 has its year last by custom
        fitting = [name for name in fitting if name != "year-first"]
    first = read[fitting[0]]
    for other in fitting[1:]:
        for text, one, two in zip(texts, first, read[other], strict=True):
            if one != two and not np.isnan([one, two]).all():
                raise InputError(
                    f"The dates in {titles} are ambiguous: nothing shows which number of {text!r} "
                    f"is the day and which the month. Say which comes first with "
                    f"{option('date_order', fitting[0])} or {option('date_order', other)}."
                )
    return fitting[0]


def _refuse_half_converted(texts: set[str], numeric: list[str], titles: str) -> None:
    """A foreign spreadsheet swaps day and month where it can, and no others."""
    typed = [_fields(text, "") for text in texts if _YEAR_FIRST.match(text)]
    days = [int(fields[2]) for fields in typed if fields]
    left = all(max(map(int, re.findall(r"\d+", text)[:2])) > 12 for text in numeric)
    if numeric and left and len(days) >= 4 and max(days) <= 12:
        raise InputError(
            f"Some dates in {titles} are text, such as {numeric[0]!r}, and all the others fall on "
            "days 1 to 12: a spreadsheet has probably swapped their day and month. Export the "
            "dates again from their source, as YYYY-MM-DD."
        )
