"""Which features a layer reads, and where they are in new data."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hcsnip.readers.identifiers import parse_barcode
from hcsnip.support.checks import Profiles, check_profiles, named
from hcsnip.support.errors import InputError, some
from hcsnip.support.feature_names import match_features
from hcsnip.support.types import Floats, Ints

MOST_ABSENT_TO_ADAPT = 0.605  # leaves 40% of the features, however that was rounded


def feature_names(features: pd.Index | None) -> pd.Index | None:
    """Whole numbers, such as Entrez identifiers, stay so; all other names become text."""
    if features is None or features.dtype.kind == "i":
        return features
    return features.astype(object) if features.inferred_type == "string" else _as_text(features)


def _as_text(names: pd.Index) -> pd.Index:
    return pd.Index(names.map(str), dtype=object)


def merge_repeats(profiles: Profiles) -> Profiles:
    """Average the columns that share a name."""
    values, names = profiles.values, feature_names(profiles.features)
    if names is None or names.is_unique:
        return Profiles(values, profiles.samples, names)
    merged, repeated = values[:, ~names.duplicated()], names.duplicated(keep=False)
    means = pd.DataFrame(values[:, repeated].T).groupby(names[repeated].to_numpy()).mean()
    merged[:, names.unique().get_indexer(means.index)] = means.to_numpy().T
    return Profiles(merged, profiles.samples, names.unique())


class Matched(NamedTuple):
    """New `profiles`, and for each of a layer's features its column in them, or −1."""

    profiles: Profiles
    source: Ints

    def take(self, rows: slice | Ints) -> Floats:
        """A copy of these patients' values of the layer's features; absent ones are NaN."""
        block = self.profiles.values[rows].take(self.source, axis=1)
        block[:, self.source < 0] = np.nan
        return block

    def names(self, rows: Ints) -> pd.Index:
        """What a message calls these patients."""
        return pd.Index(rows) if self.profiles.samples is None else self.profiles.samples[rows]

    def tumours(self, rows: Ints) -> Ints:
        """These patients, less those whose barcode marks normal tissue or a control."""
        codes = (
            parse_barcode(name) if isinstance(name, str) else None for name in self.names(rows)
        )
        return rows[np.array([code is None or code.is_tumour for code in codes], bool)]


@dataclass(frozen=True)
class Features:
    """`columns` are the positions of those in use, among the input's distinct features.

    A panel's features may also be given on their own, without names.
    """

    input_names: pd.Index | None
    n_inputs: int
    columns: Ints
    is_panel: bool = False

    @cached_property
    def names(self) -> pd.Index:
        """The names of those in use, or their positions if the input had none."""
        return self._known.unique()[self.columns]

    @property
    def _known(self) -> pd.Index:
        return pd.RangeIndex(self.n_inputs) if self.input_names is None else self.input_names

    def take(self, kept: Ints) -> "Features":
        return replace(self, columns=self.columns[kept])

    def as_panel(self) -> "Features":
        """These features, with no trace of the others' names."""
        if self.input_names is None:
            return replace(self, is_panel=True)
        return Features(self.names, len(self.names), np.arange(len(self.names)), True)

    def find_in(self, names: pd.Index) -> Ints:
        if names.is_unique and (source := names.get_indexer(self.names)).min() >= 0:
            return source
        return match_features(self.names, names)

    def check(self, X: Any, title: str) -> Profiles:
        """New samples with named features. Columns that are not in use may hold anything."""
        is_table = isinstance(X, pd.DataFrame) and self.input_names is not None
        if is_table and not X.columns.equals(self.input_names):
            source = self.find_in(X.columns)
            is_used = X.columns.isin(X.columns[source[source >= 0]])
            X = X.loc[:, is_used] if 1 < is_used.sum() < len(is_used) else X
        new = check_profiles(X, title)
        is_named = new.features is not None and (
            self.input_names is not None or new.features.isin(self._known).all()
        )
        if (
            not is_named
            and self.is_panel
            and new.values.shape[1] == len(self.names) < self.n_inputs
        ):
            return new._replace(features=self.names)
        if not is_named and new.values.shape[1] != self.n_inputs:
            raise InputError(
                f"{title} has {new.values.shape[1]:,} features, but the model was fitted on "
                f"{self.n_inputs:,}, and there are no names to match them by."
            )
        return new if is_named else new._replace(features=self._known)

    def match(self, new: Profiles, title: str, most_absent: float) -> Matched:
        merged = merge_repeats(new)
        source = self.find_in(merged.features)
        if np.mean(source < 0) > most_absent:
            absent = self.names[source < 0]
            remedy = "Use the same identifiers or, for another platform, adapt the model to it."
            if len(absent) > MOST_ABSENT_TO_ADAPT * len(source):
                remedy = "Use the same identifiers. Even to adapt the model, 40% are needed."
            transposed = new.samples is not None and new.samples.isin(absent).any()
            raise InputError(
                f"{title} lacks {len(absent):,} of {len(source):,} features that the model needs, "
                f"such as {some(absent[:3])}; its own are named like "
                f"{named(np.arange(new.values.shape[1])[:3], new.features)}. "
                + ("It looks transposed." if transposed else remedy)
            )
        return Matched(merged, source)
