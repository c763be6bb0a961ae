"""How to draw a partition on its tree: which branches to flip, and where the snips are.

Both walk the merges in loops, so a chain of any depth is safe.
"""

import numpy as np

from hcsnip.kernels.tree import node_spans
from hcsnip.support.types import Bools, Floats, Ints

TRUNK = -1
# The label at an end of a drawing, once no sample of that cluster is left to join it.
_FINISHED = -1
# Snipped partitions need a handful; the cap bounds the work for arbitrary labels.
_MOST_DRAWINGS = 16

Ends = tuple[int, int]
# (changes of label along the leaves, left child, its ends, right child, its ends)
Drawing = tuple[int, int, Ends, int, Ends]


def flip_into_runs(tree: Floats, codes: Ints) -> Floats:
    """The same tree with its branches flipped so that the labels fall into the fewest runs.

    Each node keeps its best drawing for each pair of labels at its two ends. Where it makes no
    difference, lower labels go to the left.
    """
    n = len(codes)
    order, start, size = (part.tolist() for part in node_spans(tree))
    in_order = codes[order].tolist()
    last = {code: position for position, code in enumerate(in_order)}
    first = {code: position for position, code in reversed(list(enumerate(in_order)))}
    running = [0, *np.cumsum(in_order).tolist()]

    def mean_label(node: int) -> float:
        return (running[start[node] + size[node]] - running[start[node]]) / size[node]

    def end(code: int, node: int) -> int:
        if code == _FINISHED or start[node] <= first[code] <= last[code] < start[node] + size[node]:
            return _FINISHED
        return code

    drawings: list[dict[Ends, Drawing]] = [
        {(code, code): (0, leaf, (code, code), leaf, (code, code))}
        for leaf, code in enumerate(codes.tolist())
    ]
    for node, pair in enumerate(tree[:, :2].astype(int).tolist(), n):
        low, high = sorted(pair, key=mean_label)
        best: dict[Ends, Drawing] = {}
        for left, right in ((low, high), (high, low)):
            for a, (changes_a, *_) in drawings[left].items():
                for b, (changes_b, *_) in drawings[right].items():
                    changes = changes_a + changes_b + (a[1] != b[0] or a[1] == _FINISHED)
                    ends = end(a[0], node), end(b[1], node)
                    if ends not in best or changes < best[ends][0]:
                        best[ends] = changes, left, a, right, b
        drawings.append(dict(sorted(best.items(), key=lambda item: item[1][0])[:_MOST_DRAWINGS]))

    flipped = tree.copy()
    chosen = {2 * n - 2: (_FINISHED, _FINISHED)}
    for node in range(2 * n - 2, n - 1, -1):
        _, left, a, right, b = drawings[node][chosen[node]]
        chosen[left], chosen[right] = a, b
        flipped[node - n, :2] = left, right
    return flipped


def snip_branches(tree: Floats, codes: Ints) -> tuple[Ints, Bools]:
    """Each node's cluster (TRUNK above the snips), and whether the branch above it is snipped.

    This is Fitch's parsimony: the fewest snips that explain the labels, each as low as it can be.
    """
    n = len(codes)
    children = tree[:, :2].astype(int).tolist()
    suited = [1 << code for code in codes.tolist()]  # the best labels for a node, as bits
    fewest = [0] * n  # snips below a node that takes one of those labels
    as_trunk = [n] * n  # snips below a node that is left in the trunk
    for left, right in children:
        shared = suited[left] & suited[right]
        suited.append(shared or suited[left] | suited[right])
        fewest.append(fewest[left] + fewest[right] + (not shared))
        as_trunk.append(sum(min(as_trunk[child], fewest[child] + 1) for child in (left, right)))

    owner = [TRUNK if fewest[-1] else int(codes[0])] * (2 * n - 1)
    snipped = np.zeros(2 * n - 1, bool)
    for node in range(2 * n - 2, n - 1, -1):
        for child in children[node - n]:
            if owner[node] != TRUNK and suited[child] >> owner[node] & 1:
                owner[child] = owner[node]
            elif as_trunk[child] > fewest[child] + 1:
                owner[child], snipped[child] = suited[child].bit_length() - 1, True
    return np.array(owner), snipped
