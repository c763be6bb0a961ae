"""Telling what scale data are on: unlogged, or from another platform than the training data."""

import warnings
from typing import NamedTuple, NoReturn

import numpy as np

from hcsnip.support.errors import InputError
from hcsnip.support.types import Bools, Floats

SMALLEST_BATCH = 10


def looks_unlogged(values: Floats) -> bool:
    """No negative value, and a long tail that no logged measurement reaches."""
    n, p = values.shape
    sample = values[:: 1 + n // 100, :: 1 + p // 2000]
    sample = sample[~np.isnan(sample)]
    if sample.size == 0 or sample.min() < 0:
        return False
    median, high, top = np.quantile(sample, [0.5, 0.99, 0.999])
    return bool(top > 50 and high > 4 * median and np.nanmin(values) >= 0)


class ScaleGuard(NamedTuple):
    """Limits on how far a batch's typical patient may lie from the training means."""

    usual: float
    batch_limit: float
    patient_limit: float

    @staticmethod
    def deviations(centred: Floats, spread: Floats, gaps: Bools | None = None) -> Floats:
        """Each patient's mean distance from the training means, in standard deviations."""
        every = slice(None, None, 1 + len(spread) // 1000)
        sizes = np.minimum(np.abs(centred[:, every]) / (spread[every] + 1e-300), 10)
        seen = ~(np.isnan(sizes) if gaps is None else gaps[:, every])
        return sizes.sum(axis=1, where=seen) / np.maximum(seen.sum(axis=1), 1)

    @classmethod
    def learn(cls, deviations: Floats) -> "ScaleGuard":
        # A batch may be all of one rare subtype, and a lone patient may be an outlier.
        usual, high, highest = np.quantile(deviations, [0.5, 0.97, 1]).tolist()
        return cls(usual, max(2 * usual, 1.3 * high), max(3.5 * usual, min(1.3 * highest, 6)))

    def check(self, deviations: Floats) -> None:
        typical, is_batch = np.median(deviations), len(deviations) >= SMALLEST_BATCH
        too_far = typical > (self.batch_limit if is_batch else max(self[1:]))
        if too_far or (is_batch and typical < self.usual / 5):
            self.refuse(
                f"its values lie {typical:.2g} standard deviations from the training means, "
                f"where the training data lay {self.usual:.2g}"
            )

    @staticmethod
    def refuse(reason: str) -> NoReturn:
        raise InputError(
            f"X is on another scale than the training data: {reason}. If it is a cohort of similar "
            "patients from another platform, pass recenter=True (--recenter on the command line)."
        )


def rescaled(values: Floats, spread: Floats) -> Floats:
    """A batch centred on its own means, with the training data's spread in each feature."""
    if len(values) < SMALLEST_BATCH:
        raise InputError(
            f"recenter=True takes the batch's own means, so it needs {SMALLEST_BATCH} or more "
            f"patients; got {len(values)}."
        )
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        varies = np.nanmax(values, axis=0) > np.nanmin(values, axis=0)
        values -= np.nanmean(values, axis=0)
        values *= np.where(varies, spread / np.nanstd(values, axis=0), 0)
    return values
