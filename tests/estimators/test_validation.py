"""`validate`: its numbers, and who may take part."""

import pickle

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from scipy.stats import chi2
from sksurv.metrics import concordance_index_censored

import hcsnip as h


@pytest.fixture(scope="module")
def cohort():
    return h.datasets.simulate_cohort(200, 400, (1, 2, 4), separation=1, random_state=2)


@pytest.fixture(scope="module")
def fitted(cohort):
    return h.SurvivalSnipper().fit(cohort.X[:80], cohort.y[:80])


def renamed(*tables, names=None):
    names = [f"other-cohort-{i}" for i in range(len(tables[0]))] if names is None else names
    return [table.set_axis(names) for table in tables]


def test_the_columns_agree_with_other_libraries(fitted, cohort):
    X, y = cohort.X[80:], cohort.y[80:]
    table, labels = fitted.validate(X, y), np.asarray(fitted.predict(X))
    for name, risk in [
        ("c_index", fitted.predict_risk(X)),
        ("score_c_index", fitted.risk_score(X)),
    ]:
        expected = concordance_index_censored(y.event.astype(bool), y.time, np.asarray(risk))[0]
        assert table[name][1] == pytest.approx(expected)
        assert table[f"{name}_low"][1] < expected < table[f"{name}_high"][1]
    assert np.allclose(table.share, np.bincount(labels)[1:] / 120)
    assert np.allclose(table.training_share, np.bincount(fitted.labels_)[1:] / 80)
    nearest = (np.corrcoef(X - cohort.X[:80].mean()) - 2 * np.eye(120)).argmax(axis=1)
    in_group = pd.Series(labels[nearest] == labels).groupby(labels).mean()
    assert np.allclose(table.in_group_proportion, in_group, atol=0.08)
    assert table.overlap_checked[1] == "names and profiles"


def test_covariates_adjust_the_ratios_and_the_test(fitted, cohort):
    X, y = cohort.X[80:], cohort.y[80:]
    late = 1 * (y.time.rank(pct=True) + np.random.default_rng(0).normal(0, 0.4, 120) < 0.5)
    site = np.arange(120) % 2
    table = fitted.validate(X, y, covariates=late.to_frame("late"), strata=site)
    members = pd.get_dummies(np.asarray(fitted.predict(X))).set_axis(X.index).add_prefix("k")

    def cox(columns):
        data = y.assign(late=late, site=site).join(members[list(columns)])
        return CoxPHFitter().fit(data, "time", "event", strata="site")

    for cluster, column in enumerate(members, 1):
        expected = cox([column]).summary.loc[column].filter(like="exp(coef)")
        found = table.loc[cluster, ["hazard_ratio", "ci_low", "ci_high"]]
        assert np.allclose(found.to_numpy(float), expected, rtol=5e-3)
    gain = cox(members.columns[1:]).log_likelihood_ - cox([]).log_likelihood_
    assert table.pvalue[1] == pytest.approx(chi2.sf(2 * gain, len(table) - 1), rel=1e-2)
    assert "adjusted for late" in table.note[1]


def test_each_batch_is_adapted_and_compared_within_itself(fitted, cohort):
    X, y, study = cohort.X[80:], cohort.y[80:], np.arange(120) // 60
    moved = X + np.outer(study, np.random.default_rng(0).normal(0, 2, 400))
    table = fitted.validate(moved, y.assign(time=y.time * (1 + 9 * study)), batch=study)
    assert table.c_index[1] == pytest.approx(
        fitted.validate(X, y, strata=study).c_index[1], abs=0.02
    )


def test_training_patients_are_refused_by_profile(fitted, cohort):
    X, y = renamed(cohort.X[79:].round(1).iloc[::-1, ::-1], cohort.y[79:][::-1])
    unpickled = pickle.loads(pickle.dumps(fitted))
    assert unpickled.check_overlap(X, y) == "names"
    with pytest.raises(h.InputError, match="By their names"):
        unpickled.validate(cohort.X[60:], cohort.y[60:])
    small, moved = fitted.panel(cohort.X[:80], 15), 2 * X.iloc[:, ::2] + 5
    for model, profiles in [
        (fitted, X),
        (small, X[small.features_]),
        (fitted.adapt(moved), moved),
    ]:
        with pytest.raises(h.InputError, match="1 of these patients are training.*cohort-120"):
            model.validate(profiles, y)
        assert model.validate(profiles[:-1], y[:-1])["size"].sum() == 120
    assert fitted.score(cohort.X[:80], cohort.y[:80]) > 0.5


@pytest.mark.parametrize("pattern", ["{}", "P{:03d}", "TCGA-AB-{:04d}-01"])
def test_shared_names_count_unless_they_are_generic(cohort, pattern):
    names = [pattern.format(i) for i in range(80)]
    X, y = renamed(cohort.X[:80], cohort.y[:80], names=names)
    others, outcomes = renamed(cohort.X[80:160], cohort.y[80:160], names=names)
    model = h.SurvivalSnipper().fit(X, y)
    with pytest.raises(h.InputError, match="training patients"):
        model.validate(others, y)
    if pattern.startswith("TCGA"):
        with pytest.raises(h.InputError, match="By their names"):
            model.validate(others, outcomes)
    else:
        assert model.validate(others, outcomes)["size"].sum() == 80


def test_a_loaded_model_is_told_who_trained_it(fitted, cohort, tmp_path):
    fitted.save(tmp_path / "model.json")
    loaded, record = h.load_model(tmp_path / "model.json"), fitted.fingerprints(cohort.X[:80])
    new, mixed = cohort.X[80:], cohort.X[75:]
    assert loaded.check_overlap(mixed) == "not checked"
    assert loaded.check_overlap(new, training=record.index) == "names"
    assert loaded.check_overlap(new, training=record) == "names and profiles"
    assert loaded.panel(cohort.X[:80], 40).check_overlap(new, training=record) == "names"
    for X, known in [(mixed, list(record.index)), (renamed(mixed.round(2))[0], record)]:
        with pytest.raises(h.InputError, match="5 of these patients"):
            loaded.check_overlap(X, training=known)


def test_a_model_whose_test_found_nothing_says_so(fitted, cohort, tmp_path):
    fitted.save(tmp_path / "model.json", test=0.4)
    loaded = h.load_model(tmp_path / "model.json")
    assert fitted.test_pvalue_ is None and loaded.adapt(cohort.X).test_pvalue_ == 0.4
    with pytest.warns(UserWarning, match="own test found no evidence"):
        loaded.predict(cohort.X)
    assert loaded.fit(cohort.X[:40], cohort.y[:40]).test_pvalue_ is None
