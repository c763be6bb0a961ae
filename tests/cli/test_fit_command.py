import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from cli.commands import CLASS, COHORT, FORMULA, MARKUP, hcsnip, page_text, summary

from hcsnip import SurvivalSnipper, permutation_test, pqa
from hcsnip.kernels.tree import leaf_order
from hcsnip.report.wording import number


def test_results_are_those_of_the_estimator(home, cohort, fitted):
    X, y, _ = cohort
    model, saved = SurvivalSnipper().fit(X, y), summary(home / "fit")
    test = permutation_test(model, X, y, n_permutations=39, random_state=3)
    assert (saved["n_samples"], saved["n_events"]) == (89, y["event"].sum())
    assert (saved["n_clusters"], saved["pvalue"]) == (model.n_clusters_, test.pvalue)
    assert saved["statistic"] == pytest.approx(test.statistic)
    assert saved["c_index"] == pytest.approx(model.cross_validate(X, y, random_state=3).c_index)
    assert saved["clusters"][0]["median_survival"] is None

    clusters = pd.read_csv(home / "fit/clusters.csv", dtype={"sample": str})
    assert list(clusters) == ["sample", "cluster"]
    assert list(clusters["sample"]) == [f"'{FORMULA}", *X.index[1:]]
    assert list(clusters["cluster"]) == list(model.labels_)


def test_exclusions_are_told_everywhere(home, fitted):
    assert (fitted.out, summary(home / "fit")["excluded"]) == ("", {"negative time": 1})
    assert "negative time: 1" in fitted.err
    assert "<td>negative time</td><td>1</td>" in page_text(home / "fit")
    assert (home / "fit/excluded.csv").read_text() == "sample,reason\nP89,negative time\n"


def test_pqa_skips_patients_without_a_label(home, cohort, fitted):
    X, y, clinical = cohort
    tree = SurvivalSnipper().fit(X, y).linkage_
    site, centre = summary(home / "fit")["pqa"]
    expected = pqa(clinical[CLASS].iloc[leaf_order(tree)].dropna(), random_state=3)
    assert (site["n_samples"], site["score"]) == (82, pytest.approx(expected.score))
    assert centre["pvalue"] == pqa(clinical["centre"], tree, random_state=3).pvalue


def test_page_leads_with_the_finding_and_keeps_names_as_text(home, fitted):
    page, saved = page_text(home / "fit"), summary(home / "fit")
    assert page.index(f"<h1>{saved['finding']}</h1>") < page.index("p = 0.025") < page.index("<img")
    assert saved["markers"][0]["feature"] == MARKUP
    assert "&lt;script&gt;" in page
    assert not any(text in page for text in ("<script", CLASS, "://", str(home)))
    assert "<b>Seed:</b> 3." in page
    assert len(list(home.glob("fit/figures/*.pdf"))) == page.count("<img") == 11


def test_predict(home, cohort, fitted):
    X, y, _ = cohort
    model = SurvivalSnipper().fit(X, y)
    table = hcsnip(home, "predict fit/model.json new.csv").table
    assert list(table["sample"]) == ["P5", "P2"]
    assert list(table["cluster"]) == list(model.predict(X.loc[["P5", "P2"]]))
    assert table["cluster"].nunique() == 2

    (X.iloc[:, ::-1] * 3 + 40).to_csv(home / "platform.csv")
    assert "--recenter" in hcsnip(home, "predict fit/model.json platform.csv", 1).err
    moved = hcsnip(home, "predict fit/model.json platform.csv --recenter").table
    assert list(moved["cluster"]) == list(model.predict(X))


def test_predict_warns_of_normal_tissue(home, cohort, fitted):
    cohort[0].iloc[:2].set_axis(["TCGA-AA-0001-01", "TCGA-AA-0001-11"]).to_csv(home / "tcga.csv")
    warning = hcsnip(home, "predict fit/model.json tcga.csv").err
    assert "barcodes, 'TCGA-AA-0001-11' are not tumours" in warning


