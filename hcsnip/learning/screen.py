"""The screen: which features shape the tree."""

import numpy as np

from hcsnip.learning.regression import Regression
from hcsnip.learning.settings import Settings
from hcsnip.support.types import Floats, Ints


def screen(regression: Regression, rows: Ints, excess: Floats, count: int) -> list[Ints]:
    """For each row of `excess`, an outcome of `rows`, the features that follow it most closely."""
    padded = np.zeros((len(excess), len(regression.values)))
    padded[:, rows] = excess
    covariance = padded @ regression.values
    if len(regression.slopes) > 1:
        covariance -= (padded @ regression.design) @ regression.slopes
    spread = regression.spread
    # Adding the typical spread keeps nearly constant features from winning by chance.
    damping = 1 / (spread + np.median(spread) + 1e-12 * spread.max() + 1e-300)
    return [_largest(strength, count) for strength in np.abs(covariance) * damping]


def screen_without_outcome(
    regression: Regression, rows: Ints, settings: Settings
) -> tuple[Ints, Floats | None]:
    """The features that vary most, or those that sparse k-means picks, with their weights."""
    if settings.screen != "sparse":
        return _largest(regression.spread, settings.n_features), None
    from hcsnip.method.sparse import sparse_feature_weights

    everything = np.arange(len(regression.spread))
    weights = sparse_feature_weights(regression.residuals(rows, everything), settings.seed)
    features = _largest(weights, min(settings.n_features, int(np.count_nonzero(weights))))
    return features, np.sqrt(weights[features])


def _largest(strength: Floats, count: int) -> Ints:
    return np.sort(np.argpartition(strength, -count)[-count:])
