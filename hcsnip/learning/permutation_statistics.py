"""The statistics of the permutation test, each of which redoes the recipe for every shuffle."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hcsnip.kernels.logrank import chi2_log_pvalue, logrank_scores, logrank_test
from hcsnip.learning.cohort import Cohort
from hcsnip.learning.fold import Fold, prepare_fold
from hcsnip.learning.recipe import recipe
from hcsnip.learning.resampling import Split
from hcsnip.learning.settings import Settings
from hcsnip.support.outcome import Survival
from hcsnip.support.parallel import parallel_map
from hcsnip.support.types import Floats, Ints


def prepare_folds(
    cohort: Cohort, settings: Settings, splits: Sequence[Split], n_jobs: int | None
) -> list[Fold]:
    folds = parallel_map(lambda split: prepare_fold(cohort, settings, *split), splits, n_jobs)
    # Remote workers send back copies; all can share the one matrix again.
    return [replace(f, regression=f.regression._replace(values=cohort.values)) for f in folds]


def held_out_correlation(
    folds: Sequence[Fold], outcome: Survival, strata: Ints | None, permutations: Ints
) -> Floats:
    """Per permutation, how held-out samples' expected excess of events follows the real one."""
    outcomes = [outcome.take(permutation) for permutation in permutations]
    n = len(outcome.time)
    predicted = np.empty((len(outcomes), sum(len(fold.test) for fold in folds) // n, n))
    done = 0
    for fold in folds:
        for i, subtypes in enumerate(recipe(fold, outcomes)):
            predicted[i, done // n, fold.test] = subtypes.excess[subtypes.test_labels]
        done += len(fold.test)
    predicted -= predicted.mean(axis=2, keepdims=True)
    excess = -logrank_scores(*outcome, strata)[permutations]
    scale = np.linalg.norm(predicted, axis=2) * np.linalg.norm(excess[0])
    covariance = np.einsum("irn,in->ir", predicted, excess)
    return np.divide(covariance, scale, out=np.zeros(scale.shape), where=scale > 1e-9).mean(axis=1)


def in_sample_evidence(
    folds: Sequence[Fold], outcome: Survival, strata: Ints | None, permutations: Ints
) -> Floats:
    """Per permutation, minus the log of the naive log-rank p-value of the clusters learned."""
    outcomes = [outcome.take(permutation) for permutation in permutations]
    labels = np.array([subtypes.labels for subtypes in recipe(folds[0], outcomes)])
    scores = logrank_scores(*outcome, strata)[permutations]
    return -chi2_log_pvalue(*logrank_test(labels, scores, strata))
