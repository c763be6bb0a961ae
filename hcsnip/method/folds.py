"""Dividing patients into folds, without a look at the outcome."""

import numpy as np

from hcsnip.support.types import Ints

Split = tuple[Ints, Ints]


def splits_of(fold: Ints) -> list[Split]:
    """(train, test) for each value of `fold`."""
    return [(np.flatnonzero(fold != own), np.flatnonzero(fold == own)) for own in np.unique(fold)]


def draw_folds(n_samples: int, n_folds: int, n_repeats: int, seed: int) -> list[Split]:
    rng = np.random.default_rng([seed, 1])
    repeats = [rng.permutation(n_samples) % n_folds for _ in range(n_repeats)]
    return [split for fold in repeats for split in splits_of(fold)]
