"""The one place that sets how loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


def kernel(function: Function) -> Function:
    """Compile on first use, without the GIL, and keep the machine code on disk."""
    compiler = numba.njit(cache=True, nogil=True, no_cfunc_wrapper=True, **_OPTIONS)
    return cast(Function, compiler(function))


def routine(function: Function) -> Function:
    """For code that only kernels call: it compiles sooner without an entrance from Python."""
    return cast(Function, register_jitable(_nrt=True, **_OPTIONS)(function))


def step(function: Function) -> Function:
    """A routine that neither makes nor returns an array, and so need not count references."""
    return cast(Function, register_jitable(_nrt=False, **_OPTIONS)(function))
