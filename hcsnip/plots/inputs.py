"""Checks on the vectors and tables that figures are drawn from."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from hcsnip.plots.style import as_text
from hcsnip.support.checks import as_floats
from hcsnip.support.errors import InputError, some
from hcsnip.support.types import Floats


def check_vector(values: Any, name: str, least: float = -np.inf, most: float = np.inf) -> Floats:
    """A non-empty list of numbers within the bounds; NaN is allowed."""
    vector = np.atleast_1d(as_floats(values, name))
    if vector.ndim != 1 or vector.size == 0:
        raise InputError(f"{name} must be a non-empty list of numbers; got shape {vector.shape}.")
    outside = vector[(vector < least) | (vector > most)]
    if outside.size:
        raise InputError(f"{name} must lie from {least:g} to {most:g}; got {some(outside)}.")
    return vector


def check_columns(table: Any, name: str, columns: Sequence[str]) -> None:
    if not isinstance(table, pd.DataFrame) or not set(columns) <= set(table.columns):
        found = some(table.columns, 10) if isinstance(table, pd.DataFrame) else type(table).__name__
        raise InputError(f"{name} must be a DataFrame with columns {some(columns)}; got {found}.")


def check_names(names: Any, name: str, count: int, unit: str) -> list[str]:
    """One label for each of `count` things, ready to draw."""
    if np.ndim(names) != 1 or len(names) != count:
        raise InputError(f"{name} has {np.size(names)} entries, but there are {count} {unit}.")
    return [as_text(entry, 28) for entry in names]
