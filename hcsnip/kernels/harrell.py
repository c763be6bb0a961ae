"""Harrell's concordance index, and each patient's influence on it."""

from typing import NamedTuple

import numpy as np

from hcsnip.support.jit import kernel
from hcsnip.support.types import Bools, Floats, Ints


class Concordance(NamedTuple):
    """The squares of the patients' `influence` sum to the variance of `c_index`."""

    c_index: float
    influence: Floats


@kernel
def _count_pairs(first: Ints, stop: Ints, risk: Floats) -> Floats:
    """Per patient, their concordant pairs and all of them. i is outlived by first[i]:stop[i]."""
    counts = np.zeros((2, len(risk)))
    for i in range(len(risk)):
        own, total = risk[i], 0.0
        for position in range(first[i], stop[i]):
            j = np.uint64(position)
            credit = 1.0 if own > risk[j] else (0.5 if own == risk[j] else 0.0)
            counts[0, j] += credit
            counts[1, j] += 1.0
            total += credit
        counts[0, i] += total
        counts[1, i] += stop[i] - first[i]
    return counts


def concordance(
    time: Floats, event: Bools, risk: Floats, strata: Ints | None = None
) -> Concordance:
    """The share of comparable pairs in which the higher risk died first; NaN if there are none.

    As in scikit-survival, tied risks count half and a censoring outlives a death at its time.
    """
    # Each stratum gets its own stretch of moments, so that pairs never span two.
    span = 2 * len(time)
    start = np.zeros(len(time), int) if strata is None else span * strata
    moment = start + 2 * np.unique(time, return_inverse=True)[1] + ~event
    order = np.argsort(moment)
    first, stop = np.searchsorted(moment[order], [moment[order] + 1, start[order] + span])
    counts = np.empty((2, len(time)))
    counts[:, order] = _count_pairs(
        first, np.where(event[order], stop, first), np.asarray(risk, float)[order]
    )
    concordant, comparable = counts
    if not comparable.any():
        return Concordance(np.nan, comparable)
    c_index = float(concordant.sum() / comparable.sum())
    return Concordance(c_index, 2 * (concordant - c_index * comparable) / comparable.sum())


def harrell_c(time: Floats, event: Bools, risk: Floats, strata: Ints | None = None) -> float:
    return concordance(time, event, risk, strata).c_index
