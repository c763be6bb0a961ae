"""Work never takes more cores than it was given, and gives way to Ctrl-C."""

import signal
import threading

import numpy as np
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_info

import hcsnip as h
from hcsnip.kernels.kmeans import cluster_sums
from hcsnip.support.parallel import core_limit, interruptible, parallel_map, worker_count

LARGE = np.zeros(1_000_000)


@interruptible
def workers_beside(_):
    return worker_count(4)


def blas_threads():
    return max(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_nested_work_uses_one_core(n_jobs):
    assert list(parallel_map(workers_beside, [None, LARGE], n_jobs)) == [1, 1]
    assert list(parallel_map(lambda _: blas_threads(), range(2), n_jobs)) == [1, 1]
    assert workers_beside(LARGE) == 4


def test_work_inside_a_grid_search_uses_one_core():
    data = h.datasets.simulate_cohort(40, 30, random_state=0)
    scoring = {"workers": lambda *_: interruptible(lambda _: worker_count(4))(LARGE)}
    grid = {"guidance": [0, 0.5]}
    search = GridSearchCV(h.SurvivalSnipper(), grid, scoring=scoring, refit=False, cv=2, n_jobs=2)
    assert search.fit(data.X, data.y).cv_results_["mean_test_workers"].tolist() == [1, 1]


def test_layers_and_batches_give_one_result_on_any_number_of_threads_or_processes():
    data = h.datasets.simulate_cohort(60, 30, random_state=0)
    given = {"a": data.X.iloc[:, :20], "b": data.X.iloc[20:, 20:]}, data.y
    model = h.SurvivalSnipper().fit(*given, batch=np.arange(60) // 20)

    def evidence(n_jobs):
        options = {"batch": np.arange(60) // 20, "random_state": 0, "n_jobs": n_jobs}
        folds = model.cross_validate(*given, cv="batch", **options).risk_groups.score
        steady = model.stability(*given, n_resamples=3, **options).per_patient.stability
        null = h.permutation_test(model, *given, n_permutations=20, **options).null_distribution
        return np.concatenate([folds, steady, null])

    expected = evidence(1)
    for backend in "threading", "loky":
        with parallel_config(backend=backend):
            assert_allclose(evidence(2), expected, rtol=1e-9)


def test_carrying_a_model_keeps_to_the_limit(monkeypatch):
    data = h.datasets.simulate_cohort(60, 30, random_state=0)
    model, pools = h.SurvivalSnipper().fit(data.X, data.y), []
    monkeypatch.setattr(threading.Thread, "start", pools.append)
    with core_limit(1):
        model.adapt(data.X + 3).panel(data.X + 3, 8).predict(data.X + 3)
    assert not pools


def test_a_limit_holds_for_the_block_alone():
    usual = blas_threads()
    with core_limit(1):
        assert (worker_count(-1), workers_beside(LARGE), blas_threads()) == (1, 1, 1)
    assert (worker_count(4), blas_threads()) == (4, usual)


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
@pytest.mark.parametrize("way", ["interruptible", "parallel_map"])
def test_ctrl_c_does_not_wait_for_the_work(way):
    is_first, released, finished = threading.Lock(), threading.Event(), []

    def work(_):
        if is_first.acquire(blocking=False):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        finished.append(released.wait(20))

    with pytest.raises(KeyboardInterrupt):
        interruptible(work)(LARGE) if way == "interruptible" else list(parallel_map(work, "ab", 2))
    assert not finished
    released.set()


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs POSIX timers")
def test_ctrl_c_in_compiled_code_stays_a_keyboard_interrupt():
    arguments = np.ones((2000, 2000)), np.zeros(2000, np.int64), 1
    cluster_sums(*arguments)
    handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            while True:
                cluster_sums(*arguments)
    finally:
        signal.signal(signal.SIGALRM, handler)
