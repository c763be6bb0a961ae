"""The same cohort as people and spreadsheets save it, and as accidents damage it."""

import csv
import gzip
import io
import warnings

import numpy as np
import pandas as pd
import pytest

from hcsnip import InputError
from hcsnip.readers import read_cohort, read_profiles, read_table, text_matrix

IDS = ["001", "002", "010", "NA", "Zoë", "7", "P-8", "P 9"]
GENES = ["TP53", "NA", "Bré1", "a,b;c", "001", "MYC"]


def random_cohort(rng):
    X = pd.DataFrame(rng.normal(0, 10.0 ** rng.integers(4), (8, 6)).round(4), IDS, GENES)
    X.iloc[rng.integers(8), rng.integers(6)] = np.nan
    outcome = {"time": rng.uniform(0, 3000, 8).round(2), "event": np.arange(8) % 2 == 0}
    return X, pd.DataFrame(outcome, IDS)


def save(frame, rng):
    """The frame in a random dialect, encoding and state of tidiness."""

    def maybe():
        return rng.random() < 0.3

    separator = rng.choice([",", ";", "\t"])
    mark = "," if separator != "," and maybe() else "."
    rows = [[rng.choice(["id", ""]), *frame.columns]]
    for name, values in zip(frame.index, frame.to_numpy(object), strict=True):
        rows.append([name, *(str(value).replace(".", mark) for value in values)])
    if maybe():
        rows = [[f"{cell} " for cell in row] for row in rows]
    if maybe():
        rows = [[*row, ""] for row in rows]
    if maybe():
        rows.insert(rng.integers(1, len(rows)), [""] * rng.integers(len(rows[0])))
    if maybe():
        rows[:0] = [["Table S1, final"], []]
    stream = io.StringIO()
    ending, quoting = rng.choice(["\n", "\r\n", "\r"]), int(maybe())
    csv.writer(stream, delimiter=separator, lineterminator=ending, quoting=quoting).writerows(rows)
    content = stream.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    return gzip.compress(content) if maybe() else content


def read(write, profiles, clinical):
    return read_cohort(write(profiles, "x.txt"), write(clinical), time="time", event="event")


@pytest.mark.parametrize("seed", range(120))
def test_every_dialect_gives_the_clean_result(write, seed):
    rng = np.random.default_rng(seed)
    X, y = random_cohort(rng)
    cohort = read(
        write, save(X.T if seed % 2 else X, rng), save(y.sample(frac=1, random_state=rng), rng)
    )
    pd.testing.assert_frame_equal(cohort.X, X, check_names=False, rtol=1e-14)
    pd.testing.assert_frame_equal(cohort.y, y, check_names=False)


@pytest.mark.parametrize("seed", range(8))
def test_damage_changes_only_what_it_touches(write, seed):
    """One changed byte gives an InputError, or alters at most one value under its own names."""
    rng = np.random.default_rng(seed)
    X, y = random_cohort(rng)
    clean = [(X.T if seed % 2 else X).to_csv().encode(), y.to_csv(index_label="id").encode()]
    n_read = 0
    for _ in range(40):
        pair, which = list(clean), rng.integers(2)
        at, byte = rng.integers(len(pair[which])), bytes([rng.choice(list(b',;\t\n" #.-e0\0\xff'))])
        before, after = pair[which][:at], pair[which][at:]
        pair[which] = [
            before + byte + after,
            before + byte + after[1:],
            before + after[1:],
            before,
        ][rng.integers(4)]
        try:
            cohort = read(write, *pair)
        except InputError as error:
            assert "cannot be read as" not in str(error)
            continue
        n_read += 1
        changed = 0
        for got, truth in ((cohort.X, X), (cohort.y, y)):
            got = got.loc[got.index.isin(truth.index), got.columns.isin(truth.columns)]
            changed += (got.fillna(0) != truth.loc[got.index, got.columns].fillna(0)).sum().sum()
        assert changed <= 1, pair
    assert n_read


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("gene,A,B\ng,1,2\nh,3\ni,4,5\n", "Line 3 .* has 2 cells"),
        ("gene,A,B\ng,1,2\nh,3,4,5\ni,4,5\n", "Line 3 .* has 4 cells"),
        ('gene,A,B\n"g,1,2\nh,3,4\ni",4,5\n', "quote"),
        ("gene,A,B\ng,1,2\nh,3,<0.1\n", "Line 3 .*'B', holds '<0.1'"),
        ("gene,A,B\ng,1,2\nh,3,-Inf\n", "infinite"),
        ("gene;A;B\ng;1,5;2,5\nh;3.5;4,5\n", "holds '3.5'"),
        ("gene\tA\tB\ng\t1,234\t987\n", "`decimal="),
        ("gene\tA\tB\ng\t1.234\t987\n", "`decimal="),
        ("gene,A,B\n", "no rows"),
        ("gene,A,B\ng,x,y\n", "no matrix of numbers"),
        ("ENSG1,0.5,1.5\nENSG2,2.5,3.5\n", "row of sample names"),
    ],
)
def test_refusals_name_the_cause(write, text, cause):
    with pytest.raises(InputError, match=cause):
        read_profiles(write(text))


