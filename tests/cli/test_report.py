"""The sections of the report on a fit, from the command and from Python."""

import html
import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from cli.commands import FORMULA, hcsnip, page_text, summary
from lifelines import CoxPHFitter, KaplanMeierFitter

from hcsnip import InputError, SurvivalSnipper, subtype_report
from hcsnip.report.page import Report
from hcsnip.report.patients import Patients, unit_in
from hcsnip.report.section import Headline
from hcsnip.report.sections import concordance
from hcsnip.report.sections.cox import cox_model
from hcsnip.report.sections.survival import survival_by_subtype
from hcsnip.report.subtype_headline import finding


def page_of(*sections):
    return Report(Headline("", "", False, [], ""), sections).html


def test_survival_tables_use_the_held_out_labels(home, cohort, fitted):
    read = {path.stem: pd.read_csv(path) for path in home.glob("fit/*.csv")}
    y, labels = cohort[1], read["held_out"]["cluster"].to_numpy()
    subtypes = read["cox"].set_index("level")
    data = pd.get_dummies(labels).set_axis(y.index).drop(columns=subtypes["is_reference"].idxmax())
    oracle = CoxPHFitter().fit(data.join(y), "time", "event")
    np.testing.assert_allclose(subtypes["hazard_ratio"][data.columns], oracle.hazard_ratios_, 1e-3)
    first = y[labels == 1]
    expected = KaplanMeierFitter().fit(first["time"], first["event"]).predict([10, 20])
    np.testing.assert_allclose(read["survival_at_times"]["survival"][:2], expected)
    assert set(read["enrichment"]["gene_set"]) == {f"'{FORMULA}"}
    assert len(read["ranked_markers"]) == 30 * summary(home / "fit")["n_clusters"]

    page = page_text(home / "fit")
    assert "<td>Age in years</td>" in page
    assert {"cox", "characteristics"} <= set(re.findall(r'id="table-(\w+)"', page)) <= set(read)


def test_one_call_from_python(home, cohort, fitted):
    X, y, clinical = cohort
    data = SimpleNamespace(X=X, y=y[::-1], clinical=clinical.sort_values("age"))
    model = SurvivalSnipper().fit(X, y)
    report = subtype_report(model, data, describe="age", n_permutations=39, random_state=3)
    saved = summary(home / "fit")
    for key in ("finding", "pvalue", "cox_pvalue", "n_clusters"):
        assert report.summary[key] == saved[key]
    assert report.summary["characteristics"][0]["pvalue"] == saved["characteristics"][1]["pvalue"]
    framed = re.fullmatch('<iframe [^<]* srcdoc="([^"]*)"></iframe>', report._repr_html_())
    assert html.unescape(framed[1]).count("<img") == len(report.figures)
    with pytest.raises(InputError, match="not what this cohort gives"):
        subtype_report(model, data, covariates="age")


def test_after_a_screen_the_report_shows_held_out_labels_and_the_subtypes_interval(cohort):
    X, y, clinical = cohort
    model = SurvivalSnipper(n_features=10, n_clusters=4).fit(X, y)
    data = SimpleNamespace(X=X, y=y, clinical=clinical)
    saved = subtype_report(model, data, n_permutations=1, random_state=0).summary
    sizes = np.bincount(model.held_out_labels_)[1:].tolist()
    assert [row["size"] for row in saved["cox"]] == sizes != model.summary()["size"].tolist()
    folds = model.cross_validate(X, y, random_state=0)
    assert list(saved["c_index_interval"]) == pytest.approx([folds.ci_low, folds.ci_high])


def test_adjusted_and_unadjusted_figures_are_labelled(cohort):
    _, y, clinical = cohort
    given = {"covariates": clinical[["age"]], "strata": clinical[["centre"]]}
    patients = Patients(clinical["arm"], y, "months", "", names={"age": "years lived"}, **given)
    assert page_of(survival_by_subtype(patients)).count("Not adjusted.") == 3
    page = page_of(cox_model(patients))
    assert "adjusted for years lived, within each centre" in page
    assert (page.count("<th>Adjusted hazard ratio"), page.count("<th>Hazard ratio")) == (2, 0)


@pytest.mark.parametrize(
    ("unstable", "title"),
    [
        ([], "3 subtypes were found"),
        ([2], "and 2 subtypes are reproducible"),
        ([1, 2, 3], "but form no reproducible subtypes"),
    ],
)
def test_the_headline_counts_only_subtypes_that_come_back(unstable, title):
    value = dict(zip(concordance.ADDED_VALUE, [0.76, 0.6, 0.776, 0.016, -0.002, 0.03], strict=True))
    headline, evidence = finding(3, unstable, 0.01, "age", value, has_gaps=False)
    assert ("continuum" in evidence) == (len(unstable) < 3)
    assert title in headline
    assert "0.760 for age, and 0.776 with the subtypes added: no clear gain" in evidence
    assert concordance.added_value(value, "age").numbers == {"added_value": value}


def test_studies_layers_and_covariates(home, cohort):
    X, y, clinical = cohort
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(len(X), 20)), X.index)
    noise.add_prefix("m").T.to_csv(home / "noise.csv")
    layers = "--layer mrna=profiles.csv --layer noise=noise.csv clinical.csv"
    options = "--batch centre --covariates age --clusters 3 --permutations 19"
    hcsnip(home, f"fit {layers} --time months --event status --out pooled {options}")
    saved, page = summary(home / "pooled"), page_text(home / "pooled")
    X = pd.concat({"mrna": X, "noise": noise}, axis=1)
    given = {"covariates": clinical[["age"]], "batch": clinical["centre"], "random_state": 0}
    model = SurvivalSnipper(n_clusters=3)
    assert saved["added_value"] == pytest.approx(
        model.cross_validate(X, y, **given).added_value.to_dict()
    )
    studies = model.cross_validate(X, y, cv="batch", **given).by_batch
    assert [row["c_index"] for row in saved["by_batch"]] == pytest.approx(list(studies["c_index"]))
    assert saved["n_clusters"] == 3
    assert "<h2>1. What the subtypes add</h2>" in page
    for phrase in ("layer is mrna", "one layer would do", "adjusted for age, within each centre"):
        assert phrase in page


def test_the_unit_of_time_is_read_from_the_column():
    names = ["OS_MONTHS", "days_to_death days_to_last_followup", "time", "os_days_5_year"]
    assert list(map(unit_in, names)) == ["months", "days", None, None]
