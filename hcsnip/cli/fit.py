"""`hcsnip fit`: from cohort files to subtypes, their test and a report."""

import argparse

from hcsnip.cli.analysis_options import (
    COLUMNS,
    add_analysis_arguments,
    plan_run,
    whole_number,
)
from hcsnip.cli.subtype_options import add_subtype_report_arguments, load_request


def add_arguments(parser: argparse.ArgumentParser) -> None:
    settings = add_analysis_arguments(parser, features="survival")
    settings.add_argument(
        "--guidance",
        type=float,
        metavar="WEIGHT",
        help="weight of the direction of survival in the distances; 0 for none (default: 1.2)",
    )
    settings.add_argument(
        "--clusters",
        dest="n_clusters",
        type=whole_number(2, "auto"),
        metavar="K",
        help="the number of subtypes (default: auto)",
    )
    add = parser.add_argument
    add("--covariates", **COLUMNS, help="find and test what subtypes add to these, such as age")
    add("--batch", metavar="COLUMN", help="the study or platform: each is put on a common scale")
    add("--pqa", **COLUMNS, help="score how well these known classes sit together in the tree")
    add_subtype_report_arguments(parser)


def run(args: argparse.Namespace) -> None:
    cohort, request = load_request(args)
    from hcsnip.report.subtypes import report_subtypes

    report_subtypes(plan_run(args, cohort), args.out, request)
