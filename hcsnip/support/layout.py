"""Memory layout."""

import numpy as np

from hcsnip.support.parallel import interruptible
from hcsnip.support.types import Floats, Ints


@interruptible
def row_major_copy(values: Floats) -> Floats:
    """A writable copy in C order. NumPy's own is several times slower on a transposed matrix."""
    if not values.flags.f_contiguous or values.size < 100_000:
        return np.array(values, float, order="C")
    copy = np.empty(values.shape)
    for first in range(0, values.shape[1], 256):
        copy[:, first : first + 256] = values[:, first : first + 256]
    return copy


@interruptible
def submatrix(
    values: Floats, rows: Ints, columns: Ints | None = None, dtype: str = "float64"
) -> Floats:
    """These rows and columns in C order, a strip at a time, which is quicker than `np.ix_`."""
    columns = np.arange(values.shape[1]) if columns is None else columns
    picked: Floats = np.empty((len(rows), len(columns)), dtype)
    target = picked
    if values.strides[0] < values.strides[1]:
        values, rows, columns, target = values.T, columns, rows, picked.T
    height = max(32, 1_000_000 // max(values.shape[1], 1))
    for first in range(0, len(rows), height):
        target[first : first + height] = values[rows[first : first + height]].take(columns, axis=1)
    return picked
