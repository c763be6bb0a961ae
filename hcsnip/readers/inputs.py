"""Opening one study's files, and finding each sample's rows in its clinical table."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from hcsnip.readers.alignment import align
from hcsnip.readers.clinical_tables import Clinical, combine_tables, has_columns
from hcsnip.readers.identifiers import Names, parse_barcode
from hcsnip.readers.layers import Layered, are_layered, named_layers
from hcsnip.readers.layout import find_column
from hcsnip.readers.options import JoinOptions
from hcsnip.readers.orientation import Oriented, orient, stated_orientation
from hcsnip.readers.raw_table import RawTable
from hcsnip.readers.sources import Source
from hcsnip.readers.unlisted import judge_unlisted, with_unmutated_genes
from hcsnip.support.errors import InputError


@dataclass(frozen=True)
class Layer:
    """A matrix, and the `rows` of the table whose `identifiers` name each of its samples."""

    name: str
    file: str
    profiles: Oriented
    identifiers: list[str]
    rows: dict[str, list[int]]
    of_matrix: list[str]
    of_table: list[str]
    remarks: list[str] = field(default_factory=list)
    presumed: set[str] = field(default_factory=set)  # unmutated samples that the file lacks


def as_list(sources: Any) -> list[Any]:
    return list(sources) if isinstance(sources, list | tuple) else [sources] * (sources is not None)


def open_study(
    profiles: Layered,
    tables: list[Any],
    key: list[str],
    needed: list[str],
    options: JoinOptions,
    features: Sequence[Any],
) -> tuple[list[Layer], Clinical]:
    """`key` are the columns that mark a table as the main one; `needed` includes them."""
    given = named_layers(profiles)
    matrices = {
        name: Source(source, f"layer {name!r}" if name else "the profiles", options)
        for name, source in given.items()
    }
    opened = {source: matrices[name] for name, source in given.items() if isinstance(source, str)}
    sources = []
    for at, table in enumerate(tables):
        role = f"clinical table {at + 1}" if at else "the clinical table"
        if table is not None:
            known = opened.get(table) if isinstance(table, str) else None
            sources.append(known or Source(table, role, options))
        elif carriers := [source for source in matrices.values() if source.may_carry_table()]:
            sources.append(carriers[0])
        elif len(tables) == 1:
            first = next(iter(matrices.values()))
            if key:
                raise InputError(f"{first.name} carries no clinical table: give one after it.")
            sources.append(first)

    of_table = {"sheet": options.get("sheet"), "object": options.get("r_object")}
    of_matrix = {"sheet": options.get("profiles_sheet"), "object": options.get("profiles_object")}
    for kind in of_table:
        if of_matrix[kind] is None and all(source.kind != kind for source in sources):
            of_table[kind], of_matrix[kind] = None, of_table[kind]
    chosen = _choices(sources, of_table)
    if len(sources) == 1:
        clinical = Clinical(sources[0].table(chosen[0], needed))
    else:
        raw = [
            _table(source, part, key, needed) for source, part in zip(sources, chosen, strict=True)
        ]
        clinical = combine_tables(raw, key)
    clinical = clinical._replace(table=_with_lists_as_text(clinical.table))
    parts = _choices(list(matrices.values()), of_matrix)
    layers = [
        _match(name, source, part, clinical.table, needed, options, features)
        for (name, source), part in zip(matrices.items(), parts, strict=True)
    ]
    if len(layers) == 1 and layers[0].profiles.from_maf:
        layers = [_with_unmutated(layers[0])]
    return layers, clinical


def _with_lists_as_text(table: RawTable) -> RawTable:
    """Parquet and R can hold a list in a cell, and rows are compared by hashing their cells."""
    cells = table.cells.copy(deep=False)
    for at, (_, column) in enumerate(table.cells.items()):
        if pd.api.types.infer_dtype(column).startswith(("mixed", "unknown")):
            cells.isetitem(at, column.map(lambda c: c if isinstance(c, Hashable) else str(c)))
    return replace(table, cells=cells)


def _choices(sources: list[Source], parts: dict[str, str | None]) -> list[str | None]:
    """The sheet or object for each source that has such parts. One of them must."""
    unused = {k: None if any(s.kind == k for s in sources) else part for k, part in parts.items()}
    sources[0].choice(unused["sheet"], unused["object"])
    return [parts.get(source.kind) for source in sources]


def _table(source: Source, part: str | None, key: list[str], needed: list[str]) -> RawTable:
    """One of several tables, of which only one needs to have the outcome."""
    try:
        table = source.table(part, key)
    except InputError:
        table = source.table(part)
    if table.flaws:  # an error, if they are in a needed column
        source.table(part, [name for name in needed if has_columns(table, [name])])
    return table


def _match(
    name: str,
    source: Source,
    part: str | None,
    table: RawTable,
    needed: list[str],
    options: JoinOptions,
    features: Sequence[Any],
) -> Layer:
    titles, id = table.cells.columns, options.get("id")
    skip = [find_column(titles, column, table.name) for column in needed]
    id_column = None if id is None else find_column(titles, id, table.name)
    matrix = source.matrix(part, "profiles_")
    in_rows = stated_orientation(matrix, options.get("orientation"))
    found = align(matrix, table, id_column, in_rows, skip)
    profiles = orient(matrix, found.label is not None, found.label, found.identifiers.exact)
    if profiles.from_maf:
        genes = [f[1] for f in features if f[0] == name] if are_layered(features) else features
        profiles = with_unmutated_genes(profiles, genes, matrix.name)
    if matrix.names_all_sequenced:  # then it is a matrix like any other
        profiles = replace(profiles, from_maf=False)
    rows = Names(profiles.samples).match(found.identifiers)

    title, identifiers = found.column.title, found.column.cells
    of_matrix = [f"samples are in {'rows' if found.label else 'columns'}", *matrix.notes]
    of_table = [f"identifiers are in {f'column {title!r}' if title else 'the row names'}"]
    pairs = ((own, identifiers[rows[own][0]]) for own in profiles.samples if own in rows)
    if example := next((pair for pair in pairs if pair[0] != pair[1]), None):
        of_table.append(f"{example[0]!r} was matched to {example[1]!r}")
    if unused := len(identifiers) - len({row for own in rows.values() for row in own}):
        of_table.append(f"{unused:,} of {len(identifiers):,} rows have no profile")
    of_matrix += profiles.cautions
    return Layer(name, matrix.name, profiles, identifiers, rows, of_matrix, of_table)


def _with_unmutated(layer: Layer) -> Layer:
    """A list of mutations as the only profiles, with the table's other patients if they fit in."""
    matched = {row for rows in layer.rows.values() for row in rows}
    known = Names(layer.identifiers)
    listed = {code.patient for name in layer.rows if (code := parse_barcode(name))}
    unlisted = {
        name: rows
        for name, rows in known.exact.items()
        if rows[0] not in matched
        and not (
            (code := known.barcodes.get(name)) and (code.patient in listed or not code.is_tumour)
        )
    }
    if not unlisted:
        return layer
    own = layer.profiles
    are_unmutated, note = judge_unlisted(own.values, len(unlisted), layer.file)
    if are_unmutated:
        values = np.pad(own.values, [(0, len(unlisted)), (0, 0)])
        own = replace(own, values=values, samples=[*own.samples, *unlisted])
        layer = replace(layer, profiles=own, rows=layer.rows | unlisted, presumed=set(unlisted))
    return replace(layer, remarks=[note])
