import pandas as pd
import pytest

from hcsnip import InputError
from hcsnip.readers import read_cohort

X = pd.DataFrame({"gene": [0.5, 1.5, 2.5, 3.5]}, list("abcd"))


def read(columns, **options):
    table = pd.DataFrame({"id": list("abcd"), "t": [1, 2, 3, 4], **columns})
    return read_cohort(X, table, **{"time": "t", "event": "e", **options})


@pytest.mark.parametrize(
    ("yes", "no"),
    [
        (1, 0),
        (True, False),
        ("1.0", "0,0"),
        ("TRUE", "false"),
        (" Dead", "alive"),
        ("DECEASED", "LIVING"),
        ("1:DECEASED", "0:LIVING"),
        ("1:DEAD WITH TUMOR", "0:ALIVE OR DEAD TUMOR FREE"),
        ("DEAD WITH TUMOR", "ALIVE OR DEAD TUMOR FREE"),
        ("Recurred/Progressed", "DiseaseFree"),
    ],
)
def test_evident_statuses(yes, no):
    cohort = read({"e": [yes, no, "[Not Available]", yes]})
    assert cohort.y["event"].to_dict() == {"a": True, "b": False, "d": True}
    assert cohort.exclusion_counts == {"no event status": 1}


@pytest.mark.parametrize(
    ("title", "yes", "no"),
    [
        ("e", 2, 1),
        ("e", "DOD", "NED"),
        ("e", "no", "yes"),
        ("e", "0:DEAD", "1:ALIVE"),
        ("censored", 0, 1),
        ("is_alive", False, True),
    ],
)
def test_other_statuses_ask(title, yes, no):
    columns = {title: [yes, no, no, yes]}
    with pytest.raises(InputError, match=f"'{yes}' \\(2\\), '{no}' \\(2\\).*`event_value="):
        read(columns, event=title)
    assert list(read(columns, event=title, event_value=yes).y["event"]) == [1, 0, 0, 1]


def test_event_values():
    columns = {"e": ["DOD", "NED", "DOC", "unknown"]}
    assert list(read(columns, event_value=["dod", "DOC"]).y["event"]) == [1, 0, 1]
    with pytest.raises(InputError, match="no event value 'dead'; it holds 'DOD'"):
        read(columns, event_value="dead")


def test_1_2_coding_is_seen_in_unmatched_rows():
    with pytest.raises(InputError, match="`event_value="):
        read({"id": list("abcz"), "e": [1, 1, 1, 2]})


@pytest.mark.parametrize("order", [["death", "contact"], ["contact", "death"]])
def test_time_in_two_columns(order):
    columns = {"e": [1, 0, 1, 1], "death": [9, None, None, 7], "contact": [2, 5, 3, None]}
    cohort = read(columns, time=order)
    assert cohort.y["time"].to_dict() == {"a": 9, "b": 5, "d": 7}
    assert cohort.exclusion_counts == {"no follow-up time": 1}


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        ({"e": [1, 0, 1, 0], "t": [1, None, 2, None]}, {}, "remove all survivors"),
        ({"e": ["dead", "", "dead", ""]}, {}, "remove all survivors"),
        ({"e": [1, 0, 1, 0], "t": [None, 1, -1, 2]}, {}, "remove all deaths"),
        ({"e": [0, 0, 0, 0]}, {}, "no events"),
        ({"e": [1, 0, 1, 0], "u": [5, 6, 7, 8]}, {"time": ["t", "u"]}, "Give one column"),
        ({"e": [1, 0, 1, 0], "t": [1, 2, ">60", 4]}, {}, "for 'c', holds '>60'"),
        ({"e": [1, 0, 1, 0], "t": pd.date_range("2020", periods=4)}, {}, "holds dates"),
        ({"e": [1, 0, 1, 0]}, {"time": "e"}, "different columns"),
        ({"e": [1, 0, 1, 0]}, {"time": "T2"}, "no column 'T2'"),
    ],
)
def test_refusals(columns, options, cause):
    with pytest.raises(InputError, match=cause):
        read(columns, **options)
