"""Combining per-cluster tables into scores for a block of candidates."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hcsnip.kernels.candidates import per_entry
from hcsnip.kernels.quality import samples
from hcsnip.kernels.quality.tables import Tables
from hcsnip.support.types import Floats, Ints


class Block:
    """Some rows of the first list, each with every entry of the second: results are that grid."""

    def __init__(self, tables: Tables, rows: slice) -> None:
        self.tables, self.rows, self.candidates = tables, rows, tables.candidates
        self.second = slice(tables.candidates.n_first, None)

    def _entry_totals(self, table: str, largest: bool) -> tuple[Floats, Floats]:
        kept = self.tables.per_entry
        if (table, largest) not in kept:
            kept[table, largest] = per_entry(self.candidates, getattr(self.tables, table), largest)
        return kept[table, largest][self.rows, None], kept[table, largest][self.second]

    def sum(self, table: str) -> Floats:
        """The sum of a per-cluster table over each candidate's clusters."""
        return np.add(*self._entry_totals(table, False))

    def max(self, table: str) -> Floats:
        return np.maximum(*self._entry_totals(table, True))

    @property
    def n_clusters(self) -> Ints:
        sizes = self.tables.entry_sizes
        return sizes[self.rows, None] + sizes[self.second]

    def _summaries(self, name: str, summarise: Callable[[Ints], Any]) -> tuple[Any, Any]:
        """Summaries of this block's entries, and of the second list's, which all blocks share."""
        kept = self.tables.per_entry
        if name not in kept:
            kept[name] = summarise(self.tables.second_entries)
        return summarise(np.arange(self.rows.start, self.rows.stop)), kept[name]

    def tied_comparisons(self) -> Floats | float:
        """How many (within, between) pairs of distances are equal."""
        if not len(self.tables.ranks[1]):
            return 0.0
        own, shared = self.tables.ties
        across = self.tables.holding[self.rows] @ shared
        return own[self.rows, None] + own[self.second] - 2 * across

    def silhouette(self) -> Floats:
        def parts(entries: Ints) -> Floats:
            return samples.silhouette_parts(self.candidates, entries, self.tables.mean_to)

        return samples.pair_silhouettes(*self._summaries("silhouette", parts))

    def in_group_proportion(self) -> Floats:
        def matches(entries: Ints) -> tuple[Floats, Ints]:
            return samples.best_matches(self.candidates, entries, self.tables.correlation_with_mean)

        first, second = self._summaries("matches", matches)
        sizes = (self.tables.entry_sizes[self.rows], self.tables.entry_sizes[self.second])
        return samples.pair_in_group(first, second, sizes, self.tables.best_correlated)

    def separation_index(self) -> Floats:
        count = max(self.candidates.n_samples // 10, 1)

        def running_sums(entries: Ints) -> Floats:
            values = samples.entry_values(self.candidates, entries, self.tables.nearest_outside)
            return np.pad(np.cumsum(np.sort(values)[:, :count], axis=1), ((0, 0), (1, 0)))

        return samples.pair_smallest_sums(*self._summaries("separations", running_sums)) / count

    def closest_cluster_means(self) -> Floats:
        """The smallest mean distance between two of a candidate's clusters."""
        tables, entries = self.tables, np.arange(self.rows.start, self.rows.stop)
        from_cluster = np.full((len(tables.size), len(entries)), np.inf)
        from_cluster[tables.second_clusters] = samples.smallest_rows(
            self.candidates, entries, tables.mean_to_second
        ).T
        across = samples.smallest_rows(self.candidates, tables.second_entries, from_cluster).T
        inner = tables.closest_within
        return np.minimum(across, np.minimum(inner[self.rows, None], inner[self.second]))
