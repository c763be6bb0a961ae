"""Restricted mean survival, and what a treatment rule gains in it."""

import numpy as np

from hcsnip.support.outcome import Survival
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
