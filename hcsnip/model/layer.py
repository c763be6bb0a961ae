"""A layer: one kind of measurement, and how its values are prepared."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hcsnip.model.features import Features, Matched
from hcsnip.model.inputs import UNNAMED, title_of
from hcsnip.model.scale import Scale
from hcsnip.model.scale_check import ScaleCheck, refuse_gaps, refuse_scale, refuse_shift
from hcsnip.model.variation import Moments, Variation
from hcsnip.support.errors import InputError, some
from hcsnip.support.types import Floats, Ints

MOST_ABSENT = 0.2


def measured_rows(values: Floats, layer: str) -> Ints:
    """The patients who have this layer. Of a plain matrix, all must."""
    suspects = np.flatnonzero(np.isnan(values[:, 0]) & (layer != UNNAMED))
    return np.delete(np.arange(len(values)), [i for i in suspects if np.isnan(values[i]).all()])


class Block(NamedTuple):
    """Some patients' z-scores, mean distance from the centres, and share of features unread.

    `scale` is the position of the one that they were read on.
    """

    rows: Ints
    scores: Floats
    deviation: Floats
    gaps: Floats
    scale: int


@dataclass(frozen=True)
class Layer:
    """`scales` has one entry for each training batch, and `spread` is the one that they share.

    `kind` is "measurements", whose outliers are clipped; "calls", such as of mutations; or
    "plain", which are only ever logged and centred. `log` is the estimator's setting.
    """

    name: str
    kind: str
    log: bool | str
    features: Features
    scales: list[Scale]
    spread: Floats
    check: ScaleCheck
    notes: list[str]
    variation: Variation | None = None

    @property
    def title(self) -> str:
        return title_of(self.name)

    @property
    def is_logged(self) -> bool:
        return any(scale.transform.logged for scale in self.scales)

    def match(self, X: Any, most_absent: float = MOST_ABSENT) -> Matched:
        return self.features.match(self.features.check(X, self.title), self.title, most_absent)

    def measured(self, new: Matched) -> Ints:
        return measured_rows(new.profiles.values, self.name)

    def blocks(self, new: Matched, rows: Ints) -> Iterator[Block]:
        """These patients' z-scores, a few at a time, each on the scale that suits them best."""
        step = max(32, 250_000 // len(new.source))
        for first in range(0, len(rows), step):
            own = rows[first : first + step]
            values = new.take(slice(own[0], own[-1] + 1) if np.ptp(own) < len(own) else own)
            if all(scale.transform.logged for scale in self.scales) and (values < 0).any():
                refuse_scale(self.title, "it has negative values, which have no logarithm")
            if len(self.scales) == 1:
                yield Block(own, values, *self.scales[0].standardise(values), 0)
                continue
            best = np.argmin([scale.misfit(values) for scale in self.scales], axis=0)
            for choice in np.unique(best):
                part = values[best == choice]
                yield Block(
                    own[best == choice], part, *self.scales[choice].standardise(part), choice
                )

    def read(self, new: Matched, checked: bool = True) -> Iterator[Block]:
        """The `blocks` of new patients, who are then checked: so read them to the end."""
        rows = self.measured(new)
        if len(rows) == 0:
            return
        deviation, gaps = np.empty((2, len(new.profiles.values)))
        # Normal tissue is rightly unlike the tumours, and says nothing of the platform.
        tumours = new.tumours(rows)
        batches: dict[int, Moments] = {}
        for block in self.blocks(new, rows):
            deviation[block.rows], gaps[block.rows] = block.deviation, block.gaps
            if len(rows) > 1:
                counted = np.isin(block.rows, tumours) if len(tumours) < len(rows) else slice(None)
                own, earlier = Moments.of(block.scores[counted]), batches.get(block.scale)
                batches[block.scale] = own if earlier is None else earlier.plus(own)
            yield block
        refuse_gaps(gaps[rows], self.check.gap_limit, new.names(rows), self.title)
        if checked:
            judged = tumours if len(tumours) else rows
            self.check.check(deviation[judged], new.names(judged), self.title)
            self._check_means(batches, len(tumours))
        if len(absent := self.features.names[new.source < 0]):
            warnings.warn(
                f"{len(absent):,} of the model's {len(new.source):,} features are absent, and "
                f"count as their training mean: {some(absent)}.",
                stacklevel=2,
            )

    def _check_means(self, batches: dict[int, Moments], count: int) -> None:
        if self.variation is None or self.kind == "calls":
            return
        for scale, batch in batches.items():
            # A few strays who fit another study's scale better are no batch of their own.
            if batch.size >= max(2, count / (2 * len(self.scales))):
                refuse_shift(self.variation.shift(batch, self.scales[scale].size), self.title)

    def on_features(self, kept: Ints) -> "Layer":
        return replace(
            self,
            features=self.features.take(kept),
            scales=[scale.take(kept) for scale in self.scales],
            spread=self.spread[kept],
            variation=self.variation and self.variation.take(kept),
        )

    def take(self, kept: Ints, scores: Floats, gaps: Floats) -> "Layer":
        """The layer on fewer features, given the training patients' z-scores and gaps in those."""
        deviations = np.abs(scores).mean(axis=1) / np.maximum(1 - gaps, 0.1)
        return replace(self.on_features(kept), check=ScaleCheck.learn(deviations, gaps))


def match_layers(
    layers: list[Layer], given: dict[str, Any], most_absent: float = MOST_ABSENT
) -> dict[int, Matched]:
    """New data for each of a model's layers that they have, by the layer's position."""
    parts = layers_given(layers, given, most_absent)
    return {i: layers[i].match(part, most_absent) for i, part in parts.items()}


def layers_given(
    layers: list[Layer], given: dict[str, Any], most_absent: float = MOST_ABSENT
) -> dict[int, Any]:
    """Which of the given matrices is which layer's. A panel passes over those that it left out."""
    known = [layer.name for layer in layers]
    if len(known) == len(given) == 1 and UNNAMED in (*known, *given):
        return {0: next(iter(given.values()))}
    if UNNAMED in given:
        X = given[UNNAMED]
        columns = X.columns if isinstance(X, pd.DataFrame) else pd.Index([])
        covered = [np.mean(layer.features.find_in(columns) < 0) <= most_absent for layer in layers]
        given = {known[np.argmax(covered)]: X} if sum(covered) == 1 else {}
    has_strange = not given.keys() <= set(known) and not layers[0].features.is_panel
    if has_strange or not given.keys() & set(known):
        needs = "one matrix" if known == [UNNAMED] else f"any of the layers {some(known)}, by name"
        has = f"the layers {some(given)}" if given else "no layer names"
        raise InputError(f"The model reads {needs}, but X has {has}.")
    return {i: given[name] for i, name in enumerate(known) if name in given}
