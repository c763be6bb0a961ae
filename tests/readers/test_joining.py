import argparse

import numpy as np
import pandas as pd
import pytest

from hcsnip import InputError
from hcsnip.cli import input_options
from hcsnip.readers import join_profiles, pick_column, read_cohort, read_profiles


def profiles(samples):
    values = np.arange(len(samples))[:, None] + [0.5, 0.25]
    return pd.DataFrame(values, list(samples), ["TP53", "MYC"])


def clinical(ids, **columns):
    n = len(ids)
    return pd.DataFrame({"id": ids, "t": np.arange(n) + 1.0, "e": [1] * n, **columns})


def read(X, table, **options):
    return read_cohort(X, table, **{"time": "t", "event": "e", **options})


@pytest.mark.parametrize(
    ("samples", "ids", "expected"),
    [
        (["X1.a", "b.2"], ["B-2", "1-A"], {"X1.a": 2, "b.2": 1}),
        (["001", "020"], [20.0, 1.0], {"001": 2, "020": 1}),
        (["01", "1", "001"], ["1", "01"], {"01": 2, "1": 1}),
        (["a1", "A1", "NA"], ["NA", "A1"], {"A1": 2, "NA": 1}),
        (["P1", "P10"], ["P100", "P10"], {"P10": 2}),
        (["TCGA.AA.0001.01A.11R"], ["tcga-aa-0002", "tcga-aa-0001"], {"TCGA.AA.0001.01A.11R": 2}),
        (["TCGA-AA-0001"], ["TCGA-AA-0001-11", "TCGA-AA-0001-01"], {"TCGA-AA-0001": 2}),
        (["TCGA-AA-0001-01B"], ["TCGA-AA-0001-06", "TCGA-AA-0001-01"], {"TCGA-AA-0001-01B": 2}),
        (["TCGA-AA-0001-06", "TCGA-AA-0001-10"], ["TCGA-AA-0001"], {"TCGA-AA-0001-06": 1}),
        (
            ["TCGA-AA-0001-02A", "TCGA-AA-0001-03B", "TCGA-AA-0001-03A"],
            ["TCGA-AA-0001"],
            {"TCGA-AA-0001-03A": 1},
        ),
    ],
)
def test_identifiers(samples, ids, expected):
    for X in (profiles(samples), profiles(samples).T):
        cohort = read(X, clinical(ids))
        assert cohort.y["time"].to_dict() == expected
        assert sorted([*cohort.X.index, *cohort.excluded["sample"]]) == sorted(samples)
        assert list(cohort.X["TP53"]) == [samples.index(name) + 0.5 for name in expected]


def test_no_match_shows_both_sides():
    with pytest.raises(InputError, match="'S1', 'S2'.*'id' holds 'P1', 'P2'"):
        read(profiles(["S1", "S2"]), clinical(["P1", "P2"]))


def test_never_by_position(write):
    X, table = profiles("abc").reset_index(drop=True), clinical([1, 2, 3]).drop(columns="id")
    pairs = [(X, table), (write(X.to_csv(), "x.csv"), write(table.to_csv()))]
    pairs += [(X.T, clinical([0, 1, 2])), (profiles("123"), table.assign(age=[3, 2, 1]))]
    for pair in pairs:
        with pytest.raises(InputError, match="No identifier"):
            read(*pair)


def test_row_numbers_lose_to_a_named_column(write):
    X = write(",patient,TP53\n1,4,0.5\n2,1,1.5\n4,2,2.5\n")
    assert read(X, clinical([1, 2, 4])).y["time"].to_dict() == {"4": 3, "1": 1, "2": 2}


def test_doubtful_joins_ask():
    table = clinical(list("abc"), paired_with=list("bca"))
    with pytest.raises(InputError, match="'id', 'paired_with'.*`id="):
        read(profiles("abc"), table)
    assert list(read(profiles("abc"), table, id="paired_with").y["time"]) == [3, 1, 2]
    square = pd.DataFrame([[0.5, 1.5], [2.5, 3.5]], ["1", "2"], ["1", "2"])
    with pytest.raises(InputError, match="`orientation="):
        read(square, clinical([1, 2]))
    assert read(square, clinical([1, 2]), orientation="samples-in-columns").X.iloc[0, 1] == 2.5


