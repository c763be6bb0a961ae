"""A sample's record: its rows of the clinical table, of which there may be several.

Exports repeat a patient for each diagnosis, treatment or visit.
"""

import re
from collections.abc import Collection, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from hcsnip.readers.cells import as_texts, is_missing
from hcsnip.readers.layout import simplified
from hcsnip.support.types import Bools, Floats

_PRIMARY = re.compile(r"(first)?primary(solid)?(tumou?r|diagnosis|disease|cancer)?")
_PRIMARY_FLAG = re.compile(r"primary|principal|index|(^|is)main")
_ANOTHER_CANCER = re.compile(r"prior|second|other|new|subsequent|multiple|unknown|non")
_YES, _NO = {"true", "t", "yes", "y", "1"}, {"false", "f", "no", "n", "0"}


def coded(column: pd.Series) -> tuple[Floats, list[str]]:
    """The column's distinct texts, and each cell's position among them or NaN if it is blank."""
    codes, values = pd.factorize(column)
    position: dict[str, int] = {}
    texts = as_texts(values)
    renumbered = [np.nan if is_missing(t) else position.setdefault(t, len(position)) for t in texts]
    return np.array([*renumbered, np.nan])[codes], list(position)


def among(codes: Floats, chosen: Sequence[bool]) -> Bools:
    """The cells of a `coded` column whose text is a chosen one."""
    return np.isin(codes, np.flatnonzero(chosen))


class Records:
    """The records' rows one after another in `cells`, each named for a sample of its record."""

    def __init__(self, table: pd.DataFrame, rows: Sequence[Sequence[int]], names: Sequence[str]):
        self.sizes = np.array([len(own) for own in rows])
        self._starts = np.cumsum(self.sizes) - self.sizes
        self.rows = np.array(list(chain.from_iterable(rows)), int)
        self.cells = table.iloc[self.rows].set_axis(self.spread(np.array(names, object)))
        self.has_repeats = bool((self.sizes > 1).any())
        flagged = self._primary_diagnoses() if self.has_repeats else np.zeros(len(self.rows), bool)
        # Where no row of a record is marked as the primary diagnosis, they all count as such.
        self.is_primary: Bools = flagged | ~self.spread(self.any(flagged))

    def spread(self, of_records: Any) -> Any:
        return np.repeat(of_records, self.sizes)

    def any(self, of_rows: Bools) -> Bools:
        return np.logical_or.reduceat(of_rows, self._starts)

    def lowest(self, values: Floats, rows: Any = True) -> Floats:
        """Each record's least value in these rows, or NaN."""
        return np.fmin.reduceat(np.where(rows, values, np.nan), self._starts)

    def highest(self, values: Floats, rows: Any = True) -> Floats:
        return -self.lowest(-values, rows)

    def differ(self, values: Floats, rows: Any = True) -> Bools:
        return self.lowest(values, rows) < self.highest(values, rows)

    def primary_first(self, filled: Bools) -> Bools:
        """The filled rows of each record's primary diagnosis, or else its other filled rows."""
        return filled & (self.is_primary | ~self.spread(self.any(filled & self.is_primary)))

    def _primary_diagnoses(self) -> Bools:
        """The rows that a yes-or-no column, or else the word itself, marks as primary."""
        by_word = []
        for title, column in self.cells.items():
            if len(pd.unique(column)) > 20:
                continue
            codes, texts = coded(column)
            words, title = [simplified(text) for text in texts], simplified(title)
            if not self.differ(np.nan_to_num(codes, nan=-1)).any() or _ANOTHER_CANCER.search(title):
                continue
            if _PRIMARY_FLAG.search(title) and set(words) <= _YES | _NO:
                return among(codes, [word in _YES for word in words])
            if any(said := [bool(_PRIMARY.fullmatch(word)) for word in words]):
                by_word.append(among(codes, said))
        return by_word[0] if by_word else np.zeros(len(self.rows), bool)

    def merged(
        self, visit: Floats, outcome_columns: Collection[int]
    ) -> tuple[pd.DataFrame, dict[int, Bools]]:
        """One row for each record; and by column, the records left blank as their rows disagree.

        `visit` orders a record's rows. A later value may follow from the outcome, so the first
        visit's counts, except in the outcome's own columns.
        """
        if not self.has_repeats:
            return self.cells.reset_index(drop=True), {}
        columns, conflicts = {}, {}
        for at in range(self.cells.shape[1]):
            column = self.cells.iloc[:, at]
            codes, _ = coded(column)
            rows = np.isfinite(codes)
            conflict = self.differ(codes)
            if conflict.any():
                is_outcome = at in outcome_columns
                # Another tumour's stage must not fill a gap in that of the primary one.
                rows &= self.is_primary | is_outcome
                order = -visit if is_outcome else visit
                rows &= order == self.spread(self.lowest(order, rows))
                conflict = conflicts[at] = self.differ(codes, rows)
            source = self.lowest(np.arange(len(rows), dtype=float), rows)
            picked = column.iloc[np.nan_to_num(source).astype(int)].reset_index(drop=True)
            columns[at] = picked.where(np.isfinite(source) & ~conflict)
        return pd.DataFrame(columns).set_axis(self.cells.columns, axis=1), conflicts
