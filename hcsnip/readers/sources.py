"""From a path, a DataFrame or AnnData to a matrix or a table, whatever the format."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, Union

import pandas as pd

from hcsnip.readers import formats
from hcsnip.readers.cells import as_texts, is_wordy
from hcsnip.readers.delimited import TextTable
from hcsnip.readers.files import check_file
from hcsnip.readers.formats import Part
from hcsnip.readers.layout import find_column, simplified
from hcsnip.readers.matrix import Matrix, has_names, matrix_from_frame
from hcsnip.readers.options import FileOptions
from hcsnip.readers.r_files import read_r
from hcsnip.readers.text_matrix import matrix_from_text
from hcsnip.support.checks import check_choice
from hcsnip.support.errors import InputError, option, some

if TYPE_CHECKING:
    from anndata import AnnData

Readable: TypeAlias = Union[str, os.PathLike[str], pd.DataFrame, "AnnData"]

_KINDS = {
    **dict.fromkeys((".xlsx", ".xlsm"), "sheet"),
    **dict.fromkeys((".rds", ".rda", ".rdata"), "object"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    ".h5ad": "h5ad",
}
_MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}


@dataclass(frozen=True)
class RawTable:
    """A clinical table whose cells are still as typed, with any row names as first columns."""

    name: str
    cells: pd.DataFrame
    notes: list[str]
    stated_mark: str | None = None
    semicolons: bool = False


class Source:
    """A file or object, loaded once even if it gives both the profiles and the clinical table."""

    def __init__(self, source: Readable, role: str, options: FileOptions) -> None:
        self.encoding, decimal = options.get("encoding"), options.get("decimal")
        self.mark = None if decimal is None else _MARKS[check_choice(decimal, "decimal", _MARKS)]
        self.name, self.kind = role, "memory"
        self._loaded: dict[str, Part] = {}
        self._table_part: Part | None = None
        if isinstance(source, str | os.PathLike):
            self.path = Path(os.path.expanduser(source))
            check_file(self.path)
            self.name = self.path.name
            self.suffix = Path(self.name.lower().removesuffix(".gz")).suffix
            self.kind = _KINDS.get(self.suffix, "text")
            if self.suffix in (".xls", ".ods", ".zip", ".tar", ".tgz") and self._is_binary():
                raise InputError(
                    f"{self.name}: {self.suffix} files are not read. Save a spreadsheet as .xlsx "
                    "or CSV; unpack an archive and name the table inside it."
                )
        elif isinstance(source, pd.DataFrame):
            self._loaded = {"": Part(source)}
        elif hasattr(source, "obs_names"):
            self._loaded = {"": formats.from_anndata(source, role)}
        else:
            raise InputError(
                f"Give {role} as a path, a DataFrame or AnnData, so that samples have names to be "
                f"matched by; got {type(source).__name__}."
            )

    def _is_binary(self) -> bool:
        """Sequencing services deliver tab-separated text named .xls."""
        with self.path.open("rb") as stream:
            return self.suffix != ".xls" or b"\0" in stream.read(512)

    def may_carry_table(self) -> bool:
        if self.kind == "text":
            return TextTable(self.path, self.encoding).is_geo
        if self.kind == "memory":
            return self._loaded[""].annotation is not None
        return self.kind != "parquet"

    def _parts(self, chosen: str | None, wanted: Sequence[str]) -> dict[str, Part]:
        if self.kind == "sheet":
            return formats.read_excel(self.path, chosen, wanted)
        if not self._loaded:
            if self.kind == "object":
                self._loaded = read_r(self.path, self.suffix == ".rds")
            else:
                read = formats.read_parquet if self.kind == "parquet" else formats.read_h5ad
                self._loaded = {"": read(self.path)}
        return self._loaded

    def choice(self, sheet: str | None, r_object: str | None) -> str | None:
        """Whichever of the two options suits this source; the other must not be set."""
        options = {"sheet": sheet, "object": r_object}
        for kind, value in options.items():
            if value is not None and kind != self.kind:
                raise InputError(f"The {kind} {value!r} was asked for, but {self.name} has none.")
        return options.get(self.kind)

    def _choose(
        self, chosen: str | None, wanted: Sequence[str], fits: Callable[[Part], int], prefix: str
    ) -> tuple[Part, list[str]]:
        parts = self._parts(chosen, wanted)
        if not parts:
            raise InputError(f"{self.name} holds no table, matrix or ExpressionSet with data.")
        if chosen is not None:
            if chosen in parts:
                return parts[chosen], []
            raise InputError(f"{self.name} has no {self.kind} {chosen!r}, only {some(parts, 20)}.")
        scores = {name: fits(part) for name, part in parts.items()}
        fitting = [name for name, score in scores.items() if score == max(scores.values())]
        if len(fitting) > 1:
            keyword = (prefix or "r_" * (self.kind == "object")) + self.kind
            raise InputError(
                f"{self.name} holds {some(fitting, 20)}. Choose one with {option(keyword)}."
            )
        return parts[fitting[0]], [f"{self.kind} {fitting[0]!r} was read"] * (len(parts) > 1)

    def matrix(self, chosen: str | None, prefix: str = "") -> Matrix:
        if self.kind == "text":
            return matrix_from_text(TextTable(self.path, self.encoding), self.mark)
        part, notes = self._table_part, list[str]()
        if part is None or part.annotation is None or chosen is not None:
            part, notes = self._choose(chosen, (), _matrix_likeness, prefix)
        matrix = matrix_from_frame(part.frame, self.name, self.mark)
        matrix.samples_in_rows = part.samples_in_rows
        matrix.notes += notes
        return matrix

    def table(self, chosen: str | None, wanted: Sequence[str] = ()) -> RawTable:
        if self.kind == "text":
            text = TextTable(self.path, self.encoding, wanted)
            if text.is_geo:
                cells = formats.geo_annotation(text.preamble, self.name)
            else:
                for name in wanted:  # before reading on, in case this is the matrix
                    find_column(text.header, name, self.name)
                cells = pd.DataFrame(text.rows(), columns=text.header, dtype=object)
            return RawTable(self.name, cells, text.notes(), self.mark, text.separator == ";")

        def frame_of(part: Part) -> pd.DataFrame:
            return part.frame if part.annotation is None else part.annotation

        def fits(part: Part) -> bool:
            has_columns = set(map(simplified, wanted)) <= set(map(simplified, frame_of(part)))
            return has_columns and (part.annotation is not None or not part.is_matrix)

        part, notes = self._choose(chosen, wanted, fits, "")
        self._table_part = part
        return RawTable(self.name, _with_row_names(frame_of(part)), notes, self.mark)


def _matrix_likeness(part: Part) -> int:
    """A true matrix beats a table with numbers, which beats a page of notes."""
    corner = as_texts(part.frame.iloc[:20, -20:].to_numpy(object).ravel())
    return 2 if part.is_matrix else any(corner) and not is_wordy(corner)


def _with_row_names(frame: pd.DataFrame) -> pd.DataFrame:
    cells = frame.set_axis(as_texts(frame.columns), axis=1).reset_index(drop=True)
    if has_names(frame.index):
        for level, title in enumerate(as_texts(frame.index.names)):
            names = as_texts(frame.index.get_level_values(level))
            cells.insert(level, "" if title in cells else title, names, allow_duplicates=True)
    return cells
