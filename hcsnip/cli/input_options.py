"""The options that say how to read input files, shared by the subcommands.

Each `add_…` function has a `load_…` partner that takes the parsed arguments.
"""

import argparse
from collections.abc import Callable, Iterable, Sequence
from inspect import signature
from typing import TYPE_CHECKING, Any

from hcsnip.cli.console import say

if TYPE_CHECKING:
    import pandas as pd

    from hcsnip.readers import Cohort, Joined

_PROFILES_HELP = "matrix of measurements: CSV, TSV, GCT, GEO, Excel, Parquet, R or .h5ad"
_SET_BY_COMMAND = ("columns", "features", "samples")


def add_join_arguments(
    parser: argparse.ArgumentParser, metavar: str = "TABLE", *, optional: bool = False
) -> None:
    """PROFILES and a table about the same samples, stored as `args.clinical`."""
    count: Any = "?" if optional else None
    parser.add_argument("profiles", metavar="PROFILES", nargs=count, help=_PROFILES_HELP)
    parser.add_argument(
        "clinical",
        metavar=metavar,
        nargs="?",
        help="table with a row for each patient or sample; optional if PROFILES carries one",
    )
    add_file_options(parser, joined=True)


def add_cohort_arguments(parser: argparse.ArgumentParser) -> None:
    """PROFILES, CLINICAL and the columns of the outcome."""
    group = parser.add_argument_group("outcome")
    group.add_argument(
        "--time",
        required=True,
        action="append",
        metavar="COLUMN",
        help="follow-up time; give it twice if deaths and survivors have a column each",
    )
    group.add_argument("--event", required=True, metavar="COLUMN", help="event status")
    group.add_argument(
        "--event-value",
        action="append",
        metavar="VALUE",
        help="the status that marks an event, where it is not evident; may be repeated",
    )
    add_join_arguments(parser, "CLINICAL")


def add_file_options(parser: argparse.ArgumentParser, *, joined: bool = False) -> None:
    """The options alone, for a subcommand that declares its own file arguments."""
    add = parser.add_argument_group(
        "reading files (a message says when one is needed)"
    ).add_argument
    if joined:
        add("--id", metavar="COLUMN", help="the table's column of identifiers")
    add("--sheet", metavar="NAME", help="the sheet of an Excel workbook")
    add("--object", dest="r_object", metavar="NAME", help="the object in an R file")
    if joined:
        add("--profiles-sheet", metavar="NAME", help="the profiles' sheet, if both are in Excel")
        add("--profiles-object", metavar="NAME", help="the profiles' object, if both are from R")
    add(
        "--orientation",
        choices=("samples-in-rows", "samples-in-columns"),
        help="which way the matrix lies",
    )
    add("--decimal", choices=("point", "comma"), help="settles numbers such as 1,234")
    add("--encoding", metavar="NAME", help="for text other than UTF-8, UTF-16 or Windows-1252")


def _options(args: argparse.Namespace, reader: Callable[..., object]) -> dict[str, Any]:
    """The reader's keywords that were given on the command line, under the same names."""
    keywords = [p.name for p in signature(reader).parameters.values() if p.kind is p.KEYWORD_ONLY]
    stated = {name: getattr(args, name, None) for name in keywords if name not in _SET_BY_COMMAND}
    return {name: value for name, value in stated.items() if value is not None}


def load_profiles(
    args: argparse.Namespace, *, features: Iterable[Any] | None = None, path: str | None = None
) -> "pd.DataFrame":
    """Read PROFILES, or a further file at `path`, whose sheet and orientation are its own."""
    from hcsnip.readers import read_profiles

    options = _options(args, read_profiles)
    if path is not None:
        options = {name: options.get(name) for name in ("encoding", "decimal")}
    X = read_profiles(path or args.profiles, features=features, **options)
    say(f"Read {len(X):,} samples, {X.shape[1]:,} features")
    return X


def load_table(args: argparse.Namespace, path: str) -> "pd.DataFrame":
    """Read a table that stands in place of PROFILES. Without --id, its rows count from 1."""
    from hcsnip.readers import read_table

    table = read_table(path, **_options(args, read_table))
    return table.set_axis(table.index + 1) if args.id is None else table


def load_joined(args: argparse.Namespace, columns: Sequence[str] = ()) -> "Joined":
    """Join PROFILES to the table, and tell who was left out. `columns` must be filled."""
    from hcsnip.readers import join_profiles

    options = _options(args, join_profiles)
    joined = join_profiles(args.profiles, args.clinical, columns=columns, **options)
    say(f"Read {joined.summary()}")
    return joined


def load_cohort(args: argparse.Namespace, columns: Sequence[str] = ()) -> "Cohort":
    """Read the cohort, and tell who was left out. `columns` must be filled, like the outcome."""
    from hcsnip.readers import read_cohort

    options = _options(args, read_cohort)
    cohort = read_cohort(args.profiles, args.clinical, columns=columns, **options)
    say(f"Read {cohort.summary()}")
    return cohort
