"""Filling gaps from the nearest features, like scikit-learn's KNNImputer on features as rows."""

import numpy as np

from hcsnip.support.jit import kernel
from hcsnip.support.parallel import interruptible
from hcsnip.support.types import Floats, Ints

_NEIGHBOURS = 10


@interruptible
def fill_gaps(values: Floats, training: Floats) -> Floats:
    """Give each gap its own sample's mean over the features nearest in `training`.

    Rows are samples, and none affects another. `values` itself comes back if it has no gaps.
    """
    gappy = np.flatnonzero(np.isnan(values).any(axis=0))
    if len(gappy) == 0:
        return values
    original = np.array(values, order="C")
    filled = original.copy()
    # Taking out each sample's level changes no distance, and keeps the products small.
    seen = ~np.isnan(training)
    level = np.nansum(training, axis=1) / np.maximum(seen.sum(axis=1), 1)
    known = np.where(seen, training - level[:, None], 0)
    squares = known**2
    # Only samples with gaps need products with their masks; the rest add a constant per feature.
    partial = ~seen.all(axis=1)
    whole_squares, n_whole = squares[~partial].sum(axis=0), np.count_nonzero(~partial)
    squares, mask = squares[partial], seen[partial].astype(float)
    step = 1 + 4_000_000 // training.shape[1]
    for first in range(0, len(gappy), step):
        features = gappy[first : first + step]
        apart = -2 * known[:, features].T @ known + (whole_squares + whole_squares[features, None])
        apart += squares[:, features].T @ mask + mask[:, features].T @ squares
        shared = n_whole + mask[:, features].T @ mask
        apart = np.divide(apart, shared, out=np.full(apart.shape, np.inf), where=shared > 0)
        _fill(original, filled, features, np.argsort(apart, axis=1))
    return filled


@kernel
def _fill(values: Floats, filled: Floats, features: Ints, nearest: Ints) -> None:
    for position, feature in enumerate(features):
        for sample in range(len(values)):
            if np.isnan(values[sample, feature]):
                total, count = 0.0, 0
                for donor in nearest[position]:
                    if not np.isnan(values[sample, donor]):
                        total += values[sample, donor]
                        count += 1
                        if count == _NEIGHBOURS:
                            break
                filled[sample, feature] = total / count
