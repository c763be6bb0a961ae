"""Moving each group's effect from the overall one, as far as the evidence allows.

A group's effect is the overall effect plus a mix of deviations. These are normal, with a spread
that is itself unknown, so estimates and intervals average over all spreads by how well each
explains the data.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, softmax

from hcsnip.support.normal import Z
from hcsnip.support.types import Floats

# Equally likely beforehand: the quantiles of a half-Cauchy distribution with a median of 1.
_SPREADS = np.tan(np.pi / 2 * (np.arange(100) + 0.5) / 100)
_HALVINGS = 40


class Likelihood(NamedTuple):
    """The log likelihood `score` · θ − θ · `information` · θ / 2.

    θ is the overall effect and then the deviations.
    """

    score: Floats
    information: Floats

    def common_effect(self) -> Floats:
        """The effect, with its 95% limits, if nobody deviates."""
        information = max(self.information[0, 0], 1e-12)
        return self.score[0] / information + np.array([0, -Z, Z]) / np.sqrt(information)


def shrink(likelihood: Likelihood, contrasts: Floats, usual_spread: float) -> Floats:
    """For each row of `contrasts` times θ: the posterior mean and its 95% limits."""
    # In units of each spread, the deviations have a standard normal prior.
    units = np.ones((len(_SPREADS), len(likelihood.score)))
    units[:, 1:] = usual_spread * _SPREADS[:, None]
    prior = np.diag([1e-12] + [1.0] * (units.shape[1] - 1))
    precision = likelihood.information * units[:, :, None] * units[:, None, :] + prior
    covariance, score = np.linalg.inv(precision), likelihood.score * units
    centre = np.einsum("sij,sj->si", covariance, score)
    weights = softmax(((score * centre).sum(axis=1) - np.linalg.slogdet(precision)[1]) / 2)
    scaled = contrasts * units[:, None, :]
    means = np.einsum("sci,si->cs", scaled, centre)
    errors = np.sqrt(((scaled @ covariance) * scaled).sum(axis=2).T.clip(min=1e-24))
    limits = (_mixture_quantile(weights, means, errors, share) for share in (0.025, 0.975))
    return np.column_stack([means @ weights, *limits])


def _mixture_quantile(weights: Floats, means: Floats, errors: Floats, share: float) -> Floats:
    """For each row's mixture of normals, by bisection between its parts' own quantiles."""
    own = means + ndtri(share) * errors
    low, high = own.min(axis=1), own.max(axis=1)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        is_past = ndtr((middle[:, None] - means) / errors) @ weights > share
        low, high = np.where(is_past, low, middle), np.where(is_past, middle, high)
    return (low + high) / 2
