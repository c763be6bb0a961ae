"""From values as they are distributed to z-scores, components and left-out scores."""

import numpy as np
import pandas as pd
import pytest
import slow_recipe as slow
from numpy.testing import assert_allclose, assert_array_equal

import hcsnip as h
from hcsnip.learning.components import component_coefficients
from hcsnip.learning.preparation import standardise_layer
from hcsnip.learning.ridge import GramRidge, RowRidge
from hcsnip.support.checks import check_profiles

pytestmark = pytest.mark.filterwarnings("ignore:The data look unlogged")


def standardised(values, batch=None):
    return standardise_layer("own", check_profiles(values), batch, "auto")


@pytest.fixture(scope="module")
def counts(blurred):
    rng = np.random.default_rng(0)
    rates = np.exp(blurred.X + rng.normal(6, 1, 30)).mul(rng.uniform(0.3, 3, 90), axis=0)
    return pd.DataFrame(rng.poisson(rates), *blurred.X.axes)


@pytest.mark.parametrize("n", [12, 50])
def test_outliers_are_drawn_in_to_three_deviations(n):
    values = np.random.default_rng(0).standard_t(2, (n, 8))
    assert_allclose(standardised(values).scores, slow.z_scores(values, values))


def test_gaps_count_as_the_mean_of_the_rest():
    values = np.random.default_rng(0).normal(size=(40, 10))
    values[:5, 0] = np.nan
    found, seen = standardised(values), values[5:, :1]
    assert_allclose(found.scores[:, 0], np.append(np.zeros(5), slow.z_scores(seen, seen)))
    assert_allclose(found.gaps, 0.1 * (np.arange(40) < 5))


def test_counts_are_logged_per_million(counts):
    logged = np.log2(1e6 * counts.div(counts.sum(axis=1), axis=0) + 5)
    assert_allclose(standardised(counts).scores, slow.z_scores(logged, logged), atol=1e-9)


def test_counts_and_reads_per_million_give_the_same_subtypes(counts, blurred):
    per_million = 1e6 * counts.div(counts.sum(axis=1), axis=0)
    first, second = (h.SurvivalSnipper().fit(X[:70], blurred.y[:70]) for X in (counts, per_million))
    assert_array_equal(first.labels_, second.labels_)
    for X in per_million, 3 * counts:
        pd.testing.assert_frame_equal(first.margins(X[70:]), second.margins(counts[70:]))


def test_z_scores_of_unlogged_values_are_logged():
    raw = np.exp(np.random.default_rng(0).normal(size=(60, 25)))
    values = (raw - raw.mean(axis=0)) / raw.std(axis=0)
    low, high = np.sort(values, axis=0)[[1, -2]]
    above = values.clip(low) - low
    logged = np.log2(above + 0.15 * above.clip(max=high - low).mean(axis=0))
    assert_allclose(standardised(values).scores, slow.z_scores(logged, logged), atol=1e-9)


def test_calls_are_never_clipped():
    calls = 1.0 * (np.random.default_rng(0).random((100, 6)) < 0.04)
    assert_allclose(standardised(calls).scores, (calls - calls.mean(axis=0)) / calls.std(axis=0))


def test_each_batch_has_its_own_scale_and_logarithm():
    logged, batch = np.random.default_rng(0).normal(8, 2, (60, 25)), np.arange(60) % 2
    values = np.where(batch[:, None] == 1, 2**logged - 1, 3 * logged - 40)
    found = standardised(values, batch).scores
    for own in batch == 0, batch == 1:
        assert_allclose(found[own], slow.z_scores(logged[own], logged[own]), atol=1e-9)


