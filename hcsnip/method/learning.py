"""Learning subtypes that carry over to new samples: screen, guide, snip, and keep centroids."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hcsnip.kernels.distances import CORRELATIONS, distances, from_unit_profiles
from hcsnip.kernels.logrank import logrank_scores
from hcsnip.method.centres import Centres, Space, find_centres, into_space
from hcsnip.method.guide import Guide, guide_basis
from hcsnip.method.subtyping import CandidateSnips, SnipSettings
from hcsnip.support.jit import kernel
from hcsnip.support.outcome import Survival
from hcsnip.support.types import Floats, Ints

SCREENS = ("survival", "all", "variance", "sparse")
# A cluster's own outcomes chose it, so they get only this share in its expected risk.
_OWN_SHARE = 0.25


@dataclass(frozen=True)
class Recipe:
    """The checked settings. `rule.minclus` is 0 where it depends on the number of samples."""

    screen: str
    n_features: int
    metric: str
    rule: SnipSettings
    criterion: str
    guidance: float
    seed: int

    @property
    def standardises(self) -> bool:
        return self.metric in CORRELATIONS


class Features(NamedTuple):
    """Complete, centred values; the columns to take out of them; and the guide's basis."""

    values: Floats
    design: Floats
    basis: Floats | None


def learning_features(values: Floats, recipe: Recipe, covariates: Floats | None = None) -> Features:
    intercept = np.ones((len(values), 1))
    design = intercept if covariates is None else np.hstack([intercept, covariates])
    basis = guide_basis(values, recipe.standardises) if recipe.guidance else None
    return Features(values, design, basis)


class Learned(NamedTuple):
    """Clusters count from 0. `excess` is the events expected per member, beyond the cohort's."""

    tree: Floats
    labels: Ints
    centres: Centres
    excess: Floats
    risk: Floats
    dual: Floats | None
    test_labels: Ints


@kernel
def _residuals(values: Floats, rows: Ints, columns: Ints, design: Floats, slopes: Floats) -> Floats:
    picked, own = np.empty((len(rows), len(columns))), np.empty((len(slopes), len(columns)))
    for term in range(len(slopes)):
        for j in range(len(columns)):
            own[term, j] = slopes[term, columns[j]]
    for i in range(len(rows)):
        for j in range(len(columns)):
            picked[i, j] = values[rows[i], np.uint64(columns[j])]
        for term in range(len(slopes)):
            for j in range(len(columns)):
                picked[i, j] -= design[i, term] * own[term, j]
    return picked


@kernel
def _regress(values: Floats, rows: Ints, solve: Floats) -> tuple[Floats, Floats]:
    """Each feature's slopes on the design, and its sum of squares."""
    slopes, squares = np.zeros((len(solve), values.shape[1])), np.zeros(values.shape[1])
    for i in range(len(rows)):
        row = values[rows[i]]
        for j in range(len(row)):
            squares[j] += row[j] * row[j]
        for term in range(len(solve)):
            for j in range(len(row)):
                slopes[term, j] += solve[term, i] * row[j]
    return slopes, squares


@kernel
def _stretch(dis: Floats, guide: Floats, guidance: float) -> float:
    """Add squared differences in the guide, averaging `guidance` times the distances."""
    n, total, squares = len(dis), 0.0, 0.0
    for i in range(n):
        squares += guide[i] ** 2
        for j in range(n):
            total += dis[i, j]
    weight = guidance * total / (2 * n * squares) if squares > 1e-20 else 0.0
    for i in range(n):
        for j in range(n):
            dis[i, j] += weight * (guide[i] - guide[j]) ** 2
    return weight


def _largest(strength: Floats, count: int) -> Ints:
    return np.sort(np.argpartition(strength, -count)[-count:])


