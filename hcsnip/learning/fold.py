"""A split of the cohort, with all the work on it that no outcome changes."""

from dataclasses import dataclass, replace

import numpy as np

from hcsnip.learning.cohort import Cohort
from hcsnip.learning.guide import Guide
from hcsnip.learning.regression import Regression, regress
from hcsnip.learning.screen import screen_without_outcome
from hcsnip.learning.settings import Settings
from hcsnip.learning.tree import Tree, grow_tree
from hcsnip.support.types import Ints


@dataclass(frozen=True)
class Fold:
    """The recipe learns from the `train` rows, whose `strata` these are, and assigns the `test`.

    The `tree` is there already if the training patients' outcomes have no say in it.
    """

    settings: Settings
    train: Ints
    test: Ints
    strata: Ints | None
    regression: Regression
    guide: Guide | None
    tree: Tree | None

    def at_one_height(self) -> "Fold":
        settings, tree = self.settings.at_one_height(), self.tree
        if tree is not None:
            features, weights = tree.distance.features, tree.distance.weights
            tree = grow_tree(self.regression, self.train, features, settings, weights=weights)
        return replace(self, settings=settings, tree=tree)


def prepare_fold(cohort: Cohort, settings: Settings, train: Ints, test: Ints) -> Fold:
    # The design is taken out anew, from the training rows: residuals from the whole cohort would
    # tie each test patient to the training ones, and with many features that passes for prediction.
    regression = regress(cohort.values, cohort.design, train)
    guide = tree = None
    if cohort.basis is not None:
        rows, solve = np.concatenate([train, test]), regression.solve
        guide = Guide(cohort.basis, rows, cohort.design[rows], solve, settings.standardises)
    if settings.screen != "survival":
        features, weights = screen_without_outcome(regression, train, settings)
        tree = grow_tree(regression, train, features, settings, weights=weights)
    strata = None if cohort.patients.strata is None else cohort.patients.strata[train]
    return Fold(settings, train, test, strata, regression, guide, tree)
