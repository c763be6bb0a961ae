"""What `fit` and `validate` share: the options that say what a report on subtypes shows."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from hcsnip.cli.analysis_options import COLUMNS, check_roles, load_with
from hcsnip.support.errors import InputError

if TYPE_CHECKING:
    from hcsnip.readers import Cohort
    from hcsnip.report.request import Request


def add_subtype_report_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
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


def load_request(args: argparse.Namespace) -> "tuple[Cohort, Request]":
    from hcsnip.readers.gene_sets import read_gene_sets

    known_classes = getattr(args, "pqa", [])
    check_roles(args, pqa=known_classes)
    gene_sets = None if args.gene_sets is None else read_gene_sets(args.gene_sets)
    if args.batch and args.study:
        raise InputError("Each --study is a batch already, so --batch cannot be given too.")
    cohort = load_with(args, covariates=args.covariates, batch=[args.batch] * bool(args.batch))
    if args.batch:
        cohort = replace(cohort, batch=cohort.clinical[args.batch])
    from hcsnip.report.request import Request
    from hcsnip.report.run import column_names

    describe, pqa = (column_names(cohort.clinical, each) for each in (args.describe, known_classes))
    return cohort, Request(args.covariates, describe, pqa, gene_sets, args.times, args.reference)
