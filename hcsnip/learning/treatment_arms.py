"""One learned tree per treatment arm, and the groups of patients that the two trees form."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from hcsnip.kernels.two_groups import pairwise_logrank
from hcsnip.learning.cohort import Cohort, Patients
from hcsnip.learning.fold import Fold, prepare_fold
from hcsnip.learning.guide import Placement, place_patients
from hcsnip.learning.outcome import Outcome, nuisance_columns, outcome_of
from hcsnip.learning.recipe import Clustering
from hcsnip.learning.ridge import take_out
from hcsnip.learning.settings import Settings
from hcsnip.learning.settling import choose_clusters
from hcsnip.learning.snips import Snips
from hcsnip.support.types import Bools, Floats, Ints

_MOST_AXES = 10


class SharedSpace(NamedTuple):
    """Where both arms' patients lie. `axes` are their leading principal coordinates."""

    fold: Fold
    placement: Placement
    axes: Floats


@dataclass(frozen=True, eq=False)
class Trial:
    """A cohort that no outcome screens, and who is in its second arm."""

    cohort: Cohort
    settings: Settings
    in_second: Bools

    @property
    def patients(self) -> Patients:
        return self.cohort.patients

    @cached_property
    def space(self) -> SharedSpace:
        """Found without outcomes or arms, and so shared by all folds and permutations.

        Features or layers that outcomes chose would sort patients by how they fared, which is
        partly the treatment's doing, and so bias every comparison of the arms within a group.
        """
        assert not self.cohort.is_screened
        everyone, blank = np.arange(len(self.cohort)), np.zeros(len(self.cohort))
        unseen = Outcome(self.patients.survival, None, blank)
        fold = prepare_fold(self.cohort, self.settings, everyone, everyone[:0], unseen, False)
        placement = place_patients(fold, blank, 0.0)
        centred = placement.points - placement.points.mean(axis=0)
        directions, strength, _ = np.linalg.svd(centred, full_matrices=False)
        return SharedSpace(fold, placement, (directions * strength)[:, :_MOST_AXES])

    def balance_pvalue(self) -> float:
        """Hotelling's test of whether the arms' mean profiles differ, within any strata."""
        patients = self.patients._replace(design=self.patients.design[:, :0])
        strata = nuisance_columns(patients, np.arange(len(self.cohort)))
        arm = take_out(strata, 1.0 * self.in_second)
        axes = take_out(strata, self.space.axes[:, : len(arm) // 4])
        slopes, _, rank, _ = np.linalg.lstsq(axes, arm, rcond=1e-6)
        explained = np.clip(arm @ axes @ slopes / (arm @ arm), 0, 1)
        freedom = len(arm) - strata.shape[1] - rank
        return float(betainc(freedom / 2, rank / 2, 1 - explained)) if rank else 1.0


class Groups(NamedTuple):
    """A group is a pair of clusters, one from each arm's tree; `labels` number the pairs.

    Both arms' patients enter a group by the same rule. Setting whole clusters against each other
    would mistake a difference in prognosis between them for an effect of treatment.
    """

    trees: list[Clustering]
    labels: Ints

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.trees[0].clusters.sizes), len(self.trees[1].clusters.sizes)


def membership(shape: tuple[int, int]) -> Floats:
    """Groups × both trees' clusters, whose numbers are `shape`. Each row has length 1."""
    first, second = np.indices(shape).reshape(2, -1)
    return np.hstack([np.eye(shape[0])[first], np.eye(shape[1])[second]]) / np.sqrt(2)


def learn_groups(trial: Trial, rows: Ints, outcome: Outcome, in_second: Bools) -> Groups:
    """Everyone's group, from trees of the patients `rows`, whose outcomes and arms these are."""
    placement, trees = trial.space.placement, []
    for arm in (np.flatnonzero(~in_second), np.flatnonzero(in_second)):
        # The first axis stands in for the guide, which would bring in the outcome.
        points, guide = placement.points[rows[arm]], trial.space.axes[rows[arm], 0]
        own = outcome.take(arm)
        snips = Snips(points, guide, own, trial.settings)
        clusters = choose_clusters(points, guide, snips, own, trial.settings)
        by_risk = np.argsort(clusters.means(own.excess), kind="stable")
        trees.append(Clustering(placement, snips, clusters).in_order(by_risk))
    first, second = (tree.subtypes.assign(placement.summaries) for tree in trees)
    return Groups(trees, first * len(trees[1].clusters.sizes) + second)


class ArmStatistic:
    """Per shuffle of the arms, the mean over patients of their group's log-rank chi-square."""

    def __init__(self, trial: Trial) -> None:
        self.trial, self.everyone = trial, np.arange(len(trial.cohort))
        # The adjustment for covariates sees no arm, so every shuffle would repeat it exactly.
        self.outcome = outcome_of(trial.patients, self.everyone)
        self.by_time = np.argsort(self.outcome.survival.time)

    def __call__(self, permutations: Ints) -> Floats:
        return np.array([self._of(dealt) for dealt in self.trial.in_second[permutations]])

    def _of(self, in_second: Bools) -> float:
        labels = learn_groups(self.trial, self.everyone, self.outcome, in_second).labels
        sizes = np.bincount(labels)
        pairs = np.arange(2 * len(sizes)).reshape(-1, 2)
        chi2 = pairwise_logrank(*self.outcome.survival, self.by_time, 2 * labels + in_second, pairs)
        return float(chi2 @ sizes / len(labels))
