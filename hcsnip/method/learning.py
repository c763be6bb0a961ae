"""Learning subtypes that carry over to new samples: screen, guide, snip, and keep centroids."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hcsnip.kernels.distances import CORRELATIONS, distances, from_unit_profiles, unit_profiles
from hcsnip.kernels.logrank import logrank_scores
from hcsnip.method.guide import Guide, gram_matrix
from hcsnip.method.subtyping import SnipPlan, SnipRule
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
    rule: SnipRule
    criterion: str
    guidance: float
    seed: int

    @property
    def standardises(self) -> bool:
        return self.metric in CORRELATIONS


class Centres(NamedTuple):
    """What assigns a sample: the screened features, and each cluster's mean profile and guide."""

    features: Ints
    weights: Floats
    metric: str
    profiles: Floats
    guide: Floats
    guide_weight: float
    sizes: Ints

    def distances(self, centred: Floats, guide: Floats) -> Floats:
        """Samples × clusters, from their centred values of the screened features."""
        return self.from_points(_points(centred * self.weights, self.metric), guide)

    def from_points(self, points: Floats, guide: Floats) -> Floats:
        if self.metric in CORRELATIONS:
            apart = (1 + (self.profiles**2).sum(axis=1)) / 2 - points @ self.profiles.T
        else:
            apart = distances(points, self.profiles, metric=self.metric)
        return apart + self.guide_weight * (guide[:, None] - self.guide) ** 2


class Learned(NamedTuple):
    """Clusters count from 0. `excess` is the events expected per member, beyond the cohort's."""

    tree: Floats
    labels: Ints
    centres: Centres
    excess: Floats
    risk: Floats
    dual: Floats | None
    test_labels: Ints


def _points(values: Floats, metric: str) -> Floats:
    return unit_profiles(values, metric) if metric in CORRELATIONS else values


@kernel
def _gather(values: Floats, rows: Ints, columns: Ints, mean: Floats, weights: Floats) -> Floats:
    picked, centre = np.empty((len(rows), len(columns))), np.empty(len(columns))
    for j in range(len(columns)):
        centre[j] = mean[columns[j]]
    for i in range(len(rows)):
        row = values[rows[i]]
        for j in range(len(columns)):
            picked[i, j] = (row[np.uint64(columns[j])] - centre[j]) * weights[j]
    return picked


@kernel
def _moments(values: Floats, rows: Ints) -> tuple[Floats, Floats]:
    mean, spread = np.zeros(values.shape[1]), np.zeros(values.shape[1])
    for i in rows:
        for j in range(len(mean)):
            mean[j] += values[i, j]
            spread[j] += values[i, j] ** 2
    for j in range(len(mean)):
        mean[j] /= len(rows)
        spread[j] = np.sqrt(max(spread[j] / len(rows) - mean[j] ** 2, 0.0))
    return mean, spread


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


def guide_gram(values: Floats, recipe: Recipe) -> Floats | None:
    """What every `Learner` on these values shares, if the recipe has a guide."""
    return gram_matrix(values, recipe.standardises) if recipe.guidance else None


