from io import StringIO

import pandas as pd
import pytest

from hcsnip import SparseKMeans, plots, sparse_linkage
from hcsnip.cli import main
from hcsnip.power import Design

VALUES, TRUTH = Design(40, 30, 2, 4, r=0).simulate(4, random_state=0)
SAMPLES = pd.Index([f"sample{i}" for i in range(40)], name="sample")
X = pd.DataFrame(VALUES.round(3), SAMPLES, ["=1+$a^$", *(f"gene{j}" for j in range(29))])


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X.T.to_csv("profiles.csv")
    pd.Series(TRUTH, SAMPLES, name="kind")[::-1].to_csv("table.csv")


def printed(capsys, options):
    assert main(["sparse", "profiles.csv", *options.split()]) == 0
    return pd.read_csv(StringIO(capsys.readouterr().out), index_col=0)


def test_kmeans_equals_the_estimator(capsys, tmp_path):
    model = SparseKMeans(random_state=3).fit(X)
    assert printed(capsys, "--seed 3 --out out")["cluster"].tolist() == model.labels_.tolist()
    weights = pd.read_csv("out/weights.csv", index_col=0)["weight"]
    assert weights.tolist() == pytest.approx(model.selected().tolist())
    assert "'=1+$a^$" in weights.index
    assert {path.name for path in tmp_path.glob("out/*.png")} == {"path.png", "weights.png"}


def test_tree_equals_the_function(capsys, tmp_path):
    clusters = printed(capsys, "--tree complete --absolute --s 2 --clusters 3 --out out")
    expected = sparse_linkage(X, 2, "complete", "absolute").cut(3)
    assert clusters["cluster"].tolist() == expected.tolist()
    assert (tmp_path / "out/tree.pdf").exists()


def test_evaluation_joins_by_name(capsys):
    summary = printed(capsys, "table.csv --evaluate kind --supervised --positive 1")
    assert summary.loc["train_accuracy"].tolist() == [1, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [("--s 1", "exceed 1"), ("--absolute", "needs --tree"), ("table.csv", "need --evaluate")],
)
def test_refusals(capsys, options, message):
    assert main(["sparse", "profiles.csv", *options.split()]) == 1
    assert message in capsys.readouterr().err


def test_weight_bars_run_from_the_largest_and_skip_zeros():
    [ax] = plots.feature_weights(pd.Series({"a": 0.6, "b": 0, "c": 0.8})).axes
    assert [label.get_text() for label in ax.get_yticklabels()] == ["c", "a"]
    assert [bar.get_width() for bar in ax.patches] == [0.8, 0.6]
