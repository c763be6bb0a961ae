"""Every number of a treatment rule, against lifelines, SciPy or a calculation by hand."""

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.utils import restricted_mean_survival_time
from numpy.testing import assert_allclose
from scipy import stats
from scipy.optimize import brentq
from sklearn.decomposition import PCA

import hcsnip as h
from hcsnip.learning.treatment_hazards import Comparison, chi_square_sum_tail, interaction_pvalue
from hcsnip.support.outcome import Survival

RATIO = ["hazard_ratio", "ci_low", "ci_high"]
DIFFERENCE = ["rmst_difference", "rmst_low", "rmst_high"]
HORIZON, Z = 80, np.array([0, -1, 1]) * stats.norm.ppf(0.975)


def two_subtypes(ratios, seed=1, n=300, censoring=0.3):
    data = h.datasets.simulate_cohort(
        n, 60, (1, 2), separation=4, censoring=censoring, treatment_ratios=ratios, random_state=seed
    )
    return data.X, data.y, data.clinical.assign(first=data.clinical.arm == "A")


def fit(X, y, table, **given):
    selector = h.TreatmentSelector(h.SurvivalSnipper(features="variance", n_clusters=2))
    return selector.fit(X, y, table.arm, horizon=HORIZON, **given)


def cox(table, *columns, **options):
    """The first arm's log hazard ratio, and its standard error."""
    used = table[["time", "event", "first", *columns, *options.get("strata", [])]].astype(float)
    return CoxPHFitter().fit(used, "time", "event", **options).summary.iloc[0][["coef", "se(coef)"]]


def wald(*arguments, **options):
    beta, error = cox(*arguments, **options)
    return np.exp(beta + Z * error)


def area_difference(table):
    """Of the arms' Kaplan-Meier curves, with the standard error from Greenwood's formula."""
    areas, variance = [], 0
    for _, arm in table.groupby("arm"):
        curve = KaplanMeierFitter().fit(arm.time, arm.event)
        areas.append(restricted_mean_survival_time(curve, HORIZON))
        steps = curve.event_table.query("event_at < @HORIZON and at_risk > observed")
        slices = curve.survival_function_.iloc[:, 0][steps.index] * np.diff([*steps.index, HORIZON])
        jumps = steps.observed / steps.at_risk / (steps.at_risk - steps.observed)
        variance += slices[::-1].cumsum() ** 2 @ jumps
    return areas[0] - areas[1], np.sqrt(variance)


def with_limits(table):
    """A sample variance divides by n − 1, where Greenwood's divides by n."""
    difference, error = area_difference(table)
    return difference + Z * error * np.sqrt(len(table) / (len(table) - 1))


def posterior(own, other, usual_spread):
    """For one of two groups, from both groups' (estimate, error): the mean and its 95% limits."""
    spread = stats.halfcauchy(scale=usual_spread).ppf(np.linspace(0, 1, 4001)[1:-1])
    gap, gap_variance = own[0] - other[0], own[1] ** 2 + other[1] ** 2 + 2 * spread**2
    weights = stats.norm.pdf(gap, scale=np.sqrt(gap_variance))
    means = own[0] - own[1] ** 2 / gap_variance * gap
    parts = stats.norm(means, np.sqrt(own[1] ** 2 - own[1] ** 4 / gap_variance))
    limits = (
        brentq(lambda x, q=q: np.average(parts.cdf(x), weights=weights) - q, -1e3, 1e3)
        for q in (0.025, 0.975)
    )
    return np.array([np.average(means, weights=weights), *limits])


@pytest.mark.parametrize("ratios", [(2, 2), (2.5, 1), (3, 1 / 3)])
def test_each_patients_estimates_are_the_posterior_of_the_subtypes_own(ratios):
    X, y, table = two_subtypes(ratios)
    selector = fit(X, y, table)
    advice, parts = selector.recommend(X), [part for _, part in table.groupby("subtype")]
    logs, areas = [cox(part).to_numpy() for part in parts], list(map(area_difference, parts))
    unit = 0.35 * 0.8 * table.time.clip(upper=HORIZON).std()
    for own, other in [(0, 1), (1, 0)]:
        row = advice.loc[parts[own].index].drop_duplicates().squeeze()
        # Subtypes share a baseline hazard, and pseudo-values their censoring, so these are near.
        expected = posterior(logs[own], logs[other], 0.35)
        assert_allclose(np.log(row[RATIO].astype(float)), expected, atol=0.3 * logs[own][1])
        expected = posterior(areas[own], areas[other], unit)
        assert_allclose(row[DIFFERENCE].astype(float), expected, atol=0.2 * areas[own][1])


