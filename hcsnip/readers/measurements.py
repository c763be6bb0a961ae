"""Telling measurements from the other numbers that travel in a matrix."""

import re
from collections import Counter
from itertools import product

import numpy as np

from hcsnip.readers.layout import Row, is_untitled, simplified
from hcsnip.support.errors import InputError
from hcsnip.support.types import Bools, Floats

# A spreadsheet's totals, the unassigned reads of STAR and HTSeq, and the statistics of a fit.
_NOT_MEASURED = re.compile(
    r"(grand )?totals?:?|sum|mean|average|median|stdev|variance"
    r"|n_(unmapped|multimapping|nofeature|ambiguous)"
    r"|__(no_feature|ambiguous|too_low_aqual|not_aligned|alignment_not_unique)"
    r"|(adj\W?)?[pq][\W_]?val(ue)?|p\W?adj|fdr|rmse|((pearson|spearman)[\W_]?)?correlation"
    r"|absolute[\W_]score.*|log2?[\W_]?(fc|fold[\W_]?change)|basemean|aveexpr",
    re.IGNORECASE,
)
GLANCE = 64  # so many entries rule a pattern out, without a pass over a large matrix

# The months that gene symbols resemble, as spreadsheets abbreviate them in several languages.
_MONTH = r"(?:ma?r[tz]?|mär|se[pt]|d[eéi][cz]|o[ck]t|ott|out|nov|f[eé][bv]|a[pbv]r)[a-z]{0,2}\.?"
_DATE = re.compile(
    rf"\d\d?[-./ ]+{_MONTH}(?:[-./ ]\d{{2,4}})?|{_MONTH}[-/ ]\d\d"
    r"|(?:\d{4}-\d\d-\d\d|\d\d?[/.-]\d\d?[/.-](?:\d\d|\d{4}))(?:[ T][\d:]+)?",
    re.IGNORECASE,
)
_DAY_NUMBER = re.compile(r"(?:3[6-9]|4\d)\d{3}")  # a date of 1998 to 2036 shown as a number


def measured(values: Floats, names: Row) -> Bools:
    """Which columns of `values` hold measurements, judged by their names and their numbers."""
    keep = np.array([bool(name) and not _NOT_MEASURED.fullmatch(name) for name in names], bool)
    for at in _edges(np.flatnonzero(keep)):
        is_index = is_untitled(names[at]) and bool(simplified(names[at]))
        keep[at] = not (is_index and _is_whole(values[:, at]))
    columns = np.flatnonzero(keep)
    if min(len(values), len(columns)) < 5:
        return keep
    counters = [at for at in _edges(columns) if _counts_rows(values[:, at])]
    if len(counters) <= 2:  # more would be ranks
        keep[counters] = False
    for end in (-1, 0):
        columns = np.flatnonzero(keep)
        keep[columns[end]] = not _summarises(values, columns[end], np.delete(columns, end))
    keep[_beside_fractions(values, np.flatnonzero(keep))] = False
    return keep


def _edges(columns: np.ndarray) -> np.ndarray:
    """Programs and people add their columns before or after the measurements."""
    return np.union1d(columns[:3], columns[-3:])


def _is_whole(values: Floats) -> bool:
    return bool((values == np.round(values)).all())


def _counts_rows(column: Floats) -> bool:
    steps = np.diff(np.sort(column))
    return len(column) >= 10 and column.min() in (0, 1) and bool((steps == 1).all())


def _summarises(values: Floats, column: int, others: np.ndarray) -> bool:
    """Whether the column is the sum or the mean of the others, whatever its title."""
    own, rest = values[:16, column], values[:16][:, others]
    if not (np.isfinite(own).all() and np.isfinite(rest).any(axis=1).all()):
        return False
    with np.errstate(invalid="ignore"):
        total, mean = np.nansum(rest, axis=1), np.nanmean(rest, axis=1)
        rounding = min(own.std() / 20, np.nanstd(rest - mean[:, None]) / 100)
        return any(np.abs(own - summary).max() < rounding for summary in (total, mean))


