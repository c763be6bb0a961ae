"""Filling gaps from the nearest features, like scikit-learn's KNNImputer on features as rows."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from hcsnip.support.jit import kernel
from hcsnip.support.layout import row_major_copy
from hcsnip.support.parallel import counted
from hcsnip.support.types import Bools, Floats, Ints

_NEIGHBOURS = 10
_TILE = 384  # features whose distances to as many others stay in the cache
_SPARSE_BELOW = 0.04
_UNRELATED = np.finfo(float).max  # the distance of features that share no sample


class _Tile:
    """Some features of the training data, with zeros in their gaps."""

    def __init__(self, training: Floats, level: Floats, features: Ints, is_sparse: bool) -> None:
        self.features = features
        self.known = np.subtract(training[:, features], level[:, None], order="C")
        gaps = np.isnan(self.known)
        self.known[gaps] = 0
        self.squares = self.known**2
        self.totals, self.n_gaps = self.squares.sum(axis=0), gaps.sum(axis=0)
        self.gaps = sparse.csr_array(gaps.T, dtype=float) if is_sparse else gaps.T.astype(float)

    def distances(self, other: "_Tile") -> Floats:
        """Each pair of features' mean squared difference over the samples that both have."""
        apart = self.known.T @ other.known
        apart *= -2
        apart += np.add.outer(self.totals, other.totals)
        apart -= self.gaps @ other.squares
        apart -= (other.gaps @ self.squares).T
        shared = np.subtract.outer(len(self.known) - self.n_gaps, other.n_gaps)
        shared = shared + self.gaps @ other.gaps.T
        return np.divide(apart, shared, out=np.full(apart.shape, _UNRELATED), where=shared > 0)


class _Donors(NamedTuple):
    """The nearest features so far that can fill each gap. Gaps are listed feature by feature."""

    gap_start: Ints
    samples: Ints
    features: Ints
    distances: Floats
    reach: Floats  # per feature: no donor beyond this is of use to any of its gaps


def fill_gaps(values: Floats, training: Floats) -> Floats:
    """Give each gap its own sample's mean over the features nearest in `training`.

    Rows are samples, and none affects another. `values` itself comes back if it has no gaps.
    """
    if not np.isnan(values).any():
        return values
    is_gap = np.isnan(values.T, order="C")
    n_gaps = is_gap.sum(axis=1)
    features, samples = np.nonzero(is_gap)
    shape = (len(samples), _NEIGHBOURS)
    donors = _Donors(
        np.append(0, np.cumsum(n_gaps)),
        np.ascontiguousarray(samples),
        np.full(shape, -1),
        np.full(shape, np.inf),
        np.where(n_gaps > 0, np.inf, -np.inf),
    )
    # Taking out each sample's level changes no distance, and keeps the products small.
    # A median also keeps whole numbers and their ties exact.
    level = np.nanmedian(training, axis=1)
    order, is_sparse = np.argsort(n_gaps == 0), np.isnan(training).mean() < _SPARSE_BELOW
    parts = np.split(order, range(_TILE, len(order), _TILE))
    tiles = [_Tile(training, level, part, is_sparse) for part in parts]
    n_gappy = sum(n_gaps[part].any() for part in parts)
    pairs = [(tile, other) for i, tile in enumerate(tiles[:n_gappy]) for other in tiles[i:]]
    for tile, other in counted(pairs, len(pairs), "filling gaps"):
        apart = tile.distances(other)
        _offer(donors, is_gap, tile.features, other.features, apart)
        if other is not tile:
            _offer(donors, is_gap, other.features, tile.features, apart.T.copy())
    filled = row_major_copy(values)
    given = values[samples[:, None], donors.features]
    filled[samples, features] = given.mean(axis=1, where=donors.features >= 0)
    return filled


@kernel
def _offer(donors: _Donors, is_gap: Bools, takers: Ints, givers: Ints, apart: Floats) -> None:
    """Enter `givers` in the sorted list of each gap of `takers`. The earlier one wins a tie."""
    kept, distances = donors.features, donors.distances
    for row, taker in enumerate(takers):
        for column, giver in enumerate(givers):
            distance = apart[row, column]
            if distance > donors.reach[taker]:
                continue
            reach = -np.inf
            for gap in range(donors.gap_start[taker], donors.gap_start[taker + 1]):
                place = _NEIGHBOURS
                while place and not is_gap[giver, donors.samples[gap]]:
                    if (distances[gap, place - 1], kept[gap, place - 1]) < (distance, giver):
                        break
                    place -= 1
                    if place + 1 < _NEIGHBOURS:
                        kept[gap, place + 1] = kept[gap, place]
                        distances[gap, place + 1] = distances[gap, place]
                    kept[gap, place], distances[gap, place] = giver, distance
                reach = max(reach, distances[gap, -1])
            donors.reach[taker] = reach
