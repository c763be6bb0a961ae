"""Whether patients from another platform are also another mix of the subtypes.

They are taken for the usual mix, unless their means lean clearly towards some subtypes and their
variation along that direction does not speak against it.
"""

from typing import NamedTuple

import numpy as np

from hcsnip.model.scale import Scale
from hcsnip.model.variation import Variation
from hcsnip.support.types import Floats

# Real platforms reach 14 with what is, as far as is known, the usual mix.
_CLEAR_CHI2 = 16.0
# Where subtypes lie far apart, the variation shows a lopsided mix, and the means only its side.
_FAR_APART, _CHI2_OF_SIDE = 6.0, 2.0


class _Offsets(NamedTuple):
    """Each mean's `distance` from the training one, and the `patterns`, less a change of units."""

    distance: Floats
    patterns: Floats

    @property
    def unexplained(self) -> float:
        distance, patterns = self
        if len(distance) >= 2 * patterns.shape[1]:
            distance = _left_over(patterns, distance)
        return float(np.mean(distance**2))


class _Variances(NamedTuple):
    """Along the direction of a lopsided mix: as `found`, in the usual mix, and in that one."""

    found: float
    usual: float
    lopsided: float

    @classmethod
    def of(cls, variation: Variation, shares: Floats, scores: Floats) -> "_Variances":
        direction = variation.of_mix(shares)[0]
        expected = (variation.variance_along(direction, s) for s in (variation.shares, shares))
        return cls(float(np.var(scores @ direction)), *expected)

    @property
    def is_plainly_lopsided(self) -> bool:
        return self.usual > _FAR_APART * self.lopsided and self.found < 2 * self.lopsided

    @property
    def is_plainly_usual(self) -> bool:
        return self.usual > 2 * self.lopsided and self.found**2 > self.usual * self.lopsided


def mimics_a_mix(variation: Variation, scores: Floats) -> bool:
    """Whether the means are those of one subtype, though the patients are plainly of several."""
    patterns, spread = variation.patterns, scores.std(axis=0)
    shares = variation.nearest_mix(patterns.T @ patterns, scores.mean(axis=0) @ patterns)
    found = _Variances.of(variation, shares, scores / np.maximum(spread, 0.1))
    return found.usual > 4 * found.lopsided and found.found > found.usual / 2


def _left_over(design: Floats, targets: Floats) -> Floats:
    return targets - design @ np.linalg.lstsq(design, targets)[0]


def reference_mix(
    variation: Variation, scales: list[Scale], mean: Floats, spread: Floats, scores: Floats
) -> Floats | None:
    """The subtypes' shares, if unusual, in patients of this `mean`, `spread` and own z-scores."""
    distance, patterns = min(
        (_offsets(known, mean, spread, variation) for known in scales),
        key=lambda each: each.unexplained,
    )
    shares = variation.nearest_mix(patterns.T @ patterns, distance @ patterns)
    left = distance - patterns @ (shares @ variation.centres)
    # Platforms move related features alike, and so move along every pattern more than features
    # would on their own. The subtypes' direction must stand out from those others.
    along = left - _left_over(patterns, left)
    chance = max(np.mean(left**2), along @ along / patterns.shape[1], 1e-12)
    chi2 = float((distance @ distance - left @ left) / chance)
    if chi2 < _CHI2_OF_SIDE:
        return None

    variances = _Variances.of(variation, shares, scores)
    if variances.is_plainly_lopsided:
        return shares
    if chi2 < _CLEAR_CHI2 or variances.is_plainly_usual:
        return None
    return shares + (variation.shares - shares) * min((len(shares) - 1) / chi2, 1)


def _offsets(known: Scale, mean: Floats, spread: Floats, variation: Variation) -> _Offsets:
    """Units differ by an offset and a gain, which is that of the spreads unless plainly not."""
    is_read = known.spread > 0
    if not is_read.any():
        return _Offsets(mean / spread + 1e6, variation.patterns)
    gain, ones = np.median(spread[is_read] / known.spread[is_read]), np.ones(len(mean))
    old, found = np.where(is_read, known.mean, known.mean[is_read].mean()), []
    for base, columns in ((gain * old, [ones]), (0, [ones, old])):
        targets = np.column_stack([(mean - base) / spread, variation.patterns])
        left = _left_over(np.column_stack(columns) / spread[:, None], targets)
        found.append(_Offsets(left[:, 0], left[:, 1:]))
    same_gain, own_gain = (each.unexplained for each in found)
    return found[own_gain < 0.7 * same_gain - 0.05]
