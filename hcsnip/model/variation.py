"""How the training patients' z-scores vary together, and so how far a batch's means may lie.

Patients of one platform differ along a few shared patterns. Another platform moves each feature
in its own way. That is how another mix of subtypes is told from a shift.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hcsnip.support.types import Bools, Floats, Ints

_LEAST_NOISE = 0.1
# The squared length, in the patterns' deviations, of the mean of a third of the patients.
_SUBGROUP = 2.0


class Moments(NamedTuple):
    """A batch's size, and each feature's sum of z-scores and of their squares."""

    size: int
    total: Floats
    squares: Floats

    @classmethod
    def of(cls, scores: Floats) -> "Moments":
        return cls(len(scores), scores.sum(axis=0), np.einsum("ij,ij->j", scores, scores))

    def plus(self, other: "Moments") -> "Moments":
        return Moments(*(own + more for own, more in zip(self, other, strict=True)))  # type: ignore[operator,arg-type]


class Shift(NamedTuple):
    """What neither chance nor the kind of patients explains of a batch's means, in deviations.

    `scattered` is the root mean square over the features, and `common` what they all share.
    """

    scattered: float
    common: float


@dataclass(frozen=True)
class Variation:
    """A factor model: z-scores are `patterns` times uncorrelated factors of variance 1, plus noise.

    `centres` are the subtypes' mean factors and `shares` their shares of the `size` patients.
    """

    patterns: Floats
    centres: Floats
    shares: Floats
    size: int

    def take(self, kept: Ints | Bools) -> "Variation":
        return replace(self, patterns=self.patterns[kept])

    @property
    def noise(self) -> Floats:
        """Each feature's variance about the patterns, in patients who did not shape them."""
        count = self.patterns.shape[1]
        left = 1 - np.einsum("ij,ij->i", self.patterns, self.patterns)
        return np.clip(left * (self.size + count) / max(self.size - count, 1), _LEAST_NOISE, 1)

    def of_mix(self, shares: Floats) -> tuple[Floats, Floats]:
        """Each feature's mean and variance in patients with these shares of the subtypes."""
        centres = self.patterns @ self.centres.T
        mean, within = centres @ shares, np.maximum(1 - centres**2 @ self.shares, 0.05)
        return mean, within + centres**2 @ shares - mean**2

    def variance_along(self, direction: Floats, shares: Floats) -> float:
        """That of a weighted sum of features, each standardised in patients with these shares."""
        weights = direction / np.sqrt(self.of_mix(shares)[1])
        factors = weights @ self.patterns
        centres = self.centres @ factors
        within = (
            max(float(factors @ factors - centres**2 @ self.shares), 0) + weights**2 @ self.noise
        )
        return float(within + centres**2 @ shares - (centres @ shares) ** 2)

    def nearest_mix(self, gram: Floats, products: Floats) -> Floats:
        """The subtypes' shares whose mean fits best, given the normal equations of the factors."""
        from scipy.optimize import nnls

        strength, axes = np.linalg.eigh(gram)
        root = np.sqrt(np.maximum(strength, 1e-9 * strength[-1] + 1e-12))
        heavy = 100 * root[-1]  # makes the shares sum to 1
        design = np.vstack([(self.centres @ axes * root).T, np.full(len(self.shares), heavy)])
        shares = nnls(design, np.append(products @ axes / root, heavy))[0]
        return shares / shares.sum() if shares.any() else self.shares

    def shift(self, batch: Moments, n_reference: int) -> Shift:
        """For two or more patients, on a scale that was learned from `n_reference`."""
        is_seen, n = batch.squares > 0, batch.size
        if not is_seen.any():
            return Shift(0.0, 0.0)
        patterns, mean = self.patterns[is_seen], batch.total[is_seen] / n
        gram, chance = patterns.T @ patterns, 1 / n + 1 / n_reference
        mix = self.nearest_mix(gram, mean @ patterns) @ self.centres
        left, count = mean - patterns @ mix, len(gram)

        level = np.linalg.norm(patterns.mean(axis=0)) + 1 / np.sqrt(len(mean))
        common = abs(left.mean()) - level * (0.5 + 3.5 * np.sqrt(chance))

        reach = _SUBGROUP + chance * (count + 3 * np.sqrt(2 * count))
        factors = _bounded_fit(gram, left @ patterns, reach)
        left -= patterns @ factors
        within = max(np.mean(batch.squares[is_seen] / n - mean**2) * n / (n - 1), 1)
        # The patterns are estimates, whose error grows with the distance along them.
        error = within * chance + np.mean(self.noise) * (mix @ mix) / self.size
        excess = np.mean(left**2) - error * (1 + 3 * np.sqrt(2 / len(mean)))
        return Shift(float(np.sqrt(max(excess, 0))), float(max(common, 0)))


def _bounded_fit(gram: Floats, products: Floats, reach: float) -> Floats:
    """The least-squares coefficients whose squares sum to no more than `reach`."""
    strength, axes = np.linalg.eigh(gram)
    penalties = (strength[-1] + 1e-12) * np.geomspace(1e-6, 1e4, 200)[:, None]
    path = products @ axes / (np.maximum(strength, 0) + penalties)
    is_within = (path**2).sum(axis=1) <= reach
    return axes @ path[is_within.argmax() if is_within.any() else -1]
