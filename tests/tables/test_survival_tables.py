import numpy as np
import pandas as pd
import pytest
from lifelines import KaplanMeierFitter
from lifelines.utils import median_survival_times
from scipy.special import logit
from sksurv.metrics import cumulative_dynamic_auc
from sksurv.nonparametric import kaplan_meier_estimator
from sksurv.util import Surv

from hcsnip import InputError, tables
from hcsnip.support.outcome import check_y
from hcsnip.tables.survival import round_times

LIMITS = ["ci_low", "ci_high"]


def observed(own, time):
    known, survival, limits = kaplan_meier_estimator(own["event"], own["time"], conf_type="log-log")
    last = np.flatnonzero(known <= time)[-1]
    return [survival[last], *limits[:, last]]


def test_medians_and_survival_at_chosen_times(patients, y):
    medians = tables.median_survival(patients["cluster"], y).set_index("cluster")
    at = tables.survival_at(patients["cluster"], y, [10, 20.5]).set_index(["cluster", "time"])
    for cluster, own in patients.groupby("cluster"):
        fit = KaplanMeierFitter().fit(own["time"], own["event"])
        limits = median_survival_times(fit.confidence_interval_).to_numpy()[0]
        expected = [len(own), own["event"].sum(), fit.median_survival_time_, *limits]
        assert medians.loc[cluster].tolist() == expected
        for time in (10, 20.5):
            expected = [(own["time"] >= time).sum(), *observed(own, time)]
            np.testing.assert_allclose(at.loc[cluster, time], expected)


def test_no_survival_is_claimed_past_the_follow_up():
    y = pd.DataFrame({"time": [2, 4, 2, 4], "event": [1, 0, 1, 1]})
    table = tables.survival_at(["a", "a", "b", "b"], y, [1, 9])
    np.testing.assert_allclose(table["survival"], [1, np.nan, 1, 0])
    assert table[LIMITS].isna().all(axis=None)


def test_default_times_are_round(y):
    outcome = check_y(y, len(y))
    assert list(round_times(outcome._replace(time=outcome.time * 3), year=12)) == [12, 36, 60]
    assert set(round_times(outcome) % 10) == {0}


def test_auc_is_scikit_survivals(patients, y):
    score, times = patients["score"].round(1), [5, 10, 30]
    outcome = Surv.from_dataframe("event", "time", patients)
    table = tables.time_dependent_auc(score, y, [*times, 999])
    expected = cumulative_dynamic_auc(outcome, outcome, score, times)[0]
    np.testing.assert_allclose(table["auc"], [*expected, np.nan])


def test_without_censoring_the_interval_is_delongs(patients):
    row = tables.time_dependent_auc(
        patients["score"], patients[["time"]].assign(event=1), [10]
    ).iloc[0]
    early, score = (patients["time"] <= 10).to_numpy(), patients["score"].to_numpy()
    wins = (np.sign(score[early, None] - score[~early]) + 1) / 2
    error = np.sqrt(sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1)))
    width = 1.959964 * error / (wins.mean() * (1 - wins.mean()))
    np.testing.assert_allclose(logit(row[LIMITS]), logit(wins.mean()) + np.array([-width, width]))


def test_calibration_groups_by_the_prediction(patients, y):
    predicted = pd.DataFrame({t: np.exp(-t / 100 * np.exp(patients["score"])) for t in (5, 10, 15)})
    table = tables.calibration(predicted, y, [12], n_groups=3)
    thirds = patients.groupby(pd.qcut(predicted[10], 3, labels=False))
    expected = [
        [len(own), predicted[10][own.index].mean(), *observed(own, 12)] for _, own in thirds
    ]
    np.testing.assert_allclose(table[["size", "predicted", "observed", *LIMITS]], expected)
    assert list(tables.calibration(predicted * 0 + 0.5, y, [12])["size"]) == [240]
    with pytest.raises(InputError, match="from 0 to 1"):
        tables.calibration(100 * predicted, y)
