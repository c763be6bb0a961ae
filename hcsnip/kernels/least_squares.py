"""Regressing many features on one small design."""

import numpy as np

from hcsnip.support.jit import kernel
from hcsnip.support.types import Floats, Ints


@kernel
def residuals(values: Floats, rows: Ints, columns: Ints, design: Floats, slopes: Floats) -> Floats:
    picked, own = np.empty((len(rows), len(columns))), np.empty((len(slopes), len(columns)))
    for term in range(len(slopes)):
        for j in range(len(columns)):
            own[term, j] = slopes[term, columns[j]]
    for i in range(len(rows)):
        for j in range(len(columns)):
            picked[i, j] = values[rows[i], np.uint64(columns[j])]
        for term in range(len(slopes)):
            for j in range(len(columns)):
                picked[i, j] -= design[i, term] * own[term, j]
    return picked


@kernel
def slopes_and_squares(values: Floats, rows: Ints, solve: Floats) -> tuple[Floats, Floats]:
    """Each feature's slopes on the design, and its sum of squares."""
    slopes, squares = np.zeros((len(solve), values.shape[1])), np.zeros(values.shape[1])
    for i in range(len(rows)):
        row = values[rows[i]]
        for j in range(len(row)):
            squares[j] += row[j] * row[j]
        for term in range(len(solve)):
            for j in range(len(row)):
                slopes[term, j] += solve[term, i] * row[j]
    return slopes, squares
