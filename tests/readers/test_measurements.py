"""Only measurements reach the matrix, whatever the other numbers are called."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

from hcsnip import InputError
from hcsnip.readers import read_cohort, read_profiles

SAMPLES = [f"P{i}" for i in range(20)]
CLINICAL = pd.DataFrame({"id": SAMPLES, "time": range(1, 21), "event": [0, 1] * 10})


def frame(values):
    return pd.DataFrame(values, SAMPLES).add_prefix("G")


def cohort_of(X):
    return read_cohort(X, CLINICAL, time="time", event="event")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("turn", [pd.DataFrame.copy, pd.DataFrame.transpose])
@pytest.mark.parametrize(
    "extra",
    [
        lambda X: {"Gütemaß": X["G0"] / 2, "Fehler": 1 - X["G1"] / 3},
        lambda X: {"Summe": X.sum(axis=1)},
        lambda X: {"Nr": np.arange(1, 21)[::-1]},
        lambda X: {"__index_level_0__": np.arange(20) * 3},
        lambda X: {"adj.P.Val": X["G0"], "Absolute score (sig.score)": 9 * X["G1"]},
    ],
)
def test_numbers_beside_fractions_are_set_aside(rng, extra, turn):
    X = frame(rng.dirichlet(np.ones(12), 20))
    added = extra(X)
    cohort = cohort_of(turn(X.assign(**added)))
    np.testing.assert_array_equal(cohort.X, X)
    assert all(name in str(cohort) for name in added)


def test_fractions_with_a_gap_and_their_fit_first(rng):
    X = frame(100 * rng.dirichlet(np.ones(12), 20))
    X.iloc[0, 3] = np.nan
    np.testing.assert_array_equal(
        cohort_of(X.assign(fit=rng.random(20)).iloc[:, ::-1]).X, X.iloc[:, ::-1]
    )


@pytest.mark.parametrize("summary", ["sum", "mean"])
def test_a_summary_under_any_title(rng, summary):
    X = frame(rng.normal(8, 1, (20, 12)).round(2))
    assert cohort_of(X.assign(Alle=X.agg(summary, axis=1).round(3))).X.shape == (20, 12)


@pytest.mark.parametrize("seed", range(5))
def test_true_measurements_all_stay(seed):
    rng = np.random.default_rng(seed)
    for values in (
        rng.normal(size=(20, 20)),
        rng.lognormal(3, 3, (20, 8)).round(),
        rng.dirichlet(np.ones(9), 20),
        rng.random((20, 6)).argsort(axis=0),
        rng.random((20, 20)) < 0.05,
        rng.integers(-2, 3, (20, 6)),
    ):
        with warnings.catch_warnings(action="error"):
            np.testing.assert_array_equal(read_profiles(frame(values), samples=SAMPLES), values)


@pytest.mark.parametrize("floor", [0, -9.966])
def test_a_failed_assay_is_left_out(rng, floor):
    X = frame(rng.poisson(20, (20, 30)).astype(float))
    X.loc["P3"] = floor
    assert list(cohort_of(X).excluded["sample"]) == ["P3"]
    with pytest.warns(UserWarning, match="'P3' left out"):
        assert len(read_profiles(X)) == 19


def test_a_patient_without_changes_stays(rng):
    mutated = rng.random((20, 200)) < 0.03
    for values in (mutated, rng.integers(-2, 3, (20, 200)), mutated * rng.random((20, 200))):
        X = frame(values.astype(float))
        X.loc["P3"] = 0
        assert len(cohort_of(X).X) == len(read_profiles(X)) == 20
        assert len(read_profiles(X.loc[["P3"]])) == 1


def test_a_diploid_patient_stays(rng):
    X = frame(np.where(rng.random((20, 200)) < 0.5, 2, rng.integers(0, 30, (20, 200))))
    X.loc["P3"] = 2
    assert len(cohort_of(X).X) == 20


def test_distances_are_refused(rng):
    values = rng.normal(size=(20, 30))
    distances = pd.DataFrame(squareform(pdist(values)), SAMPLES, SAMPLES)
    for table in (
        distances,
        distances.iloc[:9, ::-1],
        distances.where(np.tri(20, dtype=bool)),
        frame(distances.to_numpy()),
        frame(np.corrcoef(values)),
        pd.DataFrame(values @ values.T, SAMPLES, SAMPLES),
    ):
        with pytest.raises(InputError, match="distances or correlations"):
            cohort_of(table)


@pytest.mark.parametrize("date", ["1-Mar", "Mar-01", "01. Mrz", "3/1/2020", "01.03.20", "43891"])
def test_genes_that_became_one_date_stay_apart(rng, date):
    names = [date, "TP53", "5-HTP", date, "TP53", "SEPT2", "DEC1"]
    X = frame(rng.normal(size=(20, 7))).set_axis(names, axis=1)
    cohort = cohort_of(X.T)
    assert list(cohort.X) == [f"{date} (1)", "TP53", "5-HTP", f"{date} (2)", *names[4:]]
    assert "2 feature name(s) look like dates" in str(cohort)
