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


def submatrix(values: Floats, rows: Ints, columns: Ints) -> Floats:
    """`values[np.ix_(rows, columns)]`, but quicker, and in strips that leave Ctrl-C its turn."""
    picked, height = np.empty((len(rows), len(columns))), 1 + 1_000_000 // values.shape[1]
    for first in range(0, len(rows), height):
        picked[first : first + height] = values[rows[first : first + height]].take(columns, axis=1)
    return picked
