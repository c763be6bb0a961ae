"""Refusing a patient who is in the cohort twice.

With one sample in a training fold and the other in its test fold, noise predicts survival.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import bdtrc

from hcsnip.support.checks import named
from hcsnip.support.errors import InputError
from hcsnip.support.outcome import Survival
from hcsnip.support.types import Bools, Floats, Ints

# Runs of features from all over the profile. So many give a correlation to within 0.05.
_RUNS, _RUN_LENGTH = 48, 8
# A pair's closeness is its distance over that of the fourth neighbour, who is taken for a stranger.
_STRANGER = 4
# For each degree of closeness, how improbable the number of shared outcomes must be.
_LEVELS = {0.3: 1e-3, 0.5: 3e-4, 0.7: 1e-5, 0.85: 1e-6}
# An outcome may be this many times as common within a subtype as in the whole cohort.
_CROWDING = 2


def refuse_repeats(values: Floats, survival: Survival, samples: pd.Index | None) -> None:
    """Refuse repeated names, and samples that share an outcome and have unusually close profiles.

    `values` are samples × features without gaps, centred or not.
    """
    if samples is not None and samples.has_duplicates:
        raise _duplicates(np.flatnonzero(samples.duplicated()), samples)
    outcome = pd.factorize(survival.time + 1j * survival.event)[0]
    tied = np.flatnonzero(np.bincount(outcome)[outcome] > 1)
    if not len(tied) or values.shape[1] <= 10:  # strangers can be alike in a few features
        return
    sketch = _some_features(values)
    if twins := _exact_twins(sketch, outcome, tied):
        raise _duplicates(np.array(twins), samples)
    unit = _directions(sketch)
    pairs = max(_close_pairs(unit, outcome, tied), _closed_groups(unit, outcome), key=len)
    if len(pairs):
        shown = "; ".join(named(pair, samples).replace(", ", " with ", 1) for pair in pairs[:5])
        raise InputError(
            f"{len(pairs):,} pair(s) of samples look like duplicates of one patient: {shown}"
            f"{'; …' * (len(pairs) > 5)}. They have the same outcome, and profiles far closer than "
            "strangers have. That would make noise seem to predict survival. Keep one sample per "
            "patient; read_cohort does so if the clinical table has a column of patients."
        )


def _duplicates(repeated: Ints, samples: pd.Index | None) -> InputError:
    return InputError(
        f"Samples {named(repeated, samples)} are duplicates: they repeat an earlier name, or "
        "an earlier profile and outcome. Keep one sample per patient."
    )


def _some_features(values: Floats) -> Floats:
    if values.shape[1] <= _RUNS * _RUN_LENGTH:
        return values
    starts = np.linspace(0, values.shape[1] - _RUN_LENGTH, _RUNS).astype(int)
    return np.hstack([values[:, start : start + _RUN_LENGTH] for start in starts])


def _exact_twins(sketch: Floats, outcome: Ints, tied: Ints) -> list[int]:
    """Patients can share calls, such as one lost arm, and zeros, but not ten measured amounts."""
    groups: dict[tuple[int, bytes], list[int]] = {}
    for row in tied.tolist():
        groups.setdefault((outcome[row], sketch[row].tobytes()), []).append(row)
    alike = [rows for rows in groups.values() if len(rows) > 1]
    if not alike:
        return []
    n_levels = 1 + np.count_nonzero(np.diff(np.sort(sketch, axis=0), axis=0), axis=0)
    amounts = sketch[:, n_levels >= min(10, len(sketch) / 2)]
    twins = []
    for rows in alike:
        is_uncommon = (amounts == amounts[rows[0]]).sum(axis=0) - len(rows) <= len(sketch) / 5
        twins += rows[1:] * bool(is_uncommon.sum() > 10)
    return sorted(twins)


def _directions(sketch: Floats) -> NDArray[np.float32]:
    """Unit profiles in which no feature, and no outlier, outweighs the rest."""
    centred = sketch - sketch.mean(axis=0)
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(centred))
    centred /= np.where(spread > 0, spread, 1)
    unit = np.clip(centred.astype(np.float32), -3, 3)
    unit /= np.sqrt(np.einsum("ij,ij->i", unit, unit) + 1e-12)[:, None]
    return unit


def _neighbours(unit: NDArray[np.float32], rows: Ints, count: int) -> tuple[Ints, Floats]:
    """The nearest other samples of these rows, the nearest first, and their distances."""
    nearest, distance = np.empty((len(rows), count), np.int64), np.empty((len(rows), count))
    for first in range(0, len(rows), 256):
        block = slice(first, first + 256)
        similarity = unit[rows[block]] @ unit.T
        each = np.arange(len(similarity))
        similarity[each, rows[block]] = -np.inf
        for rank in range(count):
            nearest[block, rank] = found = similarity.argmax(axis=1)
            distance[block, rank] = 1 - similarity[each, found]
            similarity[each, found] = -np.inf
    return nearest, distance


def _close_pairs(unit: NDArray[np.float32], outcome: Ints, tied: Ints) -> Ints:
    """Close pairs with one outcome, if there are more of them than chance allows.

    Closeness is judged without the outcome and against each sample's own surroundings, so that
    subtypes and pooled studies do not count. Chance is the highest of three rates: how often
    any two samples share an outcome, how often strangers around the close pairs do, and how
    common the shared outcomes are.
    """
    n, none = len(unit), np.empty((0, 2), np.int64)
    if n < 3 * _STRANGER:
        return none
    partner, gap, reach = np.zeros(n, np.int64), np.zeros(n), np.zeros(n)
    for rows in (tied, np.setdiff1d(np.arange(n), tied)):
        nearest, distance = _neighbours(unit, rows, _STRANGER)
        partner[rows], gap[rows], reach[rows] = nearest[:, 0], distance[:, 0], distance[:, -1]
        if not ((outcome[partner] == outcome) & (gap < max(_LEVELS) * reach)).any():
            return none
    reach = np.minimum(reach, reach[partner])
    # Rounding errors must not tell identical profiles apart.
    closeness = (gap + 1e-4) / (reach + 1e-4)
    sizes = np.bincount(outcome)
    any_two = sizes @ (sizes - 1) / (n * (n - 1))
    found = none
    is_mutual = partner[partner] == np.arange(n)
    for level, alpha in _LEVELS.items():
        rows = np.flatnonzero(is_mutual & (closeness < level))
        firsts = rows[rows < partner[rows]]
        alike = firsts[outcome[firsts] == outcome[partner[firsts]]]
        if len(alike) <= len(found):
            continue
        around = _neighbours(unit, rows, 3 * _STRANGER - 1)[0][:, _STRANGER - 1 :]
        nearby = np.zeros(n)
        nearby[rows] = (outcome[around] == outcome[rows, None]).mean(axis=1)
        commonness = (sizes[outcome[alike]] - 2).mean() / (n - 2)
        rate = max(any_two, nearby[rows].mean(), commonness)
        # Where most share one outcome, the few pairs that share a rare one are the evidence.
        own = np.maximum(nearby, _CROWDING * (sizes[outcome] - 1) / (n - 1)).clip(max=1)
        chances = (own[firsts] + own[partner[firsts]]) / 2
        by_count = bdtrc(len(alike) - 1, len(firsts), rate)
        if min(by_count, _chance_of(np.isin(firsts, alike), chances)) < alpha:
            found = np.column_stack([alike, partner[alike]])
    return found


def _chance_of(happened: Bools, chances: Floats) -> float:
    """Chernoff's bound on the chance of coincidences that are together at least this rare."""
    chances, tilt = np.maximum(chances, 1e-9), np.linspace(0, 3, 31)
    moments = np.log(1 - chances + chances ** (1 - tilt[:, None])).sum(axis=1)
    return float(np.exp((moments + tilt * np.log(chances[happened]).sum()).min()))


def _closed_groups(unit: NDArray[np.float32], outcome: Ints) -> Ints:
    """Pairs from patients with so many samples that even a sample's fourth neighbour is their own.

    All samples with such a patient's outcome are closer to each other than to any other.
    """
    sizes, pairs = np.bincount(outcome), []
    for code in np.flatnonzero((sizes > _STRANGER) & (sizes <= min(len(unit) / 4, 100))):
        is_own = outcome == code
        rows = np.flatnonzero(is_own)
        for row in rows:
            similarity = unit @ unit[row]
            if similarity[is_own].min() <= similarity[~is_own].max() + 1e-4:
                break
        else:
            pairs.append(rows[:2])
    # One or two such groups may be small studies that closed on one day.
    return np.array(pairs * (len(pairs) >= 3), np.int64).reshape(-1, 2)
