"""From a path, a DataFrame or AnnData to a matrix or a table, whatever the format."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, Union

import pandas as pd

from hcsnip.readers import formats
from hcsnip.readers.cells import as_texts, is_wordy
from hcsnip.readers.delimited import TextTable
from hcsnip.readers.files import check_file, unpack_into
from hcsnip.readers.layout import simplified
from hcsnip.readers.maf import maf_columns, matrix_from_maf, mutation_matrix
from hcsnip.readers.matrix import Matrix, matrix_from_frame
from hcsnip.readers.measurements import refuse_distances
from hcsnip.readers.options import FileOptions
from hcsnip.readers.other_formats import refuse_by_suffix
from hcsnip.readers.part import Part
from hcsnip.readers.raw_table import RawTable, table_from_part, table_from_text
from hcsnip.readers.spreadsheets import read_workbook
from hcsnip.readers.text_matrix import matrix_from_text
from hcsnip.support.checks import check_choice
from hcsnip.support.errors import InputError, option, some

if TYPE_CHECKING:
    from anndata import AnnData

Readable: TypeAlias = Union[str, os.PathLike[str], pd.DataFrame, "AnnData"]

_KINDS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"), "sheet"),
    **dict.fromkeys((".rds", ".rda", ".rdata"), "object"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".feather", ".arrow"), "feather"),
    **dict.fromkeys(formats.STATISTICAL, "statistical"),
    ".h5ad": "h5ad",
}
_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
_MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}


class Source:
    """A file or object, loaded once even if it gives both the profiles and the clinical table."""

    def __init__(self, source: Readable, role: str, options: FileOptions) -> None:
        self.encoding, decimal = options.get("encoding"), options.get("decimal")
        self.mark = None if decimal is None else _MARKS[check_choice(decimal, "decimal", _MARKS)]
        self.name, self.kind = role, "memory"
        self._loaded: dict[str, Part] = {}
        self._table_part: Part | None = None
        self._is_copy = False
        if isinstance(source, str | os.PathLike):
            self._open(Path(os.path.expanduser(source)))
        elif isinstance(source, pd.DataFrame):
            self._loaded = {"": Part(source)}
        elif hasattr(source, "obs_names"):
            self._loaded = {"": formats.from_anndata(source, role)}
        else:
            raise InputError(
                f"Give {role} as a path, a DataFrame or AnnData, so that samples have names to be "
                f"matched by; got {type(source).__name__}."
            )

    def _open(self, path: Path) -> None:
        check_file(path)
        is_compressed = path.suffix.lower() in _COMPRESSED
        self.path, self.name = path, path.name
        self.suffix = Path(path.stem if is_compressed else path).suffix.lower()
        refuse_by_suffix(self.name, self.suffix)
        self.kind = _KINDS.get(self.suffix, "text")
        # Text and R data are unpacked as they are read; other libraries need a file to seek in.
        if self.suffix == ".zip" or (is_compressed and self.kind not in ("text", "object")):
            folder = tempfile.mkdtemp()
            weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
            if self._is_copy:
                raise InputError(f"{self.name} is packed twice over. Unpack it first.")
            self._is_copy = True
            self._open(unpack_into(Path(folder), path))
        elif self.suffix == ".xls":
            # Sequencing services deliver text under this name, and Excel's own is UTF-16.
            with path.open("rb") as stream:
                self.kind = "sheet" if b"\0\0" in stream.read(512) else "text"

    @cached_property
    def _text(self) -> TextTable:
        return TextTable(self.path, self.encoding)

    def may_carry_table(self) -> bool:
        if self.kind == "text":
            return self._text.is_geo or bool(self._text.gct_sizes and self._text.gct_sizes[3])
        if self.kind == "memory":
            return self._loaded[""].annotation is not None
        return self.kind in ("sheet", "object", "h5ad")

    def _parts(self, chosen: str | None, wanted: Sequence[str]) -> dict[str, Part]:
        if self.kind == "sheet":
            return read_workbook(self.path, self.suffix, chosen, wanted)
        if self._loaded:
            return self._loaded
        if self.kind == "object":
            from hcsnip.readers.r_files import read_r  # rdata is slow to import

            self._loaded = read_r(self.path)
        elif self.kind == "statistical":
            self._loaded = {"": formats.read_statistical(self.path, self.suffix, self.encoding)}
        else:
            self._loaded = {"": getattr(formats, f"read_{self.kind}")(self.path)}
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
            raise InputError(f"{self.name} holds no table with data.")
        if chosen is not None:
            if chosen in parts:
                return parts[chosen], []
            held = some(filter(None, parts), 20) or "one without a name"
            raise InputError(f"{self.name} has no {self.kind} {chosen!r}, only {held}.")
        scores = {name: (fits(part), not part.is_alternative) for name, part in parts.items()}
        fitting = [name for name, score in scores.items() if score == max(scores.values())]
        if len(fitting) > 1:
            keyword = (prefix or "r_" * (self.kind == "object")) + self.kind
            raise InputError(
                f"{self.name} holds {some(fitting, 20)}. Choose one with {option(keyword)}."
            )
        is_a_choice = len(parts) > 1 and bool(fitting[0])
        return parts[fitting[0]], [f"{self.kind} {fitting[0]!r} was read"] * is_a_choice

    def matrix(self, chosen: str | None, prefix: str = "") -> Matrix:
        """The profiles. `prefix` starts the name of the option that chooses them."""
        matrix = self.any_matrix(chosen, prefix)
        names = [label.cells for label in matrix.labels]
        refuse_distances(matrix.values, names, matrix.header, self.name)
        return matrix

    def any_matrix(self, chosen: str | None = None, prefix: str = "") -> Matrix:
        if self.kind == "text":
            return self._text_matrix()
        part, notes = self._table_part, list[str]()
        if part is None or part.annotation is None or chosen is not None:
            part, notes = self._choose(chosen, (), _matrix_likeness, prefix)
        if part.flaws:
            raise InputError(next(iter(part.flaws.values())))
        if columns := maf_columns(part.frame.columns):
            matrix = mutation_matrix(part.frame.iloc[:, columns], self.name)
        else:
            matrix = matrix_from_frame(part.frame, self.name, self.mark)
            matrix.samples_in_rows = part.samples_in_rows
        matrix.notes += [*notes, *part.notes]
        return matrix

    def _text_matrix(self) -> Matrix:
        if not self._text.has_rows:
            raise InputError(
                f"{self.name} describes its samples but holds no measurements, as is usual for "
                "sequencing. Give the series' table of counts from GEO as the profiles, and this "
                "file as the clinical table."
            )
        if columns := maf_columns(self._text.header):
            return matrix_from_maf(self._text, columns)
        return matrix_from_text(self._text, self.mark)

    def table(self, chosen: str | None, wanted: Sequence[str] = ()) -> RawTable:
        if self.kind == "text":
            return table_from_text(TextTable(self.path, self.encoding, wanted), wanted, self.mark)

        def fits(part: Part) -> bool:
            has_columns = set(map(simplified, wanted)) <= set(map(simplified, part.table))
            return has_columns and (part.annotation is not None or not part.is_matrix)

        part, notes = self._choose(chosen, wanted, fits, "")
        self._table_part = part
        return table_from_part(part, self.name, wanted, notes, self.mark)


def _matrix_likeness(part: Part) -> int:
    """A true matrix beats a table with numbers, which beats a page of notes."""
    corner = as_texts(part.frame.iloc[:20, -20:].to_numpy(object).ravel())
    return 2 if part.is_matrix else any(corner) and not is_wordy(corner)
