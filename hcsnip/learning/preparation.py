"""Step 1: bring a layer's values to z-scores, each batch on its own, without the outcome."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from hcsnip.model.features import Features, feature_names, merge_repeats
from hcsnip.model.inputs import UNNAMED, title_of
from hcsnip.model.layer import Layer, measured_rows
from hcsnip.model.scale import MOST_GAPS_IN_FEATURE, Scale
from hcsnip.model.scale_check import MOST_GAPS_IN_PATIENT, ScaleCheck, refuse_gaps
from hcsnip.model.transform import Transform, are_calls
from hcsnip.support.checks import Profiles, check_profiles
from hcsnip.support.errors import InputError
from hcsnip.support.types import Floats, Ints

FEWEST_IN_BATCH = 5
# From here single precision is worth its error, as it halves the memory and the time.
_MANY_VALUES = 2_000_000
_ONLY_CENTRED = "Values are calls, such as of mutations, and were only centred."


class Standardised(NamedTuple):
    """A layer, and the z-scores and shares of `gaps` of the patients `rows` who have it."""

    layer: Layer
    rows: Ints
    scores: Floats
    gaps: Floats


def standardise_layer(
    name: str, given: Profiles, batch: Ints | None, log: bool | str
) -> Standardised:
    merged, title = merge_repeats(given), title_of(name)
    values = merged.values
    members = _members(values, name, batch)
    kind = "calls" if are_calls(values) and log is not True else "measurements"
    scales = [_learn_scale(_rows_of(values, rows), kind, log, title) for rows in members]
    sizes = np.array([len(rows) for rows in members])
    spread = _common_spread(scales, sizes, kind)
    columns = np.flatnonzero(spread > 0)
    if len(columns) == 0:
        raise InputError(f"All {len(spread):,} features of {title} are constant or mostly missing.")
    if not 1e-30 < (widest := spread[columns].max()) < 1e30:
        raise InputError(f"{title} varies on a scale of {widest:.0e}; rescale it nearer to 1.")
    if kind == "calls":
        scales = [scale.centring_only(spread) for scale in scales]
    scales = [scale.take(columns) for scale in scales]

    rows = np.sort(np.concatenate(members))
    scores, deviation, gaps = _z_scores(values, columns, rows, members, scales)
    samples = pd.Index(rows) if given.samples is None else given.samples[rows]
    refuse_gaps(gaps, MOST_GAPS_IN_PATIENT, samples, title)
    features = Features(feature_names(given.features), given.values.shape[1], columns)
    check = ScaleCheck.learn(deviation, gaps)
    layer = Layer(name, kind, log, features, scales, spread[columns], check, [])
    notes = _notes(layer, values.shape[1], len(values) - len(rows))
    return Standardised(replace(layer, notes=notes), rows, scores, gaps)


def unscaled_values(X: pd.DataFrame, log: bool | str) -> tuple[pd.DataFrame, list[str]]:
    """The same features and logarithms, and their notes, for methods that need no z-scores."""
    given = check_profiles(X)
    layer = standardise_layer(UNNAMED, given, None, log).layer
    values = merge_repeats(given).values.take(layer.features.columns, axis=1)
    transform = layer.scales[0].transform
    transform.apply(values, transform.depth(values))
    notes = [note for note in layer.notes if note != _ONLY_CENTRED]
    return pd.DataFrame(values, X.index, layer.features.names, copy=False), notes


def _members(values: Floats, name: str, batch: Ints | None) -> list[Ints]:
    """Each batch's patients who have the layer. A batch with too few counts as lacking it."""
    rows = measured_rows(values, name)
    members = [rows] if batch is None else [rows[batch[rows] == b] for b in np.unique(batch)]
    members = [own for own in members if len(own) >= FEWEST_IN_BATCH or name == UNNAMED]
    if not members:
        raise InputError(
            f"{title_of(name)} has values for {len(rows)} patients; it needs {FEWEST_IN_BATCH} or "
            "more in a batch."
        )
    return members


def _rows_of(values: Floats, rows: Ints) -> Floats:
    return values[rows[0] : rows[-1] + 1] if np.ptp(rows) < len(rows) else values[rows]


def _learn_scale(values: Floats, kind: str, log: bool | str, title: str) -> Scale:
    if kind == "calls":
        return Scale.of(values, Transform(), clips=False)
    return Scale.of(values, Transform.choose(values, log, title), clips=True)


def _common_spread(scales: list[Scale], sizes: Ints, kind: str) -> Floats:
    """Each feature's spread over the batches, as if they all had the same typical spread."""
    spreads = np.array([scale.spread for scale in scales])
    weights = sizes[:, None] * ~np.isnan(spreads)
    for scale, own in zip(scales, spreads, strict=True):
        if scale.transform.lowest is not None:  # as z-scores, all had the same
            own[:] = own > 0
    spreads = np.nan_to_num(spreads)
    if kind != "calls" and len(scales) > 1:
        typical = np.array([np.median(own[own > 0]) if own.any() else 1.0 for own in spreads])
        spreads *= (np.median(typical) / typical)[:, None]
    present = weights.sum(axis=0)
    common = np.sqrt((weights * spreads**2).sum(axis=0) / np.maximum(present, 1))
    return common * (present >= (1 - MOST_GAPS_IN_FEATURE) * sizes.sum())


def _z_scores(
    values: Floats, columns: Ints, rows: Ints, members: list[Ints], scales: list[Scale]
) -> tuple[Floats, Floats, Floats]:
    precision = np.float32 if len(rows) * len(columns) > _MANY_VALUES else np.float64
    scores: Floats = np.empty((len(rows), len(columns)), precision)
    deviation, gaps = np.empty((2, len(rows)))
    step = max(32, 250_000 // values.shape[1])
    for own, scale in zip(members, scales, strict=True):
        for first in range(0, len(own), step):
            part = own[first : first + step]
            block, at = _rows_of(values, part).take(columns, axis=1), np.searchsorted(rows, part)
            deviation[at], gaps[at] = scale.standardise(block)
            scores[at] = block
    return scores, deviation, gaps


def _notes(layer: Layer, n_distinct: int, n_lacking: int) -> list[str]:
    merged = layer.features.n_inputs - n_distinct
    dropped, n_batches = n_distinct - len(layer.spread), len(layer.scales)
    transforms = [scale.transform.describe() for scale in layer.scales]
    told: dict[str, object] = {}
    for note in filter(None, transforms):
        count = transforms.count(note)
        told[note if count == n_batches else f"In {count} of {n_batches} batches: {note}"] = True
    is_named = layer.name != UNNAMED
    told |= {
        _ONLY_CENTRED: layer.kind == "calls",
        f"{merged:,} repeated feature names were averaged.": merged,
        f"{dropped:,} constant or mostly missing features were dropped.": dropped,
        f"Each of {n_batches} batches was brought to a common scale.": n_batches > 1,
        "Values beyond three standard deviations were drawn in.": is_named
        and layer.kind != "calls",
        f"{n_lacking:,} patients lack it, and are placed by their other layers.": n_lacking,
    }
    prefix = f"{layer.title}: " * is_named
    return [prefix + note for note, applies in told.items() if applies]
