"""Joining profiles to a table by identifier, with a reason for everyone left out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Unpack

import numpy as np
import pandas as pd

from hcsnip.readers.alignment import Alignment, align
from hcsnip.readers.cells import as_text, is_missing
from hcsnip.readers.identifiers import Names, parse_barcode
from hcsnip.readers.layout import find_column, simplified
from hcsnip.readers.matrix import Matrix
from hcsnip.readers.options import JoinOptions, takes
from hcsnip.readers.orientation import orient, stated_orientation
from hcsnip.readers.sources import RawTable, Readable, Source
from hcsnip.readers.tables import as_names, typed
from hcsnip.support.errors import InputError, some


@dataclass(frozen=True, repr=False, eq=False)
class Joined:
    """Profiles `X` and `clinical` rows with one index, and the samples `excluded` with reasons."""

    X: pd.DataFrame
    clinical: pd.DataFrame
    excluded: pd.DataFrame
    notes: tuple[str, ...] = field(default=(), kw_only=True)

    @property
    def exclusion_counts(self) -> dict[str, int]:
        return {str(reason): int(n) for reason, n in self.excluded["reason"].value_counts().items()}

    def _headline(self) -> str:
        return f"{len(self.X):,} samples, {self.X.shape[1]:,} features"

    def summary(self) -> str:
        """The size of the cohort, who was left out and why, and how the files were read."""
        lines = [self._headline()]
        for reason, names in self.excluded.groupby("reason", sort=False)["sample"]:
            lines.append(f"  Left out, {reason}: {len(names):,} ({some(names, 2)})")
        return "\n".join(lines + [f"  {note}" for note in self.notes])

    def __repr__(self) -> str:
        return self.summary()


@takes(JoinOptions)
def join_profiles(
    profiles: Readable,
    table: Readable | None = None,
    *,
    columns: str | Sequence[str] = (),
    **options: Unpack[JoinOptions],
) -> Joined:
    """Join profiles to a table of classes or other annotation, as `read_cohort` does.

    No outcome is needed. TCGA samples that the table lists by their own barcodes all stay, normal
    tissue too; a row that names only a patient goes to one tumour.
    """
    names = as_names(columns)
    join = Join(*open_sources(profiles, table, options), names, options, per_patient=False)
    return Joined(*join.finish(names), notes=tuple(join.notes))


def open_sources(
    profiles: Readable, table: Readable | None, options: JoinOptions
) -> tuple[Source, Source]:
    first = Source(profiles, "the profiles", options)
    if table is None or (
        isinstance(table, str) and isinstance(profiles, str) and table == profiles
    ):
        return first, first
    return first, Source(table, "the clinical table", options)


class Join:
    """A join in progress. `rows` holds the raw clinical row of each sample still in."""

    def __init__(
        self,
        profiles: Source,
        clinical: Source,
        needed: list[str],
        options: JoinOptions,
        *,
        per_patient: bool,
    ) -> None:
        id, orientation = options.get("id"), options.get("orientation")
        sheet, profiles_sheet = options.get("sheet"), options.get("profiles_sheet")
        r_object, profiles_object = options.get("r_object"), options.get("profiles_object")
        if clinical.kind != "sheet" and profiles_sheet is None:
            sheet, profiles_sheet = None, sheet
        if clinical.kind != "object" and profiles_object is None:
            r_object, profiles_object = None, r_object
        self.table = table = clinical.table(clinical.choice(sheet, r_object), needed)
        positions = [self.column(name) for name in needed]
        id_column = None if id is None else self.column(id)
        matrix = profiles.matrix(profiles.choice(profiles_sheet, profiles_object), "profiles_")
        found = align(matrix, table, id_column, stated_orientation(matrix, orientation), positions)
        self.name = matrix.name
        known = found.identifiers
        self.profiles = orient(matrix, found.label is not None, found.label, known.exact)
        features = set(map(simplified, self.profiles.features))
        if features <= set(map(simplified, table.cells.columns)):
            self.refuse_as_features(needed)

        self.excluded: list[tuple[str, str]] = []
        self.kept: dict[str, int] = {}
        matches = Names(self.profiles.samples).match(known)
        row_of = self._select(matches, found.column.cells, positions, per_patient)
        self.rows = table.cells.iloc[list(row_of.values())].set_axis(list(row_of))
        self.notes = self._describe(matrix, found, row_of)

    def _describe(self, matrix: Matrix, found: Alignment, row_of: dict[str, int]) -> list[str]:
        title, identifiers = found.column.title, found.column.cells
        of_matrix = [f"samples are in {'rows' if found.label else 'columns'}", *matrix.notes]
        of_table = [f"identifiers are in {f'column {title!r}' if title else 'the row names'}"]
        pairs = [(name, identifiers[row]) for name, row in row_of.items()]
        of_table += [f"{own!r} was matched to {other!r}" for own, other in pairs if own != other][
            :1
        ]
        if unused := len(identifiers) - len({row for rows in found.rows.values() for row in rows}):
            of_table.append(f"{unused:,} of {len(identifiers):,} rows have no profile")
        return [
            f"In {matrix.name}, {'; '.join(of_matrix + self.profiles.cautions)}.",
            f"In {self.table.name}, {'; '.join(of_table + self.table.notes)}.",
        ]

    def column(self, name: str) -> int:
        return find_column(self.table.cells.columns, name, self.table.name)

    def refuse_as_features(self, columns: list[str]) -> None:
        """A column that the analysis is judged by must not be one of its features as well."""
        keys = set(map(simplified, columns))
        if shared := [name for name in self.profiles.features if simplified(name) in keys]:
            raise InputError(
                f"The features of {self.name} include the clinical column {some(shared)}, which "
                "would be clustered too. Keep clinical columns in a table of their own."
            )

    def _select(
        self,
        matches: dict[str, list[int]],
        identifiers: list[str],
        needed: list[int],
        per_patient: bool,
    ) -> dict[str, int]:
        """Choose one sample for each patient, and return the clinical row of each in file order."""
        samples = self.profiles.samples
        codes = [parse_barcode(name) for name in samples]
        reasons: dict[int, str] = {}
        taken: set[object] = set()
        for i in sorted(range(len(samples)), key=lambda i: c.preference if (c := codes[i]) else ()):
            code, rows = codes[i], matches.get(samples[i])
            listed = parse_barcode(identifiers[rows[0]]) if rows else None
            by_patient = code is not None and (per_patient or not (listed and listed.tissue))
            unit = code.patient if code and by_patient else rows and rows[0]
            if code and by_patient and not code.is_tumour:
                reasons[i] = "normal tissue" if code.tissue < "20" else "control or cell line"
            elif not rows:
                reasons[i] = "no clinical row"
            elif unit in taken or samples[i] in self.kept:
                reasons[i] = "duplicate of a patient's sample"
            elif _disagree(self.table, rows, needed):
                reasons[i] = "duplicate clinical rows that disagree"
            else:
                taken.add(unit)
                self.kept[samples[i]] = i
        self.excluded += [(samples[i], reasons[i]) for i in sorted(reasons)]
        return {samples[i]: matches[samples[i]][0] for i in sorted(self.kept.values())}

    def leave_out(self, mask: Any, reason: str) -> None:
        self.excluded += [(name, reason) for name in self.rows.index[mask]]
        self.rows = self.rows[~np.asarray(mask, bool)]

    def tally(self) -> str:
        counts = pd.Series([reason for _, reason in self.excluded]).value_counts()
        return "; ".join(f"{reason}: {count:,}" for reason, count in counts.items())

    def check_any_left(self) -> None:
        if self.rows.empty:
            raise InputError(f"No sample is left ({self.tally()}).")

    def finish(self, columns: list[str]) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
        """Leave out samples that lack a profile or one of `columns`; return the three tables."""
        for reason, unusable in self.profiles.unusable().items():
            self.leave_out(unusable[[self.kept[name] for name in self.rows.index]], reason)
        positions = {name: self.column(name) for name in columns}
        clinical = typed(self.table, self.rows, list(positions.values()))
        for name, at in positions.items():
            lacking = clinical.index[clinical.iloc[:, at].isna()]
            self.leave_out(self.rows.index.isin(lacking), f"no {name}")
        self.check_any_left()
        X = self.profiles.frame([self.kept[name] for name in self.rows.index], self.name)
        clinical = clinical.loc[self.rows.index].set_axis(X.index)
        spelled = {at: name for name, at in positions.items()}
        clinical.columns = pd.Index([spelled.get(i, name) for i, name in enumerate(clinical)])
        return X, clinical, pd.DataFrame(self.excluded, columns=["sample", "reason"])


def _disagree(table: RawTable, rows: list[int], columns: list[int]) -> bool:
    if len(rows) == 1:
        return False
    block = table.cells.iloc[rows, columns].to_numpy(object)
    return len({tuple("" if is_missing(c) else as_text(c) for c in row) for row in block}) > 1
