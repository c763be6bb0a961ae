"""The numbers of a large text table, in little more memory than the matrix itself.

Each block of rows goes to pandas as one long column. That is as quick for 20,000 columns as for
20, and lets every row's length be checked, where pandas would pad a short one in silence.
"""

import io
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np
import pandas as pd

from hcsnip.readers.cells import (
    MISSING_NUMBER,
    decimal_mark,
    is_number_like,
    not_a_number,
    to_number,
    unproven_mark,
)
from hcsnip.readers.delimited import TextTable
from hcsnip.readers.layout import Row
from hcsnip.readers.matrix import Label, Matrix, split_head, subheading_cautions
from hcsnip.support.errors import InputError
from hcsnip.support.parallel import parallel_map, worker_count
from hcsnip.support.types import Floats

_BLOCK_CELLS = 100_000
_THREADS_FROM_BYTES = 2**22
_MOST_THREADS = 3  # more would only wait for the one that splits the lines
_USUAL_MISSING = {"NaN"} | {form for m in MISSING_NUMBER for form in (m, m.upper(), m.title())}

# A line's number, its label cells, and its other cells with a line end between them.
Record = tuple[int, Row, str]


def matrix_from_text(table: TextTable, decimal: str | None) -> Matrix:
    gct = table.gct_sizes
    if gct:
        skipped, positions = gct[3], list(range(gct[2] + 1)[: table.width])
    else:
        skipped, positions = split_head(table.header, table.head)
    head = table.head[skipped:]
    measured = sorted(set(range(table.width)) - set(positions))
    header = [table.header[i] for i in measured]
    numbers = _Numbers(table, header, [row[i] for row in head for i in measured], decimal)

    is_large = table.path.stat().st_size > _THREADS_FROM_BYTES
    n_jobs = min(worker_count(-1), _MOST_THREADS) if is_large else 1
    names: list[Row] = []
    values = bytearray()  # grows in place, unlike a list of arrays joined at the end
    with table.body() as lines:
        records = islice(_records(table, lines, positions), skipped, None)
        size = _BLOCK_CELLS // (len(header) + 1) + 1
        blocks = iter(lambda: list(islice(records, size if header else 0)), [])
        for labels, parsed in parallel_map(numbers.parse, map(numbers.with_mark, blocks), n_jobs):
            names += labels
            values += parsed.data
    if gct and [len(names), len(header)] != gct[:2]:
        raise InputError(
            f"{table.name} declares {gct[0]:,} rows and {gct[1]:,} samples on line 2, but holds "
            f"{len(names):,} and {len(header):,}. Is it cut short? If not, correct line 2."
        )
    notes = table.notes() + ["numbers have decimal commas"] * (numbers.mark == ",")
    return Matrix(
        table.name,
        np.frombuffer(values).reshape(len(names), len(header)),
        header,
        [Label(table.header[p], p, [row[i] for row in names]) for i, p in enumerate(positions)],
        False if gct or table.is_geo else None,
        notes,
        subheading_cautions(skipped),
    )


def _records(table: TextTable, lines: Iterator[str], positions: list[int]) -> Iterator[Record]:
    separator, number = table.separator, table.header_line
    leading, is_label = max(positions, default=0) + 1, set(positions)
    for line in lines:
        number += 1
        cells, rest = _split_start(table, line.rstrip("\n"), leading)
        regular = len(cells) >= leading and len(cells) + rest.count(separator) + 1 == table.width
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


def _with_tiny_exact(values: Floats, text: str, mark: str) -> Floats:
    """The quick parser counts leading zeros among the 17 digits that it reads."""
    if f"{mark}0000000" not in text:
        return values
    cells, values = text.replace(mark, ".").split("\n"), values.copy()
    tiny = np.flatnonzero(np.abs(values) < 1e-7)
    values[tiny] = [float(cells[at]) for at in tiny.tolist()]
    return values


class _Numbers:
    """Parses blocks of cells with one decimal mark for the whole file."""

    def __init__(self, table: TextTable, header: Row, head: Row, stated: str | None) -> None:
        self.table, self.header, self.stated = table, header, stated
        self.mark: str | None = None
        self._settle(head)

    def _settle(self, cells: Row) -> None:
        if any(("." in cell or "," in cell) and is_number_like(cell.strip()) for cell in cells):
            semicolons = self.table.separator == ";"
            self.mark = decimal_mark(cells)
            self.mark = self.mark or unproven_mark(cells, self.table.name, self.stated, semicolons)

    def with_mark(self, block: list[Record]) -> tuple[list[Record], str]:
        """The first cells with any mark settle it, so blocks must come here in order."""
        if self.mark is None and any("." in text or "," in text for _, _, text in block):
            self._settle([cell for _, _, text in block for cell in text.split("\n")])
        return block, self.mark or "."

    def parse(self, task: tuple[list[Record], str]) -> tuple[list[Row], Floats]:
        block, mark = task
        names = [labels for _, labels, _ in block]
        text = "\n".join([cells for _, _, cells in block])
        if "\0" not in text:
            column = pd.read_csv(
                io.BytesIO(f"cell\n{text}\n".encode()),
                sep="\0",
                quoting=3,
                decimal=mark,
                na_values=_USUAL_MISSING,
                keep_default_na=False,
                skip_blank_lines=False,
                low_memory=False,
            )["cell"]
            if column.dtype.kind in "fiu":
                return names, _with_tiny_exact(column.to_numpy(float), text, mark)
        return names, self._parse_each(block, text.split("\n"), mark)

    def _parse_each(self, block: list[Record], cells: Row, mark: str) -> Floats:
        value_of = {cell: to_number(cell, mark) for cell in set(cells)}
        values = [value_of[cell] for cell in cells]
        if None in values:
            at = values.index(None)
            row, column = divmod(at, len(self.header))
            where = f"Line {block[row][0]} of {self.table.name}, column {self.header[column]!r},"
            raise not_a_number(cells[at], where)
        return np.array(values, float)
