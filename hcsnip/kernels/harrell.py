"""Harrell's concordance index, and each patient's influence on it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hcsnip.support.jit import kernel
from hcsnip.support.normal import Z
from hcsnip.support.types import Bools, Floats, Ints

C_COLUMNS = ["c_index", "ci_low", "ci_high"]  # names for what `with_interval` returns
# Folds share their training patients, so their mean varies more than their test patients explain.
FOLD_INFLATION = 1.5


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


def with_interval(estimate: Concordance, inflation: float = 1, least: float = 0) -> list[float]:
    """A C-index, or a difference of two, with its 95% interval."""
    width = Z * np.sqrt(inflation * estimate.influence @ estimate.influence)
    return np.clip(estimate.c_index + width * np.array([0, -1, 1]), least, 1).tolist()


def gain_with_interval(better: Concordance, base: Concordance) -> list[float]:
    """The difference of two cross-validated C-indices of the same patients."""
    difference = Concordance(better.c_index - base.c_index, better.influence - base.influence)
    return with_interval(difference, FOLD_INFLATION, least=-1)


def mean_over_folds(folds: Iterable[tuple[Ints, Concordance]], n: int) -> Concordance:
    """Of the folds with a pair to compare, each given with its patients' rows among all `n`."""
    usable = [(rows, fold) for rows, fold in folds if not np.isnan(fold.c_index)]
    if not usable:
        return Concordance(np.nan, np.full(n, np.nan))
    influence = np.zeros(n)
    for rows, fold in usable:
        influence[rows] += fold.influence / len(usable)
    return Concordance(float(np.mean([fold.c_index for _, fold in usable])), influence)
