"""Finding which axis of a matrix and which column of a table name the same samples."""

from dataclasses import dataclass

from hcsnip.readers.cells import as_texts, is_wordy
from hcsnip.readers.identifiers import Names
from hcsnip.readers.layout import names_an_identifier
from hcsnip.readers.matrix import Label, Matrix
from hcsnip.readers.profiles import ASK_ORIENTATION, axes, describe_axes, is_counter
from hcsnip.readers.sources import RawTable
from hcsnip.support.errors import InputError, some


@dataclass(frozen=True)
class Alignment:
    """`label` names the samples, or is None if the header does. `rows` are theirs in the table."""

    label: Label | None
    column: Label
    identifiers: Names
    rows: dict[str, list[int]]

    def rank(self) -> tuple[int, int, bool]:
        """Most samples first; then sample barcodes before patient barcodes; then by title."""
        by_sample = sum(bool(code.tissue) for code in self.identifiers.barcodes.values())
        return len(self.rows), by_sample, names_an_identifier(self.column.title)

    def contradicts(self, other: "Alignment") -> bool:
        shared = self.rows.keys() & other.rows
        differ = any(set(self.rows[name]).isdisjoint(other.rows[name]) for name in shared)
        return differ and not self.identifiers.barcodes


def align(
    matrix: Matrix, table: RawTable, id_column: int | None, in_rows: bool | None, skip: list[int]
) -> Alignment:
    """The pairing that matches most samples, unless another one casts doubt on it."""
    positions = range(table.cells.shape[1]) if id_column is None else [id_column]
    columns = [
        Label(table.cells.columns[i], i, as_texts(table.cells.iloc[:, i])) for i in positions
    ]
    if id_column is None:
        columns = [c for c in columns if c.position not in skip and _may_identify(c)]
    sides = [
        (label, Names(names))
        for label, names in axes(matrix, in_rows)
        if label is None or id_column is not None or not is_counter(label)
    ]
    options = []
    for column in columns:
        identifiers = Names(column.cells)
        for label, names in sides:
            if rows := names.match(identifiers):
                options.append(Alignment(label, column, identifiers, rows))
    if not options:
        likely = [c for c in columns if names_an_identifier(c.title)] or columns
        shown = "; ".join(f"column {c.title!r} holds {some(c.cells, 3)}" for c in likely[:3])
        raise InputError(
            f"No identifier is in both inputs. {describe_axes(matrix)}. In {table.name}, "
            f"{shown or 'no column has a different name in each row'}. Make them agree, or name "
            "the column of identifiers with --id. Rows are never matched by position."
        )
    best = max(options, key=Alignment.rank)
    for rival in options:
        if 2 * len(rival.rows) < len(best.rows):
            continue
        if (rival.label is None) != (best.label is None):
            raise InputError(
                f"{describe_axes(matrix)}: both match identifiers in {table.name}. "
                + ASK_ORIENTATION
            )
        if best.contradicts(rival) and rival.column is not best.column:
            raise InputError(
                f"Columns {best.column.title!r} and {rival.column.title!r} of {table.name} both "
                "match the sample names, but in different rows. Choose one with --id."
            )
    return best


def _may_identify(column: Label) -> bool:
    """Ages and row numbers match numeric sample names by chance, so numbers need a fitting title."""
    filled = [cell for cell in column.cells if cell]
    if not filled or is_counter(column):
        return False
    if is_wordy(filled[:200]):
        return True
    is_first_key = column.position == 0 and len(set(filled)) == len(filled)
    return is_first_key or names_an_identifier(column.title)
