"""Dividing patients into folds, without a look at the outcome."""

import numpy as np

from hcsnip.learning.cohort import Cohort, CohortLayer
from hcsnip.support.types import Ints

Split = tuple[Ints, Ints]


def splits_of(fold: Ints) -> list[Split]:
    """(train, test) for each value of `fold`."""
    return [(np.flatnonzero(fold != own), np.flatnonzero(fold == own)) for own in np.unique(fold)]


def draw_folds(n_samples: int, n_folds: int, n_repeats: int, seed: int) -> list[Split]:
    rng = np.random.default_rng([seed, 1])
    repeats = [rng.permutation(n_samples) % n_folds for _ in range(n_repeats)]
    return [split for fold in repeats for split in splits_of(fold)]


def fixed_folds(cohort: Cohort, rows: Ints, n_folds: int, n_repeats: int = 1) -> list[Split]:
    """Folds, as positions among `rows`, that depend on no seed and on no order of the patients."""
    skew = np.zeros(len(cohort))
    for each in cohort.layers:
        values = each.similarity.profiles if isinstance(each, CohortLayer) else each.scores
        skew[each.rows] += np.einsum("ij,ij,ij->i", values, values, values, dtype=float)
    by_profile = np.argsort(skew[rows])
    drawn = draw_folds(len(rows), min(n_folds, len(rows)), n_repeats, 0)
    return [(by_profile[train], by_profile[test]) for train, test in drawn]
