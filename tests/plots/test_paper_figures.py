"""Figures match labelled inputs by name, and draw what their tables say."""

import doctest
from importlib import import_module
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from lifelines import KaplanMeierFitter
from scipy.cluster.hierarchy import fcluster, linkage

from hcsnip import plots
from hcsnip.plots.fonts import slim_fonts

pytestmark = pytest.mark.filterwarnings("error")
rng = np.random.default_rng(0)
NAMES = [f"P{i}" for i in range(40)]
X = pd.DataFrame(rng.normal(size=(40, 12)), NAMES).add_prefix("g")
X.loc[NAMES[::2], "g3"] += 9
TREE = linkage(X, "ward")
LABELS = pd.Series(fcluster(TREE, 2, "maxclust"), NAMES)
Y = pd.DataFrame({"time": rng.exponential(size=40), "event": rng.random(40) < 0.7}, NAMES)


def shuffled(data):
    return data.sample(frac=1, random_state=1)


def pixels(figure):
    file = BytesIO()
    figure.savefig(file, format="raw", dpi=30)
    return file.getvalue()


BY_NAME = {
    "kaplan_meier": lambda mix: plots.kaplan_meier(mix(Y)["time"], Y["event"], LABELS),
    "tree's profiles": lambda mix: plots.snipped_tree(TREE, LABELS, mix(X)),
    "tree's labels": lambda mix: plots.snipped_tree(TREE, mix(LABELS), X),
    "violins": lambda mix: plots.entropy_violins(Y["time"], mix(LABELS)),
    "heatmap": lambda mix: plots.marker_heatmap(mix(X), LABELS, tracks=Y[::-1], order=Y["time"]),
}


@pytest.mark.parametrize("draw", BY_NAME.values(), ids=BY_NAME)
def test_the_order_of_labelled_inputs_does_not_matter(draw):
    assert pixels(draw(shuffled)) == pixels(draw(lambda data: data))


def test_curves_and_bands_are_lifelines():
    y = shuffled(Y)
    ax = plots.kaplan_meier(y["time"], y["event"], LABELS, bands=True).axes[0]
    fit = KaplanMeierFitter().fit(*Y[LABELS == 1].T.to_numpy(float))
    time, survival = ax.lines[1].get_data()
    np.testing.assert_allclose(survival, fit.predict(time))
    drawn = ax.collections[0].get_paths()[0].vertices[:, 1]
    limits = fit.confidence_interval_.to_numpy().ravel()
    assert set(drawn.round(9)) == set(limits[(limits > 0) & (limits < 1)].round(9))


def test_the_heatmap_has_a_named_block_for_each_layer():
    layers = pd.concat({"mrna": X, "protein": -X.add_suffix("p")}, axis=1)
    ax = plots.marker_heatmap(layers, LABELS, n_markers=1).axes[0]
    assert {"mrna", "g3", "protein", "g3p"} <= {text.get_text() for text in ax.texts}
    raised = [image.get_array()[0, 0] for image in ax.images[:2]]
    first_is_high = X["g3"][LABELS == 1].mean() > 4
    assert [red > blue for red, _, blue, _ in raised] == [first_is_high, not first_is_high]


def test_slim_fonts_are_embedded_and_then_put_back():
    figure, file = plots.kaplan_meier([1, 2], [1, 1], ["TGF-β", "Müller"]), BytesIO()
    figure.draw_without_rendering()
    with slim_fonts([figure]):
        figure.savefig(file, format="pdf")
    assert b"FontFile2" in file.getvalue()
    assert not any(text.get_fontproperties().get_file() for text in figure.axes[0].texts)


EXAMPLES = [name for name in plots.__all__ if ">>>" in (getattr(plots, name).__doc__ or "")]


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples_run(name):
    call = getattr(plots, name)
    [example] = doctest.DocTestFinder().find(call, globs=vars(import_module(call.__module__)))
    assert not doctest.DocTestRunner().run(example).failed
