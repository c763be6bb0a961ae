import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from numpy.testing import assert_allclose
from scipy.stats import chi2
from sksurv.metrics import concordance_index_censored

import hcsnip as h
from hcsnip.kernels.harrell import harrell_c
from hcsnip.kernels.logrank import chi2_log_pvalue, logrank_scores, logrank_test
from hcsnip.kernels.two_groups import hazard_ratio

pytestmark = pytest.mark.filterwarnings("error")


def loglik(labels, time, status, **options):
    bic = h.surv_measure(labels, time, status, **options)
    return (bic + len(set(labels)) * np.log(np.sum(status))) / 2


def test_by_hand_with_a_tie_and_time_zero():
    # With r the hazard of cluster 2: its death at 0 sees 2 + 2r. The tie at 1 sees 2 + r, and then
    # 1.5 + r/2 by Efron's rule.
    r = np.exp(np.linspace(0, 4, 400_001))
    expected = np.log(r**2 / ((2 + 2 * r) * (2 + r) * (1.5 + r / 2))).max()
    assert loglik([2, 1, 2, 1], [0, 1, 1, 2], [1, 1, 1, 0]) == pytest.approx(expected, abs=1e-9)


def test_cluster_without_events_drops_out():
    assert loglik([1, 1, 1, 2, 2], [1, 2, 3, 4, 5], [1, 1, 1, 0, 0]) == pytest.approx(-np.log(6))


@pytest.mark.parametrize("k", [2, 5, 60])
def test_clusters_that_each_die_before_the_next(k):
    found = loglik(np.repeat(np.arange(k), 3), np.arange(3 * k), np.ones(3 * k))
    assert found == pytest.approx(-k * np.log(6), abs=1e-9)


def random_table(seed):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(90) % (2 + seed % 4)
    time = np.floor(rng.exponential(8 / (1 + labels)))
    return pd.DataFrame(
        {"g": labels, "t": time, "e": rng.random(90) < 0.8, "s": rng.integers(3, size=90)}
    )


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("strata", [None, "s", "pair"])
def test_against_lifelines(seed, strata):
    table = random_table(seed).assign(first=lambda t: t.g == 0, pair=np.arange(90) // 2)
    groups = None if strata is None else table[strata].to_numpy()

    def fit(formula):
        return CoxPHFitter().fit(
            table,
            "t",
            "e",
            strata=strata,
            formula=formula,
            fit_options={"precision": 1e-12, "r_precision": 1e-14},
        )

    expected = fit("C(g)").log_likelihood_
    assert loglik(table.g, table.t, table.e, strata=groups) == pytest.approx(expected, abs=1e-7)
    columns = ["exp(coef)", "exp(coef) lower 95%", "exp(coef) upper 95%"]
    found = hazard_ratio(*(np.array(table[name]) for name in ("t", "e", "first")), groups)
    assert_allclose(found, fit("first").summary[columns].iloc[0], rtol=1e-5)


def test_interval_of_an_infinite_ratio():
    time, event, first = np.arange(4.0), np.array([True, True, False, False]), np.arange(4) < 2
    ratio, low, high = hazard_ratio(time, event, first)
    assert ratio == high == np.inf
    assert 2 * np.log((2 * low + 2) / (2 * low) * (low + 2) / low) == pytest.approx(
        chi2.isf(0.05, 1)
    )
    assert_allclose(hazard_ratio(time, event, ~first), (0, 0, 1 / low))
    assert_allclose(hazard_ratio(time, ~event, first), (np.nan, 0, np.inf))


def test_log_pvalue_far_in_the_tail():
    found = chi2_log_pvalue(np.array([5.0, 1200, 2000, 3000, 0]), np.array([3, 7, 2, 4, 0]))
    assert_allclose(found, [*chi2.logsf([5, 1200], [3, 7]), -1000, -1500 + np.log(1501), 0])


def test_stratified_logrank_uses_the_permutation_variance():
    from itertools import permutations, product

    strata, labels = np.array([0, 0, 0, 0, 1, 1, 1]), np.array([0, 0, 1, 2, 1, 2, 2])
    time, event = np.array([3.0, 1, 4, 1, 5, 9, 2]), np.array([1, 1, 0, 1, 1, 0, 1], bool)
    scores = logrank_scores(time, event, strata)
    assert_allclose(scores[4:], logrank_scores(time[4:], event[4:]))
    every = [a + b for a, b in product(permutations(range(4)), permutations(range(4, 7)))]
    sums = scores[every] @ np.eye(3)[labels]
    expected = sums[0] @ np.linalg.pinv(sums.T @ sums / len(sums), 1e-9) @ sums[0]
    assert_allclose(np.ravel(logrank_test(labels[None], scores[None], strata)), [expected, 2])


@pytest.mark.parametrize("seed", range(5))
def test_concordance_is_scikit_survivals(seed):
    time, event, risk, strata = (np.array(random_table(seed)[name]) for name in "tegs")
    assert harrell_c(time, event, risk) == pytest.approx(
        concordance_index_censored(event, time, risk)[0]
    )
    parts = [(event[rows], time[rows], risk[rows]) for rows in (strata == np.arange(3)[:, None])]
    right, wrong, tied = sum(np.array(concordance_index_censored(*part)[1:4]) for part in parts)
    assert harrell_c(time, event, risk, strata) == pytest.approx(
        (right + tied / 2) / (right + wrong + tied)
    )
