"""The options that say how to read input files, shared by the subcommands.

Each `add_…` function has a `load_…` partner that takes the parsed arguments.
"""

import argparse
from collections.abc import Callable, Iterable, Sequence
from inspect import signature
from typing import TYPE_CHECKING, Any

from hcsnip.cli.console import say
from hcsnip.cli.input_files import input_files, layer_files

if TYPE_CHECKING:
    import pandas as pd

    from hcsnip.readers import Cohort, Joined

_PROFILES_HELP = "matrix of measurements: CSV, TSV, GCT, GEO, MAF, Excel, Parquet, R or .h5ad"
_SET_BY_COMMAND = ("columns", "features", "samples")


def add_profile_arguments(parser: argparse.ArgumentParser, help: str = _PROFILES_HELP) -> None:
    """PROFILES and further layers, for `load_profiles`. The subcommand adds the file options."""
    parser.add_argument("profiles", metavar="PROFILES", nargs="?", help=help)
    parser.add_argument(
        "--layer",
        action="append",
        metavar="NAME=FILE",
        help="an omics layer of the same patients, beside or in place of PROFILES; may be repeated",
    )


def add_join_arguments(
    parser: argparse.ArgumentParser, metavar: str = "TABLE", *, optional: bool = False
) -> None:
    """PROFILES and a table about the same samples, stored as `args.clinical`."""
    count: Any = "?" if optional else None
    parser.add_argument("profiles", metavar="PROFILES", nargs=count, help=_PROFILES_HELP)
    _add_table(parser, metavar)


def _add_table(parser: argparse.ArgumentParser, metavar: str) -> None:
    parser.add_argument(
        "clinical",
        metavar=metavar,
        nargs="?",
        help="table with a row for each patient or sample; optional if PROFILES carries one",
    )
    parser.add_argument(
        "--where",
        action="append",
        metavar="COLUMN=VALUE",
        help="use only these rows of the table; also with !=, <, <=, > or >=; may be repeated",
    )
    add_file_options(parser, joined=True)


def add_cohort_arguments(parser: argparse.ArgumentParser) -> None:
    """PROFILES, CLINICAL, further layers and studies, and the columns of the outcome."""
    add = parser.add_argument_group("outcome (a time, or a start and an end)").add_argument
    add(
        "--time",
        action="append",
        default=[],
        metavar="COLUMN",
        help="follow-up time; give it twice if deaths and survivors have a column each",
    )
    add("--event", metavar="COLUMN", help="event status, or the date of the event")
    add(
        "--event-value",
        action="append",
        metavar="VALUE",
        help="the status that marks an event, where it is not evident; may be repeated",
    )
    add("--start", metavar="COLUMN", help="the date on which follow-up starts")
    add(
        "--end",
        action="append",
        default=[],
        metavar="COLUMN",
        help="the date on which it ends; give it twice for dates of death and last contact",
    )
    add(
        "--date-order",
        choices=("day-first", "month-first", "year-first"),
        help="settles dates such as 03/04/11",
    )
    add_profile_arguments(parser)
    parser.add_argument(
        "--study",
        action="append",
        nargs="+",
        metavar=("[NAME=]PROFILES", "CLINICAL"),
        help="a study to pool with the others, and its own tables if it has any; may be repeated",
    )
    _add_table(parser, "CLINICAL")


def add_file_options(parser: argparse.ArgumentParser, *, joined: bool = False) -> None:
    """The options alone, for a subcommand that declares its own file arguments."""
    add = parser.add_argument_group(
        "reading files (a message says when one is needed)"
    ).add_argument
    if joined:
        add("--id", metavar="COLUMN", help="the table's column of identifiers")
        add("--samples", metavar="TABLE", help="a table that says which sample is whose")
        add("--patient", metavar="COLUMN", help="the table's column of patients")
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


