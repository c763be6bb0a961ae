"""Preparing a matrix: logs, repeated and useless features, means and gaps."""

import numpy as np

from hcsnip.kernels.gaps import zero_gaps
from hcsnip.model.layer import Layer, feature_names, log2_plus_one, merge_repeats, refuse_empty
from hcsnip.model.scale import ScaleCheck, has_long_tail
from hcsnip.support.checks import Profiles, varying
from hcsnip.support.errors import InputError
from hcsnip.support.layout import row_major_copy
from hcsnip.support.limits import check_sample_count
from hcsnip.support.types import Floats

_MOST_GAPS_IN_FEATURE = 0.5


def learn_layer(training: Profiles, log: bool | str) -> tuple[Layer, Floats]:
    """The layer, and the training values as it prepares them: centred, with gaps at 0."""
    n, names = len(training.values), feature_names(training.features)
    check_sample_count(n)
    log = log if log == "auto" else bool(log)
    looks_unlogged = log == "auto" and has_long_tail(training.values)
    logged = log is True or (looks_unlogged and bool(np.nanmin(training.values) >= 0))
    if logged and np.nanmin(training.values) < 0:
        raise InputError(
            f"log=True needs values of 0 or more; X has {np.nanmin(training.values):g}."
        )
    values = merge_repeats(log2_plus_one(training.values) if logged else training.values, names)[0]
    gaps = np.isnan(values)
    gaps = gaps if gaps.any() else gaps[:0].copy()
    present = n - gaps.sum(axis=0)
    columns = np.flatnonzero(varying(values) & (present >= (1 - _MOST_GAPS_IN_FEATURE) * n))
    if len(columns) == 0:
        raise InputError(f"All {values.shape[1]:,} features of X are constant or mostly missing.")

    if len(columns) < values.shape[1]:
        values, gaps, present = values.take(columns, axis=1), gaps[:, columns], present[columns]
    if values is training.values or not values.flags.c_contiguous:
        values = row_major_copy(values)
    if present.min() < n:
        refuse_empty(values, training.samples)
        values[gaps] = 0
    mean = values.sum(axis=0) / present
    values -= mean
    if present.min() < n:
        values[gaps] = 0
    spread = np.sqrt(np.einsum("ij,ij->j", values, values) / present)
    if not (spread.max() < 1e30 and spread.max() > 1e-30):
        raise InputError(f"X varies on a scale of {spread.max():.0e}; rescale it nearer to 1.")
    if present.min() < n:
        values[gaps] = np.nan
    scale_check = ScaleCheck.learn(zero_gaps(values, spread, np.zeros(len(spread))))
    layer = Layer(names, training.values.shape[1], columns, logged, log, mean, spread, scale_check)
    return layer, values
