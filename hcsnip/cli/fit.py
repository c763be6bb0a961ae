"""`hcsnip fit`: from cohort files to subtypes, their test and a report."""

import argparse

from hcsnip.cli.analysis_options import (
    COLUMNS,
    add_analysis_arguments,
    check_roles,
    load_with,
    plan_run,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    settings = add_analysis_arguments(parser, features="survival")
    settings.add_argument(
        "--guidance",
        type=float,
        metavar="SHARE",
        help="weight of a ridge risk score in the distances; 0 for none (default: 0.5)",
    )
    add = parser.add_argument
    add("--covariates", **COLUMNS, help="find and test what subtypes add to these, such as age")
    add("--pqa", **COLUMNS, help="score how well these known classes sit together in the tree")


def run(args: argparse.Namespace) -> None:
    check_roles(args, pqa=args.pqa)
    cohort = load_with(args, covariates=args.covariates)
    from hcsnip.readers import pick_column
    from hcsnip.report.subtypes import report_subtypes

    classes = [pick_column(cohort.clinical, name, "The clinical table").name for name in args.pqa]
    report_subtypes(plan_run(args, cohort), args.out, args.covariates, classes)
