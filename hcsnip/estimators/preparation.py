"""Preprocessing that is learned on the training data and kept in the model."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hcsnip.estimators.scale import ScaleGuard, looks_unlogged, rescaled
from hcsnip.support.checks import Profiles, check_profiles, named
from hcsnip.support.errors import InputError, some
from hcsnip.support.limits import check_sample_count
from hcsnip.support.types import Floats, Ints

MOST_ABSENT = 0.2
_MOST_GAPS_IN_FEATURE = 0.5
_MOST_GAPS_IN_PATIENT = 0.8


def check_new_profiles(X: Any) -> Profiles:
    """Like `check_profiles`, but a Series is one patient."""
    return check_profiles(X.to_frame().T if isinstance(X, pd.Series) else X)


def _as_names(features: pd.Index | None) -> pd.Index | None:
    return None if features is None else pd.Index(features.map(str), dtype=object)


def _log2(values: Floats) -> Floats:
    logged = values + 1
    return np.log2(logged, out=logged)


def _merge_repeats(values: Floats, names: pd.Index | None) -> tuple[Floats, pd.Index | None]:
    """Average the columns that share a name."""
    if names is None or names.is_unique:
        return values, names
    merged, repeated = values[:, ~names.duplicated()], names.duplicated(keep=False)
    means = pd.DataFrame(values[:, repeated].T).groupby(names[repeated].to_numpy()).mean()
    merged[:, names.unique().get_indexer(means.index)] = means.to_numpy().T
    return merged, names.unique()


@dataclass(frozen=True)
class Preparation:
    """`columns` index the input's distinct features; `mean` and `spread` describe those kept."""

    input_names: pd.Index | None
    n_inputs: int
    columns: Ints
    logged: bool
    may_log: bool
    mean: Floats
    spread: Floats
    guard: ScaleGuard

    @property
    def names(self) -> pd.Index:
        """The kept features' names, or their positions if the input had none."""
        known = pd.RangeIndex(self.n_inputs) if self.input_names is None else self.input_names
        return known.unique()[self.columns]

    def notes(self) -> list[str]:
        """What was done to the training data, in plain words."""
        distinct = self.n_inputs if self.input_names is None else self.input_names.nunique()
        merged, dropped = self.n_inputs - distinct, distinct - len(self.columns)
        told = {
            "Values were transformed to log2(x + 1).": self.logged,
            f"{merged:,} repeated feature names were averaged.": merged,
            f"{dropped:,} constant or mostly missing features were dropped.": dropped,
        }
        return [note for note, applies in told.items() if applies]

    def blocks(
        self, new: Profiles, essential: Ints, needs_all: bool, recenter: bool
    ) -> Iterator[tuple[slice, Floats]]:
        """Rows of new samples, and their centred values of the kept features, NaN for gaps.

        `essential` features shape the tree; with `needs_all`, the others matter too.
        """
        names = self.input_names if new.features is None else _as_names(new.features)
        source = self._locate(new, names, essential, needs_all)
        logged = self.may_log and looks_unlogged(new.values) if recenter else self.logged
        if logged and np.nanmin(new.values) < 0:
            self.guard.refuse("it has negative values, while the training data were unlogged")
        n, absent = len(new.values), np.flatnonzero(source < 0)
        names = None if self.input_names is None else names
        # Blocks stay in the processor's cache, but recentring needs the whole batch.
        step, deviations = n if recenter else max(32, 250_000 // new.values.shape[1]), []
        for first in range(0, n, step):
            rows = slice(first, first + step)
            raw = _log2(new.values[rows]) if logged else new.values[rows]
            block = _merge_repeats(raw, names)[0].take(source, axis=1)
            block[:, absent] = np.nan
            _refuse_empty(block[:, essential], new.samples, first)
            if recenter:
                block = rescaled(block, self.spread)
            else:
                block -= self.mean
                deviations.append(ScaleGuard.deviations(block, self.spread))
            yield rows, block
        if not recenter:
            self.guard.check(np.concatenate(deviations))

    def centred(self, X: Any) -> tuple[Floats, pd.Index | None]:
        """All of `X` after preparation, with gaps at 0, and its samples' names."""
        new = check_new_profiles(X)
        values = np.empty((len(new.values), len(self.columns)))
        for rows, block in self.blocks(new, np.arange(len(self.columns)), True, False):
            values[rows] = np.where(np.isnan(block), 0, block)
        return values, new.samples

    def _locate(
        self, new: Profiles, names: pd.Index | None, essential: Ints, needs_all: bool
    ) -> Ints:
        """Each kept feature's place among the new data's distinct ones, or −1."""
        if self.input_names is None or new.features is None or names is None:
            if new.values.shape[1] != self.n_inputs:
                raise InputError(
                    f"X has {new.values.shape[1]:,} features, but the model was fitted on "
                    f"{self.n_inputs:,}, and there are no names to match them by."
                )
            return self.columns
        own = self.names
        source = names.unique().get_indexer(own)
        needed = np.arange(len(own)) if needs_all else essential
        for group in (essential, needed):
            absent = own[group[source[group] < 0]]
            if len(absent) > MOST_ABSENT * len(group):
                transposed = new.samples is not None and new.samples.isin(own).mean() > 0.5
                raise InputError(
                    f"X lacks {len(absent):,} of {len(group):,} features that the model needs, "
                    f"such as {some(absent[:3])}; its own are named like {some(names[:3])}. "
                    + ("It looks transposed." if transposed else "Use the same identifiers.")
                )
        if len(absent):
            warnings.warn(
                f"{len(absent):,} of the model's {len(needed):,} features are absent, and count as "
                f"their training mean: {some(absent)}.",
                stacklevel=2,
            )
        return source


def _refuse_empty(values: Floats, samples: pd.Index | None, first: int = 0) -> None:
    empty = np.flatnonzero(np.isnan(values).mean(axis=1) > _MOST_GAPS_IN_PATIENT)
    if len(empty):
        raise InputError(
            f"Samples {named(first + empty, samples)} lack over {_MOST_GAPS_IN_PATIENT:.0%} of "
            "the features in use. Leave them out."
        )


def learn_preparation(training: Profiles, log: bool | str) -> tuple[Preparation, Floats]:
    """The preparation, and the training values after it: centred, with gaps at 0."""
    n, names = len(training.values), _as_names(training.features)
    check_sample_count(n)
    logged = looks_unlogged(training.values) if log == "auto" else bool(log)
    if logged and np.nanmin(training.values) < 0:
        raise InputError(
            f"log=True needs values of 0 or more; X has {np.nanmin(training.values):g}."
        )
    values = _merge_repeats(_log2(training.values) if logged else training.values, names)[0]
    gaps = np.isnan(values)
    present = n - gaps.sum(axis=0) if gaps.any() else np.full(values.shape[1], n)
    varies = np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0)
    columns = np.flatnonzero(varies & (present >= (1 - _MOST_GAPS_IN_FEATURE) * n))
    if len(columns) == 0:
        raise InputError(f"All {values.shape[1]:,} features of X are constant or mostly missing.")

    if len(columns) < values.shape[1]:
        values, gaps, present = values.take(columns, axis=1), gaps[:, columns], present[columns]
    values = np.array(values, order="C", copy=True if values is training.values else None)
    if present.min() < n:
        _refuse_empty(values, training.samples)
        values[gaps] = 0
    mean = values.sum(axis=0) / present
    values -= mean
    if present.min() < n:
        values[gaps] = 0
    spread = np.sqrt(np.einsum("ij,ij->j", values, values) / present)
    if not (spread.max() < 1e30 and spread.max() > 1e-30):
        raise InputError(f"X varies on a scale of {spread.max():.0e}; rescale it nearer to 1.")
    guard = ScaleGuard.learn(ScaleGuard.deviations(values, spread, gaps))
    preparation = Preparation(
        names, training.values.shape[1], columns, logged, log is not False, mean, spread, guard
    )
    return preparation, values
