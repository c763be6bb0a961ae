"""Keeping only some features, for the settings that ask for it."""

import numpy as np

from hcsnip.learning.settings import Settings
from hcsnip.support.types import Floats, Ints


def _largest(strength: Floats, count: int) -> Ints:
    return np.sort(np.argpartition(strength, -count)[-count:])


def screen_without_outcome(
    scores: Floats, spread: Floats, settings: Settings
) -> tuple[Ints, Floats]:
    """The features of most variance, or those that sparse k-means weights; and their factors."""
    count = settings.feature_count(len(spread))
    if settings.screen != "sparse":
        return _largest(spread, count), np.ones(count)
    from hcsnip.method.sparse import sparse_feature_weights

    weights = sparse_feature_weights(scores * spread, settings.seed)
    kept = _largest(weights, min(count, int(np.count_nonzero(weights))))
    return kept, np.sqrt(weights[kept])


def screen_by_outcome(scores: Floats, spread: Floats, excess: Floats, count: int) -> Ints:
    """The features that best follow the `excess` of events, which is 0 for held-out patients."""
    # Adding the typical spread keeps nearly constant features from winning by chance.
    damping = spread / (spread + np.median(spread))
    return _largest(np.abs(excess.astype(scores.dtype) @ scores) * damping, count)
