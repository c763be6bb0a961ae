"""The one place that sets how loops are compiled."""

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event
from numba.core.caching import NullCache
from numba.core.registry import CPUDispatcher

from hcsnip.support.code_cache import CodeCache, source_digest
from hcsnip.support.linking import Callee, CalleeCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

# Pass this in place of 0: Numba compiles a function again for each literal that it is given.
ZERO: Any = np.int64(0)

# Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


def _compiled(function: Function, kind: type = CPUDispatcher, **options: Any) -> Function:
    # Read now: by the first call, an upgrade may have replaced the file under a running program.
    source_digest(function.__module__)
    njit: Any = numba.njit
    compiled = njit(no_cfunc_wrapper=True, **(_OPTIONS | options))(function)
    if isinstance(compiled, CPUDispatcher):  # it is not under NUMBA_DISABLE_JIT
        compiled.__class__ = kind
    return compiled


def _callee(function: Function, **options: Any) -> Function:
    return _compiled(
        function, Callee, no_cpython_wrapper=True, pipeline_class=CalleeCompiler, **options
    )


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Compiling makes millions of objects, and Python would search through them again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class _Kernel(CPUDispatcher):
    _cache: Any

    def open_cache(self) -> Any:
        # Not before the first call: only then is all that the kernel refers to defined.
        if isinstance(self._cache, NullCache):
            with suppress(RuntimeError):  # no folder for the cache can be written
                self._cache = CodeCache(self.py_func)
        return self._cache

    def compile(self, sig: Any) -> Any:
        self.open_cache()
        with _without_garbage_collection():
            return super().compile(sig)

    def __call__(self, *args: Any) -> Any:
        # Numba turns a Ctrl-C into a SystemError if the result is a tuple that holds an array.
        try:
            return super().__call__(*args)
        except SystemError as error:
            cause: BaseException | None = error
            while isinstance(cause, SystemError):
                cause = cause.__cause__
            if isinstance(cause, KeyboardInterrupt):
                raise cause from None
            raise


def kernel(function: Function) -> Function:
    """Compile on first use, without the GIL, and keep the machine code on disk."""
    return _compiled(function, _Kernel, nogil=True, _nrt=True)


def awaits_caching(function: Callable[..., Any]) -> bool:
    """Whether a kernel still has to be compiled, and its machine code can then be kept on disk."""
    cache = function.open_cache() if isinstance(function, _Kernel) else None
    return isinstance(cache, CodeCache) and cache.is_empty


def routine(function: Function) -> Function:
    """For code that only kernels may call: it compiles sooner without an entrance from Python."""
    return _callee(function, _nrt=True)


def step(function: Function) -> Function:
    """A routine that neither makes nor returns an array, and so need not count references."""
    return _callee(function, _nrt=False)


def literal_step(function: Function) -> Function:
    """A step whose arithmetic is done as written, for where the last digit decides a tie."""
    return _callee(function, _nrt=False, fastmath=False)


def inlined(function: Function) -> Function:
    """A routine that is pasted into its caller, for short ones in a hot loop."""
    return _compiled(function, inline="always")


class _CompileNotice(event.Listener):
    """Explains the pause, once, when this package's first kernel is not in the cache."""

    has_spoken = False

    def on_start(self, compilation: event.Event) -> None:
        is_ours = compilation.data["dispatcher"].py_func.__module__.startswith("hcsnip.")
        if is_ours and not self.has_spoken:
            self.has_spoken = True
            print("hcsnip is compiling for this machine; later runs skip this.", file=sys.stderr)

    def on_end(self, compilation: event.Event) -> None:
        pass


source_digest(__name__)
event.register("numba:compile", _CompileNotice())
