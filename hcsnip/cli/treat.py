"""`hcsnip treat`: choose between two treatments by subtype."""

import argparse
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from hcsnip.cli.analysis_options import COLUMNS, add_analysis_arguments, load_with, plan_run
from hcsnip.cli.console import say
from hcsnip.cli.input_options import load_profiles
from hcsnip.cli.predict import add_recenter, warn_of_normals
from hcsnip.support.errors import InputError, some

if TYPE_CHECKING:
    import pandas as pd

    from hcsnip.readers import Cohort


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--arm", required=True, metavar="COLUMN", help="the treatment, assumed randomised")
    add("--arms", nargs=2, metavar=("A", "B"), help="the two to compare, if COLUMN has more")
    add("--covariates", **COLUMNS, help="adjust the comparison of the arms for these, such as age")
    add("--describe", **COLUMNS, help="compare the arms in these too, known before treatment")
    add("--batch", metavar="COLUMN", help="the study or platform: each is put on a common scale")
    add(
        "--new",
        action="append",
        metavar="PROFILES",
        help="recommend for these patients, not for the cohort; for layers, NAME=FILE for each",
    )
    add_recenter(parser)
    add(
        "--horizon",
        type=float,
        metavar="TIME",
        help="count survival up to here (default: until an arm has a tenth of its patients left)",
    )
    add_analysis_arguments(parser, features="variance")
    parser.set_defaults(guidance=0.0)  # A treatment model has no guide; its report must say so.


def run(args: argparse.Namespace) -> None:
    if args.recenter and args.new is None:
        raise InputError("--recenter goes with --new.")
    if args.batch and args.study:
        raise InputError("Each --study is a batch already, so --batch cannot be given too.")
    batch = [args.batch] * bool(args.batch)
    cohort = load_with(args, arm=[args.arm], covariates=args.covariates, batch=batch)
    if args.batch:
        cohort = replace(cohort, batch=cohort.clinical[args.batch])
    cohort, arm = two_arms(cohort, args.arm, args.arms)
    from hcsnip.report.run import column_names
    from hcsnip.report.treatment import report_treatment

    def recommend_new(model: Any) -> "pd.DataFrame":
        new = load_profiles(args, features=cohort.X.columns, path=args.new)
        warn_of_normals(new)
        return model.recommend(new, recenter=args.recenter)

    plan, describe = plan_run(args, cohort), column_names(cohort.clinical, args.describe)
    advise = recommend_new if args.new else None
    report_treatment(plan, args.out, arm, args.horizon, advise, args.covariates, describe)


def two_arms(
    cohort: "Cohort", column: str, chosen: list[str] | None, asker: str = "--arms"
) -> "tuple[Cohort, Any]":
    """The patients of the two arms, with the others counted as left out, and their arms."""
    import pandas as pd

    from hcsnip.readers.cells import as_text

    arm = cohort.clinical[column].map(as_text)
    counts = arm.value_counts()
    listed = ", ".join(f"{name!r} ({size})" for name, size in counts.head(12).items())
    found = f"Column {column!r} has {listed}{', and more' * (len(counts) > 12)}"
    if len(counts) < 2:
        raise InputError(f"{found}, but a comparison needs two arms.")
    if chosen is None and len(counts) > 2:
        raise InputError(f"{found}. Choose two with --arms A B.")
    if chosen is not None and len(set(chosen) & set(counts.index)) < 2:
        raise InputError(f"{found}. {asker} needs two of these; got {some(chosen)}.")
    kept = arm.isin(chosen or counts.index)
    if kept.all():
        return cohort, arm
    others = pd.DataFrame({"sample": arm.index[~kept], "reason": "in another arm"})
    say(f"  Left out, in another arm: {len(others):,} ({some(others['sample'], 2)})")
    parts = {name: getattr(cohort, name)[kept] for name in ("X", "y", "clinical")}
    parts["batch"] = None if cohort.batch is None else cohort.batch[kept]
    excluded = pd.concat([cohort.excluded, others], ignore_index=True)
    return replace(cohort, excluded=excluded, **parts), arm[kept]
