import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.statistics import proportional_hazard_test
from scipy.interpolate import CubicSpline
from scipy.stats import chi2
from sksurv.metrics import concordance_index_censored

from hcsnip import InputError, SurvivalSnipper, tables
from hcsnip.method.folds import draw_folds
from hcsnip.tables.inputs import holm

SUMMARY = ["exp(coef)", "exp(coef) lower 95%", "exp(coef) upper 95%", "p"]
RATIO = ["hazard_ratio", "ci_low", "ci_high", "pvalue"]


def age_curves(patients, at):
    knots = patients["age"].quantile([0.05, 0.35, 0.65, 0.95]).to_numpy()
    curves = CubicSpline(knots, np.eye(4)[:, 1:], bc_type="natural")
    inside = np.clip(at, knots[0], knots[-1])
    return curves(inside) + curves(inside, 1) * (at - inside)[:, None]


def oracle(patients, columns, strata=None):
    data = patients.assign(
        **{f"c{k}": patients["cluster"] == k for k in (1, 2, 3)}, male=patients["sex"] == "m"
    )
    data[["a", "b", "c"]] = age_curves(patients, patients["age"].to_numpy())
    data = data[[*columns.split(), "time", "event", *filter(None, [strata])]]
    return CoxPHFitter().fit(data, "time", "event", strata=strata), data


@pytest.mark.parametrize("strata", [None, "centre"])
def test_cox_table_is_lifelines(patients, y, strata):
    given = {"covariates": patients[["age", "sex"]][::-1], "strata": strata and patients[strata]}
    table = tables.cox_regression(patients["cluster"], y, reference=2, **given)
    full, _ = oracle(patients, "c1 c3 male a b c", strata)
    rows = table[~table["is_reference"] & (table["term"] != "age")]
    np.testing.assert_allclose(rows[RATIO], full.summary[SUMMARY][:3], rtol=2e-3)
    assert list(table["size"][:3]) == list(patients["cluster"].value_counts().sort_index())

    tests = table.groupby("term")["term_pvalue"].first()
    for term, rest, df in (("subtype", "male a b c", 2), ("age", "c1 c3 male", 3)):
        gain = full.log_likelihood_ - oracle(patients, rest, strata)[0].log_likelihood_
        assert tests[term] == pytest.approx(chi2.sf(2 * gain, df), rel=1e-4)
    quartiles = patients["age"].quantile([0.25, 0.5, 0.75], "nearest").to_numpy()
    effect = age_curves(patients, quartiles) @ full.params_[["a", "b", "c"]]
    shown = table[table["term"] == "age"]
    np.testing.assert_allclose(shown["hazard_ratio"], np.exp(effect - effect[1]), rtol=1e-3)
    assert shown["level"].iloc[1] == f"{quartiles[1]:g} (median)"

    pairs = tables.pairwise_comparisons(patients["cluster"], y, **given)
    np.testing.assert_allclose(pairs[RATIO].iloc[2], full.summary.loc["c3", SUMMARY], rtol=2e-3)
    assert pairs["pvalue_holm"].min() == pytest.approx(3 * pairs["pvalue"].min())


@pytest.mark.parametrize("strata", [None, "centre"])
def test_proportional_hazards_check_is_lifelines(patients, y, strata):
    given = {"covariates": patients[["sex"]], "strata": strata and patients[strata]}
    table = tables.proportional_hazards(patients["cluster"] == 3, y, **given)
    expected = proportional_hazard_test(*oracle(patients, "c3 male", strata), time_transform="km")
    np.testing.assert_allclose(table["chi2"][:2], expected.summary["test_statistic"], rtol=2e-3)
    assert list(table["df"]) == [1, 1, 2]


def test_a_spline_is_checked_whole(patients, y):
    table = tables.proportional_hazards(patients["cluster"], y, covariates=patients[["age"]])
    fit, data = oracle(patients, "c2 c3 a b c")
    residuals = fit.compute_residuals(data, "schoenfeld")
    curve = KaplanMeierFitter().fit(data["time"], data["event"])
    clock = curve.predict(data["time"][residuals.index]).to_numpy()
    score = (clock - clock.mean()) @ residuals
    assert list(table["df"]) == [2, 3, 5]
    assert table["chi2"][2] == pytest.approx(
        score @ fit.variance_matrix_ @ score / clock.var(), 1e-3
    )


