"""What a treatment rule gains over giving everyone the better arm, in patients it has not seen."""

from collections.abc import Sequence

import numpy as np

from hcsnip.learning.treatment_arms import Trial
from hcsnip.learning.treatment_hazards import Comparison
from hcsnip.learning.treatment_means import advantages, mean_with_limits
from hcsnip.learning.treatment_rule import learn_rule
from hcsnip.method.folds import Split
from hcsnip.support.errors import InputError
from hcsnip.support.parallel import parallel_map
from hcsnip.support.types import Bools, Floats, Ints


def follow(preferred: Ints, second_is_better: bool) -> Bools:
    """Who gets the second arm. Where there is no preference, the better arm serves."""
    return np.where(preferred < 0, second_is_better, preferred == 1)


def rule_gain(arms: Comparison, chosen: Bools, fallback: Bools | bool, horizon: float) -> Floats:
    """The mean gain of `chosen` over `fallback` (True for the second arm), with its 95% limits."""
    return mean_with_limits((1.0 * fallback - chosen) * advantages(arms, horizon)) + 0.0


def cross_validated_gain(
    trial: Trial, splits: Sequence[Split], horizon: float, n_jobs: int | None
) -> tuple[Floats, float]:
    """The held-out gain with its limits, and the share of patients for whom the rule departed.

    The folds' rules learn from fewer patients, and so fall short of the rule that users get. That
    rule, judged on its own patients, is flattered. The limits span both intervals: the first alone
    missed the true gain in a quarter of simulated trials.
    """
    everyone = np.arange(len(trial.space.axes))

    def choose(split: Split) -> tuple[Bools, bool]:
        train, test = split
        if np.bincount(trial.in_second[train], minlength=2).min() < 2:
            raise InputError(f"An arm has too few patients for cv={len(splits)}.")
        rule = learn_rule(trial, train)
        second_is_better = bool(advantages(rule.arms, horizon).mean() < 0)
        return follow(rule.preferred[rule.groups.labels[test]], second_is_better), second_is_better

    *folds, final = parallel_map(choose, [*splits, (everyone, everyone)], n_jobs)
    chosen, better = np.empty((2, len(everyone)), bool)
    for (_, test), choice in zip(splits, folds, strict=True):
        chosen[test], better[test] = choice
    arms = Comparison.of(trial.patients, trial.in_second, everyone)
    gain, low, high = rule_gain(arms, chosen, better, horizon)
    _, own_low, own_high = rule_gain(arms, *final, horizon)
    return np.array([gain, min(low, own_low), max(high, own_high)]), float(
        np.mean(chosen != better)
    )
