import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from hcsnip import InputError, evaluate_markers
from hcsnip.kernels.kmeans import as_points, centred, kmeans

pytestmark = pytest.mark.filterwarnings("ignore:The subtypes are ready-made")
EXPECTED = json.loads(Path(__file__).with_name("markers_expected.json").read_text())
GROUP, CALLS = np.array(EXPECTED["example_group"]), np.array(EXPECTED["example_calls"])
COUNTS = ["cases", "true_positives", "controls", "false_positives"]


def assert_row(row, expected):
    for name in expected.keys() - {"subtype", "published_percent"}:
        assert row[name] == pytest.approx(expected[name], abs=1e-12), name


def counts(*rows):
    return pd.DataFrame(rows, columns=COUNTS)


def opposite_subtypes():
    X, group = np.random.default_rng(0).normal(size=(120, 8)), np.repeat([0, 0, 1, 2], 30)
    X[:, :4] += np.array([0, 3, -3])[group, None]
    return X, group


def test_the_published_table():
    rows = {row["subtype"]: row for row in EXPECTED["subtypes"]}
    rows["any_positive"] = EXPECTED["any_positive"]
    rows["without_subtypes"] = EXPECTED["without_subtyping"]
    result = evaluate_markers(counts=pd.DataFrame.from_dict(rows, orient="index")[COUNTS])
    found = pd.concat([result.subtypes, result.overall])
    for name, expected in {**rows, "combined": EXPECTED["combined"]}.items():
        assert_row(found.loc[name], expected)
        printed = dict(expected["published_percent"])
        if name == "any_positive":  # the paper prints the accuracy in place of this error
            printed["error"] = 100 - printed["error"]
        assert {rate: round(100 * found.loc[name, rate], 1) for rate in printed} == printed
    assert list(found.index[~found["flagged"]]) == ["without_subtypes"]
    assert repr(result).count("no better than trivial") == 7


def test_the_example_with_calls():
    with pytest.warns(UserWarning, match="ready-made"):
        result = evaluate_markers(y=GROUP, calls=CALLS, single_calls=GROUP > 0)
    for expected in EXPECTED["example_subtypes"]:
        assert_row(result.subtypes.loc[expected["subtype"]], expected)
    assert_row(result.overall.loc["combined"], EXPECTED["example_combined"])
    assert_row(result.overall.loc["any_positive"], EXPECTED["example_any_positive"])
    assert result.overall.loc["without_subtypes", "error"] == 0
    assert (result.sensitivity, result.specificity) == (0.8, 0.65)
    assert result.subtypes["flagged"].tolist() == [True, False, False]


def test_calls_are_matched_to_samples_and_subtypes_by_name():
    y = pd.Series(np.array(["well", "a", "b", r"$\nosuch$"])[GROUP]).rename("s{}".format)
    calls = pd.DataFrame(CALLS, y.index, ["a", "b", r"$\nosuch$"]).iloc[::-1, ::-1]
    result = evaluate_markers(y=y, calls=calls, control="well")
    assert result.subtypes["true_positives"].to_dict() == {"a": 4, "b": 8, r"$\nosuch$": 2}
    figure = result.plot()
    figure.draw_without_rendering()
    assert len(figure.axes[0].get_yticklabels()) == 5
    assert figure.get_tightbbox().x1 <= figure.get_figwidth()


def test_every_rule_at_or_below_chance_is_flagged():
    rows = [(7, found, 11, false) for found in range(8) for false in range(12)]
    result = evaluate_markers(counts=counts(*rows))
    expected = [7 - tp + fp >= 7 or tp * 11 <= fp * 7 for _, tp, _, fp in rows]
    assert result.subtypes["flagged"].tolist() == expected
    assert np.isnan(result.sensitivity)


def test_subtypes_found_before_the_split_fake_a_marker_and_those_found_inside_do_not():
    rng, is_case = np.random.default_rng(0), np.arange(396) >= 198
    options = {"classifier": LogisticRegression(class_weight="balanced"), "random_state": 0}
    inside, before = [], []
    for _ in range(4):
        X, group = rng.normal(size=(396, 200)), np.zeros(396, int)
        group[is_case] = 1 + kmeans(as_points(centred(X[is_case])), 5, 20, rng)
        for youden, n_subtypes in ((inside, 5), (before, None)):
            result = evaluate_markers(X, group, n_subtypes=n_subtypes, n_jobs=1, **options)
            youden.append(result.sensitivity + result.specificity - 1)
    assert abs(np.mean(inside)) < 0.06
    assert np.mean(before) > 0.12


@pytest.mark.filterwarnings("error")
def test_real_subtypes_beat_a_single_linear_classifier():
    X, group = opposite_subtypes()
    result = evaluate_markers(X, group > 0, classifier=LogisticRegression(), random_state=0)
    assert min(result.sensitivity, result.specificity) > 0.9
    assert result.overall.loc["without_subtypes", "error"] > 0.35
    assert result.subtypes.empty


def test_default_boosting_copes_with_gaps_and_leaves_the_input_alone():
    X, group = opposite_subtypes()
    X[::7, 1], X[:, 7] = np.nan, np.nan
    original = X.copy()
    result = evaluate_markers(X, group, cv=3, random_state=0)
    assert result.subtypes["cases"].tolist() == [30, 30]
    assert not result.summary()["flagged"].any()
    np.testing.assert_array_equal(X, original)


def test_the_seed_reaches_into_a_pipeline_and_cores_change_nothing():
    X, group = opposite_subtypes()
    guesser = make_pipeline(DummyClassifier(strategy="uniform"))
    one, two = (
        evaluate_markers(X, group > 0, classifier=guesser, random_state=3, n_jobs=n_jobs)
        for n_jobs in (1, 2)
    )
    pd.testing.assert_frame_equal(one.calls, two.calls)
    assert guesser[0].random_state is None


NOISE = np.random.default_rng(0).normal(size=(40, 3))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "exactly one of X, calls and counts"),
        ({"counts": {"cases": [1]}}, "'true_positives'"),
        ({"counts": counts((5, 6, 9, 0))}, "6 true positives among 5 cases"),
        ({"counts": counts((5, 0.5, 9, np.nan))}, "whole number"),
        ({"counts": counts((5, 1, 9, 0), (5, 1, 8, 0))}, "same controls.*8, 9"),
        ({"calls": CALLS}, "y needs one entry"),
        ({"calls": CALLS, "y": GROUP + 1}, "label 0; the labels are 1, 2, 3, 4"),
        ({"calls": CALLS, "y": GROUP * 0}, "no cases"),
        ({"calls": CALLS / 2, "y": GROUP}, "found 0.5"),
        ({"calls": CALLS[:, :2], "y": GROUP}, "2 columns, but there are 3 subtypes"),
        ({"calls": pd.DataFrame(CALLS, columns=list("abc")), "y": GROUP}, "named after"),
        ({"calls": CALLS, "y": GROUP, "n_subtypes": 3}, "n_subtypes goes with X"),
        ({"X": NOISE, "y": GROUP, "cv": 6}, "but 3 has 5"),
        ({"X": NOISE, "y": GROUP, "n_subtypes": 17}, "only 16 cases"),
        ({"X": NOISE, "y": GROUP, "classifier": LinearRegression()}, "must be a scikit-learn"),
        ({"X": NOISE, "y": GROUP, "classifier": KNeighborsClassifier(30)}, "failed on"),
    ],
)
def test_impossible_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        evaluate_markers(**arguments, random_state=0)
