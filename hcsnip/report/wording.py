"""Numbers and lists as a report prints them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from hcsnip.kernels.two_groups import RATIO_COLUMNS
from hcsnip.plots.forest import estimate_in_words, ratio_in_words


def number(value: float) -> str:
    """Three significant digits, and never an exponent or fewer digits than the whole part has."""
    if not np.isfinite(value):
        return "not estimable" if np.isnan(value) else "∞"
    if abs(value) >= 100:
        return f"{value:,.0f}"
    return np.format_float_positional(value + 0.0, precision=3, fractional=False, trim="-")


def whole(count: int) -> str:
    return f"{count:,}"


def median_time(value: float) -> str:
    return "not reached" if np.isinf(value) else number(value)


def ratios(table: pd.DataFrame) -> list[str]:
    """Each row's hazard ratio with its interval."""
    return [ratio_in_words(row) for row in table[RATIO_COLUMNS].to_numpy(float)]


def listed(names: Iterable[object]) -> str:
    """A list in a sentence: "age, stage and grade"."""
    *others, last = [str(name) for name in names] or [""]
    return f"{', '.join(others)} and {last}" if others else last


def sentences(*parts: object) -> str:
    """Join the parts that are text, so that `condition and "A sentence."` can be left out."""
    return " ".join(part for part in parts if isinstance(part, str) and part)


def pvalue(value: float) -> str:
    """Two digits; blank where there was no test."""
    if np.isnan(value):
        return ""
    return (
        "<\u00a00.0001"
        if value < 1e-4
        else f"{value:.3f}"
        if 0.045 <= value < 0.055
        else f"{value:.2g}"
    )


def p_is(value: float, name: str = "p") -> str:
    return f"{name} {pvalue(value)}" if value < 1e-4 else f"{name} = {pvalue(value)}"


def with_intervals(table: pd.DataFrame, column: str, form: str) -> list[str]:
    """Each row's `column` with its `ci_low` and `ci_high`, written by the format string `form`."""
    estimates = table[[column, "ci_low", "ci_high"]].to_numpy(float)
    return [estimate_in_words(row, form) for row in estimates]


def capital(text: str) -> str:
    """The first letter in capitals, unless the word has its own, as pT and mRNA do."""
    if len(text) == 2 and text.islower():  # er, pr
        return text.upper()
    return text if text[1:2].isupper() else text[:1].upper() + text[1:]


def once(names: Iterable[object]) -> list[str]:
    """A table's first column, in which a name stands only where it changes."""
    texts = [str(name) for name in names]
    return [
        "" if name == above else name for name, above in zip(texts, [None, *texts], strict=False)
    ]


def with_unit(quantity: str, time_unit: str) -> str:
    """A column that is merely called "time" states no unit."""
    return quantity if time_unit.casefold() == "time" else f"{quantity} ({time_unit})"
