"""One cohort, written down in many ways, is read as that cohort or refused with the cause."""

import numpy as np
import pandas as pd
import pytest
from readers.made_up import outcomes, patients, profiles, read, reasons

from hcsnip import InputError
from hcsnip.readers import read_table

TABLE = patients(40)
RIGHT = outcomes(read(None, TABLE))
START = pd.Timestamp("2005-01-01") + pd.to_timedelta(np.arange(40) * 37, "D")
END = START + pd.to_timedelta(TABLE["t"].to_numpy(), "D")
DIED = TABLE["e"] == 1


def days_since(origin, dates):
    return (dates - pd.Timestamp(origin)).days


def serial(dates):
    return days_since("1899-12-30", dates)


@pytest.mark.parametrize(
    ("start", "end"),
    [
        (serial(START), serial(END)),
        (START, serial(END)),
        (START, np.where(DIED, END.strftime("%d/%m/%Y"), serial(END).astype(str))),
        *(
            (START.strftime(style), END.strftime(style))
            for style in ("%Y-%m-%d %H:%M:%S CET", "%a, %d %b %Y", "%d %m %Y", "%Y年%m月%d日")
        ),
    ],
)
def test_dates(start, end):
    cohort = read(None, TABLE.assign(a=start, b=end), start="a", end="b", event="e")
    assert (outcomes(cohort), cohort.time_unit) == (RIGHT, "days")


@pytest.mark.parametrize("blank", ["", "NaT", "0000-00-00"])
@pytest.mark.parametrize("death", [serial(END).astype(str), END.strftime("%Y-%m-%d")])
def test_a_date_of_death_as_the_event(blank, death):
    table = TABLE.assign(a=START, b=END, c=np.where(DIED, death, blank))
    assert outcomes(read(None, table, start="a", end="b", event="c")) == RIGHT


@pytest.mark.parametrize(
    "time",
    [
        days_since("1985-01-01", END),
        days_since("1970-01-01", END) * 86400,
        *(END.strftime(style) for style in ("%d%m%Y", "%y%m%d", "%Y%m")),
    ],
)
def test_dates_as_numbers_are_no_follow_up(time):
    with pytest.raises(InputError, match="not lengths of follow-up"):
        read(None, TABLE.assign(t=time))


def test_packed_dates_are_not_subtracted():
    table = TABLE.assign(a=START.strftime("%y%m%d"), b=END.strftime("%y%m%d"))
    with pytest.raises(InputError, match="without separators"):
        read(None, table, start="a", end="b", event="e")


def visits(first, last):
    """Two early visits and the last one, with these changes."""
    early = [TABLE.assign(**{"t": t, "e": 0, **first}) for t in (1, 2)]
    return pd.concat([*early, TABLE.assign(**last)]).sort_index(kind="stable")


def test_a_visit_under_another_spelling():
    table = visits({}, {"id": TABLE["id"].str.lower()})
    assert outcomes(read(profiles(TABLE["id"]), table)) == RIGHT


@pytest.mark.parametrize(
    ("first", "last", "cause"),
    [({}, {"id": ""}, "repeat the identifier"), ({"e": TABLE["e"]}, {"e": ""}, "they are visits")],
)
def test_visits_that_hide_the_death(first, last, cause):
    with pytest.raises(InputError, match=cause):
        read(profiles(TABLE["id"]), visits(first, last).query("t != 2"))


def samples(rows, **columns):
    return TABLE.iloc[rows].assign(id=[f"X{i:03}" for i in range(len(rows))], **columns)


MANY, SOME = np.repeat(np.arange(40), 12), np.r_[:40, :8]


@pytest.mark.parametrize(
    "table",
    [
        samples(MANY, Teilnehmer=[f"K-{i}" for i in MANY]),
        samples(MANY, patient=MANY),
        samples(SOME, patient=[f"q{i}" if i < 8 else "" for i in SOME]),
        samples(SOME, patient=[f"{'qQ'[at >= 40]}{i}" for at, i in enumerate(SOME)]),
        samples(SOME, kind=["Tumor"] * 40 + ["Adjacent normal"] * 8),
    ],
)
def test_several_samples_of_a_patient(table):
    assert sorted(outcomes(read(None, table)).values()) == sorted(RIGHT.values())


@pytest.mark.parametrize("n", [60, 200])
def test_a_label_for_the_outcome_names_no_patients(n):
    table = patients(n).assign(t=np.arange(n) % 5 + 1)
    table["label"] = table["t"].map(dict(enumerate("-abcde"))) + table["e"].map({0: "x", 1: "y"})
    assert len(read(None, table).y) == n


@pytest.mark.parametrize(("title", "left_out"), [("tissue", 8), ("resection margin", 0)])
def test_normal_is_a_tissue_or_a_finding(title, left_out):
    cohort = read(None, TABLE.assign(**{title: ["Normal"] * 8 + ["Tumour"] * 32}))
    assert list(reasons(cohort).values()) == ["normal tissue"] * left_out


def test_a_fifth_of_the_deaths_is_one_sided():
    table = patients(80, age=[np.nan if i < 16 and i % 2 else 60 for i in range(80)])
    with pytest.raises(InputError, match="8 of 40 deaths"):
        read(None, table, columns="age")


@pytest.mark.parametrize(
    ("line", "cell"),
    [
        ("description", "months: {}; dead: 1"),
        ("characteristics_ch1", "clinical: months={}; dead=1"),
        ("characteristics_ch1", "months: {}; 5-year survival: no; dead: 1"),
    ],
)
def test_geo_characteristics(write, line, cell):
    text = (
        f"!Sample_geo_accession\tGSM1\tGSM2\n!Sample_{line}\t{cell.format(3)}\t{cell.format(9)}\n"
        "!series_matrix_table_begin\nID_REF\tGSM1\tGSM2\ng\t1\t2\n!series_matrix_table_end\n"
    )
    table = read_table(write(text, "series_matrix.txt"))
    assert table[["months", "dead"]].to_numpy().tolist() == [[3, 1], [9, 1]]
