"""Step 4: grow the tree, and find its best snip for each number of clusters."""

import numpy as np

from hcsnip.kernels.candidates import candidate_labels
from hcsnip.kernels.distances import CORRELATIONS, distances
from hcsnip.kernels.linkage import build_tree
from hcsnip.kernels.quality import quality_scores
from hcsnip.kernels.settling import squared_distances
from hcsnip.kernels.sized_snips import best_of_size, with_sizes
from hcsnip.kernels.tree import cut_into, samples_under
from hcsnip.learning.outcome import Outcome
from hcsnip.learning.settings import Settings
from hcsnip.method.selection import SurvivalOutcome
from hcsnip.method.subtyping import admissible_candidates
from hcsnip.support.types import Floats, Ints

# The snips only start the centres off, so the tree of a large cohort is grown on a part of it.
MOST_LEAVES = 250
_MOST_BRANCHES = 30
_SIZES_AT_ONCE = 3


def point_distances(points: Floats, metric: str) -> Floats:
    """Between profiles of length 1, a squared distance is twice 1 − correlation."""
    if metric not in CORRELATIONS:
        return distances(points, metric=metric)
    apart = np.empty((len(points), len(points)))
    squared_distances(np.ascontiguousarray(points.T), np.ascontiguousarray(points), apart)
    return apart


def _without_strays(tree: Floats, smallest: int) -> Ints:
    """The leaves, less any root branches too small to be clusters, which would bar every snip."""
    n = len(tree) + 1
    sizes, top = np.append(np.ones(n), tree[:, 3]), 2 * n - 2
    while top >= n and sizes[pair := tree[top - n, :2].astype(int)].min() < smallest:
        top = pair[sizes[pair].argmax()]
    return samples_under(tree, int(top)) if n / 2 < sizes[top] < n else np.arange(n)


class Snips:
    """The tree of the patients `rows`: evenly spread along the `guide`, and without strays."""

    def __init__(self, points: Floats, guide: Floats, outcome: Outcome, settings: Settings) -> None:
        n = len(points)
        self.settings, self.rows = settings, np.arange(n)
        if n > MOST_LEAVES:
            steps = (np.arange(MOST_LEAVES) + 0.5) * n / MOST_LEAVES
            self.rows = np.argsort(guide)[steps.astype(int)]
        self._grow(points)
        smallest = max(-(-settings.smallest_cluster(n) * len(self.rows) // n), 1)
        if len(kept := _without_strays(self.tree, smallest)) < len(self.rows):
            self.rows = self.rows[kept]
            self._grow(points)
        smallest = max(smallest, len(self.rows) // _MOST_BRANCHES)
        self.candidates = admissible_candidates(self.tree, smallest, "hcsnip")
        groups = None if outcome.groups is None else outcome.groups[self.rows]
        self.outcome = SurvivalOutcome(
            *outcome.survival.take(self.rows), groups, settings.criterion
        )
        self._best: dict[int, Ints | None] = {}

    def _grow(self, points: Floats) -> None:
        self.points = points[self.rows]
        self.dis = point_distances(self.points, self.settings.metric)
        self.tree = build_tree(self.dis, self.settings.linkage)

    def best(self, n_clusters: int) -> Ints:
        """The snip with the best rank sum of quality and fit; with none admissible, a cut."""
        if n_clusters not in self._best:
            self._choose(range(n_clusters, n_clusters + _SIZES_AT_ONCE))
        labels = self._best[n_clusters]
        return cut_into(self.tree, n_clusters) if labels is None else labels

    def _choose(self, wanted: range) -> None:
        self._best |= dict.fromkeys(wanted)
        chosen = with_sizes(self.candidates, wanted[0], wanted[-1])
        if chosen.n_candidates == 0:
            return
        fit = self.outcome.scores(chosen, 1)
        quality = quality_scores(chosen, self.dis, self.settings.quality, self.points)
        for k, labels in zip(wanted, np.empty((len(wanted), len(self.rows)), int), strict=True):
            if best_of_size(chosen, k, fit, quality, labels):
                self._best[k] = labels

    def best_cut(self, smallest: int) -> Ints:
        """The cut at one height that fits survival best."""
        candidates = admissible_candidates(self.tree, max(smallest, 1), "fixed")
        if candidates.n_candidates == 0:
            return np.zeros(len(self.rows), np.int64)
        best = self.outcome.scores(candidates, 1).argmax()
        return candidate_labels(candidates, np.array([best]))[0]
