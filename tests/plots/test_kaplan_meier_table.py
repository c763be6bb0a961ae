import numpy as np
import pandas as pd
import pytest
from sksurv.nonparametric import kaplan_meier_estimator

from hcsnip import InputError
from hcsnip.method.kaplan_meier import kaplan_meier_table


def test_tied_deaths_and_a_censoring_at_a_death():
    table = kaplan_meier_table([0, 2, 2, 2, 5, 7], [1, 1, 1, 0, 0, 1], [1] * 6)
    assert list(table) == ["time", "cluster", "at_risk", "events", "survival", "variance"]
    assert table["time"].tolist() == [0, 2, 5, 7]
    assert table["at_risk"].tolist() == [6, 5, 2, 1]
    assert table["events"].tolist() == [1, 2, 0, 1]
    np.testing.assert_allclose(table["survival"], [5 / 6, 1 / 2, 1 / 2, 0])
    at_two = (1 / (6 * 5) + 2 / (5 * 3)) / 4
    np.testing.assert_allclose(table["variance"], [(5 / 6) ** 2 / 30, at_two, at_two, 0])


def test_a_cluster_without_events_stays_at_one():
    table = kaplan_meier_table([1, 2, 3, 4], [0, 0, 1, 1], [2, 2, 1, 1])
    censored = table[table["cluster"] == 2]
    assert censored[["survival", "variance", "events"]].to_numpy().tolist() == [[1, 0, 0]] * 2


@pytest.mark.parametrize("scale", [1, 1e-12, 1e12])
def test_curves_agree_with_scikit_survival(scale):
    rng = np.random.default_rng(0)
    time, event = rng.integers(15, size=90) * scale, rng.random(90) < 0.6
    groups = rng.integers(1, 4, 90)
    for cluster, curve in kaplan_meier_table(time, event, groups).groupby("cluster"):
        own = groups == cluster
        expected = kaplan_meier_estimator(event[own], time[own])
        np.testing.assert_allclose(curve[["time", "survival"]].T, expected)


def test_series_are_matched_by_name_and_categories_keep_their_order():
    time = pd.Series([1.0, 2.0, 3.0], list("abc"))
    risk = pd.Categorical(["low", "high", "high"], ["low", "middle", "high"], ordered=True)
    table = kaplan_meier_table(time, [1, 1, 1], pd.Series(risk, list("cba")))
    assert table["cluster"].tolist() == ["low", "high", "high"]
    assert table["time"].tolist() == [3, 1, 2]


def test_bad_input_is_named():
    with pytest.raises(InputError, match="groups has 1 entries"):
        kaplan_meier_table([1, 2], [1, 0], [1])
    with pytest.raises(InputError, match="at least one patient"):
        kaplan_meier_table([], [], [])
