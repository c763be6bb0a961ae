"""Refusing new patients who are on another scale, or have too few features, to be assigned."""

import warnings
from typing import NamedTuple, NoReturn

import numpy as np
import pandas as pd

from hcsnip.model.variation import Shift
from hcsnip.support.checks import named
from hcsnip.support.errors import InputError
from hcsnip.support.types import Floats

SMALLEST_BATCH = 10
MOST_GAPS_IN_PATIENT = 0.8
_MOST_SHIFT = Shift(scattered=0.35, common=0.25)


class ScaleCheck(NamedTuple):
    """Limits on how far patients may lie from the training means, and on their share of gaps.

    Some patient of even the smallest batch must lie within `nearest_limit`.
    """

    usual: float
    batch_limit: float
    patient_limit: float
    gap_limit: float
    nearest_limit: float = np.inf

    @classmethod
    def learn(cls, deviations: Floats, gaps: Floats, more_gaps: float = 0.4) -> "ScaleCheck":
        # A batch may be all of one rare subtype, and a lone patient may be an outlier.
        usual, high, highest = np.quantile(deviations, [0.5, 0.97, 1]).tolist()
        limits = max(2 * usual, 1.3 * high), max(3.5 * usual, min(1.3 * highest, 6))
        nearest = max(1.15 * highest, usual + 3.5 * (high - usual)) * (1 + 6 / len(deviations))
        gap_limit = float(max(np.median(gaps) + more_gaps, gaps.max() + 0.05))
        return cls(usual, *limits, min(gap_limit, MOST_GAPS_IN_PATIENT), nearest)

    def check(self, deviations: Floats, samples: pd.Index, title: str) -> None:
        typical, is_batch = np.median(deviations), len(deviations) >= SMALLEST_BATCH
        usual = f"standard deviations from the training means, where {self.usual:.2g} is usual"
        is_usual = self.usual / 5 <= typical <= self.batch_limit or not is_batch
        if not is_usual or deviations.min() > self.nearest_limit:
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
        "platform, adapt the model to that first (`hcsnip adapt`), or "
        "pass recenter=True (--recenter) to adapt it "
        "to this batch of similar patients."
    )


def refuse_shift(shift: Shift, title: str) -> None:
    if shift.scattered > _MOST_SHIFT.scattered or shift.common > _MOST_SHIFT.common:
        refuse_scale(
            title,
            f"its means have moved by at least {max(shift):.2g} standard deviations in a way that "
            "no mix of the training patients shows",
        )


def refuse_few(count: int, title: str) -> None:
    if count < SMALLEST_BATCH:
        raise InputError(
            f"A platform's scale is learned from its own tumours, so it needs {SMALLEST_BATCH} or "
            f"more; {title} has {count}."
        )


def refuse_gaps(gaps: Floats, limit: float, samples: pd.Index, title: str) -> None:
    if len(poor := np.flatnonzero(gaps > limit + 1e-9)):
        raise InputError(
            f"{title} lacks too many values: samples {named(poor, samples)} lack over {limit:.0%} "
            "of the features in use. Leave them out."
        )