class Learner:
    """Learns from the `train` rows of complete, centred values, and assigns the `test` rows.

    What is free of the outcome is done once, here; `learn` redoes all the rest. Without
    `recentre`, features keep the mean and spread of all rows, so that two arms share them.
    """

    def __init__(
        self,
        values: Floats,
        recipe: Recipe,
        train: Ints,
        test: Ints,
        gram: Floats | None,
        recentre: bool = True,
    ) -> None:
        self.values, self.recipe, self.train, self.test = values, recipe, train, test
        self.rows = np.concatenate([train, test])
        self.rule = recipe.rule._replace(minclus=recipe.rule.minclus or max(5, len(train) // 20))
        self.mean, spread = _moments(values, train if recentre else np.arange(len(values)))
        # Adding the typical spread keeps nearly constant features from winning by chance.
        self.damping = 1 / (spread + np.median(spread) + 1e-300)
        self.guide = None if gram is None else Guide(gram, train, test, recipe.standardises)
        self.fixed = None
        if recipe.screen != "survival":
            self.fixed = self._plan(*self._unsupervised(spread), np.zeros(len(train)))

    def _unsupervised(self, spread: Floats) -> tuple[Ints, Floats | None]:
        if self.recipe.screen != "sparse":
            return _largest(spread, self.recipe.n_features), None
        from hcsnip.method.sparse import sparse_feature_weights

        weights = sparse_feature_weights(
            self.values[self.train] - self.values[self.train].mean(axis=0), self.recipe.seed
        )
        features = _largest(weights, min(self.recipe.n_features, int(np.count_nonzero(weights))))
        return features, np.sqrt(weights[features])

    def _plan(
        self, features: Ints, weights: Floats | None, guide: Floats
    ) -> tuple[Centres, SnipPlan]:
        """The plan, and centres that still hold every row's point in place of clusters' means."""
        metric, n = self.recipe.metric, len(self.train)
        weights = np.ones(len(features)) if weights is None else weights
        picked = _gather(self.values, self.rows, features, self.mean, weights)
        points = _points(picked, metric)
        if metric in CORRELATIONS:
            dis = from_unit_profiles(points[:n])
        else:
            dis = distances(points[:n], metric=metric)
        weight = _stretch(dis, guide, self.recipe.guidance)
        plan = SnipPlan(dis, self.rule, picked[:n], set_aside=True)
        return Centres(features, weights, metric, points, guide, weight, self.rows), plan

    def screen_strength(self, rows: Ints, excess: Floats) -> Floats:
        """How closely each feature follows each row of `excess`, the outcomes of `rows`."""
        padded = np.zeros((len(excess), len(self.values)))
        padded[:, rows] = excess
        return np.abs(padded @ self.values) * self.damping

    def learn(
        self,
        outcomes: Sequence[Survival],
        strata: Ints | None = None,
        strength: Floats | None = None,
    ) -> Iterator[Learned]:
        """One result per outcome of the whole cohort; only the training rows are looked at."""
        strata = None if strata is None else strata[self.train]
        outcomes = [outcome.take(self.train) for outcome in outcomes]
        excess = -np.array([logrank_scores(*outcome, strata) for outcome in outcomes])
        if self.fixed is None and strength is None:
            strength = self.screen_strength(self.train, excess)
        duals, guides = None, np.zeros((len(outcomes), len(self.rows)))
        if self.guide is not None:
            duals, left_out = self.guide.fit(excess)
            guides = np.hstack([left_out, duals @ self.guide.to_test.T])
        for i, outcome in enumerate(outcomes):
            if self.fixed is not None:
                centres, plan = self.fixed
            else:
                assert strength is not None
                features = _largest(strength[i], self.recipe.n_features)
                centres, plan = self._plan(features, None, guides[i, : len(self.train)])
            labels = plan.best(outcome, self.recipe.criterion, strata)
            centres, assigned = _assign(centres, guides[i], labels)
            labels, test_labels = assigned[: len(labels)], assigned[len(labels) :]
            expected, risk = self._risks(labels, centres, excess[i], outcome)
            dual = None if duals is None else duals[i]
            yield Learned(plan.tree, labels, centres, expected, risk, dual, test_labels)

    def _risks(
        self, labels: Ints, centres: Centres, excess: Floats, outcome: Survival
    ) -> tuple[Floats, Floats]:
        total, sizes = np.bincount(labels, excess), np.bincount(labels)
        if self.guide is None:
            observed = np.bincount(labels, outcome.event)
            return total / sizes, (observed + 1e-12) / (np.abs(observed - total) + 1e-12)
        blend = (1 - _OWN_SHARE) * centres.guide + _OWN_SHARE * total / sizes
        return blend, np.exp(blend * (len(labels) / max(int(outcome.event.sum()), 1)))


def _assign(centres: Centres, guide: Floats, labels: Ints) -> tuple[Centres, Ints]:
    """Find the clusters' centres, and label the samples set aside or beyond `labels`."""
    points = centres.profiles
    profiles, guides, sizes, assigned, waiting = _cluster_means(points, guide, labels)
    centres = Centres(*centres[:3], profiles, guides, centres.guide_weight, sizes)
    assigned[waiting] = centres.from_points(points[waiting], guide[waiting]).argmin(axis=1)
    return centres, assigned


@kernel
def _cluster_means(
    points: Floats, guide: Floats, labels: Ints
) -> tuple[Floats, Floats, Ints, Ints, Ints]:
    k = 0
    for label in labels:
        k = max(k, label + 1)
    profiles, guides, sizes = np.zeros((k, points.shape[1])), np.zeros(k), np.zeros(k, np.int64)
    assigned, waiting, n_waiting = (
        np.empty(len(points), np.int64),
        np.empty(len(points), np.int64),
        0,
    )
    for label in labels:
        sizes[label] += label >= 0
    for i in range(len(points)):
        g = assigned[i] = labels[i] if i < len(labels) else -1
        if g < 0:
            waiting[n_waiting] = i
            n_waiting += 1
            continue
        share = 1 / sizes[g]
        guides[g] += guide[i] * share
        for j in range(points.shape[1]):
            profiles[g, j] += points[i, j] * share
    return profiles, guides, sizes, assigned, waiting[:n_waiting]
