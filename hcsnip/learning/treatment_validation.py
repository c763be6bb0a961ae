"""A fixed rule, judged in another trial."""

import numpy as np
from scipy.linalg import orth
from scipy.special import ndtr

from hcsnip.learning.treatment_hazards import Comparison, interaction_scores, separate_ratios
from hcsnip.learning.treatment_means import advantages, mean_with_limits
from hcsnip.support.types import Floats

FEWEST_IN_ARM = 5


def plain_comparison(arms: Comparison, horizon: float) -> Floats:
    """The arms' sizes, then the hazard ratio and the difference in means, each with its limits."""
    counts_and_ratio = separate_ratios(arms, np.zeros(len(arms.in_second), int), 1)[0]
    if counts_and_ratio[:2].min() < FEWEST_IN_ARM:
        return np.append(counts_and_ratio[:2], [np.nan] * 6)
    difference = mean_with_limits(advantages(arms, horizon)).clip(-horizon, horizon)
    return np.append(counts_and_ratio, difference)


def trend_pvalue(arms: Comparison, predicted: Floats, membership: Floats) -> float:
    """One-sided: does the hazard ratio rise with the `predicted` log ratio, if that varies?

    The effects on survival of the clusters, whose `membership` this is, are allowed for.
    """
    if np.ptp(predicted) < 1e-9:
        return np.nan
    adjusted = arms._replace(
        covariates=np.hstack([arms.covariates, membership]),
        nuisance=orth(np.hstack([arms.nuisance, membership])),
    )
    [score], [[variance]] = interaction_scores(adjusted, predicted[:, None] / predicted.std())
    return float(ndtr(-score / np.sqrt(variance))) if variance > 1e-6 else np.nan
