"""Cross-validation and subsampling of the whole learning procedure."""

from collections.abc import Sequence

import numpy as np

from hcsnip.kernels.logrank import chi2_log_pvalue, logrank_scores, logrank_test
from hcsnip.method.learning import Features, Learner, Recipe
from hcsnip.support.outcome import Survival
from hcsnip.support.parallel import parallel_map
from hcsnip.support.types import Floats, Ints

Split = tuple[Ints, Ints]


def draw_folds(n_samples: int, n_folds: int, n_repeats: int, seed: int) -> list[Split]:
    """(train, test) for each fold of each repeat, drawn without a look at the outcome."""
    rng = np.random.default_rng([seed, 1])
    repeats = [rng.permutation(n_samples) % n_folds for _ in range(n_repeats)]
    return [
        (np.flatnonzero(fold != held_out), np.flatnonzero(fold == held_out))
        for fold in repeats
        for held_out in range(n_folds)
    ]


def make_learners(
    features: Features, recipe: Recipe, splits: Sequence[Split], n_jobs: int | None
) -> list[Learner]:
    learners = list(parallel_map(lambda s: Learner(features, recipe, *s), splits, n_jobs))
    # Remote workers send back copies; all can share the one matrix again.
    for learner in learners:
        learner.values = features.values
    return learners


def held_out_correlation(
    learners: Sequence[Learner], outcome: Survival, strata: Ints | None, permutations: Ints
) -> Floats:
    """Per permutation, how held-out samples' expected excess of events follows the real one."""
    outcomes = [outcome.take(permutation) for permutation in permutations]
    n = len(outcome.time)
    predicted = np.empty((len(outcomes), sum(len(each.test) for each in learners) // n, n))
    done = 0
    for learner in learners:
        for i, learned in enumerate(learner.learn(outcomes, strata)):
            predicted[i, done // n, learner.test] = learned.excess[learned.test_labels]
        done += len(learner.test)
    predicted -= predicted.mean(axis=2, keepdims=True)
    excess = -logrank_scores(*outcome, strata)[permutations]
    scale = np.linalg.norm(predicted, axis=2) * np.linalg.norm(excess[0])
    covariance = np.einsum("irn,in->ir", predicted, excess)
    return np.divide(covariance, scale, out=np.zeros(scale.shape), where=scale > 1e-9).mean(axis=1)


def in_sample_evidence(
    learners: Sequence[Learner], outcome: Survival, strata: Ints | None, permutations: Ints
) -> Floats:
    """Per permutation, minus the log of the naive log-rank p-value of the clusters learned."""
    outcomes = [outcome.take(permutation) for permutation in permutations]
    labels = np.array([learned.labels for learned in learners[0].learn(outcomes, strata)])
    scores = logrank_scores(*outcome, strata)[permutations]
    return -chi2_log_pvalue(*logrank_test(labels, scores, strata))


def agreement(labels: Ints, others: Ints) -> tuple[Floats, Floats]:
    """Each cluster's Jaccard overlap with its best match, and with each member's other cluster."""
    shared = np.zeros((labels.max() + 1, others.max() + 1))
    np.add.at(shared, (labels, others), 1)
    either = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
    jaccard = shared / np.maximum(either, 1)
    return jaccard.max(axis=1), jaccard[labels, others]
