from io import StringIO

import numpy as np
import pandas as pd
import pytest

from hcsnip import power
from hcsnip.cli import main

COHORT = "--features 30 --clusters 2 --markers 8 --repeats 3 --seed 5"
DESIGN, SAME = power.Design(40, 30, 2, 8), {"n_repeats": 3, "random_state": 5}


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(options):
        assert main(["power", *options.split(), "--out", "out"]) == 0
        assert (tmp_path / "out/power.png").exists()
        return pd.read_csv(StringIO(capsys.readouterr().out), index_col=0)

    return command


def test_each_question_equals_its_function(run):
    expected = power.error_curve(DESIGN, method="ward", **SAME).table
    pd.testing.assert_frame_equal(run(f"{COHORT} --samples 40 --method ward"), expected)
    expected = power.sample_size(DESIGN, 2, [20, 40], **SAME).table
    pd.testing.assert_frame_equal(run(f"size {COHORT} --effect 2 --samples 20 40"), expected)
    assert run(f"k {COHORT} --samples 40 --effect 0 6")["gap_correct"].tolist() == [0, 1]
    expected = power.survival_power(DESIGN, 3, (1, 9), 20, alpha=0.5, **SAME).table
    found = run(f"survival {COHORT} --effect 3 --hazard-ratios 1 9 --samples 20 --alpha 0.5")
    pd.testing.assert_frame_equal(found, expected)


def test_means_and_correlation_from_files(run):
    names = ["IL6", "TNF", "CRP"]
    correlation = pd.DataFrame([[1, 0.5, 0], [0.5, 1, 0], [0, 0, 1]], names, names)
    means = pd.DataFrame(2.0 * np.eye(3)[:2], ["low", "high"], names)
    correlation.to_csv("correlation.csv")
    means.iloc[:, ::-1].to_csv("means.csv")
    found = run("--means means.csv --correlation correlation.csv --sizes 30 10")
    design = power.Design(means=means, correlation=correlation, sizes=(30, 10))
    pd.testing.assert_frame_equal(found, power.error_curve(design, random_state=0).table)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--features 100", "only 100"),
        ("size", "needs one --effect"),
        ("--samples 20 30", "takes one --samples"),
        ("survival --effect 1", "needs --hazard-ratios"),
        ("--censoring 0.5", "does not take --censoring"),
    ],
)
def test_refusals(capsys, options, message):
    assert main(["power", *options.split()]) == 1
    assert message in capsys.readouterr().err
