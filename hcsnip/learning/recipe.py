"""The recipe: screen, guide, grow a tree, snip it, assign patients, and rank the clusters."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hcsnip.learning.assignment import assign
from hcsnip.learning.cohort import Cohort
from hcsnip.learning.fold import Fold, prepare_fold
from hcsnip.learning.risk import cluster_risks, excess_events
from hcsnip.learning.screen import screen
from hcsnip.learning.settings import Settings
from hcsnip.learning.tree import grow_tree
from hcsnip.model.centres import Centres
from hcsnip.model.model import Model, RidgeScore
from hcsnip.support.outcome import Survival
from hcsnip.support.types import Floats, Ints


class Subtypes(NamedTuple):
    """Clusters count from 0. `excess` is the events expected per member, beyond the cohort's."""

    linkage: Floats
    centres: Centres
    labels: Ints
    test_labels: Ints
    excess: Floats
    risk: Floats

    def by_rising_risk(self) -> "Subtypes":
        order = np.argsort(self.risk, kind="stable")
        number = np.argsort(order)
        labels = number[self.labels], number[self.test_labels]
        centres = self.centres.take(order)
        return Subtypes(self.linkage, centres, *labels, self.excess[order], self.risk[order])


def recipe(fold: Fold, outcomes: Sequence[Survival]) -> Iterator[Subtypes]:
    """Subtypes for each outcome of the whole cohort, of which only the training rows are seen.

    Permutations come several at a time, so that the screen and the guide are matrix products.
    """
    settings, regression, train = fold.settings, fold.regression, fold.train
    outcomes = [outcome.take(train) for outcome in outcomes]
    excess = excess_events(outcomes, fold.strata)
    screened = [] if fold.tree else screen(regression, train, excess, settings.n_features)
    unguided = np.zeros((len(outcomes), len(train) + len(fold.test)))
    guides = fold.guide.fit(excess)[1] if fold.guide else unguided
    for i, outcome in enumerate(outcomes):
        own_guide = guides[i, : len(train)]
        tree = fold.tree or grow_tree(regression, train, screened[i], settings, guide=own_guide)
        snipped = tree.snips.best(outcome, settings.criterion, fold.strata)
        centres, labels, test_labels = assign(fold, tree, snipped, guides[i])
        risks = cluster_risks(labels, outcome, excess[i], centres.guide if fold.guide else None)
        yield Subtypes(tree.snips.tree, centres, labels, test_labels, *risks)


def learn_model(cohort: Cohort, settings: Settings) -> tuple[Model, Subtypes]:
    """The recipe on all patients, and the model that assigns new ones as a fold would."""
    everyone, outcome = np.arange(len(cohort)), cohort.patients.outcome
    fold = prepare_fold(cohort, settings, everyone, everyone[:0])
    subtypes = next(recipe(fold, [outcome])).by_rising_risk()
    guide = None
    if fold.guide is not None:
        [dual], _ = fold.guide.fit(excess_events([outcome], fold.strata))
        guide = RidgeScore(*fold.guide.coefficients(cohort.values, dual, settings.standardises))
    is_stratified = fold.strata is not None
    parts = [subtypes.centres], subtypes.risk, guide, cohort.covariates, is_stratified
    return Model(cohort.layers, *parts), subtypes
