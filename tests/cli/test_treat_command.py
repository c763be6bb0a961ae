import pandas as pd
import pytest
from cli.commands import COHORT, hcsnip, page_text, summary

from hcsnip import TreatmentSelector, permutation_test
from hcsnip.report.treatment import _finding


def test_two_of_three_arms_give_the_estimators_results(home, cohort, treated):
    kept = cohort[2]["arm"] < 3
    X, y, arm = cohort[0][kept], cohort[1][kept], cohort[2]["arm"][kept]
    model, saved = TreatmentSelector().fit(X, y, arm), summary(home / "treat")
    test = permutation_test(model, X, y, arm=arm, n_permutations=19, random_state=3)
    gain = model.cross_validate(X, y, arm, random_state=3).drop(columns="note").iloc[0]
    assert (saved["pvalue"], saved["statistic"]) == (test.pvalue, pytest.approx(test.statistic))
    assert saved["cross_validated"] == pytest.approx(gain.to_dict())
    assert (saved["n_samples"], saved["excluded"]["in another arm"]) == (60, 29)
    assert "in another arm: 29" in treated.err

    advice = pd.read_csv(home / "treat/recommendations.csv", dtype=str)
    assert list(advice["sample"]) == ["P5", "P2"]
    assert list(advice["arm"]) == list(map(str, model.predict(cohort[0].loc[["P5", "P2"]])))


def test_the_saved_model_repeats_the_recommendations(home, treated):
    printed = hcsnip(home, "predict treat/model.json new.csv")
    assert printed.out == (home / "treat/recommendations.csv").read_text()


def test_the_limits_are_stated_first(home, treated):
    header = page_text(home / "treat").split("</header>")[0]
    for phrase in ("cross-validated gain", "Only a gain", "Arms are assumed randomised"):
        assert phrase in header
        assert phrase in treated.err


@pytest.mark.parametrize(
    ("pvalue", "low", "supported"), [(0.001, -1, False), (0.001, 0, False), (0.01, 0.5, True)]
)
def test_a_small_pvalue_alone_supports_nothing(pvalue, low, supported):
    finding = _finding(pvalue, {"gain": 2, "ci_low": low, "ci_high": 4, "share_switched": 0.3}, "")
    assert finding["supported"] == supported
    assert ("do not support" in finding["finding"]) != supported


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--arm arm", "'1' (30), '2' (30), '3' (29). Choose two with --arms"),
        ("--arm arm --arms 1 4", "--arms needs two of these; got '1', '4'"),
        ("--arm arm --arms 1 1", "--arms needs two of these"),
        ("--arm status", "--event and again to --arm"),
        ("--arm centre --horizon 500", "horizon must be"),
        ("--arm centre --new absent.csv", "absent.csv"),
        ("--arm centre --recenter", "goes with --new"),
    ],
)
def test_user_errors_come_before_the_long_work(home, options, message):
    printed = hcsnip(home, f"treat {COHORT} --out bad {options}", 1)
    assert message in printed.err
    assert "Testing" not in printed.err
