"""Gathering each matched sample's rows of the clinical table into its record."""

from collections.abc import Sequence

import numpy as np

from hcsnip.readers.cells import as_texts
from hcsnip.readers.choice import Sample, check_any_left
from hcsnip.readers.inputs import Layer
from hcsnip.readers.layout import is_untitled, simplified
from hcsnip.readers.raw_table import RawTable
from hcsnip.readers.records import Records, among, coded
from hcsnip.readers.subsets import Condition, rows_meeting
from hcsnip.support.errors import InputError
from hcsnip.support.types import Ints


def gather_records(
    samples: list[Sample],
    table: RawTable,
    conditions: list[Condition],
    studies: Sequence[str],
    outcome: list[int],
    notes: list[str],
) -> Records:
    """The records of the matched samples, less the rows that the caller did not ask for.

    `studies` are those that share the table, this one first. `outcome` are its columns' positions.
    """

    def keep(rows: Ints, reason: str) -> Records:
        kept = set(rows.tolist())
        for sample in samples:
            if not sample.reason:
                sample.rows = tuple(row for row in sample.rows if row in kept)
                sample.reason = "" if sample.rows else reason
        return _records(samples, table)

    records = _records(samples, table)
    studies = [simplified(name) for name in studies]
    for _, column in records.cells.items() if studies and records.has_repeats else ():
        codes, texts = coded(column)
        if set(studies) <= set(keys := [simplified(text) for text in texts]):
            # Studies that share a table may each have a sample of the same name.
            is_own = among(codes, [key == studies[0] for key in keys])
            records = keep(records.rows[is_own], "no clinical row")
            break
    if conditions:
        meets = rows_meeting(conditions, table, records, outcome)
        records = keep(records.rows[meets], "outside the subset")
        notes.append(f"Only rows with {' and '.join(map(str, conditions))} were used.")
    return records


def refuse_unnamed_visits(layer: Layer, table: RawTable, outcome: list[int]) -> None:
    """A sheet may name a patient on the first of their rows only, with the death further down."""
    is_unnamed = np.array([not name for name in layer.identifiers])
    if not outcome or is_unnamed[0] or is_unnamed.sum() < 5:
        return
    is_visit = is_unnamed & np.isfinite([coded(table.cells.iloc[:, at])[0] for at in outcome]).any(
        0
    )
    for title, column in table.cells.items():
        if as_texts(column) == layer.identifiers:
            break
        # Patients without a profile lack this identifier too, but have another in front of it.
        if not is_untitled(str(title)):
            is_visit &= np.isnan(coded(column)[0])
    n_runs = (is_visit[1:] & ~is_visit[:-1]).sum()
    if n_runs >= max(5, (~is_unnamed).sum() / 5):
        raise InputError(
            f"{is_visit.sum():,} rows of {table.name} have an outcome but no identifier. If they "
            "continue the patient above, as under merged cells, repeat the identifier on every "
            "row. Otherwise remove them."
        )


def _records(samples: list[Sample], table: RawTable) -> Records:
    check_any_left([sample.reason for sample in samples])
    first: dict[tuple[int, ...], Sample] = {}
    for sample in samples:
        if not sample.reason:
            sample.record = len(first) if sample.rows not in first else first[sample.rows].record
            first.setdefault(sample.rows, sample)
    return Records(table.cells, list(first), [sample.name for sample in first.values()])
