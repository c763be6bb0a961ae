import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hcsnip import (
    HCsnipper,
    InputError,
    SparseKMeans,
    evaluate_sparse_kmeans,
    prepare_metabolites,
    sparse_linkage,
)
from hcsnip.method.sparse import Gap, sparse_feature_weights
from hcsnip.power import Design

VALUES, TRUTH = Design(60, 120, 3, 6, r=0).simulate(3.5, random_state=0)
X = pd.DataFrame(VALUES, [f"s{i}" for i in range(60)], [f"g{j}" for j in range(120)])
MARKERS = set(X.columns[:18])


def test_tuning_finds_the_clusters_and_their_markers():
    model = SparseKMeans(3, random_state=0).fit(X)
    assert adjusted_rand_score(model.labels_, TRUTH) == 1
    assert set(model.labels_) == {1, 2, 3}
    assert set(model.selected().index[:18]) == MARKERS
    assert model.s_ == model.path_.s_one_sd <= model.path_.s_max
    assert model.path_.table.loc[model.s_, "n_features"] == len(model.selected()) < 120
    np.testing.assert_allclose(model.cluster_centers_, X.groupby(model.labels_).mean())
    serial = clone(model).set_params(n_jobs=1).fit(X)
    pd.testing.assert_frame_equal(serial.path_.table, model.path_.table)


def test_one_sd_rule_uses_the_sd_at_the_first_maximum():
    gap = Gap(np.array([0.1, 0.75, 0.85, 1.0, 1.0]), np.array([5, 5, 0, 0.2, 9]))
    assert (gap.choice("max"), gap.choice("one-sd")) == (3, 2)


def test_tuning_keeps_clusters_that_many_weak_markers_define():
    values, truth = Design(100, 1000, 3, 130, r=0).simulate(0.65, random_state=1)
    model = SparseKMeans(3, n_permutations=5, random_state=0).fit(values)
    assert adjusted_rand_score(model.labels_, truth) > 0.95
    chained = model.path(values, model.path_.table.index, restart=False)
    assert adjusted_rand_score(chained.labels[-1], truth) < 0.5


def test_predict_uses_the_weights_and_matches_features_by_name():
    model = SparseKMeans(3, 3, random_state=0).fit(X)
    new = pd.DataFrame(np.random.default_rng(1).normal(1, 2, (200, 120)), columns=X.columns)
    distances = (new.to_numpy()[:, None] - model.cluster_centers_) ** 2 @ model.weights_
    for table in (new, new.to_numpy(), new.iloc[:, ::-1], new[model.selected().index]):
        np.testing.assert_array_equal(model.predict(table), distances.argmin(axis=1) + 1)
    kept = model.get_feature_names_out()
    np.testing.assert_allclose(model.transform(new), new[kept] * model.selected()[kept] ** 0.5)
    with pytest.raises(InputError, match=f"lacks.*{kept[0]}"):
        model.predict(new.drop(columns=kept[0]))
    with pytest.raises(InputError, match="119 features, but the fit had 120"):
        model.predict(VALUES[:, 1:])


def test_works_in_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), SparseKMeans(3, 4, random_state=0))
    np.testing.assert_array_equal(pipeline.fit_predict(X), pipeline.predict(X))


@pytest.mark.parametrize(
    "change",
    [
        lambda v: v * 1e-12,
        lambda v: v * 1e12,
        lambda v: v + 1e8,
        lambda v: v.astype(np.float32),
        np.asfortranarray,
        sparse.csr_matrix,
        lambda v: pd.DataFrame(v).astype("Float64"),
    ],
)
def test_scale_and_container_do_not_matter(change):
    def weights(values):
        return [
            SparseKMeans(3, 3, TRUTH).fit(values).weights_,
            sparse_linkage(values, 3).weights,
            sparse_linkage(values, 3, dissimilarity="absolute").weights,
        ]

    frozen = VALUES.copy()
    frozen.flags.writeable = False
    np.testing.assert_allclose(weights(change(VALUES)), weights(frozen), atol=1e-5)


