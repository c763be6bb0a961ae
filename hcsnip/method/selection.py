"""Scoring candidates against an outcome, and selecting the best by rank sum."""

from dataclasses import dataclass

import numpy as np

from hcsnip.kernels.candidates import Candidates, candidate_labels, per_entry
from hcsnip.kernels.cox import load_pair, maximise, workspace
from hcsnip.kernels.cox_baseline import fit_baseline
from hcsnip.kernels.cox_bounds import lower_bounds, upper_bounds
from hcsnip.kernels.logrank import chi2_log_pvalue, logrank_scores, logrank_test, pearson_test
from hcsnip.kernels.pair_scores import WORST, Penalty, Scores
from hcsnip.kernels.quality_walk import quality_order
from hcsnip.kernels.rank_sum import best_rank_sum
from hcsnip.kernels.risk_sets import ClusterRisk, RiskRows, cluster_risk, contested, risk_rows
from hcsnip.support.jit import kernel
from hcsnip.support.parallel import interruptible, parallel_map
from hcsnip.support.types import Bools, Floats, Ints

CRITERIA = ("BIC", "AIC")


def _penalty(candidates: Candidates, criterion: str, bic_cost: float, free: int = 1) -> Penalty:
    """Half the criterion's penalty, for clusters that have `free` parameters each."""
    k = candidates.entry_sizes
    if criterion == "BIC":
        return Penalty(k * (-free * bic_cost / 2), np.zeros(len(k), np.int64), np.zeros(1))
    parameters = free * np.arange(2 * k.max() + 1) + 2.0
    spare = candidates.n_samples - parameters - 1
    joint = -parameters - parameters * (parameters + 1) / np.maximum(spare, 1)
    return Penalty(np.zeros(len(k)), k, np.where(spare > 0, joint, WORST))


def _criterion_values(candidates: Candidates, loglik: Floats, penalty: Penalty) -> Floats:
    split = candidates.n_first
    joint = np.where(penalty.joint == WORST, -np.inf, penalty.joint)
    total = joint[np.add.outer(penalty.group[:split], penalty.group[split:])]
    total += np.add.outer(penalty.entry[:split], penalty.entry[split:])
    return 2 * (loglik + total.ravel())


class SurvivalOutcome:
    """Survival, scored by the Cox likelihood and tested by the log-rank statistic."""

    def __init__(
        self, time: Floats, event: Bools, strata: Ints | None = None, criterion: str = "BIC"
    ) -> None:
        self.time, self.event, self.strata, self.criterion = time, event, strata, criterion
        self.rows = risk_rows(time, contested(time, event, strata), strata)

    def penalty(self, candidates: Candidates) -> Penalty:
        return _penalty(candidates, self.criterion, np.log(max(self.event.sum(), 1)))

    def scores(self, candidates: Candidates, n_jobs: int | None = -1) -> Floats:
        """The criterion of every candidate, each fitted exactly."""
        risk = cluster_risk(candidates, self.rows, np.arange(len(self.time)))
        total = candidates.n_candidates
        step = 1 + 2_000_000 // (1 + len(self.rows.efron))

        def fit(first: int) -> Floats:
            return _fit_candidates(candidates, risk, first, min(first + step, total))

        blocks = range(0, total, step)
        fits = parallel_map(fit, blocks, n_jobs) if len(blocks) > 1 else [fit(0)]
        return _criterion_values(candidates, np.concatenate(list(fits)), self.penalty(candidates))

    @interruptible
    def winners(
        self, candidates: Candidates, penalty: Penalty, by_quality: Ints, permutations: Ints
    ) -> Ints:
        return _survival_winners(candidates, self.rows, penalty, by_quality, permutations)

    def test(self, labels: Ints, permutations: Ints) -> tuple[Floats, Ints]:
        scores = logrank_scores(self.time, self.event, self.strata)
        return logrank_test(labels, scores[permutations], self.strata)


@kernel
def _fit_candidates(candidates: Candidates, risk: ClusterRisk, first: int, stop: int) -> Floats:
    start, work = fit_baseline(candidates, risk).hazard, workspace(risk)
    loglik = np.empty(stop - first)
    for row in range(first, stop):
        a, b = row // candidates.n_second, candidates.n_first + row % candidates.n_second
        k = load_pair(candidates, risk, start, a, b, work)
        loglik[row - first] = maximise(risk, work, k, -np.inf, np.inf)
    return loglik


