"""The numbers of a large text table, in little more memory than the matrix itself.

Each block of rows goes to pandas as one long column. That is as quick for 20,000 columns as for
20, and lets every row's length be checked, where pandas would pad a short one in silence.
"""

import io
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np
import pandas as pd

from hcsnip.readers.cells import decimal_mark, not_a_number, to_number, unproven_mark
from hcsnip.readers.delimited import TextTable
from hcsnip.readers.layout import Row, label_columns
from hcsnip.readers.matrix import Label, Matrix, subheadings
from hcsnip.support.errors import InputError
from hcsnip.support.types import Floats

_BLOCK_CELLS = 200_000
_USUAL_MISSING = ["", "NA", "NaN", "nan", "null", "NULL", "N/A", "#N/A"]

# A line's number, its label cells, and its other cells with a line end between them.
Record = tuple[int, Row, str]


def matrix_from_text(table: TextTable, decimal: str | None) -> Matrix:
    gct = table.gct_sizes
    skipped = gct[3] if gct else subheadings(table.head)
    head = table.head[skipped:]
    if not head:
        raise InputError(f"{table.name} has no rows of data below its header.")
    positions = list(range(gct[2] + 1)[: table.width]) if gct else label_columns(table.header, head)
    measured = sorted(set(range(table.width)) - set(positions))
    header = [table.header[i] for i in measured]
    numbers = _Numbers(table, header, [row[i] for row in head for i in measured], decimal)

    names: list[Row] = []
    values = bytearray()  # grows in place, unlike a list of arrays joined at the end
    with table.body() as lines:
        records = islice(_records(table, lines, positions), skipped, None)
        while header and (block := list(islice(records, _BLOCK_CELLS // len(header) + 1))):
            names += [labels for _, labels, _ in block]
            values += numbers.parse(block).data
    if gct and [len(names), len(header)] != gct[:2]:
        raise InputError(
            f"{table.name} declares {gct[0]:,} rows and {gct[1]:,} samples on line 2, but holds "
            f"{len(names):,} and {len(header):,}. Is it cut short? If not, correct line 2."
        )
    notes = table.notes()
    notes += [f"{skipped} row(s) of text below the header set aside"] * bool(skipped)
    notes += ["numbers have decimal commas"] * (numbers.mark == ",")
    return Matrix(
        table.name,
        np.frombuffer(values).reshape(len(names), len(header)),
        header,
        [Label(table.header[p], p, [row[i] for row in names]) for i, p in enumerate(positions)],
        False if gct or table.is_geo else None,
        notes,
    )


def _records(table: TextTable, lines: Iterator[str], positions: list[int]) -> Iterator[Record]:
    separator, number = table.separator, table.header_line
    leading, is_label = max(positions, default=0) + 1, set(positions)
    for line in lines:
        number += 1
        cells, rest = _split_start(table, line.rstrip("\n"), leading)
        regular = rest and len(cells) + rest.count(separator) + 1 == table.width
        if regular and cells[0] and not cells[0].startswith(("#", "!")):
            tail = [rest.replace(separator, "\n")]
        else:
            number, row = next(table.records(chain([line], lines), number - 1))
            cells, tail = table.fit(number, row) or [], []
        if cells:
            others = [c.replace("\n", " ") for i, c in enumerate(cells) if i not in is_label]
            yield number, [cells[i] for i in positions], "\n".join(others + tail)


def _split_start(table: TextTable, line: str, count: int) -> tuple[Row, str]:
    """At least `count` cells, all quoted ones among them, and the rest of the line if any."""
    cells: Row = []
    if '"' in line:
        end = line.find(table.separator, line.rfind('"'))
        if end < 0 or line.count('"') % 2:
            return [], ""
        cells, line = next(table.split([line[:end]])), line[end + 1 :]
    *more, rest = line.split(table.separator, max(count - len(cells), 0))
    return [cell.strip() for cell in cells + more], rest


class _Numbers:
    """Parses blocks of cells with one decimal mark for the whole file."""

    def __init__(self, table: TextTable, header: Row, head: Row, stated: str | None) -> None:
        self.table, self.header, self.stated = table, header, stated
        self.mark = decimal_mark(head)
        self._current_mark(head)

    def _current_mark(self, cells: Row) -> str:
        self.mark = self.mark or decimal_mark(cells)
        semicolons = self.table.separator == ";"
        return self.mark or unproven_mark(cells, self.table.name, self.stated, semicolons)

    def parse(self, block: list[Record]) -> Floats:
        text = "\n".join([cells for _, _, cells in block])
        unsettled = self.mark is None and ("." in text or "," in text)
        mark = self._current_mark(text.split("\n")) if unsettled else self.mark or "."
        if "\0" not in text and not (unsettled and mark == ","):
            column = pd.read_csv(
                io.BytesIO(f"cell\n{text}\n".encode()),
                sep="\0",
                quoting=3,
                decimal=mark,
                na_values=_USUAL_MISSING,
                keep_default_na=False,
                skip_blank_lines=False,
                low_memory=False,
                # The quick parser counts leading zeros among the 17 digits that it reads.
                float_precision="round_trip" if f"{mark}0000000" in text else None,
            )["cell"]
            if column.dtype.kind in "fiu":
                return column.to_numpy(float)
        return self._parse_each(block, text.split("\n"), mark)

    def _parse_each(self, block: list[Record], cells: Row, mark: str) -> Floats:
        value_of = {cell: to_number(cell, mark) for cell in set(cells)}
        values = [value_of[cell] for cell in cells]
        if None in values:
            at = values.index(None)
            row, column = divmod(at, len(self.header))
            where = f"Line {block[row][0]} of {self.table.name}, column {self.header[column]!r},"
            raise not_a_number(cells[at], where)
        return np.array(values, float)
