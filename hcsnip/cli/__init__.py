"""The `hcsnip` command: options in, files out.

Each subcommand is a module with `add_arguments(parser)` and `run(args)`. It imports the heavy
libraries inside `run`, so that `--help` answers at once.
"""

import argparse
import atexit
import gc
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from importlib import import_module
from importlib.metadata import version

from hcsnip.cli.console import say
from hcsnip.support.errors import InputError

COMMANDS = {
    "demo": "find subtypes in a bundled breast cancer cohort",
    "fit": "go from a profile matrix and a clinical table to subtypes and a report",
    "predict": "assign new patients with a saved model",
    "validate": "judge a saved model in an external cohort",
    "adapt": "carry a saved model to another platform",
    "panel": "give a saved model's subtypes from a few features",
    "treat": "choose between two treatments by subtype",
    "power": "plan a study: the effect or cohort size that clustering needs",
    "pqa": "score how well known classes sit together in a tree's leaf order",
    "sparse": "cluster while selecting features",
    "markers": "assess subtype-versus-control markers",
}


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="hcsnip", description="Survival-guided subtypes from molecular profiles."
    )
    parser.add_argument("--version", action="version", version=f"hcsnip {version('hcsnip')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"hcsnip {name}: {summary}.")
        if name in argv[:1]:
            module = import_module(f"hcsnip.cli.{name}")
            module.add_arguments(command)
            command.add_argument(
                "--jobs", type=int, metavar="N", help="most cores to use (default: all)"
            )
            command.set_defaults(run=module.run)
    return parser.parse_args(argv)


def _cores(n_jobs: int | None) -> AbstractContextManager[None]:
    if n_jobs is None:
        return nullcontext()
    from hcsnip.support.parallel import core_limit

    return core_limit(n_jobs)


@contextmanager
def _rare_garbage_collection() -> Iterator[None]:
    """Importing and drawing make many lasting objects, and each collection would walk them all."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _head_start(command: str) -> AbstractContextManager[None]:
    if command not in ("demo", "fit", "treat"):
        return nullcontext()
    from hcsnip.cli.compile_ahead import compiling_ahead

    return compiling_ahead()


def main(argv: Sequence[str] | None = None) -> int:
    args = _parse(sys.argv[1:] if argv is None else argv)
    say_once = cache(say)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say_once(f"Warning: {message}")
            # After Ctrl-C, joblib advises programmers about the tasks that it dropped.
            warnings.filterwarnings("ignore", ".*adjusting the input task iterator")
            with _rare_garbage_collection(), _cores(args.jobs), _head_start(args.command):
                args.run(args)
    except (InputError, OSError, MemoryError) as error:
        say(f"hcsnip {args.command}: {str(error) or 'out of memory'}")
        return 1
    except KeyboardInterrupt:
        say("Interrupted; earlier results are untouched.")
        return 130
    return 0
