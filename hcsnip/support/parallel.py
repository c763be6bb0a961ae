"""Parallel work through joblib: threads unless the caller configured another backend."""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from functools import cache, partial, wraps
from math import prod
from multiprocessing.pool import ThreadPool
from typing import Any, ParamSpec, TypeVar

from joblib import Parallel, delayed, effective_n_jobs, wrap_non_picklable_objects
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController
from tqdm.auto import tqdm

from hcsnip.support.errors import InputError

Arguments = ParamSpec("Arguments")
Task = TypeVar("Task")
Result = TypeVar("Result")
_DELAY = 1  # seconds before a progress bar appears
_is_task = ContextVar("is_task", default=False)
_most_cores: ContextVar[int | None] = ContextVar("most_cores", default=None)


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the controller looks)

    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[Any]:
    return _thread_pools().limit(limits=1)


def blas_threads_for(n_products: float) -> AbstractContextManager[Any]:
    """One thread for a job of few multiplications, where more would mostly wait for each other."""
    return one_blas_thread() if n_products < 5e8 else nullcontext()


def _is_nested() -> bool:
    return _is_task.get() or bool(get_active_backend()[0].nesting_level)


def worker_count(n_jobs: int | None) -> int:
    """How many workers to use: one inside another run, which has chosen its cores already."""
    if n_jobs is not None and (n_jobs == 0 or not hasattr(n_jobs, "__index__")):
        raise InputError(f"n_jobs must be a number of cores, or -1 for all; got {n_jobs!r}.")
    wanted = 1 if _is_nested() else int(effective_n_jobs(n_jobs))
    return min(wanted, _most_cores.get() or wanted)


@contextmanager
def core_limit(n_jobs: int) -> Iterator[None]:
    """Keep all work in the block, that of BLAS too, to this many cores."""
    cores = worker_count(n_jobs)
    token = _most_cores.set(cores)
    try:
        with _thread_pools().limit(limits=cores):
            yield
    finally:
        _most_cores.reset(token)


def _call(is_task: bool, function: Callable[..., Result], *args: Any, **kwargs: Any) -> Result:
    token = _is_task.set(is_task)
    try:
        return function(*args, **kwargs)
    finally:
        _is_task.reset(token)


def parallel_map(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    n_jobs: int | None = -1,
    prefer: str = "threads",
) -> Iterator[Result]:
    """Yield `function(task)` for each task in order, with one BLAS thread to each worker.

    "processes" take two seconds to start, so they suit only long work that holds the GIL.
    """
    workers, return_as = worker_count(n_jobs), "generator"
    if not get_active_backend(prefer=prefer)[0].supports_return_generator:
        # The "multiprocessing" backend returns all results at once, and cannot pickle a closure.
        return_as, function = "list", wrap_non_picklable_objects(partial(function), False)
    # Without memory maps, arrays stay writable, as the kernels are compiled for.
    run = Parallel(workers, prefer=prefer, return_as=return_as, batch_size=1, max_nbytes=None)
    with one_blas_thread():
        yield from run(delayed(_call)(True, function, task) for task in tasks)


def interruptible(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Let Ctrl-C through while native code works on a large array, by waiting in another thread.

    An argument is large by its `shape`. An interrupted call runs on to its end unseen, so
    `function` must not change its arguments.
    """

    @wraps(function)
    def wrapper(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        shapes = (getattr(arg, "shape", ()) for arg in (*args, *kwargs.values()))
        is_large = max(map(prod, shapes), default=0) > 500_000
        if not (is_large and threading.current_thread() is threading.main_thread()):
            return function(*args, **kwargs)
        with ThreadPool(1) as pool:
            # joblib's record of nesting stays behind in this thread.
            call = (_call, _is_nested(), function, *args)
            result = pool.apply_async(copy_context().run, call, kwargs)
            # An endless wait misses a signal that comes just before it, and on Windows any.
            while not result.ready():
                result.wait(0.1)
            return result.get()

    return wrapper


def counted(
    results: Iterable[Result],
    total: int,
    unit: str,
    show: bool | None = None,
    size: Callable[[Result], int] = lambda _: 1,
) -> Iterator[Result]:
    """Yield `results`, with a bar once they have taken a second.

    By default it shows on a terminal or in a notebook, but not for work inside another run. A log
    cannot redraw a bar, so with `show` it gets a line each time that the wait has doubled.
    """
    is_hidden = show is False or _is_nested()
    is_log = not (sys.stderr and sys.stderr.isatty()) and "ipykernel" not in sys.modules
    if show and is_log and not is_hidden:
        start, done, due = time.monotonic(), 0, float(_DELAY)
        for result in results:
            done, taken = done + size(result), time.monotonic() - start
            if taken >= due:
                print(f"{unit}: {done:,} of {total:,} after {taken:.0f} s", file=sys.stderr)
                due = 2 * taken
            yield result
        return
    options: dict[str, Any] = {"delay": _DELAY, "mininterval": 0.5, "leave": False, "unit": ""}
    disable = is_hidden or (None if show is None else False)
    with tqdm(total=total, desc=unit, disable=disable, **options) as bar:
        for result in results:
            bar.update(size(result))
            yield result
