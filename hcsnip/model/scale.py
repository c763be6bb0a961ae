"""One study's or platform's scale: its transform, and each feature's centre, spread and bounds."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hcsnip.kernels.standardising import clipped_moments, extremes, standardise
from hcsnip.model.transform import Transform, column_strips
from hcsnip.support.types import Floats, Ints

MOST_DEVIATIONS = 3
MOST_GAPS_IN_FEATURE = 0.5
_FEWEST_TO_TRIM = 20


@dataclass(frozen=True)
class Scale:
    """A feature that is mostly missing here has a `spread` of NaN, and is not read.

    `size` is the number of patients that it was learned from.
    """

    transform: Transform
    low: Floats
    high: Floats
    mean: Floats
    spread: Floats
    size: int

    @classmethod
    def of(cls, values: Floats, transform: Transform, clips: bool) -> "Scale":
        """The scale of these patients. With `clips`, outliers are drawn in to three deviations."""
        found, depth = np.empty((4, values.shape[1])), transform.depth(values)
        for columns, strip in column_strips(values):
            found[:, columns] = _describe(transform.take(columns).apply(strip, depth), clips)
        return cls(transform, found[0], found[1], found[2], found[3], len(values))

    def take(self, kept: Ints) -> "Scale":
        low, high, mean, spread = (a[kept] for a in (self.low, self.high, self.mean, self.spread))
        return Scale(self.transform.take(kept), low, high, mean, spread, self.size)

    def centring_only(self, spread: Floats) -> "Scale":
        """Calls mean the same in every study, so they share one `spread`."""
        return replace(self, spread=np.where(np.isnan(self.spread), np.nan, spread))

    @cached_property
    def _per_spread(self) -> Floats:
        return np.divide(1, self.spread, out=0 * self.spread, where=self.spread > 0)

    def standardise(self, values: Floats) -> tuple[Floats, Floats]:
        """Turn `values` into z-scores, in place, with gaps at 0.

        Returns each patient's mean distance from the centres, and their share of features unread.
        """
        self.transform.apply(values, self.transform.depth(values))
        deviation, gaps = standardise(values, self.low, self.high, self.mean, self._per_spread)
        return deviation, gaps / len(self.mean)

    def misfit(self, values: Floats) -> Floats:
        """About minus each patient's mean log-likelihood, were they measured on this scale."""
        varies = self.spread > 0
        if not varies.any():
            return np.full(len(values), np.inf)
        with np.errstate(invalid="ignore", divide="ignore"):
            deviation, gaps = self.standardise(values.copy())
        is_impossible = self.transform.logged & (values < 0).any(axis=1)
        # A feature that this scale cannot read, though the patient has it, counts against it.
        unread = gaps - np.isnan(values).mean(axis=1)
        deviation *= np.count_nonzero(self.spread >= 0) / np.count_nonzero(varies)
        width = np.log(self.spread[varies]).mean()
        return np.where(is_impossible, np.inf, 1.25 * deviation + width + 5 * unread)


def _describe(values: Floats, clips: bool) -> list[Floats]:
    least, low, high, most = np.nan_to_num(extremes(values), posinf=0, neginf=0)
    if not clips or len(values) < _FEWEST_TO_TRIM:
        low, high = least, most
    # The two extremes are left out at first, so that one wild value cannot widen its own bounds.
    mean, spread, count = clipped_moments(values, low, high)
    for _ in range(2 if clips else 0):
        low, high = mean - MOST_DEVIATIONS * spread, mean + MOST_DEVIATIONS * spread
        mean, spread, _ = clipped_moments(values, low, high)
    if not clips:
        low, high = np.full((2, len(mean)), [[-np.inf], [np.inf]])
    is_read = count >= (1 - MOST_GAPS_IN_FEATURE) * len(values)
    return [np.where(is_read, part, np.nan) for part in (low, high, mean, spread)]
