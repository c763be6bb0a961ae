"""Odd layers, batches and settings through every call: a sound answer, or the cause."""

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import is_valid_linkage

import hcsnip as h
from hcsnip.estimators.parameters import METRICS
from hcsnip.kernels.quality import INDICES

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")

DATA = h.datasets.simulate_cohort(60, 30, separation=1.5, random_state=0)
X, Y, ROW, RNG = DATA.X, DATA.y, np.arange(60), np.random.default_rng(0)
OTHER = pd.DataFrame(RNG.normal(size=(60, 40)), X.index).add_prefix("protein")
MUTATED = pd.DataFrame(RNG.random((60, 25)) < 0.04, X.index).add_prefix("gene").astype(int)
STUDIES, AGE = {"batch": ROW // 20}, {"covariates": RNG.normal(60, 9, 60)}
GAPPY = {"a": X, "b": OTHER[:40]}

ODDITIES = {
    "a batch lacks a layer": (GAPPY, Y, STUDIES),
    "one batch has a layer": ({"a": X, "b": OTHER[:20]}, Y, STUDIES),
    "one batch has a narrow layer": ({"a": X, "b": OTHER.iloc[:20, :4]}, Y, STUDIES | AGE),
    "a batch has a layer for three": ({"a": X, "b": OTHER[:23]}, Y, STUDIES),
    "a batch mostly has its own layer": ({"a": X[:45], "b": OTHER[40:]}, Y, STUDIES),
    "five have a layer": ({"a": X, "b": OTHER[:5]}, Y, AGE | {"strata": ROW % 3}),
    "one patient in common": ({"a": X[:31], "b": OTHER[30:]}, Y, {}),
    "mutations alone": ({"m": MUTATED}, Y, {}),
    "one patient has mutations": ({"a": X, "m": MUTATED.mul(0).add(ROW == 7, axis=0)}, Y, STUDIES),
    "layers of one feature": ({"a": X.iloc[:, :1], "m": MUTATED.iloc[:, :1]}, Y, {}),
    "eight layers": ({f"l{i}": X.iloc[i:, 3 * i : 3 * i + 3] for i in range(8)}, Y, {}),
    "one layer twice": ({"a": X, "b": X}, Y, {}),
    "one event": (GAPPY, Y.assign(event=ROW == 50), STUDIES | AGE),
    "all die at once": (GAPPY, Y.assign(time=0.0, event=True), STUDIES),
    "matched pairs": (GAPPY, Y, AGE | {"strata": ROW // 2}),
    "batches of five": (X, Y, {"batch": ROW // 5}),
    "a constant batch": (X.mul(ROW > 9, axis=0), Y, {"batch": ROW > 9}),
    "a batch lacks features": (X.mask(np.outer(ROW < 20, np.arange(30) < 9)), Y, STUDIES),
    "the batch is a covariate": (X, Y, STUDIES | {"covariates": ROW // 20}),
}


def go_through_every_call(model, X, y, known):
    model.fit(X, y, **known)
    assert is_valid_linkage(model.linkage_) and 1 <= model.design_effect_ <= 2
    assert model.summary()["size"].sum() == 60 and model.curves().survival.between(0, 1).all()
    assert np.isfinite(model.markers(X).effect_size.astype(float)).all()
    assert (np.abs(model.risk_score(X)) < 10).all()
    options = known | {"random_state": 0, "n_jobs": 1}
    folds = model.cross_validate(
        X, y, cv="batch" if "batch" in known else 2, n_repeats=1, **options
    )
    assert (folds.risk_groups.score.abs() < 10).all() and folds.survival.notna().all(axis=None)
    assert model.stability(X, y, n_resamples=1, **options).per_cluster.stability.between(0, 1).all()
    assert 0 < h.permutation_test(model, X, y, n_permutations=1, **options).pvalue <= 1


@pytest.mark.parametrize("oddity", ODDITIES)
def test_odd_layers_and_batches(oddity):
    go_through_every_call(h.SurvivalSnipper(), *ODDITIES[oddity])


@pytest.mark.parametrize(
    "oddity", ["one batch has a layer", "a batch lacks features", "five have a layer", "one event"]
)
def test_odd_layers_and_batches_with_a_screen(oddity):
    go_through_every_call(h.SurvivalSnipper(guidance=0), *ODDITIES[oddity])


CANNOT_BE_CARRIED = {
    "five have a layer": "10 or more; Layer 'b' has 5",
    "one patient in common": "have no layer",
    "layers of one feature": "only 2 that can be used",
}


@pytest.mark.parametrize("oddity", ODDITIES)
def test_odd_models_are_saved_adapted_and_made_small(oddity, tmp_path):
    X, y, known = ODDITIES[oddity]
    model = h.SurvivalSnipper().fit(X, y, **known)
    if oddity in CANNOT_BE_CARRIED:
        with pytest.raises(h.InputError, match=CANNOT_BE_CARRIED[oddity]):
            model.adapt(X).panel(X, 6).predict(X)
        return
    for carried in model, model.adapt(X), model.panel(X, 6):
        carried.save(tmp_path / "model.json")
        found = h.load_model(tmp_path / "model.json").margins(X)
        pd.testing.assert_frame_equal(found, carried.margins(X))
        assert (found.risk_score.abs() < 10).all()


@pytest.mark.parametrize(
    "settings",
    [
        {"features": "sparse", "random_state": 0},
        {"features": "variance", "linkage": "single"},
        {"min_cluster_size": 1, "linkage": "median"},
        {"min_cluster_size": 100},
        {"n_clusters": 20, "min_cluster_size": 2},
        {"n_features": 1, "metric": "euclidean"},
        {"n_features": 1000, "guidance": 100},
        {"quality": lambda labels, apart: -apart[labels[:, None] == labels].mean()},
    ],
)
def test_odd_settings(settings):
    go_through_every_call(h.SurvivalSnipper(**settings), GAPPY, Y, {})


@pytest.mark.parametrize(
    "settings", [{"metric": name} for name in METRICS] + [{"quality": name} for name in INDICES]
)
def test_every_metric_and_quality_finds_clear_subtypes(settings):
    data = h.datasets.simulate_cohort(45, 60, (1, 9, 81), separation=4, random_state=0)
    labels = h.SurvivalSnipper(n_clusters=3, **settings).fit(data.X, data.y).labels_
    assert np.mean(labels == data.clinical.subtype) > 0.9


def test_too_many_patients_are_refused_before_any_work(monkeypatch):
    monkeypatch.setattr("hcsnip.estimators.training.prepare_cohort", None)
    values, y = np.zeros((20_001, 3)), pd.DataFrame({"time": np.ones(20_001), "event": True})
    with pytest.raises(h.InputError, match="exceed the limit of 20,000"):
        h.SurvivalSnipper().fit({"a": values, "b": values}, y, batch=np.arange(20_001) % 2)