def test_without_censoring_the_differences_are_exactly_those_worked_by_hand():
    X, y, table = two_subtypes((2.5, 1), censoring=0)
    lived = table.time.clip(upper=HORIZON)
    cells = lived.groupby([table.subtype, table.arm]).agg(["mean", "var", "size"])
    pooled = np.average(cells["var"], weights=cells["size"] - 1)
    variance = (cells["var"] * (cells["size"] - 1) + 5 * pooled) / (cells["size"] + 4)
    errors = np.sqrt((variance / cells["size"]).groupby("subtype").sum())
    first, second = ((cells["mean"][k, "A"] - cells["mean"][k, "B"], errors[k]) for k in (1, 2))
    selector = fit(X, y, table)
    found = selector.recommend(X[table.subtype == 1])[DIFFERENCE].iloc[0]
    assert_allclose(found, posterior(first, second, 0.28 * lived.std(ddof=0)), atol=0.02)
    common = np.average([first[0], second[0]], weights=errors**-2) + Z / np.sqrt(sum(errors**-2))
    assert_allclose(selector.overall_.loc["within groups", DIFFERENCE], common)


def test_the_overall_effect_and_the_groups_own_ratios():
    X, y, table = two_subtypes((2, 1.5))
    selector = fit(X, y, table)
    whole, within = (row for _, row in selector.overall_.iterrows())
    assert_allclose(whole[RATIO], wald(table), rtol=1e-4)
    assert_allclose(within[RATIO], wald(table, "subtype"), rtol=2e-3)
    assert_allclose(whole[DIFFERENCE], with_limits(table))
    own = selector.comparison_.loc[selector.groups_[0], ["own_ratio", "own_low", "own_high"]]
    expected = wald(table[table.subtype == table.subtype.iloc[0]])
    assert_allclose(own.astype(float), expected, rtol=1e-4)


def test_the_adjusted_effect():
    X, y, table = two_subtypes((2, 2), censoring=0)
    rng = np.random.default_rng(0)
    table = table.assign(old=rng.random(300) < 0.3 + 0.3 * table["first"], site=np.arange(300) % 2)
    table["time"] /= np.where(table.old, 3, 1) * (1 + table.site)
    selector = fit(X, table[["time", "event"]], table, covariates=table[["old"]], strata=table.site)
    whole, within = (row for _, row in selector.overall_.iterrows())
    assert_allclose(within[RATIO], wald(table, "old", "subtype", strata=["site"]), rtol=5e-3)
    assert_allclose(whole[RATIO], wald(table, "old", strata=["site"]), rtol=1e-3)
    design = table[["first", "old", "site"]].assign(one=1).to_numpy(float)
    solver, lived = np.linalg.pinv(design), table.time.clip(upper=HORIZON).to_numpy()
    robust_error = np.linalg.norm(solver[0] * (lived - design @ solver @ lived))
    assert_allclose(whole[DIFFERENCE], solver[0] @ lived + Z * robust_error, rtol=2e-3)


def test_the_interaction_pvalue_of_one_feature_is_the_robust_score_test():
    _, y, table = two_subtypes((2, 1))
    used = table[["time", "event", "first", "subtype"]].astype(float)
    null = CoxPHFitter().fit(used, "time", "event")
    residuals = null.compute_residuals(used, "martingale").martingale[used.index].to_numpy()
    root = np.sqrt(used.event.to_numpy() - residuals)
    terms, product = used[["first", "subtype"]].assign(one=1), used["first"] * used.subtype
    free = product - terms @ np.linalg.lstsq(terms * root[:, None], product * root)[0]
    leverage = (np.linalg.qr(terms * root[:, None])[0] ** 2).sum(axis=1)
    chi2 = (free @ residuals) ** 2 / np.sum((free * residuals) ** 2 / (1 - leverage))
    snipper = h.SurvivalSnipper(metric="euclidean", log=False)
    X = table[["subtype"]] + np.random.default_rng(0).normal(0, 1e-4, (300, 1))
    found = h.TreatmentSelector(snipper).fit(X, y, table.arm).interaction_pvalue_
    assert found == pytest.approx(stats.chi2.sf(chi2, 1), rel=0.01)


def test_one_arm_better_for_all_is_no_interaction_however_prognostic_the_profiles():
    rng, pvalues = np.random.default_rng(0), []
    traits, in_second = rng.normal(0, 0.3, (240, 10)), np.arange(240) % 2 == 0
    for _ in range(400):
        time = rng.exponential(np.exp(4 * traits[:, 0]) / np.where(in_second, 0.55, 1))
        survival = Survival(np.minimum(time, 2), time < 2)
        arms = Comparison(
            survival, in_second, None, np.empty((240, 0)), np.full((240, 1), 240**-0.5)
        )
        pvalues.append(interaction_pvalue(arms, traits))
    assert 0.02 <= np.mean(np.array(pvalues) <= 0.05) <= 0.08


