"""Odd but real cohorts through all three doors: a sound answer, or a message with the cause."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import hcsnip as h
from hcsnip.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")

ODDITIES = {
    "all times tied": lambda X, y: (X, y.assign(time=5.0)),
    "all die at once": lambda X, y: (X, y.assign(time=0.0, event=True)),
    "one event": lambda X, y: (X, y.assign(event=np.arange(len(y)) == 3)),
    "95% censored": lambda X, y: (X, y.assign(event=np.arange(len(y)) % 20 == 0)),
    "duplicate samples": lambda X, y: (X.iloc[np.arange(len(X)) % 20].set_axis(X.index), y),
    "outlier": lambda X, y: (X.mul(np.where(np.arange(len(X)) == 0, 1e4, 1), axis=0), y),
    "two features": lambda X, y: (X.iloc[:, :2], y),
    "mostly zero": lambda X, y: (X.where(X > 1.5, 0), y),
    "ten patients": lambda X, y: (X[:10], y[:10]),
}
REFUSALS = {
    "outlier": "admissible|Lower minclus",
    "two features": "3 or more features|admissible",
    "one event": "no events|0 events|outlives",
    "95% censored": "no events|0 events",
    "mostly zero": "constant",
    "ten patients": "admissible|each arm needs",
}
SAME_ANSWER = {
    "integer": lambda X: X.astype(int),
    "float32": lambda X: X.astype("float32"),
    "nullable": lambda X: X.astype("Int64"),
    "object": lambda X: X.astype(object),
    "sparse matrix": lambda X: sparse.csr_matrix(X.to_numpy()),
    "sparse frame": lambda X: X.astype(pd.SparseDtype(float, 0)),
    "fortran order": lambda X: np.asfortranarray(X),
    "near 1e-12": lambda X: X * 2.0**-40,
    "near 1e12": lambda X: X * 2.0**40,
}


def cohort(seed):
    data = h.datasets.simulate_cohort(60, 30, separation=2, random_state=seed)
    return data.X, data.y


def r_functions(X, y):
    result = h.perm_test(h.HCsnipper(X.T), y.time, y.event, nperm=9, random_state=0)
    assert 0 <= result.obs_p <= 1
    return result.pvalue, result.best


def two_trees(X, y):
    arms = range(0, len(y), 2), range(1, len(y), 2)
    t = h.TwoHC_assign(X.T, *arms, X.T, surv_time=y.time, status=y.event)
    return h.TwoHC_perm(t, 9, random_state=0).pvalue, t.assign[:, 1]


def snipper(X, y):
    model = h.SurvivalSnipper().fit(X, y)
    assert np.isfinite(model.predict_risk(X)).all() and model.summary()["size"].sum() == len(y)
    options = {"n_repeats": 1, "random_state": 0, "n_jobs": 1}
    assert model.cross_validate(X, y, **options).risk_groups.risk.notna().all()
    return h.permutation_test(model, X, y, n_permutations=4, **options).pvalue, model.predict(X)


def selector(X, y):
    arm = np.arange(len(y)) % 2
    model = h.TreatmentSelector().fit(X, y, arm)
    assert np.isfinite(model.cross_validate(X, y, arm, random_state=0, n_jobs=1).gain[0])
    test = h.permutation_test(model, X, y, arm=arm, n_permutations=4, random_state=0, n_jobs=1)
    return test.pvalue, model.labels_


DOORS = pytest.mark.parametrize("door", [r_functions, two_trees, snipper, selector])


@DOORS
@pytest.mark.parametrize("oddity", ODDITIES)
@pytest.mark.parametrize("seed", range(2))
def test_an_answer_or_a_reason(door, oddity, seed):
    X, y = ODDITIES[oddity](*cohort(seed))
    try:
        pvalue, labels = door(X, y)
    except h.InputError as error:
        assert pd.Series([str(error)]).str.contains(REFUSALS[oddity])[0], error
    else:
        assert 0 < pvalue <= 1 and len(labels) == len(y) and labels.min() >= 1
        assert pvalue == 1 or oddity != "all die at once"


@DOORS
@pytest.mark.parametrize("form", SAME_ANSWER)
def test_the_form_of_the_numbers_changes_nothing(door, form):
    X, y = cohort(0)
    X = (100 * X).round()
    nullable = y.convert_dtypes() if form == "nullable" else y
    found, expected = door(SAME_ANSWER[form](X), nullable), door(X, y)
    assert found[0] == expected[0]
    assert_array_equal(found[1], expected[1])


@pytest.mark.parametrize("oddity", [name for name in ODDITIES if name != "95% censored"])
def test_command_line(oddity, tmp_path, capsys):
    X, y = ODDITIES[oddity](*cohort(0))
    X.T.to_csv(tmp_path / "x.csv")
    y.to_csv(tmp_path / "y.csv")
    files = [str(tmp_path / name) for name in ("x.csv", "y.csv")]
    options = ["--time", "time", "--event", "event", "--permutations", "19", "--seed", "0"]
    if main(["fit", *files, *options, "--out", str(tmp_path)]) == 0:
        assert 0 < json.loads((tmp_path / "summary.json").read_text())["pvalue"] <= 1
    else:
        assert pd.Series([capsys.readouterr().err]).str.contains(REFUSALS[oddity])[0]
