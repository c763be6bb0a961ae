"""Whether the subtypes come back when the whole recipe is redone on part of the patients."""

from collections.abc import Sequence

import numpy as np

from hcsnip.learning.cohort import Cohort
from hcsnip.learning.fitting import assign_held_out
from hcsnip.learning.fold import prepare_fold
from hcsnip.learning.outcome import outcome_of
from hcsnip.learning.recipe import recipe
from hcsnip.learning.settings import Settings
from hcsnip.support.parallel import counted, parallel_map
from hcsnip.support.types import Floats, Ints

SUBSAMPLE = 0.8


def stability(
    cohort: Cohort, settings: Settings, labels: Ints, count: int, seed: int, n_jobs: int | None
) -> Floats:
    """Each patient's mean `overlap` with `count` refits on subsamples."""
    n, rng = len(labels), np.random.default_rng(seed)
    draws = (np.split(rng.permutation(n), [round(SUBSAMPLE * n)]) for _ in range(count))

    def refit(parts: Sequence[Ints]) -> Floats:
        train, test = map(np.sort, parts)
        outcome = outcome_of(cohort.patients, train)
        fold = prepare_fold(cohort, settings, train, test, outcome, scored=False)
        clustering, others = recipe(fold, outcome, settings), np.empty(n, int)
        others[train] = clustering.clusters.labels
        others[test] = assign_held_out(fold, outcome, clustering)[0]
        return overlap(labels, others)

    return sum(counted(parallel_map(refit, draws, n_jobs), count, "resamples"), np.zeros(n)) / count


def overlap(labels: Ints, others: Ints) -> Floats:
    """Each patient's part in their cluster's Jaccard overlap with its best match: their mean."""
    shared = np.zeros((labels.max() + 1, others.max() + 1))
    np.add.at(shared, (labels, others), 1)
    sizes = shared.sum(axis=1, keepdims=True)
    either = np.maximum(sizes + shared.sum(axis=0) - shared, 1)
    match = (shared / either).argmax(axis=1)
    return (others == match[labels]) * (sizes / either)[labels, others]