@pytest.mark.parametrize("value", [0.5, 3.7, 9, 20])
def test_the_tail_of_a_sum_of_chi_squares(value):
    exact = stats.chi2.sf(value / 2, 4)
    assert chi_square_sum_tail(value, np.full(4, 2.0)) == pytest.approx(exact, 0.01)
    weights = np.array([2.5, 0.8, 0.3, 0.1])
    sums = np.random.default_rng(0).chisquare(1, (1_000_000, 4)) @ weights
    assert chi_square_sum_tail(value, weights) == pytest.approx(np.mean(sums > value), 0.07)


def test_the_balance_pvalue_is_hotellings():
    X, y, table = two_subtypes((1, 1), n=100)
    selector = fit(X, y, table)
    model = selector.model_
    axes = PCA(10).fit_transform(model.subtypes[0].space.points(model.summarise(X)[0]))
    a, b = axes[table["first"]], axes[~table["first"]]
    gap = a.mean(axis=0) - b.mean(axis=0)
    t_squared = 25 * gap @ np.linalg.solve((np.cov(a.T) + np.cov(b.T)) / 2, gap)
    assert selector.balance_pvalue_ == pytest.approx(stats.f.sf(t_squared * 89 / 980, 10, 89), 1e-3)


def test_a_rule_judged_in_another_trial():
    X, y, table = two_subtypes((3, 1 / 2), n=600)
    selector = fit(X[:300], y[:300], table[:300])
    X, y, table = X[300:], y[300:], table[300:]
    judged = selector.validate(X, y[::-1], table.arm[::-1], horizon=HORIZON)
    assert list(judged.index) == ["whole trial", "A", "B"]
    for advice, part in zip("AB", (part for _, part in table.groupby("subtype")), strict=True):
        assert_allclose(judged.loc[advice, RATIO].astype(float), wald(part), rtol=1e-4)
        assert_allclose(judged.loc[advice, DIFFERENCE].astype(float), with_limits(part))

    whole = judged.iloc[0]
    switched = table[table.subtype == {"A": 2, "B": 1}[whole.better_arm]]
    share, (difference, error) = len(switched) / 300, area_difference(switched)
    assert whole.share_switched == share
    # The share is an estimate too. The plain contrast has other noise than the weighted one.
    error = np.sqrt((share * error) ** 2 + difference**2 * share * (1 - share) / 300)
    assert whole.gain == pytest.approx(share * abs(difference), abs=0.3 * error)
    assert whole.gain_high - whole.gain == pytest.approx(1.96 * error, rel=0.15)
    assert whole.interaction_pvalue < 1e-6
    swapped = table.arm.map({"A": "B", "B": "A"})
    backwards = selector.validate(X, y, swapped, horizon=HORIZON).iloc[0]
    assert backwards.gain_high < 0 and backwards.interaction_pvalue > 0.999
    with pytest.raises(h.InputError, match="same names"):
        selector.validate(X, y, table["first"])


def test_the_one_sided_trend_in_another_trial():
    X, y, table = two_subtypes((3, 1 / 3), n=600)
    selector = fit(X[:300], y[:300], table[:300])
    with pytest.raises(h.InputError, match="50 of these patients are training patients"):
        selector.validate(X[250:], y[250:], table.arm[250:])
    X, other = X[300:], two_subtypes((1, 1), seed=5, n=600)[2][300:]
    y = other[["time", "event"]]
    used = y.assign(first=other["first"], subtype=table.subtype).astype(float)
    used.insert(0, "product", used["first"] * used.subtype)
    expected = stats.norm.sf(CoxPHFitter().fit(used, "time", "event").summary.z["product"])
    found = selector.validate(X, y, other.arm).interaction_pvalue.iloc[0]
    assert found == pytest.approx(expected, abs=0.005)


def test_the_gains_interval_reaches_that_of_the_final_rule_in_its_own_patients():
    X, y, table = two_subtypes((2, 1 / 1.7), seed=0, n=160, censoring=0)
    selector, lived = fit(X, y, table), table.time.clip(upper=HORIZON)
    found = selector.cross_validate(X, y, table.arm, horizon=HORIZON, random_state=0).iloc[0]
    means = lived.groupby(table.arm).mean()
    worse = means.idxmin()
    weighted = np.where(table.arm == worse, 2, -2) * (lived - table.arm.map(means))
    gains = pd.Series(selector.predict(X) == worse, X.index) * (weighted - np.ptp(means))
    assert found.gain < gains.mean()
    assert found.ci_high == pytest.approx(gains.mean() + Z[2] * gains.sem())
