"""Ridge regression for fixed patients, ready for any outcome, with leave-one-out scores.

The nuisance columns (intercept, strata and covariates) are not penalised, and are no part of a
score. All but the last few products is free of the outcome, and so is shared by permutations.
"""

from abc import ABC, abstractmethod

import numpy as np
from scipy.linalg import lapack

from hcsnip.support.parallel import interruptible
from hcsnip.support.types import Floats

# In units of the mean squared length of a profile.
PENALTY = 5.0
_LARGEST_BLOCK = 512


class Ridge(ABC):
    """`nuisance` has orthonormal columns. Outcomes must have had those taken out."""

    # Each patient's fitted value, less this times their residual, is their left-out score.
    _own_pull: Floats

    @abstractmethod
    def fit(self, outcome: Floats) -> tuple[Floats, Floats]:
        """The coefficients of the matrix's columns, and the patients' fitted values."""

    def _set_own_pull(self, nuisance: Floats, leverage: Floats, free_leverage: Floats) -> None:
        """From the diagonals of the smoother, before and after the nuisance is taken out."""
        rest = 1 - np.einsum("ij,ij->i", nuisance, nuisance) - free_leverage
        self.nuisance = nuisance
        self._own_pull = np.divide(leverage, rest, out=np.zeros(len(rest)), where=rest > 1e-6)

    def left_out(self, outcome: Floats) -> Floats:
        """Each patient's score from the regression on all other patients."""
        fitted = self.fit(outcome)[1]
        return fitted - self._own_pull * (outcome - take_out(self.nuisance, fitted))


def take_out(nuisance: Floats, values: Floats) -> Floats:
    return values - nuisance @ (nuisance.T @ values)


class RowRidge(Ridge):
    """On the patients' centred `rows`, for few columns."""

    def __init__(self, rows: Floats, nuisance: Floats) -> None:
        free = take_out(nuisance, rows)
        root = _invert_factor(free.T @ free + PENALTY * np.eye(rows.shape[1]))
        self.rows, self.solve = rows, free @ (root.T @ root)
        leverage = np.einsum("ij,ij->i", rows, self.solve)
        self._set_own_pull(nuisance, leverage, np.einsum("ij,ij->i", free, self.solve))

    def fit(self, outcome: Floats) -> tuple[Floats, Floats]:
        coefficients = outcome @ self.solve
        return coefficients, self.rows @ coefficients

    def chance_spread(self) -> float:
        """The standard deviation of left-out scores times outcomes, for noise of variance 1."""
        product, own = self.solve.T @ self.rows, np.einsum("ij,ij->i", self.rows, self.solve)
        return float(np.sqrt(2 * max((product * product.T).sum() - own @ own, 1e-300)))


class GramRidge(Ridge):
    """On the centred `gram` matrix of the patients' products, for many columns."""

    @interruptible
    def __init__(self, gram: Floats, nuisance: Floats) -> None:
        basis = nuisance.astype(gram.dtype)
        across = gram @ basis
        half = across - basis @ (basis.T @ across) / 2
        square = gram.copy()
        for first in range(0, len(gram), 256):
            rows = slice(first, first + 256)
            square[rows] -= half[rows] @ basis.T + basis[rows] @ half.T
        square[np.diag_indices(len(square))] += PENALTY
        self.root = _invert_factor(square)
        # What the fit has in common with the nuisance columns, for any outcome.
        self.along = take_out(nuisance, (self.root.T @ (self.root @ across)).astype(float))
        free = 1 - PENALTY * np.einsum("ij,ij->j", self.root, self.root, dtype=float)
        self._set_own_pull(nuisance, free + np.einsum("ij,ij->i", nuisance, self.along), free)

    def fit(self, outcome: Floats) -> tuple[Floats, Floats]:
        dual = ((self.root @ outcome.astype(self.root.dtype)) @ self.root).astype(float)
        return dual, outcome - PENALTY * dual + self.nuisance @ (outcome @ self.along)


def _invert_factor(square: Floats) -> Floats:
    """Overwrite LLᵀ with L⁻¹, whose transpose times itself is the inverse.

    It goes a strip at a time, in NumPy's products: SciPy's LAPACK would hold the GIL throughout.
    """
    factor, invert = lapack.get_lapack_funcs(("potrf", "trtri"), [square])
    for first in range(0, len(square), _LARGEST_BLOCK):
        strip = square[first : first + _LARGEST_BLOCK]
        own, stop = strip[:, first : first + len(strip)], first + len(strip)
        explained = np.zeros((len(strip), first), square.dtype)
        for end in range(_LARGEST_BLOCK, first + 1, _LARGEST_BLOCK):
            earlier = square[end - _LARGEST_BLOCK : end, :end]
            across = strip[:, :end] @ earlier.T
            own -= across @ across.T
            explained[:, :end] -= across @ earlier
        own[:] = invert(factor(own, lower=True)[0], lower=True)[0]
        strip[:, :first], strip[:, stop:] = own @ explained, 0
    return square
