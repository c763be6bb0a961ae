"""How well each training sample's survival agrees with each cluster's, for `conc` assignment."""

import numpy as np

from hcsnip.support.jit import kernel
from hcsnip.support.types import Bools, Floats, Ints


def survival_agreement(time: Floats, event: Bools, labels: Ints, r_weights: bool) -> Floats:
    """Samples × clusters: net agreements over 1 + comparisons, with other samples as judges."""
    rank = np.unique(time, return_inverse=True)[1]
    net, total = _count(rank, event, labels, int(labels.max()) + 1, r_weights)
    return (net / (1 + total)).T


@kernel
def _count(
    rank: Ints, event: Bools, labels: Ints, k: int, r_weights: bool
) -> tuple[Floats, Floats]:
    n = len(rank)
    net, total, members_seen = np.zeros((k, n)), np.zeros((k, n)), np.zeros(k)
    for i in range(n):
        g = labels[i]
        # The weight of judges who died, or were censored, before each rank of time.
        died, censored = np.zeros(n + 1), np.zeros(n + 1)
        for j in range(n):
            weight = members_seen[g] + (j > i) if r_weights and labels[j] == g else 1.0 * (j != i)
            (died if event[j] else censored)[rank[j] + 1] += weight
        members_seen[g] += 1
        for position in range(n):
            died[position + 1] += died[position]
            censored[position + 1] += censored[position]
        for u in range(n):
            early, late = min(rank[u], rank[i]), max(rank[u], rank[i])
            agree = differ = 0.0
            if event[u] and event[i]:
                differ = died[late + 1] - died[early + 1]
                agree = died[n] - differ + censored[n] - censored[late]
            elif not event[u] and not event[i]:
                agree = died[early]
            elif rank[u if event[u] else i] == early:
                differ = died[late] - died[early]
            net[g, u] += agree - differ
            total[g, u] += agree + differ
    return net, total
