"""Candidate sets as users hold them: a lazy 2-D array of labels, or any plain label matrix."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from hcsnip.kernels.candidates import Candidates, candidate_labels, candidates_from_labels
from hcsnip.kernels.tree import samples_under
from hcsnip.method.subtyping import too_many
from hcsnip.support.checks import Profiles, named
from hcsnip.support.errors import InputError
from hcsnip.support.limits import MAX_CANDIDATES, MAX_LISTED_LABELS
from hcsnip.support.types import Ints

if TYPE_CHECKING:
    from hcsnip.rstyle.snip import Snips


class Partitions(np.lib.mixins.NDArrayOperatorsMixin):
    """A read-only array of cluster labels, with a row for each candidate partition.

    Labels count from 1. Rows are made when they are asked for, so millions of candidates take
    little memory. Index it like a NumPy array, or pass it whole to `measure`, `surv_measure` and
    `perm_test`.

    Attributes
    ----------
    shape : tuple of int
        The numbers of candidates and of samples.
    """

    ndim = 2
    dtype = np.dtype(np.int64)

    def __init__(self, candidates: Candidates, source: "Snips", minclus: int) -> None:
        self.candidates, self.source, self.minclus = candidates, source, minclus
        self.shape = (candidates.n_candidates, candidates.n_samples)

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"Partitions({len(self):,} candidates × {self.shape[1]:,} samples)"

    def __iter__(self) -> Iterator[Ints]:
        for first in range(0, len(self), 256):
            yield from self[first : first + 256]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Ints:
        return np.asarray(self[:], dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        if any(isinstance(target, Partitions) for target in options.get("out", ())):
            raise TypeError("Partitions are read-only")
        arrays = (np.asarray(x) if isinstance(x, Partitions) else x for x in inputs)
        return getattr(ufunc, method)(*arrays, **options)

    def __getattr__(self, name: str) -> Any:
        if name not in ("T", "astype", "copy", "max", "min", "tolist"):
            raise AttributeError(name)
        return getattr(np.asarray(self), name)

    def __getitem__(self, key: Any) -> Any:
        rows, *columns = key if isinstance(key, tuple) else (key,)
        if len(columns) == 1 and isinstance(columns[0], slice) and columns[0] == slice(None):
            columns = []
        if isinstance(rows, slice) or rows is Ellipsis:
            span = range(len(self))[slice(None) if rows is Ellipsis else rows]
            self._check_listable(len(span))
            return self._listed(np.arange(span.start, span.stop, span.step))[:, *columns]
        rows = self._positions(np.asarray(rows))
        admissible = self.source.admissible
        might_be_id = not columns and self is not admissible and rows.shape == (len(admissible),)
        if might_be_id and np.array_equal(rows, self.source.id):
            return admissible
        self._check_listable(rows.size)
        return self._listed(rows.ravel())[np.arange(rows.size).reshape(rows.shape), *columns]

    def _positions(self, rows: Any) -> Ints:
        if rows.dtype == bool and rows.shape == (len(self),):
            return np.flatnonzero(rows)
        if rows.size and (
            rows.dtype.kind not in "iu" or not -len(self) <= rows.min() <= rows.max() < len(self)
        ):
            raise IndexError(f"{rows} does not index {len(self):,} candidates")
        return rows.astype(np.int64) % max(len(self), 1)

    def _check_listable(self, n_rows: int) -> None:
        if n_rows * self.shape[1] > MAX_LISTED_LABELS:
            raise InputError(
                f"{n_rows:,} candidates × {self.shape[1]:,} samples are too many labels to list "
                f"(the limit is {MAX_LISTED_LABELS:,}). Pass the object itself, or take fewer rows."
            )

    def _listed(self, rows: Ints) -> Ints:
        labels = candidate_labels(self.candidates, rows)
        labels += 1
        return labels


class CheckedPartitions(NamedTuple):
    candidates: Candidates
    samples: pd.Index | None
    source: "Snips | None"
    is_single: bool

    @property
    def profiles(self) -> Profiles | None:
        return None if self.source is None else self.source.profiles


def why_none_admissible(snips: "Snips") -> str:
    outliers = min((samples_under(snips.hc, int(node)) for node in snips.hc[-1, :2]), key=len)
    return (
        f"No candidate is admissible: one root branch has only {len(outliers)} of "
        f"{len(snips.hc) + 1} samples ({named(outliers, snips.samples)}), fewer than minclus = "
        f"{snips.minclus}. Lower minclus, leave those samples out, or use link_method='ward'."
    )


def check_partitions(parti: Any, name: str) -> CheckedPartitions:
    """One partition, a label matrix, a lazy array, or `HCsnipper`'s result (its admissible set)."""
    parti = getattr(parti, "admissible", parti)
    if isinstance(parti, Partitions):
        source = parti.source
        if len(parti) == 0:
            raise InputError(why_none_admissible(source))
        if len(parti) > MAX_CANDIDATES:
            raise too_many(source.hc, parti.minclus, source.candidates)
        return CheckedPartitions(parti.candidates, source.samples, source, False)

    try:
        labels = np.asarray(parti)
    except ValueError:
        raise InputError(f"The rows of {name} differ in length.") from None
    if labels.ndim not in (1, 2) or labels.size == 0:
        raise InputError(f"{name} must hold one partition per row; got shape {labels.shape}.")
    codes = pd.factorize(labels.ravel())[0].reshape(-1, labels.shape[-1])
    if (codes < 0).any():
        row, sample = np.argwhere(codes < 0)[0]
        raise InputError(f"{name} has no label for sample {sample} in row {row}.")
    samples = parti.axes[-1] if isinstance(parti, pd.Series | pd.DataFrame) else None
    return CheckedPartitions(candidates_from_labels(codes), samples, None, labels.ndim == 1)
