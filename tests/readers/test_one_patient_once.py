import numpy as np
import pandas as pd
import pytest
from readers.made_up import outcomes, patients, profiles, read, reasons, rows

from hcsnip import InputError


@pytest.mark.parametrize("seed", range(3))
def test_visits_in_any_order(seed):
    table = rows(
        "id e t age",
        *("a alive 100 50", "a alive 465 51", "a . . ."),
        *("b alive 100 60", "b dead 200 61"),
        *("c dead 50 70", "c alive 80 70"),
        *("d dead . .", "d . 30 40"),
    ).sample(frac=1, random_state=seed)
    cohort = read(profiles("abcd"), table, columns="age")
    assert outcomes(cohort) == {"a": (465, False), "b": (200, True), "d": (30, True)}
    assert reasons(cohort) == {"c": "duplicate clinical rows that disagree"}
    assert cohort.clinical[["age", "e"]].to_numpy().tolist() == [
        [50, "alive"],
        [60, "dead"],
        [40, "dead"],
    ]
    assert cohort.events_left_out == 1


@pytest.mark.parametrize(
    ("title", "yes", "no"), [("is_primary", "true", "false"), ("kind", "Primary", "prior_primary")]
)
def test_the_primary_diagnosis_wins(title, yes, no):
    table = rows(
        f"id e t stage sex drug {title}",
        *(f"a 1 900 IV F x {no}", f"a 1 20 I . x {yes}", f"a 1 20 I . y {yes}"),
        *(f"b 0 . I M x {no}", f"b 0 30 . M x {yes}"),
        f"c 0 40 I M x {yes}",
    )
    cohort = read(None, table)
    assert outcomes(cohort) == {"a": (20, True), "b": (30, False), "c": (40, False)}
    described = cohort.clinical[["stage", "sex", "drug"]].fillna("").to_numpy().tolist()
    assert described == [["I", "F", ""], ["", "M", "x"], ["I", "M", "x"]]
    assert list(read(None, table, where="stage=I").X.index) == ["a", "c"]


def twice(n_repeats, title, labels, n=40):
    table = patients(n, **{title: labels})
    again = table[:n_repeats].assign(id=lambda t: t["id"] + "b")
    return pd.concat([again, table], ignore_index=True)


@pytest.mark.parametrize(
    ("title", "is_text", "n_repeats"),
    [("MRN", True, 1), ("Fallnummer", False, 3), ("x", True, 40), ("participant", False, 1)],
)
def test_patients_under_any_title(title, is_text, n_repeats):
    labels = [f"K{i}" if is_text else 5000 + i for i in range(40)]
    cohort = read(None, twice(n_repeats, title, labels))
    assert list(cohort.X.index) == list(patients(40)["id"])
    assert cohort.exclusion_counts == {"duplicate of a patient's sample": n_repeats}
    assert repr(title) in cohort.summary()


def test_times_from_each_biopsy_keep_the_first():
    table = twice(30, "code", [f"K{i}" for i in range(40)])
    table.loc[:29, "t"] += 3
    assert list(read(None, table).X.index.str.endswith("b")) == [True] * 30 + [False] * 10


def test_a_column_of_tissues_chooses_the_sample():
    table = rows(
        "id donor t e tissue",
        *("a P1 5 1 Metastasis", "b P1 5 1 Primary_tumour", "c P2 6 0 adjacent_normal"),
        *("d P2 6 0 Recurrent", "e P3 7 1 adjacent_normal", "f P4 8 0 Primary_tumour"),
    )
    cohort = read(None, table)
    assert list(cohort.X.index) == ["b", "d", "f"]
    assert cohort.exclusion_counts["normal tissue"] == 2


@pytest.mark.parametrize("seed", range(5))
def test_strangers_with_tied_outcomes_all_stay(seed):
    rng = np.random.default_rng(seed)
    table = patients(120, t=rng.integers(1, 60, 120), age=rng.integers(30, 90, 120))
    table = table.assign(
        days=table["t"] * 30,
        said=[f"{t} months, {'dead' if e else 'alive'}" for t, e in table[["t", "e"]].to_numpy()],
        entered=pd.Timestamp("2020") - pd.to_timedelta(table["t"] * 30 + table["e"], "D"),
        slide=[f"L{i // 2}" for i in range(120)],
        patient_no=np.arange(120) % 41,
    )
    table.loc[table.duplicated(["patient_no", "t", "e"]), "patient_no"] = 99
    assert len(read(None, table).X) == 120


def test_the_patient_column_can_be_named():
    table = patients(4, t=[1, 2, 3, 4], who=["x", "x", "y", "z"])
    assert list(read(None, table, patient="who").X.index) == ["S001", "S002", "S003"]


def test_reused_numbers_among_deaths_are_asked_about():
    table = patients(30, e=1, patient=np.arange(30) % 15)
    with pytest.raises(InputError, match="merely reused"):
        read(None, table)
    assert [len(read(None, table, patient=name).X) for name in ("id", "patient")] == [30, 15]


@pytest.mark.parametrize(("n_relapses", "n_kept"), [(2, 18), (10, 20)])
def test_a_few_patients_sampled_only_at_relapse(n_relapses, n_kept):
    names = [f"TCGA-AA-{i:04}-{'02' if i < n_relapses else '01'}" for i in range(20)]
    assert len(read(None, patients(20, id=names)).X) == n_kept


