"""From a layer's z-scores to a patient's few summaries of it."""

from dataclasses import dataclass

import numpy as np

from hcsnip.kernels.distances import CORRELATIONS, unit_profiles
from hcsnip.support.types import Floats

# The columns of a layer's summaries. Its principal components follow these two.
SCORE, GUIDE, FIRST_COMPONENT = 0, 1, 2


def profiles_of(scores: Floats, weights: Floats, gaps: Floats, shape: str) -> Floats:
    """Weighted z-scores, in which the products of two patients measure their likeness.

    `shape` is a correlation, for profiles that are centred and of length 1; "cosine", for length 1
    alone; or "as is". Gaps draw a patient towards the middle, which is undone here.
    """
    profiles: Floats = scores * weights
    covered = np.maximum(1 - gaps, 0.1)[:, None]
    if shape == "as is":
        return np.divide(profiles, covered, out=profiles)
    if shape in CORRELATIONS:
        profiles = unit_profiles(profiles, shape)
    else:
        profiles /= np.maximum(np.linalg.norm(profiles, axis=1, keepdims=True), 1e-300)
    return np.divide(profiles, np.sqrt(covered), out=profiles) if gaps.any() else profiles


@dataclass(frozen=True)
class Projection:
    """`loadings` has a row for each feature, and a column for each summary."""

    weights: Floats
    shape: str
    loadings: Floats
    offset: Floats

    def __call__(self, scores: Floats, gaps: Floats) -> Floats:
        return profiles_of(scores, self.weights, gaps, self.shape) @ self.loadings + self.offset
