"""The guide: a ridge score from all features, along which the tree's distances are stretched.

Training samples get leave-one-out scores, so that none is placed by its own outcome. Everything
but the last product is free of the outcome, and comes from one Gram matrix of the whole cohort.
"""

import numpy as np
from scipy.linalg import blas, lapack

from hcsnip.support.parallel import interruptible
from hcsnip.support.types import Floats, Ints

# The ridge penalty, in units of the mean eigenvalue of the Gram matrix.
_PENALTY = 3.0
_LARGEST_BLOCK = 3000


@interruptible
def gram_matrix(values: Floats, standardise: bool) -> Floats:
    """Products of the rows, up to a factor, each first centred if they are to be standardised."""
    n, p = values.shape
    level = values.mean(axis=1, keepdims=True) if standardise else 0.0
    # Single precision halves the time, and a ridge this strong does not notice.
    gram, scale = np.zeros((n, n), np.float32, order="F"), _scale(values)
    # SciPy's BLAS and LAPACK hold the GIL, so each call is kept short enough for Ctrl-C.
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
    _subtract_product(kernel, design, solve @ kernel[:n])
    _subtract_product(kernel, kernel @ solve.T, design[:n].T)


def _invert_factor(square: Floats) -> Floats:
    """Overwrite LLᵀ with L⁻¹, whose transpose times itself is the inverse."""
    half = len(square) // 2
    if len(square) <= _LARGEST_BLOCK:
        square[:] = lapack.dtrtri(lapack.dpotrf(square, lower=True)[0], lower=True)[0]
        return square
    first = _invert_factor(square[:half, :half])
    across = square[half:, :half] @ first.T
    square[half:, half:] -= across @ across.T
    square[half:, :half] = -_invert_factor(square[half:, half:]) @ (across @ first)
    square[:half, half:] = 0
    return square


class Guide:
    """Ridge regression for fixed training and test samples, ready for any outcome.

    `design` holds the unpenalised columns, an intercept at least, for the training and then the
    test rows; `solve` is the pseudo-inverse of its training part.
    """

    @interruptible
    def __init__(
        self, gram: Floats, rows: Ints, design: Floats, solve: Floats, standardise: bool
    ) -> None:
        n = solve.shape[1]
        kernel = np.empty((len(rows), n))
        for first in range(0, len(rows), 256):
            kernel[first : first + 256] = gram[rows[first : first + 256]].take(rows[:n], axis=1)
        to_fit = kernel @ solve.T
        squares = np.diag(gram)[rows] + ((design @ (solve @ to_fit[:n]) - 2 * to_fit) * design).sum(
            1
        )
        _take_out(kernel, design, solve)
        lengths = np.sqrt(np.maximum(squares, 1e-6 * squares[:n].mean() + 1e-30))
        self.lengths = lengths if standardise else np.full(len(rows), lengths[:n].mean())
        kernel /= self.lengths[:, None]
        kernel /= self.lengths[:n]
        self.to_test, square = kernel[n:] - kernel[:n].mean(axis=0), kernel[:n]
        self.design, self.solve = design[:n], solve
        _take_out(square, self.design, solve)

        penalty = _PENALTY * max(np.trace(square) / n, 1e-3)
        square[np.diag_indices(n)] += penalty
        self.root = _invert_factor(square)
        self.own_weight = np.minimum((self.design * solve.T).sum(axis=1), 1 - 1e-6)
        self.leverage = np.einsum("ij,ij->j", self.root, self.root) - self.own_weight / penalty

    def fit(self, excess: Floats) -> tuple[Floats, Floats]:
        """For each row of outcomes: dual weights, and leave-one-out scores from the features."""
        residual = excess - (excess @ self.solve.T) @ self.design.T
        dual = (residual @ self.root.T) @ self.root
        # The difference of two leave-one-out errors: without the features, and with them.
        left_out = residual / (1 - self.own_weight) - dual / self.leverage
        return dual, left_out - left_out.mean(axis=1, keepdims=True)

    def coefficients(self, values: Floats, dual: Floats, standardise: bool) -> tuple[Floats, float]:
        """Weights and an offset that score a centred, and perhaps standardised, profile.

        `values` are the training rows, with the design already taken out.
        """
        lengths = self.lengths[: len(values)] * _scale(values)
        weights, mean = (np.vstack([dual, np.full(len(dual), 1 / len(dual))]) / lengths) @ values
        if standardise:
            weights -= weights.mean()
        return weights if standardise else weights / lengths[0], -float(weights @ mean)
