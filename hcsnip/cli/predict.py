"""`hcsnip predict`: assign new patients with a saved model."""

import argparse
import warnings
from typing import TYPE_CHECKING, Any

from hcsnip.cli.console import say
from hcsnip.cli.input_options import (
    add_file_options,
    add_profile_arguments,
    load_joined,
    load_profiles,
)
from hcsnip.support.errors import InputError, some

if TYPE_CHECKING:
    import pandas as pd


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="model.json from `hcsnip fit` or `hcsnip treat`")
    add_profile_arguments(parser, "the new patients' measurements")
    add_recenter(parser)
    add(
        "--covariates",
        dest="clinical",
        metavar="TABLE",
        help="for a model fitted with --covariates: a table that has those columns",
    )
    add_file_options(parser, joined=True)


def add_recenter(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--recenter",
        action="store_true",
        help="the new patients are a cohort from another platform: match it to the training data",
    )


def run(args: argparse.Namespace) -> None:
    from hcsnip.estimators.model_file import load_model
    from hcsnip.estimators.treatment import TreatmentSelector
    from hcsnip.support.writing import spreadsheet_csv

    model = load_model(args.model)
    X, covariates = _read(args, model)
    warn_of_normals(X)
    if isinstance(model, TreatmentSelector):
        table = model.recommend(X, recenter=args.recenter)
        say("Follow these only if the model's report shows a cross-validated gain above 0.")
    else:
        table = model.margins(X, covariates=covariates, recenter=args.recenter)
    print(spreadsheet_csv(table.reset_index(names="sample")), end="")


def _read(args: argparse.Namespace, model: Any) -> "tuple[pd.DataFrame, pd.DataFrame | None]":
    needed = model.covariate_names_
    if not needed:
        if args.clinical is not None:
            raise InputError("The model was fitted without covariates; leave out --covariates.")
        return load_profiles(args, features=getattr(model, "feature_names_in_", None)), None
    if args.clinical is None:
        raise InputError(
            f"The model is adjusted for {some(needed)}. Give a table with the new "
            "patients' values: --covariates TABLE."
        )
    joined = load_joined(args, needed)
    return joined.X, joined.clinical[needed]


def warn_of_normals(X: "pd.DataFrame") -> None:
    from hcsnip.readers.identifiers import parse_barcode

    if normals := [name for name in X.index if (c := parse_barcode(name)) and not c.is_tumour]:
        warnings.warn(
            f"By their barcodes, {some(normals, 3)} are not tumours, so their rows mean nothing.",
            stacklevel=2,
        )