def test_adjusted_fit_with_settings(home, cohort):
    X, y, clinical = cohort
    options = "--covariates age stage --strata centre --n-features 12 --guidance 0 --log false"
    hcsnip(home, f"fit {COHORT} --out adjusted --permutations 9 --jobs 1 {options}")
    saved, page = summary(home / "adjusted"), page_text(home / "adjusted")
    given = {"covariates": clinical[["age", "stage"]], "strata": clinical["centre"]}
    model = SurvivalSnipper(n_features=12, guidance=0, log=False).fit(X, y, **given)
    test = permutation_test(model, X, y, n_permutations=9, random_state=saved["seed"], **given)
    assert (saved["pvalue"], saved["statistic"]) == (test.pvalue, pytest.approx(test.statistic))
    for phrase in ("No significant evidence", "too few ever to reach 0.05", "add to age and stage"):
        assert phrase in page
    assert "The guide joined the components" not in page

    line = "predict adjusted/model.json new.csv"
    assert list(hcsnip(home, line).table["cluster"]) == list(model.predict(X.loc[["P5", "P2"]]))
    new = pd.DataFrame({"age": [71, 45], "stage": ["2", "1"]}, pd.Index(["P2", "P5"], name="id"))
    new.to_csv(home / "covariates.csv")
    table = hcsnip(home, f"{line} --covariates covariates.csv").table.set_index("sample")
    expected = model.margins(X.loc[table.index], covariates=new)
    np.testing.assert_allclose(table[["cluster", "margin"]], expected[["cluster", "margin"]])


def test_tied_times_and_perfectly_stable_clusters(home, cohort):
    cohort[2].assign(months=5).to_csv(home / "tied.csv")
    line = COHORT.replace("clinical", "tied")
    hcsnip(home, f"fit {line} --out tied --permutations 1")
    assert max(row["stability"] for row in summary(home / "tied")["clusters"]) == 1


def test_one_cluster_is_said_plainly(home):
    printed = hcsnip(
        home, f"fit {COHORT} --out one --permutations 19 --seed 0 --min-cluster-size 60"
    )
    saved, page = summary(home / "one"), page_text(home / "one")
    assert (saved["n_clusters"], saved["pvalue"]) == (1, 1)
    assert "No subtypes were found" in printed.err
    assert "<h1>No subtypes were found</h1>" in page
    assert "Hazard ratio" not in page


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        (f"fit {COHORT} --out profiles.csv/results", 1, "cannot be written"),
        (f"fit {COHORT} --out bad --permutations 0", 2, "--permutations: must be a whole number"),
        (f"fit {COHORT} --out bad --covariates Months", 1, "--time and again to --covariates"),
        (f"fit {COHORT} --out bad --pqa status", 1, "--event and again to --pqa"),
        (f"fit {COHORT} --out bad --pqa center", 1, "Near matches: 'centre'"),
        (f"fit {COHORT} --out bad --pqa sample", 1, "Column 'sample': PQA needs"),
        (f"fit {COHORT} --out bad --linkage wart", 1, "got 'wart'"),
        (f"fit {COHORT} --out bad --describe sample", 1, "'sample' is not numeric, and has 89"),
        (f"fit {COHORT} --out bad --gene-sets clinical.csv", 1, "In a GMT file"),
        (f"fit {COHORT} --out bad --label age", 2, "must be COLUMN=NAME"),
        (f"fit {COHORT} --out bad --times 0", 1, "times must be above 0"),
        (f"fit {COHORT} --out bad --reference 40", 1, "reference must be a subtype"),
        ("fit absent.csv clinical.csv --time months --event status --out bad", 1, "absent.csv"),
        ("predict clinical.csv new.csv", 1, "not an hcsnip model"),
        ("predict fit/model.json new.csv --covariates clinical.csv", 1, "without covariates"),
    ],
)
def test_user_errors_come_before_the_long_work(home, fitted, line, status, message):
    printed = hcsnip(home, line, status)
    assert message in printed.err
    assert "Testing" not in printed.err
    assert printed.out == ""


def test_help_loads_no_heavy_library():
    script = """
import contextlib, sys
from hcsnip.cli import main
for command in ("--version", "--help", "fit", "predict", "treat", "demo"):
    with contextlib.suppress(SystemExit):
        main([command, "--help"])
assert "numpy" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("hcsnip 0.")
    assert done.stdout.count("usage: hcsnip") == 5


def test_numbers_keep_three_digits():
    for value in 10 ** np.random.default_rng(0).uniform(-7, 7, 200):
        assert float(number(value).replace(",", "")) == pytest.approx(value, rel=0.005)
    assert [number(v) for v in (1.0, -0.0, 1234.6, np.nan)] == ["1", "0", "1,235", "not estimable"]
