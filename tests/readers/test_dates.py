import pandas as pd
import pytest
from readers.made_up import outcomes, patients, read, rows

from hcsnip import InputError

START = pd.Series(pd.to_datetime(["1999-11-20", "2012-02-03", "2014-12-31"]))
END = pd.Series(pd.to_datetime(["2000-03-01", "2012-03-02", "2015-01-13"]))
DAYS = [102, 28, 13]
DATED = {"start": "a", "end": "b", "event": "e"}


@pytest.mark.parametrize(
    "style",
    [
        *("%Y-%m-%d", "%Y/%m/%d %H:%M:%S", "%Y-%m-%dT10:00:00Z", "%Y%m%d", "%d/%m/%Y", "%m/%d/%y"),
        *("%d.%m.%Y", "%d-%b-%y", "%d%b%Y", "%B %d, %Y", None),
    ],
)
def test_ways_to_write_a_date(style):
    a, b = (dates.dt.strftime(style) if style else dates for dates in (START, END))
    cohort = read(None, patients(3, a=a, b=b), **DATED)
    assert (list(cohort.y["time"]), cohort.time_unit) == (DAYS, "days")
    with pytest.raises(InputError, match="'b'.*holds dates"):
        read(None, patients(3, b=b), time="b")


def test_dates_from_excel(tmp_path):
    pytest.importorskip("openpyxl")
    table = patients(3, a=START, b=END)
    table.to_excel(tmp_path / "dates.xlsx", index=False)
    X = read(None, table).X
    assert list(read(X, tmp_path / "dates.xlsx", **DATED).y["time"]) == DAYS


def test_day_and_month_are_not_guessed():
    table = rows("id a b e", "x 01/02/2020 01/03/2020 1", "y 01/01/2020 02/02/2020 0")
    with pytest.raises(InputError, match="ambiguous.*day-first.*month-first"):
        read(None, table, **DATED)
    assert list(read(None, table, **DATED, date_order="day-first").y["time"]) == [29, 32]
    assert list(read(None, table, **DATED, date_order="month-first").y["time"]) == [1, 32]


@pytest.mark.parametrize(
    "options",
    [
        {"end": ["seen", "died"]},
        {"end": ["died", "seen"], "event": "e"},
        {"end": ["died", "seen"], "event": "died"},
        {"end": "seen", "event": "died"},
        {"time": ["seen", "died"], "event": "e"},
    ],
)
def test_death_and_last_contact(options):
    table = rows(
        "id a seen died e",
        *("x 2020-01-01 2020-01-05 2020-01-11 1", "y 2020-01-01 2020-01-21 . 0"),
        *("y . 2020-01-31 . 0", "z 2020-01-01 . 2020-01-03 1"),
    )
    expected = {"x": (10, True), "y": (30, False), "z": (2, True)}
    assert outcomes(read(None, table, start="a", **options)) == expected


@pytest.mark.parametrize(
    ("a", "b", "cause"),
    [
        (END, START, "lies before"),
        (START, ["2020-01-01", "2020-02-30", "2020-01-01"], "'2020-02-30' for 'S001'"),
        (START, ["2020-01-01", "2020-02", "2020-01-01"], "not a full, possible date"),
        (START, ["2020-01-01", "9999-12-31", "2020-01-01"], "not a full, possible date"),
        (START, [100, 200, 300], "'100'"),
        (["13/01/2020"] * 3, ["14/01/2020", "01/15/2020", "16/01/2020"], "'01/15/2020'"),
        (["2020-01-02", "2020-03-04", "25/01/2020"], ["2021-05-06", "2021-07-08", "."], "swapped"),
    ],
)
def test_doubtful_dates(a, b, cause):
    with pytest.raises(InputError, match=cause):
        read(None, patients(3, a=a, b=b), **DATED)


@pytest.mark.parametrize(("first", "kind"), [(2005, "calendar years"), (43_000, "day numbers")])
def test_numbers_that_are_dates(first, kind):
    table = patients(10, a=first - 3, b=range(first, first + 10))
    with pytest.raises(InputError, match=kind):
        read(None, table, time="b")
    assert list(read(None, table, **DATED).y["time"]) == list(range(3, 13))
    with pytest.raises(InputError, match="Delayed entry"):
        read(None, table, start="a", time="t", event="e")


def test_a_date_of_death_as_the_status():
    table = patients(4, e=["01/02/2020", "", "03/02/2020", "NA"])
    assert list(read(None, table).y["event"]) == [True, False, True, False]
    with pytest.raises(InputError, match="'alive' for 'S001'"):
        read(None, table.replace("", "alive"))
