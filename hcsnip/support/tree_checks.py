"""Checks on distance matrices and linkage matrices that users supply."""

from typing import Any

import numpy as np
import pandas as pd

from hcsnip.support.checks import as_floats, named, names_of
from hcsnip.support.errors import InputError, some
from hcsnip.support.limits import check_sample_count
from hcsnip.support.types import Floats


def check_distances(dis: Any, name: str = "dis") -> tuple[Floats, pd.Index | None]:
    """A square or condensed matrix as a new, exactly symmetric square one, with its names."""
    names = names_of(dis.index) if isinstance(dis, pd.DataFrame) else None
    values = as_floats(dis, name)
    if values.ndim == 1:
        values = _from_condensed(values, name)
    if values.ndim != 2 or values.shape[0] != values.shape[1] or len(values) < 2:
        raise InputError(f"{name} must be square or condensed; got shape {values.shape}.")
    check_sample_count(len(values))
    both_named = names is not None and names_of(dis.columns) is not None
    if both_named and not dis.index.astype(str).equals(dis.columns.astype(str)):
        raise InputError(
            f"The rows of {name} ({some(dis.index, 3)}) and its columns ({some(dis.columns, 3)}) "
            "must name the same samples in the same order."
        )

    def refuse(bad: Any, first: int, problem: str) -> None:
        if bad.any():
            i, j = np.add(np.unravel_index(bad.argmax(), bad.shape), (first, 0))
            raise InputError(
                f"{name} {problem}: from {named([i], names)} to {named([j], names)} it is "
                f"{values[i, j]:g}, and back {values[j, i]:g}."
            )

    # In strips, which stay in the cache when transposed and leave Ctrl-C its turn.
    strips = {first: np.s_[first : first + 64] for first in range(0, len(values), 64)}
    for first, rows in strips.items():
        refuse(~np.isfinite(values[rows]), first, "must be finite")
    rounding, square = 1e-6 * max(values.max(), -values.min()), np.empty(values.shape)
    for first, rows in strips.items():
        there, back = values[rows], values[:, rows].copy().T
        refuse(there < -rounding, first, "must not be negative")
        refuse(np.abs(there - back) > rounding, first, "must be symmetric")
        on_diagonal = np.eye(len(there), len(values), first, bool) & (there > rounding)
        refuse(on_diagonal, first, "needs a zero diagonal (is it a similarity?)")
        square[rows] = np.maximum((there + back) / 2, 0)
    np.fill_diagonal(square, 0)
    return square, names


def _from_condensed(values: Floats, name: str) -> Floats:
    from scipy.spatial.distance import squareform

    n = round((1 + (1 + 8 * len(values)) ** 0.5) / 2)
    if n * (n - 1) // 2 != len(values):
        raise InputError(f"{name} has {len(values)} entries; a condensed matrix has n(n−1)/2.")
    check_sample_count(n)
    return squareform(values)


def check_linkage(hc: Any, name: str = "hc") -> Floats:
    """A SciPy linkage matrix as a new float array."""
    tree = np.array(as_floats(hc, name), order="C")
    if tree.ndim != 2 or tree.shape[1] != 4 or len(tree) == 0:
        raise InputError(f"{name} must be a linkage matrix of n − 1 rows × 4; got {tree.shape}.")
    n = len(tree) + 1

    def refuse(bad_rows: Any, problem: str) -> None:
        if bad_rows.any():
            row = bad_rows.argmax()
            raise InputError(
                f"{name} is not a valid linkage matrix: row {row}, {tree[row].tolist()}, {problem}."
            )

    refuse(~np.isfinite(tree).all(axis=1), "is not finite")
    refuse((tree < 0).any(axis=1), "is negative (R's merge matrix must be converted)")
    children = tree[:, :2].astype(np.int64)
    refuse((children != tree[:, :2]).any(axis=1), "names a node that is not a whole number")
    refuse(children.max(axis=1) >= n + np.arange(n - 1), "uses a node before it is formed")
    refuse((np.bincount(children.ravel())[children] > 1).any(axis=1), "shares a node that repeats")
    sizes = np.concatenate([np.ones(n), tree[:, 3]])
    refuse(sizes[children].sum(axis=1) != tree[:, 3], "miscounts its samples")
    return tree
