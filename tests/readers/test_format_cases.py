"""Files that were once misread or refused, with their right values. They are outside data."""

import numpy as np
import pandas as pd
import pytest
from shared_files import shared

from hcsnip import InputError
from hcsnip.readers import read_cohort, read_profiles, read_table


def case(name):
    return shared(f"cases/{name}")


def cohort_of(names, time="time", event="event", **options):
    return read_cohort(*map(case, names.split()), time=time, event=event, **options)


@pytest.mark.parametrize(
    ("names", "outcome", "size"),
    [
        ("geo_status_key.txt", ("months", "status"), (60, 47)),
        ("geo_repeated_key.txt", ("Months", "Status"), (60, 47)),
        ("geo_one_cell.txt", ("months", "dead"), (60, 47)),
        ("geo_rnaseq_counts.tsv geo_rnaseq.txt", ("os time", "os event"), (24, 12)),
    ],
)
def test_geo_characteristics(names, outcome, size):
    y = cohort_of(names, *outcome).y
    assert (len(y), y["event"].sum()) == size


def test_geo_channels():
    table = read_table(case("geo_paired_channels.txt"))
    assert set(table["age:ch1"]) == {30}
    assert list(table["age:ch2"]) == list(range(40, 64))


@pytest.mark.parametrize(
    "names",
    [
        "x5.tsv.bz2 pt_clin.tsv",
        "m.rds cl_surv.rds",
        "m.rds cl_addNA.rds",
        "ws_fun42.RData",
        "g13.gct",
        "a_default_names.h5ad",
        "a_csr.h5ad",
        "a_none.h5ad",
        "se_assay.rds se_coldata.rds",
        "m_dgC.rds cl.rds",
        "index_column.parquet pt_clin.tsv",
    ],
)
def test_sound_files(names):
    cohort = cohort_of(names)
    assert (len(cohort.X), cohort.y["event"].sum()) == (24, 12)
    assert cohort.X.shape[1] == 12


def test_sas_transport():
    cohort = cohort_of("real/sim_adtte.csv.gz real/adtte.xpt", "AVAL", "CNSR", event_value=0)
    assert (len(cohort.y), cohort.y["event"].sum()) == (254, 152)
    table = read_table(case("real/adtte.xpt"))
    np.testing.assert_array_equal((table["ADT"] - table["STARTDT"]).dt.days + 1, table["AVAL"])


def test_dates_from_r():
    table = read_table(case("real/udca.rda"), r_object="udca")
    assert (table["last.dt"] - table["entry.dt"])[0] == pd.Timedelta(days=1896)


def test_multi_assay_experiment():
    outcome = ["days_to_death", "days_to_last_followup"], "vital_status"
    with pytest.raises(InputError, match=r"miniACC\$RNASeq2GeneNorm.*r_object"):
        cohort_of("real/miniACC.RData", *outcome)
    cohort = cohort_of("real/miniACC.RData", *outcome, r_object="miniACC$RNASeq2GeneNorm")
    assert cohort.X.shape == (79, 198)
    assert cohort.y.iloc[0].tolist() == [1355, True]


def test_statistics_of_a_deconvolution_are_not_features():
    outcome = "Overall Survival (Months)", "Overall Survival Status"
    cohort = cohort_of("real/HNSC_CIBERSORT.txt real/HNSC_clinical.txt", *outcome)
    assert (*cohort.X.shape, cohort.y["event"].sum()) == (173, 22, 77)


def test_sample_of_zeros():
    excluded = cohort_of("all_zero_sample.csv clinical.csv").excluded
    assert list(excluded["sample"]) == ["S005"] and "zero" in excluded["reason"][0]


@pytest.mark.parametrize("orientation", [None, "samples-in-rows"])
def test_distances(orientation):
    with pytest.raises(InputError, match="distances"):
        cohort_of("distances.csv clinical.csv", orientation=orientation)


@pytest.mark.parametrize(
    ("names", "first"),
    [
        ("excel_date_genes.tsv clinical.csv", ["1-Mar (64757)", "2-Mar", "1-Mar (55016)"]),
        ("x_dates.xlsx pt_clin.tsv", ["2020-03-01 (1)", "2020-09-02", "2020-03-01 (2)"]),
    ],
)
def test_genes_turned_into_dates(names, first):
    cohort = cohort_of(names)
    assert list(cohort.X.columns[:3]) == first
    assert "look like dates" in str(cohort) and first[1] in str(cohort)


def test_formula_without_a_value():
    with pytest.raises(InputError, match="Cell B2"):
        cohort_of("x_formula.xlsx pt_clin.tsv")


def test_whole_numbers_as_row_names():
    features = [str(number) for number in range(900001, 900021)]
    assert list(cohort_of("r_entrez_train.rds r_entrez_clinical.tsv").X) == features
    assert list(read_profiles(case("r_entrez_train.rds"), features=features)) == features
    samples = cohort_of("m_num.rds cl_introws2.rds").X.index
    assert list(samples) == [str(number) for number in range(1001, 1025)]
