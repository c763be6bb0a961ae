"""Clinical columns by subtype, and agreement with a known classification."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from hcsnip.method.covariate_coding import MOST_LEVELS, is_continuous, level_counts, level_name
from hcsnip.support.errors import InputError, some
from hcsnip.support.types import Ints
from hcsnip.tables.inputs import Grouped, check_labels, holm

MEDIAN, MISSING = "median (quartiles)", "missing"
_RANDOM_TABLES = 9999
_Test = tuple[str, float]
_UNTESTED: _Test = "", np.nan


def characteristics(labels: ArrayLike, clinical: pd.DataFrame) -> pd.DataFrame:
    """Describe each clinical column by subtype, and test whether the subtypes differ in it.

    Numbers get the Kruskal-Wallis test. Categories, and numbers with few values, get the χ² test;
    if a cell expects under five patients, Fisher's exact test (2 × 2) or else χ² against 9,999
    random tables with the same totals, which are the same in every run.

    Parameters
    ----------
    labels : array or Series
        Each patient's subtype.
    clinical : DataFrame
        The columns to describe, matched to `labels` by name if both have names. Gaps are counted,
        and left out of the shares and the tests.

    Returns
    -------
    DataFrame
        A row for each `level` of each `column`. Under `all` and under each subtype's label stands
        text to print: a count with its share, or a median with quartiles. Then come the column's
        `test`, its `pvalue`, and `pvalue_holm`, which is corrected for the number of columns.

    Examples
    --------
    >>> clinical = pd.DataFrame({"sex": ["f", "f", "f", "m"]})
    >>> characteristics([1, 1, 2, 2], clinical)[2].tolist()
    ['1 (50%)', '1 (50%)']
    """
    groups = check_labels(labels, clinical)
    rows, pvalues, owners = [], [], []
    for position, (name, column) in enumerate(_columns(groups, clinical, "clinical").items()):
        cells, test = (_numbers if is_continuous(column) else _categories)(column, groups)
        if column.isna().any():
            gaps = np.bincount(groups.codes[column.isna()], minlength=len(groups.levels))
            cells.append([MISSING, *map(str, [gaps.sum(), *gaps])])
        rows += [[name, *row, *test] for row in cells]
        pvalues.append(test[1])
        owners += [position] * len(cells)
    table = pd.DataFrame(rows, columns=["column", "level", "all", *groups.levels, "test", "pvalue"])
    return table.assign(pvalue_holm=holm(pvalues)[owners])


def agreement(labels: ArrayLike, known: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """How closely the subtypes repeat known classifications. `characteristics` cross-tabulates.

    Parameters
    ----------
    labels : array or Series
        Each patient's subtype.
    known : DataFrame or Series
        A column for each classification, matched to `labels` by name if both have names. Patients
        without a class are skipped.

    Returns
    -------
    DataFrame
        A row for each `column`, with `n_samples`, `n_classes`, the `adjusted_rand` index,
        `cramers_v` and the normalised `mutual_information`. Each is 1 for the same grouping. Only
        the first is 0 on average for an unrelated one.

    Examples
    --------
    >>> agreement([1, 1, 2, 2], pd.Series(["b", "b", "a", "a"]))["adjusted_rand"].tolist()
    [1.0]
    """
    groups, rows = check_labels(labels, known), []
    for name, column in _columns(groups, known, "known").items():
        counts, has_class = _varying(_cross_table(column, groups)[1]), column.notna().to_numpy()
        pair, scores = (groups.codes[has_class], column[has_class].map(level_name)), [np.nan] * 3
        if min(counts.shape) > 1:
            cramer = stats.contingency.association(counts)
            scores = [adjusted_rand_score(*pair), cramer, normalized_mutual_info_score(*pair)]
        rows.append([name, has_class.sum(), len(counts), *scores])
    measures = ["adjusted_rand", "cramers_v", "mutual_information"]
    return pd.DataFrame(rows, columns=["column", "n_samples", "n_classes", *measures])


def is_describable(column: pd.Series) -> bool:
    return is_continuous(column.infer_objects()) or column.nunique() <= MOST_LEVELS


def check_describable(column: pd.Series) -> None:
    if not is_describable(column):
        raise InputError(
            f"Column {column.name!r} is not numeric, and has {column.nunique():,} values "
            f"({some(column.dropna().unique(), 3)}). Merge them into at most {MOST_LEVELS}."
        )


def _columns(groups: Grouped, data: pd.DataFrame | pd.Series, name: str) -> pd.DataFrame:
    table = pd.DataFrame(groups.matched(data, name)).infer_objects()
    for _, column in table.items():
        check_describable(column)
    return table


def _numbers(column: pd.Series, groups: Grouped) -> tuple[list[list[str]], _Test]:
    values = column.to_numpy(float, na_value=np.nan)
    known = ~np.isnan(values)
    parts = [values[known & (groups.codes == code)] for code in range(len(groups.levels))]
    cells = [MEDIAN]
    for part in (values[known], *parts):
        quartiles = np.quantile(part, (0.5, 0.25, 0.75)) if len(part) else np.empty(0)
        digits = [f"{q:.0f}" if abs(q) >= 100 else f"{q:.3g}" for q in quartiles]
        cells.append("{} ({} to {})".format(*digits) if digits else "")
    tested = [part for part in parts if len(part)]
    return [cells], ("Kruskal-Wallis", stats.kruskal(*tested).pvalue) if len(
        tested
    ) > 1 else _UNTESTED


def _cross_table(column: pd.Series, groups: Grouped) -> tuple[pd.Index, Ints]:
    levels, known = level_counts(column).index, column.notna().to_numpy()
    counts = np.zeros((len(levels), len(groups.levels)), np.int64)
    rows = levels.get_indexer([level_name(value) for value in column[known]])
    np.add.at(counts, (rows, groups.codes[known]), 1)
    return levels, counts


def _varying(counts: Ints) -> Ints:
    return counts[:, counts.any(axis=0)]


def _categories(column: pd.Series, groups: Grouped) -> tuple[list[list[str]], _Test]:
    levels, counts = _cross_table(column, groups)
    shown = np.column_stack([counts.sum(axis=1), counts])
    shares = shown / np.maximum(shown.sum(axis=0), 1)
    cells = [
        [level, *(f"{count} ({share:.0%})" for count, share in zip(*row, strict=True))]
        for level, *row in zip(levels, shown, shares, strict=True)
    ]
    return cells, _independence(_varying(counts))


def _independence(counts: Ints) -> _Test:
    if min(counts.shape) < 2:
        return _UNTESTED
    result = stats.chi2_contingency(counts, correction=False)
    if result.expected_freq.min() >= 5:
        return "chi-square", result.pvalue
    if counts.shape == (2, 2):
        return "Fisher's exact", stats.fisher_exact(counts).pvalue
    tables = stats.random_table(counts.sum(axis=1), counts.sum(axis=0), seed=0).rvs(_RANDOM_TABLES)
    null = ((tables - result.expected_freq) ** 2 / result.expected_freq).sum(axis=(1, 2))
    reached = np.count_nonzero(null >= result.statistic - 1e-9)
    return "Monte Carlo chi-square", (1 + reached) / (1 + _RANDOM_TABLES)
