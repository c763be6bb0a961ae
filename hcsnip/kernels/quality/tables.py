"""What the indices are made of: tables computed on first use, most of them once per cluster."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np
from scipy import sparse

from hcsnip.kernels.candidates import Candidates
from hcsnip.kernels.distances import distances
from hcsnip.kernels.quality import clusters, samples
from hcsnip.kernels.quality.ties import tie_sums
from hcsnip.kernels.sorting import doubled_ranks
from hcsnip.support.types import Floats, Ints

Value = TypeVar("Value")


class _table(Generic[Value]):
    """Like `functools.cached_property`, which on Python 3.11 makes all threads share one lock."""

    def __init__(self, compute: Callable[["Tables"], Value]) -> None:
        self.compute = compute

    def __get__(self, tables: "Tables | None", owner: type | None = None) -> Value:
        if tables is None:  # read from the class, as `help` does
            return self  # type: ignore[return-value]
        value = vars(tables)[self.compute.__name__] = self.compute(tables)
        return value


class Tables:
    """Each table is computed when it is first read, and kept."""

    def __init__(self, candidates: Candidates, dis: Floats, profiles: Floats | None) -> None:
        self.candidates, self.dis, self.profiles = candidates, dis, profiles
        self.size = candidates.cluster_sizes.astype(float)
        self.pairs = self.size * (self.size - 1) / 2
        self.n_pairs, self.shape = len(dis) * (len(dis) - 1) // 2, dis.shape
        self.entry_sizes = candidates.entry_sizes
        self.per_entry: dict[object, Any] = {}

    # Sums over all pairs.

    @_table
    def condensed(self) -> Floats:
        return clusters.condense(self.dis, np.empty(self.n_pairs))

    @_table
    def condensed_sum(self) -> float:
        return float(self.condensed.sum())

    @_table
    def condensed_sd(self) -> float:
        return float(self.condensed.std())

    @_table
    def total_scatter(self) -> float:
        return float(self.condensed @ self.condensed) / len(self.dis)

    @_table
    def extreme_sums(self) -> tuple[Floats, Floats]:
        rising = np.sort(self.condensed)
        return np.append(0, np.cumsum(rising)), np.append(0, np.cumsum(rising[::-1]))

    def place_in_range(self, total: Floats, count: Floats) -> Floats:
        """Where a sum lies between those of the `count` smallest and largest distances."""
        position = np.minimum(count, self.n_pairs).astype(np.int64)
        least, most = (sums[position] for sums in self.extreme_sums)
        return (total - least) / (most - least)

    # One value per cluster.

    @_table
    def within(self) -> Floats:
        return clusters.pair_sums(self.candidates, self.condensed)

    @_table
    def ranks(self) -> tuple[Floats, Ints]:
        return doubled_ranks(self.condensed)

    @_table
    def rank_sum(self) -> Floats:
        return clusters.pair_sums(self.candidates, self.ranks[0])

    @_table
    def scatter(self) -> Floats:
        return clusters.pair_sums(self.candidates, self.condensed**2) / self.size

    @_table
    def mean_within(self) -> Floats:
        return self.within / np.maximum(self.pairs, 1)

    @_table
    def size_with_pairs(self) -> Floats:
        return self.size * (self.size > 1)

    @_table
    def weighted_mean_within(self) -> Floats:
        return self.mean_within * self.size

    @_table
    def c_index(self) -> Floats:
        return self.place_in_range(self.within, self.size)

    @_table
    def entropy(self) -> Floats:
        share = self.size / len(self.dis)
        return -share * np.log(share)

    @_table
    def diameter(self) -> Floats:
        return clusters.diameters(self.candidates, self.dis)

    @_table
    def widest_gap(self) -> Floats:
        return clusters.widest_gaps(self.candidates, self.dis)

    @_table
    def nearest_outside(self) -> Floats:
        return clusters.nearest_outside(self.candidates, self.dis, np.argsort(self.dis, axis=1))

    @_table
    def minus_separation(self) -> Floats:
        return -np.minimum.reduceat(self.nearest_outside, self.candidates.cluster_start[:-1])

    # Clusters against samples, entries and each other.

    @_table
    def averaging(self) -> sparse.csr_array:
        """Multiplying by this clusters × samples matrix takes each cluster's mean."""
        weights = np.repeat(1 / self.size, self.candidates.cluster_sizes)
        layout = (weights, self.candidates.members, self.candidates.cluster_start)
        return sparse.csr_array(layout, shape=(len(self.size), len(self.dis)))

    @_table
    def holding(self) -> sparse.csr_array:
        """Multiplying by this entries × clusters matrix sums over each entry."""
        held, starts = self.candidates.clusters, self.candidates.entry_start
        shape = (len(starts) - 1, len(self.size))
        return sparse.csr_array((np.ones(len(held)), held, starts), shape=shape)

    @_table
    def second_entries(self) -> Ints:
        return self.candidates.n_first + np.arange(self.candidates.n_second)

    @_table
    def second_clusters(self) -> Ints:
        held = self.candidates.clusters
        return np.unique(held[self.candidates.entry_start[self.candidates.n_first] :])

    @_table
    def mean_to(self) -> Floats:
        return self.averaging @ self.dis

    @_table
    def closest_within(self) -> Floats:
        return samples.closest_within(self.candidates, self.mean_to)

    @_table
    def mean_to_second(self) -> Floats:
        return np.ascontiguousarray((self.averaging[self.second_clusters] @ self.mean_to.T).T)

    @_table
    def correlation_with_mean(self) -> Floats:
        """Up to a factor per sample, which does not change its best match."""
        assert self.profiles is not None
        centred = self.profiles - self.profiles.mean(axis=1, keepdims=True)
        products = self.averaging @ (centred @ centred.T)
        return products / np.sqrt(self.averaging.multiply(products).sum(axis=1))[:, None]

    @_table
    def best_correlated(self) -> Ints:
        assert self.profiles is not None
        apart = distances(self.profiles)
        np.fill_diagonal(apart, np.inf)
        return apart.argmin(axis=1).astype(np.uint32)

    @_table
    def ties(self) -> tuple[Floats, Floats]:
        """With w an entry's count in each group of c tied distances: Σ w(c − w), and Σ w w′.

        The second is given for each cluster against each entry of the second list.
        """
        holders = self.holding.tocsc()
        starts, entries = holders.indptr.astype(np.int64), holders.indices.astype(np.int64)
        tied = self.ranks[1]
        own, shared = tie_sums(self.candidates, tied, starts, entries, self.second_clusters)
        second = self.holding[self.second_entries][:, self.second_clusters]
        return own, np.ascontiguousarray((second @ shared.T).T)
