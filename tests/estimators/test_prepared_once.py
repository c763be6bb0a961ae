"""The fit's prepared cohort serves later calls, but only for the very same data."""

import pickle

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import hcsnip as h

FOLDS = {"cv": 2, "n_repeats": 1, "random_state": 0}
CHANGES = {
    "metric": "euclidean",
    "log": True,
    "n_features": 20,
    "guidance": 0,
    "features": "variance",
}


@pytest.mark.parametrize("adjusted", [False, True])
def test_the_same_data_are_not_prepared_again(data, adjusted, monkeypatch):
    X, y, known = data.X, data.y, {"covariates": np.arange(120) % 7} if adjusted else {}
    model = h.SurvivalSnipper().fit(X, y, **known)
    afresh = pickle.loads(pickle.dumps(model))
    folds = afresh.cross_validate(X, y, **known, **FOLDS)
    for step in "cohort.standardise_layer", "similarity.Similarity.of":
        monkeypatch.setattr(f"hcsnip.learning.{step}", None)
    assert_frame_equal(model.cross_validate(X, y, **known, **FOLDS).risk_groups, folds.risk_groups)
    model.stability(X, y, **known, n_resamples=2)
    h.permutation_test(model, X, y, **known, **FOLDS, n_permutations=2)


@pytest.mark.parametrize("changed", ["X", "names", "y", "strata", "covariates", "batch", *CHANGES])
def test_a_change_in_place_is_noticed(data, changed):
    X, y = data.X + 20, data.y.copy()
    known = {"strata": np.arange(120) % 2, "covariates": np.arange(120.0) % 7}
    known["batch"] = np.arange(120) // 60
    model = h.SurvivalSnipper().fit(X, y, **known)
    before = model.cross_validate(X, y, **known, **FOLDS).risk_groups
    if changed == "X":
        X.iloc[77, 5] += 3
    elif changed == "names":
        X.index = X.index[::-1]
    elif changed == "y":
        y.loc["P050", "time"] *= 9
    elif changed in known:
        known[changed][:9] = 1
    else:
        model.set_params(**{changed: CHANGES[changed]})
    afresh = pickle.loads(pickle.dumps(model))
    found = model.cross_validate(X, y, **known, **FOLDS).risk_groups
    assert_frame_equal(found, afresh.cross_validate(X, y, **known, **FOLDS).risk_groups)
    assert not found.equals(before)
    assert_frame_equal(model.markers(X), afresh.markers(X))


def test_a_pickle_holds_no_profiles():
    cohort = h.datasets.simulate_cohort(400, 600, (1, 2), treatment_ratios=(4, 1), random_state=0)
    selector = h.TreatmentSelector().fit(cohort.X, cohort.y, cohort.clinical.arm)
    for model in h.SurvivalSnipper().fit(cohort.X, cohort.y), selector:
        assert len(pickle.dumps(model)) < cohort.X.to_numpy().nbytes / 3
