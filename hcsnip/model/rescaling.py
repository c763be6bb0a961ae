"""Another platform's scale, learned from its patients' values without any outcome.

Their means and spreads are set against the training ones. What another mix of subtypes explains
is left in the data, and estimates from few patients lean on what all features have in common.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hcsnip.model.layer import Layer
from hcsnip.model.scale import MOST_DEVIATIONS, Scale
from hcsnip.model.transform import Transform, check_loggable
from hcsnip.model.variation import Moments, Variation
from hcsnip.support.types import Floats

_NO_SHIFT = 0.1
_MOST_CHANGE_OF_SPREAD = 1.35
_FEWEST_TO_POOL = 10  # features
# A reference is taken for the usual mix until its means speak clearly against that.
_CHI2_OF_OTHER_MIX = 10.0


class _Expected(NamedTuple):
    """The training means in the new platform's units, and the reference's distance from them."""

    mean: Floats
    distance: Floats
    patterns: Floats


def suiting_scale(layer: Layer, values: Floats) -> Scale | None:
    """The layer's own scale on which these patients show no shift at all, if there is one."""
    assert layer.variation is not None
    scale = layer.scales[0]
    if len(layer.scales) > 1:
        scale = min(layer.scales, key=lambda each: np.median(each.misfit(values[:20])))
    if scale.transform.logged and (values < 0).any():
        return None
    scores = values.copy()
    deviation, gaps = scale.standardise(scores)
    shift = layer.variation.shift(Moments.of(scores), scale.size)
    # A batch of one subtype varies less, but only along the patterns.
    within = np.sqrt(np.mean(scores.var(axis=0, ddof=1)) / max(1 - gaps.mean(), 0.1))
    least = np.sqrt(np.mean(layer.variation.noise))
    change = max(np.median(deviation) / max(layer.check.usual, 1e-9), least / max(within, 1e-9))
    is_alike = change < _MOST_CHANGE_OF_SPREAD or layer.kind == "calls"
    return scale if max(shift) < _NO_SHIFT and is_alike else None


def observed_scale(layer: Layer, values: Floats) -> Scale:
    """These patients' own means and spreads. They may be logged already, or not yet."""
    if layer.kind == "calls":
        return Scale.of(values, Transform(), clips=False).centring_only(layer.spread)
    transform = Transform.choose(
        values, check_loggable(values, layer.log, layer.title), layer.title
    )
    known = layer.scales[0].transform.shares
    if known is not None and transform.logged:
        transform = Transform.of_reads(values, known.sum())
    if layer.features.is_panel:
        transform = transform.for_few_features(layer.spread)
    return Scale.of(values, transform, clips=True)


def corrected_scale(layer: Layer, observed: Scale) -> Scale:
    """The scale that the usual mix of patients would have shown. All features must vary."""
    assert layer.variation is not None
    if layer.kind == "calls" or len(layer.spread) < _FEWEST_TO_POOL:
        return observed
    variation, n = layer.variation, observed.size
    spread = _steadied_spread(observed.spread, layer.spread, n)
    expected = min(
        (_expected_means(known, observed.mean, spread, variation) for known in layer.scales),
        key=lambda each: np.mean(each.distance**2),
    )
    shares, mean = _mix_of(expected, variation), observed.mean
    if shares is not variation.shares:
        centres = variation.patterns @ variation.centres.T
        offset = centres @ shares
        within = np.maximum(1 - centres**2 @ variation.shares, 0.05)
        variance = within + centres**2 @ shares - offset**2
        spread = _steadied_spread(observed.spread / np.sqrt(variance), layer.spread, n)
        mean = mean - offset * spread
    reach = MOST_DEVIATIONS * spread
    return replace(observed, low=mean - reach, high=mean + reach, mean=mean, spread=spread)


def _steadied_spread(observed: Floats, known: Floats, n: int) -> Floats:
    """Each feature's spread, drawn towards the training one as far as chance explains the rest."""
    logs, trend = np.log(observed), np.column_stack([np.ones(len(known)), np.log(known)])
    fitted, chance = trend @ np.linalg.lstsq(trend, logs)[0], 0.5 / (n - 1)
    real = max(np.var(logs - fitted) - chance, 0.1 * chance)
    # The logarithm of a spread, taken about the patients' own mean, is too small by this much.
    return np.exp(fitted + (logs - fitted) * real / (real + chance) + 2 * chance)


def _expected_means(known: Scale, mean: Floats, spread: Floats, variation: Variation) -> _Expected:
    """Platforms differ by an offset and a gain, which need not be that of the spreads."""
    is_read = known.spread > 0
    gain = np.median(spread[is_read] / known.spread[is_read]) if is_read.any() else 1.0
    old, found = np.where(is_read, known.mean, known.mean[is_read].mean()), []
    for base, columns in ((gain * old, [np.ones(len(old))]), (0, [np.ones(len(old)), old])):
        design = np.column_stack(columns) / spread[:, None]
        targets = np.column_stack([(mean - base) / spread, variation.patterns])
        left = targets - design @ np.linalg.lstsq(design, targets)[0]
        found.append(_Expected(mean - left[:, 0] * spread, left[:, 0], left[:, 1:]))
    same_gain, own_gain = (_unexplained(each) for each in found)
    return found[bool(own_gain < 0.7 * same_gain)]


def _unexplained(expected: _Expected) -> float:
    _, distance, patterns = expected
    if len(distance) < 2 * patterns.shape[1]:
        return float(np.mean(distance**2))
    return float(np.mean((distance - patterns @ np.linalg.lstsq(patterns, distance)[0]) ** 2))


def _mix_of(expected: _Expected, variation: Variation) -> Floats:
    """The reference's shares of the subtypes: the training ones, unless its means show others."""
    _, distance, patterns = expected
    shares = variation.nearest_mix(patterns.T @ patterns, distance @ patterns)
    left = distance - patterns @ (shares @ variation.centres)
    # Platforms move related features alike, and so move along every pattern more than features
    # would on their own. The subtypes' direction must stand out from those others.
    along = patterns @ np.linalg.lstsq(patterns, left)[0]
    chance = max(np.mean(left**2), along @ along / patterns.shape[1], 1e-12)
    chi2 = (distance @ distance - left @ left) / chance
    if chi2 < _CHI2_OF_OTHER_MIX:
        return variation.shares
    return shares + (variation.shares - shares) * min((len(shares) - 1) / chi2, 1)
