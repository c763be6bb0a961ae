"""`hcsnip sparse`: cluster while selecting features, or evaluate that against known classes."""

import argparse
from functools import partial
from typing import TYPE_CHECKING, Any

from hcsnip.cli.console import say
from hcsnip.cli.input_options import add_join_arguments
from hcsnip.cli.prepared_profiles import add_preparation_options, load_samples, prepared
from hcsnip.cli.results import Figures, Tables, add_result_options, publish
from hcsnip.support.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--clusters", type=int, metavar="K", help="default: 2, or the classes in --evaluate")
    add("--s", type=float, nargs="+", help="bound on the weights' sum, or several to tune over")
    add("--rule", choices=("one-sd", "max"), help="which gap picks s (default: one-sd)")
    add("--metabolites", action="store_true", help="first fill gaps, take log2 and z-score")
    add_result_options(parser)
    add = parser.add_argument_group("a sparse tree in place of k-means").add_argument
    add("--tree", choices=("average", "complete", "single", "ward"), help="its linkage")
    add("--absolute", action="store_true", help="absolute differences in place of squared ones")
    add = parser.add_argument_group("held-out evaluation of k-means").add_argument
    add("--evaluate", metavar="COLUMN", help="the column of TABLE that holds the known classes")
    add("--supervised", action="store_true", help="pick s by training accuracy")
    add("--positive", metavar="CLASS", help="the class to which sensitivity refers")
    add_preparation_options(parser)
    add_join_arguments(parser)


def run(args: argparse.Namespace) -> None:
    _refuse_idle_options(args)
    from hcsnip import prepare_metabolites

    joined = load_samples(args, args.evaluate)
    X = prepare_metabolites(joined.X) if args.metabolites else prepared(args, joined.X)
    # A tree compares each pair on the features that both have, but k-means needs them all.
    if not args.tree and (n_gaps := X.isna().to_numpy().sum()):
        X = X.where(X.notna(), X.mean(), axis=1)
        say(f"  {n_gaps:,} missing values were filled with their feature's mean.")
    tables, figures = (
        _evaluate(args, X, joined.clinical[args.evaluate]) if args.evaluate else _cluster(args, X)
    )
    publish(args, {name: table.reset_index() for name, table in tables.items()}, figures)


def _refuse_idle_options(args: argparse.Namespace) -> None:
    if args.evaluate and (args.tree or args.rule):
        raise InputError("--evaluate takes neither --tree nor --rule.")
    if not args.evaluate and (args.supervised or args.positive):
        raise InputError("--supervised and --positive need --evaluate COLUMN.")
    if args.clinical and not (args.evaluate or args.where or args.patient or args.samples):
        raise InputError("TABLE would need --evaluate COLUMN, --where or --patient to be of use.")
    if args.metabolites and args.log:
        raise InputError("--metabolites takes logarithms itself; leave out --log.")
    if args.absolute and not args.tree:
        raise InputError("--absolute needs --tree.")


def _cluster(args: argparse.Namespace, X: "pd.DataFrame") -> tuple[Tables, Figures]:
    import pandas as pd

    from hcsnip import SparseKMeans, plots, sparse_linkage

    k = 2 if args.clusters is None else args.clusters
    options: dict[str, Any] = {"rule": args.rule or "one-sd", "random_state": args.seed}
    figures: Figures = {}
    if args.tree:
        differences = "absolute" if args.absolute else "squared"
        tree = sparse_linkage(X, args.s or "gap", args.tree, differences, **options)
        labels, weights, path, s = tree.cut(k), tree.selected(), tree.path, tree.s
        figures["tree"] = lambda: plots.snipped_tree(tree.hc, labels, X.loc[:, tree.weights > 0])
    else:
        model = SparseKMeans(k, args.s, **options).fit(X)
        labels, weights, path, s = model.labels_, model.selected(), model.path_, model.s_
    say(f"{k} clusters on {len(weights):,} of {X.shape[1]:,} features (s = {s:.3g})")
    figures["weights"] = lambda: plots.feature_weights(weights)
    if len(path.table) > 1:
        figures["path"] = path.plot
    clusters = pd.DataFrame({"cluster": labels}, X.index.rename("sample"))
    return {"clusters": clusters, "weights": weights.to_frame(), "path": path.table}, figures


def _evaluate(
    args: argparse.Namespace, X: "pd.DataFrame", classes: "pd.Series"
) -> tuple[Tables, Figures]:
    from hcsnip import evaluate_sparse_kmeans, plots
    from hcsnip.readers.cells import as_text

    result = evaluate_sparse_kmeans(
        X,
        classes.map(as_text),
        args.clusters,
        args.s,
        choose="accuracy" if args.supervised else "gap",
        positive=args.positive,
        random_state=args.seed,
    )
    say(repr(result).splitlines()[-1])
    summary = result.summary.rename_axis("measure")
    tables = {"evaluation": summary, "splits": result.splits, "ranking": result.ranking}
    return tables, {"ranking": partial(plots.feature_weights, result.ranking["mean_weight"])}
