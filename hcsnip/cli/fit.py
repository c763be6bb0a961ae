"""`hcsnip fit`: from cohort files to subtypes, their test and a report."""

import argparse
import gc
from dataclasses import replace
from pathlib import Path

from hcsnip.cli.analysis_options import (
    COLUMNS,
    add_analysis_arguments,
    check_roles,
    load_with,
    plan_run,
    whole_number,
)
from hcsnip.support.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    settings = add_analysis_arguments(parser, features="survival")
    settings.add_argument(
        "--guidance",
        type=float,
        metavar="SHARE",
        help="weight of a ridge risk score in the distances; 0 for none (default: 1.2)",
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
    add("--describe", **COLUMNS, help="tabulate these by subtype, and draw them above the heatmap")
    add("--gene-sets", type=Path, metavar="GMT", help="test the markers for enrichment in these")
    add(
        "--times",
        type=float,
        nargs="+",
        default=[],
        metavar="TIME",
        help="when to give survival, AUC and calibration (default: up to three round times)",
    )
    add("--reference", type=int, metavar="K", help="the subtype that hazard ratios compare with")


def run(args: argparse.Namespace) -> None:
    from hcsnip.readers.gene_sets import read_gene_sets

    check_roles(args, pqa=args.pqa)
    gene_sets = None if args.gene_sets is None else read_gene_sets(args.gene_sets)
    if args.batch and args.study:
        raise InputError("Each --study is a batch already, so --batch cannot be given too.")
    cohort = load_with(args, covariates=args.covariates, batch=[args.batch] * bool(args.batch))
    if args.batch:
        cohort = replace(cohort, batch=cohort.clinical[args.batch])
    from hcsnip.report.run import column_names
    from hcsnip.report.subtypes import Request, report_subtypes

    gc.freeze()  # Drawing makes many objects, and each collection would walk all the libraries.
    describe, pqa = (column_names(cohort.clinical, names) for names in (args.describe, args.pqa))
    request = Request(args.covariates, describe, pqa, gene_sets, args.times, args.reference)
    report_subtypes(plan_run(args, cohort), args.out, request)
