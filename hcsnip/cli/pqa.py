"""`hcsnip pqa`: score known classes along a tree's leaves."""

import argparse
from typing import Any

from hcsnip.cli.console import say
from hcsnip.cli.input_options import add_join_arguments, load_table
from hcsnip.cli.prepared_profiles import add_preparation_options, load_samples, prepared
from hcsnip.cli.results import add_result_options, publish
from hcsnip.support.errors import InputError

_MOST_MISSING_PERCENT = 30
_FIELDS = ("rho", "rho_perfect", "score", "z", "pvalue", "noise")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--column", required=True, metavar="COLUMN", help="classes known apart from the tree")
    add("--ordered", metavar="FILE", help="in place of PROFILES: a table already in leaf order")
    add("--metric", default="cor", help="distance between samples (default: %(default)s)")
    add("--linkage", default="ward.D", help="R's name for the linkage (default: %(default)s)")
    add("--permutations", type=int, default=1000, metavar="N", help="default: %(default)s")
    add_result_options(parser)
    add_preparation_options(parser)
    add_join_arguments(parser, optional=True)


def run(args: argparse.Namespace) -> None:
    if (args.profiles is None) == (args.ordered is None):
        raise InputError("Give either PROFILES and a table of classes, or --ordered FILE.")
    import pandas as pd

    from hcsnip.companions.pqa import pqa
    from hcsnip.readers import pick_column

    if args.ordered is None:
        joined = load_samples(args, args.column)
        labels = joined.clinical[args.column]
        tree = _tree(prepared(args, joined.X), args.metric, args.linkage)
    else:
        labels, tree = pick_column(load_table(args, args.ordered), args.column), None
    result = pqa(labels, tree, n_permutations=args.permutations, random_state=args.seed)
    say(repr(result))
    row = {"column": args.column, "n_samples": len(labels), "n_classes": len(result.classes)}
    row |= {field: getattr(result, field) for field in _FIELDS}
    publish(args, {"pqa": pd.DataFrame([row])}, {"pqa": result.plot})


def _tree(X: Any, metric: str, linkage: str) -> Any:
    """The tree that `HCsnipper` would build."""
    from hcsnip.kernels.distances import METRICS
    from hcsnip.kernels.linkage import LINKAGES, build_tree
    from hcsnip.rstyle.inputs import completed, sample_distances
    from hcsnip.support.checks import check_choice, check_profiles

    check_choice(metric, "--metric", METRICS)
    check_choice(linkage, "--linkage", LINKAGES)
    (profiles,) = completed(check_profiles(X), _MOST_MISSING_PERCENT)
    return build_tree(sample_distances(profiles, metric), linkage)
