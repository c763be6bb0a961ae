"""Two trees, one per treatment arm, and the clusters in them that compete for a new patient."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hcsnip.kernels.two_groups import log_hazard_ratios, pairwise_logrank
from hcsnip.method.assignment import affinities
from hcsnip.method.permutation import draw_permutations
from hcsnip.method.subtyping import CandidateSnips, SnipSettings
from hcsnip.support.layout import submatrix
from hcsnip.support.outcome import Survival
from hcsnip.support.types import Bools, Floats, Ints

_LARGEST_BETA = 20


class Arm(NamedTuple):
    """An arm's samples, their tree and labels from 0, and the label of each new patient."""

    samples: Ints
    tree: Floats
    labels: Ints
    nearest: Ints


@dataclass(frozen=True)
class TwoTrees:
    """All that is needed to build both trees again for other arms."""

    among_training: Floats
    to_training: Floats
    profiles: Floats | None
    outcome: Survival
    settings: SnipSettings
    criterion: str
    assignment: str
    r_weights: bool

    def arm(self, samples: Ints) -> Arm:
        dis = submatrix(self.among_training, samples, samples)
        outcome = self.outcome.take(samples)
        profiles = None if self.profiles is None else self.profiles[samples]
        snips = CandidateSnips(dis, self.settings, profiles)
        labels = snips.best(outcome, self.criterion)
        scores = affinities(
            self.to_training.take(samples, axis=1),
            dis,
            labels,
            self.assignment,
            outcome,
            self.settings.minclus,
            r_weights=self.r_weights,
        )
        return Arm(samples, snips.tree, labels, scores.argmax(axis=1))

    def statistics(self, first: Ints, second: Ints, permutations: Ints) -> Floats:
        """The arm statistic when each permutation deals the patients to the arms anew."""
        return np.array(
            [
                arm_statistic(self.outcome, self.arm(dealt[first]), self.arm(dealt[second]))
                for dealt in permutations
            ]
        )


def arm_statistic(outcome: Survival, first: Arm, second: Arm) -> float:
    """The mean over patients of the log-rank chi-square between their competing clusters."""
    k_first, k_second = first.labels.max() + 1, second.labels.max() + 1
    cluster = np.full(len(outcome.time), -1)
    cluster[first.samples], cluster[second.samples] = first.labels, k_first + second.labels
    counts = np.bincount(first.nearest * k_second + second.nearest)
    used = np.flatnonzero(counts)
    pairs = np.column_stack([used // k_second, k_first + used % k_second])
    chi2 = pairwise_logrank(*outcome, np.argsort(outcome.time), cluster, pairs)
    return float(chi2 @ counts[used] / len(first.nearest))


def competing_samples(first: Arm, second: Arm, pair: Ints) -> tuple[Ints, Bools]:
    """The training samples of a pair of clusters, and which of them are in the first arm."""
    own = first.samples[first.labels == pair[0]]
    samples = np.concatenate([own, second.samples[second.labels == pair[1]]])
    return samples, np.arange(len(samples)) < len(own)


def competing_betas(
    outcome: Survival, first: Arm, second: Arm, nperm: int = 0, seed: int = 0, shared: bool = True
) -> Floats:
    """Each patient's log hazard ratio: one row as observed, or `nperm` with outcomes permuted.

    With `shared`, patients who have the same competing clusters get the same permutations.
    """
    pairs = np.column_stack([first.nearest, second.nearest])
    keys = pairs if shared else np.column_stack([pairs, np.arange(len(pairs))])
    distinct, patients = np.unique(keys, axis=0, return_inverse=True)
    betas = np.empty((max(nperm, 1), len(distinct)))
    for column, key in enumerate(distinct):
        samples, in_first = competing_samples(first, second, key)
        rng = np.random.default_rng([seed, *key])
        for start in range(0, len(betas), 10_000):
            count = min(10_000, nperm - start)
            drawn = (
                draw_permutations(rng, count, len(samples))
                if nperm
                else np.arange(len(samples))[None]
            )
            block = log_hazard_ratios(*outcome.take(samples), in_first, drawn)
            betas[start : start + len(block), column] = block
    return betas[:, patients.ravel()]


def preferred_arms(betas: Floats) -> Ints:
    """1 or 2, whichever has the lower hazard, or 0 for no preference."""
    return np.select([betas <= -1e-9, betas >= 1e-9], [1, 2], 0)


def describe_gains(observed: Floats, permuted: Floats) -> tuple[Floats, Floats, Floats]:
    """Each patient's rank and risk ratio, and the risk ratios of every permutation."""
    gain = np.minimum(np.abs(observed), _LARGEST_BETA)
    null = np.minimum(np.abs(np.nan_to_num(permuted)), _LARGEST_BETA)
    # Fits agree to about 1e-7, so a permutation that repeats the data must not count as smaller.
    ranks = np.where(np.isnan(gain), np.nan, (null < gain - 1e-6).mean(axis=0))
    typical = np.median(null, axis=0)
    ratios, null_ratios = (np.clip(np.exp(typical - size), 0.25, 3) for size in (gain, null))
    return ranks, ratios, null_ratios


def r_statistic(risk_ratios: Floats) -> Floats:
    """R's statistic for each row: the mean over the standard deviation of the log ratios."""
    logs = np.ma.masked_invalid(np.log(risk_ratios))
    with np.errstate(divide="ignore", invalid="ignore"):
        return logs.mean(axis=1).filled(np.nan) / logs.std(axis=1, ddof=1).filled(np.nan)
