"""Profiles without a clinical table, whose orientation must be told from their own names."""

import re
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from hcsnip.readers.cells import as_texts
from hcsnip.readers.identifiers import Names
from hcsnip.readers.layout import Row, simplified
from hcsnip.readers.matrix import Label, Matrix
from hcsnip.readers.orientation import (
    ASK_ORIENTATION,
    axes,
    describe_axes,
    main_label,
    orient,
    stated_orientation,
)
from hcsnip.readers.sources import Source
from hcsnip.support.errors import InputError, some

_SAMPLE = re.compile(r"(tcga|target|gtex)[-._]|(gsm|[sed]rr|sample|patient|subject|case)\W?_?\d")
_FEATURE = re.compile(
    r"ens[a-z]*[gtp]\d|(cg|ilmn_|mimat|nm_|a_\d\d_p)\d{4}|hsa[-._]|.*_at$"
    r"|(gene|probe|feature|protein)\W?_?\d"
)
_FEATURE_TITLE = re.compile(r"gene|probe|feature|hugo|symbol|protein|mirna|compositeelement|idref")
_SAMPLE_TITLE = re.compile(r"(patient|subject|case)s?(id)?$")  # Xena's "sample" heads features


def read_profiles(
    source: Any,
    *,
    features: Iterable[Any] | None = None,
    samples: Iterable[Any] | None = None,
    orientation: str | None = None,
    sheet: str | None = None,
    r_object: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Read a whole profile matrix as a samples × features DataFrame of floats.

    `features` or `samples` are names expected in it. They show which way the matrix lies, and
    select nothing. Without them, `orientation` or the format decides; then the look of the names;
    then the shape, if one side has at least 1,000 entries and five times as many as the other.
    Anything set aside is told in a warning. The other options are those of `read_cohort`.
    """
    opened = Source(source, "the profiles", encoding, decimal)
    matrix = opened.matrix(opened.choice(sheet, r_object))
    in_rows = stated_orientation(matrix, orientation)
    known, label = features if features is not None else samples, None
    names = [] if known is None else as_texts(known)
    if names:
        in_rows, label = _by_known_names(matrix, names, features is None, in_rows)
    elif in_rows is None:
        in_rows = _by_appearance(matrix, opened.kind == "memory")
    oriented = orient(matrix, in_rows, label, set(names))
    if oriented.cautions:
        warnings.warn(f"In {matrix.name}, {'; '.join(oriented.cautions)}.", stacklevel=2)
    return oriented.frame(np.arange(len(oriented.samples)), matrix.name)


def _by_known_names(
    matrix: Matrix, names: Row, are_samples: bool, in_rows: bool | None
) -> tuple[bool, Label | None]:
    known = Names(names)
    options = axes(matrix, None if in_rows is None else in_rows == are_samples)
    counts = [len(Names(cells).match(known)) for _, cells in options]
    if not any(counts):
        kind = "samples" if are_samples else "features"
        raise InputError(
            f"None of the expected {kind}, {some(names, 3)}, was found. {describe_axes(matrix)}."
        )
    label = options[int(np.argmax(counts))][0]
    rivals = [n for (side, _), n in zip(options, counts, strict=True) if bool(side) != bool(label)]
    if 2 * max(rivals, default=0) >= max(counts):
        raise InputError(f"{describe_axes(matrix)}: both fit the expected names. {ASK_ORIENTATION}")
    return (label is not None) == are_samples, label


def _by_appearance(matrix: Matrix, in_memory: bool) -> bool:
    def votes(names: Row) -> int:
        first = [name.lower() for name in names[:200]]
        mostly = [
            2 * sum(bool(p.match(n)) for n in first) > len(first) for p in (_SAMPLE, _FEATURE)
        ]
        return mostly[0] - mostly[1]

    label = main_label(matrix)
    title = simplified(label.title) if label else ""
    n_rows, n_columns = matrix.values.shape
    if lead := votes(label.cells if label else []) - votes(matrix.header):
        return lead > 0
    if _FEATURE_TITLE.match(title) or _SAMPLE_TITLE.match(title):
        return not _FEATURE_TITLE.match(title)
    if in_memory:
        return True
    if max(n_rows, n_columns) >= max(1000, 5 * min(n_rows, n_columns)):
        return n_rows < n_columns
    raise InputError(
        f"{describe_axes(matrix)} ({n_rows:,} rows, {n_columns:,} columns), which does not show "
        f"where the samples are. {ASK_ORIENTATION}"
    )
