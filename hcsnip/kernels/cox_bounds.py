"""Bounds on every candidate's Cox likelihood that are sums over its two entries.

Fit each list's average entry as one cluster, giving z_r and the first list's share w_r of it. Any
z and w give true bounds; these make them tight.

Below: log x ≤ log z + x/z − 1 leaves a Poisson likelihood, whose maximum is a sum over clusters.
Above: by Jensen's inequality, log(Z_a + Z_b) ≥ w log(Z_a/w) + (1 − w) log(Z_b/(1 − w)), which
leaves one weighted fit per entry.

A weighted fit has no maximum when, say, a branch's last survivor is in a cluster without events.
Such entries move to a further *layer*, with shares that suit them. Each candidate
belongs to one layer; an entry's bound is −∞ in the layers that it is not in.
"""

import numpy as np

from hcsnip.kernels.candidates import Candidates
from hcsnip.kernels.cox import (
    Workspace,
    climb,
    event_term,
    expect_events,
    has_small_strata,
    load_entry,
    maximise,
    most_gain,
    sink_loners,
    workspace,
)
from hcsnip.kernels.cox_baseline import Baseline, cluster_usage, fit_average, split_z
from hcsnip.kernels.cox_newton import Stop, newton
from hcsnip.kernels.risk_sets import ClusterRisk
from hcsnip.support.jit import ZERO, routine, step
from hcsnip.support.types import Floats

# Finite, so that adding −∞ to it is safe.
UNBOUNDED = 1e100
_MARGIN = 1e-5
_SLACK = 0.025  # a bound may be this much too high, for a quicker fit
_MOST_LAYERS = 12


@routine
def _event_terms(risk: ClusterRisk, hazard: Floats) -> Floats:
    """Each cluster's d log h."""
    terms = np.zeros(len(risk.deaths))
    for c in range(len(terms)):
        if risk.deaths[c] > 0:
            terms[c] = risk.deaths[c] * np.log(hazard[c])
    return terms


@routine
def lower_bounds(candidates: Candidates, risk: ClusterRisk, baseline: Baseline) -> Floats:
    """ℓ(a, b) ≥ lower[0, a] + lower[0, b]: one layer serves all."""
    poisson, log_z = _event_terms(risk, baseline.hazard), 0.0
    for row in range(baseline.parts.shape[1]):
        log_z += np.log(baseline.parts[0, row] + baseline.parts[1, row])
    lower = np.empty((1, candidates.n_first + candidates.n_second))
    for entry in range(lower.shape[1]):
        lower[0, entry] = -1e-8 - log_z / 2
        for slot in range(candidates.entry_start[entry], candidates.entry_start[entry + 1]):
            lower[0, entry] += poisson[candidates.clusters[slot]]
    return lower


@step
def _weighted_log_ratio(work: Workspace, reference: Floats, weight: Floats) -> float:
    """Σ weight · log(z/reference) from below, by a series: that vectorises, and log does not."""
    total, z, inverse = 0.0, work.z, work.inverse
    for row in range(len(weight)):
        s = (z[row] - reference[row]) / (z[row] + reference[row])
        t = s * s
        # Where the terms are negative, the last is raised to cover all that follow it.
        tail = inverse[row] * reference[row] if s < 0 else weight[row]
        series = 1 + t * (1 / 3 + t * (1 / 5 + t * (1 / 7)))
        total += s * (weight[row] * series + tail * (t * t) * (t * t) * (1 / 9))
    return 2 * total


@step
def _climbed_bound(
    risk: ClusterRisk, work: Workspace, k: int, reference: Floats, weight: Floats, terms: Floats
) -> float:
    """The weighted fit's maximum plus Σ weight · log reference, if simple steps can bound it."""
    previous = np.inf
    for n_steps in range(30):
        misfit = expect_events(risk, work, k, weight)
        slack = most_gain(risk, work, k, misfit) + 10 * _MARGIN if 2 * misfit < _SLACK else np.inf
        if misfit < 1e-7 and misfit < 0.9 * previous:
            slack = _MARGIN
        if slack < _SLACK:
            bound = event_term(risk, work, k) if n_steps else 0.0
            for g in range(0 if n_steps else k):
                bound += terms[work.clusters[g]]
            bound -= _weighted_log_ratio(work, reference, weight)
            return min(bound + slack, UNBOUNDED)
        if not misfit < (0.05 if has_small_strata(risk) else 0.95) * previous:
            break
        previous = misfit
        climb(risk, work, k)
    return UNBOUNDED


