"""Cross-validation and subsampling, each of which redoes the whole recipe."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hcsnip.kernels.harrell import harrell_c
from hcsnip.learning.cohort import Cohort
from hcsnip.learning.fold import prepare_fold
from hcsnip.learning.recipe import recipe
from hcsnip.learning.settings import Settings
from hcsnip.support.parallel import counted, parallel_map
from hcsnip.support.types import Floats, Ints

Split = tuple[Ints, Ints]
_SUBSAMPLE = 0.8


def draw_folds(n_samples: int, n_folds: int, n_repeats: int, seed: int) -> list[Split]:
    """(train, test) for each fold of each repeat, drawn without a look at the outcome."""
    rng = np.random.default_rng([seed, 1])
    repeats = [rng.permutation(n_samples) % n_folds for _ in range(n_repeats)]
    return [
        (np.flatnonzero(fold != held_out), np.flatnonzero(fold == held_out))
        for fold in repeats
        for held_out in range(n_folds)
    ]


class HeldOut(NamedTuple):
    """One fold's test patients: their risks, their tertiles of risk from 0, and their C-index."""

    risk: Floats
    tertile: Ints
    n_clusters: int
    c_index: float
    one_height_c_index: float


def cross_validate(
    cohort: Cohort, settings: Settings, splits: Sequence[Split], n_jobs: int | None
) -> list[HeldOut]:
    outcome, strata = cohort.patients.outcome, cohort.patients.strata

    def held_out(split: Split) -> HeldOut:
        fold = prepare_fold(cohort, settings, *split)
        snipped, flat = (next(recipe(each, [outcome])) for each in (fold, fold.at_one_height()))
        risk, flat_risk = snipped.risk[snipped.test_labels], flat.risk[flat.test_labels]
        # A cluster's tertile is that of its middle patient, in the training fold's order of risk.
        known = np.sort(snipped.risk[snipped.labels])
        middle = np.searchsorted(known, risk) + np.searchsorted(known, risk, "right")
        seen, groups = outcome.take(fold.test), None if strata is None else strata[fold.test]
        c_index, flat_c_index = (harrell_c(*seen, each, groups) for each in (risk, flat_risk))
        tertile = 3 * middle // (2 * len(known))
        return HeldOut(risk, tertile, len(snipped.risk), c_index, flat_c_index)

    return list(counted(parallel_map(held_out, splits, n_jobs), len(splits), "folds"))


def stability(
    cohort: Cohort, settings: Settings, labels: Ints, count: int, seed: int, n_jobs: int | None
) -> tuple[Floats, Floats]:
    """The mean `agreement` of `labels` with `count` refits on subsamples."""
    n, rng = len(labels), np.random.default_rng(seed)
    draws = (np.split(rng.permutation(n), [round(_SUBSAMPLE * n)]) for _ in range(count))

    def overlaps(parts: Sequence[Ints]) -> tuple[Floats, Floats]:
        train, test = map(np.sort, parts)
        fold = prepare_fold(cohort, settings, train, test)
        refit, others = next(recipe(fold, [cohort.patients.outcome])), np.empty(n, int)
        others[train], others[test] = refit.labels, refit.test_labels
        return agreement(labels, others)

    by_cluster, by_patient = np.zeros(labels.max() + 1), np.zeros(n)
    for clusters, patients in counted(parallel_map(overlaps, draws, n_jobs), count, "resamples"):
        by_cluster += clusters
        by_patient += patients
    return by_cluster / count, by_patient / count


def agreement(labels: Ints, others: Ints) -> tuple[Floats, Floats]:
    """Each cluster's Jaccard overlap with its best match, and with each member's other cluster."""
    shared = np.zeros((labels.max() + 1, others.max() + 1))
    np.add.at(shared, (labels, others), 1)
    either = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
    jaccard = shared / np.maximum(either, 1)
    return jaccard.max(axis=1), jaccard[labels, others]
