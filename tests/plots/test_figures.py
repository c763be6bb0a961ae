from io import BytesIO

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import linkage

from hcsnip import InputError, plots
from hcsnip.kernels.tree import cut_into
from hcsnip.plots.style import as_text

pytestmark = pytest.mark.filterwarnings("error")
NOT_A_FORMULA = r"$\nosuch$"
NAN, INF = np.nan, np.inf


def saved(figure, kind="svg"):
    file = BytesIO()
    figure.savefig(file, format=kind)
    return file.getvalue()


def texts(figure):
    figure.draw_without_rendering()
    return [text.get_text() for text in figure.findobj(matplotlib.text.Text) if text.get_visible()]


def ratio_table(rows, index):
    return pd.DataFrame(rows, index, ["hazard_ratio", "ci_low", "ci_high"])


ON_AXES = {
    "kaplan_meier": lambda **ax: plots.kaplan_meier(
        [0, 0], [0, 1], [NOT_A_FORMULA, "_b"], title=NOT_A_FORMULA, time_label=NOT_A_FORMULA, **ax
    ),
    "candidate_scores": lambda **ax: plots.candidate_scores(
        [-INF], [NAN], 0, survival_label=NOT_A_FORMULA, quality_label=NOT_A_FORMULA, **ax
    ),
    "permutation_null": lambda **ax: plots.permutation_null(
        [0.3, 0.1 + 0.2, NAN], INF, pvalue=0.25, label=NOT_A_FORMULA, **ax
    ),
    "hazard_ratios": lambda **ax: plots.hazard_ratios(
        ratio_table([[1e-300, 0, 1e300]], [NOT_A_FORMULA]), **ax
    ),
    "stability": lambda **ax: plots.stability(
        pd.DataFrame({"cluster": [NOT_A_FORMULA, "b"], "stability": [1, NAN]}), **ax
    ),
    "entropy_violins": lambda **ax: plots.entropy_violins(
        [3, NAN, 4, 5], [1, 2, 3, 3], names=[NOT_A_FORMULA] * 3, ylabel=NOT_A_FORMULA, **ax
    ),
    "rank_density": lambda **ax: plots.rank_density([NAN], **ax),
    "risk_ratio_density": lambda **ax: plots.risk_ratio_density([3, 3, NAN], **ax),
}


@pytest.mark.parametrize("draw", ON_AXES.values(), ids=ON_AXES)
def test_degenerate_input_draws_on_new_or_given_axes_and_changes_no_setting(draw):
    import matplotlib.pyplot as plt

    settings, open_figures = matplotlib.rcParams.copy(), plt.get_fignums()
    own = draw()
    assert saved(own, "pdf").startswith(b"%PDF")
    assert all(own.bbox_inches.padded(0.02).contains(*at) for at in own.get_tightbbox().corners())
    figure = Figure()
    ax = figure.add_subplot()
    assert draw(ax=ax) is figure
    assert ax.get_xlabel()
    assert dict.items(matplotlib.rcParams) == dict.items(settings)
    assert plt.get_fignums() == open_figures


def test_a_notebook_can_show_a_figure():
    assert plots.rank_density([0.5])._repr_png_().startswith(b"\x89PNG")


def test_text_is_escaped_and_shortened_in_the_middle():
    assert as_text("a$b$\x07") == r"a\$b\$ "
    assert as_text("TCGA-AB-2803-03", 9) == "TCGA…3-03"


def test_a_cluster_keeps_its_colour_when_others_are_absent():
    assert len({plots.cluster_color(number) for number in range(1, 61)}) == 60
    ax = plots.kaplan_meier([1, 2], [1, 1], [2, 13]).axes[0]
    drawn = [line.get_color() for line in ax.get_legend().get_lines()]
    assert drawn == [plots.cluster_color(2), plots.cluster_color(13)]


def test_the_table_counts_a_patient_at_risk_at_their_own_time():
    rng = np.random.default_rng(0)
    time, groups = rng.integers(8, size=60) / 10, rng.integers(1, 3, 60)
    ax = plots.kaplan_meier(time, (groups == 2) & (time < 0.5), groups).axes[0]
    shown = [int(cell.get_text()) for cell in ax.texts if cell.get_text().isdigit()]
    ticks = [float(label.get_text()) for label in ax.get_xticklabels()]
    assert 0.3 in ticks
    assert shown == [np.sum(time[groups == g] >= tick) for g in (1, 2) for tick in ticks]


def test_the_heatmap_and_names_follow_the_leaves():
    rng = np.random.default_rng(0)
    profiles = pd.DataFrame(
        rng.normal(size=(20, 3)), [f"${i}$" for i in range(20)], ["a", "b", NOT_A_FORMULA]
    )
    tree = linkage(profiles, "ward")
    labels = pd.Series(cut_into(tree, 3) + 1, profiles.index)
    figure = plots.snipped_tree(tree, labels[::-1], profiles)
    branches, bar, heatmap = figure.axes
    samples, features = (
        [label.get_text().replace(r"\$", "$") for label in axis.get_ticklabels()]
        for axis in (heatmap.xaxis, heatmap.yaxis)
    )
    scores = (profiles - profiles.mean()) / profiles.std(ddof=0)
    np.testing.assert_allclose(heatmap.images[0].get_array(), scores.loc[samples, features].T)
    runs = [to_hex(color).upper() for color in bar.collections[0].get_facecolors()]
    assert runs == [plots.cluster_color(label) for label in labels[samples].unique()]
    assert len(branches.lines[-1].get_xdata()) == 3
    assert "20 samples" in texts(figure)


