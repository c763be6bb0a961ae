"""Newton's method for the Cox likelihood of a partition, safe when coefficients diverge."""

from typing import NamedTuple

import numpy as np

from hcsnip.kernels.risk_sets import ClusterRisk
from hcsnip.support.jit import routine, step
from hcsnip.support.types import Floats, Ints


class Stop(NamedTuple):
    """A fit ends once ℓ is sure to be outside `low` to `high`, or a step would add under `gain`.

    It is given up after `steps` steps, or once ℓ has risen by more than `rise`.
    """

    low: float
    high: float
    gain: float
    steps: int
    rise: float


class _Contests(NamedTuple):
    """The rows in which two or more clusters are at risk; in small strata few of them are.

    Contest i has the items `start[i]` to `start[i + 1]`, each a cluster and its number at risk.
    The other rows only lower `deaths` and add to `constant`.
    """

    start: Ints
    cluster: Ints
    at_risk: Floats
    weight: Floats
    deaths: Floats
    constant: float


@step
def exactly(low: float, high: float) -> Stop:
    return Stop(low, high, 1e-11, 1_000_000, np.inf)


@step
def is_settled(loglik: float, slope: float, k: int, stop: Stop) -> bool:
    # Events are whole numbers, so a slope below ½ curves enough to leave under k·slope to gain.
    return loglik > stop.high or (slope < 0.5 and loglik + k * slope < stop.low)


@routine
def newton(risk: ClusterRisk, clusters: Ints, hazard: Floats, weight: Floats, stop: Stop) -> float:
    """Climb from `hazard`, which is updated, and return ℓ; or infinity if it will not settle.

    A diverging coefficient gains about 1 a step, while ℓ closes in on its limit.
    """
    k, contests = len(clusters), _contests(risk, clusters, weight)
    shares, coupling = np.empty(contests.start[-1]), np.empty((k, k))
    beta, trial, move, relative = np.empty(k), np.empty(k), np.empty(k), np.empty(k)
    for g in range(k):
        beta[g], move[g] = np.log(hazard[g]), 0
    loglik, ceiling, scale, decrement, n_steps = -np.inf, np.inf, 1.0, 1.0, 0
    while scale * decrement > stop.gain:
        n_steps += 1
        for g in range(k):
            trial[g] = beta[g] + scale * move[g]
        reached = _evaluate(contests, trial, relative, shares)
        ceiling = min(ceiling, max(reached, loglik) + stop.rise)
        if n_steps > stop.steps or reached > ceiling:
            return np.inf
        if not reached > loglik:
            scale /= 2
            continue
        loglik, beta, trial = reached, trial, beta
        if is_settled(loglik, _derivatives(contests, shares, move, coupling), k, stop):
            break
        previous, decrement = decrement, _solve_laplacian(coupling, move)
        # Only divergence is this slow so near the top, and a stride shortens it.
        is_slow = scale == 1 and stop.gain < decrement < previous < 3 * decrement < 0.1
        scale = 6.0 if is_slow else 1.0
        for g in range(k):
            scale = min(scale, (4 + k) / abs(move[g]))
    for g in range(k):
        hazard[g] = np.exp(beta[g])
    return loglik


@routine
def _contests(risk: ClusterRisk, clusters: Ints, weight: Floats) -> _Contests:
    k, n_rows = len(clusters), len(weight)
    cluster, at_risk = np.empty(k * n_rows + 1, np.int64), np.empty(k * n_rows + 1)
    start, kept, deaths = np.empty(n_rows + 1, np.int64), np.empty(n_rows), np.empty(k)
    for g in range(k):
        deaths[g] = risk.deaths[clusters[g]]
    start[0] = count = 0
    constant = 0.0
    for row in range(n_rows):
        first = last = np.uint64(start[count])
        for g in range(k if weight[row] > 0 else 0):
            cluster[last], at_risk[last] = g, risk.at_risk[np.uint64(clusters[g]), row]
            last += np.uint64(at_risk[last] > 0)
        if last - first > 1:
            kept[count], start[count + 1] = weight[row], last
            count += 1
        elif last > first:
            deaths[cluster[first]] -= weight[row]
            if at_risk[first] != 1:
                constant -= weight[row] * np.log(at_risk[first])
        else:
            constant += weight[row] * (1e3 * k + 700)
    return _Contests(start[: count + 1], cluster, at_risk, kept[:count], deaths, constant)


@step
def _evaluate(contests: _Contests, beta: Floats, relative: Floats, shares: Floats) -> float:
    """Return ℓ and set each item's share of its contest's z."""
    start, cluster, at_risk, weight, deaths, loglik = contests
    top = -np.inf
    for g in range(len(beta)):
        top = max(top, beta[g])
    for g in range(len(beta)):
        loglik += deaths[g] * beta[g]
        relative[g] = np.exp(beta[g] - top)
    product = 1.0
    for row in range(len(weight)):
        first, stop, z, largest = np.uint64(start[row]), np.uint64(start[row + 1]), 0.0, top
        for i in range(first, stop):
            shares[i] = at_risk[i] * relative[np.uint64(cluster[i])]
            z += shares[i]
        if z < 1e-100:  # all of these hazards vanish beside the top one
            z, largest = 0.0, -np.inf
            for i in range(first, stop):
                largest = max(largest, beta[cluster[i]])
            for i in range(first, stop):
                shares[i] = at_risk[i] * np.exp(beta[cluster[i]] - largest)
                z += shares[i]
        inverse = 1 / z
        for i in range(first, stop):
            shares[i] *= inverse
        loglik -= weight[row] * largest
        # One logarithm serves many rows, where they have no weights.
        if weight[row] == 1 and 1e-200 < product < 1e200:
            product *= z
        elif weight[row] == 1:
            loglik, product = loglik - np.log(product), z
        else:
            loglik -= weight[row] * np.log(z)
    return loglik - np.log(product)


@step
def _derivatives(contests: _Contests, shares: Floats, gradient: Floats, coupling: Floats) -> float:
    """Set the gradient and the lower triangle of the couplings; return the sum of the slopes."""
    start, cluster, _, weight, deaths, _ = contests
    for g in range(len(deaths)):
        gradient[g] = deaths[g]
        for h in range(g):
            coupling[g, h] = 0
    for row in range(len(weight)):
        first = np.uint64(start[row])
        for i in range(first, np.uint64(start[row + 1])):
            own, share = np.uint64(cluster[i]), shares[i] * weight[row]
            gradient[own] -= share
            for j in range(first, i):
                coupling[own, np.uint64(cluster[j])] += share * shares[j]
    slope = 0.0
    for g in range(len(deaths)):
        slope += abs(gradient[g])
    return slope


@step
def _solve_laplacian(coupling: Floats, move: Floats) -> float:
    """Turn the gradient in `move` into Newton's step; return their product.

    The Hessian is the Laplacian of the couplings (the lower triangle). Elimination in that form
    never subtracts, so it stays accurate when a coupling all but vanishes.
    """
    k = len(move)
    decrement = 0.0
    for g in range(k - 1, 0, -1):
        pivot = 1e-13
        for h in range(g):
            pivot += coupling[g, h]
        coupling[g, g] = pivot
        decrement += move[g] ** 2 / pivot
        for h in range(g):
            share = coupling[g, h] / pivot
            move[h] += share * move[g]
            for j in range(h):
                coupling[h, j] += share * coupling[g, j]
    move[0] = 0
    for g in range(1, k):
        for h in range(g):
            move[g] += coupling[g, h] * move[h]
        move[g] /= coupling[g, g]
    return decrement
