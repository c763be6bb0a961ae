"""R's objects, as files/make_r_files.R saved them."""

import numpy as np
import pandas as pd
import pytest

from hcsnip import InputError
from hcsnip.readers import read_cohort, read_profiles, read_table

OUTCOME = {"time": "months", "event": "status"}
HALVES = np.array([[0.5, 1, 1.5], [2, 2.5, 3], [5, 5.5, np.nan]])


@pytest.mark.parametrize("name", ["experiment.rds", "ranged_experiment.rds"])
def test_summarized_experiment(files, name):
    cohort = read_cohort(files / name, **OUTCOME)
    np.testing.assert_array_equal(cohort.X, HALVES)
    assert list(cohort.X) == ["TP53", "NA", "MYC"]
    assert cohort.y.to_numpy().tolist() == [[5.5, True], [10, False], [20, True]]
    assert list(cohort.clinical["site"]) == ["a", "a", "b"]


def test_another_assay_is_read_by_name(files):
    assert "first of 2 assays, 'halves'" in str(read_cohort(files / "experiment.rds", **OUTCOME))
    cohort = read_cohort(files / "experiment.rds", r_object="counts", **OUTCOME)
    np.testing.assert_array_equal(cohort.X, 2 * HALVES)


@pytest.mark.parametrize("name", ["by_column", "by_row", "triplets", "full", "pattern", "entrez"])
def test_matrices_beside_a_function_and_a_model(files, name):
    X = read_profiles(files / "matrices.RData", r_object=name, samples=["A", "B"])
    expected = np.array([[0, 2], [0, 1], [0, 3]])
    np.testing.assert_array_equal(X, expected > 0 if name == "pattern" else expected)
    assert list(X.index) == ["A", "B", "C"]
    assert list(X) == (["7157", "1956"] if name == "entrez" else ["g1", "g2"])


@pytest.mark.parametrize(
    ("name", "r_object", "cause"),
    [
        ("matrices.RData", "huge", "sparse matrix .* above the limit"),
        ("dist.rds", None, "distances between samples"),
        ("raw_bytes.rds", None, "only R can open.*saveRDS"),
    ],
)
def test_what_is_not_read_is_named(files, name, r_object, cause):
    with pytest.raises(InputError, match=cause):
        read_profiles(files / name, r_object=r_object)


def test_columns_keep_their_meaning(files):
    table = read_table(files / "tables.RData", r_object="visits", id="id")
    dates = {
        "entry": ["1969-12-31", "2020-02-29", None],
        "day": ["2001-01-01", None, "2001-01-03"],
        "seen": ["2020-01-01 00:30", None, "2020-07-01 12:00"],
        "parsed": ["2020-03-01", None, "1999-12-31"],
    }
    for name, expected in dates.items():
        assert table[name].dtype.kind == "M"
        np.testing.assert_array_equal(table[name], pd.to_datetime(expected))
    np.testing.assert_array_equal(table["wait"] / pd.Timedelta(days=1), [7, 17.5, np.nan])
    rest = table.drop(columns=[*dates, "wait"]).astype(object)
    assert rest.where(rest.notna(), -1).to_dict("list") == {
        "stage": ["I", -1, "II"],
        "os.time": [5, 6, 7],
        "os.status": [1, 0, 1],
        "big": [123456789012, -1, 3],
        "status": ["alive", "dead", -1],
        "flag": [1, -1, 0],
        "drugs": ["x; y", -1, "z"],
    }


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("subset", {"patient": [1, 9], "months": [2, 4]}),
        ("numbered", {"months": [5, 6], "row name": [1001, 1002]}),
        ("words", {"id": ["A", "B"], "months": [5, 6]}),
    ],
)
def test_numbered_rows_count_only_where_nothing_else_names_them(files, name, expected):
    assert read_table(files / "tables.RData", r_object=name).to_dict("list") == expected
