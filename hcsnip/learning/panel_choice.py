"""Choosing few features, one by one, that reproduce a model's summaries."""

from dataclasses import dataclass

import numpy as np

from hcsnip.learning.variation import factors_of
from hcsnip.support.types import Floats, Ints

_MOST_CANDIDATES = 3000
# With this many patients, the features' correlations beyond the factors are trusted by half.
_HALF_TRUST = 300
_PENALTY = 1.0
_PATIENTS_PER_FACTOR = 3


@dataclass(frozen=True)
class Regression:
    """Ridge regression on centred `rows`, whose chance correlations were toned down.

    What that takes from a feature's variance comes back as its `penalty`.
    """

    rows: Floats
    penalty: Floats
    mean: Floats

    @classmethod
    def of(cls, scores: Floats, leading: Floats) -> "Regression":
        """The first columns of `leading` span the variation that is taken as it is."""
        n, mean = len(scores), scores.mean(axis=0)
        factors = factors_of(leading, max(n // _PATIENTS_PER_FACTOR, 2)).astype(scores.dtype)
        rows, trust = scores - mean, n / (n + _HALF_TRUST)
        shared = factors @ (factors.T @ rows / n)
        rows -= shared
        noise = np.einsum("ij,ij->j", rows, rows) * n / max(n - factors.shape[1] - 1, 1)
        rows *= trust**0.5
        rows += shared
        return cls(rows, _PENALTY * (1 - trust) * (noise + 0.05 * n), mean)

    def choose(self, targets: Floats, count: int) -> Ints:
        """In order, the features that each explain most of what the earlier ones leave."""
        targets = (targets - targets.mean(axis=0)).astype(self.rows.dtype)
        products = self.rows.T @ targets
        left = np.einsum("ij,ij->j", self.rows, self.rows) + self.penalty
        candidates = _promising(products**2 / left[:, None], max(_MOST_CANDIDATES, 2 * count))
        rows = np.ascontiguousarray(self.rows[:, candidates].T)
        products, left = products[candidates].astype(float), left[candidates].astype(float)
        # These are the rows of a Cholesky factor, pivoted on the gain.
        done = np.empty((count, len(rows)))
        chosen: list[int] = []
        for step in range(count):
            gain = np.einsum("ij,ij->i", products, products) / left
            gain[chosen] = -1
            chosen.append(best := int(gain.argmax()))
            root = np.sqrt(left[best])
            done[step] = (rows @ rows[best] - done[:step, best] @ done[:step]) / root
            products -= np.outer(done[step], products[best] / root)
            left = np.maximum(left - done[step] ** 2, 1e-9)
        return candidates[chosen]

    def fit(self, chosen: Ints, targets: Floats) -> tuple[Floats, Floats]:
        """The slopes of `targets` on these features, and their offsets."""
        rows, centre = self.rows[:, chosen].astype(float), targets.mean(axis=0)
        square = rows.T @ rows + np.diag(self.penalty[chosen])
        slopes = np.linalg.solve(square, rows.T @ (targets - centre))
        return slopes, centre - self.mean[chosen] @ slopes


def _promising(explained: Floats, count: int) -> Ints:
    """The features that rank best for any one target."""
    if len(explained) <= count:
        return np.arange(len(explained))
    best_rank = np.argsort(np.argsort(-explained, axis=0), axis=0).min(axis=1)
    return np.sort(np.argsort(best_rank, kind="stable")[:count])
