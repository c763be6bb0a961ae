"""Text tables: CSV and TSV, with the preambles of cBioPortal, GEO and GCT, and R's short header."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from hcsnip.readers.cells import is_number_like
from hcsnip.readers.files import encoding_of, open_text
from hcsnip.readers.layout import (
    HEAD_ROWS,
    Row,
    find_header,
    is_annotation,
    is_comment,
    names_an_identifier,
    trimmed,
)
from hcsnip.readers.other_formats import refuse_by_first_line
from hcsnip.support.errors import InputError, option

_HEAD_CHARACTERS = 500_000


class TextTable:
    """A text file whose separator and header have been found from its first lines."""

    def __init__(self, path: Path, encoding: str | None, wanted: Sequence[str] = ()) -> None:
        self.path, self.name = path, path.name
        self.encoding = encoding or encoding_of(path)
        lines = self._first_lines()
        refuse_by_first_line(self.name, next(filter(str.strip, lines), ""))
        self.separator = _find_separator(lines)
        self.width = 0
        records = [(number, row) for number, row in self.records(lines) if any(row)]
        if not records:
            raise InputError(f"{self.name} is empty.")
        rows = [row for _, row in records]
        geo_lines = [i for i, row in enumerate(rows) if row[0].startswith(("!Series_", "!Sample_"))]
        self.is_geo = bool(geo_lines)
        self.gct_sizes = self._gct_sizes(rows)
        at = 2 if self.gct_sizes else find_header(rows, wanted)
        if self.is_geo:
            below = range(geo_lines[-1], len(rows))
            at = next((i for i in below if not is_comment(rows[i])), len(rows))
        self.preamble = rows[:at]
        self.has_rows = not all(is_comment(row) and not any(row[1:]) for row in rows[at + 1 :])
        if not self.has_rows:
            if self.is_geo:  # a series that was sequenced has its samples described all the same
                return
            raise InputError(f"{self.name} has no rows of data below its header.")
        self.header_line = records[at][0]
        self.header = self._complete(rows[at], rows[at + 1 :])
        self.width = len(self.header)
        self._first_records = records[at + 1 :]

    @cached_property
    def head(self) -> list[Row]:
        """The first rows below the header."""
        return list(self._fitted(self._first_records))

    def _first_lines(self) -> list[str]:
        lines: list[str] = []
        count = characters = quotes = 0
        with open_text(self.path, self.encoding) as stream:
            for line in stream:
                lines.append(line if lines else line.lstrip("\ufeff"))
                if "\0" in line:
                    raise InputError(
                        f"{self.name} is not a text table. Other formats are known by their file "
                        "extension; UTF-16 without a byte-order mark needs "
                        f"{option('encoding', 'utf-16-le')}."
                    )
                if line.strip() and not line.startswith(("#", "!")):
                    count, characters = count + 1, characters + len(line)
                    quotes += line.count('"')
                enough = count >= HEAD_ROWS or (count >= 12 and characters > _HEAD_CHARACTERS)
                if enough and (quotes % 2 == 0 or count >= 2 * HEAD_ROWS):
                    break
        return lines

    def _gct_sizes(self, rows: list[Row]) -> list[int] | None:
        """Features, samples, annotation columns and annotation rows, as a GCT file declares."""
        if rows[0][0] not in ("#1.2", "#1.3") or len(rows) < 3:
            return None
        sizes = " ".join(rows[1]).split()
        if len(sizes) not in (2, 4) or not all(size.isdecimal() for size in sizes):
            raise InputError(f"Line 2 of {self.name} must give the numbers of rows and columns.")
        return [*map(int, sizes), 1, 0][:4]

    def _complete(self, header: Row, body: list[Row]) -> Row:
        """The header with a name for every column: R leaves out the one above the row names."""
        names = trimmed(header)
        length = Counter(map(len, body)).most_common(1)[0][0]
        usual = [row for row in body if len(row) == length]
        used = max(len(trimmed(row)) for row in usual)
        if length > len(names) and names[0]:
            longer = length == len(header) + 1 and used == len(names) + 1
            patterns = {re.sub(r"\d+", "0", name) for name in names[:2]}
            if longer or (used <= len(names) + 1 and len(names) > 1 and len(patterns) == 1):
                titled = names_an_identifier(names[0]) or is_annotation(names[0])
                if titled and len(patterns) > 1 and _numbers_follow_names(usual):
                    raise InputError(
                        f"The rows of {self.name} have {length} cells but its header has "
                        f"{len(names)}. Is a name missing, or a decimal comma not in quotes?"
                    )
                return ["", *names]
        return header[: max(len(names), used)]

    def split(self, lines: Iterable[str]) -> Any:
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True)

    def records(self, lines: Iterable[str], before: int = 0) -> Iterator[tuple[int, Row]]:
        """Each row's stripped cells, after the number of its last line."""
        reader = self.split(lines)
        try:
            for row in reader:
                yield before + reader.line_num, [cell.strip() for cell in row]
        except csv.Error:
            raise self._open_quote(before + reader.line_num) from None

    def _open_quote(self, line: int) -> InputError:
        return InputError(f'{self.name} has a quote (") that is not closed, above line {line + 1}.')

    def fit(self, line: int, row: Row) -> Row | None:
        """The row at the header's width, or None if it holds no data."""
        if not any(row) or (is_comment(row) and not any(row[1:])):
            return None
        if any("\n" in cell and cell.count(self.separator) >= self.width - 1 for cell in row):
            raise self._open_quote(line)
        if len(row) < self.width or any(row[self.width :]):
            raise InputError(
                f"Line {line} of {self.name}, which starts with {row[0][:40]!r}, has {len(row)} "
                f"cells, but the header (line {self.header_line}) has {self.width}. Give every row "
                "one cell for each column, or remove the line; is the file cut short?"
            )
        return row[: self.width]

    def _fitted(self, records: Iterable[tuple[int, Row]]) -> Iterator[Row]:
        return filter(None, (self.fit(*record) for record in records))

    @contextmanager
    def body(self) -> Iterator[TextIO]:
        """The lines below the header."""
        with open_text(self.path, self.encoding) as stream:
            for _ in range(self.header_line):
                stream.readline()
            yield stream

    def rows(self, most: int | None = None) -> list[Row]:
        with self.body() as lines:
            return list(islice(self._fitted(self.records(lines, self.header_line)), most))

    def notes(self) -> list[str]:
        notes = [] if self.encoding == "utf_8" else [f"read as {self.encoding} text"]
        titles = [row for row in self.preamble if not is_comment(row)]
        if titles and not (self.gct_sizes or self.is_geo):
            notes.append(f"the header is on line {self.header_line}")
        return notes


def _numbers_follow_names(rows: list[Row]) -> bool:
    return all(is_number_like(row[1]) and not is_number_like(row[0]) for row in rows)


def _find_separator(lines: list[str]) -> str:
    """Tab if most lines have one; else the steadier of semicolon and comma; else bar or space."""
    data = [line for line in lines if line.strip() and not line.startswith(("#", "!"))]
    data = data or [line for line in lines if line.startswith("!Sample_")] or lines
    bare = re.sub(r'(?<![^\t;,| \n])"(?:[^"]|"")*"(?![^\t;,| \n])', "x", "".join(data))
    unquoted = bare.strip("\n").split("\n")

    def steadiness(separator: str) -> int:
        counts = Counter(line.count(separator) for line in unquoted if separator in line)
        return max(counts.values()) if 2 * counts.total() > len(unquoted) else 0

    for rivals in ("\t", ";,", "|", " "):
        if any(map(steadiness, rivals)):
            return max(rivals, key=steadiness)
    return "\t"
