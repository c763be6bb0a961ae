"""The results folder: it holds one whole run, and the user's own files are never lost."""

import hashlib
import signal
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from hcsnip.support.errors import InputError
from hcsnip.support.writing import staged_folder

FIGURES = "figures"
# One line for each file that the last run wrote, as sha256sum prints them.
_RECORD = ".hcsnip.sha256"


def check_writable(folder: Path) -> None:
    """Fail now, not after the long work."""
    try:
        for place in (folder, folder / FIGURES):
            with staged_folder(place):
                pass
    except OSError as error:
        raise InputError(
            f"Results cannot be written to {place} ({error.strerror}). Choose another --out."
        ) from None


@contextmanager
def replacing_results(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder whose files, if the block succeeds, replace the last run's."""
    with ExitStack() as afterwards, staged_folder(folder) as scratch:
        (scratch / FIGURES).mkdir()
        yield scratch
        written = _contents(scratch)
        lines = [f"{_digest(path)}  {name}\n" for name, path in written.items() if path.is_file()]
        (scratch / _RECORD).write_text("".join(lines), encoding="utf-8")
        # Ctrl-C during the exchange would mix two runs. Only the main thread can receive it.
        with suppress(ValueError):
            usual = signal.signal(signal.SIGINT, signal.SIG_IGN)
            afterwards.callback(signal.signal, signal.SIGINT, usual)
        _make_way(folder, set(written))


def _contents(folder: Path) -> dict[str, Path]:
    paths = sorted([*folder.glob("*"), *folder.glob(f"{FIGURES}/*")])
    return {path.relative_to(folder).as_posix(): path for path in paths if path != folder / FIGURES}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _make_way(folder: Path, coming: set[str]) -> None:
    """Delete what the last run wrote and this one does not. Rename what the user made or edited."""
    record = folder / _RECORD
    lines = record.read_text("utf-8", "replace").splitlines() if record.is_file() else []
    earlier = {name: digest for digest, _, name in (line.partition("  ") for line in lines)}
    stale = []
    for name, path in _contents(folder).items():
        if name in earlier and path.is_file() and _digest(path) == earlier[name]:
            stale += [] if name in coming else [path]
        elif name in earlier or name in coming:
            names = (path.with_name(f"{path.name}.bak{number or ''}") for number in count())
            kept = path.rename(next(free for free in names if not free.exists()))
            warnings.warn(f"{path} was not as hcsnip left it; it is kept as {kept}.", stacklevel=2)
    for path in stale:
        path.unlink()
