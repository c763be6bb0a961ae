"""Outside files with repeated patients, one-sided gaps and dates, against their known counts."""

import numpy as np
import pandas as pd
import pytest
from shared_files import shared

from hcsnip import InputError
from hcsnip.readers import read_cohort


def read(profiles, clinical, **options):
    if "samples" in options:
        options["samples"] = shared(f"cases/{options['samples']}")
    return read_cohort(shared(f"cases/{profiles}"), shared(f"cases/{clinical}"), **options)


def counts(cohort):
    return len(cohort.y), cohort.y["event"].sum()


GDC = "../files/lihc_mir.tsv.gz", "real/gdc_lihc_clinical.tsv.gz"
GDC_OUTCOME = {
    "time": ["demographic.days_to_death", "diagnoses.days_to_last_follow_up"],
    "event": "demographic.vital_status",
}
ICGC = "real/sim_icgc.csv.gz", "real/icgc_donor.tsv"
UDCA = "real/sim_udca.csv.gz", "real/udca.rda"
CBIOPORTAL = {"time": "OS_MONTHS", "event": "OS_STATUS"}


@pytest.mark.parametrize(
    ("files", "options", "expected", "patient"),
    [
        (GDC, GDC_OUTCOME, (359, 124), ("TCGA.2Y.A9GS.01", 724, True)),
        (
            ICGC,
            {
                "time": ["donor_survival_time", "donor_interval_of_last_followup"],
                "event": "donor_vital_status",
            },
            (40, 8),
            ("DO218554", 483, False),
        ),
        (
            ("repeats_profiles.csv", "repeats_clinical.csv"),
            {"time": "days", "event": "dead"},
            (30, 23),
            ("BS00a", 314, True),
        ),
        (
            ("cbio_expr.txt", "cbio_patient.txt"),
            {**CBIOPORTAL, "samples": "cbio_sample.txt"},
            (24, 12),
            ("Q-0002-T01", 158.4, True),
        ),
        (
            ("real/sim_target.csv.gz", "real/target_all_clinical_data.tsv"),
            {"time": "Overall Survival Days", "event": "Overall Survival Status"},
            (1522, 246),
            ("TARGET-10-PAKHZT-03", 605, True),
        ),
        (
            ("profiles.csv", "dates.csv"),
            {"start": "diagnosis", "end": "end", "event": "dead"},
            (60, 47),
            ("S001", 1959, False),
        ),
        *(
            (UDCA, {"r_object": "udca", "start": "entry.dt", **end}, (170, 16), ("1", 1896, False))
            for end in ({"end": ["last.dt", "death.dt"]}, {"end": "last.dt", "event": "death.dt"})
        ),
    ],
)
def test_counts(files, options, expected, patient):
    cohort = read(*files, **options)
    assert counts(cohort) == expected
    assert tuple(cohort.y.loc[patient[0]]) == patient[1:]


@pytest.mark.parametrize(
    ("table", "contact"),
    [("gdc_rows.tsv", "days_to_last_follow_up"), ("follow_up_visits.csv", "days_to_last_followup")],
)
def test_rows_of_one_patient_give_the_sound_outcome(table, contact):
    cohort = read("profiles.csv", table, time=["days_to_death", contact], event="vital_status")
    assert counts(cohort) == (60, 47)
    in_months = pd.read_csv(shared("cases/clinical.csv"), index_col=0)
    np.testing.assert_allclose(cohort.y["time"], 30 * in_months["time"])
    assert list(cohort.y["event"]) == list(in_months["event"])


def test_gdc_covariates_are_those_of_the_primary_diagnosis():
    clinical = read(*GDC, **GDC_OUTCOME).clinical
    assert set(clinical["diagnoses.tissue_or_organ_of_origin"]) == {"Liver"}
    assert set(clinical["diagnoses.days_to_diagnosis"].dropna()) == {0}


def test_target_barcodes():
    outcome = {"time": "Overall Survival Time in Days", "event": "Vital Status"}
    cohort = read("target_expr.tsv", "target_patients.tsv", **outcome)
    assert list(cohort.X.index.str[-4:]) == ["-09A"] * 24


@pytest.mark.parametrize(
    ("files", "options", "cause"),
    [
        (
            ("profiles.csv", "most_deaths_lack_follow_up.csv"),
            {"time": "days_to_last_followup", "event": "vital_status"},
            "44 of 47 deaths.*'days_to_death'",
        ),
        (
            ICGC,
            {"time": "donor_survival_time", "event": "donor_vital_status"},
            "12 of 32 survivors.*a value in 'donor_interval_of_last_followup'",
        ),
        (("profiles.csv", "dates.csv"), {"time": "end", "event": "dead"}, "holds dates.*start"),
        (UDCA, {"r_object": "udca", "time": "last.dt", "event": "trt"}, "holds dates"),
    ],
)
def test_refusals(files, options, cause):
    with pytest.raises(InputError, match=cause):
        read(*files, **options)


def test_layers_of_a_tcga_cohort():
    folder = shared("cohorts/multiomics")
    layers = {name: folder / f"TCGA_OV.{name}.tsv.xz" for name in ("mirna", "rppa")}
    cohort = read_cohort(layers, folder / "TCGA_OV.clinical.csv", time="time", event="event")
    for name, path in layers.items():
        plain = pd.read_csv(path, sep="\t", index_col=0).T.reindex(cohort.X.index)
        np.testing.assert_allclose(cohort.X[name], plain, rtol=1e-14)


def test_pooled_lung_studies():
    folder, names = shared("cohorts/lung"), ["Harvard", "Michigan", "Stanford"]
    tables = [folder / f"{name}.clinical.csv" for name in names]
    matrices = [folder / f"{name}.mrna.tsv.xz" for name in names]
    cohort = read_cohort(matrices, tables, time="time", event="event")
    assert cohort.X.shape[1] == 3171
    for name, table in zip(names, tables, strict=True):
        assert list(cohort.y["time"][cohort.batch == name]) == list(pd.read_csv(table)["time"])