@kernel
def _survival_winners(
    candidates: Candidates, rows: RiskRows, penalty: Penalty, by_quality: Ints, permutations: Ints
) -> Ints:
    winners = np.empty(len(permutations), np.int64)
    for i in range(len(winners)):
        risk = cluster_risk(candidates, rows, permutations[i])
        baseline = fit_baseline(candidates, risk)
        lower = lower_bounds(candidates, risk, baseline)
        upper = upper_bounds(candidates, risk, baseline)
        for bound in (lower, upper):
            for layer in range(len(bound)):
                for entry in range(bound.shape[1]):
                    bound[layer, entry] += penalty.entry[entry]
        scores = Scores(lower, upper, penalty, risk, baseline.hazard)
        winners[i] = best_rank_sum(candidates, scores, by_quality)
    return winners


@dataclass
class NominalOutcome:
    """Classes coded from 0, scored by the multinomial likelihood and tested by chi-square.

    Strata only confine the permutations, which is what keeps the corrected test valid.
    """

    levels: Ints
    strata: Ints | None = None
    criterion: str = "BIC"

    def penalty(self, candidates: Candidates) -> Penalty:
        return _penalty(candidates, self.criterion, np.log(len(self.levels)), self.levels.max())

    def _entry_loglik(self, candidates: Candidates, levels: Ints) -> Floats:
        return per_entry(candidates, _multinomial(candidates, levels, self.levels.max() + 1), False)

    def scores(self, candidates: Candidates, n_jobs: int | None = -1) -> Floats:
        halves = np.split(self._entry_loglik(candidates, self.levels), [candidates.n_first])
        return _criterion_values(
            candidates, np.add.outer(*halves).ravel(), self.penalty(candidates)
        )

    @interruptible
    def winners(
        self, candidates: Candidates, penalty: Penalty, by_quality: Ints, permutations: Ints
    ) -> Ints:
        no_rows = ClusterRisk(np.empty((0, 0)), np.empty(0), 0.0)
        winners = []
        for permutation in permutations:
            exact = self._entry_loglik(candidates, self.levels[permutation]) + penalty.entry
            scores = Scores(exact[None], exact[None], penalty, no_rows, np.empty(0))
            winners.append(_exact_winner(candidates, scores, by_quality))
        return np.array(winners)

    def test(self, labels: Ints, permutations: Ints) -> tuple[Floats, Ints]:
        return pearson_test(labels, self.levels[permutations])


@kernel
def _exact_winner(candidates: Candidates, scores: Scores, by_quality: Ints) -> int:
    return best_rank_sum(candidates, scores, by_quality)


@kernel
def _multinomial(candidates: Candidates, levels: Ints, n_levels: int) -> Floats:
    loglik, counts = np.zeros(len(candidates.cluster_start) - 1), np.zeros(n_levels)
    for c in range(len(loglik)):
        members = candidates.members[candidates.cluster_start[c] : candidates.cluster_start[c + 1]]
        for sample in members:
            counts[levels[sample]] += 1
        for level in range(n_levels):
            if counts[level]:
                loglik[c] += counts[level] * np.log(counts[level] / len(members))
                counts[level] = 0
    return loglik


Outcome = SurvivalOutcome | NominalOutcome


class Selector:
    """Selects among fixed candidates, for the observed outcome or permutations of it."""

    def __init__(self, candidates: Candidates, quality: Floats, outcome: Outcome) -> None:
        self.candidates, self.outcome = candidates, outcome
        self.by_quality = quality_order(quality, candidates)
        self.penalty = outcome.penalty(candidates)
        self.identity = np.arange(candidates.n_samples)[None]

    def winners(self, permutations: Ints) -> Ints:
        return self.outcome.winners(self.candidates, self.penalty, self.by_quality, permutations)

    def best(self) -> tuple[int, Ints]:
        """The observed winner's row, and its labels from 0."""
        row = self.winners(self.identity)
        return int(row[0]), candidate_labels(self.candidates, row)[0]

    def evidence(self, permutations: Ints) -> Floats:
        """Minus the log of each permutation's winning naive p-value."""
        labels = candidate_labels(self.candidates, self.winners(permutations))
        return -chi2_log_pvalue(*self.outcome.test(labels, permutations))

    @property
    def batch(self) -> int:
        """How many permutations take some tens of milliseconds."""
        work = self.candidates.n_candidates + len(self.candidates.clusters) * len(self.identity[0])
        return int(np.clip(50_000_000 // work, 1, 125))
