"""Numbers and lists as a report prints them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from hcsnip.kernels.two_groups import RATIO_COLUMNS
from hcsnip.plots.survival import ratio_in_words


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
