"""Writing results so that a failure loses nothing and users' text stays text."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd


@contextmanager
def staged_folder(folder: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder` only if the block succeeds."""
    target = Path(folder)
    target.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".hcsnip-", dir=target) as scratch:
        yield Path(scratch)
        for written in sorted(path for path in Path(scratch).rglob("*") if path.is_file()):
            destination = target / written.relative_to(scratch)
            destination.parent.mkdir(parents=True, exist_ok=True)
            written.replace(destination)


def write_atomically(path: str | os.PathLike[str], text: str) -> None:
    """Replace the file with `text` whole, or leave it as it was."""
    with staged_folder(Path(path).parent) as scratch:
        (scratch / Path(path).name).write_text(text, encoding="utf-8")


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.lstrip(" ").startswith(tuple("=+-@\t\r"))
    return f"'{cell}" if is_formula else cell


def spreadsheet_csv(table: pd.DataFrame) -> str:
    """The table, without its index, as CSV in which no text cell can run as a formula."""
    safe = table.map(_as_text).rename(columns=_as_text)
    return safe.to_csv(index=False, lineterminator="\n")


def read_spreadsheet_csv(path: Path, names: str) -> pd.DataFrame:
    """A table that `spreadsheet_csv` wrote, indexed by the text in its column `names`."""
    table = pd.read_csv(path, converters={names: str}).set_index(names)
    return table.rename(index=lambda name: name[1:] if _as_text(name[1:]) == name else name)
