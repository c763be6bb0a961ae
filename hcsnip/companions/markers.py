"""Whether one classifier for each subtype beats one classifier for all cases.

After "A Cautionary Note on the Evaluation of Biomarkers of Subtypes of a Single Disease" (2008),
doi:10.1093/aje/kwn183.
"""

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hcsnip import plots
from hcsnip.companions.marker_rates import (
    ANY_POSITIVE,
    COMBINED,
    OVERALL,
    WITHOUT_SUBTYPES,
    Counts,
    check_counts,
    combine,
    count_calls,
    rates,
)
from hcsnip.support.checks import (
    as_floats,
    check_groups,
    check_profiles,
    match_samples,
    names_of,
    row_names,
)
from hcsnip.support.errors import InputError, some
from hcsnip.support.types import Bools, Ints, Seed

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_TITLES = dict(zip(OVERALL, ("Any positive", "Combined", "Without subtypes"), strict=True))


@dataclass(frozen=True, repr=False, eq=False)
class MarkerEvaluation:
    """Counts and rates. A `flagged` row is no better than giving everyone the same call."""

    overall: pd.DataFrame  # any_positive, combined and without_subtypes, as far as they are known
    subtypes: pd.DataFrame  # empty if the subtypes were found inside the folds
    calls: pd.DataFrame | None  # each sample's any_positive and without_subtypes calls

    @property
    def sensitivity(self) -> float:
        """The share of cases that any classifier calls a case; NaN if counts do not tell."""
        return float(self.overall["sensitivity"].get(ANY_POSITIVE, np.nan))

    @property
    def specificity(self) -> float:
        """The share of controls that no classifier calls a case; NaN if counts do not tell."""
        return float(self.overall["specificity"].get(ANY_POSITIVE, np.nan))

    def summary(self) -> pd.DataFrame:
        """Both tables as one, with the headline first."""
        parts = self.overall.rename(_TITLES), self.subtypes.rename("Subtype {}".format)
        return pd.concat([part for part in parts if len(part)]).rename_axis("classifier")

    def plot(self, *, ax: "Axes | None" = None) -> "Figure":
        return plots.marker_errors(self.summary(), ax=ax)

    def __repr__(self) -> str:
        table = self.summary().rename_axis(None)
        shown = table[["sensitivity", "specificity", "error", "trivial_error"]].map("{:.1%}".format)
        shown[""] = np.where(table["flagged"], "no better than trivial", "")
        return "\n".join(line.rstrip() for line in shown.to_string().splitlines())


def evaluate_markers(
    X: Any = None,
    y: Any = None,
    *,
    calls: Any = None,
    single_calls: Any = None,
    counts: Any = None,
    control: Any = 0,
    n_subtypes: int | None = None,
    classifier: Any = None,
    cv: int = 5,
    random_state: Seed = None,
    n_jobs: int | None = -1,
) -> MarkerEvaluation:
    """Assess subtype-versus-control classifiers from one of `X`, `calls` and `counts`.

    `y` is `control` for a control, and any other label for a case. Several such labels are
    ready-made subtypes, unless `n_subtypes` is given.

    X : samples × features. `classifier` (boosted trees by default) is cross-validated. Without
        ready-made subtypes, k-means finds `n_subtypes` (2 by default) inside each training fold.
    calls : samples × subtypes, 1 where that subtype's classifier called a held-out sample a case.
        `single_calls` are those of one classifier trained without subtypes.
    counts : one row for each subtype, with the columns `cases`, `true_positives`, `controls` and
        `false_positives`. Rows named `any_positive` and `without_subtypes` are optional.
    """
    given = [name for name, v in (("X", X), ("calls", calls), ("counts", counts)) if v is not None]
    if len(given) != 1:
        raise InputError(f"Give exactly one of X, calls and counts; got {some(given) or 'none'}.")
    for name, value, mode in (
        ("single_calls", single_calls, "calls"),
        ("n_subtypes", n_subtypes, "X"),
        ("classifier", classifier, "X"),
    ):
        if value is not None and given != [mode]:
            raise InputError(f"{name} goes with {mode}, not with {given[0]}.")
    if counts is not None:
        return _evaluation(check_counts(counts), None)

    samples = row_names(X, calls, y)
    if X is not None:
        from hcsnip.companions.marker_folds import out_of_fold_calls

        values = check_profiles(X).values
        groups, subtypes = _check_y(y, control, len(values), samples)
        if n_subtypes is not None or len(subtypes) == 1:
            groups, subtypes = np.minimum(groups, 1), subtypes[:0]
            n_subtypes = 2 if n_subtypes is None else n_subtypes
        names = [control, *(subtypes if len(subtypes) else ["case"])]
        called, single = out_of_fold_calls(
            values, groups, names, n_subtypes, classifier, cv, random_state, n_jobs
        )
    else:
        called = _check_calls(calls, "calls", ndim=2)
        groups, subtypes = _check_y(y, control, len(called), samples)
        subtypes = subtypes[:0] if len(subtypes) == 1 else subtypes
        called = called[:, _subtype_columns(calls, subtypes)] if len(subtypes) else called
        single = None
        if single_calls is not None:
            single_calls = match_samples(single_calls, "single_calls", len(called), samples)
            single = _check_calls(single_calls, "single_calls", ndim=1)

    if len(subtypes):
        warnings.warn(
            "The subtypes are ready-made. If they were found from the features that the "
            "classifiers use, these rates are too good: give the data and a number of subtypes "
            "to find inside each fold.",
            stacklevel=2,
        )
    overall = {ANY_POSITIVE: called.sum(axis=1) > 0}
    if single is not None:
        overall[WITHOUT_SUBTYPES] = single
    rows = {name: count_calls(column, groups > 0, groups == 0) for name, column in overall.items()}
    for code, subtype in enumerate(subtypes):
        rows[subtype] = count_calls(called[:, code], groups == code + 1, groups == 0)
    return _evaluation(rows, pd.DataFrame(overall, samples))


