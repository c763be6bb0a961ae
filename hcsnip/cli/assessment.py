"""What `pqa` and `markers` share: profiles or one ready table in, one table and a figure out."""

import argparse
from collections.abc import Callable
from typing import TYPE_CHECKING

from hcsnip.cli.console import say
from hcsnip.cli.input_options import add_file_options

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


def add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("profiles", metavar="PROFILES", nargs="?", help="matrix of measurements")
    add("clinical", metavar="TABLE", nargs="?", help="holds COLUMN; optional if PROFILES does")
    add("--seed", type=int, default=0, metavar="N", help="default: %(default)s")
    add("--out", metavar="DIR", help="also save the table, and a figure as PDF and PNG")
    add_file_options(parser, joined=True)


def load_table(args: argparse.Namespace, path: str) -> "pd.DataFrame":
    from hcsnip.readers import read_table

    options = ("id", "sheet", "r_object", "encoding", "decimal")
    table = read_table(path, **{name: getattr(args, name) for name in options})
    return table.set_axis(table.index + 1) if args.id is None else table


def publish(args: argparse.Namespace, table: "pd.DataFrame", draw: Callable[[], "Figure"]) -> None:
    """Print the table as CSV, and with --out save it beside the figure."""
    from hcsnip.support.writing import spreadsheet_csv, staged_folder

    text = spreadsheet_csv(table)
    print(text, end="")
    if args.out is None:
        return
    figure = draw()
    with staged_folder(args.out) as folder:
        (folder / f"{args.command}.csv").write_text(text, encoding="utf-8")
        for suffix in ("pdf", "png"):
            figure.savefig(folder / f"{args.command}.{suffix}")
    say(f"Saved {args.command}.csv, .pdf and .png in {args.out}")
