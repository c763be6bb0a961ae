"""Inputs that could pass for something else, and so give a wrong number without a word."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_array_equal
from sklearn.model_selection import cross_val_score

import hcsnip as h


def test_a_patient_twice_is_refused(data):
    X, y = (pd.concat([table, table[:2]]) for table in (data.X, data.y))
    with pytest.raises(h.InputError, match="'P001', 'P002' are duplicates"):
        h.SurvivalSnipper().fit(X + np.arange(122)[:, None], y)
    with pytest.raises(h.InputError, match="120, 121 are duplicates"):
        h.SurvivalSnipper().fit(X.to_numpy(), y.reset_index(drop=True))


def test_strata_follow_the_names_of_y_and_survive_saving(data, tmp_path):
    site = pd.Series(np.arange(120) % 3, data.X.index)
    fits = [
        h.SurvivalSnipper().fit(data.X.to_numpy(), data.y, s) for s in (site, site.sort_values())
    ]
    assert_array_equal(fits[0].risk_, fits[1].risk_)
    fits[0].save(tmp_path / "model.json")
    with pytest.raises(h.InputError, match="fitted with strata"):
        h.permutation_test(h.load_model(tmp_path / "model.json"), data.X, data.y)


def test_validation_compares_within_strata(model, data):
    X, y = data.X[90:], data.y[90:]
    assert model.validate(X, y, strata=np.arange(30) % 2).pvalue[1] < 0.01
    assert model.validate(X, y, strata=data.clinical.subtype[90:]).pvalue[1] > 0.05


@pytest.mark.parametrize("first", [0, 5000])
def test_whole_numbers_name_features_too(data, first, tmp_path):
    X = data.X.set_axis(range(first, first + 90), axis=1)
    h.SurvivalSnipper().fit(X, data.y).save(tmp_path / "model.json")
    model = h.load_model(tmp_path / "model.json")
    assert_array_equal(model.predict(X.iloc[:, ::-1]), model.predict(X))
    assert X[model.features_].shape == (120, 90)


def test_extra_columns_are_ignored_and_empty_ones_absent(model, data):
    assert_array_equal(model.predict(data.X.assign(site="a", x=np.inf)), model.predict(data.X))
    assert model.predict(data.X.to_numpy()[0]) == model.predict(data.X)[0]
    with pytest.raises(h.InputError, match="X lacks"):
        model.predict(data.X.iloc[:, :40].reindex(columns=data.X.columns))


def test_part_of_a_batch_on_another_scale(model, data):
    with pytest.raises(h.InputError, match="another scale.*'P001'"):
        model.predict(data.X.add(20 * (np.arange(120) < 40), axis=0))
    with pytest.warns(UserWarning, match="outliers: samples 'P001' lie"):
        model.predict(data.X.add(20 * (np.arange(120) < 1), axis=0))


def test_a_targeted_panel_suffices_without_a_guide():
    wide = h.datasets.simulate_cohort(60, 5000, random_state=0)
    model = h.SurvivalSnipper(guidance=0, n_features=10).fit(wide.X, wide.y)
    assert_array_equal(model.predict(wide.X[model.features_]), model.predict(wide.X))
    with pytest.raises(h.InputError, match="another scale"):
        model.predict(wide.X[model.features_][:5] + 500)


def test_recentring_keeps_the_logarithm(data):
    raw = 2 ** (data.X / 4 + 3)
    model = h.SurvivalSnipper(log=True).fit(raw, data.y)
    pd.testing.assert_frame_equal(model.margins(raw, recenter=True), model.margins(raw))
    skewed = 2 ** (data.X + 8)
    skewed.iloc[0, 0] = -0.01
    with pytest.raises(h.InputError, match="negative values"):
        model.predict(skewed, recenter=True)


def test_covariates_by_name_for_one_patient_and_in_folds(data):
    age = pd.Series(np.arange(120.0) % 40, data.X.index, name="age")
    model = h.SurvivalSnipper().fit(data.X, data.y, covariates=age)
    with pytest.raises(h.InputError, match="lacks 'age'"):
        model.predict(data.X, covariates=age.rename("size"))
    assert (
        model.predict(data.X.iloc[0], covariates={"age": 0})
        == model.predict(data.X, covariates=age)[0]
    )
    with sklearn.config_context(enable_metadata_routing=True):
        routed = model.set_fit_request(covariates=True).set_score_request(covariates=True)
        scores = cross_val_score(routed, data.X, data.y, cv=2, params={"covariates": age})
    assert scores.min() > 0.6
