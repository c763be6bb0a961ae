"""Each number that a report prints, worked out again from libraries and definitions."""

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter, KaplanMeierFitter, NelsonAalenFitter
from lifelines.utils import restricted_mean_survival_time
from numpy.testing import assert_allclose
from scipy.cluster.hierarchy import fcluster
from scipy.spatial.distance import cdist
from scipy.stats import chi2, f_oneway
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sksurv.metrics import concordance_index_censored

import hcsnip as h

RATIO = ["hazard_ratio", "ci_low", "ci_high"]
PLAIN = {"features": "all", "metric": "euclidean"}


@pytest.fixture(scope="module")
def blurred():
    """Subtypes that overlap, so that refits differ from each other."""
    return h.datasets.simulate_cohort(90, 30, (1, 3, 9), separation=0.7, random_state=3)


def excess_events(y):
    hazard = NelsonAalenFitter(nelson_aalen_smoothing=False).fit(y.time, y.event)
    return y.event.to_numpy() - hazard.predict(y.time).to_numpy()


def cox_ratio(y, inside, strata=None):
    table = y.assign(inside=inside, stratum=0 if strata is None else strata)
    fit = CoxPHFitter().fit(table, "time", "event", strata="stratum")
    return np.exp([fit.params_.iloc[0], *fit.confidence_intervals_.iloc[0]])


def c_index(y, risk):
    return concordance_index_censored(y.event, y.time, risk)[0]


def test_unguided_risk_is_observed_over_expected_events(blurred):
    model, y = h.SurvivalSnipper(guidance=0).fit(blurred.X, blurred.y), blurred.y
    sums = y.assign(expected=y.event - excess_events(y)).groupby(model.labels_).sum()
    assert_allclose(model.risk_, sums.event / sums.expected)


def test_guided_risk_is_three_parts_ridge_score_and_one_part_own_outcome(blurred):
    model, excess = h.SurvivalSnipper().fit(blurred.X, blurred.y), excess_events(blurred.y)
    rows = (blurred.X - blurred.X.mean()).to_numpy()
    rows = (rows - rows.mean(axis=1, keepdims=True)) / rows.std(axis=1, keepdims=True)
    ridge = Ridge(3 * rows.var(axis=0).sum())
    score = cross_val_predict(ridge, rows, excess, cv=LeaveOneOut())
    score -= (excess.sum() - excess) / 89
    blend = pd.Series(0.75 * (score - score.mean()) + 0.25 * excess).groupby(model.labels_).mean()
    assert_allclose(model.risk_, np.exp(blend / blurred.y.event.mean()), rtol=1e-4)


@pytest.mark.parametrize("stratified", [False, True])
def test_summary_and_validation_tables(blurred, stratified):
    X, y, strata = blurred.X, blurred.y, np.arange(90) % 2 if stratified else None
    model = h.SurvivalSnipper(min_cluster_size=15).fit(X, y, strata)
    validated, predicted = model.validate(X, y, strata=strata), model.predict(X)
    for table, labels in [(model.summary(), model.labels_), (validated, predicted)]:
        for cluster, row in table.iterrows():
            own = y[labels == cluster]
            median = KaplanMeierFitter().fit(own.time, own.event).median_survival_time_
            assert list(row[:3]) == [len(own), own.event.sum(), median]
            assert_allclose(list(row[RATIO]), cox_ratio(y, labels == cluster, strata), rtol=1e-3)
    if not stratified:
        assert validated.c_index[1] == pytest.approx(c_index(y, model.predict_risk(X)))
        # The permutation form of the log-rank test is an analysis of variance of its scores.
        k, excess = model.n_clusters_, excess_events(y)
        odds = f_oneway(*(excess[predicted == g + 1] for g in range(k)))[0] * (k - 1) / (90 - k)
        assert np.log(validated.pvalue[1]) == pytest.approx(
            chi2.logsf(89 * odds / (1 + odds), k - 1)
        )


@pytest.mark.parametrize("strata", [None, np.arange(90) % 2])
def test_covariates_mean_residual_profiles_and_cox_snell_times(blurred, strata):
    X, y = blurred.X, blurred.y
    age = np.random.default_rng(0).normal(size=90) - np.log(y.time)
    table = y.assign(age=age, stratum=0 if strata is None else strata)
    cox = CoxPHFitter(penalizer=1e-4).fit(table, "time", "event", strata="stratum")
    hazards = cox.predict_cumulative_hazard(table)
    snell = y.assign(time=[hazards.at[time, name] for name, time in y.time.items()])
    residuals = X - LinearRegression().fit(table[["age"]], X).predict(table[["age"]])
    snipper = h.SurvivalSnipper(min_cluster_size=15, guidance=0)
    expected = clone(snipper).fit(residuals, snell, strata)
    found = snipper.fit(X, y, strata, covariates=age)
    assert list(found.labels_) == list(expected.labels_)
    assert_allclose(found.risk_, expected.risk_, rtol=1e-4)
    ratio = cox_ratio(snell, found.labels_ == 1, strata)
    assert_allclose(list(found.summary().loc[1, RATIO]), ratio, rtol=1e-3)


