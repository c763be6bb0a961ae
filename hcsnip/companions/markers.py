"""Whether one classifier for each subtype beats one classifier for all cases.

After "A Cautionary Note on the Evaluation of Biomarkers of Subtypes of a Single Disease" (2008),
doi:10.1093/aje/kwn183.
"""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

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
    from sklearn.base import BaseEstimator

_TITLES = dict(zip(OVERALL, ("Any positive", "Combined", "Without subtypes"), strict=True))


@dataclass(frozen=True, repr=False, eq=False)
class MarkerEvaluation:
    """How well classifiers tell cases from controls, as `evaluate_markers` returns it.

    The tables hold counts and rates. A row that is `flagged` is no better than giving everyone the
    same call.

    Attributes
    ----------
    overall : pandas.DataFrame
        The rows "any_positive", "combined" and "without_subtypes", as far as they are known.
    subtypes : pandas.DataFrame
        A row for each subtype; empty if the subtypes were found inside the folds.
    calls : pandas.DataFrame or None
        Each sample's "any_positive" and "without_subtypes" calls; None if only counts were given.
    """

    overall: pd.DataFrame
    subtypes: pd.DataFrame
    calls: pd.DataFrame | None

    @property
    def sensitivity(self) -> float:
        """The share of cases that any classifier calls a case; NaN if counts do not tell."""
        return float(self.overall["sensitivity"].get(ANY_POSITIVE, np.nan))

    @property
    def specificity(self) -> float:
        """The share of controls that no classifier calls a case; NaN if counts do not tell."""
        return float(self.overall["specificity"].get(ANY_POSITIVE, np.nan))

    def summary(self) -> pd.DataFrame:
        """Give both tables as one, with the headline first.

        Returns
        -------
        pandas.DataFrame
            Counts and rates, with a row for each classifier.

        Examples
        --------
        >>> import hcsnip
        >>> import pandas as pd
        >>> counts = {"cases": [20, 30], "true_positives": [15, 20]}
        >>> counts |= {"controls": 100, "false_positives": [5, 10]}
        >>> result = hcsnip.evaluate_markers(counts=pd.DataFrame(counts, ["A", "B"]))
        >>> result.summary().index.tolist()
        ['Combined', 'Subtype A', 'Subtype B']
        """
        parts = self.overall.rename(_TITLES), self.subtypes.rename("Subtype {}".format)
        return pd.concat([part for part in parts if len(part)]).rename_axis("classifier")

    def plot(self, *, ax: "Axes | None" = None) -> "Figure":
        """Draw each classifier's error beside that of giving everyone the same call.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure; save it with its `savefig` method.

        Examples
        --------
        >>> import hcsnip
        >>> import pandas as pd
        >>> counts = {"cases": [20, 30], "true_positives": [15, 20]}
        >>> counts |= {"controls": 100, "false_positives": [5, 10]}
        >>> result = hcsnip.evaluate_markers(counts=pd.DataFrame(counts, ["A", "B"]))
        >>> figure = result.plot()
        """
        return plots.marker_errors(self.summary(), ax=ax)

    def __repr__(self) -> str:
        table = self.summary().rename_axis(None)
        shown = table[["sensitivity", "specificity", "error", "trivial_error"]].map("{:.1%}".format)
        shown[""] = np.where(table["flagged"], "no better than trivial", "")
        return "\n".join(line.rstrip() for line in shown.to_string().splitlines())


def evaluate_markers(
    X: ArrayLike | None = None,
    y: ArrayLike | None = None,
    *,
    calls: ArrayLike | None = None,
    single_calls: ArrayLike | None = None,
    counts: pd.DataFrame | None = None,
    control: Hashable = 0,
    n_subtypes: int | None = None,
    classifier: "BaseEstimator | None" = None,
    cv: int = 5,
    random_state: Seed = None,
    n_jobs: int | None = -1,
) -> MarkerEvaluation:
    """Tell whether a classifier for each subtype beats one classifier for all cases.

    Give exactly one of `X`, `calls` and `counts`.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features), optional
        Profiles, on which `classifier` is cross-validated.
    y : array-like of shape (n_samples,), optional
        The label `control` for a control, and any other for a case. Several labels for cases are
        ready-made subtypes, unless `n_subtypes` is given.
    calls : array-like of shape (n_samples, n_subtypes), optional
        1 where that subtype's classifier called a held-out sample a case, and 0 elsewhere.
    single_calls : array-like of shape (n_samples,), optional
        With `calls`: those of one classifier that was trained without subtypes.
    counts : pandas.DataFrame, optional
        A row for each subtype, with the columns "cases", "true_positives", "controls" and
        "false_positives". Rows named "any_positive" and "without_subtypes" are optional.
    control : hashable, default=0
        The controls' label in `y`.
    n_subtypes : int, optional
        With `X`: how many subtypes k-means finds inside each training fold. It is 2 by default,
        unless `y` holds ready-made subtypes.
    classifier : scikit-learn classifier, optional
        With `X`: the classifier to train; boosted trees by default.
    cv : int, default=5
        The number of folds.
    random_state : int, numpy.random.Generator, optional
        Seeds the random draws. The same seed gives the same result on any number of cores.
    n_jobs : int or None, default=-1
        How many cores to use; -1 means all of them.

    Returns
    -------
    MarkerEvaluation
        Sensitivity, specificity and error, overall and for each subtype.

    Examples
    --------
    >>> import hcsnip
    >>> import pandas as pd
    >>> counts = {"cases": [20, 30], "true_positives": [15, 20]}
    >>> counts |= {"controls": 100, "false_positives": [5, 10]}
    >>> result = hcsnip.evaluate_markers(counts=pd.DataFrame(counts, ["A", "B"]))
    >>> result.subtypes["specificity"].tolist()
    [0.95, 0.9]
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
