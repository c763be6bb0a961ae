"""Sensitivity, specificity and error of case-versus-control calls, beside the trivial error."""

from typing import Any

import numpy as np
import pandas as pd

from hcsnip.support.checks import as_floats
from hcsnip.support.errors import InputError, some
from hcsnip.support.types import Bools

COUNTS = ["cases", "true_positives", "controls", "false_positives"]
ANY_POSITIVE, COMBINED, WITHOUT_SUBTYPES = "any_positive", "combined", "without_subtypes"
OVERALL = (ANY_POSITIVE, COMBINED, WITHOUT_SUBTYPES)
# The combined row's false positives are an expected number, so its ties are ties up to rounding.
_ROUNDING = 1e-9

Counts = tuple[float, float, float, float]


def count_calls(calls: Bools, is_case: Bools, is_control: Bools) -> Counts:
    return is_case.sum(), calls[is_case].sum(), is_control.sum(), calls[is_control].sum()


def combine(subtypes: list[Counts]) -> Counts:
    """All the subtypes' classifiers as one, if their false positives were independent."""
    cases, found, controls, false_alarms = np.array(subtypes).T
    specificity = np.prod(1 - false_alarms / controls)
    return cases.sum(), found.sum(), controls[0], controls[0] * (1 - specificity)


def rates(rows: dict[Any, Counts], name: str) -> pd.DataFrame:
    """One row for each classifier: its counts, its rates and whether it is flagged as useless."""
    table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name=name), COUNTS, dtype=float)
    cases, found, controls, false_alarms = (table[column] for column in COUNTS)
    table["sensitivity"] = found / cases
    table["specificity"] = 1 - false_alarms / controls
    table["error"] = (cases - found + false_alarms) / (cases + controls)
    table["trivial_error"] = np.minimum(cases, controls) / (cases + controls)
    # This also flags sensitivity + specificity ≤ 1, which rules out an error below the trivial one.
    table["flagged"] = table["error"] >= table["trivial_error"] - _ROUNDING
    return table.astype({column: int for column in COUNTS if (table[column] % 1 == 0).all()})


def check_counts(counts: Any) -> dict[Any, Counts]:
    """A table with the columns COUNTS, as its rows by name. Unnamed rows count from 1."""
    try:
        table = pd.DataFrame(counts)
    except (TypeError, ValueError) as error:
        raise InputError(f"counts must be a table, one row for each subtype: {error}.") from None
    if not set(COUNTS) <= set(table.columns) or table.empty:
        raise InputError(
            f"counts needs at least one row and the columns {some(COUNTS)}; it has {len(table)} "
            f"rows and {some(table.columns, 10) or 'no columns'}."
        )
    if "subtype" in table:
        table = table.set_index("subtype")
    elif table.index.equals(pd.RangeIndex(len(table))):
        table = table.set_axis(table.index + 1)
    if table.index.has_duplicates or COMBINED in table.index:
        raise InputError(
            f"The rows of counts need different names, other than {COMBINED!r}; got "
            f"{some(table.index, 10)}."
        )
    rows = dict(zip(table.index, map(tuple, as_floats(table[COUNTS], "counts")), strict=True))
    for name, (cases, found, controls, false_alarms) in rows.items():
        is_whole = all(count.is_integer() for count in rows[name])
        in_range = 0 <= found <= cases and 0 <= false_alarms <= controls
        if not (is_whole and in_range and cases and controls):
            raise InputError(
                f"Row {some([name])} of counts has {found:g} true positives among {cases:g} cases "
                f"and {false_alarms:g} false positives among {controls:g} controls. Each must be "
                "a whole number within its total, and each total at least 1."
            )
    controls = {int(row[2]) for name, row in rows.items() if name not in OVERALL}
    if len(controls) > 1:
        raise InputError(
            f"Every subtype must face the same controls, but counts has {some(sorted(controls))}."
        )
    return rows
