"""The least-squares regression of every feature on the covariates."""

from typing import NamedTuple

import numpy as np

from hcsnip.kernels.least_squares import residuals, slopes_and_squares
from hcsnip.support.types import Floats, Ints


class Regression(NamedTuple):
    """`values` and `design` cover the whole cohort; the rest comes from the rows that were fitted.

    `solve` is the pseudo-inverse of their design, and `spread` the residuals' standard deviation.
    """

    values: Floats
    design: Floats
    solve: Floats
    slopes: Floats
    spread: Floats

    def residuals(self, rows: Ints, features: Ints) -> Floats:
        return residuals(self.values, rows, features, self.design[rows], self.slopes)


def regress(values: Floats, design: Floats, rows: Ints) -> Regression:
    """Fit on `rows`. With an intercept as the whole design, this only centres on their means."""
    known = design[rows]
    solve = np.linalg.pinv(known.T @ known, 1e-10, hermitian=True) @ known.T
    slopes, squares = slopes_and_squares(values, rows, solve)
    squares -= ((known.T @ known) @ slopes * slopes).sum(axis=0)
    return Regression(values, design, solve, slopes, np.sqrt(np.maximum(squares, 0) / len(rows)))
