"""Refusing new patients who are on another scale, or have too few features, to be assigned."""

import warnings
from typing import NamedTuple, NoReturn

import numpy as np
import pandas as pd

from hcsnip.support.checks import named
from hcsnip.support.errors import InputError
from hcsnip.support.types import Floats

SMALLEST_BATCH = 10
MOST_GAPS_IN_PATIENT = 0.8


class ScaleCheck(NamedTuple):
    """Limits on how far patients may lie from the training means, and on their share of gaps."""

    usual: float
    batch_limit: float
    patient_limit: float
    gap_limit: float

    @classmethod
    def learn(cls, deviations: Floats, gaps: Floats) -> "ScaleCheck":
        # A batch may be all of one rare subtype, and a lone patient may be an outlier.
        usual, high, highest = np.quantile(deviations, [0.5, 0.97, 1]).tolist()
        limits = max(2 * usual, 1.3 * high), max(3.5 * usual, min(1.3 * highest, 6))
        return cls(usual, *limits, min(0.4 + float(gaps.max()), MOST_GAPS_IN_PATIENT))

    def check(self, deviations: Floats, samples: pd.Index, title: str) -> None:
        typical, is_batch = np.median(deviations), len(deviations) >= SMALLEST_BATCH
        usual = f"standard deviations from the training means, where {self.usual:.2g} is usual"
        if is_batch and not self.usual / 5 <= typical <= self.batch_limit:
            refuse_scale(title, f"its values lie {typical:.2g} {usual}")
        far = np.flatnonzero(deviations > max(self.batch_limit, self.patient_limit))
        if len(far):
            problem = f"{named(far, samples)} lie {np.median(deviations[far]):.2g} {usual}"
            if len(far) > max(len(deviations) / 5, len(deviations) > 2):
                refuse_scale(title, f"samples {problem}")
            warnings.warn(f"Do not trust the outliers: samples {problem}.", stacklevel=2)


def refuse_scale(title: str, reason: str) -> NoReturn:
    raise InputError(
        f"{title} is on another scale than the training data: {reason}. If it is from another "
        "platform, adapt the model to that first, or pass recenter=True (--recenter) to adapt it "
        "to this batch of similar patients."
    )


def refuse_gaps(gaps: Floats, limit: float, samples: pd.Index, title: str) -> None:
    if len(poor := np.flatnonzero(gaps > limit + 1e-9)):
        raise InputError(
            f"{title} lacks too many values: samples {named(poor, samples)} lack over {limit:.0%} "
            "of the features in use. Leave them out."
        )
