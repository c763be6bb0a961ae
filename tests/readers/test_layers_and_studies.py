import argparse

import numpy as np
import pandas as pd
import pytest
from readers.made_up import outcomes, patients, profiles, read, reasons, rows

from hcsnip import InputError
from hcsnip.cli import input_options
from hcsnip.cli.input_files import file_names
from hcsnip.readers import join_profiles, read_profiles

TCGA = {
    "mrna": profiles(["TCGA-AA-0001-01A-11R", "TCGA-AA-0002-11A-11R", "TCGA-AA-0002-01A-11R"]),
    "mirna": profiles(["TCGA.AA.0003.01B", "TCGA.AA.0002.06A", "TCGA.AA.0002.01A"], ["TP53"]),
}
EXPECTED = [[0.5, 0.25, np.nan], [2.5, 2.25, 2.5], [np.nan, np.nan, 0.5]]


def test_layers_meet_by_barcode():
    table = patients(3, id=[f"TCGA-AA-000{i}" for i in (1, 2, 3)], t=[1, 2, 3])
    cohort = read(TCGA, table)
    assert list(cohort.X.columns) == [("mrna", "TP53"), ("mrna", "MYC"), ("mirna", "TP53")]
    np.testing.assert_array_equal(cohort.X, EXPECTED)
    assert (list(cohort.y["time"]), cohort.batch) == ([1, 2, 3], None)
    assert list(cohort.excluded["layer"]) == ["mrna", "mirna"]
    with pytest.warns(UserWarning, match="keeps one tumour"):
        pd.testing.assert_frame_equal(read_profiles(TCGA), cohort.X)
    pd.testing.assert_frame_equal(join_profiles(TCGA, table).X, cohort.X)
    pd.testing.assert_frame_equal(read(cohort.X, table).X, cohort.X)


def test_layers_meet_through_the_table():
    layers = {"mrna": profiles(["r1", "r2"]), "protein": profiles(["p3", "p2"])}
    by_patient = rows("rna prot t e", "r1 . 1 1", "r2 p2 2 0", ". p3 3 1")
    by_sample = rows("id subject t e", "r1 A 1 1", "r2 B 2 0", "p2 B 2 0", "p3 C 3 1")
    for table in (by_patient, by_sample):
        cohort = read(layers, table)
        assert cohort.y["time"].to_dict() == {"r1": 1, "r2": 2, "p3": 3}
        np.testing.assert_array_equal(cohort.X["protein", "TP53"], [np.nan, 1.5, 0.5])


def test_layers_that_do_not_fit_together():
    apart = {"mrna": profiles("ab"), "mirna": profiles("cd")}
    for call in (lambda: read(apart, patients(4, id=list("abcd"))), lambda: read_profiles(apart)):
        with pytest.raises(InputError, match="'mrna' has no patient in common.*'a', 'b'.*'c', 'd'"):
            call()
    with pytest.raises(InputError, match="layer name 'mrna' is repeated"):
        read_profiles({"mrna": profiles("ab"), "mRNA": profiles("ab")})


def test_a_file_finds_its_layer():
    features = [("mrna", "TP53"), ("cnv", "TP53"), ("mirna", "miR-21")]
    X = read_profiles(profiles("ab", ["miR-21"]), features=features)
    assert list(X.columns) == features[2:]
    with pytest.raises(InputError, match="which of the layers 'mrna', 'cnv'"):
        read_profiles(profiles("ab"), features=features)
    with pytest.raises(InputError, match="no layer 'rna' among 'mrna'"):
        read_profiles({"rna": profiles("ab")}, features=features)


@pytest.mark.parametrize(("n_genes", "value"), [(1, 0), (8, np.nan)])
def test_patients_whom_a_list_of_mutations_lacks(write, n_genes, value):
    table = patients(10)
    lines = [f"G{i + g}\tS{i:03}\tMissense_Mutation\n" for i in range(8) for g in range(n_genes)]
    maf = write(
        "Hugo_Symbol\tTumor_Sample_Barcode\tVariant_Classification\n" + "".join(lines), "m.maf"
    )
    cohort = read({"mrna": profiles(table["id"]), "mutation": maf}, table)
    np.testing.assert_array_equal(cohort.X["mutation", "G0"], [1] + [0] * 7 + [value] * 2)
    assert "2 patient(s) are not in m.maf" in cohort.summary()
    assert len(read(maf, table).X) == (10 if value == 0 else 8)
    stated = write("#sequenced_samples: S000 S008\n" + maf.read_text(), "stated.maf")
    assert list(read(stated, table).X.index) == list(table["id"][:9])


def test_studies_are_pooled_as_they_are():
    one = profiles("42", ["TP53", "ENSG00000000003.4", "only", "MYC", "MYC"])
    two = 100 * profiles("23", ["ENSG00000000003.15", "myc", "Tp53"])
    tables = rows("id t e", "4 5 1", "2 6 0"), rows("id os E", "2 7 1", "3 8 0")
    time = {"A": "t", "B": "os"}
    cohort = read([one, two], list(tables), studies=["A", "B"], time=time, columns="study")
    assert cohort.batch.to_dict() == {"4": "A", "A:2": "A", "B:2": "B", "3": "B"}
    assert list(cohort.X.columns) == ["TP53", "ENSG00000000003.4", "MYC"]
    np.testing.assert_allclose(cohort.X.iloc[[0, 2]], [[0.5, 0.25, 0.1125], [50 / 3, 50, 25]])
    assert list(cohort.y["time"]) == [5, 6, 7, 8]
    named = read({"A": one, "B": two}, dict(zip("AB", tables, strict=True)), time=time)
    pd.testing.assert_frame_equal(named.X, cohort.X)


