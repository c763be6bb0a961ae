from io import StringIO

import numpy as np
import pandas as pd
import pytest

from hcsnip import HCsnipper, pqa
from hcsnip.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(line, status=0):
        assert main(line.split()) == status
        printed = capsys.readouterr()
        return printed.err if status else pd.read_csv(StringIO(printed.out), index_col=0)

    return command


@pytest.fixture
def cohort(tmp_path):
    rng, group = np.random.default_rng(0), np.repeat([0, 0, 1, 2], 15)
    samples = pd.Index([f"s{i}" for i in range(60)], name="sample")
    X = pd.DataFrame(rng.normal(size=(60, 12)), samples, [f"gene{j}" for j in range(12)]).round(4)
    X.iloc[:, :6] += np.array([0, 3, -3])[group, None]
    table = pd.DataFrame({"kind": np.array(["well", "up", "down"])[group]}, samples)
    X.T.to_csv(tmp_path / "profiles.csv")
    table.sample(frac=1, random_state=0).to_csv(tmp_path / "table.csv")
    return X, table


def test_pqa_joins_by_name_and_scores_the_snippers_tree(run, cohort, tmp_path):
    X, table = cohort
    row = run("pqa profiles.csv table.csv --column kind --seed 4 --out results").loc["kind"]
    expected = pqa(table["kind"], HCsnipper(X.T).hc, random_state=4)
    for field in ("rho", "score", "z", "pvalue", "noise"):
        assert row[field] == pytest.approx(getattr(expected, field))
    assert {path.suffix for path in (tmp_path / "results").iterdir()} == {".csv", ".pdf", ".png"}


def test_pqa_of_a_table_in_leaf_order(run, tmp_path):
    labels = "AAAAAAABBBBBBBCCCCCCCB"
    pd.DataFrame({"position": range(22), "kind": list(labels)}).to_csv("order.csv", index=False)
    row = run("pqa --ordered order.csv --column kind").loc["kind"]
    assert (row["n_samples"], row["n_classes"]) == (22, 3)
    assert row["rho"] == pytest.approx(0.8911327886790069)


def test_markers_from_profiles(run, cohort):
    line = "markers profiles.csv table.csv --column kind --control well --classifier logistic"
    found, ready_made = run(f"{line} --subtypes 2"), run(line)
    assert list(found.index) == ["Any positive", "Without subtypes"]
    assert found.loc["Any positive", "error"] < 0.1 < found.loc["Without subtypes", "error"]
    assert list(ready_made.index[-2:]) == ["Subtype down", "Subtype up"]


def test_markers_from_calls(run, tmp_path):
    rows = ["id,group,2,1,all", "a,0,0,0,1", "b,0,1,0,1", "c,1,0,1,1", "d,2,0,1,0"]
    (tmp_path / "calls.csv").write_text("\n".join(rows))
    table = run("markers --calls calls.csv --column group --id id --single all")
    assert table["sensitivity"].tolist() == [1, 0.5, 0.5, 1, 0]
    assert table["specificity"].tolist() == [0.5, 0.5, 0, 1, 0.5]


def test_markers_from_counts(run, tmp_path):
    rows = ["subtype,cases,true_positives,controls,false_positives", "=A,10,5,20,2", "B,10,0,20,0"]
    (tmp_path / "counts.csv").write_text("\n".join(rows))
    table = run("markers --counts counts.csv --out results")
    assert table["flagged"].to_dict() == {"Combined": False, "Subtype =A": False, "Subtype B": True}
    assert (tmp_path / "results" / "markers.pdf").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("pqa --column kind", "either PROFILES"),
        ("pqa --ordered table.csv --column kinds", "Near matches: 'kind'"),
        ("pqa --ordered table.csv --column sample", "all 60 labels differ"),
        ("pqa profiles.csv table.csv --column kind --linkage wart", "--linkage must be one of"),
        ("markers", "Give one of"),
        ("markers profiles.csv table.csv", "--column"),
        ("markers profiles.csv table.csv --column kind", "'down', 'up', 'well'"),
    ],
)
def test_mistakes_get_a_message(run, cohort, line, message):
    assert message in run(line, status=1)
