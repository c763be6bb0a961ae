"""What the companion methods' commands share: a seed, and tables and figures as results."""

import argparse
from collections.abc import Callable
from typing import TYPE_CHECKING

from hcsnip.cli.console import say

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


Tables = dict[str, "pd.DataFrame"]
Figures = dict[str, Callable[[], "Figure"]]


def add_result_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--seed", type=int, default=0, metavar="N", help="default: %(default)s")
    add("--out", metavar="DIR", help="also save the tables, and figures as PDF and PNG")


def publish(args: argparse.Namespace, tables: Tables, figures: Figures) -> None:
    """Print the first table as CSV. With --out, save each table and figure under its name."""
    from hcsnip.support.writing import spreadsheet_csv, staged_folder

    texts = {name: spreadsheet_csv(table) for name, table in tables.items()}
    print(next(iter(texts.values())), end="")
    if args.out is None:
        return
    with staged_folder(args.out) as folder:
        for name, text in texts.items():
            (folder / f"{name}.csv").write_text(text, encoding="utf-8")
        for name, draw in figures.items():
            figure = draw()
            for suffix in ("pdf", "png"):
                figure.savefig(folder / f"{name}.{suffix}")
        saved = ", ".join(sorted(path.name for path in folder.iterdir()))
    say(f"Saved {saved} in {args.out}")
