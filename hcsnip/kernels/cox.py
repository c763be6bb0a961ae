"""The maximised Cox partial likelihood with the cluster as a factor.

With A the numbers at risk, d the events and h = exp(β) the hazards of a partition's clusters,
ℓ = Σ_g d_g log h_g − Σ_r log z_r, where z_r = Σ_g A[g, r] h_g. The step h_g ← d_g / Σ_r A[g, r]/z_r
always climbs and usually converges in a few rounds; Newton's method takes over where it crawls.
Clusters without events have h = 0 at the limit, so they are left out from the start.
"""

from typing import NamedTuple

import numpy as np

from hcsnip.kernels.candidates import Candidates
from hcsnip.kernels.cox_newton import newton
from hcsnip.kernels.risk_sets import ClusterRisk
from hcsnip.support.jit import kernel
from hcsnip.support.types import Floats, Ints


class Workspace(NamedTuple):
    """The clusters being fitted and their hazards, with room for the sums."""

    clusters: Ints
    hazard: Floats
    expected: Floats
    z: Floats
    inverse: Floats


@kernel
def workspace(risk: ClusterRisk) -> Workspace:
    # Only clusters with an event take part, so there are no more of them than rows.
    n = risk.at_risk.shape[1] + 1
    return Workspace(np.empty(n, np.int64), np.empty(n), np.empty(n), np.empty(n), np.empty(n))


@kernel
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


@kernel
def sum_hazards(risk: ClusterRisk, work: Workspace, k: int) -> None:
    """Set z from the loaded hazards."""
    at_risk, z = risk.at_risk, work.z
    for row in range(at_risk.shape[1]):
        z[row] = 1e-150
    for g in range(k):
        c, hazard = work.clusters[g], work.hazard[g]
        for row in range(at_risk.shape[1]):
            z[row] += at_risk[c, row] * hazard


@kernel
def expect_events(risk: ClusterRisk, work: Workspace, k: int, weight: Floats) -> float:
    """Set z and the expected events; return Σ (d − expected)²/d, which is 0 at the optimum."""
    at_risk, inverse = risk.at_risk, work.inverse
    sum_hazards(risk, work, k)
    for row in range(at_risk.shape[1]):
        inverse[row] = weight[row] / work.z[row]
    misfit = 0.0
    for g in range(k):
        c, total = work.clusters[g], 0.0
        for row in range(at_risk.shape[1]):
            total += at_risk[c, row] * inverse[row]
        work.expected[g] = total * work.hazard[g]
        misfit += (risk.deaths[c] - work.expected[g]) ** 2 / risk.deaths[c]
    return misfit


@kernel
def climb(risk: ClusterRisk, work: Workspace, k: int) -> None:
    for g in range(k):
        work.hazard[g] *= risk.deaths[work.clusters[g]] / work.expected[g]


@kernel
def event_term(risk: ClusterRisk, work: Workspace, k: int) -> float:
    total = 0.0
    for g in range(k):
        total += risk.deaths[work.clusters[g]] * np.log(work.hazard[g])
    return total


@kernel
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


@kernel
def maximise(
    risk: ClusterRisk, work: Workspace, k: int, ones: Floats, low: float, high: float
) -> float:
    """ℓ at the optimum, or its limit, for the loaded clusters.

    Where it is certain to lie below `low` or above `high`, any value on that side may be returned.
    """
    previous = np.inf
    for _ in range(40):
        misfit = expect_events(risk, work, k, ones)
        if misfit < 1e-13:
            return _loglik(risk, work, k)
        if high < np.inf or low > -np.inf:
            loglik = _loglik(risk, work, k)
            slope = 0.0
            for g in range(k):
                slope += abs(risk.deaths[work.clusters[g]] - work.expected[g])
            # Events are whole numbers, so a slope below ½ curves enough to leave under k·slope.
            if loglik > high or (slope < 0.5 and loglik + k * slope < low):
                return loglik
        if misfit > 0.5 * previous:
            break
        previous = misfit
        climb(risk, work, k)
    return newton(risk, work.clusters[:k], work.hazard[:k])


@kernel
def fit_candidates(
    candidates: Candidates, risk: ClusterRisk, start: Floats, first: int, stop: int
) -> Floats:
    """ℓ for each candidate from `first` up to `stop`."""
    work, ones = workspace(risk), np.ones(risk.at_risk.shape[1])
    loglik = np.empty(stop - first)
    for row in range(first, stop):
        loglik[row - first] = fit_candidate(
            candidates, risk, start, row, work, ones, -np.inf, np.inf
        )
    return loglik


@kernel
def fit_candidate(
    candidates: Candidates,
    risk: ClusterRisk,
    start: Floats,
    row: int,
    work: Workspace,
    ones: Floats,
    low: float,
    high: float,
) -> float:
    k = load_entry(candidates, risk, start, row // candidates.n_second, work, 0)
    k = load_entry(candidates, risk, start, candidates.n_first + row % candidates.n_second, work, k)
    return maximise(risk, work, k, ones, low, high)
