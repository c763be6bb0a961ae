"""Newton's method for the Cox likelihood of a partition, safe when coefficients diverge."""

import numpy as np

from hcsnip.kernels.risk_sets import ClusterRisk
from hcsnip.support.jit import kernel
from hcsnip.support.types import Floats, Ints


@kernel
def newton(risk: ClusterRisk, clusters: Ints, hazard: Floats) -> float:
    """Climb from `hazard`, which is updated, and return ℓ.

    A diverging coefficient gains about 1 a step, while ℓ closes in on its limit.
    """
    k, n_rows = len(clusters), risk.at_risk.shape[1]
    shares, coupling = np.empty((k, n_rows)), np.empty((k, k))
    beta, trial, step = np.empty(k), np.empty(k), np.zeros(k)
    for g in range(k):
        beta[g] = np.log(hazard[g])
    loglik, scale, decrement = -np.inf, 1.0, 1.0
    while scale * decrement > 1e-11:
        for g in range(k):
            trial[g] = beta[g] + scale * step[g]
        reached = _evaluate(risk, clusters, trial, shares)
        if not reached > loglik:
            scale /= 2
            continue
        loglik, beta, trial = reached, trial, beta
        for g in range(k):
            step[g] = risk.deaths[clusters[g]]
            for row in range(n_rows):
                step[g] -= shares[g, row]
            for h in range(g):
                total = 0.0
                for row in range(n_rows):
                    total += shares[g, row] * shares[h, row]
                coupling[g, h] = total
        scale, decrement = 1.0, _solve_laplacian(coupling, step)
        for g in range(k):
            scale = min(scale, (4 + k) / abs(step[g]))
    for g in range(k):
        hazard[g] = np.exp(beta[g])
    return loglik


@kernel
def _evaluate(risk: ClusterRisk, clusters: Ints, beta: Floats, shares: Floats) -> float:
    """Return ℓ and set each cluster's share of z, scaling each row by its largest hazard."""
    k = len(clusters)
    relative = np.empty(k)
    loglik, scaled_by = 0.0, np.inf
    for g in range(k):
        loglik += risk.deaths[clusters[g]] * beta[g]
    for row in range(shares.shape[1]):
        largest = -np.inf
        for g in range(k):
            if risk.at_risk[clusters[g], row] > 0:
                largest = max(largest, beta[g])
        if largest != scaled_by:
            scaled_by = largest
            for g in range(k):
                relative[g] = np.exp(min(beta[g] - largest, 0.0))
        z = 0.0
        for g in range(k):
            shares[g, row] = risk.at_risk[clusters[g], row] * relative[g]
            z += shares[g, row]
        for g in range(k):
            shares[g, row] /= z
        loglik -= largest + np.log(z)
    return loglik


@kernel
def _solve_laplacian(coupling: Floats, step: Floats) -> float:
    """Turn the gradient in `step` into Newton's step; return their product.

    The Hessian is the Laplacian of the couplings (the lower triangle). Elimination in that form
    never subtracts, so it stays accurate when a coupling all but vanishes.
    """
    k = len(step)
    decrement = 0.0
    for g in range(k - 1, 0, -1):
        pivot = 1e-13
        for h in range(g):
            pivot += coupling[g, h]
        coupling[g, g] = pivot
        decrement += step[g] ** 2 / pivot
        for h in range(g):
            share = coupling[g, h] / pivot
            step[h] += share * step[g]
            for j in range(h):
                coupling[h, j] += share * coupling[g, j]
    step[0] = 0
    for g in range(1, k):
        for h in range(g):
            step[g] += coupling[g, h] * step[h]
        step[g] /= coupling[g, g]
    return decrement
