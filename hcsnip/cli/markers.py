"""`hcsnip markers`: assess subtype-versus-control classifiers."""

import argparse
from typing import Any

from hcsnip.cli.console import say
from hcsnip.cli.input_options import add_join_arguments, load_table
from hcsnip.cli.prepared_profiles import add_preparation_options, load_samples, prepared
from hcsnip.cli.results import add_result_options, publish
from hcsnip.support.errors import InputError, some


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--column", metavar="COLUMN", help="says who is a control, and a case or its subtype")
    add("--control", default="0", metavar="VALUE", help="the controls' label (default: 0)")
    add("--subtypes", type=int, metavar="K", help="subtypes to find inside each fold (default: 2)")
    add(
        "--classifier",
        choices=("boosting", "logistic"),
        help="boosted trees (default), or logistic regression with balanced classes",
    )
    add("--folds", type=int, default=5, metavar="N", help="default: %(default)s")
    add("--calls", metavar="FILE", help="in place of PROFILES: a table of held-out 0/1 calls")
    add("--single", metavar="COLUMN", help="with --calls: those of a classifier without subtypes")
    add("--counts", metavar="FILE", help="in place of PROFILES: a table of counts by subtype")
    add_result_options(parser)
    add_preparation_options(parser)
    add_join_arguments(parser, optional=True)


def run(args: argparse.Namespace) -> None:
    if [args.profiles, args.calls, args.counts].count(None) != 2:
        raise InputError("Give one of PROFILES, --calls FILE and --counts FILE.")
    if args.counts is None and args.column is None:
        raise InputError("Name the column that tells cases from controls with --column.")
    if args.single is not None and args.calls is None:
        raise InputError("--single goes with --calls.")
    from hcsnip.companions.markers import evaluate_markers

    result = evaluate_markers(
        **_read(args),
        n_subtypes=args.subtypes,
        classifier=_logistic() if args.classifier == "logistic" else None,
        cv=args.folds,
        random_state=args.seed,
    )
    say(repr(result))
    publish(args, {"markers": result.summary().reset_index()}, {"markers": result.plot})


def _read(args: argparse.Namespace) -> dict[str, Any]:
    from hcsnip.readers import pick_column
    from hcsnip.readers.cells import as_text

    if args.counts is not None:
        return {"counts": load_table(args, args.counts)}
    if args.calls is None:
        joined = load_samples(args, args.column)
        y, inputs = joined.clinical[args.column], {"X": prepared(args, joined.X)}
    else:
        table = load_table(args, args.calls)
        y = pick_column(table, args.column)
        single = None if args.single is None else pick_column(table, args.single)
        calls = table.drop(columns=[column.name for column in (y, single) if column is not None])
        say(f"Calls are in the columns {some(calls.columns, 12)}; --id sets identifiers aside.")
        inputs = {"calls": calls, "single_calls": single}
    control = next((label for label in y.unique() if as_text(label) == args.control), args.control)
    return {**inputs, "y": y, "control": control}


def _logistic() -> Any:
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return make_pipeline(
        StandardScaler(), LogisticRegression(class_weight="balanced", max_iter=1000)
    )
