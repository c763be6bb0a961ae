"""A panel: a model that gives another model's subtypes and score from few of its features."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hcsnip.learning.panel_choice import Regression
from hcsnip.model.features import Matched
from hcsnip.model.inputs import split_layers
from hcsnip.model.layer import Layer, match_layers
from hcsnip.model.model import Model
from hcsnip.model.projection import Projection, profiles_of
from hcsnip.model.readout import Readout
from hcsnip.model.scale_check import ScaleCheck
from hcsnip.model.subtypes import layer_starts
from hcsnip.support.errors import InputError
from hcsnip.support.types import Floats, Ints

FEWEST_PATIENTS = 20
_SIZES = (5, 10, 20, 30, 50, 100, 200, 500)
_FOLDS = 5
_SCORE_WEIGHT = 0.4
_MOST_GAPS = 0.3
_FEWEST_TO_NORMALISE = 15


class _Part(NamedTuple):
    """A layer on its chosen features: the profiles of those, blank for patients who lack it."""

    position: int
    layer: Layer
    shape: str
    profiles: Floats
    check: ScaleCheck


@dataclass(frozen=True)
class _Patients:
    """The tumours, `rows` of the input: all their z-scores, and what the full model makes of them.

    Each column of `scores` is one `feature` of the layer at `position`.
    """

    model: Model
    matched: dict[int, Matched]
    rows: Ints
    scores: Floats
    position: Ints
    feature: Ints
    summaries: Floats
    targets: Floats

    @classmethod
    def of(cls, model: Model, X: Any) -> "_Patients":
        summaries = model.summarise(X).summaries
        matched = match_layers(model.layers, split_layers(X))
        rows = next(iter(matched.values())).tumours(np.arange(len(summaries)))
        if len(rows) < FEWEST_PATIENTS:
            raise InputError(
                f"A panel is learned from {FEWEST_PATIENTS} or more tumours; got {len(rows)}."
            )
        parts, features = [], []
        for i, new in matched.items():
            layer, measured = model.layers[i], model.layers[i].measured(new)
            scores = np.zeros((len(summaries), len(layer.spread)), np.float32)
            for block in layer.blocks(new, measured):
                scores[block.rows] = block.scores
            # A feature that many lack would leave their subtypes to chance.
            gaps = np.isnan(new.profiles.values)[measured].sum(axis=0)[new.source]
            is_usable = (new.source >= 0) & (
                gaps <= max(_MOST_GAPS * len(measured), np.median(gaps))
            )
            features.append(np.flatnonzero(is_usable & scores.any(axis=0)))
            parts.append(scores[rows].take(features[-1], axis=1))
        position = np.repeat(list(matched), [len(own) for own in features])
        found = np.hstack(parts), position, np.concatenate(features), summaries[rows]
        return cls(model, matched, rows, *found, _targets(model, summaries[rows]))

    def leading(self, rows: Ints) -> Floats:
        """The targets, and then the summaries' principal components."""
        points = self.model.subtypes[0].space.points(self.summaries[rows])
        axes = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[0]
        return np.column_stack([self.targets[rows], axes])

    def choose(self, rows: Ints, count: int) -> Ints:
        return Regression.of(self.scores[rows], self.leading(rows)).choose(
            self.targets[rows], count
        )

    def parts(self, chosen: Ints) -> list[_Part]:
        """These columns as a panel will read them, knowing no others: not even for the depth."""
        parts = []
        for i in np.unique(self.position[chosen]).tolist():
            kept = np.sort(self.feature[chosen[self.position[chosen] == i]])
            layer, new = self.model.layers[i].on_features(kept), self.matched[i]
            scales = [
                replace(scale, transform=scale.transform.for_few_features(layer.spread))
                for scale in layer.scales
            ]
            layer = replace(layer, features=layer.features.as_panel(), scales=scales)
            new = Matched(new.profiles, new.source[kept])
            is_unit = self.model.projections[i].shape != "as is" and layer.kind != "calls"
            shape = "cosine" if is_unit and len(kept) >= _FEWEST_TO_NORMALISE else "as is"
            profiles = np.full((len(new.profiles.values), len(kept)), np.nan)
            deviation, gaps = np.full((2, len(profiles)), np.nan)
            for block in layer.blocks(new, self.model.layers[i].measured(new)):
                profiles[block.rows] = profiles_of(
                    block.scores, np.ones(len(kept)), block.gaps, shape
                )
                deviation[block.rows], gaps[block.rows] = block.deviation, block.gaps
            rows = self.rows[~np.isnan(gaps[self.rows])]
            check = ScaleCheck.learn(deviation[rows], gaps[rows], _MOST_GAPS)
            parts.append(
                _Part(i, layer, shape, profiles[self.rows] * _unit(shape, len(kept)), check)
            )
        return parts

    def regress(self, parts: list[_Part], rows: Ints) -> tuple[Floats, Floats, Floats]:
        """Everyone's profiles, lacking layers filled in; and the slopes and offsets in `rows`."""
        profiles = np.hstack([part.profiles for part in parts])
        filled = np.where(np.isnan(profiles), np.nanmean(profiles, axis=0), profiles)
        regression = Regression.of(filled[rows], self.leading(rows))
        return filled, *regression.fit(np.arange(filled.shape[1]), self.summaries[rows])


