import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import chi2_contingency
from slow_method import rank_sum_winner

import hcsnip as h
from hcsnip.kernels.candidates import candidates_from_labels
from hcsnip.kernels.quality import quality_scores
from hcsnip.method.permutation import draw_permutations
from hcsnip.method.selection import NominalOutcome, Selector, SurvivalOutcome


def random_problem(seed):
    """Small clusters, ties and heavy censoring, which strain the bounds most."""
    rng = np.random.default_rng(seed)
    n = int(rng.integers(10, 70))
    X = rng.standard_normal((6, n))
    cl = h.HCsnipper(X, dis_method="euclidean", minclus=max(2, n // 16))
    time = rng.exponential(np.exp(rng.choice([0, 3]) * X[0]))
    time = np.floor(time * 2) if seed % 3 == 0 else time
    event = rng.random(n) < rng.choice([0.05, 0.3, 0.9])
    event[0] = True
    strata = rng.integers(3, size=n) if seed % 4 == 0 else None
    if seed >= 80:  # matched pairs and triples
        strata = rng.permutation(n) // (2 + seed % 3 // 2)
    return rng, cl, time, event, strata


@pytest.mark.filterwarnings("ignore:No candidate")
@pytest.mark.parametrize("seed", range(110))
def test_fast_selection_equals_fitting_every_candidate(seed):
    rng, cl, time, event, strata = random_problem(seed)
    if 60 <= seed < 80:  # A few late events make most candidates tie exactly.
        event = np.isin(np.arange(len(time)), rng.choice(np.argsort(time)[-8:], 1 + seed // 4 % 5))
    if len(cl.admissible) == 0:
        pytest.raises(h.InputError, h.perm_test, cl, time, event)
        return
    candidates, criterion = cl.admissible.candidates, ("BIC", "AIC")[seed % 2]
    if seed % 5 == 0:
        candidates = candidates_from_labels(np.asarray(cl.admissible))
    quality = quality_scores(candidates, cl.dis, rng.choice(["g2", "dunn", "ch", "igp"]), cl.dat.T)
    levels = rng.permutation(len(time)) % 3

    def outcome(q):
        if seed % 7 == 0:
            return NominalOutcome(levels[q], strata, criterion)
        return SurvivalOutcome(time[q], event[q], strata, criterion)

    identity = np.arange(len(time))
    permutations = np.vstack([identity, draw_permutations(rng, 10, len(time), strata)])
    expected = [rank_sum_winner(outcome(q).scores(candidates), quality) for q in permutations]
    assert_array_equal(
        Selector(candidates, quality, outcome(identity)).winners(permutations), expected
    )


@pytest.mark.parametrize("criterion", ["BIC", "AIC"])
@pytest.mark.parametrize("stratum_size", [2, 40, 200])
def test_selection_among_many_candidates(criterion, stratum_size):
    """Enough entries for the rough counts, the skipped blocks and the larger memory of fits."""
    rng = np.random.default_rng(3)
    cl = h.HCsnipper(rng.standard_normal((20, 200)), minclus=5)
    candidates, strata = cl.admissible.candidates, np.arange(200) // stratum_size
    assert candidates.n_first + candidates.n_second > 300
    time, event = rng.exponential(size=200), rng.random(200) < 0.3
    quality, outcome = (
        quality_scores(candidates, cl.dis),
        SurvivalOutcome(time, event, strata, criterion),
    )
    expected = rank_sum_winner(outcome.scores(candidates), quality)
    assert Selector(candidates, quality, outcome).best()[0] == expected


@pytest.fixture(scope="module")
def job():
    data = h.datasets.simulate_cohort(60, 40, separation=2, random_state=1)
    return h.HCsnipper(data.expr), data.surv_time, data.status


def test_a_seed_gives_one_result_for_any_number_of_jobs(job):
    runs = [h.perm_test(*job, nperm=300, random_state=5, n_jobs=n) for n in (1, 2, 3)]
    assert_array_equal(runs[0].perm_p, runs[1].perm_p)
    assert_array_equal(runs[0].perm_p, runs[2].perm_p)
    assert runs[0].pvalue == (1 + np.sum(runs[0].perm_p <= runs[0].obs_p)) / 301
    unseeded = h.perm_test(*job, nperm=20)
    assert_array_equal(
        unseeded.perm_p, h.perm_test(*job, nperm=20, random_state=unseeded.seed).perm_p
    )


def test_scores_are_recognised_in_either_order(job):
    cl, time, status = job
    labels, options = np.asarray(cl.admissible), {"nperm": 30, "random_state": 0}
    bic, g3 = (
        h.surv_measure(labels, time, status),
        h.measure(labels, cl.dis, method="g3", oriented=True),
    )
    expected = h.perm_test(*job, quality="g3", **options)
    for scores in [(bic, g3), (g3, bic), (None, g3)]:
        assert_allclose(
            h.perm_test(labels, time, status, *scores, **options).perm_p, expected.perm_p
        )
    with pytest.raises(h.InputError, match="Neither score1 nor score2 is the AIC"):
        h.perm_test(labels, time, status, bic, g3, "AIC")
    with pytest.raises(h.InputError, match="no data to judge"):
        h.perm_test(labels, time, status)


def test_a_callable_is_an_index(job):
    result = h.perm_test(*job, quality=lambda labels, dis: h.measure(labels, dis), nperm=5)
    assert result.best_index == h.perm_test(*job, nperm=5).best_index


def test_nominal_outcome(job):
    cl, time, _ = job
    response = np.where(time > time.median(), "response", "progression")
    result = h.perm_test(cl, outcome=response, nperm=99, random_state=0)
    table = np.array(
        [
            np.bincount(result.best[response == r], minlength=result.best.max() + 1)[1:]
            for r in set(response)
        ]
    )
    assert result.obs_p == pytest.approx(chi2_contingency(table, correction=False).pvalue)
    loglik = np.sum(table * np.log(np.maximum(table, 1) / table.sum(axis=0)))
    bic = NominalOutcome((response == "response").astype(int)).scores(cl.admissible.candidates)
    assert bic[result.best_index] == pytest.approx(2 * loglik - table.shape[1] * np.log(60))


def test_strata_remove_what_they_explain():
    data = h.datasets.simulate_cohort(120, 60, (1, 10), separation=2, random_state=0)
    job = h.HCsnipper(data.expr, minclus=8), data.surv_time, data.status
    assert h.perm_test(*job, nperm=99, random_state=0).pvalue == 0.01
    assert h.perm_test(*job, nperm=99, random_state=0, strata=data.clinical.subtype).pvalue > 0.05
    with pytest.raises(h.InputError, match="mixes the strata"):
        h.perm_test(*job, strata=data.clinical.subtype, permutations=[np.roll(np.arange(120), 1)])


def test_progress_bar(job, capsys, monkeypatch):
    monkeypatch.setattr("hcsnip.support.parallel._DELAY", 0)
    h.perm_test(*job, nperm=10, progress=True)
    log = capsys.readouterr().err
    assert "permutations" in log and "\r" not in log
