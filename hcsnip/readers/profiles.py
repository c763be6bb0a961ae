"""Turning a matrix so that its rows are samples."""

import re
import warnings
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hcsnip.readers.cells import as_texts, is_number_like, is_wordy, not_a_number, to_number
from hcsnip.readers.identifiers import Names
from hcsnip.readers.layout import Row, is_annotation, simplified
from hcsnip.readers.matrix import Label, Matrix
from hcsnip.readers.sources import Source
from hcsnip.support.checks import check_choice, check_profiles
from hcsnip.support.errors import InputError, some
from hcsnip.support.types import Floats

ORIENTATIONS = ("samples-in-rows", "samples-in-columns")
ASK_ORIENTATION = "Give --orientation samples-in-rows or --orientation samples-in-columns."

_SAMPLE = re.compile(r"(tcga|target|gtex)[-._]|(gsm|[sed]rr|sample|patient|subject|case)\W?_?\d")
_FEATURE = re.compile(
    r"ens[a-z]*[gtp]\d|(cg|ilmn_|mimat|nm_|a_\d\d_p)\d{4}|hsa[-._]|.*_at$"
    r"|(gene|probe|feature|protein)\W?_?\d"
)
_FEATURE_TITLE = re.compile(r"gene|probe|feature|hugo|symbol|protein|mirna|compositeelement|idref")
_SAMPLE_TITLE = re.compile(r"(patient|subject|case)s?(id)?$")  # Xena's "sample" heads features
_NOT_MEASURED = re.compile(
    r"(grand )?totals?:?|sum|mean|average|n_(unmapped|multimapping|nofeature|ambiguous)"
    r"|__(no_feature|ambiguous|too_low_aqual|not_aligned|alignment_not_unique)"
)


@dataclass(frozen=True)
class Oriented:
    """Samples × features, perhaps as a view of the caller's data."""

    values: Floats
    samples: Row
    features: Row
    notes: list[str]

    def frame(self, rows: Any, name: str) -> pd.DataFrame:
        """A checked copy of these samples' profiles."""
        index = pd.Index([self.samples[row] for row in rows], name="sample")
        X = pd.DataFrame(self.values[rows], index, pd.Index(self.features), copy=False)
        check_profiles(X, name)
        return X