def test_stated_decimal_mark(write):
    path = write("gene\tA\tB\ng\t1,234\t987\n")
    assert list(read_profiles(path, decimal="point")["g"]) == [1234, 987]
    assert list(read_profiles(path, decimal="comma")["g"]) == [1.234, 987]


def test_unquoted_decimal_commas_do_not_shift_columns(write):
    with pytest.raises(InputError, match="decimal comma"):
        read_table(write("id,time,event\nP1,12,5,1\nP2,7,25,0\n"))


def test_stated_encoding(write):
    path = write("id,arm\n1,Лечение\n".encode("cp1251"))
    assert list(read_table(path, encoding="cp1251")["arm"]) == ["Лечение"]
    with pytest.raises(InputError, match="`encoding="):
        read_table(path, encoding="utf-8")


def test_what_is_not_a_measurement_is_set_aside_aloud(write):
    text = "gene,A,kind,B,Total\nunit,ng,,ng,\ng,1,x,2,3\nempty,,y,,\n__no_feature,9,z,9,18\n"
    with pytest.warns(UserWarning, match="1 row.*'kind', 'Total'.*'__no_feature'"):
        X = read_profiles(write(text))
    assert X.fillna(0).to_dict("list") == {"g": [1, 2], "empty": [0, 0]}


def test_counts_without_gene_names_lose_no_sample(write):
    cohort = read(write, "A,B,C\n5,6,7\n8,9,1\n", "id,time,event\nA,1,1\nB,2,0\nC,3,1\n")
    assert cohort.X.to_numpy().tolist() == [[5, 8], [6, 9], [7, 1]]


def test_table_types(write):
    text = '#id,age,note\n001,5,"two\nlines"\n002,[Not Available],None\n'
    table = read_table(write(text)).fillna(-1)
    assert table.to_dict("list") == {
        "#id": ["001", "002"],
        "age": [5, -1],
        "note": ["two\nlines", "None"],
    }


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
@pytest.mark.parametrize("style", ["%.17g", "%.30f"])
def test_precision(write, scale, style):
    X = pd.DataFrame(np.random.default_rng(0).normal(0, scale, (9, 4)), columns=list("ABCD"))
    path = write(X.add_prefix("gene", axis=0).to_csv(float_format=style))
    np.testing.assert_allclose(read_profiles(path).T, X, rtol=1e-12)


def test_blocks_on_threads_keep_their_order_and_late_marks(write, monkeypatch):
    monkeypatch.setattr(text_matrix, "_BLOCK_CELLS", 50)
    monkeypatch.setattr(text_matrix, "_THREADS_FROM_BYTES", 0)
    text = "gene;A;B\n" + "".join(f"g{i};{i};0\n" for i in range(500))
    with warnings.catch_warnings(action="error"):
        assert list(read_profiles(write(text + "z;0,5;1\n")).loc["A"]) == [*range(500), 0.5]
        for last, cause in [("z;1", "Line 502"), ("z;x;1", "Line 502"), ("z;1,234;1", "`decimal=")]:
            with pytest.raises(InputError, match=cause):
                read_profiles(write(f"{text}{last}\n{text}"))


@pytest.mark.parametrize("word", ["± € ü", "µg", "®", "TGFβ", "患者", "½"])
def test_utf_8_is_never_taken_for_windows_1252(write, word):
    for n_rows in (0, 20):
        text = f"id,note\nP,{word}\n" + "Q,a\n" * n_rows
        assert read_table(write(text))["note"][0] == word


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("start", ["#", "%", '"é"', "€"])
def test_decoding_does_not_depend_on_how_a_file_starts(write, start, encoding):
    path = write(f"{start} a title\nid,note\nP,µg\nQ,a\n".encode(encoding))
    assert read_table(path, id="id")["note"]["P"] == "µg"
