import shutil

import numpy as np
import pandas as pd
import pytest
from cli.commands import COHORT, FORMULA, hcsnip, page_text, summary
from lifelines import CoxPHFitter
from shared_files import ROOT
from sksurv.metrics import concordance_index_censored

import hcsnip as h

OUTCOME = "--time time --event event"


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    """A fit on one half of a cohort, and the other half, also as another platform measures it."""
    folder = tmp_path_factory.mktemp("studies")
    data = h.datasets.simulate_cohort(200, 60, (1, 9), separation=1.5, random_state=1)
    clinical = data.y.assign(stage=np.arange(200) % 2, event=data.y.event.astype(int))
    clinical["time"] /= 3 ** clinical["stage"]
    clinical.to_csv(folder / "clinical.csv")
    for name, X in {"old": data.X[:100], "new": data.X[100:], "far": 3 * data.X[100:] + 9}.items():
        X.T.to_csv(folder / f"{name}.csv")
    fit = f"fit old.csv clinical.csv {OUTCOME} --covariates stage --permutations 19 --out fit"
    hcsnip(folder, fit)
    return folder, data.X[100:], clinical[100:]


def test_the_report_has_the_external_numbers(studies):
    folder, X, clinical = studies
    line = f"validate fit/model.json new.csv clinical.csv {OUTCOME} --covariates stage --out new"
    hcsnip(folder, line)
    numbers, model = summary(folder / "new"), h.load_model(folder / "fit/model.json")
    labels, event = np.array(model.predict(X)), clinical.event == 1
    assert model.test_pvalue_ == 0.05
    assert list(pd.read_csv(folder / "new/assigned.csv")["cluster"]) == list(labels)
    expected = concordance_index_censored(event, clinical.time, model.risk_[labels - 1])[0]
    assert numbers["c_index"] == pytest.approx(expected)
    both = CoxPHFitter().fit(clinical.assign(high=labels == 2), "time", "event")
    cox = pd.read_csv(folder / "new/cox.csv")
    assert cox["ci_high"][1] == pytest.approx(both.summary["exp(coef) upper 95%"]["high"], 1e-3)
    assert cox["term_pvalue"][0] == pytest.approx(numbers["pvalue"], rel=0.01)
    assert numbers["added_value"]["ci_low"] > 0 and numbers["validated"]
    assert numbers["overlap_checked"] == "names and profiles"
    assert {"calibration.csv", "auc.csv", "validation.csv"} <= {
        p.name for p in (folder / "new").iterdir()
    }
    assert "The subtypes predict survival beyond stage" in page_text(folder / "new")


def test_another_platform_needs_adapting_and_a_lone_model_knows_no_patient(studies, tmp_path):
    folder = studies[0]
    model = shutil.copy(folder / "fit/model.json", tmp_path)
    line = f"validate {model} far.csv clinical.csv {OUTCOME} --out far"
    assert "adapt" in hcsnip(folder, line, 1).err
    hcsnip(folder, f"{line} --recenter")
    assert summary(folder / "far")["validated"]
    assert "could not be checked" in page_text(folder / "far")
    assert "give those as covariates" in page_text(folder / "far")


def test_training_patients_are_refused_also_when_renamed(studies):
    folder = studies[0]
    for name, axis in (("old", "columns"), ("clinical", "index")):
        table = pd.read_csv(folder / f"{name}.csv", index_col=0)
        table.rename(**{axis: "again-{}".format}).to_csv(folder / f"{name}-renamed.csv")
    for files in ("old.csv clinical.csv", "old-renamed.csv clinical-renamed.csv"):
        line = f"validate fit/model.json {files} {OUTCOME} --out refused"
        assert "training" in hcsnip(folder, line, 1).err
    line = f"validate fit/model.json new.csv clinical.csv {OUTCOME} --out fit"
    assert "own folder" in hcsnip(folder, line, 1).err


def test_a_name_that_was_kept_from_running_as_a_formula_is_still_known(fitted, home):
    assert FORMULA in hcsnip(home, f"validate fit/model.json {COHORT} --out again", 1).err


def test_subtypes_in_the_wrong_order_do_not_validate(studies):
    folder, X, clinical = studies
    model = h.load_model(folder / "fit/model.json")
    reverse = clinical.assign(time=clinical.time * 100.0 ** model.predict(X))
    report = h.validation_report(model, h.datasets.Dataset("reversed", X, reverse))
    assert report.summary["significant"] and not report.summary["validated"]
    assert "not in the order" in report.summary["finding"]


def test_a_model_of_format_version_1():
    saved = ROOT / "tests/estimators/saved"
    model = h.load_model(saved / "v1_snipper.json")
    X = pd.read_csv(saved / "patients.tsv", sep="\t", index_col=0).drop(columns=["age", "site"])
    y = pd.DataFrame({"time": np.arange(1.0, len(X) + 1), "event": True}, X.index)
    report = h.validation_report(model, h.datasets.Dataset("old", X, y))
    assert report.summary["c_index"] == model.score(X, y)
    assert len(model.plot().axes[0].lines) == model.n_clusters_
