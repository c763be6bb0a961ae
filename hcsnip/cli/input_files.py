"""Which of the files on a command line are layers, studies and clinical tables."""

import argparse
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from hcsnip.support.errors import InputError


def _named(text: str) -> tuple[str | None, str]:
    """NAME=FILE as its two parts. A file whose own name has an equals sign is just a file."""
    found = re.fullmatch(r"([^=/\\]+)=(.+)", text)
    if not found or os.path.exists(text):
        return None, text
    return found[1].strip(), found[2]


def layer_files(profiles: Sequence[str | None], layers: Sequence[str] | None) -> Any:
    """One path; or a path for each layer, if there are several or any has a name."""
    from hcsnip.readers.layers import UNNAMED_LAYER, check_layer_names

    for text in layers or ():
        if _named(text)[0] is None:
            raise InputError(f"--layer takes NAME=FILE, such as mirna=mirna.tsv; got {text!r}.")
    files = [_named(text) for text in [*profiles, *(layers or ())] if text is not None]
    if not files:
        raise InputError("Give the file of PROFILES, or each layer's with --layer NAME=FILE.")
    if len(files) == 1 and files[0][0] is None:
        return files[0][1]
    check_layer_names(name or UNNAMED_LAYER for name, _ in files)
    return {name or UNNAMED_LAYER: path for name, path in files}


def input_files(args: argparse.Namespace) -> tuple[Any, Any, list[str | None] | None]:
    """The profiles, the clinical tables and the studies' names, as `read_cohort` takes them."""
    profiles, clinical = args.profiles, args.clinical
    if clinical is None and (args.layer or any(len(files) == 1 for files in args.study or ())):
        profiles, clinical = None, profiles  # the options give the profiles
    if not args.study:
        return layer_files([profiles], args.layer), clinical, None
    if args.layer:
        raise InputError(
            "With --study, give each study's layers in place of its PROFILES, as in "
            "--study NAME=mrna=a.tsv,mirna=b.tsv CLINICAL."
        )
    studies = [[profiles, clinical]] * (profiles is not None) + args.study
    names, matrices = zip(*(_study(files[0]) for files in studies), strict=True)
    tables = [files[1:] or [clinical] for files in studies]
    return list(matrices), tables, list(names)


def _study(text: str) -> tuple[str | None, Any]:
    """[NAME=]FILE, or NAME=LAYER=FILE,LAYER=FILE."""
    name, rest = _named(text)
    if _named(rest)[0] is None:
        return name, rest
    return name, layer_files([], re.split(r",(?=[^,=/\\]+=)", rest))


def file_names(args: argparse.Namespace) -> list[str]:
    """The name of each file that the cohort is read from."""

    def paths(given: Any) -> Iterator[str]:
        if isinstance(given, str):
            yield given
        elif given is not None:
            for part in given.values() if isinstance(given, dict) else given:
                yield from paths(part)

    files = dict.fromkeys(paths([*input_files(args)[:2], args.samples]))
    return [Path(path).name for path in files]
