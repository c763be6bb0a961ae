"""A quick fit that is typical of a set of candidates: a start for their fits, and for bounds."""

from typing import NamedTuple

import numpy as np

from hcsnip.kernels.candidates import Candidates
from hcsnip.kernels.cox import Workspace, maximise, sum_hazards, workspace
from hcsnip.kernels.risk_sets import ClusterRisk
from hcsnip.support.jit import ZERO, routine, step
from hcsnip.support.types import Floats


class Baseline(NamedTuple):
    """A fit's z split by branch (2 × rows), and each cluster's events over its exposure in it."""

    parts: Floats
    hazard: Floats


@step
def split_z(risk: ClusterRisk, work: Workspace, k_first: int, k: int, parts: Floats) -> None:
    for side in range(2):
        sum_hazards(risk, work, k_first * side, k if side else k_first)
        for row in range(parts.shape[1]):
            parts[side, row] = work.z[row]


@routine
def fit_average(
    candidates: Candidates, risk: ClusterRisk, usage: Floats, hazard: Floats, cap: Floats
) -> Baseline:
    """Fit two clusters: each list's average entry at these hazards, with z at most `cap`."""
    n_clusters, n_rows = risk.at_risk.shape
    branches = ClusterRisk(np.zeros((2, n_rows)), np.zeros(2), risk.stratum_size)
    work, parts, fitted = workspace(risk), np.empty((2, n_rows)), np.empty(n_clusters)
    k = ZERO
    for side in range(2):
        for c in range(n_clusters):
            if usage[side, c] > 0:
                branches.deaths[side] += usage[side, c] * risk.deaths[c]
                for row in range(n_rows):
                    branches.at_risk[side, row] += usage[side, c] * hazard[c] * risk.at_risk[c, row]
        for row in range(n_rows):
            branches.at_risk[side, row] = min(branches.at_risk[side, row], cap[side, row])
        branches.deaths[side] = np.floor(branches.deaths[side] + 0.5)
        if branches.deaths[side] > 0:
            work.clusters[k], work.hazard[k] = side, 1.0
            k += 1
    maximise(branches, work, k, -np.inf, np.inf)
    split_z(branches, work, int(branches.deaths[0] > 0), k, parts)
    for row in range(n_rows):
        work.inverse[row] = 1 / (parts[0, row] + parts[1, row])
    for c in range(n_clusters):
        exposure = 1e-150
        for row in range(n_rows):
            exposure += risk.at_risk[c, row] * work.inverse[row]
        fitted[c] = risk.deaths[c] / exposure
    return Baseline(parts, fitted)


@routine
def cluster_usage(candidates: Candidates, bounds: Floats) -> Floats:
    """Per list and cluster, the share of this layer's entries that hold the cluster."""
    usage = np.zeros((2, len(candidates.cluster_start) - 1))
    for side in range(2):
        first, count = side * candidates.n_first, 0
        for entry in range(first, len(bounds) if side else candidates.n_first):
            if bounds[entry] > -np.inf:
                count += 1
                for slot in range(candidates.entry_start[entry], candidates.entry_start[entry + 1]):
                    usage[side, candidates.clusters[slot]] += 1
        for c in range(usage.shape[1]):
            usage[side, c] /= count
    return usage


@routine
def fit_baseline(candidates: Candidates, risk: ClusterRisk) -> Baseline:
    """First the two branches whole, and then their average entries at the resulting hazards."""
    usage = cluster_usage(candidates, np.zeros(candidates.n_first + candidates.n_second))
    no_cap = np.full((2, risk.at_risk.shape[1]), np.inf)
    hazard = np.full(len(risk.deaths), 1.0)
    return fit_average(
        candidates,
        risk,
        usage,
        fit_average(candidates, risk, usage, hazard, no_cap).hazard,
        no_cap,
    )