@pytest.mark.parametrize("seed", range(20))
def test_tiny_tied_cohorts_give_finite_results(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(3, size=(rng.integers(3, 11), rng.integers(1, 5)))
    values[:2, 0] = 0, 9
    model = SparseKMeans(int(rng.integers(2, 4)), n_permutations=3, random_state=0).fit(values)
    tree = sparse_linkage(values, "gap", n_permutations=3, random_state=0)
    assert len(set(model.labels_)) == model.n_clusters
    for path in (model.path_, tree.path):
        assert np.isfinite(path.table.to_numpy(float)).all()
        np.testing.assert_allclose((path.weights**2).sum(axis=1), 1)


def test_features_tied_for_the_top_share_the_weight():
    copies = np.column_stack([np.repeat(5.0 * TRUTH[:, None], 4, axis=1), VALUES[:, 20:]])
    with pytest.warns(UserWarning, match="4 features tie"):
        model = SparseKMeans(3, 1.5, random_state=0).fit(copies)
    assert model.selected().to_dict() == dict.fromkeys(range(4), 0.5)


def test_tree_feeds_the_snipper():
    tree = sparse_linkage(X, 4, "ward")
    np.testing.assert_allclose(
        tree.hc[:, 2] / tree.hc[-1, 2],
        (heights := linkage(VALUES * np.sqrt(tree.weights), "ward")[:, 2]) / heights[-1],
    )
    snips = HCsnipper(hc=tree.hc, dis=tree.dis)
    assert list(snips.samples) == list(X.index)
    assert max(adjusted_rand_score(TRUTH, labels) for labels in snips.admissible) == 1
    assert sparse_linkage(X).s == np.sqrt(120) / 2


def test_feature_weights_for_the_snipper():
    weights = sparse_feature_weights(VALUES - VALUES.mean(axis=0), 0)
    assert set(X.columns[np.argsort(-weights)[:18]]) == MARKERS
    assert np.count_nonzero(sparse_feature_weights(VALUES[:, 18:], 0)) >= 10
    assert (sparse_feature_weights(np.zeros((8, 4)), 0) == 0.5).all()


def test_evaluation_of_clear_classes():
    result = evaluate_sparse_kmeans(X, TRUTH, n_splits=2, random_state=0)
    assert (result.summary.loc["test_accuracy"] == 1).all()
    assert "sensitivity" not in result.summary.index
    assert set(result.ranking.index[:18]) == MARKERS
    assert result.ranking["in_top_five"].sum() == 10
    expected = silhouette_score(X, TRUTH)
    assert result.summary.loc["silhouette_all", "k-means"] == pytest.approx(expected, abs=0.01)


def test_sensitivity_is_the_share_of_positives_found():
    # A third of the ill look just like the well.
    values = np.column_stack([np.repeat([0.0, 20], [80, 20]), np.arange(100) % 2 / 10])
    classes = np.repeat(["well", "ill"], [70, 30])
    options = {"s": 1.3, "n_splits": 40, "random_state": 0}
    found = evaluate_sparse_kmeans(values, classes, positive="ill", **options).summary["sparse"]
    assert found["sensitivity"] == pytest.approx(2 / 3, abs=0.08)
    assert found["specificity"] == 1


def test_supervised_choice_does_not_leak_into_the_test_part():
    noise = np.random.default_rng(0).normal(size=(200, 60))
    options = {"choose": "accuracy", "n_splits": 20, "random_state": 0}
    found = evaluate_sparse_kmeans(noise, np.arange(200) % 2, **options).summary["sparse"]
    assert found["test_accuracy"] == pytest.approx(0.5, abs=0.05)
    assert found["train_accuracy"] > found["test_accuracy"]


APART = np.array([[1, np.nan], [np.nan, 2], [3, 4.0]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: SparseKMeans(3, 1).fit(X), "s must exceed 1.*got 1"),
        (lambda: SparseKMeans(3, [2, np.nan]).fit(X), "s must exceed 1.*nan"),
        (lambda: SparseKMeans(1).fit(X), "n_clusters.*at least 2"),
        (lambda: SparseKMeans(61).fit(X), "61, but X has only 60"),
        (lambda: SparseKMeans(2, init=TRUTH).fit(X), "2, but init has 3"),
        (lambda: SparseKMeans(rule="best").fit(X), "rule must be one of"),
        (lambda: SparseKMeans().fit(APART), "missing values"),
        (lambda: SparseKMeans().fit(np.full((5, 3), 0.1)), "No feature varies"),
        (lambda: sparse_linkage(X, 0.5), "s must exceed 1"),
        (lambda: sparse_linkage(X, "auto"), "'gap'"),
        (lambda: sparse_linkage(X, method="median"), "method must be one of"),
        (lambda: sparse_linkage(X[:1]), "No feature varies"),
        (lambda: sparse_linkage(APART), "Samples 0, 1 have no measured feature in common"),
        (lambda: sparse_linkage(np.zeros((20_001, 2))), "exceed the limit"),
        (lambda: evaluate_sparse_kmeans(X, ["a"] * 60), "two classes; got only 'a'"),
        (lambda: evaluate_sparse_kmeans(X, ["a"] * 58 + ["b"] * 2), "'b' have only 2"),
        (lambda: evaluate_sparse_kmeans(X, TRUTH > 1, positive="x"), "positive must be"),
        (lambda: prepare_metabolites(X), "positive levels"),
    ],
)
def test_refusals_name_the_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()
