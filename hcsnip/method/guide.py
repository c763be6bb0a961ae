"""The guide: a ridge score from all features, along which the tree's distances are stretched.

Training samples get leave-one-out scores, so that none is placed by its own outcome. Everything
but the last product is free of the outcome, and comes from one Gram matrix of the whole cohort.
"""

import numpy as np
from scipy.linalg import lapack

from hcsnip.support.parallel import interruptible
from hcsnip.support.types import Floats, Ints

# The ridge penalty, in units of the mean eigenvalue of the Gram matrix.
_PENALTY = 3.0


@interruptible
def gram_matrix(values: Floats, standardise: bool) -> Floats:
    """Products of the rows, each first centred if profiles are to be standardised."""
    n, p = values.shape
    level = values.mean(axis=1, keepdims=True) if standardise else 0.0
    scale = np.abs(values[:: 1 + n // 50]).max() or 1.0
    gram = np.zeros((n, n))
    # Single precision halves the time, and a ridge this strong does not notice.
    for first in range(0, p, 4096):
        block = np.empty((n, min(4096, p - first)), np.float32)
        np.subtract(values[:, first : first + 4096], level, out=block, casting="same_kind")
        block /= scale
        gram += block @ block.T
    gram *= scale**2
    return gram


def _centre_on(gram: Floats, n_train: int) -> None:
    gram -= gram[:n_train].mean(axis=0)
    gram -= gram.mean(axis=1, keepdims=True)


class Guide:
    """Ridge regression for fixed training and test samples, ready for any outcome."""

    @interruptible
    def __init__(self, gram: Floats, train: Ints, test: Ints, standardise: bool) -> None:
        n, rows = len(train), np.concatenate([train, test])
        kernel = gram[np.ix_(rows, train)]
        to_mean = kernel.mean(axis=1)
        squares = np.diag(gram)[rows] - 2 * to_mean + to_mean[:n].mean()
        _centre_on(kernel, n)
        lengths = np.sqrt(np.maximum(squares, 1e-6 * squares[:n].mean() + 1e-300))
        self.lengths = lengths if standardise else np.full(len(rows), lengths[:n].mean())
        kernel /= self.lengths[:, None]
        kernel /= self.lengths[:n]
        _centre_on(kernel, n)
        penalty = _PENALTY * max(np.trace(kernel) / n, 1e-3)
        self.to_test = kernel[n:].copy()

        # With K + λI = LLᵀ, keep L⁻¹: its transpose times itself is the inverse.
        square = kernel[:n]
        square[np.diag_indices(n)] += penalty
        factor = lapack.dpotrf(square.T, lower=True, overwrite_a=True)[0]
        self.root = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
        self.leverage = np.einsum("ij,ij->j", self.root, self.root) - 1 / (n * penalty)

    def fit(self, excess: Floats) -> tuple[Floats, Floats]:
        """For each row of outcomes (summing to 0): dual weights, and leave-one-out scores."""
        dual = (excess @ self.root.T) @ self.root
        n = excess.shape[1]
        # The second term takes out the intercept, which moves against the sample left out.
        left_out = excess - dual / self.leverage + excess / (n - 1)
        return dual, left_out - left_out.mean(axis=1, keepdims=True)

    def coefficients(self, values: Floats, dual: Floats, standardise: bool) -> tuple[Floats, float]:
        """Weights and an offset that score a centred, and perhaps standardised, profile.

        `values` are the training rows, centred on their own mean.
        """
        lengths = self.lengths[: len(values)]
        weights, mean = (np.vstack([dual, np.full(len(dual), 1 / len(dual))]) / lengths) @ values
        if standardise:
            weights -= weights.mean()
        return weights if standardise else weights / lengths[0], -float(weights @ mean)
