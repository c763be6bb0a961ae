"""Risks, risk scores, curves and the summary, worked out again with a plain Cox likelihood."""

import numpy as np
import pandas as pd
import pytest
import slow_recipe as slow
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize

import hcsnip as h

RATIO = ["hazard_ratio", "ci_low", "ci_high"]


class Likelihood:
    """Cox's, for untied times, in which each patient may count as having a part of an event."""

    def __init__(self, y, strata, design):
        time, self.event, self.design = y.time.to_numpy(), y.event.to_numpy(), design
        self.at_risk = ((time >= time[:, None]) & (strata == strata[:, None]))[self.event]
        even = self.shares(np.zeros(len(y))).sum(axis=0)
        self.softened = self.event + (even - self.event) / (self.event.sum() + 1)

    def shares(self, predictor):
        return self.at_risk * np.exp(predictor) / (self.at_risk @ np.exp(predictor))[:, None]

    def fit(self, columns, events, offset=0, penalty=0):
        """The coefficients, the covariates' last; the first one's error; and the likelihood."""
        values = np.column_stack([*columns, self.design])
        penalty = penalty * (np.arange(values.shape[1]) < len(columns))

        def loss(beta):
            predictor = values @ beta + offset
            totals = np.log(self.at_risk @ np.exp(predictor)).sum()
            return totals - events @ predictor + penalty @ beta**2 / 2

        best = minimize(loss, np.zeros(values.shape[1]))
        shares = self.shares(values @ best.x + offset)
        information = sum(np.cov(values.T, aweights=own, ddof=0) for own in shares)
        return best.x, np.sqrt(np.linalg.pinv(np.atleast_2d(information))[0, 0]), -best.fun

    def clinical(self, offset):
        """The covariates' part of the log hazard."""
        return self.design @ self.fit([], self.event, offset)[0] if self.design.size else 0 * offset

    def slope(self, score):
        (plain, *_), error, loglik = self.fit([score], self.softened)
        return plain * (1 - np.exp(-((plain / error) ** 2) / 3)), plain, loglik


@pytest.fixture(scope="module", params=["plain", "strata", "covariates"])
def fitted(request):
    data = h.datasets.simulate_cohort(90, 30, (1, 6, 4), separation=0.9, random_state=5)
    X, y, stage = data.X, data.y, 1.0 * (np.arange(90) % 3 == 0)[:, None]
    strata = np.arange(90) % 2 if request.param == "strata" else None
    design = stage if request.param == "covariates" else None
    y = y.assign(time=y.time / (1 + 2 * stage[:, 0]))
    likelihood = Likelihood(
        y, np.zeros(90) if strata is None else strata, stage[:, :0] if design is None else stage
    )
    model = h.SurvivalSnipper().fit(X, y, strata, design)
    return model, X, y, slow.Placed(X, y, strata, design), likelihood


def test_risks_are_a_shrunken_trend_and_the_clear_departures_from_it(fitted):
    model, _, _, placed, likelihood = fitted
    labels, k = np.asarray(model.labels_) - 1, model.n_clusters_
    means = slow.group_means(placed.score, labels)[:, 0]
    shrunken, plain, loglik = likelihood.slope(means[labels])
    members = list(np.eye(k)[labels].T)
    free, _, best = likelihood.fit(members, likelihood.softened, plain * means[labels], 0.1)
    share = 1 - np.exp(-max(2 * (best - loglik) - 2 * (k - 1), 0) / (1.5 * (k - 2)))
    expected = shrunken * means + share * free[:k]
    assert_allclose(np.log(model.risk_), expected - expected[labels].mean(), atol=1e-3)


def test_predicted_curves_are_a_cox_model_of_the_left_out_score_and_the_covariates(fitted):
    model, X, y, placed, likelihood = fitted
    slope = likelihood.slope(placed.score)[0]
    clinical, score = likelihood.clinical(slope * placed.score), slope * placed.new(X)[1]
    assert_allclose(model.risk_score(X), score, atol=2e-3)
    hazard = slow.cumulative_hazard(y, slope * placed.score + clinical, model.unique_times_)
    known = {"covariates": likelihood.design} if likelihood.design.size else {}
    curves = model.predict_survival_function(X, True, **known)
    assert_allclose(curves, np.exp(-np.outer(np.exp(score + clinical), hazard)), atol=1e-3)
    between = model.unique_times_[5:7].mean()
    assert model.predict_survival_function(X, **known)[3](between) == curves[3, 5]


