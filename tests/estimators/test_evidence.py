import numpy as np
import pandas as pd
import pytest
from hcsnip.learning.resampling import draw_folds
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import hcsnip as h
from hcsnip.kernels.logrank import logrank_scores
from hcsnip.method.permutation import draw_permutations

QUICK = {"n_permutations": 39, "n_repeats": 1, "random_state": 0}


def test_every_permutation_redoes_the_screen_in_every_fold(data):
    snipper = h.SurvivalSnipper(guidance=0)

    def by_refitting(order):
        y, predicted = data.y.iloc[order].set_axis(data.y.index), np.empty(120)
        for train, test in draw_folds(120, 5, 1, 0):
            fit = clone(snipper).fit(data.X.iloc[train], y.iloc[train])
            scores = logrank_scores(*(np.array(y[name])[train] for name in y))
            predicted[test] = (
                pd.Series(scores).groupby(fit.labels_).mean()[fit.predict(data.X.iloc[test])]
            )
        return np.corrcoef(predicted, logrank_scores(np.array(y.time), np.array(y.event)))[0, 1]

    result = h.permutation_test(snipper, data.X, data.y, **QUICK)
    assert result.statistic == pytest.approx(by_refitting(np.arange(120)))
    shuffles = draw_permutations(np.random.default_rng(0), 3, 120)
    assert_allclose(result.null_distribution[:3], [by_refitting(order) for order in shuffles])
    assert result.pvalue == 1 / 40 and result.seed == 0 and not hasattr(snipper, "labels_")


@pytest.mark.parametrize("statistic", ["cv", "logrank"])
def test_a_seed_gives_one_result_for_any_number_of_jobs(model, data, statistic):
    runs = [
        h.permutation_test(model, data.X, data.y, statistic=statistic, n_jobs=n, **QUICK)
        for n in (1, 2)
    ]
    assert_array_equal(runs[0].null_distribution, runs[1].null_distribution)
    assert runs[0].pvalue == 1 / 40


def test_a_dask_cluster_gives_the_same_results(model, data):
    distributed = pytest.importorskip("dask.distributed")

    def run():
        folds = model.cross_validate(data.X, data.y, n_repeats=1, random_state=0).concordance
        return folds, h.permutation_test(model, data.X, data.y, **QUICK).null_distribution

    expected = run()
    with (
        distributed.Client(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ),
        parallel_config(backend="dask"),
        distributed.get_task_stream() as tasks,
    ):
        found = run()
    assert len(tasks.data) >= 10
    for ours, theirs in zip(expected, found, strict=True):
        assert_allclose(ours, theirs, rtol=1e-9)


@pytest.mark.parametrize("adjustment", ["strata", "covariates"])
def test_adjusting_for_the_cause_removes_the_finding(data, adjustment):
    stage = {adjustment: data.clinical.subtype.map({1: "I", 2: "II", 3: "III"})}
    model = h.SurvivalSnipper().fit(data.X, data.y, **stage)
    assert h.permutation_test(model, data.X, data.y, **stage, **QUICK).pvalue > 0.05
    with pytest.raises(h.InputError, match=f"fitted with {adjustment}"):
        h.permutation_test(model, data.X, data.y)


def test_prediction_with_covariates(data):
    rng = np.random.default_rng(0)
    known = pd.DataFrame(
        {"age": rng.normal(60, 9, 120), "site": rng.choice(["a", "b"], 120)}, data.X.index
    )
    X = data.X + np.outer(known.age, rng.standard_normal(90))
    model = h.SurvivalSnipper().fit(X[:90], data.y[:90], covariates=known[:90])
    predicted = model.predict(X[90:], covariates=known[90:].iloc[::-1, ::-1])
    assert (data.clinical.subtype[90:].groupby(predicted).nunique() == 1).all()
    assert h.permutation_test(model, X, data.y, covariates=known, **QUICK).pvalue == 1 / 40
    for given, message in [
        (None, "pass covariates="),
        (known.assign(site="c"), "'c'"),
        (known[["age"]], "lacks 'site'"),
        (known.assign(age=np.nan), "'age' is missing"),
    ]:
        with pytest.raises(h.InputError, match=message):
            model.predict(X, covariates=given)


def test_cross_validation(model, data):
    result = model.cross_validate(data.X, data.y, random_state=0)
    train, test = draw_folds(120, 5, 5, 0)[7]
    refit = clone(model).fit(data.X.iloc[train], data.y.iloc[train])
    assert result.concordance.snipped[8] == pytest.approx(
        refit.score(data.X.iloc[test], data.y.iloc[test])
    )
    assert (result.risk_groups.group.cat.codes + 1 == data.clinical.subtype).mean() > 0.9


@pytest.mark.parametrize("adjusted", [False, True])
def test_wide_noise_looks_like_noise(data, adjusted):
    """Residuals from the whole cohort, not from each fold, would pass for prediction."""
    statistics = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        noise, y = rng.standard_normal((60, 8000)), data.y[:60]
        options = QUICK | {
            "n_permutations": 1,
            "covariates": rng.random((60, 6)) if adjusted else None,
        }
        statistics.append(h.permutation_test(h.SurvivalSnipper(), noise, y, **options).statistic)
    assert abs(np.mean(statistics)) < 0.12


def test_stability_markers_and_validation(model, data):
    stability = model.stability(data.X[:90][::-1], data.y[:90], n_resamples=10, random_state=0)
    assert stability.per_cluster.stability.min() > 0.8
    assert_array_equal(stability.per_patient.cluster[::-1], model.labels_)
    best = model.markers(data.X[:90], 3).iloc[0]
    inside, outside = (
        data.X[:90][best.feature][rows] for rows in (model.labels_ == 1, model.labels_ != 1)
    )
    pooled = np.sqrt((inside.var(ddof=0) * len(inside) + outside.var(ddof=0) * len(outside)) / 88)
    assert_allclose([best.difference, best.effect_size * pooled], inside.mean() - outside.mean())
    assert best.feature <= "gene09"
    external = model.validate(data.X[90:], data.y[90:])
    assert external["size"].sum() == 30 and external.c_index[1] == model.score(
        data.X[90:], data.y[90:]
    )
    assert model.validate(data.X[90:93], data.y[90:93].assign(event=True))["size"].sum() == 3
