import pickle

import numpy as np
import pandas as pd
import pytest
from lifelines import KaplanMeierFitter
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv

import hcsnip as h
from hcsnip.estimators.training import check_training
from hcsnip.kernels.distances import unit_profiles
from hcsnip.learning.fold import prepare_fold
from hcsnip.learning.guide import Guide, guide_basis
from hcsnip.learning.recipe import recipe


def test_recovers_subtypes_in_order_of_risk(model, data):
    assert_array_equal(model.labels_, data.clinical.subtype[:90])
    assert_array_equal(model.predict(data.X[90:]), data.clinical.subtype[90:])
    risk, y = model.predict_risk(data.X[90:]), data.y[90:]
    assert model.score(data.X[90:], y) == pytest.approx(
        concordance_index_censored(y.event, y.time, risk)[0]
    )


def test_shares_its_engine_with_the_r_functions(data):
    model = h.SurvivalSnipper(features="all", min_cluster_size=4).fit(data.X, data.y)
    cl = h.HCsnipper((data.X - data.X.mean()).T)
    assert_allclose(model.linkage_, cl.hc)
    best = h.perm_test(cl, data.surv_time, data.status, nperm=1).best
    assert adjusted_rand_score(model.labels_, best) == 1


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"guidance": 0},
        {"metric": "euclidean"},
        {"metric": "spearman"},
        {"features": "variance"},
        {"features": "sparse", "random_state": 0},
        {"linkage": "average", "quality": "igp"},
    ],
)
@pytest.mark.parametrize("adjusted", [False, True])
def test_a_fold_is_a_fit_on_its_training_rows(settings, adjusted):
    data = h.datasets.simulate_cohort(150, 60, separation=0.7, random_state=1)
    snipper = h.SurvivalSnipper(**settings)
    age = np.random.default_rng(0).normal(size=(150, 2)) if adjusted else None
    known, later = (age[:80], age[80:]) if adjusted else (None, None)
    whole, checked = check_training(snipper, data.X, data.y, covariates=age)
    own = check_training(snipper, data.X[:80], data.y[:80], covariates=known)[0].cohort.patients
    split = prepare_fold(whole.cohort, checked, np.arange(80), np.arange(80, 150))
    fold = next(recipe(split, [own.outcome]))
    model = snipper.fit(data.X[:80], data.y[:80], covariates=known)
    expected = model.predict_risk(data.X[80:], covariates=later)
    assert_allclose(fold.risk[fold.test_labels], expected, rtol=1e-5)


@pytest.mark.parametrize("block", [3, 3000])
def test_guide_scores_leave_their_own_outcome_out(block, monkeypatch):
    monkeypatch.setattr("hcsnip.learning.guide._LARGEST_BLOCK", block)
    rng = np.random.default_rng(0)
    values, excess = rng.standard_normal((20, 50)), rng.standard_normal(20)
    values, excess = values - values.mean(axis=0), excess - excess.mean()
    unit = unit_profiles(values)
    ridge = Ridge(3 * unit.var(axis=0).sum())
    expected = np.array(
        [
            ridge.fit(np.delete(unit, i, 0), np.delete(excess, i)).predict(unit[[i]])[0]
            - np.delete(excess, i).mean()
            for i in range(20)
        ]
    )
    guide = Guide(
        guide_basis(values, True), np.arange(20), np.ones((20, 1)), np.full((1, 20), 1 / 20), True
    )
    assert_allclose(guide.fit(excess[None])[1][0], expected - expected.mean(), atol=1e-6)


def test_single_precision_keeps_the_guide_of_a_large_cohort(monkeypatch):
    rng, n = np.random.default_rng(0), 1100
    values = rng.standard_normal((n, 400)) + 3 * np.outer(*map(rng.standard_normal, (n, 400)))
    design = guide_basis(values, True), np.arange(n), np.ones((n, 1)), np.full((1, n), 1 / n), True
    excess = rng.standard_normal((1, n))
    single = Guide(*design).fit(excess)[1]
    monkeypatch.setattr("hcsnip.learning.guide._SINGLE_PRECISION_FROM", n + 1)
    double = Guide(*design).fit(excess)[1]
    assert 0 < np.abs(single - double).max() < 1e-3 * double.std()


