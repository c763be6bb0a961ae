"""From the patients' points to subtypes: the snip, the settling, their number and the tree."""

import numpy as np
import pandas as pd
import pytest
import slow_method
import slow_recipe as slow
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist
from scipy.stats import rankdata
from sklearn.metrics import adjusted_rand_score

import hcsnip as h
from hcsnip.estimators.parameters import check_settings
from hcsnip.kernels.settling import nearest_centres, settle
from hcsnip.learning.outcome import Outcome
from hcsnip.learning.settling import choose_clusters
from hcsnip.learning.snips import Snips
from hcsnip.method.cox_regression import CoxRegression
from hcsnip.support.outcome import Survival


@pytest.mark.parametrize("seed", range(3))
def test_the_snip_has_the_best_rank_sum_of_fit_and_quality(seed):
    rng = np.random.default_rng(seed)
    points, survival = rng.normal(size=(36, 2)), Survival(rng.random(36), rng.random(36) < 0.9)
    settings = check_settings(h.SurvivalSnipper(min_cluster_size=3))
    snips = Snips(points, points[:, 0], Outcome(survival, None, np.zeros(36)), settings)
    candidates = slow_method.all_candidates(hierarchy.linkage(points, "ward"))
    apart = pdist(points)

    def loglik(labels):
        design = pd.get_dummies(labels, drop_first=True, dtype=float).to_numpy()
        return CoxRegression(survival).fit(design, penalty=1e-9).loglik

    def gamma(labels):
        is_within = pdist(labels[:, None]) == 0
        return np.sign(apart[~is_within, None] - apart[is_within]).mean()

    for k in 3, 4, 5:
        own = [c for c in candidates if c.max() == k and np.bincount(c)[1:].min() >= 3]
        fit, quality = (rankdata([score(c) for c in own]) for score in (loglik, gamma))
        expected = own[np.lexsort((fit, fit + quality))[-1]]
        assert slow_method.numbered(snips.best(k)) == tuple(expected)


@pytest.mark.parametrize("hardness", [1, 2, 3])
def test_centres_settle_as_in_fuzzy_c_means(hardness):
    points = np.random.default_rng(0).normal(size=(80, 3)) * [0.8, 0.5, 0.2]
    centres, labels = points[:3].copy(), np.empty(80, int)
    expected = slow.fuzzy_centres(points, centres, 1 + 0.5**hardness)
    assert settle(points.T.copy(), centres, hardness, False)
    assert_allclose(centres, expected, atol=0.002)
    midway = nearest_centres(points.T.copy(), centres, labels)
    first, second = centres[cdist(points, centres).argsort(axis=1).T[:2]]
    way = ((points - first) * (second - first)).sum(axis=1) / ((second - first) ** 2).sum(axis=1)
    assert_array_equal(centres[labels], first)
    assert midway == np.mean(way >= 0.35) > 0


@pytest.mark.parametrize("hazards", [(1, 9), (1, 4, 16), (1, 3, 9, 27, 81)])
def test_gaps_that_matter_to_survival_set_the_number(hazards):
    data = h.datasets.simulate_cohort(200, 100, hazards, separation=3, random_state=0)
    assert_array_equal(h.SurvivalSnipper().fit(data.X, data.y).labels_, data.clinical.subtype)


def test_a_gap_that_does_not_matter_is_not_snipped():
    data = h.datasets.simulate_cohort(200, 100, (1, 9), separation=2, nuisance=2, random_state=0)
    assert_array_equal(h.SurvivalSnipper().fit(data.X, data.y).labels_, data.clinical.subtype)


@pytest.mark.parametrize(("held", "expected"), [(0.75, 4), (0.85, 2)])
def test_two_groups_are_split_if_they_hold_under_four_fifths_of_the_guide(held, expected):
    side, along = np.tile([-1, 1], 50), np.linspace(-(3**0.5), 3**0.5, 100)
    guide = held**0.5 * side + (1 - held) ** 0.5 * along
    points, settings = np.column_stack([guide, side]) / 2**0.5, check_settings(h.SurvivalSnipper())
    outcome = Outcome(Survival(np.random.default_rng(0).random(100), side != 0), None, guide)
    snips = Snips(points, guide, outcome, settings)
    assert len(choose_clusters(points, guide, snips, outcome, settings).sizes) == expected


