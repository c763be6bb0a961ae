"""Cross-validation and stability, against whole fits on each part of the cohort.

A cohort's scale is learned once, without outcomes. Here every part has the same scale, so that a
fold must give exactly what `fit` and `predict` give.
"""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import slow_recipe as slow
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist
from scipy.stats import norm
from sklearn.base import clone

import hcsnip as h
from hcsnip.method.folds import draw_folds

FOLDS = {"cv": 3, "n_repeats": 1, "random_state": 0}
FOLD = np.empty(90, int)
for number, (_, rows) in enumerate(draw_folds(90, 3, 1, 0)):
    FOLD[rows] = number + 1
PARTS = [(number != FOLD, number == FOLD) for number in (1, 2, 3)]
STAGE = 1.0 * (np.arange(90) % 3 == 0)[:, None]


@pytest.fixture(scope="module")
def X(blurred):
    return slow.alike_in(blurred.X, FOLD)


def averaged(y, risks, strata=None):
    """The folds' mean C-index, and the influence on it of the patients who have a risk."""
    rows = [(number == FOLD) & ~np.isnan(risks) for number in (1, 2, 3)]
    found = [slow.influences(y[r], risks[r], None if strata is None else strata[r]) for r in rows]
    return np.hstack([np.mean([own[0] for own in found]), *(own[1] / 3 for own in found)])


def interval(estimate):
    """Folds share their training patients, so the variance is raised by half."""
    return estimate[0] + np.array([0, -1, 1]) * norm.ppf(0.975) * np.sqrt(
        1.5 * (estimate[1:] ** 2).sum()
    )


