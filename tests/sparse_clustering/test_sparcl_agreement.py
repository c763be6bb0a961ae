"""Against sparcl 1.0.4 under R 4.5.3, on four simulated tables and the MTBLS92 lipids."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from shared_files import shared
from sklearn.metrics import adjusted_rand_score

from hcsnip import SparseKMeans, evaluate_sparse_kmeans, prepare_metabolites, sparse_linkage
from hcsnip.kernels.kmeans import as_points, centred, kmeans
from hcsnip.kernels.sparse_weights import bounded_weights

HERE = Path(__file__).parent
COMPLETE = ["sim_a", "sim_b", "sim_c", "mtbls92"]


@cache
def lipids():
    table = pd.read_csv(shared("reference/companions/mtbls92.csv"), index_col=0)
    return prepare_metabolites(table.iloc[:, 2:]), table.iloc[:, :2]


@cache
def case(name):
    if name == "mtbls92":
        X, path = lipids()[0], shared("reference/companions/mtbls92_sparcl.json")
    else:
        X, path = pd.read_csv(HERE / f"{name}.csv.gz"), HERE / f"{name}_sparcl.json"
    return X.to_numpy(), json.loads(path.read_text())


def assert_weights(found, expected, tolerance):
    dense = np.zeros(len(found))
    dense[expected["weights"]["index"]] = expected["weights"]["value"]
    np.testing.assert_allclose(found, dense, rtol=0, atol=tolerance)


def assert_fit(labels, weights, objective, n_rounds, expected):
    assert adjusted_rand_score(labels, expected["labels"]) == 1
    assert_weights(weights, expected, 2e-4)
    assert objective == pytest.approx(expected["objective"], rel=1e-4)
    assert n_rounds == len(expected["objective_by_round"])


@pytest.mark.parametrize("step", json.loads((HERE / "weight_step.json").read_text()))
def test_weight_step(step):
    weights = bounded_weights(np.array(step["a"]), float(step["s"]))
    np.testing.assert_allclose(weights, step["exact_weights"], rtol=0, atol=1e-9)
    assert (np.abs(weights - step["sparcl_weights"]).max() < 2e-4) == step["sparcl_meets_bound"]


@pytest.mark.parametrize("name", COMPLETE)
def test_plain_kmeans_reaches_rs_sum_of_squares(name):
    X, expected = case(name)
    labels = kmeans(as_points(centred(X)), expected["k"], 200, np.random.default_rng(0))
    within = sum((centred(X[labels == c]) ** 2).sum() for c in range(expected["k"]))
    assert within <= expected["start_wcss"] * (1 + 1e-9)


@pytest.mark.parametrize("name", COMPLETE)
def test_single_fits_round_by_round(name):
    X, expected = case(name)
    for fit in expected["kmeans_single"]:
        model = SparseKMeans(expected["k"], fit["s"], expected["start_labels"]).fit(X)
        assert_fit(model.labels_, model.weights_, model.objective_, model.n_iter_, fit)
        for rounds, objective in enumerate(fit["objective_by_round"], 1):
            model.set_params(max_iter=rounds)
            assert model.fit(X).objective_ == pytest.approx(objective, rel=1e-4)


@pytest.mark.parametrize("name", COMPLETE)
def test_path(name):
    X, expected = case(name)
    model, fits = (
        SparseKMeans(expected["k"], init=expected["start_labels"]),
        expected["kmeans_path"],
    )
    path = model.path(X, [fit["s"] for fit in fits], restart=False)
    for labels, weights, row, fit in zip(
        path.labels, path.weights, path.table.itertuples(), fits, strict=True
    ):
        assert_fit(labels, weights, row.objective, row.n_rounds, fit)


@pytest.mark.parametrize("name", COMPLETE)
def test_kmeans_gap(name):
    X, expected = case(name)
    reference = pd.DataFrame(expected["kmeans_gap"])
    model = SparseKMeans(expected["k"], init=expected["start_labels"], rule="max", random_state=0)
    table = model.fit(X).path_.table
    np.testing.assert_allclose(table.index, reference["s"], rtol=1e-8)
    allowed = np.maximum(0.05, 1.2 * reference["sd"])
    assert (np.abs(table["gap"].to_numpy() - reference["gap"]) <= allowed).all()
    assert reference["gap"][table.index.get_loc(model.s_)] >= reference["gap"].max() - 0.02
    chained = model.path(X, table.index, restart=False).table
    np.testing.assert_allclose(chained["objective"], reference["objective"], rtol=1e-4)
    np.testing.assert_array_equal(chained["n_features"], reference["nonzero"])


@pytest.mark.parametrize("name", [*COMPLETE, "sim_missing"])
def test_trees(name):
    X, expected = case(name)
    for fit in expected["hierarchical"]:
        tree = sparse_linkage(X, fit["s"], fit["linkage"], fit["dissimilarity"])
        assert adjusted_rand_score(tree.cut(expected["k"]), fit["labels_at_k"]) == 1
        assert_weights(tree.weights, fit, 1e-3)
        assert tree.objective == pytest.approx(fit["objective"], rel=2e-4)
        np.testing.assert_allclose(tree.hc[:, 2], fit["heights"], rtol=0.01)
        np.testing.assert_allclose(tree.dis[0], fit["dissimilarity_row0"], rtol=0.01)


def test_tree_gap():
    X, expected = case("sim_a")
    reference = expected["hierarchical_gap_pair_shuffle"]
    table = sparse_linkage(X, "gap", random_state=0).path.table
    np.testing.assert_allclose(table.index, reference["s"], rtol=1e-8)
    np.testing.assert_allclose(table["objective"], reference["objective"], rtol=2e-4)
    np.testing.assert_allclose(table["gap"], reference["gap"], rtol=0, atol=0.02)


def test_lipid_preprocessing():
    X, expected = case("mtbls92")
    np.testing.assert_allclose(X[0], expected["preprocessed_first_row"], rtol=0, atol=1e-8)


@pytest.mark.parametrize("column", ["Menopause", "Timepoint"])
def test_published_lipid_study(column):
    X, classes = lipids()
    protocol = json.loads(shared("reference/companions/mtbls92_protocol.json").read_text())
    published, bounds = protocol["published"], np.linspace(1.1, 20, 40)
    result = evaluate_sparse_kmeans(X, classes[column], s=bounds, choose="accuracy", random_state=0)
    plain, sparse = result.summary["k-means"], result.summary["sparse"]
    accuracy = published[f"train_accuracy_{column.lower()}"]
    assert plain["train_accuracy"] == pytest.approx(accuracy["kmeans"], abs=0.03)
    assert sparse["train_accuracy"] == pytest.approx(accuracy["sparse"], abs=0.03)
    assert plain["silhouette_all"] == pytest.approx(published["silhouette_kmeans"], abs=0.03)
    assert sparse["silhouette_selected"] == pytest.approx(published["silhouette_sparse"], abs=0.12)
    assert sparse["silhouette_all"] < plain["silhouette_all"]
    majority = protocol[f"{column}_real"]["majority_share"]
    assert result.majority_share == pytest.approx(majority, abs=1e-4)
    names = pd.read_csv(shared("reference/companions/mtbls92_lipids.csv"), index_col=0)["Label"]
    assert names[result.ranking.index[0]] == "TG(14:0/16:0/18:1)"

    kept = SparseKMeans(random_state=0).path(X, bounds, restart=False).table["n_features"]
    share = published["first_s_keeping_all"] / np.sqrt(published["features"])
    assert kept.idxmax() / np.sqrt(X.shape[1]) == pytest.approx(share, abs=0.04)
