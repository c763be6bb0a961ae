"""Other platforms and panels."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from shared_files import ROOT, shared

import hcsnip as h

pytestmark = pytest.mark.filterwarnings("ignore:X lacks the layers", "ignore:The data look")


@pytest.fixture(scope="module")
def wide():
    return h.datasets.simulate_cohort(400, 400, (1, 4, 16), separation=1.5, random_state=1)


@pytest.fixture(scope="module")
def full(wide):
    return h.SurvivalSnipper().fit(wide.X[:120], wide.y[:120])


@pytest.fixture(scope="module")
def new(wide):
    return wide.X[120:]


def elsewhere(X, size=2.0):
    rng = np.random.default_rng(0)
    return (X + rng.normal(0, size, X.shape[1])) * rng.uniform(1.8, 2.2, X.shape[1]) + 5


def agreement(a, b):
    return np.mean(np.asarray(a) == np.asarray(b))


def reloaded(model, tmp_path):
    model.save(tmp_path / "model.json")
    return h.load_model(tmp_path / "model.json")


@pytest.mark.parametrize("n", [10, 60])
def test_an_adapted_model_agrees_as_it_expects(full, new, n, tmp_path):
    moved = elsewhere(new).sample(frac=0.4, axis=1, random_state=0)
    local = reloaded(reloaded(full, tmp_path).adapt(moved[:n]), tmp_path)
    found = agreement(local.predict(moved[n:]), full.predict(new[n:]))
    assert found > 0.9 and abs(local.expected_agreement_ - found) < 0.08
    assert_frame_equal(local.margins(moved[70:71]), local.margins(moved)[70:71])
    assert full.expected_agreement_ == 1 and len(local.features_) == 160
    with pytest.raises(h.InputError, match="another scale"):
        local.predict(new)


def test_the_score_does_not_shrink_on_a_lopsided_subset(full, new):
    by_signal = new.groupby(np.asarray(full.predict(new))).mean().std().sort_values().index
    fewer = new[by_signal[:200].append(by_signal[200::8])]
    slope = np.polyfit(full.risk_score(new), full.adapt(fewer).risk_score(fewer), 1)[0]
    assert 0.8 < slope < 1.15


def test_adapting_needs_ten_patients_and_two_fifths_of_the_features(full, new):
    for X, message in [(new[:9], "10 or more"), (new.iloc[:, :150], "40%")]:
        with pytest.raises(h.InputError, match=message):
            full.adapt(X)


def test_case_and_ensembl_versions_do_not_block_a_match(wide, new):
    names = pd.Index([f"ENSG{i:011d}" for i in range(400)])
    model = h.SurvivalSnipper().fit(wide.X[:60].set_axis(names + ".3", axis=1), wide.y[:60])
    assert len(model.adapt(new.set_axis(names.str.lower() + ".11", axis=1)).features_) == 400


def test_recentring_is_adapting_to_the_tumours_in_hand(full, new):
    moved = elsewhere(new[:40]).set_axis([f"TCGA-AA-{i:04d}-01" for i in range(40)])
    normals = (moved[:15] + 9).rename(index=lambda name: name[:-2] + "11")
    expected = full.adapt(moved).margins(moved)
    assert_frame_equal(full.margins(pd.concat([moved, normals]), recenter=True)[:40], expected)


@pytest.mark.parametrize("change", [lambda X: X, lambda X: 2 * X + 3, lambda X: elsewhere(X, 1)])
def test_one_subtype_is_not_recentred_into_the_others(full, new, change):
    low = new[np.asarray(full.predict(new)) == 1][:40]
    assert set(full.predict(change(low), recenter=True)) == {1}


def test_the_low_risk_case_stays_low_risk():
    files = shared("cases/profiles.csv"), shared("cases/clinical.csv")
    cohort = h.read_cohort(*files, time="time", event="event")
    low = h.read_profiles(shared("cases/new_all_low_risk.csv"), features=cohort.X.columns)
    model = h.SurvivalSnipper().fit(cohort.X, cohort.y)
    assert (
        set(model.predict(low, recenter=True)) == set(model.predict(low + 3, recenter=True)) == {1}
    )


@pytest.mark.parametrize("n", [1, 5, 280])
def test_a_shift_is_refused_and_a_mix_is_not(full, new, n):
    for signs in (1, np.random.default_rng(0).choice([-1, 1], 400)):
        with pytest.raises(h.InputError, match="another scale.*adapt"):
            full.predict(new[:n] + signs * new.std())
    for label, own in new.groupby(np.asarray(full.predict(new))):
        assert set(full.predict(own[:n])) == {label}


@pytest.mark.parametrize("n", [1, 9, 48])
def test_coverage_is_checked_in_any_batch(full, new, n):
    blanked = new[:n].copy()
    blanked.iloc[0, :284] = np.nan
    for recenter in (False, True)[: 1 + (n > 9)]:
        with pytest.raises(h.InputError, match=f"lacks too many values.*{new.index[0]}"):
            full.predict(blanked, recenter=recenter)


def test_a_panel_needs_and_stores_only_its_features(full, wide, new, tmp_path):
    small = reloaded(reloaded(full, tmp_path).panel(wide.X[:120], 20), tmp_path)
    text, few = (tmp_path / "model.json").read_text(), new[small.features_]
    assert {name for name in new if f'"{name}"' in text} == set(few) and few.shape[1] == 20
    found = agreement(small.predict(few), full.predict(new))
    assert found > 0.9 and abs(small.expected_agreement_ - found) < 0.08
    assert np.corrcoef(small.risk_score(few), full.risk_score(new))[0, 1] > 0.9
    assert small.agreement_by_size_["n_features"].tolist() == [5, 10, 20, 30]
    assert_frame_equal(small.margins(new), small.margins(few))
    local = reloaded(small.adapt(elsewhere(few)[:50]), tmp_path)
    assert agreement(local.predict(elsewhere(few)), full.predict(new)) > 0.85


def test_a_panel_of_unnamed_features_takes_all_or_its_own(wide):
    X = wide.X[:60].to_numpy()
    small = h.SurvivalSnipper().fit(X, wide.y[:60]).panel(X, 8)
    assert np.array_equal(small.predict(X), small.predict(X[:, small.features_]))


def test_a_panel_of_counts_does_not_mind_the_depth(wide):
    rng = np.random.default_rng(0)
    means = 2 ** (wide.X / 2 + rng.uniform(5, 12, 400))
    deep, shallow = (0 * means + rng.poisson(means * depth) for depth in (1, 0.25))
    model = h.SurvivalSnipper().fit(deep[:120], wide.y[:120])
    small = model.panel(deep[:120], 30)
    few = shallow[120:][small.features_]
    assert agreement(small.predict(few), model.predict(deep[120:])) > 0.9
    assert agreement(small.adapt(few).predict(few), model.predict(deep[120:])) > 0.9


def test_layers_and_pooled_studies_are_adapted_and_paneled(wide, tmp_path):
    def layers(X):
        return {"a": X.iloc[:, ::2], "b": X.iloc[:, 1::2], "calls": 1 * (X.iloc[:, :30] > 1)}

    known, new = layers(wide.X[:120]), layers(wide.X[120:])
    known["a"] = pd.concat([known["a"][:60], elsewhere(known["a"][60:]) - 9])
    known["b"] = known["b"][10:]
    model = h.SurvivalSnipper().fit(known, wide.y[:120], batch=np.arange(120) // 60)
    labels, moved = model.predict(new), {"b": elsewhere(new["b"]).iloc[:, :120]}
    local = reloaded(model.adapt(moved), tmp_path)
    assert agreement(local.predict(moved), labels) > 0.9
    assert agreement(local.predict(new | moved), labels) > 0.95
    small = reloaded(model.panel(known, 24), tmp_path)
    few = pd.concat(new, axis=1)[small.features_]
    assert few.shape[1] == 24 and list(small.layer_weights_.index) == small.layers_
    assert_frame_equal(small.margins(few), small.margins(new))
    assert agreement(small.predict(few), labels) > 0.9
    assert agreement(small.predict({"a": new["a"]}), labels) > 0.75


def test_a_selector_is_adapted_and_paneled(trial, tmp_path):
    selector = h.TreatmentSelector().fit(trial.X, trial.y, trial.clinical.arm)
    arms = selector.predict(trial.X)
    local = reloaded(selector.adapt(elsewhere(trial.X)), tmp_path)
    assert agreement(local.predict(elsewhere(trial.X)), arms) > 0.9
    small = reloaded(selector.panel(trial.X, 10), tmp_path)
    assert agreement(small.predict(trial.X[small.features_]), arms) > 0.9


def test_a_model_of_version_1_must_be_fitted_again(new):
    model = h.load_model(ROOT / "tests/estimators/saved/v1_snipper.json")
    for method in (model.adapt, model.panel):
        with pytest.raises(h.InputError, match="fit it again"):
            method(new)