def _evaluation(rows: dict[Any, Counts], calls: pd.DataFrame | None) -> MarkerEvaluation:
    subtypes = {name: row for name, row in rows.items() if name not in OVERALL}
    if subtypes:
        rows = {**rows, COMBINED: combine(list(subtypes.values()))}
    overall = {name: rows[name] for name in OVERALL if name in rows}
    return MarkerEvaluation(rates(overall, "rule"), rates(subtypes, "subtype"), calls)


def _check_y(y: Any, control: Any, n: int, samples: pd.Index | None) -> tuple[Ints, pd.Index]:
    """Codes with 0 for a control and 1, 2, … for the other labels, and those labels."""
    codes, levels = check_groups(y, "y", n, samples)
    is_case = np.array([level != control for level in levels], bool)
    if is_case.all():
        raise InputError(
            f"No sample has the controls' label {control!r}; the labels are {some(levels, 10)}. "
            "Set control to the right one."
        )
    if not is_case.any():
        raise InputError(f"There are no cases: all {n} samples have the label {control!r}.")
    if set(levels[is_case]) & set(OVERALL):
        raise InputError(f"A subtype cannot be called {some(OVERALL)}: results use those names.")
    return (is_case.cumsum() * is_case)[codes], levels[is_case]


def _check_calls(calls: Any, name: str, ndim: int) -> Bools:
    values = as_floats(calls, name)
    if values.ndim != ndim or values.size == 0:
        layout = "a table of samples × subtypes" if ndim == 2 else "one call for each sample"
        raise InputError(f"{name} must be {layout}; got shape {values.shape}.")
    wrong = np.unique(values[~np.isin(values, (0, 1))])
    if len(wrong):
        raise InputError(f"{name} must be 1 for a case and 0 for a control; found {some(wrong)}.")
    return values == 1


def _subtype_columns(calls: Any, subtypes: pd.Index) -> list[int]:
    """Each subtype's column: by name, or in sorted order if the columns have no names."""
    count = np.shape(calls)[1]
    columns = names_of(calls.columns) if isinstance(calls, pd.DataFrame) else None
    if count != len(subtypes):
        raise InputError(
            f"calls has {count} columns, but there are {len(subtypes)} subtypes: {some(subtypes)}."
        )
    if columns is None:
        return list(range(count))
    # A file's header is text, where its labels may have been read as numbers.
    position = {str(column).removesuffix(".0"): i for i, column in enumerate(columns)}
    wanted = [str(subtype).removesuffix(".0") for subtype in subtypes]
    if set(wanted) != set(position):
        raise InputError(
            f"The columns of calls ({some(columns)}) must be named after the subtypes "
            f"({some(subtypes)})."
        )
    return [position[name] for name in wanted]