def test_cells_that_hold_lists():
    table = patients(4, id=list("aabc"), e=[0, 1, 0, 1], t=[1, 2, 3, 4], drugs=[["x", "y"]] * 4)
    assert list(read(None, table).y["time"]) == [2, 3, 4]


def test_sample_table():
    people = rows("PATIENT t e", "P1 5 1", "P2 6 0", "P3 7 1")
    samples = rows("who SAMPLE site", "P1 a Metastasis", "P1 b Primary", "P2 c Primary", "P9 d .")
    X = profiles("abcd")
    for cohort in (read(X, people, samples=samples, columns="site"), read(X, [samples, people])):
        assert outcomes(cohort) == {"b": (5, True), "c": (6, False)}
        assert reasons(cohort) == {"a": "duplicate of a patient's sample", "d": "no clinical row"}
    with pytest.raises(InputError, match="which sample is whose.*samples"):
        read(X, people)
    with pytest.raises(InputError, match="No column of identifiers links"):
        read(X, people, samples=samples.drop(columns="who"))


def test_tables_with_the_outcome_are_stacked():
    tables = [rows("id t e", "a 5 0", "b 6 0"), rows("ID T E", "b 9 1", "c 7 1")]
    expected = {"a": (5, False), "b": (9, True), "c": (7, True)}
    assert outcomes(read(profiles("abc"), tables)) == expected


def test_target_barcodes():
    names = ["PAAAAA-04A", "PAAAAA-09A", "PAAAAB-14A", "PAAAAB-41A", "PAAAAC-60.1", "PAAAAC-42A"]
    table = patients(3, id=[f"TARGET-20-PAAAA{letter}" for letter in "ABC"])
    cohort = read(profiles([f"TARGET-20-{name}" for name in names]), table)
    assert list(cohort.X.index.str[10:]) == names[1::2]


def with_gaps(column, n_deaths, n_survivors, **columns):
    table = patients(200, **columns).astype({column: float})
    for event, count in ((1, n_deaths), (0, n_survivors)):
        table.loc[table.index[table["e"] == event][:count], column] = np.nan
    return table


@pytest.mark.parametrize(
    ("column", "lost", "cause"),
    [
        ("t", (30, 2), "30 of 100 deaths.*2 of the other 100.*'other_days'"),
        ("t", (0, 12), "12 of 100 survivors"),
        ("size", (50, 15), "50 of 100 deaths.*no size.*Leave that column out"),
    ],
)
def test_one_sided_exclusions_stop(column, lost, cause):
    table = with_gaps(column, *lost, size=np.arange(200) % 7, other_days=np.arange(200) % 9)
    with pytest.raises(InputError, match=cause):
        read(None, table, columns="size")


@pytest.mark.parametrize("lost", [(4, 0), (30, 24), (8, 2)])
def test_other_exclusions_are_counted(lost):
    cohort = read(None, with_gaps("t", *lost))
    assert (len(cohort.y), cohort.events_left_out) == (200 - sum(lost), lost[0])
    assert f"with {lost[0]} of the 100 events" in cohort.summary()


def test_deaths_without_a_status_are_one_sided_too():
    table = patients(60)
    table = table.assign(
        death=table["t"].where(table["e"] == 1), t=table["t"].where(table["e"] == 0)
    )
    table["e"] = table["e"].mask((table["e"] == 1) & (table.index < 30))
    with pytest.raises(InputError, match="15 of 30 deaths.*no event status"):
        read(None, table, time=["t", "death"])


def test_two_columns_for_one_follow_up():
    table = rows("id e t u", "a 0 5 5", "b 0 . 6", "c 1 7 7", "d 1 . 8", "e 0 9 .")
    assert list(read(None, table, time=["t", "u"]).y["time"]) == [5, 6, 7, 8, 9]


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({"er": "ER+"}, "ac"),
        ({"ER": ["er-", "none"], "age": 60.0}, "b"),
        (["er=ER+", "er=ER-"], "abc"),
        ("er != ER+", "bd"),
        (["age>=60", "age<80"], "bc"),
    ],
)
def test_subsets(where, expected):
    table = rows("id t e er age", "a 1 1 ER+ 50", "b 2 1 ER- 60", "c 3 0 ER+ 70", "d 4 1 none 80")
    cohort = read(None, table, where=where)
    assert "".join(cohort.X.index) == expected
    assert cohort.exclusion_counts == {"outside the subset": 4 - len(expected)}


def test_a_subset_picks_an_endpoint_and_loses_no_later_visit():
    table = rows("id kind t e", "a PFS 2 1", "a OS 9 0", "b OS 5 0", "b . 8 1", "c PFS 1 1")
    assert outcomes(read(None, table, where="kind=OS")) == {"a": (9, False), "b": (8, True)}


@pytest.mark.parametrize(
    ("where", "cause"),
    [("e=1", "by their outcome"), ("id=z", "no value 'z'; it holds 'S000'"), ("id", "such as")],
)
def test_bad_subsets(where, cause):
    with pytest.raises(InputError, match=cause):
        read(None, patients(4), where=where)
