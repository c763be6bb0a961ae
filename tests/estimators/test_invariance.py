"""What must not change a result: order, repetition, covariates, and a patient's own outcome."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from shared_files import shared

import hcsnip as h
from hcsnip.estimators.training import check_training
from hcsnip.learning.fold import prepare_fold
from hcsnip.learning.guide import place_patients
from hcsnip.learning.outcome import outcome_of


def drawn_cohort(seed, n=70):
    """Profiles with gaps, outcomes with ties, and by turns strata, covariates, batches, layers."""
    rng = np.random.default_rng(seed)
    data = h.datasets.simulate_cohort(n, [20, 240][seed % 2], separation=0.6, random_state=seed)
    X, y = data.X.mask(rng.random(data.X.shape) < 0.02), data.y.assign(time=data.y.time // 3)
    extras = {"strata": rng.integers(2, size=n), "covariates": rng.normal(size=n)}
    extras["batch"] = rng.integers(3, size=n)
    known = {k: pd.Series(v, X.index) for i, (k, v) in enumerate(extras.items()) if seed % 4 > i}
    if seed % 3 == 2:
        X = pd.concat({"a": X.iloc[:, ::2], "b": X.iloc[10:, 1::2]}, axis=1)
    return X, y, known


@pytest.mark.parametrize(
    ("seed", "n", "settings"),
    [(seed, 70, {}) for seed in range(8)]
    + [(1, 420, {}), (2, 300, {}), (1, 70, {"guidance": 0}), (2, 70, {"features": "all"})],
)
def test_a_fit_does_not_depend_on_the_order_of_patients_features_or_layers(seed, n, settings):
    X, y, known = drawn_cohort(seed, n)
    shuffled = X.sample(frac=1, random_state=0).iloc[:, ::-1]
    first, again, other = (
        h.SurvivalSnipper(**settings).fit(own, y, **known) for own in (X, X, shuffled)
    )
    assert_array_equal(first.risk_score(X), again.risk_score(X))
    assert_array_equal(first.linkage_, again.linkage_)
    for name in "labels_", "held_out_labels_":
        assert_array_equal(
            pd.Series(getattr(other, name), shuffled.index)[X.index], getattr(first, name)
        )
    pd.testing.assert_frame_equal(first.summary(), other.summary())
    assert_allclose(first.margins(X), other.margins(X), atol=1e-6)
    tests = [
        h.permutation_test(first, own, y, **known, n_permutations=1, random_state=i)
        for i, own in enumerate([X, shuffled])
    ]
    assert tests[0].statistic == pytest.approx(tests[1].statistic)


@pytest.mark.parametrize("seed", [0, 1, 3, 6, 7])
def test_a_patients_own_outcome_does_not_move_their_guide_or_score(seed):
    X, y, known = drawn_cohort(seed)
    prepared, settings = check_training(h.SurvivalSnipper(), X, y, **known)
    everyone = np.arange(70)
    outcome = outcome_of(prepared.cohort.patients, everyone)
    fold = prepare_fold(prepared.cohort, settings, everyone, everyone[:0], outcome)
    before, after = (
        place_patients(fold, outcome.excess + change * (everyone == 30), 1.2) for change in (0, 2)
    )
    for name in "guide", "score":
        moved = np.abs(getattr(after, name) - getattr(before, name))
        assert moved[30] < 1e-9 < np.median(moved)


def test_a_subtype_ignores_the_covariates_but_survival_does_not(blurred):
    stage = pd.Series(np.where(np.arange(90) % 3, "I", "IV"), blurred.X.index, name="stage")
    y = blurred.y.assign(time=blurred.y.time / np.where(stage == "IV", 8, 1))
    model = h.SurvivalSnipper().fit(blurred.X, y, covariates=stage)
    early, late = (pd.Series(own, stage.index, name="stage") for own in ("I", "IV"))
    for given in early, late:
        assert model.margins(blurred.X, covariates=given).equals(model.margins(blurred.X))
    curves = [model.predict_survival_function(blurred.X, True, covariates=s) for s in (early, late)]
    assert (curves[0][:, 1:] > curves[1][:, 1:]).all()


def drawn_curves(y, labels):
    drawn = h.plots.kaplan_meier(y["time"], y["event"], labels)
    return [line.get_xydata().tolist() for line in drawn.figure.axes[0].lines]


def test_labels_keep_their_patients_when_the_outcomes_are_in_another_order(blurred):
    X, y = blurred.X, blurred.y
    shuffled = y.sample(frac=1, random_state=0)
    model = h.SurvivalSnipper().fit(X, shuffled)
    for labels in model.labels_, model.held_out_labels_, model.predict(X):
        expected = drawn_curves(y, np.array(labels))
        assert (
            drawn_curves(shuffled, labels) == expected != drawn_curves(shuffled, np.array(labels))
        )


def test_a_clinical_file_in_another_order_gives_the_same_curves():
    X = pd.read_csv(shared("cases/profiles.csv"), index_col=0)
    curves = []
    for name in "clinical", "clinical_other_order":
        y = pd.read_csv(shared(f"cases/{name}.csv"), index_col=0)
        curves.append(drawn_curves(y, h.SurvivalSnipper().fit(X, y).labels_))
    assert curves[0] == curves[1]
