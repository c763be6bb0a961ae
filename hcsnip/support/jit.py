"""The one place that sets how loops are compiled."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


def kernel(function: Function) -> Function:
    """Compile on first use, without the GIL, and keep the machine code on disk."""
    compiler: Any = partial(numba.njit, nogil=True, no_cfunc_wrapper=True, **_OPTIONS)
    try:
        return compiler(cache=True)(function)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return compiler()(function)


def routine(function: Function) -> Function:
    """For code that only kernels call: it compiles sooner without an entrance from Python."""
    return register_jitable(_nrt=True, **_OPTIONS)(function)


def step(function: Function) -> Function:
    """A routine that neither makes nor returns an array, and so need not count references."""
    return register_jitable(_nrt=False, **_OPTIONS)(function)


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


event.register("numba:compile", _CompileNotice())
