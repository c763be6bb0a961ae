"""The method read literally, with no thought for speed: the oracle for the engine."""

import numpy as np


def numbered(labels):
    first = {}
    return tuple(first.setdefault(label, len(first) + 1) for label in labels)


def branch_entries(tree, top):
    n = len(tree) + 1
    leaves = {i: frozenset([i]) for i in range(n)}
    for m, (a, b) in enumerate(tree[:, :2].astype(int)):
        leaves[n + m] = leaves[a] | leaves[b]
    whole = leaves[top]
    nodes = [leaves[v] for v in range(n, 2 * n - 1) if leaves[v] <= whole]

    def cut(j):
        pieces = nodes[: len(nodes) - j] + [frozenset([i]) for i in whole]
        return {a for a in pieces if not any(a < b for b in pieces)}

    cuts, by_size = [cut(j) for j in range(1, len(nodes))], sorted(nodes, key=len)
    entries = list(cuts)
    for clusters in cuts:
        for alone in sorted((c for c in clusters if len(c) == 1), key=min):
            for node in by_size:
                for home in clusters:
                    if node <= home and node | alone != whole:
                        entries.append(clusters - {alone, home} | {home | alone})
    for node in by_size:
        entries += [{c - node for c in clusters if c - node} | {node} for clusters in cuts]
    entries.append({whole})
    pairs = [node for node in nodes if len(node) == 2]
    kept = [e for e in entries if all(any(pair <= c for c in e) for pair in pairs)]
    return list(dict.fromkeys(map(frozenset, kept))), whole


def all_candidates(tree):
    branches = [branch_entries(tree, int(top)) for top in tree[-1, :2]]
    (first, _), (second, _) = sorted(branches, key=lambda branch: min(branch[1]))
    owner = lambda clusters: {i: c for c in clusters for i in c}  # noqa: E731
    return np.array(
        [numbered(c for _, c in sorted(owner(a | b).items())) for a in first for b in second]
    )


def rank_sum_winner(outcome_score, quality):
    rows = np.arange(len(quality))
    quality_rank = np.argsort(np.argsort(-np.nan_to_num(quality, nan=-np.inf), kind="stable"))
    score = np.maximum(outcome_score, -1e200)
    ahead = (score > score[:, None] + 1e-9) | (
        (score >= score[:, None] - 1e-9) & (rows < rows[:, None])
    )
    outcome_rank = ahead.sum(axis=1)
    return np.lexsort((outcome_rank, outcome_rank + quality_rank))[0]


def concordance_table(time, event, labels):
    def vote(j, u, i):
        if not event[j]:
            return event[u] and event[i] and max(time[u], time[i]) <= time[j]
        if event[u] and event[i]:
            return 1 if (time[u] >= time[j]) == (time[i] >= time[j]) else -1
        if not event[u] and not event[i]:
            return min(time[u], time[i]) > time[j]
        died, censored = (u, i) if event[u] else (i, u)
        return -int(time[died] <= time[j] < time[censored])

    n, table = len(time), np.zeros((len(time), labels.max() + 1))
    for u, g in np.ndindex(table.shape):
        votes = [
            int(vote(j, u, i)) for i in np.flatnonzero(labels == g) for j in range(n) if j != i
        ]
        table[u, g] = sum(votes) / (1 + np.abs(votes).sum())
    return table
