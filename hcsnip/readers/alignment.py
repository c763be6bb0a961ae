"""Finding which axis of a matrix and which column of a table name the same samples."""

from dataclasses import dataclass

from hcsnip.readers.cells import as_texts, is_wordy
from hcsnip.readers.identifiers import Names
from hcsnip.readers.layout import names_an_identifier
from hcsnip.readers.matrix import Label, Matrix
from hcsnip.readers.orientation import ASK_ORIENTATION, axes, describe_axes
from hcsnip.readers.raw_table import RawTable
from hcsnip.support.errors import InputError, option, some


@dataclass(frozen=True)
class Alignment:
    """`label` names the samples, or is None if the header does. `rows` are theirs in the table."""

    label: Label | None
    samples: Names
    column: Label
    identifiers: Names
    rows: dict[str, list[int]]

    def rank(self) -> tuple[int, int, bool]:
        """Most samples first; then sample barcodes before patient barcodes; then by title."""
        codes = [*self.identifiers.barcodes.values(), *self.samples.barcodes.values()]
        by_sample = sum(bool(code.tissue) for code in codes)
        return len(self.rows), by_sample, names_an_identifier(self.column.title)

    @property
    def is_doubtful(self) -> bool:
        return any(side.may_be_row_numbers for side in (self.label, self.column) if side)

    def contradicts(self, other: "Alignment") -> bool:
        pairs = zip(self.samples.names, other.samples.names, strict=True)
        both = [(self.rows.get(mine), other.rows.get(theirs)) for mine, theirs in pairs]
        differ = any(mine and theirs and set(mine).isdisjoint(theirs) for mine, theirs in both)
        # Two rows that a barcode fits are the same patient's.
        return differ and not self.identifiers.barcodes


def align(
    matrix: Matrix, table: RawTable, id_column: int | None, in_rows: bool | None, skip: list[int]
) -> Alignment:
    """The pairing that matches most samples, unless another one casts doubt on it."""
    is_stated = id_column is not None
    positions = range(table.cells.shape[1]) if id_column is None else [id_column]
    columns = [
        Label(table.cells.columns[i], i, as_texts(table.cells.iloc[:, i].tolist()))
        for i in positions
    ]
    columns = [c for c in columns if is_stated or (c.position not in skip and may_identify(c))]
    sides = [
        (label, Names(names))
        for label, names in axes(matrix, in_rows)
        if label is None or label.is_varied
    ]
    options = []
    for column in columns:
        identifiers = Names(column.cells)
        for label, samples in sides:
            if rows := samples.match(identifiers):
                options.append(Alignment(label, samples, column, identifiers, rows))
    usable = [o for o in options if is_stated or not (o.label and o.label.is_counter)]
    if not usable:
        raise _no_match(matrix, table, columns)

    enough = max(len(option.rows) for option in usable) / 2
    usable = [option for option in usable if len(option.rows) >= enough]
    usable = [option for option in usable if not option.is_doubtful] or usable
    best = max(usable, key=Alignment.rank)
    # Row numbers are no rival to names, but they are to samples that are numbered too.
    for rival in usable if is_wordy(best.rows) else options:
        if len(rival.rows) >= enough and (rival.label is None) != (best.label is None):
            raise InputError(
                f"{describe_axes(matrix)}: both match identifiers in {table.name}. "
                + ASK_ORIENTATION
            )
    for rival in usable:
        if best.contradicts(rival):
            raise _contradiction(best, rival, matrix.name, table.name)
    return best


def may_identify(column: Label) -> bool:
    """Ages and row numbers match numbered samples by chance, so numbers need a fitting title."""
    filled = [cell for cell in column.cells if cell]
    if not filled or column.is_counter:
        return False
    is_first_key = column.position == 0 and len(set(filled)) == len(filled)
    return is_first_key or names_an_identifier(column.title) or is_wordy(filled[:200])


def _no_match(matrix: Matrix, table: RawTable, columns: list[Label]) -> InputError:
    likely = [column for column in columns if names_an_identifier(column.title)] or columns
    shown = "; ".join(f"column {c.title!r} holds {some(c.cells, 3)}" for c in likely[:3])
    return InputError(
        f"No identifier is in both inputs. {describe_axes(matrix)}. In {table.name}, "
        f"{shown or 'no column looks like identifiers'}. Make them agree, or name the column of "
        f"identifiers with {option('id')}. If another table says which sample is whose, give it "
        f"with {option('samples')}. Rows are never matched by position."
    )


def _contradiction(one: Alignment, other: Alignment, profiles: str, table: str) -> InputError:
    if one.label and other.label and one.column is other.column:
        titles, where, remedy = (one.label.title, other.label.title), profiles, "Remove one"
    else:
        titles, where = (one.column.title, other.column.title), table
        remedy = f"Name one with {option('id')}"
    return InputError(
        f"Columns {some(titles)} of {where} both match identifiers in the other input, but pair "
        f"different rows. {remedy}."
    )
