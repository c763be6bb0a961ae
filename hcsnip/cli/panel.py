"""`hcsnip panel`: the same subtypes from a few features."""

import argparse

from hcsnip.cli.adapt import add_new_model, check_new_model, save_new_model
from hcsnip.cli.console import say
from hcsnip.cli.predict import add_model_arguments, load_new_profiles


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser, "the training profiles, or others from the same platform")
    parser.add_argument(
        "--size", type=int, default=50, metavar="N", help="features to keep (default: 50)"
    )
    add_new_model(parser)


def run(args: argparse.Namespace) -> None:
    from hcsnip.estimators.model_file import load_model
    from hcsnip.support.checks import check_count
    from hcsnip.support.writing import spreadsheet_csv

    check_new_model(args)
    size, model = check_count(args.size, "--size"), load_model(args.model)
    small = model.panel(load_new_profiles(args, model), size)
    say("Cross-validated agreement with the full model, by size:")
    say(small.agreement_by_size_.to_string(index=False, float_format="%.2f"))
    save_new_model(args, small, model)
    features = small.features_.set_names(["layer", "feature"] if small.layers_ else "feature")
    print(spreadsheet_csv(features.to_frame(index=False)), end="")
