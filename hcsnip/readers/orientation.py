"""Naming both axes of a matrix and turning it so that its rows are samples."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from hcsnip.readers.cells import is_number_like, is_wordy, not_a_number, to_number
from hcsnip.readers.layout import Row, is_annotation, is_untitled
from hcsnip.readers.matrix import Label, Matrix
from hcsnip.readers.measurements import GLANCE, date_like, flat_samples, kept_apart, measured
from hcsnip.support.checks import check_choice, check_profiles
from hcsnip.support.errors import InputError, option, some
from hcsnip.support.layout import submatrix
from hcsnip.support.types import Bools, Floats

ORIENTATIONS = ("samples-in-rows", "samples-in-columns")
ASK_ORIENTATION = f"Give {' or '.join(option('orientation', way) for way in ORIENTATIONS)}."


@dataclass(frozen=True)
class Oriented:
    """Samples × features, perhaps as a view of the caller's data.

    If `from_maf`, it was made from a list of mutations, which names only samples that have one.
    """

    values: Floats
    samples: Row
    features: Row
    cautions: list[str]
    from_maf: bool = False

    def unusable(self) -> dict[str, Bools]:
        """The samples that have no profile to speak of, by reason."""
        return {
            "empty profile": np.asarray(np.isnan(self.values).all(axis=1)),
            "the same value, such as zero, for every feature": flat_samples(self.values),
        }

    def frame(self, rows: Any, name: str) -> pd.DataFrame:
        """A checked copy of these samples' profiles."""
        index = pd.Index([self.samples[row] for row in rows], name="sample")
        picked = submatrix(self.values, np.asarray(rows, np.int64))
        X = pd.DataFrame(picked, index, pd.Index(self.features), copy=False)
        check_profiles(X, name)
        if self.from_maf:
            X.attrs["from_maf"] = True
        return X


def stated_orientation(matrix: Matrix, orientation: str | None) -> bool | None:
    """Whether samples are in rows, if the user or the format says."""
    if orientation is None or matrix.from_maf:
        return matrix.samples_in_rows
    return check_choice(orientation, "orientation", ORIENTATIONS) == ORIENTATIONS[0]


def axes(matrix: Matrix, in_rows: bool | None) -> list[tuple[Label | None, Row]]:
    """The lists of names along the rows (True), the columns (False) or either."""
    along_rows = [(label, label.cells) for label in matrix.labels if in_rows is not False]
    return [*along_rows, *([(None, matrix.header)] if matrix.has_header and not in_rows else [])]


def main_label(matrix: Matrix) -> Label | None:
    """The column that names the rows: the first with varied words, unless a title says so."""
    filled = [label for label in matrix.labels if any(label.cells)]
    real = [label for label in filled if not label.may_be_row_numbers]
    naming = [label for label in real if label.is_varied and is_wordy(label.cells[:200])]
    if real and (is_annotation(real[0].title) or not naming) and real[0].is_varied:
        return real[0]
    return next(iter(naming or filled), None)


def describe_axes(matrix: Matrix) -> str:
    label = main_label(matrix)
    rows = f"its rows are named {some(label.cells, 3)}" if label else "its rows have no names"
    columns = f"are named {some(matrix.header, 3)}" if matrix.has_header else "have no names"
    return f"The columns of {matrix.name} {columns}, and {rows}"


def orient(matrix: Matrix, in_rows: bool, label: Label | None, known: Collection[str]) -> Oriented:
    """`label` names the rows, if that is settled. `known` are names of real samples or features."""
    if matrix.from_maf:
        return Oriented(matrix.values, matrix.labels[0].cells, matrix.header, matrix.cautions, True)
    label = label or main_label(matrix)
    if label and label.position == 0 and label.title in known and label.cells[0] not in known:
        label = None  # a matrix of counts without row names
    values, header, aside = matrix.values, matrix.header, []
    for other in matrix.labels:
        if other is label:
            continue
        if _is_measured(other, label, known):
            values = np.column_stack([_numbers_of(other, matrix.name), values])
            header = [other.title, *header]
        elif not is_annotation(other.title):
            aside.append(other.title)
    fractions = sum(is_number_like(name) and not name.isdecimal() for name in header)
    if not in_rows and fractions > max(len(header) / 2, sum(name in known for name in header)):
        raise InputError(f"{matrix.name} starts with {some(header, 3)}: add a row of sample names.")

    rows = _row_names(matrix, label, in_rows)
    keep_columns = measured(values, header) | [name in known for name in header]
    narrowed = values if keep_columns.all() else values[:, np.flatnonzero(keep_columns)[:GLANCE]]
    keep_rows = measured(narrowed.T, rows) | [name in known for name in rows]
    aside += [name for name, keep in zip(header, keep_columns, strict=True) if name and not keep]
    dropped = [name for name, keep in zip(rows, keep_rows, strict=True) if not keep]
    if dropped or not all(keep_columns):
        values = submatrix(values, np.flatnonzero(keep_rows), np.flatnonzero(keep_columns))
        rows, header = list(compress(rows, keep_rows)), list(compress(header, keep_columns))
    cautions = [*matrix.cautions]
    cautions += ["the rows have no names and were numbered"] * (label is None)
    cautions += [f"column {some(aside)} set aside"] * bool(aside)
    cautions += [f"row {some(dropped)} set aside"] * bool(dropped)
    samples, features = (rows, header) if in_rows else (header, rows)
    if dates := [at for at in date_like(features) if features[at] not in known]:
        cautions.append(
            f"{len(dates)} feature name(s) look like dates ({some(features[at] for at in dates)}), "
            "as when Excel converts gene symbols such as MARCH1; each stays a feature of its own"
        )
        spares = [] if in_rows else [list(compress(o.cells, keep_rows)) for o in matrix.labels]
        features = kept_apart(features, dates, spares)
    return Oriented(values if in_rows else values.T, samples, features, cautions)


def _is_measured(column: Label, label: Label | None, known: Collection[str]) -> bool:
    """Whether a column taken for names is data, as the first counts are if the names come last."""
    if column.position < 0 or is_untitled(column.title):
        return False
    named_last = column.position == 0 and label is not None and label.position > 1
    counts = named_last and not is_annotation(column.title) and not is_wordy(column.cells)
    return counts or column.title in known


def _numbers_of(column: Label, name: str) -> Floats:
    numbers = [to_number(cell, ".") for cell in column.cells]
    if None in numbers:
        raise not_a_number(column.cells[numbers.index(None)], f"Column {column.title!r} of {name}")
    return np.array(numbers, float)


def _row_names(matrix: Matrix, label: Label | None, in_rows: bool) -> Row:
    """A feature without a name takes its other label, such as the Entrez number, or its row's."""
    if label is None:
        return [str(row + 1) for row in range(len(matrix.values))]
    if in_rows:
        return label.cells
    spares = zip(*(other.cells for other in [label, *matrix.labels]), strict=True)
    return [next(filter(None, names), f"row {row + 1}") for row, names in enumerate(spares)]
