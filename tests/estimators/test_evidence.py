import numpy as np
import pandas as pd
import pytest
import slow_recipe as slow
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import chi2

import hcsnip as h
from hcsnip.method.permutation import draw_permutations

QUICK = {"n_permutations": 39, "n_repeats": 1, "random_state": 0}


@pytest.mark.parametrize("statistic", ["cv", "logrank"])
def test_a_seed_gives_one_result_for_any_number_of_jobs(model, data, statistic):
    runs = [
        h.permutation_test(model, data.X, data.y, statistic=statistic, n_jobs=n, **QUICK)
        for n in (1, 2)
    ]
    assert_array_equal(runs[0].null_distribution, runs[1].null_distribution)
    assert runs[0].pvalue == 1 / 40


def test_a_dask_cluster_gives_the_same_results(data):
    distributed = pytest.importorskip("dask.distributed")
    X, known = {"a": data.X.iloc[:, :40], "b": data.X.iloc[20:, 40:]}, {"batch": np.arange(120) % 2}
    model = h.SurvivalSnipper()

    def run():
        folds = model.cross_validate(X, data.y, **known, n_repeats=1, random_state=0).concordance
        return folds, h.permutation_test(model, X, data.y, **known, **QUICK).null_distribution

    expected = run()
    with (
        distributed.Client(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ),
        parallel_config(backend="dask"),
        distributed.get_task_stream() as tasks,
    ):
        found = run()
    assert len(tasks.data) >= 5 + 3  # the folds, and the batches of permutations
    for ours, theirs in zip(expected, found, strict=True):
        assert_allclose(ours, theirs, rtol=1e-9)


@pytest.mark.parametrize("adjustment", ["strata", "covariates", "batch"])
def test_adjusting_for_the_cause_removes_the_finding(adjustment):
    data = h.datasets.simulate_cohort(120, 90, (1, 5, 25), separation=0.6, random_state=0)
    stage = {adjustment: data.clinical.subtype.map({1: "I", 2: "II", 3: "III"})}
    assert h.permutation_test(h.SurvivalSnipper(), data.X, data.y, **QUICK).pvalue == 1 / 40
    model = h.SurvivalSnipper().fit(data.X, data.y, **stage)
    assert h.permutation_test(model, data.X, data.y, **stage, **QUICK).pvalue > 0.05
    with pytest.raises(h.InputError, match=f"fitted with {adjustment}"):
        h.permutation_test(model, data.X, data.y)


def test_prediction_with_covariates(data):
    rng = np.random.default_rng(0)
    known = pd.DataFrame(
        {"age": rng.normal(60, 9, 120), "site": rng.choice(["a", "b"], 120)}, data.X.index
    )
    X = data.X + np.outer(known.age / 9, rng.standard_normal(90))
    model = h.SurvivalSnipper().fit(X[:90], data.y[:90], covariates=known[:90])
    assert_array_equal(model.predict(X[90:]), model.predict(X[90:], covariates=known[90:]))
    assert_array_equal(
        model.predict_survival_function(X[90:], True, covariates=known[90:].iloc[::-1, ::-1]),
        model.predict_survival_function(X[90:], True, covariates=known[90:]),
    )
    assert h.permutation_test(model, X, data.y, covariates=known, **QUICK).pvalue == 1 / 40
    for given, message in [
        (None, "pass covariates="),
        (known.assign(site="c"), "'c'"),
        (known[["age"]], "lacks 'site'"),
        (known.assign(age=np.nan), "'age' is missing"),
        (known.assign(age=365 * known.age), "'age'"),
    ]:
        with pytest.raises(h.InputError, match=message):
            model.predict_survival_function(X, covariates=given)


@pytest.mark.parametrize("settings", [{}, {"n_features": 20}])
@pytest.mark.parametrize("adjusted", [False, True])
def test_wide_noise_looks_like_noise(data, adjusted, settings):
    """A screen or guide that saw a patient's own outcome would pass for prediction."""
    statistics = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        noise, y = rng.standard_normal((60, 2000)), data.y[:60]
        options = QUICK | {
            "n_permutations": 1,
            "covariates": rng.random((60, 3)) if adjusted else None,
        }
        snipper = h.SurvivalSnipper(**settings)
        statistics.append(h.permutation_test(snipper, noise, y, **options).statistic)
    assert np.mean(statistics) < 0.12


@pytest.mark.parametrize("strata", [None, np.arange(90) % 2])
@pytest.mark.parametrize("statistic", ["cv", "logrank"])
def test_every_permutation_redoes_the_whole_fit(blurred, strata, statistic):
    def by_refitting(order):
        y = blurred.y.iloc[order].set_axis(blurred.y.index)
        labels = h.SurvivalSnipper().fit(blurred.X, y, strata).labels_
        if statistic == "logrank":
            return logrank(y, labels)
        placed = slow.Placed(blurred.X, y, strata)
        expected = slow.group_means(placed.score, labels)[labels - 1, 0]
        return np.corrcoef(slow.residuals(expected, placed.nuisance), placed.excess)[0, 1]

    def logrank(y, labels):
        """In its permutation form: the clusters' sums of scores, against their covariance."""
        scores, sums, covariance = slow.excess_events(y, strata, power=0), 0, 0
        for own in slow.nuisance(90, strata).T == 1:
            members = pd.get_dummies(labels, drop_first=True, dtype=float).to_numpy()[own]
            sums += scores[own] @ members
            covariance += np.cov(members.T) * (scores[own] ** 2).sum()
        return -chi2.logsf(sums @ np.linalg.solve(covariance, sums), len(sums))

    snipper, options = h.SurvivalSnipper(), {"strata": strata, "statistic": statistic}
    result = h.permutation_test(snipper, blurred.X, blurred.y, **options, **QUICK)
    shuffle = draw_permutations(np.random.default_rng(0), 2, 90, strata)[1]
    assert result.statistic == pytest.approx(by_refitting(np.arange(90)))
    assert result.null_distribution[1] == pytest.approx(by_refitting(shuffle))
    assert result.pvalue == (1 + np.sum(result.null_distribution >= result.statistic)) / 40
    assert result.seed == 0 and not hasattr(snipper, "labels_")


@pytest.mark.parametrize("settings", [{}, {"guidance": 0}, {"n_features": 10}])
def test_a_shuffle_counts_as_the_observed_data_would(blurred, settings):
    snipper, options = h.SurvivalSnipper(**settings), {"n_permutations": 1, "random_state": 0}
    [order] = draw_permutations(np.random.default_rng(0), 1, 90)
    y = blurred.y.iloc[order].set_axis(blurred.y.index)
    [null] = h.permutation_test(snipper, blurred.X, blurred.y, **options).null_distribution
    other_seed = h.permutation_test(snipper, blurred.X, y, n_permutations=1, random_state=1)
    assert other_seed.statistic == pytest.approx(null)
