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
    add_model_arguments(parser, "the new patients' measurements")
    add_recenter(parser)
    parser.add_argument(
        "--covariates",
        dest="clinical",
        metavar="TABLE",
        help="a table with the model's covariates, which are checked but change no subtype",
    )
    add_file_options(parser, joined=True)


def add_model_file(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", help="model.json from `hcsnip fit`, `treat`, `adapt` or `panel`"
    )


def add_model_arguments(parser: argparse.ArgumentParser, profiles: str) -> None:
    add_model_file(parser)
    add_profile_arguments(parser, profiles)


def add_recenter(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--recenter",
        action="store_true",
        help="the new patients are a cohort from another platform: adapt the model to it first",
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
        say("Follow advice by subtype only if the model's report shows a gain above 0.")
    else:
        table = model.margins(X, covariates=covariates, recenter=args.recenter)
    print(spreadsheet_csv(table.reset_index(names="sample")), end="")


def load_new_profiles(args: argparse.Namespace, model: Any) -> "pd.DataFrame":
    return load_profiles(args, features=getattr(model, "feature_names_in_", None))


def _read(args: argparse.Namespace, model: Any) -> "tuple[pd.DataFrame, pd.DataFrame | None]":
    from hcsnip.model.model import Model

    names = model.covariate_names_
    if args.clinical is None:
        if names and not isinstance(model.model_, Model):
            raise InputError(
                f"This model of an earlier release is adjusted for {some(names)}. Give a table "
                "with the new patients' values: --covariates TABLE."
            )
        return load_new_profiles(args, model), None
    if not names:
        raise InputError("The model was fitted without covariates; leave out --covariates.")
    joined = load_joined(args, names, features=getattr(model, "feature_names_in_", None))
    return joined.X, joined.clinical[names]


def warn_of_normals(X: "pd.DataFrame") -> None:
    from hcsnip.readers.identifiers import parse_barcode

    if normals := [name for name in X.index if (c := parse_barcode(name)) and not c.is_tumour]:
        warnings.warn(
            f"By their barcodes, {some(normals, 3)} are not tumours, so their rows mean nothing.",
            stacklevel=2,
        )
