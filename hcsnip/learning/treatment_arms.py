"""One learned tree per treatment arm, and the honest comparison of arms within their clusters."""

from collections.abc import Sequence

import numpy as np

from hcsnip.kernels.two_groups import hazard_ratio, pairwise_logrank
from hcsnip.learning.cohort import Cohort
from hcsnip.learning.fold import Fold
from hcsnip.learning.recipe import Subtypes, recipe
from hcsnip.learning.regression import Regression, regress
from hcsnip.learning.risk import excess_events
from hcsnip.learning.screen import screen, screen_without_outcome
from hcsnip.learning.settings import Settings
from hcsnip.learning.tree import grow_tree
from hcsnip.support.outcome import Survival
from hcsnip.support.types import Bools, Floats, Ints


def pooled_regression(cohort: Cohort) -> Regression:
    """Two arms must share their means, so these come from all patients."""
    return regress(cohort.values, cohort.design, np.arange(len(cohort)))


def learn_arms(
    pooled: Regression, settings: Settings, outcome: Survival, arms: Sequence[Ints]
) -> list[Subtypes]:
    """Each arm's clusters, with every patient of the cohort assigned to them as `test_labels`.

    A survival screen looks only at the other arm's outcomes: clusters built on features that
    their own outcomes chose would differ in survival with no real cause.
    """
    everyone, learned = np.arange(len(pooled.values)), []
    for own, other in (arms, arms[::-1]):
        if settings.screen == "survival":
            excess, weights = excess_events([outcome.take(other)]), None
            [features] = screen(pooled, other, excess, settings.n_features)
        else:
            features, weights = screen_without_outcome(pooled, own, settings)
        tree = grow_tree(pooled, own, features, settings, weights=weights)
        fold = Fold(settings, own, everyone, strata=None, regression=pooled, guide=None, tree=tree)
        learned.append(next(recipe(fold, [outcome])))
    return learned


def cells_of(trees: Sequence[Subtypes]) -> Ints:
    """Each patient's pair of nearest clusters, one in each arm's tree, as a single number."""
    return trees[0].test_labels * len(trees[1].risk) + trees[1].test_labels


def compare_cells(outcome: Survival, cells: Ints, in_second: Bools, n_cells: int) -> Floats:
    """Per cell: its patients in each arm, and the first's hazard ratio to the second with limits.

    Both arms' patients enter a cell by the same rule. Setting whole clusters against each other
    would mistake a difference in prognosis between them for an effect of treatment.
    """
    rows = []
    for cell in range(n_cells):
        in_first = ~in_second[cells == cell]
        ratio = hazard_ratio(*outcome.take(cells == cell), in_first)
        rows.append((in_first.sum(), (~in_first).sum(), *ratio))
    return np.array(rows)


def clear_preferences(comparison: Floats) -> Ints:
    """Per cell, the better arm (0 or 1), or −1 where the interval covers 1."""
    return np.select([comparison[:, -1] < 1, comparison[:, -2] > 1], [0, 1], -1)


def arm_statistics(
    pooled: Regression, settings: Settings, outcome: Survival, in_second: Bools, permutations: Ints
) -> Floats:
    """Per shuffle of the arms, the mean over patients of their cell's log-rank chi-square."""
    statistics, order = [], np.argsort(outcome.time)
    for dealt in in_second[permutations]:
        arms = (np.flatnonzero(~dealt), np.flatnonzero(dealt))
        cells = cells_of(learn_arms(pooled, settings, outcome, arms))
        counts = np.bincount(cells)
        pairs = np.arange(2 * len(counts)).reshape(-1, 2)
        chi2 = pairwise_logrank(*outcome, order, 2 * cells + dealt, pairs)
        statistics.append(chi2 @ counts / len(cells))
    return np.array(statistics)
