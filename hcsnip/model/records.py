"""Arrays and tables as JSON's own types, and back. "inf" and "nan" stand for what JSON lacks."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from hcsnip.support.types import Floats

Record = dict[str, Any]


def plain(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        return {name: plain(column.tolist()) for name, column in value.items()}
    if isinstance(value, np.ndarray | np.generic | pd.Index):
        is_native = value.dtype.kind != "f" or np.isfinite(value).all()
        return value.tolist() if is_native else plain(value.tolist())
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    is_number = isinstance(value, float) and np.isfinite(value)
    return value if is_number or value is None or isinstance(value, int | str) else str(value)


def floats(values: Any) -> Floats:
    return np.array(values, float)


def optional_floats(values: Any) -> Floats | None:
    return None if values is None else floats(values)


def table(columns: Record, text: Collection[str] = ()) -> pd.DataFrame:
    """All columns but those named in `text` hold numbers."""
    frame = pd.DataFrame(columns)
    numeric = [name for name in frame if name not in text and frame[name].dtype.kind not in "ifb"]
    return frame.astype(dict.fromkeys(numeric, float))
