"""A set of candidate partitions, stored as two lists whose product it is."""

from typing import Any, NamedTuple

import numpy as np

from hcsnip.support.jit import kernel, step
from hcsnip.support.types import Floats, Ints


class Candidates(NamedTuple):
    """Candidate `a * n_second + b` joins entry a of the first list and entry b of the second.

    Entries are numbered through both lists. Entry e holds the clusters
    `clusters[entry_start[e] : entry_start[e + 1]]`, and cluster c the ascending samples
    `members[cluster_start[c] : cluster_start[c + 1]]`. Entries share clusters, so whatever depends
    on one cluster alone is computed once. A set that is no product has one empty second entry.
    """

    entry_start: Ints
    clusters: Ints
    cluster_start: Ints
    members: Ints
    n_first: int
    n_second: int
    n_samples: int

    @property
    def n_candidates(self) -> int:
        return self.n_first * self.n_second

    @property
    def cluster_sizes(self) -> Ints:
        return self.cluster_start[1:] - self.cluster_start[:-1]

    @property
    def entry_sizes(self) -> Ints:
        """The number of clusters in each entry."""
        return self.entry_start[1:] - self.entry_start[:-1]


def candidates_from_labels(labels: Ints) -> Candidates:
    """The set whose candidates are the rows of a matrix of integer labels."""
    n_rows, n = labels.shape
    members = np.argsort(labels, axis=1, kind="stable")
    is_first = np.ones((n_rows, n), bool)
    is_first[:, 1:] = np.diff(np.take_along_axis(labels, members, axis=1), axis=1) != 0
    members, starts = members.ravel(), np.flatnonzero(is_first)
    sizes = np.diff(starts, append=members.size)

    # Sums of random 64-bit keys tell equal clusters from different ones.
    keys: Any = np.random.default_rng(0).integers(-(2**63), 2**63, size=n)
    _, first, clusters = np.unique(
        np.add.reduceat(keys[members], starts), return_index=True, return_inverse=True
    )
    cluster_start = np.concatenate([[0], np.cumsum(sizes[first])])
    kept = np.repeat(starts[first] - cluster_start[:-1], sizes[first]) + np.arange(
        cluster_start[-1]
    )
    entry_start = np.concatenate([[0], np.cumsum(is_first.sum(axis=1)), [len(starts)]])
    return Candidates(entry_start, clusters, cluster_start, members[kept], n_rows, 1, n)


@step
def scramble(x: int) -> int:
    """A 64-bit key. Sums of these tell equal sets from different ones."""
    x = (x ^ (x >> 31)) * 0x2545F4914F6CDD1D + 0x1234567
    x = (x ^ (x >> 29)) * 0x5851F42D4C957F2D
    return x ^ (x >> 32)


@step
def write_labels(candidates: Candidates, row: int, labels: Ints) -> int:
    """Label one candidate's clusters from 0, in storage order; return how many there are."""
    count = 0
    for entry in (row // candidates.n_second, candidates.n_first + row % candidates.n_second):
        for slot in range(candidates.entry_start[entry], candidates.entry_start[entry + 1]):
            c = candidates.clusters[slot]
            for position in range(candidates.cluster_start[c], candidates.cluster_start[c + 1]):
                labels[candidates.members[position]] = count
            count += 1
    return count


@step
def renumber(labels: Ints, number_of: Ints) -> None:
    """Number labels from 0 by first appearance, in place; `number_of` has room for each label."""
    for label in range(len(number_of)):
        number_of[label] = -1
    seen = 0
    for i in range(len(labels)):
        if number_of[labels[i]] < 0:
            number_of[labels[i]] = seen
            seen += 1
        labels[i] = number_of[labels[i]]


@kernel
def candidate_labels(candidates: Candidates, rows: Ints) -> Ints:
    """One row of labels per chosen candidate, numbered from 0 by first appearance."""
    labels = np.empty((len(rows), candidates.n_samples), np.int64)
    scratch = np.empty(candidates.n_samples, np.int64)
    for position in range(len(rows)):
        row = labels[position]
        renumber(row, scratch[: write_labels(candidates, rows[position], row)])
    return labels


@kernel
def per_entry(candidates: Candidates, values: Floats, largest: bool) -> Floats:
    """The sum, or the largest, of per-cluster `values` in each entry."""
    totals = np.empty(len(candidates.entry_start) - 1)
    for entry in range(len(totals)):
        total = -np.inf if largest else 0.0
        for slot in range(candidates.entry_start[entry], candidates.entry_start[entry + 1]):
            value = values[candidates.clusters[slot]]
            total = max(total, value) if largest else total + value
        totals[entry] = total
    return totals
