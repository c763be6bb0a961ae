import shutil

import pandas as pd
import pytest
from cli.commands import COHORT, MARKUP, hcsnip, page_text, summary, write_cohort
from scipy.stats import kruskal
from shared_files import shared

from hcsnip import TreatmentSelector, load_model, permutation_test, read_cohort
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


def test_every_row_says_what_it_rests_on(home, treated):
    advice, saved = pd.read_csv(home / "treat/recommendations.csv"), summary(home / "treat")
    assert set(advice["basis"]) <= {"overall effect", "subtype"}
    assert advice["rmst_difference"].between(advice["rmst_low"], advice["rmst_high"]).all()
    assert saved["looks_randomised"] and 0 < saved["interaction_pvalue"] < 1
    for name in ("hazard-ratios", "survival-by-group"):
        assert (home / f"treat/figures/{name}.pdf").is_file()


def test_layers_covariates_and_arms_that_were_not_randomised(cohort, tmp_path):
    X, y, clinical = cohort
    by_age = (clinical["age"] + 10 * clinical["arm"] > 80).map({True: MARKUP, False: "surgery"})
    clinical.assign(given=by_age).to_csv(tmp_path / "clinical.csv")
    X.iloc[:, :15].T.to_csv(tmp_path / "a.csv")
    X.iloc[9:, 15:].T.to_csv(tmp_path / "b.csv")
    files = "--layer a=a.csv --layer b=b.csv clinical.csv --time months --event status"
    options = "--arm given --covariates age --describe stage --batch centre --permutations 3"
    hcsnip(tmp_path, f"treat {files} {options} --new a=a.csv --out out")
    saved, page = summary(tmp_path / "out"), page_text(tmp_path / "out")
    layers, given = {"a": X.iloc[:, :15], "b": X.iloc[9:, 15:]}, clinical[["age"]]
    model = TreatmentSelector().fit(layers, y, by_age, covariates=given, batch=clinical["centre"])
    assert saved["interaction_pvalue"] == pytest.approx(model.interaction_pvalue_, rel=1e-3)
    assert saved["unbalanced"] == ["age"] and sum(saved["recommended"].values()) == 90 - 1
    assert "do not look randomised" in page.split("<nav")[0] and "<script>" not in page
    ages = [part for _, part in clinical["age"].groupby(by_age)]
    balance = pd.read_csv(tmp_path / "out/balance.csv")
    assert balance["pvalue"][0] == pytest.approx(kruskal(*ages).pvalue)


def test_a_saved_rule_is_judged_in_another_trial(home, treated, tmp_path):
    X, y, clinical = write_cohort(tmp_path, n=120)
    rule, kept = home / "treat/model.json", clinical["arm"] < 3
    line = f"validate {{}} {COHORT} --arm arm --covariates age --out out"
    # This trial's patients have the names of the first one's, which the rule's folder knows.
    assert "By their names" in hcsnip(tmp_path, line.format(rule), 1).err
    rule = shutil.copy(rule, tmp_path)
    hcsnip(tmp_path, line.format(rule))
    given = {"arm": clinical["arm"][kept], "covariates": clinical[["age"]][kept]}
    expected, saved = (
        load_model(rule).validate(X[kept], y[kept], **given),
        summary(tmp_path / "out"),
    )
    assert saved["gain_high"] == pytest.approx(expected["gain_high"].iloc[0])
    found = pd.read_csv(tmp_path / "out/validation.csv")
    assert list(found["hazard_ratio"]) == pytest.approx(list(expected["hazard_ratio"]), rel=1e-3)
    assert saved["excluded"]["in another arm"] == (~kept).sum()
    for options, message in [
        ("", "give --arm"),
        ("--arm arm --batch centre", "--batch is for a model from"),
        ("--arm centre", "The rule needs two of these"),
        ("--arm arm", "the trial that the rule was learned from"),
    ]:
        assert message in hcsnip(home, f"validate {rule} {COHORT} {options} --out bad", 1).err


def test_oak_to_poplar():
    trials = shared("cohorts/trials")
    oak, poplar = (
        read_cohort(
            trials / f"{name}.mutation.tsv.xz",
            trials / f"{name}.clinical.csv",
            time="time",
            event="event",
        )
        for name in ("OAK", "POPLAR")
    )
    rule = TreatmentSelector().fit(oak.X, oak.y, oak.clinical["arm"])
    judged = rule.validate(poplar.X, poplar.y, poplar.clinical["arm"])
    assert set(rule.predict(poplar.X)) == {"Atezolizumab"}
    ratios = [table.loc["whole trial", "hazard_ratio"] for table in (rule.overall_, judged)]
    assert ratios == pytest.approx([0.66, 0.68], abs=0.005)