@pytest.mark.parametrize("standardise", [True, False])
@pytest.mark.parametrize("n_covariates", [0, 2])
def test_a_tall_cohort_has_the_same_guide_from_its_rows(standardise, n_covariates, monkeypatch):
    rng = np.random.default_rng(0)
    values, excess = rng.exponential(size=(90, 12)), rng.standard_normal((3, 70))
    design = np.column_stack([np.ones(90), rng.standard_normal((90, n_covariates))])
    rest = rng.permutation(90), design, np.linalg.pinv(design[:70]), standardise
    by_gram = Guide(guide_basis(values, standardise), *rest)
    monkeypatch.setattr("hcsnip.learning.guide._TALL_FROM", 0)
    by_rows = Guide(guide_basis(values, standardise), *rest)
    assert by_rows.is_tall > by_gram.is_tall
    for found, expected in zip(by_rows.fit(excess), by_gram.fit(excess), strict=True):
        assert_allclose(found, expected, atol=1e-5)
    assert_allclose(by_rows.lengths, by_gram.lengths, rtol=1e-5)


def test_works_with_scikit_learn(model, data):
    y = Surv.from_dataframe("event", "time", data.y)
    assert_array_equal(clone(model).fit(data.X[:90].to_numpy(), y[:90]).labels_, model.labels_)
    assert_array_equal(pickle.loads(pickle.dumps(model)).summary(), model.summary())
    pipeline = make_pipeline(StandardScaler(), h.SurvivalSnipper())
    assert cross_val_score(pipeline, data.X, y, cv=3, error_score="raise").mean() > 0.6
    search = GridSearchCV(model, {"n_features": [10, 30]}, cv=3, error_score="raise")
    assert search.fit(data.X, data.y).best_score_ > 0.6
    with pytest.raises(NotFittedError):
        clone(model).predict(data.X)


def test_names_match_samples_and_features(model, data):
    again = clone(model).fit(data.X[:90], data.y[:90][::-1])
    assert_array_equal(again.labels_, model.labels_)
    shuffled = data.X.sample(frac=1, axis=1, random_state=0).assign(extra=1e9)
    pd.testing.assert_frame_equal(model.margins(shuffled), model.margins(data.X))
    counted = data.X[:90].reset_index(drop=True), data.y[:90].reset_index(drop=True)[::-1]
    assert_array_equal(clone(model).fit(*counted).labels_, model.labels_)


def test_a_patient_does_not_depend_on_the_batch(model, data):
    gappy = data.X.mask(np.random.default_rng(0).random(data.X.shape) < 0.2)
    alone = pd.concat([model.margins(patient) for _, patient in gappy[::9].iterrows()])
    assert_allclose(alone, model.margins(gappy)[::9])


def test_absent_features(model, data):
    with pytest.warns(UserWarning, match="2 of the model's 90 features are absent.*gene01"):
        assert (model.predict(data.X.iloc[:, 2:]) == model.predict(data.X)).mean() > 0.9
    with pytest.raises(h.InputError, match="lacks 30 of 30.*'gene.*'GENE01'"):
        model.predict(data.X.rename(columns=str.upper))
    with pytest.raises(h.InputError, match="transposed"):
        model.predict(data.X.T)
    with pytest.raises(h.InputError, match="'P002' lack over 80%"):
        model.predict(data.X[:3].mul([1, np.nan, 1], axis=0))


@pytest.mark.parametrize(
    "change", [lambda X: X + 8, lambda X: 10 * X, lambda X: X / 100, lambda X: 2 ** (X + 8)]
)
def test_another_scale_is_refused_unless_recentred(model, data, change):
    with pytest.raises(h.InputError, match="another scale.*recenter=True"):
        model.predict(change(data.X))
    assert (model.predict(change(data.X), recenter=True) == model.predict(data.X)).mean() > 0.95


