"""Adapting a layer to another platform: its features, its scale, and what that costs."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hcsnip.kernels.distances import CORRELATIONS
from hcsnip.model.features import MOST_ABSENT_TO_ADAPT, Matched
from hcsnip.model.layer import Layer
from hcsnip.model.projection import Projection
from hcsnip.model.rescaling import corrected_scale, observed_scale, suiting_scale
from hcsnip.model.scale import MOST_GAPS_IN_FEATURE
from hcsnip.model.scale_check import MOST_GAPS_IN_PATIENT, ScaleCheck, refuse_few, refuse_gaps
from hcsnip.model.variation import Variation
from hcsnip.support.errors import InputError
from hcsnip.support.types import Floats, Ints


class Adapted(NamedTuple):
    """The new layer and projection, the reference's `rows` and `summaries`, and their `error`.

    That is the covariance of a new patient's summaries about those of the full model.
    """

    layer: Layer
    projection: Projection
    rows: Ints
    summaries: Floats
    error: Floats


def adapt_layer(layer: Layer, projection: Projection, new: Matched, rows: Ints) -> Adapted:
    """The layer for the platform that measured these `rows`."""
    assert layer.variation is not None
    refuse_few(len(rows), layer.title)
    values, count = new.take(rows), len(layer.spread)
    # A feature with many gaps is still kept if the training data had so many too.
    most_gaps = max(MOST_GAPS_IN_FEATURE, layer.check.gap_limit)
    kept = np.flatnonzero(np.isnan(values).mean(axis=0) <= most_gaps)
    _refuse_sparse(len(kept), count, layer.title)
    local, values = layer.on_features(kept), values.take(kept, axis=1)
    scale = suiting_scale(local, values)
    if is_rescaled := scale is None:
        observed = observed_scale(local, values)
        varying = np.flatnonzero(observed.spread > 0)
        _refuse_sparse(len(varying), count, layer.title)
        kept, local, values = kept[varying], local.on_features(varying), values[:, varying]
        scale = corrected_scale(local, observed.take(varying), values)
    assert scale is not None

    values = np.ascontiguousarray(values)
    deviation, gaps = scale.standardise(values)
    check = _limits(layer.check, deviation, gaps, 1 - len(kept) / count, is_rescaled)
    refuse_gaps(gaps, check.gap_limit, new.names(rows), layer.title)
    projection, error = _on_fewer_features(projection, layer.variation, kept)
    summaries = projection(values, gaps)
    if is_rescaled:  # the reference's mean, and less so its spreads, are off by chance
        error = error + np.cov(summaries.T) * 1.8 / len(rows)
    note = f"Adapted to {len(rows):,} patients, with {len(kept):,} of {count:,} features, on "
    note += "their own scale." if is_rescaled else "the same scale, as they show no shift."
    told = [note, scale.transform.describe() if is_rescaled else None]
    notes = [f"{layer.title}: " * bool(layer.name) + each for each in told if each]
    local = replace(local, scales=[scale], check=check, notes=layer.notes + notes)
    return Adapted(local, projection, rows, summaries, error)


def _refuse_sparse(usable: int, count: int, title: str) -> None:
    if 1 - usable / count > MOST_ABSENT_TO_ADAPT:
        raise InputError(
            f"{title} has {usable:,} of the model's {count:,} features; the others are absent, "
            "mostly blank or constant. Adapting needs 40%. Fit a model on the shared features."
        )


def _limits(
    known: ScaleCheck, deviation: Floats, gaps: Floats, absent: float, is_rescaled: bool
) -> ScaleCheck:
    """The wider of the training limits and the reference's."""
    gap_limit = max(known.gap_limit, float(np.median(gaps)) + 0.2)
    if is_rescaled or absent:
        own = ScaleCheck.learn(deviation, gaps)
        known = ScaleCheck(*map(max, known, own))._replace(
            usual=own.usual if is_rescaled else known.usual
        )
    return known._replace(gap_limit=min(gap_limit, MOST_GAPS_IN_PATIENT))


def _on_fewer_features(
    projection: Projection, variation: Variation, kept: Ints
) -> tuple[Projection, Floats]:
    """The projection from these features alone, and the covariance of its error.

    The features at hand tell a patient's factors, and those tell what the absent features would
    have added. Merely leaving them out would shrink the summaries, and some more than others.
    """
    weights, shape, loadings = projection.weights, projection.shape, projection.loadings
    if len(kept) == len(weights):
        return projection, np.zeros((loadings.shape[1],) * 2)
    patterns, noise = variation.patterns * weights[:, None], variation.noise * weights**2
    own = patterns[kept]
    if shape in CORRELATIONS:
        patterns, own = patterns - patterns.mean(axis=0), own - own.mean(axis=0)
    precise = own / np.maximum(noise[kept], 1e-12)[:, None]
    # Factors that these features hardly show are left near 0; the others are taken in full.
    strength, axes = np.linalg.eigh(own.T @ precise)
    to_factors = precise @ (axes / np.maximum(strength, 2)) @ axes.T
    lacking = patterns.T @ loadings - own.T @ loadings[kept]
    fewer = loadings[kept] + to_factors @ lacking

    missed = own.T @ fewer - patterns.T @ loadings
    difference = -loadings
    difference[kept] += fewer
    error = missed.T @ missed + difference.T @ (difference * noise[:, None])
    if shape != "as is":  # profiles have length 1, however many features there are
        length = np.vdot(weights, weights)
        fewer, error = (
            fewer * np.sqrt(np.vdot(weights[kept], weights[kept]) / length),
            error / length,
        )
    return Projection(weights[kept], shape, fewer, projection.offset), error
