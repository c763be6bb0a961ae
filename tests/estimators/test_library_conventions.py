"""scikit-learn's and joblib's ways of calling an estimator."""

import numpy as np
import pytest
import sklearn
from joblib import parallel_config
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV, permutation_test_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.util import Surv

import hcsnip as h


def test_a_pipeline_scores_with_metadata_routing(data):
    age = np.arange(120.0) % 40
    with sklearn.config_context(enable_metadata_routing=True):
        plain = make_pipeline(StandardScaler(), h.SurvivalSnipper()).fit(data.X, data.y)
        assert plain.score(data.X, data.y) > 0.7
        snipper = h.SurvivalSnipper().set_fit_request(covariates=True)
        pipeline = make_pipeline(StandardScaler(), snipper.set_score_request(covariates=True))
        # The first setting leaves one cluster, and would win if every score were NaN.
        grid = {"survivalsnipper__min_cluster_size": [50, 10]}
        search = GridSearchCV(pipeline, grid, cv=2).fit(data.X, data.y, covariates=age)
    assert search.best_index_ == 1 and search.best_score_ > 0.6


def test_weights_are_refused_and_not_ignored(model, data):
    with pytest.raises(h.InputError, match="sample_weight"):
        model.score(data.X, data.y, sample_weight=np.arange(120))


def test_the_multiprocessing_backend_gives_the_same_results(model, data):
    def run():
        options = {"cv": 2, "n_repeats": 1, "random_state": 0, "n_jobs": 2}
        test = h.permutation_test(model, data.X, data.y, n_permutations=19, **options)
        return model.cross_validate(data.X, data.y, **options).concordance, test.null_distribution

    expected = run()
    with parallel_config(backend="multiprocessing"):
        found = run()
    for ours, theirs in zip(expected, found, strict=True):
        assert_allclose(ours, theirs, rtol=1e-9)


@pytest.mark.parametrize("labels", ["names", "counted", "y only"])
def test_permutation_test_score_really_shuffles_a_labelled_outcome(data, labels):
    X, y = data.X.to_numpy() if labels == "y only" else data.X, data.y
    if labels == "counted":
        X, y = X.reset_index(drop=True), y.reset_index(drop=True)
    options = {"cv": 2, "n_permutations": 9, "random_state": 0}
    unlabelled = data.X.to_numpy(), Surv.from_dataframe("event", "time", data.y)
    expected = permutation_test_score(h.SurvivalSnipper(), *unlabelled, **options)
    with parallel_config(backend="threading"):
        n_jobs = 2 if labels == "counted" else 1
        found = permutation_test_score(h.SurvivalSnipper(), X, y, n_jobs=n_jobs, **options)
    assert_allclose(np.hstack(found), np.hstack(expected))
    assert found[2] == 0.1


def test_outcomes_of_other_patients_are_still_refused(data):
    with pytest.raises(h.InputError, match="names disagree"):
        h.SurvivalSnipper().fit(data.X[:60], data.y.sample(60, random_state=0))
    with pytest.raises(h.InputError, match="names disagree"):
        permutation_test_score(h.SurvivalSnipper(), data.X, data.y[::-1], n_permutations=1)
