"""The treatment rule: the trial's overall answer, and a group's own where the evidence allows."""

from typing import NamedTuple

import numpy as np

from hcsnip.learning.outcome import outcome_of
from hcsnip.learning.treatment_arms import Groups, Trial, learn_groups, membership
from hcsnip.learning.treatment_hazards import (
    Comparison,
    interaction_pvalue,
    log_ratio_likelihood,
    overall_log_ratio,
)
from hcsnip.learning.treatment_means import difference_likelihood, restricted_times
from hcsnip.learning.treatment_shrinkage import shrink
from hcsnip.support.types import Bools, Floats, Ints

LEVEL = 0.05
# The median, before the data are seen, of the spread of the groups' log hazard ratios.
_USUAL_SPREAD = 0.35
_BY_NEARNESS = 0.75
# A log hazard ratio of 1 moves the restricted mean by about this many standard deviations.
_DEVIATIONS_PER_LOG_RATIO = 0.8


class Rule(NamedTuple):
    """Estimates come with their two 95% limits, and set the first arm against the second.

    For each group, `contrasts` gives its effect in terms of the overall one and the deviations,
    `is_own` says whether its advice rests on the group, and `preferred` is 0, 1 or −1 for neither.
    """

    groups: Groups
    arms: Comparison
    contrasts: Floats
    interaction_pvalue: float
    overall: Floats
    log_ratios: Floats
    is_own: Bools
    preferred: Ints


def learn_rule(trial: Trial, rows: Ints) -> Rule:
    """From the outcomes of the patients `rows` alone."""
    arms = Comparison.of(trial.patients, trial.in_second, rows)
    groups = learn_groups(trial, rows, outcome_of(trial.patients, rows), arms.in_second)
    labels = groups.labels[rows]
    traits = _traits(groups, labels)
    contrasts = np.column_stack([np.ones(len(traits)), traits])
    deviations = np.column_stack([np.zeros(len(traits)), traits])

    pvalue = interaction_pvalue(arms, trial.space.axes[rows])
    overall = overall_log_ratio(arms, traits[labels])
    likelihood = log_ratio_likelihood(arms, traits[labels])
    log_ratios, departures = np.split(
        shrink(likelihood, np.vstack([contrasts, deviations]), _USUAL_SPREAD), 2
    )
    for_all = clear_side(overall)
    differs = (clear_side(departures) >= 0) & (np.abs(departures[:, 0]) > 1e-6)
    leans_away = (for_all >= 0) & (log_ratios[:, 0] * overall[0] < 0)
    is_own = (pvalue <= LEVEL) & (differs | leans_away)
    preferred = np.where(is_own, clear_side(log_ratios), for_all)
    return Rule(groups, arms, contrasts, pvalue, overall, log_ratios, is_own, preferred)


def _traits(groups: Groups, labels: Ints) -> Floats:
    """Each group's share in independent deviations, which clusters have in common as they are near.

    A subtype that a tree splits in three then still pools its evidence.
    """
    clusters = membership(groups.shape)
    clusters -= clusters[labels].mean(axis=0)  # Deviations are from the average patient's effect.
    centres = np.vstack([tree.clusters.centres for tree in groups.trees])
    apart = np.sum((clusters @ centres)[labels] ** 2)
    alike = centres @ centres.T * (np.sum(clusters[labels] ** 2) / apart if apart > 1e-9 else 0)
    covariance = _BY_NEARNESS * alike + (1 - _BY_NEARNESS) * np.eye(len(centres))
    return clusters @ np.linalg.cholesky(covariance)


def clear_side(estimates: Floats, neutral: float = 0.0) -> Ints:
    """0 where the interval lies below `neutral`, 1 where above, and −1 where it covers it."""
    return np.select([estimates[..., 2] < neutral, estimates[..., 1] > neutral], [0, 1], -1)


def expected_differences(rule: Rule, labels: Ints, horizon: float) -> tuple[Floats, Floats]:
    """The time that the first arm adds up to `horizon`: within groups overall, and in each."""
    times = restricted_times(rule.arms, horizon)
    unit = max(times.std(), 1e-6 * horizon) or 1.0
    likelihood = difference_likelihood(rule.arms, times / unit, labels, rule.contrasts)
    by_group = shrink(likelihood, rule.contrasts, _USUAL_SPREAD * _DEVIATIONS_PER_LOG_RATIO)
    overall = likelihood.common_effect()
    return (unit * overall).clip(-horizon, horizon), (unit * by_group).clip(-horizon, horizon)
