"""The outcome score of one candidate, with a memory of fits.

Clusters without events drop out of the likelihood. So where events are few, millions of candidates
share a fit and tie exactly, and no bound can tell them apart.
"""

from typing import Any, NamedTuple

import numpy as np

from hcsnip.kernels.candidates import Candidates, scramble
from hcsnip.kernels.cox import Workspace, load_pair, maximise, workspace
from hcsnip.kernels.risk_sets import ClusterRisk
from hcsnip.support.jit import routine, step
from hcsnip.support.types import Floats, Ints

# Everything here is on the scale of ℓ, half that of BIC, where scores within 1e-9 tie.
TIE = 0.5e-9
WORST = -1e200
_FEW_ROWS = 32
_MOST_SLOTS = 2**23
Pair = tuple[Any, Any]


class Penalty(NamedTuple):
    """Candidate (a, b) scores ℓ + entry[a] + entry[b] + joint[group[a] + group[b]]."""

    entry: Floats
    group: Ints
    joint: Floats


class Scores(NamedTuple):
    """Layers of per-entry bounds, with the entries' own penalties, and what an exact fit needs.

    With no rows in `risk`, the likelihood is a sum over clusters and the bounds are exact.
    """

    lower: Floats
    upper: Floats
    penalty: Penalty
    risk: ClusterRisk
    start: Floats


class Fits(NamedTuple):
    """A key for each entry's clusters with events; and by slot, a candidate's key and ℓ or NaN.

    If `low` ≤ `high`, only scores between them are asked about, and every fit is kept.
    """

    entry_key: Ints
    key: Ints
    loglik: Floats
    work: Workspace
    low: float
    high: float


@routine
def no_fits(candidates: Candidates, risk: ClusterRisk) -> Fits:
    n_entries, n_slots = len(candidates.entry_start) - 1, 64
    while n_slots < 8 * n_entries:
        n_slots *= 2
    cluster_key = np.zeros(len(candidates.cluster_start) - 1, np.int64)
    for c in range(len(risk.deaths)):
        if risk.deaths[c] > 0:
            cluster_key[c] = _cluster_key(risk, c)
    entry_key = np.empty(n_entries, np.int64)
    for entry in range(n_entries):
        entry_key[entry] = 1
        for slot in range(candidates.entry_start[entry], candidates.entry_start[entry + 1]):
            entry_key[entry] += cluster_key[candidates.clusters[slot]]
    return Fits(
        entry_key, np.zeros(n_slots, np.int64), np.empty(n_slots), workspace(risk), np.inf, -np.inf
    )


@routine
def room_for(candidates: Candidates, fits: Fits, count: int, low: float, high: float) -> Fits:
    """A new memory, for `count` candidates that will each be compared with many scores."""
    n_slots, entry_key = 64, np.empty(len(fits.entry_key), np.int64)
    while n_slots < min(3 * count, _MOST_SLOTS):
        n_slots *= 2
    # A fit that stopped early is on the right side only for candidates with the same penalty.
    for entry in range(len(entry_key)):
        size = candidates.entry_start[entry + 1] - candidates.entry_start[entry]
        entry_key[entry] = fits.entry_key[entry] + size * 0x5851F42D4C957F2D
    return Fits(entry_key, np.zeros(n_slots, np.int64), np.empty(n_slots), fits.work, low, high)


@step
def _cluster_key(risk: ClusterRisk, c: int) -> int:
    """Over few rows, different clusters often have the same numbers at risk, and share a key."""
    if risk.at_risk.shape[1] > _FEW_ROWS:
        return scramble(c)
    key = scramble(int(risk.deaths[c]))
    for row in range(risk.at_risk.shape[1]):
        key = scramble(key + int(risk.at_risk[c, row] * 2**20))
    return key


@step
def _slot(keys: Ints, key: int) -> int:
    """Where the key is, or is to go: the first free one of four slots, or else the last."""
    slot = key & (len(keys) - 1)
    for _ in range(3):
        if keys[slot] == key or keys[slot] == 0:
            break
        slot = (slot + 1) & (len(keys) - 1)
    return slot


@step
def remembered(entry_key: Ints, keys: Ints, loglik: Floats, a: int, b: int) -> float:
    """The candidate's ℓ, or NaN if it is not known."""
    key = entry_key[a] + entry_key[b]
    slot = _slot(keys, key)
    return loglik[slot] if keys[slot] == key else np.nan


@step
def score_of(
    candidates: Candidates, scores: Scores, pair: Pair, low: float, high: float, fits: Fits
) -> float:
    """A candidate's score: exact if it lies from `low` to `high`, else some value on its side."""
    a, b = pair
    penalty, risk, work = scores.penalty, scores.risk, fits.work
    joint = penalty.joint[penalty.group[a] + penalty.group[b]]
    if len(work.z) == 0 or joint == WORST:
        return scores.lower[0, a] + scores.lower[0, b] + joint
    offset = penalty.entry[a] + penalty.entry[b] + joint
    key = int(fits.entry_key[a] + fits.entry_key[b])
    slot = _slot(fits.key, key)
    is_kept = fits.key[slot] == key
    if is_kept and not np.isnan(fits.loglik[slot]):
        return offset + fits.loglik[slot]
    # Most fits are asked for once and may stop early. Only a repeat is finished, and kept.
    slack = np.inf if is_kept else TIE
    if fits.low <= fits.high:
        low, high, is_kept = fits.low, fits.high, True
    k = load_pair(candidates, risk, scores.start, a, b, work)
    loglik = maximise(risk, work, k, low - offset - slack, high - offset + slack)
    fits.key[slot], fits.loglik[slot] = key, loglik if is_kept else np.nan
    return offset + loglik
