"""Opening files within the size limit, and turning parsers' failures into InputError."""

import io
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TextIO

import charset_normalizer
from xopen import xopen

from hcsnip.support import limits
from hcsnip.support.errors import InputError, option, some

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
    if find_spec(library.replace("-", "_")) is None:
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


class _Packed(io.FileIO):
    """A file read in small steps, so that its position shows how much of it has been unpacked."""

    def readinto(self, buffer: Any) -> int | None:
        return super().readinto(memoryview(buffer)[: io.DEFAULT_BUFFER_SIZE])


class _Capped(io.RawIOBase):
    """Unpacked bytes, refused as soon as they are bound to pass the size limit."""

    def __init__(self, unpacked: Any, packed: _Packed, path: Path) -> None:
        self._unpacked, self._packed, self._done = unpacked, packed, 0
        self._name, self._packed_size = path.name, path.stat().st_size

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._unpacked.readinto(buffer)
        self._done += count
        # gzip records its size only modulo 4 GiB, so project it from the ratio so far.
        if self._done > min(_SAMPLE_BYTES, limits.MAX_FILE_BYTES):
            projected = self._done * self._packed_size / self._packed.tell()
            check_size(self._name, projected, "unpacks to about")
        return count


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader]:
    # Without a name xopen goes by content: R packs files, and browsers unpack them, unannounced.
    with (
        path.open("rb") as plain,
        _Packed(plain.fileno(), closefd=False) as packed,
        xopen(packed, "rb", threads=0) as unpacked,
    ):
        yield plain if unpacked is packed else io.BufferedReader(_Capped(unpacked, packed, path))


def unpack_into(folder: Path, path: Path) -> Path:
    """An unpacked copy of a compressed file, or of the only file in a zip archive."""
    with parsing(path.name, "a compressed file"):
        if path.suffix.lower() != ".zip":
            with open_bytes(path) as stream, (folder / path.stem).open("wb") as copy:
                shutil.copyfileobj(stream, copy)
            return folder / path.stem
        with zipfile.ZipFile(path) as archive:
            files = [item for item in archive.infolist() if not item.is_dir()]
            files = [item for item in files if not Path(item.filename).name.startswith(".")]
            if len(files) != 1:
                raise InputError(
                    f"{path.name} is an archive of {some(item.filename for item in files)}. "
                    "Unpack it, and give the table inside."
                )
            check_size(path.name, files[0].file_size, "unpacks to")
            return Path(archive.extract(files[0], folder))


def encoding_of(path: Path) -> str:
    with parsing(path.name, "text"), open_bytes(path) as stream:
        sample = stream.read(_SAMPLE_BYTES)
    # A table resembles no language, so the library is to judge only whether the bytes decode.
    match = charset_normalizer.from_bytes(
        sample,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=float("inf"),
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InputError(
            f"{path.name} is not text in UTF-8, UTF-16 or Windows-1252. If it is a table, name its "
            f"encoding with {option('encoding')}; other formats are known by their file extension."
        )
    return match.encoding


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    with parsing(path.name, "a text table"), open_bytes(path) as stream:
        yield io.TextIOWrapper(stream, encoding)
