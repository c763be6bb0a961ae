"""Keeps machine code on disk for as long as every source that went into it is unchanged.

Numba checks only a kernel's own file, though the machine code also holds the functions that it
calls, the constants that it reads and the layout of the named tuples that it takes.
"""

import hashlib
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.extending import is_jitted


@cache
def source_digest(module: str) -> str:
    return hashlib.sha256(Path(import_module(module).__file__ or "").read_bytes()).hexdigest()


def _is_constant(value: object) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_constant, value))
    return isinstance(value, int | float | str | np.generic | np.ndarray)


def _home(value: Any) -> str:
    """The module that defines `value`, if that is something which compiled code can hold."""
    if isinstance(value, ModuleType):
        return value.__name__
    is_record = isinstance(value, type) and issubclass(value, tuple | int)
    return value.__module__ if is_record or is_jitted(value) else ""


@cache
def _fingerprint(module: str) -> str:
    """A digest of `module`, of the compiled code and constants that it imports, and so on down."""
    digest = hashlib.sha256()
    sources = [module, "hcsnip.support.jit", "hcsnip.support.linking"]
    for source in sources:
        digest.update(source_digest(source).encode())
        for name, value in sorted(vars(import_module(source)).items()):
            if _is_constant(value) and not name.startswith("__"):
                exact = value.tolist() if isinstance(value, np.ndarray) else value
                digest.update(f"{name}={exact!r}".encode())
            elif (home := _home(value)).startswith("hcsnip.") and home not in sources:
                sources.append(home)
    return digest.hexdigest()[:16]


class _FingerprintedFiles(CompileResultCacheImpl):
    """The fingerprint is in the files' names: an old index may hold classes that are gone."""

    def __init__(self, function: Any) -> None:
        self.fingerprint = _fingerprint(function.__module__)
        super().__init__(function)

    def get_filename_base(self, fullname: str, abiflags: str) -> str:
        self.function_name = fullname
        return f"{super().get_filename_base(fullname, abiflags)}.{self.fingerprint}"


class CodeCache(FunctionCache):
    """The machine code of one kernel. Saving it clears away that of earlier sources."""

    _impl_class = _FingerprintedFiles

    @property
    def is_empty(self) -> bool:
        return not any(Path(self.cache_path).glob(f"{self._impl.filename_base}*.nbc"))

    def save_overload(self, sig: Any, data: Any) -> None:
        super().save_overload(sig, data)
        for path in Path(self.cache_path).glob(f"{self._impl.function_name}-*.nb[ci]"):
            if self._impl.fingerprint not in path.name:
                with suppress(OSError):  # another process has removed it, or is reading it
                    path.unlink()
