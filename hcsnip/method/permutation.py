"""The permutation driver that serves every test."""

from collections.abc import Callable, Iterator

import numpy as np

from hcsnip.support.parallel import counted, parallel_map
from hcsnip.support.types import Floats, Ints


def draw_permutations(
    rng: np.random.Generator, count: int, n_samples: int, strata: Ints | None = None
) -> Ints:
    """`count` rows of shuffled sample indices; with `strata`, each stays in its own stratum."""
    keys = rng.random((count, n_samples))
    if strata is None:
        return keys.argsort(axis=1)
    drawn = np.empty((count, n_samples), np.int64)
    drawn[:, np.argsort(strata, kind="stable")] = (keys + 2 * strata).argsort(axis=1)
    return drawn


def null_distribution(
    statistic: Callable[[Ints], Floats],
    n_samples: int,
    permutations: int | Ints,
    *,
    batch: int,
    seed: int = 0,
    strata: Ints | None = None,
    n_jobs: int | None = -1,
    progress: bool | None = None,
    prefer: str = "threads",
) -> Floats:
    """Evaluate `statistic` on batches of permutations, drawn or given, and join its results.

    The draws depend on the seed alone, never on `batch` or `n_jobs`. Choose `batch` so that one
    takes a fraction of a second: an interrupt is seen between batches.
    """
    total = permutations if isinstance(permutations, int) else len(permutations)

    def batches() -> Iterator[Ints]:
        rng = np.random.default_rng(seed)
        for start in range(0, total, batch):
            if isinstance(permutations, int):
                yield draw_permutations(rng, min(batch, total - start), n_samples, strata)
            else:
                yield permutations[start : start + batch]

    results = parallel_map(statistic, batches(), n_jobs, prefer)
    return np.concatenate(list(counted(results, total, "permutations", progress, len)))


def add_one_pvalue(observed: float, null: Floats, tolerance: float = 1e-10) -> float:
    """The share of draws at least as large as `observed`, which itself counts as a draw."""
    if np.isnan(observed) or np.isnan(null).any():
        raise FloatingPointError("A NaN statistic would pass for the smallest p-value.")
    return (1 + int(np.count_nonzero(null >= observed - tolerance))) / (1 + len(null))
