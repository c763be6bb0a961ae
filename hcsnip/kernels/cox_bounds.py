"""Bounds on every candidate's Cox likelihood that are sums over its two entries.

Fit the two branches as two clusters, giving z_r and the first branch's share w_r of it.

Below: log x ≤ log z + x/z − 1 leaves a Poisson likelihood, whose maximum is a sum over clusters.
Above: by Jensen's inequality, log(Z_a + Z_b) ≥ w log(Z_a/w) + (1 − w) log(Z_b/(1 − w)), which
leaves one weighted fit per entry.
"""

from typing import NamedTuple

import numpy as np

from hcsnip.kernels.candidates import Candidates, per_entry
from hcsnip.kernels.cox import (
    climb,
    event_term,
    expect_events,
    load_entry,
    maximise,
    sum_hazards,
    workspace,
)
from hcsnip.kernels.risk_sets import ClusterRisk
from hcsnip.support.jit import kernel
from hcsnip.support.types import Floats

# Stands for infinity, yet can be added to a penalty of −infinity's own stand-in.
UNBOUNDED = 1e100
_MARGIN = 1e-5


class Baseline(NamedTuple):
    """The two-branch fit: each branch's share of z, Σ log z, and each cluster's hazard under it."""

    shares: Floats
    log_z: float
    hazard: Floats


@kernel
def fit_baseline(candidates: Candidates, risk: ClusterRisk) -> Baseline:
    n_clusters, n_rows = risk.at_risk.shape
    branches = ClusterRisk(np.zeros((2, n_rows)), np.zeros(2))
    work = workspace(risk)
    k = 0
    for side in range(2):
        entry = side * candidates.n_first
        for slot in range(candidates.entry_start[entry], candidates.entry_start[entry + 1]):
            c = candidates.clusters[slot]
            branches.deaths[side] += risk.deaths[c]
            for row in range(n_rows):
                branches.at_risk[side, row] += risk.at_risk[c, row]
        if branches.deaths[side] > 0:
            work.clusters[k], work.hazard[k] = side, 1.0
            k += 1
    maximise(branches, work, k, np.ones(n_rows), -np.inf, np.inf)
    sum_hazards(branches, work, k)

    shares, log_z = np.zeros((2, n_rows)), 0.0
    for row in range(n_rows):
        work.inverse[row] = 1 / work.z[row]
        log_z += np.log(work.z[row])
        for g in range(k):
            side = work.clusters[g]
            shares[side, row] = branches.at_risk[side, row] * work.hazard[g] * work.inverse[row]
    hazard = np.zeros(n_clusters)
    for c in range(n_clusters):
        exposure = 1e-150
        for row in range(n_rows):
            exposure += risk.at_risk[c, row] * work.inverse[row]
        hazard[c] = risk.deaths[c] / exposure
    return Baseline(shares, log_z, hazard)


@kernel
def entry_bounds(
    candidates: Candidates, risk: ClusterRisk, baseline: Baseline
) -> tuple[Floats, Floats]:
    """Per entry, lower and upper: ℓ(a, b) lies between lower[a] + lower[b] and the upper sum."""
    poisson = np.zeros(len(risk.deaths))
    for c in range(len(poisson)):
        if risk.deaths[c] > 0:
            poisson[c] = risk.deaths[c] * np.log(baseline.hazard[c])
    lower = per_entry(candidates, poisson, False)
    upper = np.empty(len(lower))
    work = workspace(risk)
    for side in range(2):
        weight = baseline.shares[side]
        entropy = 0.0
        for share in weight:
            entropy += share * np.log(share + 1e-300)
        first = side * candidates.n_first
        for entry in range(first, first + (candidates.n_second if side else candidates.n_first)):
            lower[entry] -= 1e-8 + (0 if side else baseline.log_z)
            upper[entry] = UNBOUNDED
            k = load_entry(candidates, risk, baseline.hazard, entry, work, 0)
            previous = np.inf
            for _ in range(200):
                misfit = expect_events(risk, work, k, weight)
                if misfit < 1e-7 and misfit < 0.9 * previous:
                    bound = event_term(risk, work, k) + entropy + _MARGIN
                    for row in range(len(weight)):
                        bound -= weight[row] * np.log(work.z[row])
                    upper[entry] = bound
                    break
                # The weighted fit may have no maximum; then the misfit stops falling.
                if not misfit < 0.98 * previous:
                    break
                previous = misfit
                climb(risk, work, k)
    return lower, upper