def test_duplicates():
    table = clinical(list("aabbc"), t=[1, 1, 2, 3, 4])
    cohort = read(profiles("abcc"), table)
    assert cohort.X["TP53"].to_dict() == {"a": 0.5, "c": 2.5}
    assert dict(cohort.excluded.to_numpy()) == {
        "b": "duplicate clinical rows that disagree",
        "c": "duplicate of a patient's sample",
    }


def test_outcome_is_never_a_feature():
    table = clinical(list("abc"), TP53=[0.5, 1.5, 2.5])
    with pytest.raises(InputError, match="include the clinical column 't', 'e'"):
        read(table, table)


def test_needed_columns():
    table = clinical(
        list("abcd"), Arm=["None", "[Not Available]", "-", "B"], age=["5", "6", ".", "7"]
    )
    X = profiles("abcd")
    X.loc["d"] = np.nan
    cohort = read(X, table, columns=["arm", "age"])
    assert cohort.clinical[["arm", "age"]].to_numpy().tolist() == [["None", 5]]
    assert cohort.exclusion_counts == {"empty profile": 1, "no arm": 1, "no age": 1}


def test_stray_word_in_a_covariate():
    table = clinical(list("abcdef"), age=["51", "62", "73", "44", "55", "old"])
    with pytest.raises(InputError, match="'age'.*for 'f', holds 'old'"):
        read(profiles("abcdef"), table, columns="age")


def test_near_matches():
    table = pd.DataFrame([[1, 2, 3, 4]], columns=["OS_MONTHS", "SEX", "x", "x"])
    assert pick_column(table, "os months").name == "OS_MONTHS"
    with pytest.raises(InputError, match="Near matches: 'OS_MONTHS'"):
        pick_column(table, "OS_MONTH")
    with pytest.raises(InputError, match="2 columns named 'x'"):
        pick_column(table, "x")


def test_classes_keep_normal_tissue_only_if_it_has_its_own_row():
    samples = ["TCGA-AA-0001-11", "TCGA-AA-0001-01"]
    by_sample = pd.DataFrame({"id": samples, "class": ["normal", "LumA"]})
    joined = join_profiles(profiles(samples), by_sample, columns="class")
    assert list(joined.clinical["class"]) == ["normal", "LumA"]
    by_patient = pd.DataFrame({"id": ["TCGA-AA-0001"], "class": ["LumA"]})
    assert list(join_profiles(profiles(samples), by_patient).X.index) == samples[1:]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (",a,b\nx,1,2\n", {"features": ["x", "y"]}),
        (",x\na,1\nb,2\n", {"features": ["x"]}),
        (",a,b\nx,1,2\n", {"samples": ["A", "B"]}),
        (",x\na,1\nb,2\n", {"orientation": "samples-in-rows"}),
        ("gene,a,b\nx,1,2\n", {}),
        ("patient_id,x\na,1\nb,2\n", {}),
        ("sample,a,b\nENSG001,1,2\n", {}),
        ("a,b,gene\n1,2,x\n", {}),
    ],
)
def test_orientation_without_a_partner(write, text, options):
    assert read_profiles(write(text), **options).iloc[:, 0].to_dict() == {"a": 1, "b": 2}


def test_orientation_by_shape_or_not_at_all(write):
    assert read_profiles(write(",a,b\n" + "x,1,2\n" * 1000)).shape == (2, 1000)
    with pytest.raises(InputError, match="`orientation="):
        read_profiles(write("sample,a,b\nx,1,2\ny,3,4\n"))
    with pytest.raises(InputError, match="expected features, 'TP53'.*'x'"):
        read_profiles(write("sample,a,b\nx,1,2\n"), features=["TP53"])


def test_command_line_options(files, capsys):
    parser = argparse.ArgumentParser()
    input_options.add_cohort_arguments(parser)
    line = "--time months --event status --event-value alive --object eset"
    cohort = input_options.load_cohort(
        parser.parse_args([str(files / "two_esets.rda"), *line.split()])
    )
    assert list(cohort.y["event"]) == [False, True, False]
    assert "Left out, no follow-up time: 1 ('3-c')" in capsys.readouterr().err
