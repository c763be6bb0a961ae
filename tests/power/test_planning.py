import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.linalg import block_diag, toeplitz
from scipy.stats import norm
from sklearn.metrics import calinski_harabasz_score, silhouette_score

from hcsnip import InputError, power
from hcsnip.power import Design
from hcsnip.power.curves import _first_crossing

SMALL = Design(45, 60, 3, 10)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"r": 0.6, "block_size": 3}, block_diag(*[np.full((m, m), 0.6) for m in (3, 3, 1)])),
        ({"correlation": "ar1", "r": -0.7}, toeplitz((-0.7) ** np.arange(7))),
        ({"correlation": np.ones((7, 7))}, np.ones((7, 7))),
        ({"correlation": toeplitz(0.5 ** np.arange(7))}, toeplitz(0.5 ** np.arange(7))),
    ],
)
def test_noise_has_the_stated_covariance(options, expected):
    X, _ = Design(20_000, 7, 2, 1, **options).simulate(0, random_state=0)
    np.testing.assert_allclose(np.cov(X.T), np.where(np.eye(7), 1, expected), atol=0.035)


def test_signatures_and_subtypes():
    assert Design(7, 7, 3, 2).means.tolist()[1] == [0, 0, 1, 1, 0, 0, 0]
    assert Design(7, 7, 3, 2).subtypes.tolist() == [3 * i // 7 for i in range(7)]
    means = Design(n_features=41, signature="overlapping").means
    assert means[3].tolist() == [-1] * 14 + [1] * 13 + [-1] * 13 + [0]
    uneven = Design(sizes=(50, 30, 10))
    assert np.bincount(uneven.subtypes).tolist() == [50, 30, 10]
    assert np.bincount(uneven.with_samples(18).subtypes).tolist() == [10, 6, 2]
    assert uneven.n_samples == 90


def test_means_follow_the_correlation_matrix_by_name():
    correlation = pd.DataFrame(np.eye(2), ["a", "b"], ["a", "b"])
    means = pd.DataFrame({"b": [0, 1], "a": [2, 3]})
    assert Design(means=means, correlation=correlation).means.tolist() == [[2, 0], [3, 1]]
    with pytest.raises(InputError, match="same features"):
        Design(means=means.rename(columns={"a": "c"}), correlation=correlation)


def test_large_cohorts_reach_the_error_of_the_true_boundary():
    design = Design(5000, means=[[0, 0], [1, 0]], r=0)
    curve = power.error_curve(design, [2, 3, 3.2, 3.4, 4], random_state=0)
    np.testing.assert_allclose(curve.table["error"], norm.cdf(-curve.table.index / 2), atol=0.005)
    assert curve.threshold == pytest.approx(2 * norm.ppf(0.95), abs=0.05)


def test_a_callable_sees_the_same_cohorts_as_a_named_method():
    def ward(X, k):
        return fcluster(linkage(X, "ward"), k, "maxclust").astype(str)

    own = power.error_curve(SMALL, method=ward, random_state=1, n_jobs=1)
    named = power.error_curve(SMALL, method="ward", random_state=1, n_jobs=2)
    np.testing.assert_array_equal(own.errors, named.errors)
    np.testing.assert_allclose(named.table["se"], pd.DataFrame(named.errors).sem(axis=1))


def test_threshold_is_the_first_crossing():
    effects = np.arange(5.0)
    assert _first_crossing(effects, np.array([0.7, 0.09, 0.01, 0.06, 0]), 0.05) == 1.5
    with pytest.warns(UserWarning, match="already 1.0%.*smaller"):
        assert np.isnan(_first_crossing(effects, np.array([0.01, 0.06, 0, 0, 0]), 0.05))
    with pytest.warns(UserWarning, match="still.*larger"):
        assert np.isnan(power.error_curve(SMALL, [0.1, 0.2], random_state=0).threshold)


def test_sample_size_is_the_smallest_that_meets_the_target():
    design = Design(signature="overlapping", correlation="ar1")
    result = power.sample_size(design, 1.14, [50, 100, 200, 300], random_state=0)
    assert result.n_samples == 200
    assert repr(result) == "200 patients bring the error to 5%"
    with pytest.warns(UserWarning, match="With 60 patients"):
        assert power.sample_size(SMALL, 0.2, [30, 60], random_state=0).n_samples is None


@pytest.mark.parametrize("method", ["kmeans", "kmedoids", "ward"])
@pytest.mark.parametrize("n_features", [15, 80])
def test_choose_k_on_clear_clusters(method, n_features):
    X, truth = Design(45, n_features, 3, 5, r=0).simulate(6, random_state=0)
    result = power.choose_k(X * 1e9, method=method, random_state=0)
    assert set(result.choices.values()) == {3}
    assert power.misclassification(truth, result.labels) == 0
    assert result.table.loc[3, "silhouette"] == pytest.approx(silhouette_score(X, truth))
    expected = calinski_harabasz_score(X, truth)
    assert result.table.loc[3, "calinski_harabasz"] == pytest.approx(expected)


def test_gap_finds_no_clusters_in_noise():
    assert power.choose_k(SMALL.simulate(0, random_state=0)[0], random_state=0).k == 1


def test_only_controls_set_the_scale():
    X = pd.DataFrame({"a": np.exp([1, 2, 3, 12, np.nan])}, list("vwxyz"))
    is_control = pd.Series([False, False, True, True, True], list("zyxwv"))
    np.testing.assert_allclose(power.standardize(X, is_control)["a"], [-1, 0, 1, 10, np.nan])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Design(n_features=100), "need 200 features, but there are only 100"),
        (lambda: Design(n_features=30, signature="overlapping"), "need 40 features"),
        (lambda: Design(n_clusters=9, signature="overlapping"), "at most 8"),
        (lambda: Design(n_clusters=1), "n_clusters.*at least 2"),
        (lambda: Design(3), "n_samples.*at least 5"),
        (lambda: Design(r=-0.1), "r must be a number from 0 to 1"),
        (lambda: Design(10, sizes=(100, 1)), "leave a subtype empty"),
        (lambda: Design(means=np.eye(3), sizes=(5, 5)), "3 by means but 2 by sizes"),
        (lambda: Design(20_000, 100_000), "exceed the limit"),
        (lambda: Design(correlation=1.9 * np.eye(3) - 0.9), "not positive semi-definite.*-0.8"),
        (lambda: Design(correlation=2 * np.eye(3)), "ones on its diagonal"),
        (lambda: Design(correlation=[[1, 0.2], [0.3, 1]]), "symmetric"),
        (lambda: power.error_curve(SMALL, [-1, 2]), "effects needs numbers"),
        (lambda: power.error_curve(SMALL, method="lloyd"), "method must be one of"),
        (lambda: power.error_curve(SMALL, method=lambda X, k: [1, 2]), "2 entries.*45 samples"),
        (lambda: power.error_curve(np.eye(3)), "must be a hcsnip.power.Design"),
        (lambda: power.sample_size(SMALL, 1, [20.5]), "whole number"),
        (lambda: power.choose_k(np.ones((20, 3))), "1 distinct"),
        (lambda: power.misclassification([1, 2], [1]), "1 entries"),
        (lambda: power.standardize([[0.0], [1]], [True, True]), "log=False"),
        (lambda: power.standardize([[1.0], [1], [2]], [1, 1, 0]), "do not vary among the 2"),
        (lambda: power.standardize([[1.0], [2]], ["case", "control"]), "True or False"),
    ],
)
def test_refusals_name_the_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()
