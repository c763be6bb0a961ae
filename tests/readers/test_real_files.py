"""Public cohort files, against counts taken from each with its own plain pandas call."""

import numpy as np
import pandas as pd
import pytest
from shared_files import shared

from hcsnip import InputError
from hcsnip.readers import read_cohort, read_profiles, read_table

CBIOPORTAL = {"time": "OS_MONTHS", "event": "OS_STATUS"}
XENA = {"time": "OS.time", "event": "OS"}
GEO = {"time": "Survival months", "event": "Survival status"}
RDATA = {
    "time": ["patient.days_to_death", "patient.days_to_last_followup"],
    "event": "patient.vital_status",
}
SERIES = "GSE14520-GPL571_series_matrix.txt.gz"
KIRC = "TCGA-KIRC-miRNA-example.Rdata"


def real(name):
    return shared(f"files/{name}")


@pytest.mark.parametrize(
    ("name", "shape", "n_missing", "options"),
    [
        ("brca_data_rppa.txt", (876, 77), 5820, {}),
        ("laml_data_methylation_hm27.txt", (194, 300), 181, {}),
        ("kirc_xena_miRNA_GA_gene.gz", (259, 1964), 341_067, {}),
        ("lihc_mir.tsv.gz", (360, 365), 0, {}),
        (SERIES, (43, 3000), 0, {"comment": "!"}),
        ("all_aml_train.gct", (38, 2000), 0, {"skiprows": 2}),
        ("airway_write_table.txt", (8, 3000), 0, {}),
    ],
)
def test_text_matrix(name, shape, n_missing, options):
    X = read_profiles(real(name))
    assert (X.shape, X.isna().sum().sum()) == (shape, n_missing)
    plain = pd.read_csv(real(name), sep="\t", index_col=0, **options)
    plain = plain.drop(columns=["Entrez_Gene_Id", "Description"], errors="ignore")
    plain = plain if name.startswith("lihc") else plain.T
    pd.testing.assert_frame_equal(X, plain.astype(float), check_names=False, rtol=1e-14, atol=0)


def test_r_matrix():
    assert read_profiles(real(KIRC)).shape == (593, 552)


@pytest.mark.parametrize(
    ("name", "shape", "column", "event", "n_events"),
    [
        ("brca_data_clinical_patient.txt", (1084, 38), "OS_STATUS", "1:DECEASED", 151),
        ("laml_data_clinical_patient.txt", (200, 21), "OS_STATUS", "DECEASED", 133),
        ("kirc_xena_clinicalMatrix.gz", (945, 121), "OS", 1, 340),
        ("GSE14520_Extra_Supplement.txt.gz", (488, 22), "Survival status", 1, 96),
        ("TCGA-CDR_KIRC_LIHC.xlsx", (914, 34), "OS", 1, 177 + 132),
        (KIRC, (537, 9), "patient.vital_status", "dead", 162),
    ],
)
def test_table(name, shape, column, event, n_events):
    table = read_table(real(name), sheet="TCGA-CDR" if name.endswith("xlsx") else None)
    assert (table.shape, (table[column] == event).sum()) == (shape, n_events)


@pytest.mark.parametrize(
    ("profiles", "clinical", "outcome", "counts", "left_out"),
    [
        ("brca_data_rppa.txt", "brca_data_clinical_patient.txt", CBIOPORTAL, (876, 122, 11), []),
        (
            "laml_data_methylation_hm27.txt",
            "laml_data_clinical_patient.txt",
            CBIOPORTAL,
            (194, 129, 1),
            [],
        ),
        ("kirc_xena_miRNA_GA_gene.gz", "kirc_xena_clinicalMatrix.gz", XENA, (259, 94, 0), []),
        ("lihc_mir.tsv.gz", "TCGA-CDR_KIRC_LIHC.xlsx", XENA, (359, 124, 5), [1]),
        (KIRC, KIRC, RDATA, (515, 158, 7), [71, 6, 1]),
        (SERIES, "GSE14520_Extra_Supplement.txt.gz", GEO, (21, 11, 0), [22]),
    ],
)
def test_pair(profiles, clinical, outcome, counts, left_out):
    cohort = read_cohort(real(profiles), real(clinical), **outcome)
    assert (len(cohort.X), cohort.y["event"].sum(), (cohort.y["time"] == 0).sum()) == counts
    assert list(cohort.exclusion_counts.values()) == left_out
    assert cohort.X.index.equals(cohort.y.index)
    assert cohort.X.index.equals(cohort.clinical.index)


def test_each_patient_has_their_own_outcome():
    path = real("brca_data_clinical_patient.txt")
    cohort = read_cohort(real("brca_data_rppa.txt"), path, time="DSS_MONTHS", event="DSS_STATUS")
    plain = pd.read_csv(path, sep="\t", skiprows=4, index_col=0).loc[cohort.X.index.str[:12]]
    np.testing.assert_allclose(cohort.y["time"], plain["DSS_MONTHS"], rtol=1e-14)
    assert list(cohort.y["event"]) == list(plain["DSS_STATUS"].str.startswith("1"))


def profiles_of(samples):
    return pd.DataFrame({"gene": np.linspace(0.5, 1, len(samples))}, index=list(samples))


def test_bladder_table_with_unusable_times():
    path = real("blca_data_clinical_patient.txt")
    table = read_table(path, id="PATIENT_ID")
    assert (table.shape, table["OS_MONTHS"].dtype) == ((411, 76), float)
    cohort = read_cohort(profiles_of(table.index + "-01"), path, **CBIOPORTAL)
    assert (len(cohort.y), cohort.y["event"].sum()) == (408, 179)
    assert cohort.exclusion_counts == {"no follow-up time": 2, "negative time": 1}


def test_xena_normals_do_not_count_twice():
    path = real("kirc_xena_clinicalMatrix.gz")
    cohort = read_cohort(profiles_of(read_table(path)["sampleID"]), path, **XENA)
    assert (len(cohort.y), cohort.y["event"].sum()) == (535, 177)
    assert cohort.exclusion_counts["normal tissue"] == 407


def test_treatment_arms():
    pair = real("laml_data_methylation_hm27.txt"), real("laml_data_clinical_patient.txt")
    cohort = read_cohort(*pair, **CBIOPORTAL, columns=["INDUCTION"])
    arms = cohort.y["event"].groupby(cohort.clinical["INDUCTION"]).agg(["size", "sum"])
    assert arms.loc[["7+3", "7+3+3"]].to_numpy().tolist() == [[65, 41], [48, 30]]


def test_days_to_death_alone_is_refused():
    with pytest.raises(InputError, match="remove all survivors"):
        read_cohort(real(KIRC), time=RDATA["time"][0], event=RDATA["event"])
