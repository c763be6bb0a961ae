"""One learned tree per treatment arm, and the honest comparison of arms within their clusters."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hcsnip.kernels.two_groups import hazard_ratio, pairwise_logrank
from hcsnip.learning.cohort import Cohort
from hcsnip.learning.fold import Fold, prepare_fold
from hcsnip.learning.guide import Placement, place_patients
from hcsnip.learning.outcome import Outcome, outcome_of
from hcsnip.learning.recipe import Clustering
from hcsnip.learning.settings import Settings
from hcsnip.learning.settling import choose_clusters
from hcsnip.learning.snips import Snips
from hcsnip.support.outcome import Survival
from hcsnip.support.types import Bools, Floats, Ints


class Pooled(NamedTuple):
    """Both arms' patients, in the one space that their trees share."""

    fold: Fold
    outcome: Outcome
    placement: Placement


def pool_arms(cohort: Cohort, settings: Settings) -> Pooled:
    everyone = np.arange(len(cohort))
    outcome = outcome_of(cohort.patients, everyone)
    fold = prepare_fold(cohort, settings, everyone, everyone[:0], outcome, scored=False)
    return Pooled(fold, outcome, place_patients(fold, outcome.excess, 0.0))


def learn_arms(pooled: Pooled, settings: Settings, arms: Sequence[Ints]) -> list[Clustering]:
    """Each arm's clusters, in order of rising risk."""
    learned = []
    for rows in arms:
        points, guide = pooled.placement.points[rows], pooled.placement.guide[rows]
        outcome = pooled.outcome.take(rows)
        snips = Snips(points, guide, outcome, settings)
        clusters = choose_clusters(points, guide, snips, outcome, settings)
        order = np.argsort(clusters.means(outcome.excess), kind="stable")
        learned.append(Clustering(pooled.placement, snips, clusters).in_order(order))
    return learned


def cells_of(trees: Sequence[Clustering]) -> Ints:
    """Each patient's pair of nearest clusters, one in each arm's tree, as a single number."""
    first, second = (tree.subtypes.assign(tree.placement.summaries) for tree in trees)
    return first * len(trees[1].clusters.sizes) + second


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
    pooled: Pooled, settings: Settings, outcome: Survival, in_second: Bools, permutations: Ints
) -> Floats:
    """Per shuffle of the arms, the mean over patients of their cell's log-rank chi-square."""
    statistics, order = [], np.argsort(outcome.time)
    for dealt in in_second[permutations]:
        arms = (np.flatnonzero(~dealt), np.flatnonzero(dealt))
        cells = cells_of(learn_arms(pooled, settings, arms))
        counts = np.bincount(cells)
        pairs = np.arange(2 * len(counts)).reshape(-1, 2)
        chi2 = pairwise_logrank(*outcome, order, 2 * cells + dealt, pairs)
        statistics.append(chi2 @ counts / len(cells))
    return np.array(statistics)
