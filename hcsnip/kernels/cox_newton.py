"""Newton's method for the Cox likelihood of a partition, safe when coefficients diverge."""

from typing import NamedTuple

import numpy as np

from hcsnip.kernels.risk_sets import ClusterRisk
from hcsnip.support.jit import routine, step
from hcsnip.support.types import Floats, Ints


class Stop(NamedTuple):
    """A fit ends once ℓ is sure to be outside `low` to `high`, or a step would add under `gain`."""

    low: float
    high: float
    gain: float
    steps: int


@step
def exactly(low: float, high: float) -> Stop:
    return Stop(low, high, 1e-11, 1_000_000)


@step
def is_settled(loglik: float, slope: float, k: int, stop: Stop) -> bool:
    # Events are whole numbers, so a slope below ½ curves enough to leave under k·slope to gain.
    return loglik > stop.high or (slope < 0.5 and loglik + k * slope < stop.low)


@routine
def newton(risk: ClusterRisk, clusters: Ints, hazard: Floats, weight: Floats, stop: Stop) -> float:
    """Climb from `hazard`, which is updated, and return ℓ; or infinity if it will not settle.

    A diverging coefficient gains about 1 a step, while ℓ closes in on its limit.
    """
    k, n_rows = len(clusters), risk.at_risk.shape[1]
    shares, coupling = np.empty((k, n_rows)), np.empty((k, k))
    beta, trial, move = np.empty(k), np.empty(k), np.zeros(k)
    for g in range(k):
        beta[g] = np.log(hazard[g])
    loglik, scale, decrement, n_steps = -np.inf, 1.0, 1.0, 0
    while scale * decrement > stop.gain:
        n_steps += 1
        if n_steps > stop.steps:
            return np.inf
        for g in range(k):
            trial[g] = beta[g] + scale * move[g]
        reached = _evaluate(risk, clusters, trial, weight, shares)
        if not reached > loglik:
            scale /= 2
            continue
        loglik, beta, trial = reached, trial, beta
        for g in range(k):
            move[g] = risk.deaths[clusters[g]]
            for row in range(n_rows):
                move[g] -= shares[g, row] * weight[row]
            for h in range(g):
                total = 0.0
                for row in range(n_rows):
                    total += shares[g, row] * shares[h, row] * weight[row]
                coupling[g, h] = total
        slope = 0.0
        for g in range(k):
            slope += abs(move[g])
        if is_settled(loglik, slope, k, stop):
            break
        scale, decrement = 1.0, _solve_laplacian(coupling, move)
        for g in range(k):
            scale = min(scale, (4 + k) / abs(move[g]))
    for g in range(k):
        hazard[g] = np.exp(beta[g])
    return loglik


@routine
def _evaluate(
    risk: ClusterRisk, clusters: Ints, beta: Floats, weight: Floats, shares: Floats
) -> float:
    """Return ℓ and set each cluster's share of z, scaling each row by its largest hazard."""
    k = len(clusters)
    relative = np.empty(k)
    loglik, scaled_by = 0.0, np.inf
    for g in range(k):
        loglik += risk.deaths[clusters[g]] * beta[g]
    for row in range(shares.shape[1]):
        largest = -1e3 * k
        for g in range(k):
            if risk.at_risk[clusters[g], row] > 0:
                largest = max(largest, beta[g])
        if largest != scaled_by:
            scaled_by = largest
            for g in range(k):
                relative[g] = np.exp(min(beta[g] - largest, 0.0))
        z = 1e-300
        for g in range(k):
            shares[g, row] = risk.at_risk[clusters[g], row] * relative[g]
            z += shares[g, row]
        for g in range(k):
            shares[g, row] /= z
        loglik -= weight[row] * (largest + np.log(z))
    return loglik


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
