"""The maximised Cox partial likelihood with the cluster as a factor.

With A the numbers at risk, d the events and h = exp(β) the hazards of a partition's clusters,
ℓ = Σ_g d_g log h_g − Σ_r log z_r, where z_r = Σ_g A[g, r] h_g. The step h_g ← d_g / Σ_r A[g, r]/z_r
always climbs and usually converges in a few rounds; Newton's method takes over where it crawls.
Clusters without events have h = 0 at the limit, so they are left out from the start.
"""

from typing import NamedTuple

import numpy as np

from hcsnip.kernels.candidates import Candidates
from hcsnip.kernels.cox_newton import exactly, is_settled, newton
from hcsnip.kernels.risk_sets import ClusterRisk
from hcsnip.support.jit import ZERO, routine, step
from hcsnip.support.types import Floats, Ints

_SMALL_STRATUM = 8


class Workspace(NamedTuple):
    """The clusters being fitted and their hazards, with room for the sums."""

    clusters: Ints
    hazard: Floats
    expected: Floats
    z: Floats
    inverse: Floats
    ones: Floats
    least: Floats
    per_event: Floats


@routine
def workspace(risk: ClusterRisk) -> Workspace:
    # Only clusters with an event take part, so there are no more of them than rows.
    n = risk.at_risk.shape[1]
    sums = np.empty((7, n))
    for row in range(n):
        sums[4, row] = 1
    return Workspace(
        np.empty(n, np.int64), sums[0], sums[1], sums[2], sums[3], sums[4], sums[5], sums[6]
    )


@step
def load_entry(
    candidates: Candidates, risk: ClusterRisk, start: Floats, entry: int, work: Workspace, k: int
) -> int:
    """Add an entry's clusters, at their `start` hazards, to the k loaded; return the new count."""
    for slot in range(candidates.entry_start[entry], candidates.entry_start[entry + 1]):
        c = candidates.clusters[slot]
        if risk.deaths[c] > 0:
            work.clusters[k], work.hazard[k] = c, start[c]
            k += 1
    return k


@step
def sum_hazards(risk: ClusterRisk, work: Workspace, first: int, stop: int) -> None:
    """Set z from these loaded clusters. Rows are short, so each pass takes four clusters."""
    at_risk, z, last = risk.at_risk, work.z, stop - 1
    for row in range(len(z)):
        z[row] = 1e-150
    for g in range(first, stop, 4):
        g1, g2, g3 = min(g + 1, last), min(g + 2, last), min(g + 3, last)
        h0, h1 = work.hazard[g], work.hazard[g1] * (g1 > g)
        h2, h3 = work.hazard[g2] * (g2 > g1), work.hazard[g3] * (g3 > g2)
        a0, a1 = at_risk[work.clusters[g]], at_risk[work.clusters[g1]]
        a2, a3 = at_risk[work.clusters[g2]], at_risk[work.clusters[g3]]
        for row in range(len(z)):
            z[row] += a0[row] * h0 + a1[row] * h1 + a2[row] * h2 + a3[row] * h3


@step
def expect_events(risk: ClusterRisk, work: Workspace, k: int, weight: Floats) -> float:
    """Set z and the expected events; return Σ (d − expected)²/d, which is 0 at the optimum."""
    at_risk, inverse, expected = risk.at_risk, work.inverse, work.expected
    sum_hazards(risk, work, ZERO, k)
    for row in range(len(inverse)):
        inverse[row] = weight[row] / work.z[row]
    for g in range(0, k, 4):
        g1, g2, g3 = min(g + 1, k - 1), min(g + 2, k - 1), min(g + 3, k - 1)
        a0, a1 = at_risk[work.clusters[g]], at_risk[work.clusters[g1]]
        a2, a3 = at_risk[work.clusters[g2]], at_risk[work.clusters[g3]]
        e0 = e1 = e2 = e3 = 0.0
        for row in range(len(inverse)):
            e0 += a0[row] * inverse[row]
            e1 += a1[row] * inverse[row]
            e2 += a2[row] * inverse[row]
            e3 += a3[row] * inverse[row]
        expected[g], expected[g1], expected[g2], expected[g3] = e0, e1, e2, e3
    misfit = 0.0
    for g in range(k):
        deaths = risk.deaths[work.clusters[g]]
        expected[g] *= work.hazard[g]
        misfit += (deaths - expected[g]) * (deaths - expected[g]) / deaths
    return misfit


@step
def has_small_strata(risk: ClusterRisk) -> bool:
    """Among a few patients, as in matched pairs, simple steps crawl and Newton's are cheap."""
    return risk.stratum_size < _SMALL_STRATUM


