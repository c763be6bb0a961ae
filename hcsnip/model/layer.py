"""A layer: one matrix's features, their transform and reference means, and its scale check."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hcsnip.kernels.gaps import zero_gaps
from hcsnip.model.scale import SMALLEST_BATCH, ScaleCheck, has_long_tail, rescaled
from hcsnip.support.checks import Profiles, check_profiles, named
from hcsnip.support.errors import InputError, some
from hcsnip.support.types import Bools, Floats, Ints

_MOST_ABSENT = 0.2
_MOST_GAPS_IN_PATIENT = 0.8


def feature_names(features: pd.Index | None) -> pd.Index | None:
    """Whole numbers, such as Entrez identifiers, stay so; all other names become text."""
    if features is None or features.dtype.kind == "i":
        return features
    return _as_text(features)


def _as_text(names: pd.Index) -> pd.Index:
    return pd.Index(names.map(str), dtype=object)


def log2_plus_one(values: Floats) -> Floats:
    logged = values + 1
    return np.log2(logged, out=logged)


def merge_repeats(values: Floats, names: pd.Index | None) -> tuple[Floats, pd.Index | None]:
    """Average the columns that share a name."""
    if names is None or names.is_unique:
        return values, names
    merged, repeated = values[:, ~names.duplicated()], names.duplicated(keep=False)
    means = pd.DataFrame(values[:, repeated].T).groupby(names[repeated].to_numpy()).mean()
    merged[:, names.unique().get_indexer(means.index)] = means.to_numpy().T
    return merged, names.unique()


@dataclass(frozen=True)
class Layer:
    """`columns` index the input's distinct features; `mean` and `spread` describe those kept."""

    input_names: pd.Index | None
    n_inputs: int
    columns: Ints
    logged: bool
    log_setting: bool | str
    mean: Floats
    spread: Floats
    scale_check: ScaleCheck

    @property
    def names(self) -> pd.Index:
        """The kept features' names, or their positions if the input had none."""
        return self._known.unique()[self.columns]

    @property
    def _known(self) -> pd.Index:
        return pd.RangeIndex(self.n_inputs) if self.input_names is None else self.input_names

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

    def check(self, X: Any) -> Profiles:
        """New samples without the columns that training lacked. A vector is one patient."""
        if np.ndim(X) == 1:
            X = X.to_frame().T.infer_objects() if isinstance(X, pd.Series) else [X]
        if isinstance(X, pd.DataFrame) and self.input_names is not None:
            is_known = _as_text(X.columns).isin(_as_text(self.input_names))
            X = X.loc[:, is_known] if 1 < is_known.sum() < len(is_known) else X
        new = check_profiles(X)
        is_named = new.features is not None and (
            self.input_names is not None or new.features.isin(self._known).all()
        )
        if not is_named and new.values.shape[1] != self.n_inputs:
            raise InputError(
                f"X has {new.values.shape[1]:,} features, but the model was fitted on "
                f"{self.n_inputs:,}, and there are no names to match them by."
            )
        return new if is_named else new._replace(features=self._known)

    def blocks(
        self, new: Profiles, essential: Ints, needs_all: bool, recenter: bool
    ) -> Iterator[tuple[slice, Floats]]:
        """Rows of checked new samples, and their centred values of the kept features; gaps are 0.

        `essential` features shape the tree; with `needs_all`, the others matter too.
        """
        n, names = len(new.values), _as_text(new.features)
        source = names.unique().get_indexer(_as_text(self.names))
        groups = [essential, np.arange(len(source))][: 1 + needs_all]
        self._refuse_poor_overlap(source < 0, groups, new)
        logged = self._logs_batch(new.values) if recenter else self.logged
        if logged and np.nanmin(new.values) < 0:
            problem = "X has negative values, so the logarithm that the model needs is undefined"
            if recenter:
                raise InputError(f"{problem}. Raise them to 0.")
            self.scale_check.refuse(problem)
        # Blocks stay in the processor's cache, but recentring needs the whole batch.
        step = n if recenter else max(32, 250_000 // new.values.shape[1])
        deviations, times_seen = np.empty(n), np.zeros(len(source))
        for first in range(0, n, step):
            rows = slice(first, first + step)
            raw = log2_plus_one(new.values[rows]) if logged else new.values[rows]
            block = merge_repeats(raw, names)[0].take(source, axis=1)
            block[:, source < 0] = np.nan
            refuse_empty(block[:, essential], new.samples, first)
            block = (
                rescaled(block, self.spread) if recenter else np.subtract(block, self.mean, block)
            )
            deviations[rows] = zero_gaps(block, self.spread, times_seen)
            yield rows, block

        is_absent = times_seen == 0 if n >= SMALLEST_BATCH else source < 0
        self._refuse_poor_overlap(is_absent, groups, new)
        if not recenter:
            self.scale_check.check(deviations, new.samples)
        if len(absent := self.names[groups[-1][is_absent[groups[-1]]]]):
            warnings.warn(
                f"{len(absent):,} of the model's {len(groups[-1]):,} features are absent, and "
                f"count as their training mean: {some(absent)}.",
                stacklevel=2,
            )

    def centred(self, X: Any) -> tuple[Floats, pd.Index | None]:
        """All of `X` after preparation, and its samples' names."""
        new = self.check(X)
        values = np.empty((len(new.values), len(self.columns)))
        for rows, block in self.blocks(new, np.arange(len(self.columns)), True, False):
            values[rows] = block
        return values, new.samples

    def _logs_batch(self, values: Floats) -> bool:
        """Another platform's data may be logged already, or not yet."""
        if self.log_setting is False:
            return False
        return has_long_tail(values) or (self.log_setting is True and bool(np.nanmin(values) >= 0))

    def _refuse_poor_overlap(self, is_absent: Bools, groups: list[Ints], new: Profiles) -> None:
        for group in groups:
            if is_absent[group].mean() > _MOST_ABSENT:
                absent = self.names[group[is_absent[group]]]
                transposed = new.samples is not None and new.samples.isin(absent).any()
                raise InputError(
                    f"X lacks {len(absent):,} of {len(group):,} features that the model needs, "
                    f"such as {some(absent[:3])}; its own are named like "
                    f"{named(np.arange(new.values.shape[1])[:3], new.features)}. "
                    + ("It looks transposed." if transposed else "Use the same identifiers.")
                )


def refuse_empty(values: Floats, samples: pd.Index | None, first: int = 0) -> None:
    empty = np.flatnonzero(np.isnan(values).mean(axis=1) > _MOST_GAPS_IN_PATIENT)
    if len(empty):
        raise InputError(
            f"Samples {named(first + empty, samples)} lack over {_MOST_GAPS_IN_PATIENT:.0%} of "
            "the features in use. Leave them out."
        )