@pytest.mark.parametrize("seed", range(3))
def test_a_few_strays_do_not_bar_every_snip(seed):
    data = h.datasets.simulate_cohort(100, 200, (1, 9), separation=1.5, random_state=seed)
    strays = np.outer(np.arange(100) < 4, np.random.default_rng(seed).normal(0, 9, 200))
    model = h.SurvivalSnipper(features="all", metric="euclidean").fit(data.X + strays, data.y)
    assert (data.clinical.subtype[4:].groupby(model.labels_[4:]).nunique() == 1).all()


@pytest.mark.parametrize("kind", ["two clear subtypes", "three", "one call"])
def test_patients_who_are_much_alike_are_not_split_by_their_own_outcomes(kind):
    """Their left-out guides differ by little else, so without signal such a split is tempting."""
    ratios, relabelled = [], []
    for seed in range(12):
        hazards = [1] * (2 + (kind == "three"))
        data = h.datasets.simulate_cohort(90, 200, hazards, separation=3, random_state=seed)
        X = data.clinical[["subtype"]] if kind == "one call" else data.X
        model = h.SurvivalSnipper(metric="euclidean").fit(X, data.y)
        ratios.append(model.risk_[-1] / model.risk_[0])
        relabelled.append(np.mean(model.predict(X) != model.labels_))
    assert max(ratios) < 2.5 and np.mean(relabelled) < 0.03


def test_a_continuum_gives_four_subtypes_that_keep_apart():
    data = h.datasets.simulate_cohort(150, 200, (1, 1), separation=0, random_state=0)
    for features in "survival", "all":
        model = h.SurvivalSnipper(features=features).fit(data.X, data.y)
        assert model.n_clusters_ == 4 and model.margins(data.X).margin.median() > 0.02


@pytest.mark.parametrize("k", [2, 5, 9])
def test_a_number_of_clusters_is_kept_in_the_fit_and_the_folds(blurred, k):
    model = h.SurvivalSnipper(n_clusters=k, min_cluster_size=3).fit(blurred.X, blurred.y)
    assert model.n_clusters_ == k and model.summary()["size"].min() >= 3
    folds = model.cross_validate(blurred.X, blurred.y, n_repeats=1, random_state=0)
    assert set(folds.concordance.n_clusters) == {k}


@pytest.mark.parametrize(("smallest", "expected"), [(20, 4), (35, 2), (46, 1)])
def test_no_cluster_is_too_small(blurred, smallest, expected):
    model = h.SurvivalSnipper(min_cluster_size=smallest).fit(blurred.X, blurred.y)
    assert model.n_clusters_ == expected and model.summary()["size"].min() >= smallest
    assert any("only one" in note for note in model.notes_) == (expected == 1)


@pytest.mark.parametrize("linkage", ["ward.D", "ward.D2", "single", "average", "centroid"])
def test_each_subtype_is_a_branch_of_a_valid_tree(blurred, linkage):
    model = h.SurvivalSnipper(linkage=linkage).fit(blurred.X, blurred.y)
    assert hierarchy.is_valid_linkage(model.linkage_) and hierarchy.is_monotonic(model.linkage_)
    branches = [set(node.pre_order()) for node in hierarchy.to_tree(model.linkage_, True)[1]]
    for cluster in range(1, model.n_clusters_ + 1):
        assert set(np.flatnonzero(model.labels_ == cluster)) in branches


def test_the_tree_of_clear_subtypes_is_wards(model, data):
    expected = hierarchy.linkage(slow.Placed(data.X[:90], data.y[:90]).points, "ward")
    assert_allclose(hierarchy.cophenet(model.linkage_), hierarchy.cophenet(expected) ** 2)


def test_a_cohort_larger_than_its_tree_is_labelled_whole():
    data = h.datasets.simulate_cohort(600, 60, (1, 4, 16), separation=2.5, random_state=0)
    model = h.SurvivalSnipper().fit(data.X, data.y)
    assert adjusted_rand_score(model.labels_, data.clinical.subtype) == 1
    assert len(model.linkage_) == 599
