"""Restricted mean survival, and what a treatment rule gains in it."""

from collections.abc import Sequence

import numpy as np

from hcsnip.learning.cohort import Cohort
from hcsnip.learning.settings import Settings
from hcsnip.learning.splits import Split
from hcsnip.learning.treatment_arms import (
    cells_of,
    clear_preferences,
    compare_cells,
    learn_arms,
    pool_arms,
)
from hcsnip.support.errors import InputError
from hcsnip.support.outcome import Survival
from hcsnip.support.parallel import parallel_map
from hcsnip.support.types import Bools, Floats


def pseudo_values(outcome: Survival, horizon: float) -> Floats:
    """Per patient, a stand-in for survival up to `horizon` that allows for censoring.

    They are the infinitesimal jackknife of the area under the Kaplan-Meier curve, their mean.
    """
    n = len(outcome.time)
    times, position = np.unique(np.minimum(outcome.time, horizon), return_inverse=True)
    died = outcome.event & (outcome.time < horizon)
    at_risk = np.cumsum(np.bincount(position)[::-1])[::-1]
    deaths = np.bincount(position, died)
    areas = np.cumprod(1 - deaths / at_risk) * np.diff(times, append=horizon)
    area_after = np.cumsum(areas[::-1])[::-1]
    leverage = n * area_after / np.maximum(at_risk - deaths, 1)
    influence = np.cumsum(leverage * deaths / at_risk)[position] - died * leverage[position]
    return times[0] + area_after[0] + influence


def held_out_choices(
    cohort: Cohort,
    settings: Settings,
    in_second: Bools,
    splits: Sequence[Split],
    horizon: float,
    n_jobs: int | None,
) -> tuple[Bools, Bools]:
    """Per patient, from the other folds: the rule's arm, and the arm that is better overall.

    True is the second arm. Where the rule has no preference, it takes the better arm.
    """
    outcome, pooled = cohort.patients.survival, pool_arms(cohort, settings)

    def choose(split: Split) -> tuple[Bools, bool]:
        train, test = split
        arms = (train[~in_second[train]], train[in_second[train]])
        if min(map(len, arms)) < 2:
            raise InputError(f"An arm has too few patients for cv={len(splits)}.")
        cells = cells_of(learn_arms(pooled, settings, arms))
        table = compare_cells(outcome.take(train), cells[train], in_second[train], cells.max() + 1)
        first, second = (pseudo_values(outcome.take(rows), horizon).mean() for rows in arms)
        preferred = clear_preferences(table)[cells[test]]
        return np.where(preferred < 0, second > first, preferred == 1), second > first

    rule, better = np.empty(len(cohort), bool), np.empty(len(cohort), bool)
    for (_, test), choice in zip(splits, parallel_map(choose, splits, n_jobs), strict=True):
        rule[test], better[test] = choice
    return rule, better


def rule_gain(
    outcome: Survival, in_second: Bools, rule: Bools, fallback: Bools, horizon: float
) -> tuple[float, float]:
    """The mean gain of `rule` over `fallback` (True for arm 2), and its standard error."""
    contrast = np.empty(len(rule))
    values = [pseudo_values(outcome.take(arm), horizon) for arm in (~in_second, in_second)]
    switch = rule.astype(float) - fallback
    # Each patient's estimate of the second arm's advantage, by inverse weighting.
    advantage = values[1].mean() - values[0].mean()
    for sign, arm, own in zip((-1, 1), (~in_second, in_second), values, strict=True):
        contrast[arm] = advantage + sign * (own - own.mean()) / arm.mean()
    gains = switch * contrast
    return float(gains.mean()), float(gains.std(ddof=1) / np.sqrt(len(gains)))
