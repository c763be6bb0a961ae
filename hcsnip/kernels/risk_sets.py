"""Numbers at risk: all that the Cox likelihood of a partition needs from the outcome.

There is one *row* per event, by stratum and then time. With Efron's rule, the l-th of m tied
events (from 0) sees each of the tied deaths as only 1 − l/m at risk.
"""

from typing import NamedTuple

import numpy as np

from hcsnip.kernels.candidates import Candidates
from hcsnip.kernels.logrank import outcome_order
from hcsnip.support.jit import kernel
from hcsnip.support.types import Bools, Floats, Ints


class RiskRows(NamedTuple):
    """Per sample: its event, and 1 + the last row that it is at risk for (0 for none).

    Per row: Efron's l/m, and whether the next row has the same time, and the same stratum.
    """

    event: Bools
    exit: Ints
    efron: Floats
    same_time: Floats
    same_stratum: Floats
    stratum_size: float


class ClusterRisk(NamedTuple):
    """Each cluster's number at risk in every row, and its number of events.

    `stratum_size` is the mean over the samples, and only guides the choice of method.
    """

    at_risk: Floats
    deaths: Floats
    stratum_size: float


def risk_rows(time: Floats, event: Bools, strata: Ints | None = None) -> RiskRows:
    size = len(time) if strata is None else np.bincount(strata)[strata].mean()
    return RiskRows(event, *_rows(time, event, *outcome_order(time, strata)), float(size))


def contested(time: Floats, event: Bools, strata: Ints | None = None) -> Bools:
    """The events at which someone else is at risk. The others leave the likelihood as it is."""
    order, strata = outcome_order(time, strata)
    is_last = np.append(np.diff(strata[order]) != 0, True)
    is_first_at_time = np.append(True, is_last[:-1] | (np.diff(time[order]) != 0))
    kept = event.copy()
    kept[order[is_last & is_first_at_time]] = False
    return kept


@kernel
def _rows(
    time: Floats, event: Bools, order: Ints, strata: Ints
) -> tuple[Ints, Floats, Floats, Floats]:
    n = len(time)
    exit = np.zeros(n, np.int64)
    efron, same_time, same_stratum = np.zeros(n), np.zeros(n), np.zeros(n)
    start = row = first_row = 0
    while start < n:
        lead = order[start]
        if start and strata[lead] != strata[order[start - 1]]:
            first_row = row
        stop, deaths = start, 0
        while stop < n and time[order[stop]] == time[lead] and strata[order[stop]] == strata[lead]:
            deaths += event[order[stop]]
            stop += 1
        for tied in range(deaths):
            efron[row], same_time[row] = tied / deaths, tied < deaths - 1
            if row > first_row:
                same_stratum[row - 1] = 1
            row += 1
        for position in range(start, stop):
            exit[order[position]] = row if row > first_row else 0
        start = stop
    return exit, efron[:row], same_time[:row], same_stratum[:row]


@kernel
def cluster_risk(candidates: Candidates, rows: RiskRows, permutation: Ints) -> ClusterRisk:
    """The table for every cluster, when sample i takes the outcome of `permutation[i]`."""
    n_clusters, n_rows = len(candidates.cluster_start) - 1, len(rows.efron)
    at_risk, deaths = np.empty((n_clusters, n_rows)), np.empty(n_clusters)
    # Each sample's cell in a table of exits by row and event.
    cell = np.empty(len(permutation), np.int64)
    for sample in range(len(cell)):
        cell[sample] = 2 * rows.exit[permutation[sample]] + rows.event[permutation[sample]]
    exits = np.zeros(2 * n_rows + 2, np.int64)
    for c in range(n_clusters):
        for position in range(candidates.cluster_start[c], candidates.cluster_start[c + 1]):
            exits[np.uint64(cell[np.uint64(candidates.members[np.uint64(position)])])] += 1
        present, tied, total = 0.0, 0.0, 0
        for row in range(n_rows - 1, -1, -1):
            censored, died = exits[2 * row + 2], exits[2 * row + 3]
            exits[2 * row + 2] = exits[2 * row + 3] = 0
            present = present * rows.same_stratum[row] + (censored + died)
            tied = tied * rows.same_time[row] + died
            total += died
            at_risk[c, row] = present - rows.efron[row] * tied
        deaths[c] = total
    return ClusterRisk(at_risk, deaths, rows.stratum_size)
