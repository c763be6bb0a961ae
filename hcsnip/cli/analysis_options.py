"""What the commands that write a report share: settings, the test, and where results go."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hcsnip.cli.console import say
from hcsnip.cli.input_files import file_names
from hcsnip.cli.input_options import (
    add_cohort_arguments,
    describe_outcome,
    load_cohort,
    outcome_roles,
    time_label,
)
from hcsnip.cli.prepared_profiles import LOG, add_log_option
from hcsnip.support.errors import InputError
from hcsnip.support.limits import MAX_PERMUTATIONS

if TYPE_CHECKING:
    from hcsnip.estimators.snipper import SurvivalSnipper
    from hcsnip.readers import Cohort
    from hcsnip.report.run import Run

COLUMNS: dict[str, Any] = {"nargs": "+", "action": "extend", "default": [], "metavar": "COLUMN"}


def whole_number(least: int, *words: str) -> Callable[[str], int | str]:
    def parse(text: str) -> int | str:
        if text in words:
            return text
        if not text.isdecimal() or int(text) < least:
            wanted = " or ".join([f"a whole number of at least {least}", *words])
            raise argparse.ArgumentTypeError(f"must be {wanted}; got {text!r}")
        return int(text)

    return parse


def _label(text: str) -> tuple[str, str]:
    column, _, name = (part.strip() for part in text.partition("="))
    if not (column and name):
        raise argparse.ArgumentTypeError(f"must be COLUMN=NAME; got {text!r}")
    return column, name


def add_report_arguments(parser: argparse.ArgumentParser, strata: str) -> None:
    """The cohort, and what every report needs. `strata` is the help on that option."""
    add = parser.add_argument
    add("--out", required=True, type=Path, metavar="DIR", help="folder for the results")
    add("--seed", type=whole_number(0), default=0, metavar="N", help="default: 0")
    add("--strata", **COLUMNS, help=strata)
    add("--time-unit", metavar="WORD", help="for labels, such as months (default: from the column)")
    add(
        "--label",
        type=_label,
        nargs="+",
        action="extend",
        default=[],
        metavar="COLUMN=NAME",
        help="the name to print for a column (default: its own, tidied)",
    )
    add_cohort_arguments(parser)


def add_analysis_arguments(parser: argparse.ArgumentParser, features: str) -> Any:
    """Add the cohort and the shared options; return the group of the model's settings."""
    add_report_arguments(parser, "shuffle only within the groups that these columns form")
    parser.add_argument(
        "--permutations", type=whole_number(1), default=999, metavar="N", help="default: 999"
    )
    # A setting that is not given stays out of `args`, so the estimator's default holds.
    settings = parser.add_argument_group("model", argument_default=argparse.SUPPRESS)
    add = settings.add_argument
    add(
        "--features",
        choices=("survival", "variance", "sparse", "all"),
        default=features,
        help="which features shape the tree (default: %(default)s)",
    )
    add("--n-features", type=whole_number(1, "auto"), metavar="N", help="default: auto")
    add("--metric", metavar="NAME", help="distance between patients (default: cor)")
    add("--linkage", metavar="NAME", help="R's name for the linkage (default: ward.D)")
    # The centre of a cluster of one is a patient's profile, which a model file must not hold.
    add("--min-cluster-size", type=whole_number(2, "auto"), metavar="N", help="default: auto")
    add("--criterion", choices=("BIC", "AIC"), help="the survival score (default: BIC)")
    add("--quality", metavar="NAME", help="the cluster quality index (default: g2)")
    add_log_option(settings)
    return settings


def check_roles(args: argparse.Namespace, **columns: Sequence[str]) -> None:
    """Refuse a column that is given twice, such as the outcome as a covariate."""
    from hcsnip.readers.layout import simplified

    roles: dict[str, str] = {}
    for option, names in {**outcome_roles(args), **columns}.items():
        for name in names:
            key = simplified(name) or name
            if key in roles:
                raise InputError(f"{name!r} is given to --{roles[key]} and again to --{option}.")
            roles[key] = option


def load_with(args: argparse.Namespace, **columns: Sequence[str]) -> "Cohort":
    """The cohort of patients who have the strata and the columns of these further options."""
    from hcsnip.support.checks import check_count

    check_count(getattr(args, "permutations", 1), "--permutations", most=MAX_PERMUTATIONS)
    columns = {"strata": args.strata, **columns}
    check_roles(args, **columns)
    return load_cohort(args, [name for names in columns.values() for name in names])


def plan_run(
    args: argparse.Namespace, cohort: "Cohort", fitted: "SurvivalSnipper | None" = None
) -> "Run":
    """The run that the options ask for, or of a `fitted` model, once its results can be saved."""
    from hcsnip.estimators.snipper import SurvivalSnipper
    from hcsnip.report.folder import check_writable
    from hcsnip.report.patients import unit_in
    from hcsnip.report.run import Run, own_labels
    from hcsnip.tables import readable_names

    check_writable(args.out)
    labels = own_labels(cohort.clinical, dict(args.label))
    outcome = [column for columns in outcome_roles(args).values() for column in columns]
    names, time = readable_names(outcome, dict(args.label) | labels), time_label(args, cohort)
    snipper = SurvivalSnipper(random_state=args.seed)
    settings = {name: getattr(args, name) for name in snipper.get_params() if name in args}
    if "log" in settings:
        settings["log"] = LOG[settings["log"]]
    return Run(
        cohort,
        fitted or snipper.set_params(**settings),
        sources=file_names(args),
        outcome=describe_outcome(args, names.__getitem__),
        time_unit=args.time_unit or unit_in(time) or names.get(time, time),
        n_permutations=0 if fitted else args.permutations,
        seed=args.seed,
        announce=say,
        strata=args.strata,
        labels=labels,
    )
