"""`hcsnip power`: the effect or the number of patients that a study needs."""

import argparse
from typing import TYPE_CHECKING, Any

from hcsnip.cli.console import say
from hcsnip.cli.results import add_result_options, publish
from hcsnip.support.errors import InputError

if TYPE_CHECKING:
    from hcsnip.power import Design

_METHODS = ("kmeans", "kmedoids", "ward", "average", "complete", "single")
# Each question's options that have the same name in Python, where their defaults stand.
_OPTIONS = {
    "effect": ("method", "target"),
    "size": ("method", "target"),
    "k": ("method",),
    "survival": ("hazard_ratios", "censoring", "alpha", "target"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "question",
        nargs="?",
        default="effect",
        choices=tuple(_OPTIONS),
        help="the effect (default) or the cohort size that clustering needs, the effect that "
        "finding k needs, or the patients that the survival test needs",
    )
    add("--effect", type=float, nargs="+", metavar="SD", help="one for size and survival")
    add("--samples", type=int, nargs="+", metavar="N", help="one for effect and k (default: 100)")
    add("--method", choices=_METHODS, help="default: kmeans")
    add("--target", type=float, metavar="SHARE", help="of error (0.05), or of power (0.8)")
    add("--repeats", type=int, metavar="N", help="cohorts per point (12, or 100 for survival)")
    add_result_options(parser)
    add = parser.add_argument_group("the cohort").add_argument
    add("--features", type=int, metavar="P", help="default: 1129")
    add("--clusters", type=int, metavar="K", help="default: one per hazard ratio, or else 5")
    add("--markers", type=int, metavar="M", help="features in a signature (default: 40)")
    add("--signature", choices=("disjoint", "overlapping"), help="default: disjoint")
    add("--means", metavar="FILE", help="subtypes × features, in place of signatures")
    add("--sizes", type=float, nargs="+", metavar="N", help="of the subtypes (default: equal)")
    add("--correlation", metavar="block|ar1|FILE", help="or a matrix (default: block)")
    add("--r", type=float, help="its strength (default: 0.45)")
    add("--block-size", type=int, metavar="G", help="default: 5")
    add = parser.add_argument_group("survival").add_argument
    add("--hazard-ratios", type=float, nargs="+", metavar="HR", help="one per subtype")
    add("--censoring", type=float, metavar="SHARE", help="default: 0.3")
    add("--alpha", type=float, help="the level of the test (default: 0.05)")


def run(args: argparse.Namespace) -> None:
    by_size = args.question in ("size", "survival")
    _check_options(args, by_size)
    from hcsnip import power

    design = _design(args, None if by_size or args.samples is None else args.samples[0])
    options = {name: getattr(args, name) for name in _OPTIONS[args.question]}
    options = _given(**options, n_repeats=args.repeats, random_state=args.seed)
    say(design.describe() if by_size else repr(design))
    result: Any
    if by_size:
        analyse: Any = power.sample_size if args.question == "size" else power.survival_power
        result = analyse(design, args.effect[0], n_samples=args.samples, **options)
    else:
        analyse = power.error_curve if args.question == "effect" else power.count_curve
        result = analyse(design, args.effect, **options)
    if args.question == "k":
        table = result.mean.join(result.correct, rsuffix="_correct")
    else:
        table = result.table
        say(repr(result))
    publish(args, {"power": table.reset_index()}, {"power": result.plot})


def _check_options(args: argparse.Namespace, by_size: bool) -> None:
    question = f"`power {args.question}`"
    for name in sorted(set().union(*_OPTIONS.values()) - set(_OPTIONS[args.question])):
        if getattr(args, name) is not None:
            raise InputError(f"{question} does not take --{name.replace('_', '-')}.")
    if by_size and len(args.effect or ()) != 1:
        raise InputError(f"{question} needs one --effect, in standard deviations.")
    if not by_size and len(args.samples or ()) > 1:
        raise InputError(f"{question} takes one --samples; `power size` compares several.")
    if args.question == "survival" and args.hazard_ratios is None:
        raise InputError(f"{question} needs --hazard-ratios, one per subtype.")


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _design(args: argparse.Namespace, n_samples: int | None) -> "Design":
    from hcsnip.power import Design

    is_named = args.correlation in (None, "block", "ar1")
    n_ratios = args.hazard_ratios and len(args.hazard_ratios)
    settings = _given(
        n_features=args.features,
        n_clusters=n_ratios if args.clusters is None else args.clusters,
        n_markers=args.markers,
        signature=args.signature,
        correlation=args.correlation if is_named else _matrix(args.correlation),
        r=args.r,
        block_size=args.block_size,
        means=args.means and _matrix(args.means),
        sizes=args.sizes,
    )
    return Design(n_samples, **settings)


def _matrix(path: str) -> Any:
    from hcsnip.readers.profiles import read_grid

    return read_grid(path)
