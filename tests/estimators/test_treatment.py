from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lifelines import KaplanMeierFitter
from lifelines.utils import restricted_mean_survival_time
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import hcsnip as h
from hcsnip.learning.treatment_means import pseudo_values
from hcsnip.learning.treatment_rule import learn_rule
from hcsnip.support.outcome import Survival


@pytest.mark.parametrize("features", ["variance", "survival"])
def test_each_subtype_gets_its_better_arm(trial, features):
    selector = h.TreatmentSelector(h.SurvivalSnipper(features=features, min_cluster_size=30))
    advice = selector.fit(trial.X, trial.y, trial.clinical.arm[::-1]).recommend(trial.X)
    assert (advice.arm == trial.clinical.subtype.map({1: "A", 2: "B"})).mean() > 0.95
    assert "randomised" in advice.note.iloc[0]
    assert (advice.basis == "subtype").mean() > 0.95 and selector.interaction_pvalue_ < 1e-6
    assert_frame_equal(selector.summary().iloc[selector.groups_].set_axis(trial.X.index), advice)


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


def test_one_arm_better_for_all_is_advised_to_all_and_gains_nothing():
    data = h.datasets.simulate_cohort(200, 60, (1, 9), treatment_ratios=(3, 3), random_state=0)
    selector = h.TreatmentSelector().fit(data.X, data.y, data.clinical.arm)
    table = selector.summary()
    assert set(table.arm) == {"A"} and set(table.basis) == {"overall effect"}
    assert np.isfinite(table.select_dtypes("number")).all(axis=None)
    gain = selector.cross_validate(data.X, data.y, data.clinical.arm, random_state=0)
    assert (gain[["gain", "ci_low", "ci_high", "share_switched"]] == 0).all(axis=None)


def test_arms_drawn_at_random_seldom_give_advice(data):
    arms = np.random.default_rng(0).random((30, 120)) < 0.5
    tables = [h.TreatmentSelector().fit(data.X, data.y, arm).summary() for arm in arms]
    assert sum(set(table.arm) != {"no preference"} for table in tables) <= 4
    assert all(table.hazard_ratio.between(0.2, 5).all() for table in tables)


def test_swapping_the_arms_names_mirrors_the_result(trial):
    first, second = (
        h.TreatmentSelector().fit(trial.X, trial.y, trial.clinical.arm == name) for name in "AB"
    )
    a, b = first.recommend(trial.X), second.recommend(trial.X)
    assert first.interaction_pvalue_ == pytest.approx(second.interaction_pvalue_, rel=1e-3, abs=0)
    assert_allclose(a[["hazard_ratio", "ci_low"]], 1 / b[["hazard_ratio", "ci_high"]], rtol=1e-4)
    assert_allclose(a[["rmst_difference", "rmst_low"]], -b[["rmst_difference", "rmst_high"]])


@pytest.mark.parametrize("settings", [{"n_features": 12}, {"guidance": 0}, {}])
def test_no_outcome_chooses_the_features_or_weights_the_layers(trial, settings):
    X = {"a": trial.X.iloc[:, :30], "b": trial.X.iloc[:, 30:]}
    other = trial.y[::-1].set_axis(trial.y.index)
    real, shuffled = (
        h.TreatmentSelector(h.SurvivalSnipper(**settings)).fit(X, y, trial.clinical.arm).model_
        for y in (trial.y, other)
    )
    points = (model.subtypes[0].space.points(model.summarise(X)[0]) for model in (real, shuffled))
    assert_array_equal(*points)


def test_a_folds_rule_is_blind_to_its_held_out_patients(trial):
    train, given = np.arange(150), (None, trial.X.iloc[:, [-1]], None)
    changed = trial.y.assign(time=np.append(trial.y.time[:150], trial.y.time[150:][::-1]))
    first, second = (
        learn_rule(h.TreatmentSelector()._same_trial(trial.X, y, trial.clinical.arm, *given), train)
        for y in (trial.y, changed)
    )
    assert_array_equal(first.groups.labels, second.groups.labels)
    assert_array_equal(first.log_ratios, second.log_ratios)


def test_layers_with_gaps_and_batches(trial, tmp_path):
    batch, arm = np.arange(200) % 2, trial.clinical.arm
    X = trial.X + 5 * batch[:, None]
    layers = {"a": X.iloc[:, ::2], "b": X.iloc[30:, 1::2]}
    selector = h.TreatmentSelector().fit(layers, trial.y, arm, batch=batch)
    better = trial.clinical.subtype.map({1: "A", 2: "B"})
    assert (selector.summary().arm[selector.groups_].to_numpy() == better).mean() > 0.9
    assert selector.cross_validate(layers, trial.y, arm, batch=batch, random_state=0).ci_low[0] > 0
    with pytest.raises(h.InputError, match="fitted with batch"):
        h.permutation_test(selector, layers, trial.y, arm=arm)
    selector.save(tmp_path / "rule.json")
    loaded, new = h.load_model(tmp_path / "rule.json"), {"a": layers["a"][batch == 0]}
    assert (loaded.predict(new) == better[batch == 0]).mean() > 0.9
    assert_frame_equal(loaded.recommend(new), selector.recommend(new))
    assert_frame_equal(loaded.overall_, selector.overall_)
    assert loaded.interaction_pvalue_ == selector.interaction_pvalue_
    with pytest.raises(h.InputError, match="the trial that the rule was learned from"):
        loaded.validate(layers, trial.y, arm)


def test_covariates_remove_a_confounded_effect(trial):
    rng = np.random.default_rng(1)
    frail = pd.DataFrame({"frail": rng.random(200) < 0.5}, trial.X.index)
    arm = frail.frail ^ (rng.random(200) < 0.2)
    y = pd.DataFrame({"time": rng.exponential(np.where(frail.frail, 1, 8)), "event": True})
    y, options = y.set_axis(trial.X.index), {"arm": arm, "n_permutations": 19, "random_state": 0}
    plain = h.TreatmentSelector().fit(trial.X, y, arm)
    adjusted = h.TreatmentSelector().fit(trial.X, y, arm, covariates=frail)
    assert set(plain.predict(trial.X)) == {False} and (plain.recommend(trial.X).rmst_low > 0).all()
    assert set(adjusted.predict(trial.X)) == {"no preference"}
    assert (adjusted.summary().eval("rmst_low * rmst_high") < 0).all()
    assert h.permutation_test(plain, trial.X, y, **options).pvalue == 0.05
    assert h.permutation_test(adjusted, trial.X, y, covariates=frail, **options).pvalue > 0.05
    with pytest.raises(h.InputError, match="fitted with covariates"):
        adjusted.cross_validate(trial.X, y, arm)
    for name in ("strata", "covariates"):
        with pytest.raises(h.InputError, match="repeats the arm"):
            h.TreatmentSelector().fit(trial.X, y, arm, **{name: arm})


def test_a_rule_of_format_version_1_can_be_validated():
    saved = Path(__file__).parent / "saved"
    selector = h.load_model(saved / "v1_selector.json")
    few = pd.read_csv(saved / "patients.tsv", sep="\t", index_col=0)[selector.feature_names_in_]
    X, arm = pd.concat([few] * 6, ignore_index=True), np.repeat(["A", "B"], 30)
    time = np.random.default_rng(0).uniform(1, 2, 60) + 5 * (selector.predict(X) == arm)
    judged = selector.validate(X, pd.DataFrame({"time": time, "event": True}), arm)
    assert judged.gain_low.iloc[0] > 0 and not hasattr(selector, "interaction_pvalue_")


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
