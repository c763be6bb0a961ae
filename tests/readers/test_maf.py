"""Lists of mutations become 0/1 matrices."""

import gzip
import io

import pandas as pd
import pytest

from hcsnip import InputError
from hcsnip.readers import join_profiles, read_cohort, read_profiles

HEADER = "Hugo_Symbol\tEntrez_Gene_Id\tVariant_Classification\tTumor_Sample_Barcode\tNote\n"
ROWS = (
    'TP53\t7157\tMissense_Mutation\t001\t"open quote\n'
    "TP53\t7157\tFrame_Shift_Del\t001\tsecond hit #2\n"
    "KRAS\t3845\tSplice_Site\t002\n"
    "KRAS\t3845\tSilent\t001\t\n"
    "TTN\t7273\t3'UTR\t003\t\n"
    "Unknown\t0\tMissense_Mutation\t003\t\n"
)
EXPECTED = {
    "001": {"KRAS": 0, "TP53": 1},
    "002": {"KRAS": 1, "TP53": 0},
    "003": {"KRAS": 0, "TP53": 0},
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_non_silent_mutations(write, pack):
    X = read_profiles(write(pack(f"#version gdc-1.0.0\n#a note\n{HEADER}{ROWS}".encode()), "x.maf"))
    assert X.to_dict("index") == EXPECTED
    assert X.attrs["from_maf"]


def test_a_patient_without_mutations_is_a_patient(write):
    maf = write(f"#sequenced_samples: 001 002 004\n{HEADER}{ROWS}", "data_mutations.txt")
    clinical = write("id,time,event\n001,5,1\n002,6,0\n003,7,1\n004,8,0\n")
    cohort = read_cohort(maf, clinical, time="time", event="event")
    assert cohort.X.to_dict("index") == EXPECTED | {"004": {"KRAS": 0, "TP53": 0}}


def test_a_shorter_barcode_is_not_another_sample(write):
    text = f"#sequenced_samples: TCGA-AA-0001-01\n{HEADER}A\t1\tIn_Frame_Ins\tTCGA-AA-0001-01A\t\n"
    assert list(read_profiles(write(text)).index) == ["TCGA-AA-0001-01A"]


def test_joined_files_and_data_frames(write):
    text = HEADER + ROWS.replace('"', "")
    assert read_profiles(write(f"#version 2.4\n{text}" * 2)).to_dict("index") == EXPECTED
    frame = pd.read_csv(io.StringIO(text), sep="\t", dtype=str)
    assert read_profiles(frame).to_dict("index") == EXPECTED
    assert read_profiles(write(frame.to_csv())).to_dict("index") == EXPECTED


def test_expected_genes_that_are_not_listed_are_unmutated(write):
    X = read_profiles(write(HEADER + ROWS), features=["EGFR"])
    assert list(X["EGFR"]) == [0, 0, 0]


def test_rows_may_all_stop_early(write):
    X = read_profiles(write(HEADER + "A\t1\tNonsense_Mutation\tP\n" * 3))
    assert X.to_dict("index") == {"P": {"A": 1}}


def test_other_vocabularies(write):
    counted = ["missense_variant", "nonsynonymous SNV", "stopgain", "splice_donor_variant"]
    silent = ["synonymous SNV", "Splice_Region", "intron_variant", "5'Flank", "RNA", "odd"]
    rows = "".join(f"{kind}\t1\t{kind}\tP\t\n" for kind in counted + silent)
    with pytest.warns(UserWarning, match="unknown class 'odd' were not counted"):
        assert list(read_profiles(write(HEADER + rows))) == sorted(counted)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + ROWS + "EGFR\t1956\tMissen", "without a sample.*'EGFR'"),
        (HEADER + ROWS + "EGFR\t1956\t\tSilent\t004\tx\n", "Line 8 .* has 6 cells"),
        (HEADER + "TTN\t7273\tSilent\t003\t\n", "no mutation that changes a protein"),
        ("Hugo_Symbol\tTumor_Sample_Barcode\nTP53\tA\n", "Variant_Classification"),
    ],
)
def test_refusals(write, text, cause):
    with pytest.raises(InputError, match=cause):
        read_profiles(write(text))


def test_a_new_patient_may_have_only_silent_mutations(write):
    file, genes = write(HEADER + "TTN\t7273\tSilent\tP3\t\n"), ["TP53", "KRAS"]
    joined = join_profiles(file, pd.DataFrame({"id": ["P3"], "age": [60]}), features=genes)
    for X in (read_profiles(file, features=genes), joined.X):
        assert X.to_dict("index") == {"P3": {"TP53": 0, "KRAS": 0}}
