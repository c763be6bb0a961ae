"""The profiles that `sparse`, `markers` and `pqa` work on, chosen and prepared as in `fit`."""

import argparse
from typing import TYPE_CHECKING, Any

from hcsnip.cli.console import say
from hcsnip.cli.input_options import read_joined, read_matrix

if TYPE_CHECKING:
    import pandas as pd

    from hcsnip.readers import Joined

LOG: dict[str, bool | str] = {"auto": "auto", "true": True, "false": False}


def add_log_option(parser: Any) -> None:
    parser.add_argument(
        "--log", type=str.lower, choices=LOG, help="take logarithms (default: auto)"
    )


def add_preparation_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("preparing PROFILES")
    add_log_option(group)
    group.add_argument(
        "--all-samples",
        action="store_true",
        help="keep normal tissue, and every sample of a patient",
    )


def load_samples(args: argparse.Namespace, classes: str | None) -> "Joined":
    """One tumour for each patient and class, and tell who was left out."""
    import pandas as pd

    from hcsnip.readers import Joined
    from hcsnip.readers.tumours import one_tumour_each

    if classes or args.clinical or args.where or args.samples or args.patient:
        # Given the patients, the join would leave out the normal samples that serve as controls.
        joined = read_joined(args, [classes] if classes else [], patient=None)
    else:
        X = read_matrix(args)
        joined = Joined(X, pd.DataFrame(index=X.index), pd.DataFrame(columns=["sample", "reason"]))
    if not args.all_samples:
        joined = one_tumour_each(joined, classes, args.patient)
    say(f"Read {joined.summary()}")
    return joined


def prepared(args: argparse.Namespace, X: "pd.DataFrame") -> "pd.DataFrame":
    """The features and the logarithms that `fit` would use, and tell what was done."""
    from hcsnip.learning.preparation import unscaled_values

    X, notes = unscaled_values(X, LOG[args.log or "auto"])
    for note in notes:
        say(f"  {note}")
    return X
