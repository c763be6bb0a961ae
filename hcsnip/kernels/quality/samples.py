"""Indices in which the two entries of a candidate interact.

Each has a loop that summarises entries, sample by sample, and a loop that pairs the summaries.
"""

import numpy as np

from hcsnip.kernels.candidates import Candidates
from hcsnip.kernels.quality.clusters import members_of
from hcsnip.support.jit import kernel, routine
from hcsnip.support.types import Floats, Ints


@routine
def _clusters_of(candidates: Candidates, entry: int) -> Ints:
    return candidates.clusters[candidates.entry_start[entry] : candidates.entry_start[entry + 1]]


@kernel
def silhouette_parts(candidates: Candidates, entries: Ints, mean_to: Floats) -> Floats:
    """Per entry and sample: mean distance within its cluster (0 if outside), and to the next."""
    parts = np.zeros((len(entries), 2, candidates.n_samples))
    for position in range(len(entries)):
        own, other = parts[position, 0], parts[position, 1]
        other[:] = np.inf
        for c in _clusters_of(candidates, entries[position]):
            members = members_of(candidates, c)
            kept = other[members]
            for sample in range(len(other)):
                other[sample] = min(other[sample], mean_to[c, sample])
            for i, sample in enumerate(members):
                other[sample] = kept[i]
                # A lone sample gets NaN, which counts as a silhouette of 0.
                own[sample] = mean_to[c, sample] * len(members) / (len(members) - 1)
    return parts


@kernel
def pair_silhouettes(first: Floats, second: Floats) -> Floats:
    n = first.shape[2]
    scores = np.empty((len(first), len(second)))
    for b in range(len(second)):
        for a in range(len(first)):
            total = 0.0
            for i in range(n):
                own, x, y = first[a, 0, i] + second[b, 0, i], first[a, 1, i], second[b, 1, i]
                other = x if x < y else y
                width = (other - own) / (own if own > other else other)
                total += width if width == width else 0.0
            scores[a, b] = total / n
    return scores


@kernel
def best_matches(candidates: Candidates, entries: Ints, match: Floats) -> tuple[Floats, Ints]:
    """Per entry and sample: the best `match` among its clusters, and that cluster's place."""
    best = np.full((len(entries), candidates.n_samples), -np.inf)
    place = np.zeros(best.shape, np.int32)
    for position in range(len(entries)):
        for slot, c in enumerate(_clusters_of(candidates, entries[position])):
            for sample in range(candidates.n_samples):
                if match[c, sample] > best[position, sample]:
                    best[position, sample], place[position, sample] = match[c, sample], slot
    return best, place


@kernel
def pair_in_group(
    first: tuple[Floats, Ints], second: tuple[Floats, Ints], sizes: tuple[Ints, Ints], nearest: Ints
) -> Floats:
    (best_a, place_a), (best_b, place_b), n = first, second, len(nearest)
    scores = np.empty((len(best_a), len(best_b)))
    label, counts = np.empty(n, np.uint32), np.zeros(2 * n, np.int64)
    for b in range(len(best_b)):
        for a in range(len(best_a)):
            k_first, k = sizes[0][a], sizes[0][a] + sizes[1][b]
            for i in range(n):
                x, y = place_a[a, i], k_first + place_b[b, i]
                label[i] = x if best_a[a, i] >= best_b[b, i] else y
            for i in range(n):
                counts[np.uint32(2 * label[i] + (label[i] == label[nearest[i]]))] += 1
            total = 0.0
            for g in range(k):
                total += counts[2 * g + 1] / (counts[2 * g] + counts[2 * g + 1])
                counts[2 * g] = counts[2 * g + 1] = 0
            scores[a, b] = total / k
    return scores


@kernel
def entry_values(candidates: Candidates, entries: Ints, per_member: Floats) -> Floats:
    """Per entry and sample, the value that its cluster holds for it; infinity if outside."""
    values = np.full((len(entries), candidates.n_samples), np.inf)
    for position in range(len(entries)):
        for c in _clusters_of(candidates, entries[position]):
            for slot in range(candidates.cluster_start[c], candidates.cluster_start[c + 1]):
                values[position, candidates.members[slot]] = per_member[slot]
    return values


@kernel
def pair_smallest_sums(first: Floats, second: Floats) -> Floats:
    """From running sums of each side's sorted values, the sum of the m smallest of both."""
    m = first.shape[1] - 1
    scores = np.empty((len(first), len(second)))
    for a in range(len(first)):
        for b in range(len(second)):
            smallest = np.inf
            for taken in range(m + 1):
                smallest = min(smallest, first[a, taken] + second[b, m - taken])
            scores[a, b] = smallest
    return scores


@kernel
def closest_within(candidates: Candidates, mean_to: Floats) -> Floats:
    """Per entry, the smallest mean distance between two of its clusters."""
    closest = np.full(len(candidates.entry_start) - 1, np.inf)
    for entry in range(len(closest)):
        clusters = _clusters_of(candidates, entry)
        for i, c in enumerate(clusters):
            members = members_of(candidates, c)
            for other in clusters[:i]:
                total = 0.0
                for sample in members:
                    total += mean_to[other, sample]
                closest[entry] = min(closest[entry], total / len(members))
    return closest


@kernel
def smallest_rows(candidates: Candidates, entries: Ints, values: Floats) -> Floats:
    """Per entry, the smallest of its clusters' rows of `values`, column by column."""
    smallest = np.full((len(entries), values.shape[1]), np.inf)
    for position in range(len(entries)):
        for c in _clusters_of(candidates, entries[position]):
            for column in range(values.shape[1]):
                smallest[position, column] = min(smallest[position, column], values[c, column])
    return smallest