def _beside_fractions(values: Floats, columns: np.ndarray) -> np.ndarray:
    """The few columns next to fractions of a whole that look like statistics of their fit."""
    if len(columns) > 200:
        return columns[:0]
    for extra, ordered in product(range(min(5, len(columns) // 4) + 1), (columns, columns[::-1])):
        parts, rest = np.split(ordered, [len(columns) - extra])
        fractions = values[:GLANCE, parts]
        totals = np.where((fractions >= 0).all(axis=1), fractions.sum(axis=1), np.nan)
        for whole in (1, 100):
            adds_up = np.isclose(totals, whole, rtol=0.005)
            if adds_up.mean() >= 0.8:  # not all: some samples have gaps, and one may be a total
                return rest[~(np.abs(values[:GLANCE, rest][adds_up]) > 2).any(axis=0)]
    return columns[:0]


def flat_samples(values: Floats) -> Bools:
    """Samples with one value throughout, such as zero, where that can only be a failed assay.

    Among mutations or copy-number calls it is a finding: the patient has no change.
    """
    glance = values[:, :: max(1, values.shape[1] // GLANCE)]
    flat = ~(np.fmax.reduce(glance, axis=1) > np.fmin.reduce(glance, axis=1))
    for at in np.flatnonzero(flat):
        seen = values[at][~np.isnan(values[at])]
        flat[at] = len(seen) >= 5 and seen.min() == seen.max()
    if flat.all() or not flat.any():
        return np.zeros(len(values), bool)
    others = values[np.flatnonzero(~flat)[:200]]
    others = others[~np.isnan(others).all(axis=1)]
    levels = np.fmax.reduce(values, axis=1)
    for level in np.unique(levels[flat]):
        if _means_no_change(level, others):
            flat &= levels != level
    return flat


def _means_no_change(level: float, others: Floats) -> bool:
    """Whether the other samples show that a patient can well have this value throughout."""
    seen = others[~np.isnan(others)]
    if len(np.unique(seen)) <= 9:  # calls, not amounts
        return True
    changes = (~np.isnan(others) & (others != level)).sum(axis=1)
    changes_are_rare = changes.min() <= 2 or np.median(changes) <= others.shape[1] / 20
    # Two copies are the usual state, with losses and gains on either side; no reads are a floor.
    is_usual_state = seen.min() < level < seen.max() and np.mean(seen == level) > 0.25
    return bool(changes_are_rare or is_usual_state)


def refuse_distances(values: Floats, row_names: list[Row], header: Row, name: str) -> None:
    """Refuse a table of distances or correlations, be it whole, a triangle, or some of its rows."""
    column_of = {title: at for at, title in enumerate(header)}
    pairings = [
        [(row, column_of[cell]) for row, cell in enumerate(cells[:GLANCE]) if cell in column_of]
        for cells in row_names
    ]
    if values.shape[0] == values.shape[1]:
        pairings.append([(at, at) for at in range(min(len(values), GLANCE))])
    for pairs in pairings:
        if len(pairs) < 4:
            continue
        block = values[np.ix_(*zip(*pairs, strict=True))]
        below = np.tril_indices(len(block), -1)
        lower, upper = block[below], block.T[below]
        is_triangle = np.isnan(lower).all() != np.isnan(upper).all()
        if not (is_triangle or np.allclose(lower, upper, atol=0)):
            continue
        is_named = pairs is not pairings[-1] or len(pairings) == len(row_names)
        has_level_diagonal = len(np.unique(block.diagonal().round(6))) == 1
        if (is_named or has_level_diagonal) and len(np.unique(np.fmax(lower, upper))) > 3:
            raise InputError(
                f"{name} is symmetric: it holds distances or correlations between samples, not "
                "their profiles. Give the matrix of measurements that they were computed from."
            )


def date_like(features: Row) -> list[int]:
    """The features whose names a spreadsheet took for dates, as it takes MARCH1 and MARC1."""
    dates = [at for at, name in enumerate(features) if _DATE.fullmatch(name)]
    numbers = [at for at, name in enumerate(features) if name.isdecimal()]
    if all(_DAY_NUMBER.fullmatch(features[at]) for at in numbers):
        dates += numbers
    return sorted(dates) if 2 * len(dates) < len(features) else []


def kept_apart(features: Row, dates: list[int], spares: list[Row]) -> Row:
    """Two genes that became one date take their other label, or a number, to stay two features."""
    names, counts = list(features), Counter(features[at] for at in dates)
    for date in [name for name, count in counts.items() if count > 1]:
        places = [at for at in dates if features[at] == date]
        options = [[cells[at] for at in places] for cells in spares]
        numbered = [str(n + 1) for n in range(len(places))]
        tags = next((o for o in options if len(set(o) - {""}) == len(places)), numbered)
        for at, tag in zip(places, tags, strict=True):
            names[at] = f"{date} ({tag})"
    return names
