"""The statistics of a snipper's permutation test. Each redoes all that sees the outcome."""

from collections.abc import Sequence

import numpy as np

from hcsnip.kernels.logrank import chi2_log_pvalue, logrank_scores, logrank_test
from hcsnip.learning.cohort import Cohort
from hcsnip.learning.fitting import assign_held_out
from hcsnip.learning.fold import prepare_fold
from hcsnip.learning.outcome import Outcome, nuisance_columns, outcome_of
from hcsnip.learning.recipe import Clustering, recipe
from hcsnip.learning.ridge import take_out
from hcsnip.learning.settings import Settings
from hcsnip.method.folds import Split
from hcsnip.support.types import Floats, Ints


class SubtypeStatistics:
    """`splits` serve only a cohort that `is_screened`: else each patient is left out anyway."""

    def __init__(self, cohort: Cohort, settings: Settings, splits: Sequence[Split]) -> None:
        self.everyone = np.arange(len(cohort))
        self.settings, self.splits = settings, splits
        self.outcome = outcome_of(cohort.patients, self.everyone)
        self.nuisance = nuisance_columns(cohort.patients, self.everyone)
        self.cohort, self.fold = cohort, None
        if not cohort.is_screened:
            self.fold = prepare_fold(
                cohort, settings, self.everyone, self.everyone[:0], self.outcome
            )

    def _cluster(self, outcome: Outcome) -> Clustering:
        split = self.everyone, self.everyone[:0]
        fold = self.fold or prepare_fold(self.cohort, self.settings, *split, outcome)
        return recipe(fold, outcome, self.settings)

    def _expected(self, outcome: Outcome) -> Floats:
        """The mean score of each patient's cluster, neither of which their own outcome chose."""
        if self.fold is not None:
            placement, _, clusters = self._cluster(outcome)
            return clusters.means(placement.score)[clusters.labels]
        expected = np.zeros(len(self.everyone))
        for train, test in self.splits:
            known = outcome.take(train)
            fold = prepare_fold(self.cohort, self.settings, train, test, known)
            clustering = recipe(fold, known, self.settings)
            labels = assign_held_out(fold, known, clustering)[0]
            expected[test] += clustering.clusters.means(clustering.placement.score)[labels]
        return expected

    def held_out_correlation(self, permutations: Ints) -> Floats:
        """Per permutation, how the expected excess of events follows the real one."""
        statistics = []
        for outcome in map(self.outcome.shuffled, permutations):
            pair = self._expected(outcome), outcome.excess
            expected, excess = (take_out(self.nuisance, each) for each in pair)
            scale = np.sqrt((expected @ expected) * (excess @ excess))
            statistics.append(expected @ excess / scale if scale > 1e-9 else 0.0)
        return np.array(statistics)

    def in_sample_evidence(self, permutations: Ints) -> Floats:
        """Per permutation, minus the log of the naive log-rank p-value of the clusters."""
        survival, groups, _ = self.outcome
        labels = [
            self._cluster(self.outcome.shuffled(each)).clusters.labels for each in permutations
        ]
        scores = logrank_scores(*survival, groups)[permutations]
        return -chi2_log_pvalue(*logrank_test(np.array(labels), scores, groups))
