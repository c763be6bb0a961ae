"""The patterns along which a layer's training patients vary, for the model to keep."""

import numpy as np

from hcsnip.learning.similarity import Similarity
from hcsnip.model.variation import Variation
from hcsnip.support.types import Floats, Ints

_PATIENTS_PER_PATTERN = 3
_FEWEST_TO_AVERAGE = 3  # the mean of fewer patients would describe them


def factors_of(columns: Floats, most: int) -> Floats:
    """Uncorrelated factors of variance 1, spanning the first `most` columns that differ."""
    n, count = len(columns), 0
    factors = np.zeros(columns.shape[::-1])
    for column, usual in zip((columns - columns.mean(axis=0)).T, columns.std(axis=0), strict=True):
        left = column - (factors @ column) @ factors / n
        if (spread := np.sqrt(left @ left / n)) > 1e-3 * usual + 1e-12 and count < most:
            factors[count], count = left / spread, count + 1
    return factors[: max(count, 1)].T


def learn_variation(similarity: Similarity, summaries: Floats, labels: Ints) -> Variation:
    """The patterns that go with the subtypes, with a patient's overall level, and the summaries."""
    n, members = len(labels), np.eye(labels.max() + 1)[labels]
    members = members[:, members.sum(axis=0) >= _FEWEST_TO_AVERAGE]
    members = members if members.size else np.ones((n, 1))
    level, length, profiles = similarity.level, similarity.length, similarity.profiles
    columns = np.column_stack([members, level, summaries * length[:, None]])
    factors = factors_of(columns, max(n // _PATIENTS_PER_PATTERN, members.shape[1]))
    products = ((factors.T * length).astype(profiles.dtype) @ profiles).T + level @ factors
    patterns = products / (n * np.maximum(similarity.weights, 1e-12))[:, None]
    sizes = members.sum(axis=0)
    centres = members.T @ factors / sizes[:, None]
    return Variation(np.array(patterns.round(3), order="C"), centres, sizes / sizes.sum(), n)