@pytest.mark.parametrize("oddity", ["a column in other units", "a wild value"])
def test_one_oddity_does_not_decide_the_subtypes(blurred, oddity):
    X = blurred.X.assign(platelets=np.random.default_rng(0).normal(size=90))
    expected = h.SurvivalSnipper().fit(X, blurred.y).labels_
    if oddity == "a wild value":
        X.iloc[0, -1] = 1e6
    else:
        X["platelets"] = 250_000 + 60_000 * X["platelets"]
    assert np.mean(h.SurvivalSnipper().fit(X, blurred.y).labels_ == expected) > 0.95


@pytest.mark.parametrize(
    ("n", "p", "as_gram", "precision", "tolerance"),
    [
        (30, 8, False, float, 1e-9),
        (15, 60, True, float, 1e-9),
        (150, 60, False, float, 1e-9),
        (150, 200, True, float, 1e-9),
        (420, 25, True, float, 1e-6),
        (420, 300, True, float, 1e-3),
        (420, 300, True, np.float32, 1e-3),
    ],
)
def test_components_agree_with_scikit_learn(n, p, as_gram, precision, tolerance):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(n, p)) * (1 + 9 * 0.9 ** np.arange(p))
    rows -= rows.mean(axis=0)
    centred = (rows @ rows.T if as_gram else rows).astype(precision)
    found, expected = (
        centred @ component_coefficients(centred, as_gram),
        rows @ slow.fading_axes(rows),
    )
    # Signs are arbitrary, so the patients' products are compared.
    products = expected @ expected.T
    assert_allclose(found @ found.T, products, atol=tolerance * products.max())


@pytest.mark.parametrize("form", ["rows", "gram", "gram in strips", "single precision"])
@pytest.mark.parametrize("adjusted", [False, True])
def test_left_out_scores_are_those_of_refits(form, adjusted, monkeypatch):
    rng = np.random.default_rng(0)
    rows, given = rng.normal(size=(24, 40)), (np.arange(24) % 3, rng.normal(size=(24, 2)))
    rows -= rows.mean(axis=0)
    nuisance = slow.nuisance(24, *given * adjusted)
    outcome, basis = slow.residuals(rng.normal(size=24), nuisance), np.linalg.qr(nuisance)[0]
    if form == "gram in strips":
        monkeypatch.setattr("hcsnip.learning.ridge._LARGEST_BLOCK", 5)
    precision, tolerance = (np.float32, 1e-4) if form == "single precision" else (float, 1e-9)
    gram = (rows @ rows.T).astype(precision)
    ridge = RowRidge(rows, basis) if form == "rows" else GramRidge(gram, basis)
    assert_allclose(ridge.left_out(outcome), slow.left_out(rows, outcome, nuisance), atol=tolerance)
    coefficients = ridge.fit(outcome)[0] if form == "rows" else ridge.fit(outcome)[0] @ rows
    assert_allclose(coefficients, slow.ridge(rows, outcome, nuisance), atol=tolerance)


def test_single_precision_changes_nothing_that_shows(monkeypatch):
    data = h.datasets.simulate_cohort(100, 120, separation=0.7, random_state=0)
    double = h.SurvivalSnipper().fit(data.X, data.y).margins(data.X)
    monkeypatch.setattr("hcsnip.learning.preparation._MANY_VALUES", 0)
    single = h.SurvivalSnipper().fit(data.X, data.y).margins(data.X)
    assert 0 < (single - double).abs().max(axis=None) < 1e-4


@pytest.mark.parametrize("settings", [{"n_features": 7}, {"features": "variance"}])
def test_a_screen_keeps_the_features_that_it_promises(blurred, settings):
    X = blurred.X * np.random.default_rng(0).uniform(0.1, 2, 30)
    inside = pd.DataFrame(slow.clipped(X, X), *X.axes)
    spread = inside.std(ddof=0)
    strength = (slow.excess_events(blurred.y) @ inside).abs() / (spread + spread.median())
    expected = strength.nlargest(7) if "n_features" in settings else spread.nlargest(10)
    assert set(h.SurvivalSnipper(**settings).fit(X, blurred.y).features_) == set(expected.index)