def _unit(shape: str, count: int) -> float:
    """What gives a profile's entries a variance near 1."""
    return 1.0 if shape == "as is" else count**0.5


def _targets(model: Model, summaries: Floats) -> Floats:
    """What decides a subtype, the differences between distances to the centres; and the score."""
    space, targets = model.subtypes[0].space, []
    for subtypes in model.subtypes:
        apart = subtypes.distances(summaries)
        # Each boundary counts by how many patients have it as their nearest.
        pairs = np.sort(np.argsort(apart, axis=1)[:, :2], axis=1)
        for pair, count in zip(*np.unique(pairs, axis=0, return_counts=True), strict=True):
            targets.append(_scaled(apart[:, pair[0]] - apart[:, pair[-1]], count / len(apart)))
    return np.column_stack([*targets, _scaled(space.score(summaries), _SCORE_WEIGHT)])


def _scaled(values: Floats, variance: float) -> Floats:
    return (values - values.mean()) * np.sqrt(variance) / (values.std() + 1e-300)


def _agreement_by_size(patients: _Patients, sizes: list[int]) -> pd.DataFrame:
    """Each patient is assigned by panels whose features and slopes were learned without them."""
    model, n = patients.model, len(patients.rows)
    fold = np.random.default_rng(0).permutation(n) % _FOLDS
    found = np.empty((len(sizes), *patients.summaries.shape))
    for held_out in range(_FOLDS):
        known, new = np.flatnonzero(fold != held_out), fold == held_out
        order = patients.choose(known, sizes[-1])
        for own, size in zip(found, sizes, strict=True):
            profiles, slopes, offset = patients.regress(patients.parts(order[:size]), known)
            own[new] = profiles[new] @ slopes + offset
    score = model.subtypes[0].space.score
    full = _scaled(score(patients.summaries), 1)
    columns = {
        "n_features": sizes,
        "agreement": [model.keep_subtypes(patients.summaries, own).mean() for own in found],
        "score_correlation": [_scaled(score(own), 1) @ full / n for own in found],
    }
    return pd.DataFrame(columns)


def learn_panel(model: Model, X: Any, count: int) -> Model:
    patients = _Patients.of(model, X)
    everyone, available = np.arange(len(patients.rows)), len(patients.feature)
    if count > available:
        raise InputError(f"n_features is {count:,}, but X has only {available:,} that can be used.")
    most = min(2 * count, available)
    by_size = _agreement_by_size(patients, sorted({count, *(s for s in _SIZES if s <= most)}))
    parts = patients.parts(patients.choose(everyone, count))
    profiles, slopes, offset = patients.regress(parts, everyone)

    layers, projections, readouts, summaries = [], [], [], []
    mean, widths = profiles.mean(axis=0), np.array([part.profiles.shape[1] for part in parts])
    for part, start, width in zip(parts, layer_starts(widths), widths, strict=True):
        own = slice(start, start + width)
        axes = np.linalg.svd(slopes[own], full_matrices=False)[0]
        loadings = axes * _unit(part.shape, width)
        projections.append(Projection(np.ones(width), part.shape, loadings, -mean[own] @ axes))
        readouts.append(axes.T @ slopes[own])
        summaries.append((part.profiles - mean[own]) @ axes)
        note = f"{part.layer.title}: " * bool(part.layer.name) + f"A panel of {width:,} features."
        layers.append(replace(part.layer, check=part.check, notes=[*part.layer.notes, note]))
    readout = Readout(
        np.array([part.position for part in parts])
        if model.readout is None
        else model.readout.layers[[part.position for part in parts]],
        _covariance(np.hstack(summaries)) if len(parts) > 1 else None,
        np.vstack(readouts),
        offset + mean @ slopes,
    )
    own_agreement = by_size["agreement"][by_size["n_features"] == count].item()
    loss = np.hypot(1 - own_agreement, 1 - model.history.expected_agreement)
    history = model.history._replace(expected_agreement=max(1 - float(loss), 0.0), by_size=by_size)
    agreement = _agreement_of_layers(model, readout, summaries)
    return replace(
        model,
        layers=layers,
        projections=projections,
        readout=readout,
        agreement=agreement,
        history=history,
    )


def _covariance(summaries: Floats) -> Floats:
    filled = np.nan_to_num(summaries)
    covariance = filled.T @ filled / len(filled)
    return covariance + np.diag(np.diag(covariance) * (0.05 + len(covariance) / len(filled)) + 1e-9)


def _agreement_of_layers(
    model: Model, readout: Readout, summaries: list[Floats]
) -> dict[tuple[int, ...], float]:
    """How often one of the panel's layers, or all but one, give the subtype that all do."""
    count, full, found = len(summaries), readout(np.hstack(summaries)), {}
    for kept in (
        kept for size in {1, count - 1} - {0, count} for kept in combinations(range(count), size)
    ):
        rows = ~np.any([np.isnan(summaries[i][:, 0]) for i in kept], axis=0)
        fewer = np.hstack([own * (1 if i in kept else np.nan) for i, own in enumerate(summaries)])
        if rows.any():
            found[kept] = float(model.keep_subtypes(full[rows], readout(fewer[rows])).mean())
    return found
