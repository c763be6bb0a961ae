import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv

import hcsnip as h


def test_recovers_subtypes_in_order_of_risk(model, data):
    assert_array_equal(model.labels_, data.clinical.subtype[:90])
    assert_array_equal(model.predict(data.X[90:]), data.clinical.subtype[90:])
    risk, y = model.predict_risk(data.X[90:]), data.y[90:]
    assert model.score(data.X[90:], y) == pytest.approx(
        concordance_index_censored(y.event, y.time, risk)[0]
    )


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
    with pytest.raises(h.InputError, match="lacks 90 of 90.*'gene.*'probe_gene01'"):
        model.predict(data.X.add_prefix("probe_"))
    with pytest.raises(h.InputError, match="transposed"):
        model.predict(data.X.T)
    with pytest.raises(h.InputError, match="'P002' lack over 40%"):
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


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"features": "best"}, "'best'"),
        ({"n_features": 0}, "n_features"),
        ({"n_clusters": 1}, "n_clusters.*at least 2"),
        ({"n_clusters": 30}, "No snip of these 120 patients has 30 clusters of 6"),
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


def test_a_tight_subtype_is_not_split_where_it_has_no_gap():
    data = h.datasets.simulate_cohort(90, 90, separation=2, random_state=0)
    assert_array_equal(h.SurvivalSnipper().fit(data.X, data.y).labels_, data.clinical.subtype)