def test_crossing_hazards_are_noticed():
    rng, labels = np.random.default_rng(0), np.arange(300) % 3
    y = pd.DataFrame({"time": rng.weibull(np.array([1, 1, 3])[labels]), "event": True})
    check = tables.proportional_hazards(labels, y).iloc[0]
    assert (check["df"], check["pvalue"] < 1e-6) == (2, True)


def test_a_subtype_without_events(patients):
    spared = patients.assign(event=patients["event"] & (patients["cluster"] != 1))
    table = tables.cox_regression(spared["cluster"], spared[["time", "event"]])
    assert list(table["is_reference"]) == [False, True, False]
    with pytest.warns(Warning):
        limit, _ = oracle(spared, "c1 c3")
    np.testing.assert_allclose(table["hazard_ratio"], [0, 1, limit.hazard_ratios_["c3"]], rtol=1e-3)
    assert table["term_pvalue"][0] == pytest.approx(limit.log_likelihood_ratio_test().p_value, 0.01)
    pairs = tables.pairwise_comparisons(spared["cluster"], spared[["time", "event"]])
    assert pairs["hazard_ratio"][0] == np.inf
    assert pairs["pvalue_holm"][0] < 1e-6


def test_a_covariate_that_repeats_the_strata_changes_nothing_else(patients, y):
    plain = tables.cox_regression(patients["cluster"], y, strata=patients["centre"])
    table = tables.cox_regression(
        patients["cluster"], y, strata=patients["centre"], covariates=patients[["centre"]]
    )
    np.testing.assert_allclose(table[RATIO][:3], plain[RATIO], rtol=1e-6)
    assert table[["hazard_ratio", "term_pvalue"]][4:].isna().all(axis=None)


def test_a_models_own_labels_bring_their_design_effect(y):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(len(y), 40)), y.index)
    model = SurvivalSnipper().fit(X, y)
    labels, effect = model.held_out_labels_, model.design_effect_
    dummies = pd.get_dummies(pd.Series(labels, y.index), prefix="is", drop_first=True)
    plain = CoxPHFitter().fit(dummies.join(y), "time", "event")
    statistic, df = plain.log_likelihood_ratio_test().test_statistic, dummies.shape[1]
    table = tables.cox_regression(labels, y[::-1], reference=1)
    assert effect > 1.3
    assert table["term_pvalue"][0] == pytest.approx(chi2.sf(statistic / effect, df), rel=1e-3)
    upper = np.exp(plain.params_ + 1.96 * np.sqrt(effect) * plain.standard_errors_)
    np.testing.assert_allclose(table["ci_high"][1:], upper, rtol=2e-3)
    pairs = tables.pairwise_comparisons(np.array(labels), y, design_effect=effect)
    np.testing.assert_allclose(pairs["ci_high"][:df], upper, rtol=2e-3)


def test_added_value_is_cross_validated_cox(patients, y):
    risk, male = 2.0 ** patients["cluster"], 1.0 * (patients["sex"] == "m")
    data, found = y.loc[risk.index].assign(male=male, log_risk=np.log(risk)), []
    for train, test in draw_folds(len(y), 5, 5, 0):
        known, new = data.iloc[train], data.iloc[test]
        fits = (CoxPHFitter().fit(own, "time", "event") for own in (known.iloc[:, :3], known))
        alone, both = (fit.predict_log_partial_hazard(new) for fit in fits)
        predictions = alone, both
        found.append([concordance_index_censored(new.event, new.time, p)[0] for p in predictions])
    value, expected = tables.added_value(risk, y[::-1], patients[["sex"]]), np.mean(found, axis=0)
    own = concordance_index_censored(data.event, data.time, risk)[0]
    np.testing.assert_allclose(
        value[:4], [expected[0], own, expected[1], expected[1] - expected[0]], atol=1e-6
    )
    assert value["ci_low"] < value["difference"] < value["ci_high"]


def test_an_unknown_reference(patients, y):
    with pytest.raises(InputError, match="one of 1, 2, 3; got 9"):
        tables.cox_regression(patients["cluster"], y, reference=9)


def test_holm_by_hand():
    np.testing.assert_allclose(holm([0.04, np.nan, 0.01, 0.03]), [0.06, np.nan, 0.03, 0.06])
