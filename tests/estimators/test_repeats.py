"""A patient who is in the cohort twice is refused, and strangers with one outcome are not."""

import numpy as np
import pandas as pd
import pytest
from shared_files import shared

from hcsnip import InputError, SurvivalSnipper
from hcsnip.support.outcome import Survival, check_y
from hcsnip.support.repeats import refuse_repeats


def outcomes(rng, n, step=None, hazard=1):
    death, end = rng.exponential(36 / hazard, n), rng.uniform(10, 80, n)
    time = np.minimum(death, end)
    return Survival(np.ceil(time / step) if step else time, death < end)


def with_second_biopsies(rng, X, y, count=10):
    centred = X - X.mean(axis=0)
    again = 0.8 * centred[:count] + 0.6 * X.std(axis=0) * rng.normal(size=(count, X.shape[1]))
    return np.vstack([centred, again]), y.take(np.r_[: len(X), :count])


@pytest.mark.parametrize("step", [None, 1, 12])
@pytest.mark.parametrize("n_features", [50, 3000])
def test_second_biopsies_are_named(step, n_features):
    rng = np.random.default_rng(0)
    X, y = with_second_biopsies(rng, rng.normal(size=(90, n_features)), outcomes(rng, 90, step))
    with pytest.raises(InputError, match="10 pair.* 0 with 90; 1 with 91"):
        refuse_repeats(X, y, None)


def test_one_pair_and_triplets_are_refused_by_the_estimator():
    rng = np.random.default_rng(1)
    for rows in (np.r_[:99, 0], np.repeat(np.arange(20), 3)):
        X = rng.normal(size=(99, 200))[rows] + 0.5 * rng.normal(size=(len(rows), 200))
        y = pd.DataFrame(outcomes(rng, 99).take(rows)._asdict())
        with pytest.raises(InputError, match="duplicates of one patient"):
            SurvivalSnipper().fit(X, y)


def test_exact_twins_among_few_patients():
    rng = np.random.default_rng(2)
    rows = np.r_[:6, 2]
    with pytest.raises(InputError, match="Samples 6 are duplicates"):
        refuse_repeats(rng.normal(size=(6, 30))[rows], outcomes(rng, 6).take(rows), None)


def subtypes(rng, k, n_features):
    group = rng.integers(k, size=120)
    X = rng.normal(size=(120, n_features)) + 3 * rng.normal(size=(k, n_features))[group]
    return X, outcomes(rng, 120, 6, np.geomspace(0.2, 20, k)[group])


STRANGERS = {
    "strong subtypes": lambda rng: subtypes(rng, 3, 200),
    "many small studies": lambda rng: subtypes(rng, 20, 200),
    "few features": lambda rng: subtypes(rng, 3, 12),
    "mutations": lambda rng: (1.0 * (rng.random((200, 80)) < 0.01), outcomes(rng, 200, 12)),
    "whole arms": lambda rng: (
        np.repeat(1.0 * (rng.random((200, 6)) < 0.05), 30, axis=1),
        outcomes(rng, 200, 12),
    ),
}


@pytest.mark.parametrize("kind", STRANGERS)
def test_strangers_who_share_a_rounded_time_pass(kind):
    rng = np.random.default_rng(3)
    for _ in range(20):
        X, y = STRANGERS[kind](rng)
        assert pd.DataFrame(y._asdict()).duplicated().sum() > 50
        refuse_repeats(X - X.mean(axis=0), y, None)


def test_real_expression():
    X = pd.read_csv(shared("cohorts/lung/Harvard.mrna.tsv.xz"), sep="\t", index_col=0).T
    table = pd.read_csv(shared("cohorts/lung/Harvard.clinical.csv"), index_col=0).loc[X.index]
    y = Survival(np.ceil(table["time"].to_numpy() / 6), table["event"].to_numpy() == 1)
    refuse_repeats(X.to_numpy(), y, None)
    with pytest.raises(InputError, match="duplicates of one patient"):
        refuse_repeats(*with_second_biopsies(np.random.default_rng(4), X.to_numpy(), y), None)


@pytest.mark.parametrize("name", ["entry", "start", "Entry_time", "tstart"])
def test_delayed_entry_is_refused(name):
    y = pd.DataFrame({"event": [True, False], "time": [3.0, 4.0], name: [1.0, 0.0]})
    for form in (y, y.to_records(index=False), y[["event", name]].to_records(index=False)):
        with pytest.raises(InputError, match=f"'{name}', but delayed entry"):
            check_y(form, 2)


def test_dates_are_not_times():
    dates = pd.Series(pd.date_range("2020", periods=2))
    for time in (dates, dates.dt.date, dates.dt.tz_localize("UTC"), dates.astype("category")):
        y = pd.DataFrame({"event": [True, False], "time": time})
        for form in (y, y.to_records(index=False)):
            with pytest.raises(InputError, match="holds dates"):
                check_y(form, 2)


def test_many_regions_of_each_tumour():
    rng, rows = np.random.default_rng(5), np.repeat(np.arange(10), 8)
    X = rng.normal(size=(10, 200))[rows] + 0.7 * rng.normal(size=(80, 200))
    with pytest.raises(InputError, match="duplicates of one patient"):
        refuse_repeats(X, outcomes(rng, 10).take(rows), None)


def test_second_biopsies_where_half_share_one_outcome():
    rng = np.random.default_rng(6)
    group, rows = np.arange(90) % 2, np.r_[:90, 0, 2, 4, 1, 3, 5, 7, 9, 11, 13]
    y = Survival(np.where(group, 1.0, 2 + np.arange(90)), np.ones(90, bool))
    X = rng.normal(size=(90, 300))[rows] + 0.5 * rng.normal(size=(100, 300))
    with pytest.raises(InputError, match="10 pair"):
        refuse_repeats(X + 3 * rng.normal(size=(2, 300))[group[rows]], y.take(rows), None)