@step
def most_gain(risk: ClusterRisk, work: Workspace, k: int, misfit: float) -> float:
    """A bound on what further climbing can add to ℓ, just after `expect_events`.

    Any sharing of the rows that gives each cluster its events bounds ℓ from above. Mending the
    present shares, in the part of the rows that all clusters overlap in, costs misfit / overlap.
    """
    at_risk, least, surplus = risk.at_risk, work.least, 0.0
    for g in range(k):
        # Stored, or the compiler would move the division into the loop over rows.
        work.per_event[g] = work.hazard[g] / risk.deaths[work.clusters[g]]
        surplus += risk.deaths[work.clusters[g]] - work.expected[g]
    for row in range(len(least)):
        least[row] = np.inf
    for g in range(0, k, 3):
        g1, g2 = min(g + 1, k - 1), min(g + 2, k - 1)
        a0, h0 = at_risk[work.clusters[g]], work.per_event[g]
        a1, h1 = at_risk[work.clusters[g1]], work.per_event[g1]
        a2, h2 = at_risk[work.clusters[g2]], work.per_event[g2]
        for row in range(len(least)):
            # Written with `min`, this compiles to a slow conditional store.
            w, x, y, z = a0[row] * h0, a1[row] * h1, a2[row] * h2, least[row]
            w = w if w < x else x
            y = y if y < z else z
            least[row] = w if w < y else y
    overlap = 0.0
    for row in range(len(least)):
        overlap += least[row] * work.inverse[row]
    is_mendable = k > 0 and misfit < overlap * overlap and abs(surplus) < 1e-5
    return misfit / overlap if is_mendable else np.inf


@step
def climb(risk: ClusterRisk, work: Workspace, k: int) -> None:
    for g in range(k):
        work.hazard[g] *= risk.deaths[work.clusters[g]] / work.expected[g]


@step
def sink_loners(risk: ClusterRisk, work: Workspace, k: int, weight: Floats) -> bool:
    """Send to its limit, 0, the hazard of any cluster whose events all come with no other at risk.

    That is by far the commonest divergence. Returns whether there was one.
    """
    has_sunk = False
    for g in range(k):
        c, alone = work.clusters[g], 0.0
        for row in range(len(weight)):
            is_alone = risk.at_risk[c, row] * work.hazard[g] > work.z[row] * (1 - 1e-15)
            alone += weight[row] * is_alone
        if abs(alone - risk.deaths[c]) < 1e-7 and work.expected[g] > risk.deaths[c] + 1e-6:
            work.hazard[g] *= 1e-12
            has_sunk = True
    return has_sunk


@step
def event_term(risk: ClusterRisk, work: Workspace, k: int) -> float:
    total = 0.0
    for g in range(k):
        total += risk.deaths[work.clusters[g]] * np.log(work.hazard[g])
    return total


@step
def _loglik(risk: ClusterRisk, work: Workspace, k: int) -> float:
    total = event_term(risk, work, k)
    n_rows = risk.at_risk.shape[1]
    # One logarithm serves a block of rows, unless their product leaves the range of floats.
    for first in range(0, n_rows, 32):
        block = work.z[first : min(first + 32, n_rows)]
        product, smallest = 1.0, 1.0
        for row in range(len(block)):
            product *= block[row]
            smallest = min(smallest, block[row])
        if smallest > 1e-9 and product < 1e300:
            total -= np.log(product)
        else:
            for value in block:
                total -= np.log(value)
    return total


@routine
def maximise(risk: ClusterRisk, work: Workspace, k: int, low: float, high: float) -> float:
    """ℓ at the optimum, or its limit, for the loaded clusters.

    Where it is certain to lie below `low` or above `high`, any value on that side may be returned.
    """
    previous, stop = np.inf, exactly(low, high)
    for _ in range(60):
        misfit = expect_events(risk, work, k, work.ones)
        if misfit < 1e-13 or low > -np.inf:
            loglik, slope = _loglik(risk, work, k), 0.0
            for g in range(k):
                slope += abs(risk.deaths[work.clusters[g]] - work.expected[g])
            if misfit < 1e-13 or is_settled(loglik, slope, k, stop):
                return loglik
            if loglik + 2 * misfit < low and loglik + most_gain(risk, work, k, misfit) < low:
                return loglik
        if misfit < (0.05 if has_small_strata(risk) else 0.7) * previous:
            previous = misfit
            climb(risk, work, k)
        elif sink_loners(risk, work, k, work.ones):
            previous = np.inf
        else:
            break
    return newton(risk, work.clusters[:k], work.hazard[:k], work.ones, stop)


@step
def load_pair(
    candidates: Candidates, risk: ClusterRisk, start: Floats, a: int, b: int, work: Workspace
) -> int:
    k = load_entry(candidates, risk, start, a, work, ZERO)
    return load_entry(candidates, risk, start, b, work, k)
