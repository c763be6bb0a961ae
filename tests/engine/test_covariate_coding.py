import json

import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import CubicSpline

from hcsnip import InputError
from hcsnip.method.covariate_coding import CovariateCoding


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    stages = {"stage I": 90, "stage II": 50, "stage IIIA": 12, "stage IIIB": 26, "stage IIIC": 2}
    return pd.DataFrame(
        {
            "age": rng.uniform(26, 90, 200).round(),
            "centre": rng.integers(1, 5, 200),
            "stage": np.repeat([*stages, "stage IV"], [*stages.values(), 20]),
            "nodes": np.repeat([0, 1, 2, 10], [120, 50, 27, 3]),
            "smoker": rng.random(200) < 0.3,
        }
    )


def test_each_kind_of_column(table):
    coding = CovariateCoding.learn(table)
    age, centre, stage, nodes, smoker = coding.terms
    assert age.knots == pytest.approx(table["age"].quantile([0.05, 0.35, 0.65, 0.95]).tolist())
    assert centre.group_names == ["1", "2", "3", "4"]
    assert stage.group_names[2:] == ["stage IIIA", "stage IIIB or stage IIIC", "stage IV"]
    assert (nodes.group_names, smoker.width) == (["0", "1", "2 or 10"], 1)
    design = coding.design(table)
    assert design.shape == (200, 3 + 3 + 4 + 2 + 1)
    np.testing.assert_allclose(design.mean(axis=0), 0, atol=1e-12)
    assert "too rare to fit were merged" in coding.describe()[2]
    assert CovariateCoding.learn(table.sample(frac=1, random_state=1)).terms == coding.terms


def test_the_spline_spans_scipys_natural_splines(table):
    coding, x = CovariateCoding.learn(table[["age"]]), table["age"].to_numpy()
    knots = coding.terms[0].knots
    curve = CubicSpline(knots, [1, -2, 0.5, 3], bc_type="natural")
    inside = np.clip(x, knots[0], knots[-1])
    wanted = curve(inside) + curve(inside, 1) * (x - inside)
    design = coding.design(table)
    fitted = design @ np.linalg.lstsq(design, wanted)[0]
    np.testing.assert_allclose(fitted, wanted - wanted.mean(), atol=1e-9)


def test_one_patient_gets_their_row_from_a_saved_coding(table):
    coding = CovariateCoding.learn(table)
    saved = CovariateCoding.from_dict(json.loads(json.dumps(coding.to_dict())))
    assert saved == coding
    patient = table.iloc[[7], ::-1].astype({"centre": str, "nodes": float, "smoker": int})
    np.testing.assert_allclose(saved.design(patient), coding.design(table)[[7]])


@pytest.mark.parametrize(("trained", "given"), [(1, 365.25), (365.25, 1), (12, 1), (1, 12)])
def test_other_units_are_refused(table, trained, given):
    coding = CovariateCoding.learn(table[["age"]] * trained)
    assert np.isfinite(coding.design(pd.DataFrame({"age": [18, 102]}) * trained)).all()
    with pytest.raises(InputError, match="far outside the training range"):
        coding.design(pd.DataFrame({"age": [60]}) * given)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"centre": 5}, "has '5'; training saw"), ({"age": np.nan}, "'age' is missing for")],
)
def test_unseen_and_missing_values_are_refused(table, change, message):
    with pytest.raises(InputError, match=message):
        CovariateCoding.learn(table).design(table.assign(**change))


def test_odd_columns():
    mostly_zero = np.r_[np.zeros(170), np.arange(1, 31) ** 2]
    rare = np.repeat(["asian", "black", "other", "white"], [6, 30, 5, 159])
    table = pd.DataFrame({"dose": mostly_zero, "race": rare, "constant": 1})
    coding = CovariateCoding.learn(table)
    assert np.linalg.matrix_rank(coding.design(table)) == 2 + 2 + 0
    assert coding.terms[1].group_names == ["asian or other", "black", "white"]
    with pytest.raises(InputError, match="has 200 levels"):
        CovariateCoding.learn(pd.DataFrame({"id": [f"P{i}" for i in range(200)]}))