def test_the_one_height_comparison_is_the_best_flat_cut_by_bic(blurred):
    X, y, snipper = blurred.X, blurred.y, h.SurvivalSnipper(min_cluster_size=8, **PLAIN)
    result = snipper.cross_validate(X, y, cv=3, n_repeats=1, random_state=0)
    for fold, row in result.concordance.iterrows():
        test = result.risk_groups.fold == fold
        known, refit = y[~test], clone(snipper).fit(X[~test], y[~test])

        def bic(labels, known=known):
            groups = pd.get_dummies(pd.Series(labels, known.index), prefix="is", drop_first=True)
            loglik = CoxPHFitter().fit(known.join(groups), "time", "event").log_likelihood_
            return 2 * loglik - labels.max() * np.log(known.event.sum())

        cuts = [fcluster(refit.linkage_, k, "maxclust") for k in range(2, 8)]
        labels = max((cut for cut in cuts if np.bincount(cut)[1:].min() >= 8), key=bic)
        sums = known.assign(expected=known.event - excess_events(known)).groupby(labels).sum()
        nearest = cdist(X[test], X[~test].groupby(labels).mean()).argmin(axis=1)
        risk = (sums.event / sums.expected).to_numpy()[nearest]
        assert row.one_height == pytest.approx(c_index(y[test], risk))
        assert row.snipped == pytest.approx(c_index(y[test], refit.predict_risk(X[test])))
        assert_allclose(result.risk_groups.risk[test], refit.predict_risk(X[test]))
    assert result.c_index != result.one_height_c_index


def test_stability_is_the_jaccard_overlap_with_refits(blurred):
    X, y, rng = blurred.X, blurred.y, np.random.default_rng(0)
    model = h.SurvivalSnipper().fit(X, y)
    ours = [set(np.flatnonzero(model.labels_ == g + 1)) for g in range(model.n_clusters_)]
    by_cluster, by_patient = [], []
    for _ in range(3):
        train = np.sort(rng.permutation(90)[:72])
        refit = clone(model).fit(X.iloc[train], y.iloc[train])
        labels = refit.predict(X)
        labels[train] = refit.labels_
        theirs = [set(np.flatnonzero(labels == g + 1)) for g in range(refit.n_clusters_)]
        jaccard = np.array([[len(a & b) / len(a | b) for b in theirs] for a in ours])
        by_cluster.append(jaccard.max(axis=1))
        by_patient.append(jaccard[model.labels_ - 1, labels - 1])
    found = model.stability(X, y, n_resamples=3, random_state=0)
    assert_allclose(found.per_cluster.stability, np.mean(by_cluster, axis=0))
    assert_allclose(found.per_patient.stability, np.mean(by_patient, axis=0))
    assert found.per_cluster.stability.min() < 0.95


def test_markers_are_the_largest_values_of_cohens_d(blurred):
    X, model = blurred.X, h.SurvivalSnipper().fit(blurred.X, blurred.y)
    for cluster, found in model.markers(X, 4).groupby("cluster"):
        a, b = X[model.labels_ == cluster], X[model.labels_ != cluster]
        difference = a.mean() - b.mean()
        effect = difference / np.sqrt(((len(a) - 1) * a.var() + (len(b) - 1) * b.var()) / 88)
        top = effect.abs().nlargest(4).index
        assert list(found.feature) == list(top)
        assert_allclose(found[["difference", "effect_size"]].T, [difference[top], effect[top]])


def test_margins_are_the_share_of_the_distance_saved(blurred):
    X, model = blurred.X, h.SurvivalSnipper(**PLAIN).fit(blurred.X, blurred.y)
    apart = np.sort(cdist(X, X.groupby(model.labels_).mean()), axis=1)
    assert_allclose(model.margins(X).margin, 1 - apart[:, 0] / apart[:, 1])


def test_treatment_gain_and_its_interval(trial):
    """Without censoring, each patient's restricted survival is known, and the gain is a mean."""
    y, in_b, subtype = trial.y.assign(event=True), trial.clinical.arm == "B", trial.clinical.subtype
    # A is the better arm overall in every fold, and B is clearly better for subtype 2.
    y["time"] = np.random.default_rng(0).uniform(0.5, 1.5, 200) * np.select(
        [~in_b & (subtype == 1), in_b & (subtype == 2), in_b], [12, 3, 0.5], 1.2
    )
    selector = h.TreatmentSelector(h.SurvivalSnipper(features="variance", min_cluster_size=25))
    found = selector.cross_validate(trial.X, y, trial.clinical.arm, horizon=4, random_state=0)
    lived = y.time.clip(upper=4)
    means = [
        restricted_mean_survival_time(KaplanMeierFitter().fit(y.time[arm]), 4)
        for arm in (~in_b, in_b)
    ]
    # The augmented inverse-probability estimate of each patient's advantage under B.
    weighted = np.where(in_b, (lived - means[1]) / in_b.mean(), (means[0] - lived) / (~in_b).mean())
    assert means[0] > means[1]
    gains = (subtype == 2) * (means[1] - means[0] + weighted)
    expected = gains.mean() + np.array([0, -1.96, 1.96]) * gains.sem()
    assert_allclose(found[["gain", "ci_low", "ci_high"]].iloc[0], expected, rtol=1e-4)
    assert found.share_switched[0] == (subtype == 2).mean()