class Learner:
    """Learns from the `train` rows, and assigns the `test` rows.

    What is free of the outcome is done once, here; `learn` redoes all the rest. The design is
    taken out anew, from the training rows: residuals from the whole cohort would tie each test
    sample to the training ones, and with many features that passes for prediction. Two arms must
    share their means, and so use all rows instead: `pooled`.
    """

    def __init__(
        self, features: Features, recipe: Recipe, train: Ints, test: Ints, pooled: bool = False
    ) -> None:
        self.values, self.recipe, self.train, self.test = features.values, recipe, train, test
        self.rule = recipe.rule._replace(minclus=recipe.rule.minclus or max(5, len(train) // 20))
        self.rows = np.concatenate([train, test])
        self.design = features.design[self.rows]
        fitted = np.arange(len(self.values)) if pooled else train
        known = features.design[fitted]
        solve = np.linalg.pinv(known.T @ known, 1e-10, hermitian=True) @ known.T
        self.slopes, squares = _regress(self.values, fitted, solve)
        squares -= ((known.T @ known) @ self.slopes * self.slopes).sum(axis=0)
        spread = np.sqrt(np.maximum(squares, 0) / len(fitted))
        # Adding the typical spread keeps nearly constant features from winning by chance.
        self.damping = 1 / (spread + np.median(spread) + 1e-12 * spread.max() + 1e-300)
        self.guide = None
        if features.basis is not None:
            self.guide = Guide(features.basis, self.rows, self.design, solve, recipe.standardises)
        self.fixed = None
        if recipe.screen != "survival":
            self.fixed = self._plan(*self._unsupervised(spread), np.zeros(len(train)))

    def at_one_height(self) -> "Learner":
        """A learner that cuts the same trees at the one height with the best survival score."""
        other = copy(self)
        other.rule = self.rule._replace(family="fixed", quality=None)
        if self.fixed is not None:
            space = self.fixed[0]
            other.fixed = other._plan(space.features, space.weights, np.zeros(len(self.train)))
        return other

    def _unsupervised(self, spread: Floats) -> tuple[Ints, Floats | None]:
        if self.recipe.screen != "sparse":
            return _largest(spread, self.recipe.n_features), None
        from hcsnip.method.sparse import sparse_feature_weights

        own = _residuals(self.values, self.train, np.arange(len(spread)), self.design, self.slopes)
        weights = sparse_feature_weights(own, self.recipe.seed)
        features = _largest(weights, min(self.recipe.n_features, int(np.count_nonzero(weights))))
        return features, np.sqrt(weights[features])

    def _plan(
        self, features: Ints, weights: Floats | None, guide: Floats
    ) -> tuple[Space, Floats, CandidateSnips]:
        """The space, every row's point in it, and the training rows' tree."""
        metric, n = self.recipe.metric, len(self.train)
        picked = _residuals(self.values, self.rows, features, self.design, self.slopes)
        if weights is None:
            weights = np.ones(len(features))
        else:
            picked *= weights
        points = into_space(picked, metric)
        if metric in CORRELATIONS:
            dis = from_unit_profiles(points[:n])
        else:
            dis = distances(points[:n], metric=metric)
        space = Space(features, weights, metric, _stretch(dis, guide, self.recipe.guidance))
        return space, points, CandidateSnips(dis, self.rule, picked[:n], set_aside=True)

    def screen_strength(self, rows: Ints, excess: Floats) -> Floats:
        """How closely each feature follows each row of `excess`, the outcomes of `rows`."""
        padded = np.zeros((len(excess), len(self.values)))
        padded[:, rows] = excess
        covariance = padded @ self.values
        if len(self.slopes) > 1:
            covariance -= (padded[:, self.rows] @ self.design) @ self.slopes
        return np.abs(covariance) * self.damping

    def learn(
        self,
        outcomes: Sequence[Survival],
        strata: Ints | None = None,
        strength: Floats | None = None,
    ) -> Iterator[Learned]:
        """One result per outcome of the whole cohort; only the training rows are looked at."""
        n, strata = len(self.train), None if strata is None else strata[self.train]
        outcomes = [outcome.take(self.train) for outcome in outcomes]
        excess = -np.array([logrank_scores(*outcome, strata) for outcome in outcomes])
        if self.fixed is None and strength is None:
            strength = self.screen_strength(self.train, excess)
        duals = None
        guides: Floats = np.zeros((len(outcomes), len(self.rows)))
        if self.guide is not None:
            duals, guides = self.guide.fit(excess)
        for i, outcome in enumerate(outcomes):
            if self.fixed is not None:
                space, points, plan = self.fixed
            else:
                assert strength is not None
                features = _largest(strength[i], self.recipe.n_features)
                space, points, plan = self._plan(features, None, guides[i, :n])
            snipped = plan.best(outcome, self.recipe.criterion, strata)
            centres, labels = find_centres(space, points, guides[i], snipped)
            expected, risk = self._risks(labels[:n], centres, excess[i], outcome)
            dual = None if duals is None else duals[i]
            yield Learned(plan.tree, labels[:n], centres, expected, risk, dual, labels[n:])

    def _risks(
        self, labels: Ints, centres: Centres, excess: Floats, outcome: Survival
    ) -> tuple[Floats, Floats]:
        total, sizes = np.bincount(labels, excess), np.bincount(labels)
        if self.guide is None:
            observed = np.bincount(labels, outcome.event)
            return total / sizes, (observed + 1e-12) / (np.abs(observed - total) + 1e-12)
        blend = (1 - _OWN_SHARE) * centres.guide + _OWN_SHARE * total / sizes
        return blend, np.exp(blend * (len(labels) / max(int(outcome.event.sum()), 1)))
