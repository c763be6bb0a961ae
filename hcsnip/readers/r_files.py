"""R's .rds and .rda files: matrices, data frames and ExpressionSets, also inside named lists."""

import io
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hcsnip.readers.files import open_bytes, parsing
from hcsnip.readers.formats import Part


def read_r(path: Path, is_single: bool) -> dict[str, Part]:
    import rdata

    with parsing(path.name, "R data"), warnings.catch_warnings(action="ignore"):
        with open_bytes(path) as stream:
            content = io.BytesIO(stream.read())
        read = rdata.read_rds if is_single else rdata.read_rda
        return dict(_parts("", read(content, default_encoding="utf-8")))


def _parts(name: str, value: Any) -> Iterator[tuple[str, Part]]:
    if isinstance(value, pd.DataFrame):
        yield name, Part(_without_row_numbers(value))
    elif hasattr(value, "assayData"):
        annotation = _without_row_numbers(value.phenoData.data)
        if "exprs" in value.assayData:
            yield name, Part(_matrix(value.assayData["exprs"]), True, False, annotation)
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from _parts(f"{name}${key}" if name else str(key), item)
    elif getattr(value, "ndim", None) == 2:
        yield name, Part(_matrix(value), is_matrix=True)


def _matrix(value: Any) -> pd.DataFrame:
    if isinstance(value, np.ndarray):
        return pd.DataFrame(value)
    return pd.DataFrame(value.values, *(value.indexes.get(axis) for axis in value.dims))


def _without_row_numbers(frame: pd.DataFrame) -> pd.DataFrame:
    """Row names that R made up are whole numbers, and identify no one."""
    return frame.reset_index(drop=True) if frame.index.dtype.kind in "iu" else frame
