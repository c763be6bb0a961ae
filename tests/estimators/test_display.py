"""What a notebook shows of a model and its results."""

from pathlib import Path

import numpy as np
import pytest
from lifelines import KaplanMeierFitter
from numpy.testing import assert_allclose

import hcsnip as h


def steps(figure):
    lines = figure.axes[0].lines
    return [line.get_data() for line in lines if line.get_drawstyle() == "steps-post"]


def test_a_fitted_model_draws_the_observed_curves(model, data):
    drawn, y = steps(model.plot()), data.y[:90]
    assert len(drawn) == model.n_clusters_
    for cluster, (time, survival) in enumerate(drawn, 1):
        own = y[np.asarray(model.held_out_labels_) == cluster]
        assert_allclose(survival, KaplanMeierFitter().fit(own.time, own.event).predict(time))
    assert model.plot("tree").axes[-1].get_xlabel() == "90 samples"
    with pytest.raises(h.InputError, match="kind"):
        model.plot("heatmap")


def test_a_loaded_model_draws_the_expected_curves(model, tmp_path):
    model.save(tmp_path / "model.json")
    loaded = h.load_model(tmp_path / "model.json")
    for figure in loaded.plot(), model.plot("expected"):
        assert figure.axes[0].get_title("left") == "Expected in new patients"
        for (_, curve), drawn in zip(model.curves().groupby("cluster"), steps(figure), strict=True):
            assert_allclose(np.transpose(drawn)[1:], curve[["time", "survival"]])
    with pytest.raises(h.InputError, match="training patients"):
        loaded.plot("tree")
    old = h.load_model(Path(__file__).parent / "saved/v1_snipper.json")
    assert "optimistic" in old.plot().axes[0].get_title("left")


def test_results_display_as_tables(model, data):
    given, seed = (data.X[:90], data.y[:90]), {"random_state": 0}
    test = h.permutation_test(model, *given, n_permutations=19, **seed)
    folds = model.cross_validate(*given, n_repeats=1, **seed)
    steady = model.stability(*given, n_resamples=2, **seed)
    for result, words in (test, "0.05"), (folds, "c_index"), (steady, "stability"):
        assert "<table" in result._repr_html_() and words in result._repr_html_()
