"""Comparing the survival of two groups."""

import numpy as np

from hcsnip.kernels.candidates import Candidates
from hcsnip.kernels.cox import maximise, workspace
from hcsnip.kernels.logrank import logrank_chi2, weighted_scores
from hcsnip.kernels.risk_sets import ClusterRisk, RiskRows, cluster_risk, risk_rows
from hcsnip.support.jit import ZERO, inlined, kernel
from hcsnip.support.normal import Z
from hcsnip.support.types import Bools, Floats, Ints

RATIO_COLUMNS = ["hazard_ratio", "ci_low", "ci_high"]  # names for what `hazard_ratio` returns


def _two_clusters(in_first: Bools) -> Candidates:
    members = np.argsort(~in_first, kind="stable")
    cluster_start = np.array([0, np.count_nonzero(in_first), len(members)])
    return Candidates(np.arange(3), np.arange(2), cluster_start, members, 1, 1, len(members))


def log_hazard_ratios(time: Floats, event: Bools, in_first: Bools, permutations: Ints) -> Floats:
    """Cox's β of the first group against the second, under each permutation of the outcomes."""
    return _betas(_two_clusters(in_first), risk_rows(time, event), permutations)


@kernel
def _betas(groups: Candidates, rows: RiskRows, permutations: Ints) -> Floats:
    betas = np.empty(len(permutations))
    for i in range(len(betas)):
        betas[i] = _beta(cluster_risk(groups, rows, permutations[i]))
    return betas


@inlined
def _beta(risk: ClusterRisk) -> float:
    """±∞ if all deaths with both groups at risk fall in one group, and NaN if there are none."""
    first, second = risk.deaths[0], risk.deaths[1]
    for row in range(risk.at_risk.shape[1]):
        first -= risk.at_risk[1, row] == 0
        second -= risk.at_risk[0, row] == 0
    if first == 0 or second == 0:
        return np.log(first / second)
    work = workspace(risk)
    for g in range(2):
        work.clusters[g], work.hazard[g] = g, 1.0
    maximise(risk, work, ZERO + 2, -np.inf, np.inf)
    return np.log(work.hazard[0] / work.hazard[1])


def hazard_ratio(
    time: Floats, event: Bools, in_first: Bools, strata: Ints | None = None
) -> tuple[float, float, float]:
    """The hazard ratio of the first group to the second, with its 95% interval.

    The interval is Wald's. For a ratio of 0 or ∞ that is undefined, and the likelihood gives it.
    """
    groups, rows, identity = (
        _two_clusters(in_first),
        risk_rows(time, event, strata),
        np.arange(len(time)),
    )
    beta = _betas(groups, rows, identity[None])[0]
    if np.isnan(beta):
        return np.nan, 0.0, np.inf
    at_risk = cluster_risk(groups, rows, identity).at_risk
    first, second = at_risk[:, at_risk.all(axis=0)]
    odds = first / second
    if np.isfinite(beta):
        share = 1 / (1 + np.exp(-beta) / odds)
        width = Z / np.sqrt(share @ (1 - share))
        return np.exp(beta), np.exp(beta - width), np.exp(beta + width)

    from scipy.optimize import brentq

    sign = -np.sign(beta)
    limit = np.exp(brentq(lambda b: 2 * np.log1p((odds * np.exp(b)) ** sign).sum() - Z**2, -40, 40))
    return (0.0, 0.0, limit) if beta < 0 else (np.inf, limit, np.inf)


@kernel
def pairwise_logrank(time: Floats, event: Bools, order: Ints, cluster: Ints, pairs: Ints) -> Floats:
    """The log-rank chi-square within each pair of clusters; `order` sorts the samples by time."""
    chi2 = np.empty(len(pairs))
    chosen, side = np.empty(len(time), np.int64), np.empty(len(time), np.int64)
    scores, no_strata = np.empty(len(time)), np.zeros(len(time), np.int64)
    for i in range(len(pairs)):
        count = 0
        for sample in order:
            if cluster[sample] == pairs[i, 0] or cluster[sample] == pairs[i, 1]:
                chosen[count], side[count] = sample, cluster[sample] == pairs[i, 1]
                count += 1
        by_sample = weighted_scores(time, event, chosen[:count], no_strata, 0.0)
        for position in range(count):
            scores[position] = by_sample[chosen[position]]
        chi2[i] = logrank_chi2(side[:count], scores[:count])[0]
    return chi2
