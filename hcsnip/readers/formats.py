"""Excel, Parquet, AnnData and GEO's sample annotation, each as named DataFrames."""

import warnings
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from scipy import sparse

from hcsnip.readers.cells import as_texts
from hcsnip.readers.files import check_size, parsing, require
from hcsnip.readers.layout import HEAD_ROWS, Row, find_header
from hcsnip.support.errors import InputError


@dataclass(frozen=True)
class Part:
    """One sheet or object of a source. `annotation` is the clinical table that it carries."""

    frame: pd.DataFrame
    is_matrix: bool = False
    samples_in_rows: bool | None = None
    annotation: pd.DataFrame | None = None


def read_excel(path: Path, sheet: str | None, wanted: Sequence[str]) -> dict[str, Part]:
    """The sheet asked for, if the workbook has it; otherwise all that are not empty."""
    require("openpyxl", "Excel files")
    with parsing(path.name, "an Excel workbook"), warnings.catch_warnings(action="ignore"):
        with zipfile.ZipFile(path) as archive:
            check_size(path.name, sum(item.file_size for item in archive.infolist()), "unpacks to")
        with pd.ExcelFile(path, engine="openpyxl") as book:
            names = [sheet] if sheet in book.sheet_names else book.sheet_names
            grids = pd.read_excel(book, names, header=None, dtype=object, na_filter=False)
    frames = {name: _below_header(grid, wanted) for name, grid in grids.items()}
    return {name: Part(frame) for name, frame in frames.items() if not frame.empty}


def _below_header(grid: pd.DataFrame, wanted: Sequence[str]) -> pd.DataFrame:
    filled = grid.map(lambda cell: not isinstance(cell, str) or bool(cell.strip())).astype(bool)
    grid = grid.loc[filled.any(axis=1), filled.any(axis=0)]
    if grid.empty:
        return grid
    rows = [as_texts(row) for row in grid.iloc[:HEAD_ROWS].to_numpy()]
    at = find_header(rows, wanted)
    return pd.DataFrame(grid.to_numpy()[at + 1 :], columns=rows[at])


def read_parquet(path: Path) -> Part:
    require("pyarrow", "Parquet files")
    from pyarrow import parquet

    with parsing(path.name, "Parquet"):
        shape = parquet.read_metadata(path)
        check_size(path.name, 8 * shape.num_rows * shape.num_columns, "unpacks to")
        return Part(pd.read_parquet(path))


def read_h5ad(path: Path) -> Part:
    require("anndata", ".h5ad files")
    import anndata

    with parsing(path.name, "AnnData"), warnings.catch_warnings(action="ignore"):
        data = anndata.read_h5ad(path, backed="r")
        try:
            return from_anndata(data, path.name)
        finally:
            data.file.close()


def from_anndata(data: Any, name: str) -> Part:
    check_size(name, 8 * data.n_obs * data.n_vars, "unpacks to")
    if data.X is None:
        raise InputError(f"{name} has no matrix X; copy the layer to analyse into it.")
    values = data.X[:]
    values = values.toarray() if sparse.issparse(values) else values
    return Part(pd.DataFrame(values, data.obs_names, data.var_names), True, True, data.obs)


def geo_annotation(preamble: list[Row], name: str) -> pd.DataFrame:
    """The !Sample_ lines of a series matrix, with a column for each "key: value" characteristic."""
    lines = [row for row in preamble if row[0].startswith("!Sample_")]
    samples = next((row[1:] for row in lines if row[0] == "!Sample_geo_accession"), None)
    if not samples:
        raise InputError(f"{name} has no !Sample_geo_accession line.")
    records: list[dict[str, str]] = [{"geo_accession": sample} for sample in samples]
    for title, *cells in lines:
        for record, cell in zip(records, cells, strict=False):
            # GEO shifts characteristics up where a sample lacks one, so go by key and not by line.
            key, colon, value = cell.partition(":")
            if not (colon and title.startswith("!Sample_characteristics")):
                key, value = title.removeprefix("!Sample_"), cell
            record.setdefault(key.strip(), value.strip())
    return pd.DataFrame(records).fillna("")