def test_a_patient_of_two_studies_counts_once():
    table = patients(5, id=list("abcde"), donor=list("VWXYV"), t=[1, 2, 3, 4, 1])
    cohort = read([profiles("abc"), profiles("cde")], table)
    assert "".join(cohort.X.index) == "abcd"
    assert reasons(cohort) == dict.fromkeys("ce", "also in an earlier study")


def test_one_table_for_studies_with_the_same_sample_names():
    table = rows("id cohort t e", "a X 1 1", "b X 2 0", "a Y 3 0", "b Y 4 1")
    expected = {"X:a": (1, True), "X:b": (2, False), "Y:a": (3, False), "Y:b": (4, True)}
    assert outcomes(read([profiles("ab")] * 2, table, studies=["X", "Y"])) == expected
    with pytest.raises(InputError, match="Add a column that holds the study"):
        read([profiles("ab")] * 2, table.assign(e=[0, 0, 0, 1]))


def test_a_study_may_lack_a_layer():
    studies = [{"mrna": profiles("ab"), "mirna": profiles("ab")}, {"mrna": profiles("cd")}]
    X = read(studies, patients(4, id=list("abcd"))).X
    np.testing.assert_array_equal(X["mirna", "TP53"], [0.5, 1.5, np.nan, np.nan])
    assert list(X["mrna", "TP53"]) == [0.5, 1.5, 0.5, 1.5]


def test_studies_that_do_not_fit_together():
    table = patients(4, id=list("abcd"), t=[10, 20, 300, 600])
    with pytest.raises(InputError, match="different units"):
        read([profiles("ab"), profiles("cd")], table)
    with pytest.raises(InputError, match="no feature in common: 'study 2' has 'x'"):
        read([profiles("ad"), profiles("bc", "x")], table)
    with pytest.raises(InputError, match="Study 'study 2': No identifier"):
        read([profiles("ab"), profiles("yz")], table)
    with pytest.raises(InputError, match="3 studies and 2 clinical tables"):
        read([profiles("ab")] * 3, [table, table])


@pytest.fixture
def parse(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, samples in {"one": "abc", "two": "bcd", "far": "ef"}.items():
        profiles(samples).to_csv(f"{name}.csv")
    patients(6, id=list("abcdef"), sex=list("FFFMFF")).to_csv("c.csv", index=False)
    parser = argparse.ArgumentParser()
    input_options.add_cohort_arguments(parser)
    return lambda line: parser.parse_args(f"{line} --time t --event e".split())


@pytest.mark.parametrize(
    ("line", "layers", "studies", "n"),
    [
        ("one.csv c.csv --layer x=two.csv", ["profiles", "x"], None, 4),
        ("m=one.csv c.csv --layer x=two.csv --where sex=F", ["m", "x"], None, 3),
        ("c.csv --layer m=one.csv --layer x=two.csv", ["m", "x"], None, 4),
        ("one.csv c.csv --study B=far.csv c.csv", None, ["one", "B"], 5),
        ("c.csv --study one.csv --study far.csv", None, ["one", "far"], 5),
        ("c.csv --study A=m=one.csv,x=two.csv --study B=m=far.csv", ["m", "x"], ["A", "B"], 6),
    ],
)
def test_command_line(parse, line, layers, studies, n):
    cohort = input_options.load_cohort(parse(line))
    assert len(cohort.X) == n
    assert list(cohort.X.columns.unique(0)) == (layers or ["TP53", "MYC"])
    assert studies == (None if cohort.batch is None else list(cohort.batch.unique()))
    assert {"one.csv", "c.csv"} < set(file_names(parse(line)))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("c.csv --layer m=one.csv --layer m=two.csv", "name 'm' is repeated"),
        ("c.csv --layer m=one.csv --layer x=one.csv", "one.csv is given for two layers"),
        ("c.csv --layer one.csv", "NAME=FILE"),
        ("", "Give the file of PROFILES"),
    ],
)
def test_command_line_mistakes(parse, line, cause):
    with pytest.raises(InputError, match=cause):
        input_options.load_cohort(parse(line))


def test_shared_patients_with_longer_follow_up_in_one_study():
    early = rows("id t e", "a 5 1", "b 6 0", "c 7 0")
    late = rows("id t e", "a 5 1", "b 9 0", "d 8 1")
    cohort = read([profiles("abc"), profiles("abd")], [early, late])
    assert cohort.y["time"].to_dict() == {"a": 5, "b": 6, "c": 7, "d": 8}


def test_a_study_may_lack_a_value_of_the_subset():
    tables = [rows("id t e g", "a 5 1 III", "b 6 0 IV"), rows("id t e g", "c 5 1 IV", "d 8 1 II")]
    cohort = read([profiles("ab"), profiles("cd")], tables, where={"g": ["III", "IV"]})
    assert "".join(cohort.X.index) == "abc"
