import numpy as np
import pandas as pd
import pytest
from cli.commands import hcsnip

import hcsnip as h


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("transfer")
    data = h.datasets.simulate_cohort(90, 120, separation=2, random_state=0)
    a, b = data.X.iloc[:, ::2], data.X.iloc[:, 1::2]
    age = pd.DataFrame({"age": np.random.default_rng(0).uniform(40, 80, 90)}, a.index)
    model = h.SurvivalSnipper().fit({"a": a, "b": b}, data.y, covariates=age)
    model.save(folder / "model.json", test=0.3)
    for name, table in {"a": a, "b": b, "moved": 2 * b + 4, "age": age, "days": 365 * age}.items():
        table.rename_axis("sample").to_csv(folder / f"{name}.csv")
    return folder


def test_predict_takes_layers_and_checks_covariates_if_given(folder):
    command = "predict model.json --layer a=a.csv --layer b=b.csv"
    plain = hcsnip(folder, command)
    assert "own test found no evidence" in plain.err and len(plain.table) == 90
    assert plain.table.equals(hcsnip(folder, f"{command} --covariates age.csv").table)
    assert "age" in hcsnip(folder, f"{command} --covariates days.csv", 1).err


def test_adapt_writes_a_model_for_the_other_platform(folder):
    assert "hcsnip adapt" in hcsnip(folder, "predict model.json --layer b=moved.csv", 1).err
    assert "overwrite" in hcsnip(folder, "adapt model.json moved.csv --out model.json", 1).err
    assert "Expected agreement" in hcsnip(folder, "adapt model.json moved.csv --out b.json").err
    local, full = (
        hcsnip(folder, f"predict {files}").table
        for files in ("b.json moved.csv", "model.json b.csv")
    )
    assert (local.cluster == full.cluster).mean() > 0.95


def test_panel_lists_its_features(folder):
    made = hcsnip(folder, "panel model.json --layer a=a.csv --layer b=b.csv --size 9 --out 9.json")
    assert "agreement" in made.err and len(made.table) == 9
    assert len(hcsnip(folder, "predict 9.json --layer a=a.csv --layer b=b.csv").table) == 90
