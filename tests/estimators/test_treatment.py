import numpy as np
import pytest
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.utils import restricted_mean_survival_time
from numpy.testing import assert_allclose, assert_array_equal

import hcsnip as h
from hcsnip.learning.treatment_gain import pseudo_values
from hcsnip.support.outcome import Survival


@pytest.mark.parametrize("features", ["variance", "survival"])
def test_each_subtype_gets_its_better_arm(trial, features):
    selector = h.TreatmentSelector(h.SurvivalSnipper(features=features, min_cluster_size=30))
    advice = selector.fit(trial.X, trial.y, trial.clinical.arm[::-1]).recommend(trial.X)
    assert (advice.arm == trial.clinical.subtype.map({1: "A", 2: "B"})).mean() > 0.95
    assert "randomised" in advice.note.iloc[0]
    alike = advice.hazard_ratio == advice.hazard_ratio.iloc[0]
    fit = CoxPHFitter().fit(trial.clinical[alike], "time", "event", formula="arm")
    expected = fit.summary[["exp(coef)", "exp(coef) upper 95%", "exp(coef) lower 95%"]].iloc[0]
    assert_allclose(advice[["hazard_ratio", "ci_low", "ci_high"]].iloc[0], 1 / expected, rtol=1e-3)


def test_a_real_interaction_is_significant_and_gains(trial):
    selector, arm = h.TreatmentSelector(), trial.clinical.arm
    test = h.permutation_test(
        selector, trial.X, trial.y, arm=arm, n_permutations=39, random_state=0
    )
    assert test.pvalue == 1 / 40 and "not that subtypes should guide" in repr(test)
    assert (
        h.permutation_test(selector, trial.X, trial.y, arm=arm, strata=arm, n_permutations=5).pvalue
        == 1
    )
    assert selector.cross_validate(trial.X, trial.y, arm, random_state=0).ci_low[0] > 0


def test_one_arm_better_for_all_gains_nothing():
    data = h.datasets.simulate_cohort(200, 60, (1, 2), treatment_ratios=(4, 4), random_state=0)
    gain = h.TreatmentSelector().cross_validate(data.X, data.y, data.clinical.arm, random_state=0)
    assert gain.ci_low[0] <= 0 <= gain.ci_high[0]


def test_no_preference_exactly_where_the_interval_covers_one(data):
    table = h.TreatmentSelector().fit(data.X, data.y, np.arange(120) % 2).recommend(data.X)
    assert_array_equal(table.arm == "no preference", (table.ci_low <= 1) & (table.ci_high >= 1))
    assert (table.arm == "no preference").mean() > 0.6


def test_pseudo_values(data):
    time, event = np.array(data.y.time).round(), np.array(data.y.event)

    def area(weights):
        return restricted_mean_survival_time(
            KaplanMeierFitter().fit(time, event, weights=weights), 40
        )

    values = pseudo_values(Survival(time, event), 40)
    assert values.mean() == pytest.approx(area(np.ones(120)))
    for i in range(4):
        slope = (area(1e5 + np.eye(120)[i]) - values.mean()) * 1e5
        assert values[i] == pytest.approx(values.mean() + 120 * slope, abs=1e-2)
    assert_allclose(
        pseudo_values(Survival(time, event | True), 40), np.minimum(time, 40), atol=1e-9
    )


def test_bad_arms(trial):
    for arm, message in [
        (np.arange(200) % 3, "exactly 2 values; it has 3"),
        (trial.y.event, "0 events"),
        (None, "arm needs"),
    ]:
        with pytest.raises(h.InputError, match=message):
            h.TreatmentSelector().fit(trial.X, trial.y, arm)
