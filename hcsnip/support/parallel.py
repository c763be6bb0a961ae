"""Parallel work through joblib: threads unless the caller configured another backend."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import cache, wraps
from multiprocessing.pool import ThreadPool
from typing import Any, ParamSpec, TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController
from tqdm.auto import tqdm

from hcsnip.support.errors import InputError

Arguments = ParamSpec("Arguments")
Task = TypeVar("Task")
Result = TypeVar("Result")
_DELAY = 1  # seconds before a progress bar appears


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the controller looks)

    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[Any]:
    return _thread_pools().limit(limits=1)


def worker_count(n_jobs: int | None) -> int:
    """How many workers to use: one inside another parallel run, which has the cores already."""
    if n_jobs is not None and (n_jobs == 0 or not hasattr(n_jobs, "__index__")):
        raise InputError(f"n_jobs must be a number of cores, or -1 for all; got {n_jobs!r}.")
    return 1 if get_active_backend()[0].nesting_level else int(effective_n_jobs(n_jobs))


def parallel_map(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    n_jobs: int | None = -1,
    prefer: str = "threads",
) -> Iterator[Result]:
    """Yield `function(task)` for each task in order, with one BLAS thread to each worker.

    "processes" take two seconds to start, so they suit only long work that holds the GIL.
    """
    # Without memory maps, arrays stay writable, as the kernels are compiled for.
    options = {"return_as": "generator", "batch_size": 1, "max_nbytes": None}
    run = Parallel(worker_count(n_jobs), prefer=prefer, **options)
    with one_blas_thread():
        yield from run(delayed(function)(task) for task in tasks)


def interruptible(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Let Ctrl-C through while native code works on a large array, by waiting in another thread.

    An interrupted call runs on to its end unseen, so `function` must not change its arguments.
    """

    @wraps(function)
    def wrapper(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        is_large = any(getattr(arg, "nbytes", 0) > 4_000_000 for arg in args)
        if not (is_large and threading.current_thread() is threading.main_thread()):
            return function(*args, **kwargs)
        with ThreadPool(1) as pool:
            return pool.apply(function, args, kwargs)

    return wrapper


def progress_bar(total: int, unit: str, show: bool | None = None) -> Any:
    """A bar that appears once a run has taken a second: by default on a terminal or notebook."""
    return tqdm(
        total=total,
        desc=unit,
        unit="",
        delay=_DELAY,
        mininterval=0.5,
        leave=False,
        disable=None if show is None else not show,
    )
