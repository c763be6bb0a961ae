"""The ways in which GEO's submitters write their samples' characteristics."""

import pytest

from hcsnip import InputError
from hcsnip.readers import read_profiles, read_table

EMPTY_TABLE = '!series_matrix_table_begin\n"ID_REF"\t"GSM1"\t"GSM2"\n!series_matrix_table_end\n'


def series(*lines, table=EMPTY_TABLE):
    rows = [("geo_accession", "GSM1", "GSM2"), *lines]
    text = "".join(f'!Sample_{title}\t"{one}"\t"{other}"\n' for title, one, other in rows)
    return f'!Series_title\t"A study"\n{text}{table}'


def columns(write, *lines, **options):
    table = read_table(write(series(*lines, **options)), id="geo_accession")
    return table.astype(object).where(table.notna(), "").to_dict("list")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["age: 60; dead: 1;"], {"age": 60, "dead": 1}),
        (["age: 60, dead: 1"], {"age": 60, "dead": 1}),
        (["age=60|dead=1"], {"age": 60, "dead": 1}),
        (["site: lung, left; time, months: 5"], {"site": "lung, left", "time, months": 5}),
        (["event (dead: 1; alive: 0): 1"], {"event (dead: 1; alive: 0)": 1}),
        (["event, dead=1, alive=0: 1"], {"event, dead=1, alive=0": 1}),
        (["status: 1:DECEASED"], {"status": "1:DECEASED"}),
        (["info: Status: DEAD", "info: Months: 5"], {"Status": "DEAD", "Months": 5}),
        (["drug: a", "drug: b"], {"drug": "a", "drug (2)": "b"}),
        (["tumour", "male"], {"characteristics_ch1": "tumour", "characteristics_ch1 (2)": "male"}),
    ],
)
def test_every_characteristic_gets_a_column(write, cells, expected):
    found = columns(write, *(("characteristics_ch1", cell, cell) for cell in cells))
    assert found == {key: [value, value] for key, value in expected.items()}


def test_keys_are_followed_across_lines_and_case(write):
    lines = ("characteristics_ch1", "age: 5", "Sex: M"), ("characteristics_ch1", "sex: F", "")
    assert columns(write, *lines) == {"age": [5, ""], "sex": ["F", "M"]}


def test_a_characteristic_takes_the_name_of_one_of_geos_fields(write):
    lines = ("status", "Public", "Public"), ("characteristics_ch1", "Status: a", "Status: b")
    assert columns(write, *lines) == {"geo_status": ["Public"] * 2, "Status": ["a", "b"]}


def test_channels_are_told_apart_where_they_differ(write):
    lines = [
        ("characteristics_ch1", "age: 30; organ: lung", "age: 30; organ: lung"),
        ("characteristics_ch2", "age: 41; organ: lung", "age: 42; organ: lung"),
    ]
    expected = {"age:ch1": [30, 30], "organ": ["lung", "lung"], "age:ch2": [41, 42]}
    assert columns(write, *lines) == expected


@pytest.mark.parametrize("table", [EMPTY_TABLE, ""])
def test_a_series_without_measurements(write, table):
    assert columns(write, ("title", "a b", "c, d"), table=table) == {"title": ["a b", "c, d"]}
    with pytest.raises(InputError, match="no measurements.*table of counts"):
        read_profiles(write(series(table=table)))
