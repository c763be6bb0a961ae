"""The guide: a ridge score from all features, along which the tree's distances are stretched.

Training samples get leave-one-out scores, so that none is placed by its own outcome. Everything
but the last product is free of the outcome, and comes from one basis for the whole cohort.
"""

from functools import reduce

import numpy as np
from scipy.linalg import blas, lapack

from hcsnip.support.layout import submatrix
from hcsnip.support.parallel import interruptible
from hcsnip.support.types import Floats, Ints

# The ridge penalty, in units of the mean eigenvalue of the Gram matrix.
_PENALTY = 3.0
_LARGEST_BLOCK = 512
# From here the factoring is worth halving, at an error like that of the Gram matrix itself.
_SINGLE_PRECISION_FROM = 1000
_TALL_FROM = 1000


@interruptible
def guide_basis(values: Floats, standardise: bool) -> Floats:
    """The rows' Gram matrix or, if they far outnumber the features, the rows themselves.

    Either is up to a factor, and rows that are to be standardised are first centred.
    """
    (n, p), scale = values.shape, _scale(values)
    level = values.mean(axis=1, keepdims=True) if standardise else 0.0
    if n >= max(_TALL_FROM, 3 * p):
        return (values - level) / scale
    # Single precision halves the time, and a ridge this strong does not notice.
    gram = np.zeros((n, n), np.float32, order="F")
    # SciPy's BLAS holds the GIL, so each call is kept short enough for Ctrl-C.
    width = min(2048, 1 + 5 * 10**10 // n**2)
    for first in range(0, p, width):
        block = np.empty((n, min(width, p - first)), np.float32)
        np.subtract(values[:, first : first + width], level, out=block, casting="same_kind")
        block /= scale
        gram = blas.ssyrk(1, block.T, beta=1, c=gram, trans=True, overwrite_c=True)
    for first in range(0, n, 256):
        gram[first:, first : first + 256] += np.triu(gram[first : first + 256, first:], 1).T
    return gram.T


def _scale(values: Floats) -> float:
    return float(np.abs(values[:: 1 + len(values) // 50]).max()) or 1.0


def _subtract_product(matrix: Floats, left: Floats, right: Floats) -> None:
    for first in range(0, len(matrix), 64):
        matrix[first : first + 64] -= left[first : first + 64] @ right


def _take_out(kernel: Floats, design: Floats, solve: Floats) -> None:
    """Make these the products of residuals from a regression on the training rows, the first."""
    n = kernel.shape[1]
    design, solve = design.astype(kernel.dtype), solve.astype(kernel.dtype)
    _subtract_product(kernel, design, solve @ kernel[:n])
    _subtract_product(kernel, kernel @ solve.T, design[:n].T)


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


def _lengths(squares: Floats, n: int, standardise: bool) -> Floats:
    """What each row is divided by, given its sum of squares. The first n are for training."""
    lengths = np.sqrt(np.maximum(squares, 1e-6 * squares[:n].mean() + 1e-30))
    return lengths if standardise else np.full(len(squares), lengths[:n].mean())


def _invert_ridge(square: Floats, n: int) -> tuple[Floats, float]:
    """`_invert_factor` of the products of n samples with the penalty added, and that penalty."""
    penalty = _PENALTY * max(np.trace(square) / n, 1e-3)
    square[np.diag_indices(len(square))] += penalty
    return _invert_factor(square), penalty


class Guide:
    """Ridge regression for fixed training and test samples, ready for any outcome.

    `design` holds the unpenalised columns, an intercept at least, for the training and then the
    test rows; `solve` is the pseudo-inverse of its training part.
    """

    @interruptible
    def __init__(
        self, basis: Floats, rows: Ints, design: Floats, solve: Floats, standardise: bool
    ) -> None:
        self.design, self.solve = design[: solve.shape[1]], solve
        self.is_tall = basis.shape[0] > basis.shape[1]
        factor = self._factor_features if self.is_tall else self._factor_gram
        self.root, self.penalty = factor(basis, rows, design, standardise)
        self.own_weight = np.minimum((self.design * solve.T).sum(axis=1), 1 - 1e-6)
        diagonal = np.einsum("ij,ij->j", self.root, self.root, dtype=float)
        self.leverage = self._inverse(1.0, diagonal) - self.own_weight / self.penalty

    def _factor_gram(
        self, gram: Floats, rows: Ints, design: Floats, standardise: bool
    ) -> tuple[Floats, float]:
        solve, n = self.solve, len(self.design)
        precision = "float32" if n >= _SINGLE_PRECISION_FROM else "float64"
        kernel = submatrix(gram, rows, rows[:n], precision)
        to_fit = kernel @ solve.T.astype(kernel.dtype)
        explained = (2 * to_fit - design @ (solve @ to_fit[:n])) * design
        self.lengths = _lengths(np.diag(gram)[rows] - explained.sum(axis=1), n, standardise)
        _take_out(kernel, design, solve)
        kernel /= self.lengths.astype(kernel.dtype)[:, None]
        kernel /= self.lengths.astype(kernel.dtype)[:n]
        self.to_test = [(kernel[n:] - kernel[:n].mean(axis=0, dtype=float)).T]
        _take_out(kernel[:n], self.design, solve)
        return _invert_ridge(kernel[:n], n)

    def _factor_features(
        self, basis: Floats, rows: Ints, design: Floats, standardise: bool
    ) -> tuple[Floats, float]:
        """The same steps on the rows, whose products the Gram matrix would hold."""
        points, n = basis[rows], len(self.design)
        points -= design @ (self.solve @ points[:n])
        self.lengths = _lengths(np.einsum("ij,ij->i", points, points), n, standardise)
        points /= self.lengths[:, None]
        self.to_test = [points[:n], (points[n:] - points[:n].mean(axis=0)).T]
        residuals = points[:n] - self.design @ (self.solve @ points[:n])
        root, penalty = _invert_ridge(residuals.T @ residuals, n)
        return root @ residuals.T, penalty

    def _inverse(self, given: Floats | float, through_root: Floats) -> Floats:
        """The penalised Gram matrix's inverse, from rootᵀ·root: by Woodbury's identity if tall."""
        return (given - through_root) / self.penalty if self.is_tall else through_root

    def fit(self, excess: Floats) -> tuple[Floats, Floats]:
        """For each row of outcomes: dual weights, and the training and test samples' scores."""
        residual = excess - (excess @ self.solve.T) @ self.design.T
        through_root = (residual.astype(self.root.dtype) @ self.root.T) @ self.root
        dual = self._inverse(residual, through_root.astype(float))
        # The difference of two leave-one-out errors: without the features, and with them.
        left_out = residual / (1 - self.own_weight) - dual / self.leverage
        left_out -= left_out.mean(axis=1, keepdims=True)
        return dual, np.hstack([left_out, reduce(np.matmul, self.to_test, dual)])

    def coefficients(self, values: Floats, dual: Floats, standardise: bool) -> tuple[Floats, float]:
        """Weights and an offset that score a centred, and perhaps standardised, profile.

        `values` are the training rows, with the design already taken out.
        """
        lengths = self.lengths[: len(values)] * _scale(values)
        weights, mean = (np.vstack([dual, np.full(len(dual), 1 / len(dual))]) / lengths) @ values
        if standardise:
            weights -= weights.mean()
        return weights if standardise else weights / lengths[0], -float(weights @ mean)