def test_curves_and_the_summary_follow_from_the_risks(fitted):
    model, _, y, _, likelihood = fitted
    offset = np.log(model.risk_)[model.labels_ - 1]
    clinical = likelihood.clinical(offset)
    events = likelihood.shares(offset + clinical).sum(axis=0)
    for cluster, curve in model.curves().groupby("cluster"):
        hazard = slow.cumulative_hazard(y, offset + clinical, curve.time) * model.risk_[cluster - 1]
        expected = np.exp(-np.outer(hazard, np.exp(clinical))).mean(axis=1)
        assert_allclose(curve.survival, expected, atol=0.005)
        row, inside = model.summary().loc[cluster], model.labels_ == cluster
        assert (row["size"], row.events) == (inside.sum(), y.event[inside].sum())
        assert row.median_survival == curve.time[curve.survival <= 0.5].iloc[0]
        (ratio, *_), error, _ = likelihood.fit([inside], events)
        assert_allclose(list(row[RATIO]), np.exp(ratio + np.array([0, -1.96, 1.96]) * error), 1e-3)


def test_the_design_effect_is_the_guides_share_of_chance(fitted):
    model, _, _, placed, _ = fitted
    share = placed.by_chance / (slow.residuals(placed.guide, placed.nuisance) ** 2).sum()
    assert share < 1 and model.design_effect_ == pytest.approx(1 + share, rel=1e-3)


@pytest.mark.parametrize(("settings", "effect"), [({"features": "all"}, 1), ({"guidance": 0}, 2)])
def test_the_design_effect_without_a_guide_and_with_a_screen(blurred, settings, effect):
    assert h.SurvivalSnipper(**settings).fit(blurred.X, blurred.y).design_effect_ == effect


@pytest.mark.parametrize("censoring", [0, 0.4, 0.8])
@pytest.mark.parametrize("hazards", [(1, 9), (1, 3, 9)])
def test_clear_subtypes_have_the_hazard_ratios_of_lifelines(censoring, hazards):
    data = h.datasets.simulate_cohort(
        400, 60, hazards, separation=2.5, censoring=censoring, random_state=1
    )
    model = h.SurvivalSnipper().fit(data.X, data.y)
    members = pd.get_dummies(data.clinical.subtype, drop_first=True, dtype=float)
    expected = slow.cox(data.y, [members])
    shrinkage = expected.params_ - np.log(model.risk_[1:] / model.risk_[0])
    assert (abs(shrinkage) < expected.standard_errors_ / 2).all()
    last = slow.cox(data.y, [members.iloc[:, -1]])
    interval = np.exp([last.params_.iloc[0], *last.confidence_intervals_.iloc[0]])
    assert_allclose(list(model.summary().iloc[-1][RATIO]), interval, rtol=0.1)


@pytest.mark.parametrize("settings", [{}, {"n_features": 10}])
def test_noise_gets_hardly_any_risk(settings):
    ratios = []
    for seed in range(6):
        data = h.datasets.simulate_cohort(80, 300, (1, 1), separation=0, random_state=seed)
        model = h.SurvivalSnipper(**settings).fit(data.X, data.y)
        ratios.append(model.risk_[-1] / model.risk_[0])
        assert settings or (model.held_out_labels_ == model.labels_).all()
    assert np.median(ratios) < 1.5


@pytest.mark.parametrize("seed", range(8))
def test_curves_and_risks_never_contradict(seed):
    rng = np.random.default_rng(seed)
    data = h.datasets.simulate_cohort(70, 30, rng.uniform(1, 6, 3), random_state=seed)
    known = {"covariates": rng.normal(size=70)} if seed % 2 else {}
    model = h.SurvivalSnipper().fit(data.X, data.y, **known)
    curves = model.curves().pivot(index="time", columns="cluster", values="survival")
    assert (np.diff(curves, axis=0) <= 0).all() and (np.diff(curves, axis=1) <= 0).all()
    table = model.summary()
    assert table.risk.is_monotonic_increasing and table.median_survival.is_monotonic_decreasing
    assert table.hazard_ratio.is_monotonic_increasing
    same = {"covariates": np.zeros(70)} if known else {}
    middle = model.predict_survival_function(data.X, True, **same)[:, 20]
    assert_array_equal(np.argsort(-middle), np.argsort(model.risk_score(data.X)))
