"""Parquet, Feather, SAS, Stata, SPSS and AnnData, each of which a library reads in one call."""

import warnings
from pathlib import Path
from typing import Any

import pandas as pd
from scipy import sparse

from hcsnip.readers.files import check_size, parsing, require
from hcsnip.readers.part import Part, sample_names, with_labels
from hcsnip.support.errors import InputError, some

# The program that writes each kind of file, and pyreadstat's reader for it.
STATISTICAL = {
    ".sas7bdat": ("SAS", "read_sas7bdat"),
    ".xpt": ("SAS", "read_xport"),
    ".dta": ("Stata", "read_dta"),
    ".sav": ("SPSS", "read_sav"),
    ".zsav": ("SPSS", "read_sav"),
    ".por": ("SPSS", "read_por"),
}


def read_parquet(path: Path) -> Part:
    require("pyarrow", "Parquet files")
    from pyarrow import parquet

    with parsing(path.name, "Parquet"):
        shape = parquet.read_metadata(path)
        check_size(path.name, 8 * shape.num_rows * shape.num_columns, "unpacks to")
        return Part(pd.read_parquet(path))


def read_feather(path: Path) -> Part:
    require("pyarrow", "Feather files")
    with parsing(path.name, "Feather"):
        return Part(pd.read_feather(path))


def read_statistical(path: Path, suffix: str, encoding: str | None) -> Part:
    """pyreadstat, because pandas' own SAS reader leaves dates as numbers and zeros as 5e-79."""
    program, reader = STATISTICAL[suffix]
    require("pyreadstat", f"{program} files")
    import pyreadstat

    stated = {"encoding": encoding} if encoding and suffix != ".por" else {}
    with parsing(path.name, f"a {program} file"):
        frame, meta = getattr(pyreadstat, reader)(str(path), **stated)
    for name, labels in meta.variable_value_labels.items():
        frame[name] = with_labels(frame[name], labels)
    return Part(frame)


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
    values, notes = _main_matrix(data), []
    if values is None:
        layers = list(data.layers)
        if len(layers) != 1:
            raise InputError(
                f"{name} is AnnData without a matrix X; its layers are {some(layers) or 'empty'}. "
                "Copy the one to analyse into X: adata.X = adata.layers[name]."
            )
        values, notes = data.layers[layers[0]], [f"there is no X, so layer {layers[0]!r} was read"]
    values = values.toarray() if sparse.issparse(values) else values
    is_numbered = list(data.obs_names) == [str(row) for row in range(data.n_obs)]
    samples = sample_names(data.obs) if is_numbered else data.obs_names
    frame = pd.DataFrame(values, samples, data.var_names)
    return Part(frame, True, True, data.obs.set_axis(samples), notes=tuple(notes))


def _main_matrix(data: Any) -> Any:
    if data.isbacked and "X" not in data.file:
        return None
    # Slicing a sparse matrix on disk fails with some pairs of anndata and SciPy.
    if hasattr(data.X, "to_memory"):
        return data.X.to_memory()
    return None if data.X is None else data.X[:]
