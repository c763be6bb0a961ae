import subprocess

import pytest

from hcsnip import SurvivalSnipper
from hcsnip.cli import compile_ahead
from hcsnip.datasets import simulate_cohort
from hcsnip.kernels.settling import nearest_centres, settle
from hcsnip.kernels.sized_snips import best_of_size
from hcsnip.method import selection


def test_what_is_compiled_ahead_is_what_a_fit_uses():
    kernels = [selection._fit_candidates, settle, nearest_centres, best_of_size]
    data = simulate_cohort(60, 30, random_state=0)
    SurvivalSnipper().fit(data.X, data.y)
    used = [list(kernel.signatures) for kernel in kernels]
    compile_ahead.compile_later_steps()
    assert all(used) and [kernel.signatures for kernel in kernels] == used


@pytest.mark.parametrize("cores, is_cold, started", [(2, True, 1), (1, True, 0), (2, False, 0)])
def test_compiling_ahead_needs_a_free_core_and_ends_with_the_command(
    monkeypatch, cores, is_cold, started
):
    processes = []

    def start(*args, start=subprocess.Popen, **options):
        processes.append(start(*args, **options))
        return processes[-1]

    monkeypatch.setattr(subprocess, "Popen", start)
    monkeypatch.setattr(compile_ahead, "awaits_caching", lambda _: is_cold)
    monkeypatch.setattr(compile_ahead, "worker_count", lambda _: cores)
    with pytest.raises(KeyboardInterrupt), compile_ahead.compiling_ahead():
        raise KeyboardInterrupt
    assert [process.wait(5) != 0 for process in processes] == [True] * started
