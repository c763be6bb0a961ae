"""The log-rank test with permutation variance (as in R's coin), and Pearson's chi-square."""

from typing import Any

import numpy as np
from scipy import special

from hcsnip.support.jit import kernel
from hcsnip.support.types import Bools, Floats, Ints


def outcome_order(time: Floats, strata: Ints | None) -> tuple[Ints, Ints]:
    """The samples by stratum and then time, and each sample's stratum."""
    if strata is None:
        return np.argsort(time), np.zeros(len(time), np.int64)
    return np.lexsort((time, strata)), strata


def logrank_scores(time: Floats, event: Bools, strata: Ints | None = None) -> Floats:
    """Each sample's expected events (its stratum's Nelson-Aalen hazard) less its observed ones."""
    return weighted_scores(time, event, *outcome_order(time, strata), 0.0)


def tarone_ware_scores(time: Floats, event: Bools, strata: Ints | None = None) -> Floats:
    """Log-rank scores in which each time weighs the root of the share that is still at risk."""
    return weighted_scores(time, event, *outcome_order(time, strata), 0.5)


@kernel
def weighted_scores(time: Floats, event: Bools, order: Ints, strata: Ints, power: float) -> Floats:
    """Among the samples in `order`. Each time weighs this `power` of the share still at risk."""
    n = len(order)
    scores = np.empty(len(time))
    start = stratum_start = stratum_stop = 0
    total = 0.0
    while start < n:
        if start == stratum_stop:
            total, stratum_start = 0.0, start
            while stratum_stop < n and strata[order[stratum_stop]] == strata[order[start]]:
                stratum_stop += 1
        stop, deaths = start, 0
        while stop < stratum_stop and time[order[stop]] == time[order[start]]:
            deaths += event[order[stop]]
            stop += 1
        weight = (
            ((stratum_stop - start) / (stratum_stop - stratum_start)) ** power if power else 1.0
        )
        total += weight * deaths / (stratum_stop - start)
        for position in range(start, stop):
            scores[order[position]] = total - weight * event[order[position]]
        start = stop
    return scores


@kernel
def logrank_chi2(labels: Ints, scores: Floats) -> tuple[float, int]:
    """Chi-square and degrees of freedom for labels from 0, given scores that sum to 0."""
    sizes, sums, squares = np.zeros(len(labels)), np.zeros(len(labels)), 0.0
    for sample in range(len(labels)):
        sizes[labels[sample]] += 1
        sums[labels[sample]] += scores[sample]
        squares += scores[sample] ** 2
    between, df = 0.0, -1
    for g in range(len(sizes)):
        if sizes[g]:
            between += sums[g] ** 2 / sizes[g]
            df += 1
    variance = squares / max(len(labels) - 1, 1)
    return (between / variance if df > 0 and variance >= 1e-12 else 0.0), df


def logrank_test(labels: Ints, scores: Floats, strata: Ints | None = None) -> tuple[Floats, Ints]:
    """Chi-square and degrees of freedom for each row of labels (from 0) and of `scores`."""
    if strata is not None:
        return _stratified(labels, scores[0], _group_totals(labels, scores), strata)
    chi2, df = zip(*map(logrank_chi2, labels, scores), strict=True)
    return np.array(chi2), np.array(df)


def logrank_pvalue(time: Floats, event: Bools, groups: Ints, strata: Ints | None = None) -> float:
    """The p-value for groups that were formed without a look at this outcome."""
    labels, scores = np.unique(groups, return_inverse=True)[1], logrank_scores(time, event, strata)
    return float(np.exp(chi2_log_pvalue(*logrank_test(labels[None], scores[None], strata))[0]))


def _group_totals(labels: Ints, values: Floats) -> Floats:
    """Row by row, the sum of `values` under each label."""
    n_rows, k = len(labels), int(labels.max()) + 1
    cells = labels + k * np.arange(n_rows)[:, None]
    totals: Any = np.bincount(cells.ravel(), values.ravel(), n_rows * k)
    return totals.reshape(n_rows, k)


def _stratified(labels: Ints, scores: Floats, sums: Floats, strata: Ints) -> tuple[Floats, Ints]:
    # Scores sum to 0 in each stratum, and each row permutes them within strata.
    n_strata, k = int(strata.max()) + 1, sums.shape[1]
    size = np.bincount(strata)
    variance = np.bincount(strata, scores**2) / np.maximum(size - 1, 1)
    variance[variance < 1e-12] = 0
    counts = np.array(
        [np.bincount(row * n_strata + strata, minlength=k * n_strata) for row in labels]
    ).reshape(len(labels), k, n_strata)
    covariance = -(counts * (variance / np.maximum(size, 1))) @ counts.transpose(0, 2, 1)
    covariance[:, np.arange(k), np.arange(k)] += counts @ variance
    spread, axes = np.linalg.eigh(covariance)
    informative = spread > 1e-9 * max(variance.max(), 1e-12)
    along = np.einsum("rg,rgj->rj", sums, axes)
    chi2 = (along**2 / np.where(informative, spread, np.inf)).sum(axis=1)
    return chi2, informative.sum(axis=1)


def pearson_test(labels: Ints, levels: Ints) -> tuple[Floats, Ints]:
    """Chi-square and degrees of freedom for each row of labels against that row of `levels`."""
    observed = np.stack(
        [_group_totals(labels, 1.0 * (levels == level)) for level in np.unique(levels[0])], axis=2
    )
    sizes = observed.sum(axis=2, keepdims=True)
    expected = sizes * observed.sum(axis=1, keepdims=True) / labels.shape[1]
    chi2 = ((observed - expected) ** 2 / np.where(expected > 0, expected, 1)).sum(axis=(1, 2))
    return chi2, (np.count_nonzero(sizes, axis=(1, 2)) - 1) * (observed.shape[2] - 1)


def chi2_log_pvalue(chi2: Floats, df: Ints) -> Floats:
    """The log of the upper tail, finite however far out; 0 where there is nothing to test."""
    a, x = np.maximum(df, 1) / 2, chi2 / 2
    tail = special.gammaincc(a, x)
    log_p = np.log(np.maximum(tail, 1e-300))
    far = tail < 1e-290
    if far.any():
        # The asymptotic series; x is far above a here, so its terms shrink at once.
        a, x = a[far], x[far]
        series = 1 + np.cumprod((a[:, None] - np.arange(1, 200)) / x[:, None], axis=1).sum(axis=1)
        log_p[far] = (a - 1) * np.log(x) - x - special.gammaln(a) + np.log(series)
    return np.where(df > 0, log_p, 0.0)
