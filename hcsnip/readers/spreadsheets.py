"""Workbooks of Excel and LibreOffice, as a table for each sheet."""

import re
import warnings
import zipfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import pandas as pd

from hcsnip.readers.cells import as_texts
from hcsnip.readers.files import check_size, parsing, require
from hcsnip.readers.layout import HEAD_ROWS, find_header
from hcsnip.readers.part import Part

# A formula that no value follows. Excel always stores one; programs that write workbooks may not.
_BARE_FORMULA = re.compile(rb"(?:</f>|<f\b[^>]*/>)\s*(?:<v\s*/>|<v></v>)?\s*</c>")


def read_workbook(
    path: Path, suffix: str, sheet: str | None, wanted: Sequence[str]
) -> dict[str, Part]:
    """The sheet asked for, if the workbook has it; otherwise all that are not empty."""
    is_xlsx = suffix in (".xlsx", ".xlsm")
    require("openpyxl" if is_xlsx else "python-calamine", f"{suffix} files")
    with parsing(path.name, "a workbook"), warnings.catch_warnings(action="ignore"):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                size = sum(item.file_size for item in archive.infolist())
            check_size(path.name, size, "unpacks to")
        engine = "openpyxl" if is_xlsx else "calamine"
        with path.open("rb") as stream, pd.ExcelFile(stream, engine=engine) as book:
            names = [sheet] if sheet in book.sheet_names else book.sheet_names
            grids = pd.read_excel(book, names, header=None, dtype=object, na_filter=False)
        has_bare = is_xlsx and _has_bare_formulas(path)
        parts = {
            name: _below_header(grid, wanted, _bare_formulas(path, name) if has_bare else {})
            for name, grid in grids.items()
        }
    return {name: part for name, part in parts.items() if not part.frame.empty}


def _below_header(grid: pd.DataFrame, wanted: Sequence[str], flaws: dict[int, str]) -> Part:
    filled = grid.map(lambda cell: not isinstance(cell, str) or bool(cell.strip())).astype(bool)
    grid = grid.loc[filled.any(axis=1), filled.any(axis=0)]
    if grid.empty:
        return Part(grid)
    rows = [as_texts(row) for row in grid.iloc[:HEAD_ROWS].to_numpy()]
    at = find_header(rows, wanted)
    titles = dict(zip(grid.columns, rows[at], strict=True))
    return Part(
        pd.DataFrame(grid.to_numpy()[at + 1 :], columns=rows[at], dtype=object),
        flaws={titles[column]: flaw for column, flaw in flaws.items() if column in titles},
    )


def _has_bare_formulas(path: Path) -> bool:
    """A quick look, which spares most workbooks two more passes of openpyxl."""
    with zipfile.ZipFile(path) as archive:
        sheets = (archive.read(name) for name in archive.namelist() if "worksheets/" in name)
        return any(b"<f" in xml and _BARE_FORMULA.search(xml) for xml in sheets)


def _bare_formulas(path: Path, sheet: str) -> dict[int, str]:
    """A message for each column with a formula whose value was never stored."""
    from openpyxl import load_workbook

    flaws: dict[int, str] = {}
    with (
        closing(load_workbook(path, read_only=True)) as typed,
        closing(load_workbook(path, read_only=True, data_only=True)) as stored,
    ):
        for rows in zip(typed[sheet].rows, stored[sheet].rows, strict=True):
            for cell, result in zip(*rows, strict=True):
                # A formula that gives "" has the type of text, and is a true gap.
                if cell.data_type == "f" and result.value is None and result.data_type == "n":
                    flaws.setdefault(
                        cell.column - 1,
                        f"Cell {cell.coordinate} of sheet {sheet!r} in {path.name} holds a formula "
                        "whose value was never stored. Open the workbook in Excel or LibreOffice "
                        "and save it, so that its formulas are calculated.",
                    )
    return flaws
