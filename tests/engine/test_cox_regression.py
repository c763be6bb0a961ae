"""The quick Cox regression, C-index and scores of the recipe, against the survival libraries."""

import numpy as np
import pandas as pd
import pytest
import slow_recipe as slow
from lifelines.statistics import logrank_test
from numpy.testing import assert_allclose
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv

from hcsnip.kernels.harrell import concordance
from hcsnip.kernels.logrank import tarone_ware_scores
from hcsnip.method.cox_regression import CoxRegression
from hcsnip.support.outcome import Survival

STRATA = pytest.mark.parametrize("strata", [None, np.arange(80) % 3])
TIED = pytest.mark.parametrize("tied", [False, True])


def cohort(tied):
    rng = np.random.default_rng(0)
    design = rng.normal(size=(80, 2))
    time = rng.exponential(np.exp(design @ [-1, 0.5]))
    outcome = Survival(np.ceil(3 * time) if tied else time, rng.random(80) < 0.7)
    return design, outcome, pd.DataFrame(outcome._asdict())


@STRATA
@TIED
def test_coefficients_and_offsets_agree_with_lifelines(strata, tied):
    design, outcome, y = cohort(tied)
    cox, expected = CoxRegression(outcome, strata), slow.cox(y, [design], strata)
    found = cox.fit(design, penalty=0)
    assert_allclose(found.coefficients, expected.params_, rtol=1e-4)
    assert_allclose(found.covariance, expected.variance_matrix_, rtol=1e-4)
    assert found.loglik == pytest.approx(expected.log_likelihood_)
    rest = cox.fit(design[:, :1], design[:, 1] * expected.params_.iloc[1], penalty=0)
    assert rest.coefficients[0] == pytest.approx(expected.params_.iloc[0], rel=1e-4)


def test_the_penalty_agrees_with_scikit_survival():
    design, outcome, _ = cohort(tied=True)
    expected = CoxPHSurvivalAnalysis(7, ties="efron").fit(design, Surv.from_arrays(*outcome[::-1]))
    found = CoxRegression(outcome).fit(design, penalty=7)
    assert_allclose(found.coefficients, expected.coef_, rtol=1e-4)


@STRATA
def test_the_baseline_is_breslows_without_ties(strata):
    design, outcome, y = cohort(tied=False)
    cox, predictor = CoxRegression(outcome, strata), design[:, 0]
    expected = slow.cumulative_hazard(y, predictor, y.time, strata)
    assert_allclose(cox.baseline_hazard(predictor), expected)
    assert_allclose(cox.expected_events(predictor), expected * np.exp(predictor))


def test_tied_deaths_by_hand():
    cox = CoxRegression(Survival(np.array([1.0, 1, 1, 2]), np.array([True, True, False, True])))
    first = 1 / 4 + 1 / 3
    assert_allclose(cox.baseline_hazard(np.zeros(4)), [first, first, first, first + 1])
    assert_allclose(cox.expected_events(np.zeros(4)), [5 / 12, 5 / 12, first, first + 1])


@STRATA
def test_expected_events_give_their_model_back(strata):
    design, outcome, _ = cohort(tied=True)
    cox = CoxRegression(outcome, strata)
    found = cox.fit(design, penalty=0, events=cox.expected_events(design @ [0.3, -2]))
    assert_allclose(found.coefficients, [0.3, -2], rtol=1e-4)


@STRATA
@TIED
def test_tarone_ware_scores_by_definition(strata, tied):
    _, outcome, y = cohort(tied)
    assert_allclose(
        -tarone_ware_scores(*outcome, strata), slow.excess_events(y, strata), atol=1e-12
    )


def test_tarone_ware_scores_sum_to_the_numerator_of_their_test():
    design, (time, event), _ = cohort(tied=False)
    inside = design[:, 0] > 0
    at_risk = time >= time[event, None]
    share = (at_risk & inside).sum(axis=1) / at_risk.sum(axis=1)
    variance = at_risk.mean(axis=1) @ (share * (1 - share))
    pair = time[inside], time[~inside], event[inside], event[~inside]
    assert tarone_ware_scores(time, event)[inside].sum() ** 2 / variance == pytest.approx(
        logrank_test(*pair, weightings="tarone-ware").test_statistic
    )


@STRATA
@TIED
def test_the_c_index_and_its_variance(strata, tied):
    design, outcome, y = cohort(tied)
    risk = design[:, 0].round()
    found, (index, influence) = (
        concordance(*outcome, risk, strata),
        slow.influences(y, risk, strata),
    )
    assert found.c_index == pytest.approx(index if strata is not None else slow.c_index(y, risk))
    assert_allclose(found.influence, influence, atol=1e-12)
    without = [
        slow.influences(y[kept], risk[kept], None if strata is None else strata[kept])[0]
        for kept in ~np.eye(80, dtype=bool)
    ]
    assert influence @ influence == pytest.approx(79 * np.var(without), rel=0.1)