def read_profiles(
    source: Any,
    *,
    features: Iterable[Any] | None = None,
    samples: Iterable[Any] | None = None,
    orientation: str | None = None,
    sheet: str | None = None,
    r_object: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Read a whole profile matrix as a samples × features DataFrame of floats.

    `features` or `samples` are names expected in it. They show which way the matrix lies, and
    select nothing. Without them, `orientation` or the format decides; then the look of the names;
    then the shape, if one side has at least 1,000 entries and five times as many as the other.
    Anything set aside is told in a warning. The other options are those of `read_cohort`.
    """
    opened = Source(source, "the profiles", encoding, decimal)
    matrix = opened.matrix(opened.choice(sheet, r_object))
    in_rows = stated_orientation(matrix, orientation)
    known, label = features if features is not None else samples, None
    names = [] if known is None else as_texts(known)
    if names:
        in_rows, label = _by_known_names(matrix, names, features is None, in_rows)
    elif in_rows is None:
        in_rows = _by_appearance(matrix, opened.kind == "memory")
    oriented = orient(matrix, in_rows, label, set(names))
    for note in oriented.notes:
        if note.endswith("set aside"):
            warnings.warn(f"{matrix.name}: {note}.", stacklevel=2)
    return oriented.frame(np.arange(len(oriented.samples)), matrix.name)


def stated_orientation(matrix: Matrix, orientation: str | None) -> bool | None:
    """Whether samples are in rows, if the user or the format says."""
    if orientation is None:
        return matrix.samples_in_rows
    return check_choice(orientation, "orientation", ORIENTATIONS) == ORIENTATIONS[0]


def axes(matrix: Matrix, in_rows: bool | None) -> list[tuple[Label | None, Row]]:
    """The lists of names along the rows (True), the columns (False) or either."""
    along_rows = [(label, label.cells) for label in matrix.labels if in_rows is not False]
    return [*along_rows, *([] if in_rows else [(None, matrix.header)])]


def main_label(matrix: Matrix) -> Label | None:
    """The column that names the rows: the first, unless it only counts them."""
    real = [label for label in matrix.labels if any(label.cells) and not is_counter(label)]
    wordy = [label for label in real if is_wordy(label.cells[:200])]
    naming = [label for label in wordy if 2 * len(set(label.cells)) > len(label.cells)]
    if real and (is_annotation(real[0].title) or not naming):
        return real[0]
    return next(iter(naming or matrix.labels), None)


def is_counter(label: Label) -> bool:
    """Whether these are the untitled row numbers that R and pandas write."""
    untitled = re.fullmatch(r"(unnamed\d+|index|x|)", simplified(label.title))
    counts = ([str(i + start) for i in range(len(label.cells))] for start in (0, 1))
    return bool(untitled) and label.cells in counts


def describe_axes(matrix: Matrix) -> str:
    label = main_label(matrix)
    rows = f"its rows {some(label.cells, 3)}" if label else "its rows have no names"
    return f"The columns of {matrix.name} are named {some(matrix.header, 3)}, and {rows}"


def _by_known_names(
    matrix: Matrix, names: Row, are_samples: bool, in_rows: bool | None
) -> tuple[bool, Label | None]:
    known = Names(names)
    options = axes(matrix, None if in_rows is None else in_rows == are_samples)
    counts = [len(Names(cells).match(known)) for _, cells in options]
    if not any(counts):
        kind = "samples" if are_samples else "features"
        raise InputError(
            f"None of the expected {kind}, {some(names, 3)}, was found. {describe_axes(matrix)}."
        )
    label = options[int(np.argmax(counts))][0]
    if in_rows is None and 2 * min(counts[-1], max(counts[:-1], default=0)) >= max(counts):
        raise InputError(f"{describe_axes(matrix)}: both fit the expected names. {ASK_ORIENTATION}")
    return (label is not None) == are_samples, label


def _by_appearance(matrix: Matrix, in_memory: bool) -> bool:
    def votes(names: Row) -> int:
        first = [name.lower() for name in names[:200]]
        mostly = [
            2 * sum(bool(p.match(n)) for n in first) > len(first) for p in (_SAMPLE, _FEATURE)
        ]
        return mostly[0] - mostly[1]

    label = main_label(matrix)
    title = simplified(label.title) if label else ""
    n_rows, n_columns = matrix.values.shape
    if lead := votes(label.cells if label else []) - votes(matrix.header):
        return lead > 0
    if _FEATURE_TITLE.match(title) or _SAMPLE_TITLE.match(title):
        return not _FEATURE_TITLE.match(title)
    if in_memory:
        return True
    if max(n_rows, n_columns) >= max(1000, 5 * min(n_rows, n_columns)):
        return n_rows < n_columns
    raise InputError(
        f"{describe_axes(matrix)} ({n_rows:,} rows, {n_columns:,} columns), which does not show "
        f"where the samples are. {ASK_ORIENTATION}"
    )


def orient(matrix: Matrix, in_rows: bool, label: Label | None, known: Collection[str]) -> Oriented:
    """Name both axes and turn the matrix. `known` are names that must be measurements."""
    label = label or main_label(matrix)
    values, header, aside = matrix.values, matrix.header, []
    for other in matrix.labels:
        if other is not label and not _is_measured(other, label, known):
            aside += [other.title] * (bool(other.title) and not is_annotation(other.title))
        elif other is not label or (other.title in known and other.cells[0] not in known):
            values, header = _restored(matrix, other, values), [other.title, *header]
            label = None if other is label else label
    if not in_rows and sum(is_number_like(name) and "." in name for name in header) > max(
        len(header) / 2, sum(name in known for name in header)
    ):
        raise InputError(f"{matrix.name} starts with {some(header, 3)}: add a row of sample names.")
    rows = _row_names(matrix, label, in_rows)

    keep_rows = [not _NOT_MEASURED.fullmatch(name.lower()) or name in known for name in rows]
    keep_columns = [bool(name) for name in header]
    keep_columns[-1] &= not _NOT_MEASURED.fullmatch(header[-1].lower()) or header[-1] in known
    aside += [name for name, keep in zip(header, keep_columns, strict=True) if name and not keep]
    dropped = [name for name, keep in zip(rows, keep_rows, strict=True) if not keep]
    if not (all(keep_rows) and all(keep_columns)):
        values = values[np.ix_(keep_rows, keep_columns)]
        rows, header = (
            np.array(n, object)[k].tolist() for n, k in ((rows, keep_rows), (header, keep_columns))
        )
    notes = [f"samples are in {'rows' if in_rows else 'columns'}", *matrix.notes]
    notes += [f"column {some(aside)} set aside"] * bool(aside)
    notes += [f"row {some(dropped)} set aside"] * bool(dropped)
    if in_rows:
        return Oriented(values, rows, header, notes)
    return Oriented(values.T, header, rows, notes)


def _is_measured(column: Label, label: Label | None, known: Collection[str]) -> bool:
    """Whether a column taken for names is data, like the first counts of a table named last."""
    named_last = column.position == 0 and label is not None and label.position > 1
    counts = named_last and not is_annotation(column.title) and not is_wordy(column.cells)
    return column.position >= 0 and (column.title in known or counts)


def _restored(matrix: Matrix, column: Label, values: Floats) -> Floats:
    numbers = [to_number(cell, ".") for cell in column.cells]
    if None in numbers:
        cell = column.cells[numbers.index(None)]
        raise not_a_number(cell, f"Column {column.title!r} of {matrix.name}")
    return np.column_stack([np.array(numbers, float), values])


def _row_names(matrix: Matrix, label: Label | None, in_rows: bool) -> Row:
    """A feature without a name takes its other label, such as the Entrez number, or its row's."""
    if label is None:
        return [str(row + 1) for row in range(len(matrix.values))]
    if in_rows:
        return label.cells
    spares = zip(*(other.cells for other in [label, *matrix.labels]), strict=True)
    return [next(filter(None, names), f"row {row + 1}") for row, names in enumerate(spares)]