@routine
def _newton_bound(
    risk: ClusterRisk, work: Workspace, k: int, reference: Floats, weight: Floats
) -> float:
    """As `_climbed_bound`, going on from where that gave up."""
    expect_events(risk, work, k, weight)
    for row in range(len(weight)):
        if work.z[row] < 1e-149 and weight[row] > 1e-7:
            return UNBOUNDED
    sink_loners(risk, work, k, weight)
    stop = Stop(-np.inf, np.inf, 1e-7, 40, 20.0 + 2 * k)
    bound = newton(risk, work.clusters[:k], work.hazard[:k], weight, stop)
    for row in range(len(weight)):
        bound += weight[row] * np.log(reference[row])
    return min(bound + _MARGIN, UNBOUNDED)


@step
def _bound_list(
    candidates: Candidates,
    risk: ClusterRisk,
    work: Workspace,
    start: Floats,
    terms: Floats,
    parts: Floats,
    side: int,
    weight: Floats,
    bounds: Floats,
    insist: bool,
) -> tuple[int, int]:
    """Bound one list's entries in a layer; return how many have a bound, and how many none."""
    offset, n_bounded, n_unbounded = 0.0, 0, 0
    for row in range(len(weight)):
        z = parts[0, row] + parts[1, row]
        weight[row] = parts[side, row] / z
        offset -= weight[row] * np.log(z)
    for entry in range(side * candidates.n_first, len(bounds) if side else candidates.n_first):
        if bounds[entry] > -np.inf:
            k = load_entry(candidates, risk, start, entry, work, ZERO)
            bound = _climbed_bound(risk, work, k, parts[side], weight, terms)
            if insist and bound == UNBOUNDED:
                bound = _newton_bound(risk, work, k, parts[side], weight)
            bounds[entry] = offset + bound
            n_unbounded += bounds[entry] == UNBOUNDED
            n_bounded += bounds[entry] < UNBOUNDED
    return n_bounded, n_unbounded


@step
def _simplest(candidates: Candidates, bounds: Floats, first: int, stop: int) -> int:
    """The entry of this layer and list that has the fewest clusters."""
    best, fewest = first, candidates.n_samples + 1
    for entry in range(first, stop):
        size = candidates.entry_start[entry + 1] - candidates.entry_start[entry]
        if bounds[entry] > -np.inf and size < fewest:
            best, fewest = entry, size
    return best


@routine
def upper_bounds(candidates: Candidates, risk: ClusterRisk, baseline: Baseline) -> Floats:
    """ℓ(a, b) ≤ upper[layer, a] + upper[layer, b] in the candidate's layer."""
    edges = (ZERO, candidates.n_first, candidates.n_first + candidates.n_second)
    upper, n_layers = np.empty((_MOST_LAYERS, edges[2])), 1
    for entry in range(edges[2]):
        upper[0, entry] = 0
    work, parts, start = workspace(risk), baseline.parts, baseline.hazard
    weight, terms = np.empty(parts.shape[1]), _event_terms(risk, start)
    for layer in range(_MOST_LAYERS):
        if layer == n_layers:
            break
        bounds = upper[layer]
        if layer:
            a = _simplest(candidates, bounds, edges[0], edges[1])
            b = _simplest(candidates, bounds, edges[1], edges[2])
            k_first = load_entry(candidates, risk, start, a, work, ZERO)
            k = load_entry(candidates, risk, start, b, work, k_first)
            maximise(risk, work, k, -np.inf, np.inf)
            parts = np.empty(parts.shape)
            split_z(risk, work, k_first, k, parts)
            # Capped by the simplest candidate's z, the average shares its gaps.
            for side in range(2):
                for row in range(len(weight)):
                    parts[side, row] *= 2
            parts = fit_average(
                candidates, risk, cluster_usage(candidates, bounds), start, parts
            ).parts
        for side in range(2):
            n_bounded, n_unbounded = _bound_list(
                candidates,
                risk,
                work,
                start,
                terms,
                parts,
                side,
                weight,
                bounds,
                layer > 0 or has_small_strata(risk),
            )
            partners = edges[2 - side] - edges[1 - side]
            is_worth_it = n_unbounded * (partners - 1) > partners and (n_bounded or not layer)
            if has_small_strata(risk):  # bounds cost as much as fits, and rule out few of them
                is_worth_it = is_worth_it and n_bounded * partners > 100 * n_unbounded
            if is_worth_it and n_layers < _MOST_LAYERS:
                for entry in range(edges[2]):
                    upper[n_layers, entry] = bounds[entry]
                    if edges[side] <= entry < edges[side + 1]:
                        upper[layer if bounds[entry] == UNBOUNDED else n_layers, entry] = -np.inf
                n_layers += 1
    return upper[:n_layers]
