"""Another platform's scale, learned from its patients' values without any outcome.

Their means and spreads are set against the training ones. What another mix of subtypes explains
is left in the data, and estimates from few patients lean on what all features have in common.
"""

from dataclasses import replace

import numpy as np

from hcsnip.model.layer import Layer
from hcsnip.model.mix import mimics_a_mix, reference_mix
from hcsnip.model.scale import MOST_DEVIATIONS, Scale
from hcsnip.model.transform import Transform, check_loggable
from hcsnip.model.variation import Moments
from hcsnip.support.types import Floats

_NO_SHIFT = 0.1
_MOST_CHANGE_OF_SPREAD = 1.35
_FEWEST_TO_POOL = 10  # features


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
    farther = np.median(deviation) / max(layer.check.usual, 1e-9)
    change = max(farther, within, least / max(within, 1e-9))
    is_alike = change < _MOST_CHANGE_OF_SPREAD or layer.kind == "calls"
    is_unmoved = max(shift) < _NO_SHIFT and not mimics_a_mix(layer.variation, scores)
    return scale if is_unmoved and is_alike else None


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


def corrected_scale(layer: Layer, observed: Scale, values: Floats) -> Scale:
    """The scale that the usual mix of patients would have shown. All features must vary."""
    assert layer.variation is not None
    if layer.kind == "calls" or len(layer.spread) < _FEWEST_TO_POOL:
        return observed
    scores = np.array(values, order="C")
    observed.standardise(scores)
    mean, spread = observed.mean, _steadied_spread(observed.spread, layer.spread, observed.size)
    shares = reference_mix(layer.variation, layer.scales, mean, spread, scores)
    if shares is not None:
        offset, variance = layer.variation.of_mix(shares)
        spread = _steadied_spread(observed.spread / np.sqrt(variance), layer.spread, observed.size)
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
