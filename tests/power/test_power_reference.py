"""Against Andreev et al. (2016), and an independent implementation's means over many repeats."""

import json
from pathlib import Path

import numpy as np
import pytest

from hcsnip import power

EXPECTED = json.loads(Path(__file__).with_name("power_expected.json").read_text())


def design_of(row):
    sizes = row["n"], row["p"], row["k"], row["markers"]
    options = {name: row[name] for name in ("signature", "correlation", "r")}
    return power.Design(*sizes, **options, block_size=row["block_size"] or 5)


@pytest.mark.parametrize("case", EXPECTED["misclassification"])
def test_misclassification(case):
    assert power.misclassification(case["truth"], case["found"]) == pytest.approx(case["error"])


@pytest.mark.parametrize("row", EXPECTED["thresholds"])
def test_threshold(row):
    # Effects far from the threshold cost time and cannot bring a wrong one within tolerance.
    effects = np.arange(int(8 * row["threshold"]), 12 * row["threshold"] + 1) / 10
    found = power.error_curve(design_of(row), effects, row["method"], random_state=0).threshold
    assert found == pytest.approx(row["threshold"], rel=0.12)
    if row.get("published_reproduced"):
        ends = [float(end) for end in row["published"].split("-")]
        assert 0.75 * ends[0] <= found <= 1.25 * ends[-1]


def test_whole_curve():
    curve = EXPECTED["curve"]
    design = design_of(curve["design"])
    table = power.error_curve(design, curve["effect"], n_repeats=96, random_state=0).table
    se = np.hypot(table["se"], np.array(curve["sd_of_one_repeat"]) / np.sqrt(96))
    assert (np.abs(table["error"] - curve["mean_error"]) <= 3.5 * se + 1e-4).all()


@pytest.mark.filterwarnings("ignore:There is no threshold")
def test_one_start_fails_even_at_large_effects():
    # The reference names no design. Disjoint signatures give about 8%, overlapping ones 16%.
    designs = power.Design(), power.Design(signature="overlapping")
    effects = np.arange(30, 41) / 10
    errors = [power.error_curve(d, effects, n_starts=1, random_state=0).errors for d in designs]
    expected = EXPECTED["one_start_mean_error_at_effects_3_to_4"]
    assert np.mean(errors) == pytest.approx(expected, abs=0.035)


def test_number_of_clusters_chosen():
    rows = EXPECTED["chosen_k_mean_of_12"]
    design = design_of(EXPECTED["curve"]["design"])
    mean = power.count_curve(design, [row["effect"] for row in rows], random_state=0).mean
    for row in rows:
        for criterion, found in mean.loc[row["effect"]].items():
            # Where the choice varies between cohorts, two means of 12 can differ by up to 1.
            is_settled = row[criterion] % 1 == 0
            assert found == pytest.approx(row[criterion], abs=0.35 if is_settled else 1)
    assert (mean["calinski_harabasz"] == 2).all()