def test_one_subtype_or_one_patient_is_not_another_scale(model, data):
    for subtype, patients in data.X.groupby(data.clinical.subtype):
        assert set(model.predict(patients)) == {subtype}
    with pytest.raises(h.InputError, match="another scale"):
        model.predict(data.X[:1] + 8)
    with pytest.raises(h.InputError, match="10 or more"):
        model.predict(data.X[:1], recenter=True)


def test_unlogged_data_are_logged_and_reported(model, data):
    raw = 2 ** (data.X + 10) - 1
    with pytest.warns(UserWarning, match="unlogged"):
        logged = clone(model).fit(raw[:90], data.y[:90])
    assert logged.log_transformed_ and "log2" in logged.notes_[0]
    assert_allclose(logged.margins(raw), model.margins(data.X), rtol=1e-4)
    assert not h.SurvivalSnipper(log=False).fit(raw, data.y).log_transformed_
    assert not h.SurvivalSnipper().fit(data.X + 500, data.y).log_transformed_
    with pytest.raises(h.InputError, match="another scale"):
        logged.predict(data.X)


def test_repeated_constant_and_mostly_missing_features(model, data):
    messy = pd.concat([data.X + 1, data.X - 1], axis=1).assign(flat=3.0, rare=np.nan)
    messy.loc[["P001", "P002"], "rare"] = [1.0, 2.0]
    before = messy.copy()
    fitted = clone(model).fit(messy[:90], data.y[:90])
    assert_allclose(fitted.margins(messy), model.margins(data.X), rtol=1e-4)
    assert [note[:11] for note in fitted.notes_] == ["90 repeated", "2 constant "]
    pd.testing.assert_frame_equal(messy, before)


def test_an_outlier_is_set_aside_and_assigned(data):
    X = data.X.copy()
    X.iloc[0] *= 100
    model = h.SurvivalSnipper(features="all", metric="euclidean").fit(X, data.y)
    assert adjusted_rand_score(model.labels_[1:], data.clinical.subtype[1:]) > 0.9
    with pytest.warns(UserWarning, match="outliers"):
        assert model.labels_[0] == model.predict(X)[0]


def test_survival_function_and_summary(model, data):
    y = data.y[:90][model.labels_ == 3]
    curve = KaplanMeierFitter().fit(y.time, y.event)
    patient = data.X[:90][model.labels_ == 3][:1]
    assert_allclose(
        model.predict_survival_function(patient)[0]([1, 5, 20]), curve.predict([1, 5, 20])
    )
    assert_allclose(
        model.predict_survival_function(patient, True)[0], curve.predict(model.unique_times_)
    )
    row = model.summary().loc[3]
    assert (row["size"], row.events, row.median_survival) == (
        len(y),
        y.event.sum(),
        curve.median_survival_time_,
    )
    assert 1 < row.ci_low < row.hazard_ratio < row.ci_high and "optimistic" in row.note


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"features": "best"}, "'best'"),
        ({"n_features": 0}, "n_features"),
        ({"log": "yes"}, "'yes'"),
        ({"min_cluster_size": "big"}, "'big'"),
        ({"quality": "g4"}, "'g4'"),
        ({"n_features": 2}, "3 or more"),
    ],
)
def test_bad_settings(data, settings, message):
    with pytest.raises(h.InputError, match=message):
        h.SurvivalSnipper(**settings).fit(data.X, data.y)


def test_bad_data(data):
    for X, y, message in [
        (data.X.T, data.y, "transposed"),
        (data.X, data.y.time, "y must be"),
        (data.X, data.clinical[["time"]], "needs the columns"),
        (0 * data.X, data.y, "constant"),
    ]:
        with pytest.raises(h.InputError, match=message):
            h.SurvivalSnipper().fit(X, y)
