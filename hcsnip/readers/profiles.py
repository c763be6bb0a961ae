"""Profiles without a clinical table, whose orientation must be told from their own names."""

import re
import warnings
from collections.abc import Iterable
from functools import partial
from itertools import compress
from typing import Unpack

import numpy as np
import pandas as pd

from hcsnip.readers.cells import as_texts
from hcsnip.readers.identifiers import Names
from hcsnip.readers.layers import Layered, are_layered, is_layered, read_layers
from hcsnip.readers.layout import Row, simplified
from hcsnip.readers.matrix import Label, Matrix
from hcsnip.readers.measurements import flat_samples
from hcsnip.readers.options import MatrixOptions, takes
from hcsnip.readers.orientation import (
    ASK_ORIENTATION,
    axes,
    describe_axes,
    main_label,
    orient,
    stated_orientation,
)
from hcsnip.readers.sources import Readable, Source
from hcsnip.readers.unlisted import with_unmutated_genes
from hcsnip.support.errors import InputError, some

_SAMPLE = re.compile(r"(tcga|target|gtex)[-._]|(gsm|[sed]rr|sample|patient|subject|case)\W?_?\d")
_FEATURE = re.compile(
    r"ens[a-z]*[gtp]\d|(cg|ilmn_|mimat|nm_|a_\d\d_p)\d{4}|hsa[-._]|.*_at$"
    r"|(gene|probe|feature|protein)\W?_?\d"
)
_FEATURE_TITLE = re.compile(r"gene|probe|feature|hugo|symbol|protein|mirna|compositeelement|idref")
_SAMPLE_TITLE = re.compile(r"(patient|subject|case)s?(id)?$")  # Xena's "sample" heads features


@takes(MatrixOptions)
def read_profiles(
    source: Layered,
    *,
    features: Iterable[object] | None = None,
    samples: Iterable[object] | None = None,
    **options: Unpack[MatrixOptions],
) -> pd.DataFrame:
    """Read a whole profile matrix, with samples in rows and features in columns.

    Which way the matrix lies is decided by `orientation` or the format; then by `features` or
    `samples`; then by the look of the names; then by the shape, if one side has at least 1,000
    entries and five times as many as the other. Anything set aside is told in a warning.

    Parameters
    ----------
    source : path, DataFrame, AnnData, or a dict of them
        The matrix of measurements, or a MAF file. The latter becomes a matrix with 1 where a
        sample has a non-silent mutation in a gene, and 0 elsewhere. A dict gives omics layers,
        whose patients are matched by sample name or barcode; the result then has the columns
        (layer, feature), and `features` may be such pairs.
    features : iterable of str, optional
        Names of features expected in the matrix. They show which way it lies, and select nothing.
        Expected genes that a MAF file does not mention are added, as unmutated.
    samples : iterable of str, optional
        Names of samples expected in the matrix, used in the same way.
    **options

    Returns
    -------
    DataFrame of shape (n_samples, n_features)
        Floats, with NaN for missing values, indexed by the sample names as text. If it was
        made from a MAF file, its ``attrs["from_maf"]`` is True.

    Examples
    --------
    >>> import pandas as pd
    >>> from hcsnip.readers import read_profiles
    >>> raw = pd.DataFrame({"gene": ["TP53", "EGFR"], "A": [1.5, 2.0], "B": [0.5, 4.0]})
    >>> read_profiles(raw).loc["B"].to_dict()
    {'TP53': 0.5, 'EGFR': 4.0}
    """
    features = None if features is None else list(features)
    if is_layered(source) or are_layered(features):
        return read_layers(source, features, partial(read_profiles, samples=samples, **options))
    opened = Source(source, "the profiles", options)
    matrix = opened.matrix(opened.choice(options.get("sheet"), options.get("r_object")))
    in_rows = stated_orientation(matrix, options.get("orientation"))
    known, label = features if features is not None else samples, None
    names = [] if known is None else as_texts(known)
    if names and not (matrix.from_maf and features is not None):
        in_rows, label = _by_known_names(matrix, names, features is None, in_rows)
    elif in_rows is None:
        in_rows = _by_appearance(matrix, opened.kind == "memory")
    oriented = orient(matrix, in_rows, label, set(names))
    if oriented.from_maf:
        oriented = with_unmutated_genes(oriented, features or (), matrix.name)
    cautions, flat = [*oriented.cautions], flat_samples(oriented.values)
    if flat.any():
        left_out = some(compress(oriented.samples, flat))
        cautions.append(f"sample {left_out} left out, for having the same value in every feature")
    if cautions:
        warnings.warn(f"In {matrix.name}, {'; '.join(cautions)}.", stacklevel=3)
    return oriented.frame(np.flatnonzero(~flat), matrix.name)


def read_grid(source: Readable) -> pd.DataFrame:
    """A table of parameters as it lies. Unlike profiles, it may be symmetric or have flat rows."""
    matrix = Source(source, "the table", {}).any_matrix()
    label = main_label(matrix)
    return pd.DataFrame(matrix.values, label.cells if label else None, matrix.header)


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
