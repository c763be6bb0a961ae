"""Checks on settings, matrices and label vectors. None modifies its input."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from hcsnip.support.errors import InputError, some
from hcsnip.support.per_sample import as_labelled
from hcsnip.support.types import Bools, Floats, Ints, Seed


class Profiles(NamedTuple):
    """A checked samples × features matrix. It may share the caller's memory: never write to it."""

    values: Floats
    samples: pd.Index | None
    features: pd.Index | None


def check_choice(value: Any, name: str, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {some(choices, len(choices))}; got {value!r}.")
    return value


def check_count(value: Any, name: str, least: int = 1, most: int | None = None) -> int:
    whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if not whole or isinstance(value, bool) or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}; got {value!r}.")
    if most is not None and value > most:
        raise InputError(f"{name} is {int(value):,}, above the limit of {most:,}; lower it.")
    return int(value)


def check_number(value: Any, name: str, least: float, most: float) -> float:
    if not isinstance(value, Real) or not least <= float(value) <= most:
        raise InputError(f"{name} must be a number from {least:g} to {most:g}; got {value!r}.")
    return float(value)


def check_seed(random_state: Seed) -> int:
    """An integer seed that repeats the run: the one given, or one drawn now."""
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**32))
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    return check_count(random_state, "random_state", least=0)


def names_of(index: pd.Index | None) -> pd.Index | None:
    """The labels of an axis, or None where pandas merely counted 0, 1, 2, …"""
    counted = isinstance(index, pd.RangeIndex) and index.start == 0 and index.step == 1
    return None if counted else index


def row_names(*data: Any) -> pd.Index | None:
    """The index of the first of `data` that has one, for matching the others to it."""
    labelled = map(as_labelled, data)
    return next((d.index for d in labelled if isinstance(d, pd.Series | pd.DataFrame)), None)


def named(positions: Any, names: pd.Index | None) -> str:
    """List samples or features for a message, by name where they have names."""
    return some(positions if names is None else names[positions])


def as_floats(data: Any, name: str) -> Floats:
    """Any numeric container as a float64 array, with NaN for missing values."""
    given = data
    try:
        if isinstance(data, pd.DataFrame | pd.Series):
            data = data.to_numpy(float) if _is_plain(data) else data.to_numpy(na_value=np.nan)
        elif sparse.issparse(data):
            data = data.toarray()
        elif np.ma.isMaskedArray(data):
            data = np.ma.filled(data.astype(float), np.nan)
        if np.asarray(data).dtype.kind in "cmM":
            raise TypeError(f"its type is {np.asarray(data).dtype} (for durations, use .dt.days)")
        return np.asarray(data, dtype=float)
    except (TypeError, ValueError) as error:
        where = ""
        if isinstance(given, pd.DataFrame):
            where = f" See the columns {some(given.select_dtypes(exclude=['number', 'bool']))}."
        raise InputError(f"{name} must hold real numbers only: {error}.{where}") from None


def _is_plain(data: pd.DataFrame | pd.Series) -> bool:
    dtypes = set(data.dtypes) if isinstance(data, pd.DataFrame) else {data.dtype}
    return all(isinstance(dtype, np.dtype) and dtype.kind in "fiub" for dtype in dtypes)


def check_profiles(
    X: Any, name: str = "X", *, samples_in_columns: bool = False, allow_missing: bool = True
) -> Profiles:
    """Check a numeric matrix and return it as samples × features, with its names if any."""
    values = as_floats(X, name)
    if values.ndim != 2 or values.size == 0:
        layout = "features × samples" if samples_in_columns else "samples × features"
        raise InputError(f"{name} must be a matrix of {layout}; got shape {values.shape}.")
    axes = list(X.axes) if isinstance(X, pd.DataFrame) else [None, None]
    samples, features = axes[::-1] if samples_in_columns else axes
    checked = Profiles(values.T if samples_in_columns else values, samples, names_of(features))
    if np.isfinite(values).all():
        return checked
    _refuse_cells(np.isinf(checked.values), checked, f"{name} holds infinite values (log of 0?)")
    if not allow_missing:
        _refuse_cells(np.isnan(checked.values), checked, f"{name} holds missing values")
    return checked


def varying(values: Floats) -> Bools:
    """Which columns hold two different values, gaps apart."""
    return np.fmax.reduce(values) > np.fmin.reduce(values)


def _refuse_cells(bad: Any, profiles: Profiles, problem: str) -> None:
    if bad.any():
        sample, feature = np.unravel_index(bad.argmax(), bad.shape)
        raise InputError(
            f"{problem}: {bad.sum():,} in all, the first for sample "
            f"{named([sample], profiles.samples)}, feature {named([feature], profiles.features)}."
        )


def match_samples(data: Any, name: str, n_samples: int, samples: pd.Index | None) -> Any:
    """Put per-sample data in the order of `samples`: by name where both sides have names."""
    if n_samples == 1 and np.isscalar(data):
        return [data]
    if data is None or np.ndim(data) == 0:
        raise InputError(f"{name} needs one entry for each of the {n_samples} samples; got {data}.")
    if len(data) != n_samples:
        raise InputError(f"{name} has {len(data)} entries, but there are {n_samples} samples.")
    own = row_names(data)
    if samples is None or own is None or own.equals(samples):
        return data
    is_unnamed = names_of(own) is None or names_of(samples) is None
    if is_unnamed and set(own) != set(samples):
        return data
    if own.has_duplicates or samples.has_duplicates:
        repeated = own[own.duplicated()].union(samples[samples.duplicated()])
        raise InputError(f"{name} cannot be matched by sample name: {some(repeated)} repeat.")
    absent = samples.difference(own, sort=False)
    if len(absent):
        raise InputError(
            f"The sample names disagree: {name} lacks {some(absent)} and has "
            f"{some(own.difference(samples, sort=False))} instead. Make the names agree, or pass "
            "a plain array to match by position."
        )
    return as_labelled(data).loc[samples]


def check_groups(
    labels: Any, name: str, n_samples: int, samples: pd.Index | None = None
) -> tuple[Ints, pd.Index]:
    """Code one label per sample as 0, 1, … in sorted order; return the codes and the labels."""
    labels = match_samples(labels, name, n_samples, samples)
    if isinstance(labels, pd.DataFrame) and labels.shape[1] == 1:
        labels = labels.iloc[:, 0]
    if np.ndim(labels) != 1:
        raise InputError(f"{name} needs one label per sample; got shape {np.shape(labels)}.")
    codes, levels = pd.factorize(pd.Series(labels), sort=True)
    if (codes < 0).any():
        raise InputError(f"{name} is missing for {named(np.flatnonzero(codes < 0), samples)}.")
    return codes.astype(np.int64), pd.Index(np.asarray(levels))


def strata_within_studies(stratum: Ints, study: Ints) -> Ints:
    """Code each study's strata apart, as 0, 1, …: the groups that outcomes are compared within."""
    return np.unique(study * len(study) + stratum, return_inverse=True)[1]
