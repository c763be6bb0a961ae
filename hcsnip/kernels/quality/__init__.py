"""Quality indices, each scoring a whole candidate set at once."""

from collections.abc import Callable
from functools import partial

import numpy as np

from hcsnip.kernels.candidates import Candidates, candidate_labels, candidates_from_labels
from hcsnip.kernels.quality.block import Block
from hcsnip.kernels.quality.indices import INDICES
from hcsnip.kernels.quality.tables import Tables
from hcsnip.support.checks import check_choice
from hcsnip.support.parallel import interruptible, parallel_map
from hcsnip.support.types import Floats, Ints

# An index's name, or a function of (labels from 1, square distances) for which higher is better.
Quality = str | Callable[[Ints, Floats], float]


def check_quality(index: Quality, name: str) -> Quality:
    """A callable as it is, or the index's dotted name from its dotted or underscore form."""
    if callable(index):
        return index
    return check_choice(index.replace("_", ".") if isinstance(index, str) else index, name, INDICES)


def quality_scores(
    candidates: Candidates,
    dis: Floats,
    index: Quality = "g2",
    profiles: Floats | None = None,
    *,
    oriented: bool = True,
    n_jobs: int | None = 1,
) -> Floats:
    """The index of every candidate; `oriented` negates those for which lower is better."""
    if callable(index):
        rows = np.arange(candidates.n_candidates)[:, None]
        return np.array([float(index(candidate_labels(candidates, r)[0] + 1, dis)) for r in rows])

    formula, higher_is_better = INDICES[index]
    step = 1 + min(100_000 // candidates.n_second, 1_000)

    def score(tables: Tables, first: int) -> Floats:
        block = Block(tables, slice(first, min(first + step, candidates.n_first)))
        with np.errstate(divide="ignore", invalid="ignore"):
            grid = formula(block)
        return np.where(block.n_clusters > 1, grid, np.nan) if candidates.n_second == 1 else grid

    # The first block fills the tables, which the others then share.
    tables = Tables(candidates, dis, profiles)
    scores, rest = interruptible(score)(tables, 0), range(step, candidates.n_first, step)
    if rest:
        scores = np.vstack([scores, *parallel_map(partial(score, tables), rest, n_jobs)])
    return scores.ravel() if higher_is_better or not oriented else -scores.ravel()


def score_labels(labels: Ints, dis: Floats, index: str) -> Floats:
    """The index, as defined, of each row of a label matrix."""
    return quality_scores(candidates_from_labels(np.atleast_2d(labels)), dis, index, oriented=False)
