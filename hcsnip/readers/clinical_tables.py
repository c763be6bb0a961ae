"""One clinical table from several: more patients are stacked, and more columns are linked."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from hcsnip.readers.alignment import may_identify
from hcsnip.readers.cells import as_texts
from hcsnip.readers.identifiers import Names
from hcsnip.readers.layout import names_an_identifier, simplified
from hcsnip.readers.matrix import Label
from hcsnip.readers.raw_table import RawTable
from hcsnip.support.errors import InputError, some


class Clinical(NamedTuple):
    """`patient` is the position of the column that names patients, where a link shows it."""

    table: RawTable
    patient: int | None = None


def has_columns(table: RawTable, names: Sequence[str]) -> bool:
    return set(map(simplified, names)) <= set(map(simplified, table.cells.columns))


def combine_tables(tables: Sequence[RawTable], key_columns: Sequence[str]) -> Clinical:
    """Stack the tables that have the `key_columns`, and link each of the others to them."""
    if len(tables) == 1:
        return Clinical(tables[0])
    main = [t for t in tables if key_columns and has_columns(t, key_columns)] or [tables[0]]
    first = replace(main[0], cells=pd.concat(_same_titles(main), ignore_index=True))
    others = [table for table in tables if all(table is not own for own in main)]
    linked = reduce(_link, others, Clinical(first))
    name = " with ".join(dict.fromkeys(table.name for table in tables))
    notes = [*linked.table.notes, *(note for t in [*main[1:], *others] for note in t.notes)]
    return linked._replace(table=replace(linked.table, name=name, notes=notes))


def _same_titles(tables: list[RawTable]) -> list[pd.DataFrame]:
    if len(tables) == 1:
        return [tables[0].cells]
    spelling: dict[str, str] = {}
    frames = []
    for table in tables:
        titles = [spelling.setdefault(simplified(title), title) for title in table.cells.columns]
        frame = table.cells.set_axis(titles, axis=1).astype(object)
        frames.append(frame.loc[:, ~frame.columns.duplicated()])
    return frames


def _identifiers(table: RawTable) -> list[tuple[Label, Names]]:
    columns = [
        Label(str(title), at, as_texts(cells))
        for at, (title, cells) in enumerate(table.cells.items())
    ]
    return [
        (column, Names(column.cells))
        for column in columns
        if may_identify(column) and 20 * len(set(column.cells)) > len(column.cells)
    ]


def _link(clinical: Clinical, other: RawTable) -> Clinical:
    """Each row of the table beside each of its partners in the other, or beside blanks."""
    table = clinical.table
    mine, theirs = _identifiers(table), _identifiers(other)
    links = [(a, b, names.match(partners)) for a, names in mine for b, partners in theirs]

    def rank(link: tuple[Label, Label, dict[str, list[int]]]) -> tuple[int, bool, bool]:
        a, b, found = link
        same_title = simplified(a.title) == simplified(b.title)
        return len(found), same_title, names_an_identifier(a.title)

    best = max(links, key=rank, default=None)
    # A column such as sex matches too, but with a handful of values for all rows.
    if best is None or 10 * len(best[2]) < max(min(len(table.cells), len(other.cells)) / 5, 20):
        raise InputError(
            f"No column of identifiers links {table.name}, which has {some(table.cells.columns)}, "
            f"to {other.name}, which has {some(other.cells.columns)}. Both must name the patients."
        )
    own, partner, found = best
    pairs = [(row, at) for row, name in enumerate(own.cells) for at in found.get(name, [-1])]
    rows, partners = np.array(pairs).T
    left = table.cells.iloc[rows].reset_index(drop=True)
    right = other.cells.reset_index(drop=True).reindex(partners).reset_index(drop=True)
    taken = set(map(simplified, left.columns))
    titles = [f"{t} ({other.name})" if simplified(t) in taken else t for t in right.columns]
    is_new = np.arange(len(titles)) != partner.position
    cells = pd.concat([left, right.set_axis(titles, axis=1).loc[:, is_new]], axis=1)
    note = f"column {own.title!r} links the rows of {table.name} to those of {other.name}"
    # The link names patients if it leads from one outcome to several samples.
    is_patient = clinical.patient is None and len(pairs) > len(own.cells)
    linked = replace(table, cells=cells, notes=[*table.notes, note])
    return Clinical(linked, own.position if is_patient else clinical.patient)
