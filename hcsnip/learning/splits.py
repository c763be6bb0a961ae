"""Folds for a fit, which may have no random step."""

import numpy as np

from hcsnip.learning.cohort import Cohort, CohortLayer
from hcsnip.method.folds import Split, draw_folds
from hcsnip.support.types import Ints


def fixed_folds(cohort: Cohort, rows: Ints, n_folds: int, n_repeats: int = 1) -> list[Split]:
    """Folds, as positions among `rows`, that depend on no seed and on no order of the patients."""
    skew = np.zeros(len(cohort))
    for each in cohort.layers:
        values = each.similarity.profiles if isinstance(each, CohortLayer) else each.scores
        skew[each.rows] += np.einsum("ij,ij,ij->i", values, values, values, dtype=float)
    by_profile = np.argsort(skew[rows])
    drawn = draw_folds(len(rows), min(n_folds, len(rows)), n_repeats, 0)
    return [(by_profile[train], by_profile[test]) for train, test in drawn]