@pytest.mark.parametrize(
    ("settings", "known"),
    [
        ({}, {}),
        ({}, {"strata": np.arange(90) % 2}),
        ({}, {"covariates": STAGE}),
        ({"guidance": 0}, {}),
        ({"n_features": 20, "metric": "euclidean"}, {"covariates": STAGE}),
        ({"features": "variance", "metric": "spearman"}, {}),
        ({"linkage": "average", "quality": "igp", "criterion": "AIC"}, {}),
    ],
)
def test_a_fold_is_a_fit_on_its_training_rows(X, blurred, settings, known):
    snipper, y = h.SurvivalSnipper(**settings), blurred.y
    result = snipper.cross_validate(X, y, **known, **FOLDS)
    patients = result.risk_groups
    assert_array_equal(patients.fold, FOLD)
    for train, test in PARTS:
        refit = clone(snipper).fit(X[train], y[train], **{k: v[train] for k, v in known.items()})
        assert_allclose(patients.risk[test], refit.predict_risk(X[test]), rtol=1e-4)
        assert_allclose(patients.score[test], refit.risk_score(X[test]), atol=1e-4)
        stage = STAGE[test] if "covariates" in known else None
        curves = refit.predict_survival_function(X[test], True, covariates=stage)
        steps = pd.DataFrame(curves, columns=refit.unique_times_)
        expected = steps.reindex(columns=result.survival.columns, method="ffill")
        assert_allclose(result.survival[test], expected, atol=1e-4)
        sizes = refit.summary()["size"]
        tertile = (3 * (sizes.cumsum() - sizes / 2) // 60)[refit.predict(X[test])]
        assert_array_equal(patients.group[test].cat.codes, tertile)
    for name, column in ("subtypes", "risk"), ("score", "score"):
        expected = interval(averaged(y, patients[column].to_numpy(), known.get("strata")))
        assert_allclose(result.c_indices.loc[name], expected)
    assert_array_equal([result.c_index, result.ci_low, result.ci_high], result.c_indices.iloc[0])


def test_repeats_are_averaged_and_do_not_narrow_the_interval_as_new_patients_would(X, blurred):
    once, often = (
        h.SurvivalSnipper().cross_validate(X, blurred.y, cv=3, n_repeats=count, random_state=0)
        for count in (1, "auto")
    )
    pd.testing.assert_frame_equal(once.risk_groups, often.risk_groups)
    assert len(often.concordance) == 15
    assert often.c_index == pytest.approx(often.concordance.snipped.mean())
    assert 0.75 < (often.ci_high - often.ci_low) / (once.ci_high - once.ci_low) < 1.1


def test_the_one_height_comparison_is_the_best_flat_cut_by_bic(X, blurred):
    y = blurred.y
    result = h.SurvivalSnipper(min_cluster_size=8).cross_validate(X, y, **FOLDS)
    for (train, test), found in zip(PARTS, result.concordance.one_height, strict=True):
        placed = slow.Placed(X[train], y[train])

        def bic(labels, known=y[train]):
            fit = slow.cox(known, [pd.get_dummies(labels, drop_first=True, dtype=float)])
            return 2 * fit.log_likelihood_ - labels.max() * np.log(known.event.sum())

        cuts = [fcluster(linkage(placed.points, "ward"), k, "maxclust") for k in range(2, 8)]
        labels = max((cut for cut in cuts if np.bincount(cut)[1:].min() >= 8), key=bic)
        nearest = cdist(placed.new(X[test])[0], slow.group_means(placed.points, labels)).argmin(1)
        risk = slow.group_means(placed.score, labels)[nearest, 0]
        assert found == pytest.approx(slow.c_index(y[test], risk))
    assert result.c_index != result.one_height_c_index == result.concordance.one_height.mean()


def test_added_value_is_the_gain_over_a_cox_model_of_the_covariates(X, blurred):
    y = blurred.y.assign(time=blurred.y.time / (1 + 2 * STAGE[:, 0]))
    result = h.SurvivalSnipper().cross_validate(X, y, covariates=STAGE, **FOLDS)
    clinical, combined = np.empty((2, 90))
    for train, test in PARTS:
        refit = h.SurvivalSnipper().fit(X[train], y[train], covariates=STAGE[train])
        offset, effects = np.log(refit.risk_)[refit.labels_ - 1], np.linspace(-3, 3, 601)
        predictors, known = offset[:, None] + STAGE[train] * effects, y[train]
        at_risk = known.time.to_numpy() >= known.time.to_numpy()[:, None]
        loglik = (predictors - np.log(at_risk @ np.exp(predictors)))[known.event].sum(axis=0)
        clinical[test] = STAGE[test] @ slow.cox(known, [STAGE[train]]).params_
        combined[test] = STAGE[test, 0] * effects[loglik.argmax()] + np.log(
            refit.predict_risk(X[test])
        )
    before, after = averaged(y, clinical), averaged(y, combined)
    expected = [before[0], result.c_index, after[0], *interval(after - before)]
    assert_allclose(result.added_value, expected)


def test_after_a_screen_held_out_labels_are_those_of_matched_refits(X, blurred, monkeypatch):
    monkeypatch.setattr(
        "hcsnip.learning.fitting.fixed_folds", lambda _, rows, n: draw_folds(len(rows), 3, 1, 0)
    )
    snipper, y = h.SurvivalSnipper(n_features=10, n_clusters=5), blurred.y
    model, orders = clone(snipper).fit(X, y), np.array(list(permutations(range(1, 6))))
    for train, test in PARTS:
        refit = clone(snipper).fit(X[train], y[train])
        kept = (orders[:, refit.labels_ - 1] == model.labels_[train]).sum(axis=1)
        best = orders[kept == kept.max()][:, refit.predict(X[test]) - 1]
        assert model.held_out_labels_[test].tolist() in best.tolist()


def test_after_a_screen_the_statistic_sums_held_out_risks_over_repeats(blurred, monkeypatch):
    splits, y, expected = draw_folds(90, 2, 2, 0), blurred.y, np.zeros(90)
    monkeypatch.setattr("hcsnip.estimators.significance.fixed_folds", lambda *_: splits)
    first, second = (np.isin(np.arange(90), splits[i][0]) for i in (0, 2))
    X, snipper = slow.alike_in(blurred.X, 2 * first + second), h.SurvivalSnipper(n_features=10)
    for train, test in splits:
        refit = clone(snipper).fit(X.iloc[train], y.iloc[train])
        score = slow.Placed(X.iloc[train][refit.features_], y.iloc[train]).score
        expected[test] += slow.group_means(score, refit.labels_)[refit.predict(X.iloc[test]) - 1, 0]
    found = h.permutation_test(snipper, X, y, n_permutations=1).statistic
    assert found == pytest.approx(np.corrcoef(expected, slow.excess_events(y))[0, 1])


def test_leaving_out_each_batch(X, blurred):
    y, study = blurred.y, np.array(["c", "a", "b"])[FOLD - 1]
    moved = X.mul(FOLD, axis=0).add(10 * FOLD, axis=0)
    result = h.SurvivalSnipper().cross_validate(moved, y, batch=study, cv="batch")
    assert list(result.by_batch.index) == ["a", "b", "c"]
    for name, row in result.by_batch.iterrows():
        train, test = study != name, study == name
        refit = h.SurvivalSnipper().fit(X[train], y[train], strata=study[train])
        expected = [30, y.event[test].sum()]
        for risk in refit.predict_risk(X[test]), refit.risk_score(X[test]):
            index, influence = slow.influences(y[test], risk)
            expected += list(
                index + np.array([0, -1, 1]) * norm.ppf(0.975) * np.linalg.norm(influence)
            )
        assert_allclose(row, expected)
    with pytest.raises(h.InputError, match="needs batch="):
        h.SurvivalSnipper().cross_validate(X, y, cv="batch")


def test_each_layer_alone_beside_all_together(X, blurred):
    y, has_second = blurred.y, np.arange(90) >= 24
    first = slow.alike_in(blurred.X.iloc[:, ::2], FOLD)
    second = slow.alike_in(blurred.X.iloc[24:, 1::2], FOLD[24:])
    layers = pd.concat({"first": first, "second": second}, axis=1)
    result = h.SurvivalSnipper().cross_validate(layers, y, **FOLDS)
    together, alone = np.empty(90), np.full((2, 90), np.nan)
    for train, test in PARTS:
        together[test] = h.SurvivalSnipper().fit(layers[train], y[train]).risk_score(layers[test])
        for i, has in enumerate([np.ones(90, bool), has_second]):
            own = layers[["first", "second"][i]]
            placed = slow.Placed(own[train & has], y[train & has])
            placed.excess = slow.excess_events(y[train])[has[train]]
            alone[i, test & has] = placed.new(own[test & has])[1]
    assert_allclose(result.risk_groups.score, together, atol=1e-6)
    for own, (_, row) in zip(alone, result.by_layer[:2].iterrows(), strict=True):
        gain = averaged(y, together + 0 * own) - averaged(y, own)
        assert_allclose(row, [*interval(averaged(y, own)), *interval(gain)])
    assert_allclose(result.by_layer.loc["all layers"][:3], interval(averaged(y, together)))


def test_stability_is_the_jaccard_overlap_with_refits(blurred):
    rng, y = np.random.default_rng(0), blurred.y
    drawn = [np.isin(np.arange(90), rng.permutation(90)[:72]) for _ in range(2)]
    X = slow.alike_in(blurred.X, 2 * drawn[0] + drawn[1])
    model, expected = h.SurvivalSnipper().fit(X, y), np.zeros(90)
    for train in drawn:
        refit = clone(model).fit(X[train], y[train])
        labels = np.array(refit.predict(X))
        labels[train] = refit.labels_
        for ours in np.eye(model.n_clusters_, dtype=bool)[model.labels_ - 1].T:
            rivals = [labels == cluster for cluster in np.unique(labels)]
            best = max(rivals, key=lambda theirs, a=ours: (a & theirs).sum() / (a | theirs).sum())
            expected += (ours & best) * ours.sum() / (ours | best).sum() / 2
    found = model.stability(X, y, n_resamples=2, random_state=0)
    assert_allclose(found.per_patient.stability, expected)
    assert_allclose(found.per_cluster.stability, slow.group_means(expected, model.labels_)[:, 0])
    assert found.per_cluster.stability.min() < 0.95
    turned = model.stability(X[::-1], y, n_resamples=1, random_state=0).per_patient
    assert_array_equal(turned.cluster[X.index], model.labels_)
