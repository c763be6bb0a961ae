"""Genomic entropy (van Wieringen and van der Vaart, 2011). Rows are samples."""

import numpy as np
from scipy.special import gammaln

from hcsnip.kernels.distances import distances
from hcsnip.support.parallel import interruptible
from hcsnip.support.types import Floats, Ints


def nearest_other(values: Floats) -> tuple[Ints, Floats]:
    """Each sample's nearest other sample, and the Euclidean distance to it."""
    apart = distances(values, metric="euclidean")
    np.fill_diagonal(apart, np.inf)
    return apart.argmin(axis=1), apart.min(axis=1)


def knn_entropy(distance: Floats, n_features: int) -> Floats:
    """Each sample's entropy, from the distance to its nearest neighbour."""
    ball = n_features / 2 * np.log(np.pi) - gammaln(n_features / 2 + 1)
    return np.log(len(distance) - 1) + ball + n_features * np.log(distance)


@interruptible
def normal_entropy(values: Floats) -> float:
    """The entropy of a normal distribution with the samples' shrunken correlation matrix."""
    values = values[:, np.ptp(values, axis=0) > 0]
    n, p = values.shape
    if n < 3 or p == 0:
        return np.nan
    spread = values.std(axis=0)
    unit = (values - values.mean(axis=0)) / (spread * np.sqrt(n))
    gram = unit @ unit.T if n < p else unit.T @ unit
    squares = unit**2
    correlations = (gram**2).sum() - p
    fourth_moments = (squares.sum(axis=1) ** 2).sum() - (squares**2).sum()
    shrinkage = 1.0
    if correlations > 1e-12:
        shrinkage = np.clip((n * fourth_moments - correlations) / ((n - 1) * correlations), 0, 1)
    eigenvalues = np.pad(np.maximum(np.linalg.eigvalsh(gram), 0), (0, p - len(gram)))
    with np.errstate(divide="ignore"):
        log_determinant = np.log((1 - shrinkage) * eigenvalues + shrinkage).sum()
    return np.log(spread).sum() + log_determinant / 2 + p / 2 * (1 + np.log(2 * np.pi))
