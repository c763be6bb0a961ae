"""What a treatment rule gains over giving everyone the better arm, in patients it has not seen."""

from collections.abc import Sequence

import numpy as np

from hcsnip.learning.splits import Split
from hcsnip.learning.treatment_arms import Trial
from hcsnip.learning.treatment_hazards import Comparison
from hcsnip.learning.treatment_means import advantages, mean_with_limits
from hcsnip.learning.treatment_rule import learn_rule
from hcsnip.support.errors import InputError
from hcsnip.support.parallel import parallel_map
from hcsnip.support.types import Bools, Floats, Ints


def follow(preferred: Ints, second_is_better: bool) -> Bools:
    """Who gets the second arm. Where there is no preference, the better arm serves."""
    return np.where(preferred < 0, second_is_better, preferred == 1)


def held_out_choices(
    trial: Trial, splits: Sequence[Split], horizon: float, n_jobs: int | None
) -> tuple[Bools, Bools]:
    """Per patient, from the other folds: the rule's arm, and the arm that is better overall.

    True is the second arm.
    """

    def choose(split: Split) -> tuple[Bools, bool]:
        train, test = split
        if np.bincount(trial.in_second[train], minlength=2).min() < 2:
            raise InputError(f"An arm has too few patients for cv={len(splits)}.")
        rule = learn_rule(trial, train)
        second_is_better = bool(advantages(rule.arms, horizon).mean() < 0)
        return follow(rule.preferred[rule.groups.labels[test]], second_is_better), second_is_better

    chosen, better = np.empty((2, len(trial.space.axes)), bool)
    for (_, test), choice in zip(splits, parallel_map(choose, splits, n_jobs), strict=True):
        chosen[test], better[test] = choice
    return chosen, better


def rule_gain(arms: Comparison, chosen: Bools, fallback: Bools, horizon: float) -> Floats:
    """The mean gain of `chosen` over `fallback` (True for the second arm), with its 95% limits."""
    return mean_with_limits((1.0 * fallback - chosen) * advantages(arms, horizon)) + 0.0
