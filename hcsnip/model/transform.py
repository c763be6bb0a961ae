"""Telling what kind of values a matrix holds, and bringing them to a logarithmic scale."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hcsnip.kernels.standardising import clipped_moments, extremes
from hcsnip.support.errors import InputError
from hcsnip.support.types import Floats, Ints

_FEWEST_TO_TELL = 20  # features, or patients, from which a kind of data shows
_MOST_CALLS = 7
# Per million. Below about this, a count says more about the depth than about the tumour.
_READS_ADDED = 5


def _sample(values: Floats) -> Floats:
    n, p = values.shape
    return values[:: 1 + n // 100, :: 1 + p // 2000]


def _present(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def are_calls(values: Floats) -> bool:
    """A few small whole numbers, as of mutations or copy number."""
    seen = np.unique(_present(_sample(values)))
    return len(seen) <= _MOST_CALLS and bool((seen % 1 == 0).all() and (abs(seen) <= 10).all())


def looks_unlogged(values: Floats) -> bool:
    """Counts, or a tail that no logged measurement reaches, in data all but never negative."""
    sample = _sample(values)
    if (p := sample.shape[1]) >= _FEWEST_TO_TELL:
        # A column or two in other units must not decide for the rest.
        sample = sample[:, np.argsort(np.nan_to_num(np.fmax.reduce(sample)))[: p - 2]]
    if (sample := _present(sample)).size == 0:
        return False
    low, median, high, top = np.quantile(sample, [0.05, 0.5, 0.99, 0.999])
    are_counts = p >= _FEWEST_TO_TELL and top > 100 and not (sample % 1).any()
    return bool(low >= 0 and (are_counts or (top > 50 and high > 4 * median)))


def check_loggable(values: Floats, log: bool | str, title: str) -> bool | str:
    """The setting of `log` for another platform, whose data may be logged already, or not yet."""
    is_negative = bool(np.nanmin(values) < 0)
    if log is not False and is_negative and looks_unlogged(values):
        raise InputError(f"{title} looks unlogged but has negative values. Raise them to 0.")
    return "auto" if log is True and is_negative else log


def _are_reads(values: Floats) -> bool:
    """Counts; or estimated or normalised ones, which show by their zeros or their equal totals."""
    if values.shape[1] < _FEWEST_TO_TELL:
        return False
    sample, totals = _present(_sample(values)), np.nansum(values[:: 1 + len(values) // 50], axis=1)
    is_even = np.ptp(totals) < 0.02 * totals.mean()
    return bool(not (sample % 1).any() or np.mean(sample == 0) > 0.01 or is_even)


def _are_skewed_scores(values: Floats) -> bool:
    """Z-scores of unlogged values: most features reach much further up than down."""
    sample = _sample(values)
    sample = sample[:, ~np.isnan(sample).any(axis=0)]
    if min(sample.shape) < _FEWEST_TO_TELL or np.mean(sample < 0) < 0.4:
        return False
    low, median, high = np.quantile(sample, [0.1, 0.5, 0.9], axis=0)
    return bool(np.mean(high - median > 1.3 * (median - low)) > 0.5)


@dataclass(frozen=True)
class Transform:
    """Nothing, or log2(x + 1). Reads are scaled to a million for each patient, and get more added.

    `shares` are each feature's usual share of the reads, by which the depth is known from any
    part of the features, with `depth_weights` if they are few.
    Skewed scores are instead logged from their `lowest`, plus `pseudocount`.
    """

    logged: bool = False
    shares: Floats | None = None
    lowest: Floats | None = None
    pseudocount: Floats | None = None
    depth_weights: Floats | None = None

    @classmethod
    def choose(cls, values: Floats, log: bool | str, title: str) -> "Transform":
        if log is False:
            return cls()
        if log is True or looks_unlogged(values):
            if (least := np.nanmin(values)) >= 0:
                return cls(True, _read_shares(values) if _are_reads(values) else None)
            if log is True:
                raise InputError(f"log=True needs values of 0 or more; {title} has {least:g}.")
        return cls(False, None, *_floors(values)) if _are_skewed_scores(values) else cls()

    @classmethod
    def of_reads(cls, values: Floats, share: float) -> "Transform":
        """For features that make up this `share` of all reads. Other amounts are only logged."""
        is_reads = _are_reads(values) or not (_present(_sample(values)) % 1).any()
        return cls(True, share * _read_shares(values) if is_reads else None)

    def for_few_features(self, spread: Floats) -> "Transform":
        """Let steady features tell the depth. In a plain total, one abundant feature would."""
        if self.shares is None:
            return self
        weights = 1 / ((self.shares + 1e-5) * (spread**2 + 0.1))
        return replace(self, depth_weights=weights)

    def take(self, kept: Ints | slice) -> "Transform":
        parts = (self.shares, self.lowest, self.pseudocount, self.depth_weights)
        return Transform(self.logged, *(None if part is None else part[kept] for part in parts))

    def depth(self, values: Floats) -> Floats | None:
        """Each patient's reads, in millions."""
        if self.shares is None:
            return None
        shares = self.shares
        if self.depth_weights is not None:
            values, shares = values * self.depth_weights, shares * self.depth_weights
        totals, covered = values.sum(axis=1), np.full(len(values), shares.sum())
        for i in np.flatnonzero(np.isnan(totals)):
            is_seen = ~np.isnan(values[i])
            totals[i], covered[i] = values[i, is_seen].sum(), shares[is_seen].sum()
        return np.divide(
            totals, 1e6 * covered, out=np.ones(len(values)), where=totals * covered > 0
        )

    def apply(self, values: Floats, depth: Floats | None) -> Floats:
        """Transform `values` in place."""
        if depth is not None:
            values /= depth[:, None]
        if self.lowest is not None and self.pseudocount is not None:
            values -= self.lowest
            np.maximum(values, 0, out=values)
            values += self.pseudocount
        elif self.logged:
            values += 1 if depth is None else _READS_ADDED
        else:
            return values
        return np.log2(values, out=values)

    def describe(self) -> str | None:
        if self.shares is not None:
            return (
                "Values were scaled to a million reads a patient, and transformed to log2(x + 5)."
            )
        if self.lowest is not None:
            return "Values look like z-scores of unlogged data, so each feature was logged."
        return "Values were transformed to log2(x + 1)." if self.logged else None


def column_strips(values: Floats) -> Any:
    """Slices of the columns, each with a writable copy that stays in the processor's cache."""
    width = max(32, 100_000 // len(values))
    for first in range(0, values.shape[1], width):
        columns = slice(first, first + width)
        yield columns, np.array(values[:, columns], order="C")


def _read_shares(values: Floats) -> Floats:
    totals = sum(np.nansum(strip, axis=1) for _, strip in column_strips(values))
    weights = np.divide(1, totals, out=np.zeros(len(values)), where=totals > 0)
    shares = np.empty(values.shape[1])
    for columns, strip in column_strips(values):
        seen = np.maximum(np.count_nonzero(strip == strip, axis=0), 1)
        shares[columns] = weights @ np.nan_to_num(strip, copy=False) / seen
    return shares / shares.sum()


def _floors(values: Floats) -> tuple[Floats, Floats]:
    lowest, pseudocount = np.empty((2, values.shape[1]))
    for columns, strip in column_strips(values):
        _, low, high, _ = np.nan_to_num(extremes(strip), posinf=0, neginf=0)
        lowest[columns] = low
        pseudocount[columns] = 0.15 * (clipped_moments(strip, low, high)[0] - low)
    return lowest, np.where(pseudocount > 0, pseudocount, 1.0)
