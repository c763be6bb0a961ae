"""Checks that the R-named functions share."""

from typing import Any

import numpy as np
import pandas as pd

from hcsnip.kernels.distances import CORRELATIONS, METRICS, distances
from hcsnip.kernels.imputation import fill_gaps
from hcsnip.support.checks import Profiles, check_choice, check_number, match_samples, named
from hcsnip.support.errors import InputError, some
from hcsnip.support.limits import check_sample_count
from hcsnip.support.parallel import blas_threads_for
from hcsnip.support.types import Floats, Ints


def completed(training: Profiles, maxmiss: float, *new: Profiles) -> list[Profiles]:
    """Drop the features that training lacks too often, and fill the gaps from training alone."""
    maxmiss = check_number(maxmiss, "maxmiss (a percentage)", 0, 100)
    missing = np.isnan(training.values).sum(axis=0)
    n = len(training.values)
    keep = (100 * missing <= maxmiss * n) & (missing < n)
    if not keep.any():
        raise InputError(
            f"Every feature is missing in more than maxmiss = {maxmiss:g}% of samples."
        )
    columns: Any = slice(None) if keep.all() else keep
    features = None if training.features is None else training.features[columns]
    reference = training.values[:, columns]

    def fill(profiles: Profiles, values: Floats) -> Profiles:
        empty = np.flatnonzero(np.isnan(values).all(axis=1))
        if len(empty):
            raise InputError(f"Samples {named(empty, profiles.samples)} have no values at all.")
        return Profiles(fill_gaps(values, reference), profiles.samples, features)

    filled = fill(training, reference) if missing.any() else training
    return [filled, *(fill(batch, batch.values[:, columns]) for batch in new)]


def sample_distances(a: Profiles, metric: str, b: Profiles | None = None) -> Floats:
    """Distances from the samples of `a` to those of `b`, or among themselves."""
    check_choice(metric, "dis_method", METRICS)
    check_sample_count(len((a if b is None else b).values))
    if metric in CORRELATIONS:
        # Most samples show that they vary within a few features.
        suspects = np.flatnonzero(np.ptp(a.values[:, :16], axis=1) == 0)
        constant = suspects[np.ptp(a.values[suspects], axis=1) == 0]
        if len(constant):
            raise InputError(
                f"Samples {named(constant, a.samples)} are constant over the {a.values.shape[1]} "
                "features, so they have no correlation. Leave them out, or use another distance."
            )
    # After a small product, idle BLAS threads would spin for longer than the test that follows.
    with blas_threads_for(len(a.values) * a.values.size):
        dis = distances(a.values, None if b is None else b.values, metric=metric)
    if not (dis.min() >= 0 and dis.max() < np.inf):
        row = (~np.isfinite(dis) | (dis < 0)).sum(axis=1).argmax()
        raise InputError(
            f"The {metric} distance is undefined for sample {named([row], a.samples)}."
        )
    return dis


def refuse_transposed(per_sample: Any, name: str, profiles: Profiles | None) -> None:
    if profiles is None or np.ndim(per_sample) != 1:
        return
    n_samples, n_features = profiles.values.shape
    if n_samples != len(per_sample) == n_features:
        raise InputError(
            f"{name} has {n_features} entries, which matches the rows of X, not its {n_samples} "
            "columns. X must be features × samples; it looks transposed, so pass X.T."
        )


def order_by_name(own: pd.Index | None, count: int, name: str, n: int, wanted: Any) -> Any:
    """An index that puts `count` samples named `own` in the order of the n `wanted` ones."""
    positions = np.arange(count) if own is None else pd.Series(np.arange(count), index=own)
    order = np.asarray(match_samples(positions, name, n, wanted))
    return slice(None) if (order == np.arange(n)).all() else order


def subset(profiles: Profiles, rows: Any) -> Profiles:
    samples = None if profiles.samples is None else profiles.samples[rows]
    return Profiles(profiles.values[rows], samples, profiles.features)


def check_columns(index: Any, name: str, n: int, samples: pd.Index | None) -> Ints:
    """Positions of distinct columns, given as positions from 0, as names or as a mask."""
    listed = np.arange(n)[index] if isinstance(index, slice) else index
    chosen = np.atleast_1d(np.squeeze(sorted(listed) if isinstance(listed, set) else listed))
    if index is None or chosen.ndim != 1 or len(chosen) == 0:
        raise InputError(f"{name} must list at least one column of X; got {index!r}.")
    if chosen.dtype.kind == "b":
        chosen = np.flatnonzero(match_samples(index, name, n, samples))
        return check_columns(chosen, name, n, samples)
    is_numeric = chosen.dtype.kind in "iuf"
    outside = chosen[~np.isin(chosen, np.arange(n))] if is_numeric else chosen
    # Numbers are names if they come as a pandas index, or could not be positions.
    may_be_names = samples is not None and (isinstance(index, pd.Index) or len(outside))
    if is_numeric and not (may_be_names and pd.Index(chosen).isin(samples).all()):
        if len(outside):
            raise InputError(f"{name} counts columns from 0 to {n - 1}; got {some(outside)}.")
        positions = chosen.astype(np.int64)
    else:
        known = pd.Index([]) if samples is None else samples
        positions = known.get_indexer_for(chosen)
        if len(positions) != len(chosen):
            raise InputError(f"X repeats the names {some(known[known.duplicated()])}.")
        if (positions < 0).any():
            raise InputError(f"{name} names columns that X lacks: {some(chosen[positions < 0])}.")
    repeated = pd.Index(positions).duplicated()
    if repeated.any():
        raise InputError(f"{name} repeats {some(chosen[repeated])}.")
    return positions