def outcome_roles(args: argparse.Namespace) -> dict[str, list[str]]:
    """The columns of the outcome, by option. A date of death may serve as end and as event."""
    event = [args.event] * (args.event is not None and args.event not in args.end)
    start = [args.start] * (args.start is not None)
    return {"time": args.time, "event": event, "start": start, "end": args.end}


def describe_outcome(args: argparse.Namespace, name_of: Callable[[str], str] = str) -> str:
    ends = " or ".join(map(name_of, args.time + args.end))
    time = ends if args.start is None else f"from {name_of(args.start)} to {ends}"
    return f"{name_of(args.event) if args.event else 'a dated event'} (time: {time})"


def time_label(args: argparse.Namespace, cohort: "Cohort") -> str:
    """What to call the time where the user gave no unit."""
    return cohort.time_unit or (args.time + args.end)[0]


def _options(args: argparse.Namespace, reader: Callable[..., object]) -> dict[str, Any]:
    """The reader's keywords that were given on the command line, under the same names."""
    keywords = [p.name for p in signature(reader).parameters.values() if p.kind is p.KEYWORD_ONLY]
    stated = {name: getattr(args, name, None) for name in keywords if name not in _SET_BY_COMMAND}
    return {name: value for name, value in stated.items() if value is not None}


def load_profiles(
    args: argparse.Namespace,
    *,
    features: Iterable[Any] | None = None,
    path: str | Sequence[str] | None = None,
) -> "pd.DataFrame":
    """`read_matrix`, and tell its size."""
    X = read_matrix(args, features, path)
    say(f"Read {len(X):,} samples, {X.shape[1]:,} features")
    return X


def read_matrix(
    args: argparse.Namespace,
    features: Iterable[Any] | None = None,
    path: str | Sequence[str] | None = None,
) -> "pd.DataFrame":
    """Read PROFILES and any layers; or the further files in `path`, each FILE or NAME=FILE.

    Those have their own sheet and orientation. A layered model's `features` are pairs of layer
    and feature.
    """
    from hcsnip.readers import read_profiles

    options = _options(args, read_profiles)
    if path is None:
        source = layer_files([args.profiles], getattr(args, "layer", None))
    else:
        source = layer_files([path] if isinstance(path, str) else path, None)
        options = {name: options.get(name) for name in ("encoding", "decimal")}
    return read_profiles(source, features=features, **options)


def load_table(args: argparse.Namespace, path: str) -> "pd.DataFrame":
    """Read a table that stands in place of PROFILES. Without --id, its rows count from 1."""
    from hcsnip.readers import read_table
    from hcsnip.support.errors import InputError

    if any(getattr(args, name, None) for name in ("where", "samples", "patient")):
        raise InputError("--where, --samples and --patient go with PROFILES and a table.")
    table = read_table(path, **_options(args, read_table))
    return table.set_axis(table.index + 1) if args.id is None else table


def load_joined(args: argparse.Namespace, columns: Sequence[str] = (), **stated: Any) -> "Joined":
    """`read_joined`, and tell who was left out."""
    joined = read_joined(args, columns, **stated)
    say(f"Read {joined.summary()}")
    return joined


def read_joined(args: argparse.Namespace, columns: Sequence[str], **stated: Any) -> "Joined":
    """Join PROFILES to the table. `columns` must be filled; `stated` overrides the options."""
    from hcsnip.readers import join_profiles

    profiles = layer_files([args.profiles], getattr(args, "layer", None))
    options = _options(args, join_profiles) | stated
    return join_profiles(profiles, args.clinical, columns=columns, samples=args.samples, **options)


def load_cohort(args: argparse.Namespace, columns: Sequence[str] = ()) -> "Cohort":
    """Read the cohort, and tell who was left out. `columns` must be filled, like the outcome."""
    from hcsnip.readers import read_cohort

    profiles, clinical, studies = input_files(args)
    options = _options(args, read_cohort)
    options.update(samples=args.samples, studies=studies)
    cohort = read_cohort(profiles, clinical, columns=columns, **options)
    say(f"Read {cohort.summary()}")
    return cohort
