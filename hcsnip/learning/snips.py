"""Step 4: grow the tree, and find its best snip for each number of clusters."""

import numpy as np

from hcsnip.kernels.candidates import candidate_labels, select_candidates
from hcsnip.kernels.distances import CORRELATIONS, distances
from hcsnip.kernels.linkage import build_tree
from hcsnip.kernels.quality import quality_scores
from hcsnip.kernels.tree import cut_into
from hcsnip.learning.outcome import Outcome
from hcsnip.learning.settings import Settings
from hcsnip.method.selection import SurvivalOutcome
from hcsnip.method.subtyping import admissible_candidates
from hcsnip.support.types import Floats, Ints

# The snips only start the centres off, so the tree of a large cohort is grown on a part of it.
_MOST_LEAVES = 250
_MOST_BRANCHES = 30
_SIZES_AT_ONCE = 4


def point_distances(points: Floats, metric: str) -> Floats:
    """Between profiles of length 1, a squared distance is twice 1 − correlation."""
    return distances(points, metric="sqeuclidean" if metric in CORRELATIONS else metric)


def _ranks(values: Floats) -> Ints:
    values = np.round(np.where(values == values, values, -np.inf), 9)
    ordered = np.sort(values)
    return ordered.searchsorted(values) + ordered.searchsorted(values, "right")


class Snips:
    """The tree of the patients `rows`, who are spread evenly along the `guide`."""

    def __init__(self, points: Floats, guide: Floats, outcome: Outcome, settings: Settings) -> None:
        n = len(points)
        self.settings, self.rows = settings, np.arange(n)
        if n > _MOST_LEAVES:
            steps = (np.arange(_MOST_LEAVES) + 0.5) * n / _MOST_LEAVES
            self.rows = np.argsort(guide)[steps.astype(int)]
        self.points = points[self.rows]
        self.dis = point_distances(self.points, settings.metric)
        self.tree = build_tree(self.dis, settings.linkage)
        smallest = max(-(-settings.smallest_cluster(n) * len(self.rows) // n), 1)
        smallest = max(smallest, len(self.rows) // _MOST_BRANCHES)
        self.candidates = admissible_candidates(self.tree, smallest, "hcsnip")
        groups = None if outcome.groups is None else outcome.groups[self.rows]
        self.outcome = SurvivalOutcome(
            *outcome.survival.take(self.rows), groups, settings.criterion
        )
        self._best: dict[int, Ints | None] = {}

    def best(self, n_clusters: int) -> Ints:
        """The snip with the best rank sum of quality and fit; with none admissible, a cut."""
        if n_clusters not in self._best:
            self._choose(range(n_clusters, n_clusters + _SIZES_AT_ONCE))
        labels = self._best[n_clusters]
        return cut_into(self.tree, n_clusters) if labels is None else labels

    def _choose(self, wanted: range) -> None:
        entries, split = self.candidates.entry_sizes, self.candidates.n_first
        sizes = np.add.outer(entries[:split], entries[split:]).ravel()
        rows = np.flatnonzero((sizes >= wanted.start) & (sizes < wanted.stop))
        self._best |= dict.fromkeys(wanted)
        if len(rows) == 0:
            return
        chosen, sizes = select_candidates(self.candidates, rows), sizes[rows]
        fit = self.outcome.scores(chosen, 1)
        quality = quality_scores(chosen, self.dis, self.settings.quality, self.points)
        for k in set(sizes.tolist()):
            own = np.flatnonzero(sizes == k)
            if len(own) > 1:  # survival breaks a tie
                own = own[[np.argmax(_ranks(fit[own]) * 1.0001 + _ranks(quality[own]))]]
            self._best[k] = candidate_labels(chosen, own)[0]

    def best_cut(self, smallest: int) -> Ints:
        """The cut at one height that fits survival best."""
        candidates = admissible_candidates(self.tree, max(smallest, 1), "fixed")
        if candidates.n_candidates == 0:
            return np.zeros(len(self.rows), np.int64)
        best = self.outcome.scores(candidates, 1).argmax()
        return candidate_labels(candidates, np.array([best]))[0]
