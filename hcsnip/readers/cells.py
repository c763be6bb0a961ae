"""What one cell says: text, a missing value, or a number with either decimal mark."""

import datetime
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from hcsnip.support.errors import InputError, option

_MISSING = {
    *("", ".", "--", "'--", "na", "n/a", "#n/a", "<na>", "nan", "null", "unknown", "not reported"),
    *("not available", "not applicable", "[not available]", "[not applicable]", "[not reported]"),
    *("[not evaluated]", "[unknown]", "[discrepancy]", "[completed]", "[pending]"),
}
# Among words these can be real levels: a negative receptor, no treatment.
MISSING_NUMBER = _MISSING | {"-", "–", "—", "?", "none", "nd", "n.d.", "n.a.", "missing"}


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands}'’\s]\d{{3}})+)"
    return re.compile(rf"[-+−]?(?:(?:{whole}[{decimal}]?|{whole}?[{decimal}]\d+)(?:[eE][-+]?\d+)?)")


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_NUMBER_LIKE = re.compile(r"[-+−<>]?[.,]?\d[\d.,'’\s]*(?:[eE][-+]?\d+)?%?|[-+]?[iI]nf(?:inity)?")


def as_text(cell: Any) -> str:
    """A cell as it would be typed: 7.0 as "7", and a missing one as ""."""
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, bytes):
        return cell.decode(errors="replace").strip()
    if pd.isna(cell) is True:
        return ""
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    whole = isinstance(cell, float | np.floating) and float(cell).is_integer()
    return str(int(cell)) if whole else str(cell)


def as_texts(cells: Iterable[Any]) -> list[str]:
    return [as_text(cell) for cell in cells]


def is_missing(cell: Any) -> bool:
    return as_text(cell).lower() in _MISSING


def is_missing_number(text: str) -> bool:
    return text.lower() in MISSING_NUMBER


def is_number_like(text: str) -> bool:
    """Whether the text is meant as a number, be it readable or not, as "<0.1" is not."""
    return _NUMBER_LIKE.fullmatch(text) is not None


def is_wordy(texts: Iterable[str]) -> bool:
    """Whether words outnumber numbers."""
    return sum(-1 if is_number_like(t) else not is_missing_number(t) for t in texts) > 0


def decimal_mark(cells: Iterable[Any]) -> str | None:
    """The mark that the cells prove: 0,5 and 12.25 prove one, but 1,234 and 1.234 do not."""
    votes = 0
    for text in {cell.strip() for cell in cells if isinstance(cell, str)}:
        votes += bool(_NUMBER["."].fullmatch(text)) - bool(_NUMBER[","].fullmatch(text))
    return None if votes == 0 else "." if votes > 0 else ","


def unproven_mark(cells: Iterable[Any], where: str, stated: str | None, semicolons: bool) -> str:
    """The mark for cells that prove none: the point, unless there is reason for doubt."""
    texts = sorted({cell.strip() for cell in cells if isinstance(cell, str)})
    # 1.234 beside 987 is more likely a thousand than a measurement with three decimals.
    doubt_points = semicolons or any(re.fullmatch(r"[1-9]\d\d", text) for text in texts)
    for text in texts:
        if ("," in text or (doubt_points and "." in text)) and _NUMBER["."].fullmatch(text):
            if stated:
                return stated
            raise InputError(
                f"{where} holds {text!r}, whose mark could separate decimals or thousands. Name "
                f"the decimal mark with {option('decimal', 'point')} or "
                f"{option('decimal', 'comma')}."
            )
    return "."


def to_number(cell: Any, decimal: str) -> float | None:
    """The cell's value: NaN if it is missing, None if it is not a number."""
    if isinstance(cell, int | float | np.integer | np.floating | np.bool_):
        return float(cell)
    text = as_text(cell)
    if is_missing_number(text):
        return np.nan
    if _NUMBER[decimal if isinstance(cell, str) else "."].fullmatch(text):
        plain = re.sub(r"[,'’\s]" if decimal == "." else r"[.'’\s]", "", text)
        return float(plain.replace(",", ".").replace("−", "-") if isinstance(cell, str) else text)
    return float(text) if text.lower().lstrip("+-") in ("inf", "infinity") else None


def not_a_number(cell: Any, where: str) -> InputError:
    return InputError(
        f"{where} holds {as_text(cell)[:60]!r}, which is not a number like the others. Correct "
        "it, or leave the cell empty if the value is unknown."
    )
