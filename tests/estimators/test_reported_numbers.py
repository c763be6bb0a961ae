"""Where patients lie and what describes their subtypes, worked out again from definitions."""

import numpy as np
import pytest
import slow_recipe as slow
from lifelines import KaplanMeierFitter
from lifelines.utils import restricted_mean_survival_time
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import hcsnip as h


@pytest.mark.parametrize("metric", ["cor", "spearman", "euclidean"])
@pytest.mark.parametrize("n_features", [12, 80])
@pytest.mark.parametrize("adjusted", [False, True])
def test_labels_margins_and_scores_from_the_definitions(metric, n_features, adjusted):
    data = h.datasets.simulate_cohort(100, n_features, separation=1.2, random_state=1)
    X, y, new = data.X[:70], data.y[:70], data.X[70:]
    strata, treated = np.arange(70) % 2, 1.0 * (np.arange(70) % 3 == 0)[:, None]
    given = (strata, treated) if adjusted else (None, None)
    model = h.SurvivalSnipper(metric=metric, n_clusters=3).fit(X, y, *given)
    placed = slow.Placed(X, y, *given, metric)
    centres = slow.fuzzy_centres(placed.points, slow.group_means(placed.points, model.labels_))
    assert_array_equal(model.labels_, cdist(placed.points, centres).argmin(axis=1) + 1)
    (points, score), found = placed.new(new), model.margins(new)
    apart = cdist(points, centres, "sqeuclidean")
    assert_array_equal(found[["cluster", "runner_up"]], apart.argsort(axis=1)[:, :2] + 1)
    apart.sort(axis=1)
    assert_allclose(found.margin, 1 - apart[:, 0] / apart[:, 1], atol=0.003)
    assert_allclose(found.risk_score, model.model_.prognosis.slope * score, atol=1e-3)
    assert_array_equal(found.risk_score, model.risk_score(new))
    assert_array_equal(found.risk, model.risk_[found.cluster - 1])


@pytest.mark.parametrize(("metric", "power"), [("cor", 0.5), ("euclidean", 1)])
def test_gaps_do_not_draw_a_patient_towards_the_middle(blurred, metric, power):
    X, y, new = blurred.X[:80], blurred.y[:80], blurred.X[80:]
    model, placed = h.SurvivalSnipper(metric=metric).fit(X, y), slow.Placed(X, y, metric=metric)
    gappy = new.mask(np.add.outer(np.arange(10), np.arange(30)) % 5 == 0)
    filled = np.where(gappy.isna(), slow.clipped(X, X).mean(axis=0), new)
    rows = (slow.profiles(X, filled, metric) / 0.8**power - placed.mean) / placed.size
    expected = rows @ slow.ridge(placed.rows, placed.excess, placed.nuisance)
    assert_allclose(model.risk_score(gappy), model.model_.prognosis.slope * expected)


def test_markers_are_the_largest_values_of_cohens_d(blurred):
    X, model = blurred.X, h.SurvivalSnipper().fit(blurred.X, blurred.y)
    for cluster, found in model.markers(X, 4).groupby("cluster"):
        a, b = X[model.labels_ == cluster], X[model.labels_ != cluster]
        difference = a.mean() - b.mean()
        effect = difference / np.sqrt(((len(a) - 1) * a.var() + (len(b) - 1) * b.var()) / 88)
        top = effect.abs().nlargest(4).index
        assert list(found.feature) == list(top)
        assert_allclose(found[["difference", "effect_size"]].T, [difference[top], effect[top]])


def test_treatment_gain_and_its_interval(trial):
    """Without censoring, each patient's restricted survival is known, and the gain is a mean."""
    y, in_b, subtype = trial.y.assign(event=True), trial.clinical.arm == "B", trial.clinical.subtype
    # A is the better arm overall in every fold, and B is clearly better for subtype 2.
    y["time"] = np.random.default_rng(0).uniform(0.5, 1.5, 200) * np.select(
        [~in_b & (subtype == 1), in_b & (subtype == 2), in_b], [12, 3, 0.5], 1.2
    )
    selector = h.TreatmentSelector(h.SurvivalSnipper(features="variance", min_cluster_size=25))
    found = selector.cross_validate(trial.X, y, trial.clinical.arm, horizon=4, random_state=0)
    lived = y.time.clip(upper=4)
    means = [
        restricted_mean_survival_time(KaplanMeierFitter().fit(y.time[arm]), 4)
        for arm in (~in_b, in_b)
    ]
    # The augmented inverse-probability estimate of each patient's advantage under B.
    weighted = np.where(in_b, (lived - means[1]) / in_b.mean(), (means[0] - lived) / (~in_b).mean())
    assert means[0] > means[1]
    gains = (subtype == 2) * (means[1] - means[0] + weighted)
    expected = gains.mean() + np.array([0, -1.96, 1.96]) * gains.sem()
    assert_allclose(found[["gain", "ci_low", "ci_high"]].iloc[0], expected, rtol=1e-4)
    assert found.share_switched[0] == (subtype == 2).mean()
