"""Telling what scale data are on: unlogged, or from another platform than the training data."""

import warnings
from typing import NamedTuple, NoReturn

import numpy as np
import pandas as pd

from hcsnip.support.checks import named, varying
from hcsnip.support.errors import InputError
from hcsnip.support.types import Floats

SMALLEST_BATCH = 10


def has_long_tail(values: Floats) -> bool:
    """A tail that no logged measurement reaches, in data that are all but never negative."""
    n, p = values.shape
    sample = values[:: 1 + n // 100, :: 1 + p // 2000]
    sample = sample[~np.isnan(sample)]
    if sample.size == 0:
        return False
    low, median, high, top = np.quantile(sample, [0.05, 0.5, 0.99, 0.999])
    return bool(low >= 0 and top > 50 and high > 4 * median)


class ScaleCheck(NamedTuple):
    """Limits on how far a batch's typical patient may lie from the training means."""

    usual: float
    batch_limit: float
    patient_limit: float

    @classmethod
    def learn(cls, deviations: Floats) -> "ScaleCheck":
        # A batch may be all of one rare subtype, and a lone patient may be an outlier.
        usual, high, highest = np.quantile(deviations, [0.5, 0.97, 1]).tolist()
        return cls(usual, max(2 * usual, 1.3 * high), max(3.5 * usual, min(1.3 * highest, 6)))

    def check(self, deviations: Floats, samples: pd.Index | None) -> None:
        typical, is_batch = np.median(deviations), len(deviations) >= SMALLEST_BATCH
        usual = f"standard deviations from the training means, where {self.usual:.2g} is usual"
        if is_batch and not self.usual / 5 <= typical <= self.batch_limit:
            self.refuse(f"its values lie {typical:.2g} {usual}")
        far = np.flatnonzero(deviations > max(self.batch_limit, self.patient_limit))
        if len(far):
            problem = f"{named(far, samples)} lie {np.median(deviations[far]):.2g} {usual}"
            if len(far) > max(len(deviations) / 5, len(deviations) > 2):
                self.refuse(f"samples {problem}")
            warnings.warn(f"Do not trust the outliers: samples {problem}.", stacklevel=2)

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
        varies = varying(values)
        values -= np.nanmean(values, axis=0)
        values *= np.where(varies, spread / np.nanstd(values, axis=0), 0)
    return values
