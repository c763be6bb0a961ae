"""Opening files within the size limit, and turning parsers' failures into InputError."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TextIO

import charset_normalizer

from hcsnip.support import limits
from hcsnip.support.errors import InputError, option

# By content, because R compresses its files without saying so in their names.
_UNPACKERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh9": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLE_BYTES = 2**24


def check_size(name: str, n_bytes: float, verb: str = "holds") -> None:
    if n_bytes > limits.MAX_FILE_BYTES:
        raise InputError(
            f"{name} {verb} {n_bytes / 2**30:,.1f} GiB, above the limit of "
            f"{limits.MAX_FILE_BYTES / 2**30:g} GiB. Keep fewer features, such as the most "
            "variable, or load it yourself and pass a DataFrame."
        )


def check_file(path: Path) -> None:
    if not path.is_file():
        problem = "is a folder or a pipe, not a file" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}.")
    if not path.stat().st_size:
        raise InputError(f"{path.name} is empty.")
    check_size(path.name, path.stat().st_size)
    with parsing(path.name, "a file"), open_bytes(path) as stream:
        stream.read(_SAMPLE_BYTES + 1)  # enough to refuse one that would unpack to more


def require(library: str, purpose: str) -> None:
    if find_spec(library) is None:
        raise InputError(f"Reading {purpose} needs {library}: run `pip install {library}`.")


@contextmanager
def parsing(name: str, kind: str) -> Iterator[None]:
    """Parsers raise every type of exception on a damaged file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except UnicodeError as error:
        raise InputError(
            f"{name} has a character that cannot be decoded ({error}). Save it as UTF-8, or name "
            f"its encoding with {option('encoding')}."
        ) from None
    except Exception as error:
        cause = str(error).strip()[:200] or type(error).__name__
        raise InputError(
            f"{name} cannot be read as {kind}: {cause}. Is it damaged, or of another format?"
        ) from error


class _Capped(io.RawIOBase):
    """Unpacked bytes, refused as soon as they are bound to pass the size limit."""

    def __init__(self, unpacked: Any, packed: io.BufferedReader, path: Path) -> None:
        self._unpacked, self._packed = unpacked, packed
        self._name, self._packed_size = path.name, path.stat().st_size

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._unpacked.readinto(buffer)
        done = self._unpacked.tell()
        # gzip records its size only modulo 4 GiB, so project it from the ratio so far.
        if done > min(_SAMPLE_BYTES, limits.MAX_FILE_BYTES):
            check_size(
                self._name, done * self._packed_size / self._packed.tell(), "unpacks to about"
            )
        return count


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader]:
    with path.open("rb") as packed:
        unpack = next((f for mark, f in _UNPACKERS.items() if packed.peek().startswith(mark)), None)
        yield io.BufferedReader(_Capped(unpack(packed), packed, path)) if unpack else packed


def encoding_of(path: Path) -> str:
    with parsing(path.name, "text"), open_bytes(path) as stream:
        sample = stream.read(_SAMPLE_BYTES)
    fitting = charset_normalizer.from_bytes(
        sample, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False
    )
    if not fitting:
        raise InputError(
            f"{path.name} is not text in UTF-8, UTF-16 or Windows-1252. If it is a table, name its "
            f"encoding with {option('encoding')}; other formats are known by their file extension."
        )
    # The library ranks by how much the text resembles a language, which a table does not.
    return min((match.encoding for match in fitting), key=_ENCODINGS.index)


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    with parsing(path.name, "a text table"), open_bytes(path) as stream:
        yield io.TextIOWrapper(stream, encoding)
