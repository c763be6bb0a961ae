"""`hcsnip adapt`: carry a saved model to another platform."""

import argparse
from pathlib import Path
from typing import Any

from hcsnip.cli.console import say
from hcsnip.cli.input_options import add_file_options
from hcsnip.cli.predict import add_model_arguments, load_new_profiles
from hcsnip.support.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser, "ten or more tumours measured on the other platform")
    add_new_model(parser)


def add_new_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", required=True, metavar="MODEL", help="the model file to write")
    add_file_options(parser)


def check_new_model(args: argparse.Namespace) -> None:
    """Refuse a path that cannot be written, or that holds an input."""
    out = Path(args.out)
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"--out must name a file in a folder that exists; got {args.out}.")
    named = [args.model, args.profiles or "", *(args.layer or ())]
    inputs = {Path(path).resolve() for text in named for path in (text, text.partition("=")[2])}
    if out.resolve() in inputs:
        raise InputError(f"--out would overwrite the input {args.out}. Choose another name.")


def save_new_model(args: argparse.Namespace, model: Any, earlier: Any) -> None:
    model.save(args.out)
    for note in model.notes_:
        if note not in earlier.notes_:
            say(note)
    say(
        f"Wrote {args.out}. Expected agreement with the full model: about "
        f"{model.expected_agreement_:.0%} of new patients get the same subtype."
    )


def run(args: argparse.Namespace) -> None:
    from hcsnip.estimators.model_file import load_model

    check_new_model(args)
    model = load_model(args.model)
    save_new_model(args, model.adapt(load_new_profiles(args, model)), model)
