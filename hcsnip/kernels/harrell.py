"""Harrell's concordance index for risks that take few distinct values."""

import numpy as np

from hcsnip.support.types import Bools, Floats, Ints


def harrell_c(time: Floats, event: Bools, risk: Floats, strata: Ints | None = None) -> float:
    """The share of comparable pairs in which the higher risk died first; NaN if there are none.

    As in scikit-survival, tied risks count half and a censoring outlives a death at its time.
    That library loops over samples in Python; this loops over the distinct risks.
    """
    # Each stratum gets its own stretch of moments, so that pairs never span two.
    span = 2 * len(time)
    start = np.zeros(len(time), int) if strata is None else span * strata
    moment = start + 2 * np.unique(time, return_inverse=True)[1] + ~event
    concordant = comparable = 0.0
    for value in np.unique(risk):
        moments = np.sort(moment[risk == value])
        first, stop = np.searchsorted(moments, [moment[event] + 1, start[event] + span])
        concordant += (stop - first) @ (np.sign(risk[event] - value) + 1) / 2
        comparable += (stop - first).sum()
    return float(concordant / comparable) if comparable else np.nan
