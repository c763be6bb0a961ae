"""Step 3: place each patient by their profile and by the outcomes of the *other* patients.

The guide is the direction, among the components, in which survival changes. Distances are
stretched along it. With several layers, each counts by how well its own guide predicts.
"""

from typing import NamedTuple

import numpy as np

from hcsnip.learning.fold import Fold, FoldLayer
from hcsnip.learning.ridge import take_out
from hcsnip.model.projection import FIRST_COMPONENT, GUIDE, SCORE
from hcsnip.model.subtypes import Space, complete, layer_starts, weighted_components
from hcsnip.support.types import Floats

# Mutations and copy number seldom predict as well as measured amounts do.
_WEIGHT_OF_CALLS = 0.5
# A guide far weaker than chance holds little but the mirror image of each left-out outcome. It is
# stretched no more than one with this share of chance's variance.
_WEAKEST_GUIDE = 0.5


class Placement(NamedTuple):
    """The training patients' left-out `summaries`, `guide` and `score`, and their `points`."""

    space: Space
    summaries: Floats
    guide: Floats
    score: Floats
    points: Floats


def place_patients(fold: Fold, excess: Floats, guidance: float) -> Placement:
    summaries: Floats = np.full((len(fold.train), fold.widths.sum()), np.nan)
    starts, covariance = layer_starts(fold.widths), None
    for layer, start, width in zip(fold.layers, starts, fold.widths, strict=True):
        summaries[layer.train, start : start + width] = _left_out_summaries(layer, excess)
    weights: Floats
    if len(fold.layers) == 1:
        weights, filled = np.ones(1), summaries
        guide, score = summaries[:, GUIDE], summaries[:, SCORE]
    else:
        covariance = _covariance(summaries)
        filled = complete(summaries, covariance)
        weights, own = _weigh_layers(fold, summaries[:, starts + GUIDE], excess)
        guide, score = ((filled[:, starts + part] * own).sum(axis=1) for part in (GUIDE, SCORE))
    components = weighted_components(filled, fold.widths, weights)
    least = _WEAKEST_GUIDE * _squares_by_chance(fold, weights, excess)
    stretch = _factor(guide, guidance / (1 + guidance), least)
    space = Space(
        fold.widths, weights, stretch, _factor(components, 1 / (1 + guidance)), covariance
    )
    return Placement(space, summaries, guide, score, space.points(filled, guide))


def _factor(values: Floats, variance: float, least_squares: float = 0) -> float:
    total = max(float(np.vdot(values, values)), least_squares) / len(values)
    return float(np.sqrt(variance / total)) if total > 1e-24 else 0.0


def _own_excess(layer: FoldLayer, excess: Floats) -> Floats:
    return take_out(layer.guide.nuisance, excess[layer.train])


def _left_out_summaries(layer: FoldLayer, excess: Floats) -> Floats:
    own, components = _own_excess(layer, excess), layer.guide.rows
    summaries = np.empty((len(own), FIRST_COMPONENT + components.shape[1]))
    summaries[:, GUIDE], summaries[:, FIRST_COMPONENT:] = layer.guide.left_out(own), components
    summaries[:, SCORE] = summaries[:, GUIDE] if layer.score is None else layer.score.left_out(own)
    return summaries


def summary_coefficients(layer: FoldLayer, excess: Floats) -> Floats:
    """What to multiply another patient's centred row, or products, by to get their summaries."""
    own = _own_excess(layer, excess)
    guide = layer.to_components @ layer.guide.fit(own)[0]
    score = guide if layer.score is None else layer.score.fit(own)[0]
    return np.column_stack([score, guide, layer.to_components])


def held_out_summaries(fold: Fold, excess: Floats) -> Floats:
    summaries = np.full((len(fold.test), fold.widths.sum()), np.nan)
    for layer, start, width in zip(
        fold.layers, layer_starts(fold.widths), fold.widths, strict=True
    ):
        coefficients = summary_coefficients(layer, excess).astype(layer.centred.test.dtype)
        summaries[layer.test, start : start + width] = layer.centred.test @ coefficients
    return summaries


def _squares_by_chance(fold: Fold, weights: Floats, excess: Floats) -> float:
    """The guide's sum of squares for outcomes of pure noise."""
    return sum(
        float((weight * layer.chance_spread) ** 2 / 2 * _own_excess(layer, excess).var())
        for layer, weight in zip(fold.layers, weights, strict=True)
        if len(layer.train)
    )


def chance_share(fold: Fold, placement: Placement, excess: Floats) -> float:
    """The share of the guide's variance that outcomes of pure noise would give it."""
    by_chance, seen = _squares_by_chance(fold, placement.space.layer_weights, excess), 0.0
    for layer in fold.layers:
        guide = take_out(layer.guide.nuisance, placement.guide[layer.train])
        seen = max(seen, float(guide @ guide))
    return min(float(by_chance / seen), 1.0) if seen else 0.0


def _weigh_layers(fold: Fold, guides: Floats, excess: Floats) -> tuple[Floats, Floats]:
    """The layers' weights; and for each patient, those that the other patients alone would give."""
    prior = [_WEIGHT_OF_CALLS if each.source.layer.kind == "calls" else 1 for each in fold.layers]
    is_known = np.array([len(each.train) > 0 for each in fold.layers])
    chance = np.array([each.chance_spread for each in fold.layers]) * excess.var() + 1e-12
    evidence = np.nan_to_num(guides) * excess[:, None] / chance
    # A patient's outcome enters the sum twice: on its own, and through the others' guides.
    z = evidence.sum(axis=0) - np.vstack([np.zeros(len(prior)), 2 * evidence])
    weights = is_known * prior * np.logaddexp(0, z) + 1e-12
    weights /= weights.sum(axis=1, keepdims=True)
    return weights[0], weights[1:]


def _covariance(summaries: Floats) -> Floats:
    """With the diagonal raised, the more so the fewer the patients are for so many summaries."""
    counts = np.count_nonzero(summaries == summaries, axis=0)
    scaled = np.nan_to_num(summaries) / np.sqrt(np.maximum(counts, 1))
    covariance = scaled.T @ scaled
    diagonal = np.diag(covariance) * (0.05 + len(counts) / len(summaries)) + 1e-12
    return covariance + np.diag(diagonal)