def test_a_large_tree_with_gaps_and_constant_features_makes_a_small_file():
    rng = np.random.default_rng(0)
    profiles = rng.normal(size=(1500, 300))
    tree = linkage(profiles[:, :2], "ward")
    profiles[:, 2], profiles[:, 3], profiles[:700, 4] = 0.1, NAN, NAN
    figure = plots.snipped_tree(tree, cut_into(tree, 14) + 1, profiles)
    assert figure.axes[2].get_ylabel() == "200 most variable of 300 features"
    assert len(saved(figure)) < 1_500_000


def test_two_identical_samples_in_one_cluster_draw():
    figure = plots.snipped_tree([[0, 1, 0, 2]], [1, 1], [[1.0], [1.0]])
    assert "1 feature" in texts(figure)


def test_many_candidates_are_binned_without_losing_any():
    survival, quality = np.random.default_rng(0).normal(size=(2, 200_000))
    survival[:5], quality[3:7] = -INF, NAN
    figure = plots.candidate_scores(survival, quality, 9)
    assert figure.axes[0].images[0].get_array().sum() == 200_000 - 7
    assert figure.axes[0].lines[-1].get_xydata().tolist() == [[quality[9], survival[9]]]
    assert "7 without finite scores" in texts(figure)
    assert len(saved(figure)) < 200_000


@pytest.mark.parametrize("observed", [0.5, -40, 1e6])
def test_the_null_keeps_every_draw_and_shows_the_observed_value(observed):
    ax = plots.permutation_null(np.random.default_rng(0).normal(size=999), observed).axes[0]
    assert ax.patches[0].get_data().values.sum() == 999
    assert ax.get_xlim()[0] < ax.lines[0].get_xdata()[0] == observed < ax.get_xlim()[1]


def test_unbounded_hazard_ratios_are_written_out():
    rows = [[1, NAN, NAN], [2, 1.5, 12], [0, 0, INF], [NAN, NAN, NAN]]
    shown = texts(plots.hazard_ratios(ratio_table(rows, [1, 2, 3, 4])))
    expected = {"1 (reference)", "2.00 (1.50 to 12)", "0 (0 to ∞)", "not estimable", "Cluster 4"}
    assert expected <= set(shown)


def test_stability_shows_each_mean_and_size():
    table = pd.DataFrame({"cluster": [2, 1, 2], "stability": [1, 0.2, 0.5]})
    assert {"0.20", "0.75", "2\n(2)"} <= set(texts(plots.stability(table)))


@pytest.mark.parametrize("horizontal", [False, True])
def test_a_violin_spans_its_own_cluster(horizontal):
    entropy, labels = [7, 1, 2, 4, 7], [1, 2, 2, 2, 1]
    ax = plots.entropy_violins(entropy, labels, horizontal=horizontal, colors="red").axes[0]
    (violin,) = ax.collections
    place, value = violin.get_paths()[0].vertices.T[:: -1 if horizontal else 1]
    assert (value.min(), value.max(), place.mean().round()) == (1, 4, 1)
    assert to_hex(violin.get_facecolor()[0]) == "#ff0000"


@pytest.mark.parametrize("ranks", [[1, 1, 1], [0, 0.2, 0.9, NAN]])
def test_a_density_loses_no_mass_at_its_bounds(ranks):
    assert plots.rank_density(ranks).axes[0].lines[0].get_ydata().mean() == pytest.approx(1)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plots.snipped_tree([[0, 1, 1, 2]], [1, 2, 3]), "3 entries, but there are 2"),
        (lambda: plots.snipped_tree([[0, 1, 1, 2]], [1, 2], np.eye(3)), "profiles has 3 rows"),
        (lambda: plots.snipped_tree([[0, 1, 1, 2]], [1, 2], sample_names=["a"]), "sample_names"),
        (lambda: plots.candidate_scores([1, 2], [1], 0), "quality_score 1"),
        (lambda: plots.candidate_scores([1, 2], [1, 2], 2), "best"),
        (lambda: plots.permutation_null([], 1), "non-empty"),
        (lambda: plots.hazard_ratios(pd.DataFrame({"hr": [1]})), "'ci_low'.*got 'hr'"),
        (lambda: plots.entropy_violins([1], [1], colors=["plaid"]), "'plaid'"),
        (lambda: plots.rank_density([1.5]), "from 0 to 1; got 1.5"),
    ],
)
def test_bad_input_is_named(draw, message):
    with pytest.raises(InputError, match=message):
        draw()


def test_an_empty_category_keeps_its_colour():
    def colors(present):
        risk = pd.Categorical(present, ["low", "middle", "high"], ordered=True)
        legend = plots.kaplan_meier([1, 2, 3], [1, 1, 1], risk).axes[0].get_legend()
        return [line.get_color() for line in legend.get_lines()]

    assert colors(["low", "high", "high"]) == colors(["low", "middle", "high"])[::2]
