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
from hcsnip.model.scale_check import SMALLEST_BATCH, ScaleCheck, refuse_gaps, refuse_scale
from hcsnip.model.transform import Transform, looks_unlogged
from hcsnip.support.errors import InputError, some
from hcsnip.support.types import Floats, Ints

MOST_ABSENT = 0.2


class Block(NamedTuple):
    """Some patients' z-scores, mean distance from the centres, and share of features unread."""

    rows: Ints
    scores: Floats
    deviation: Floats
    gaps: Floats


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

    @property
    def title(self) -> str:
        return title_of(self.name)

    @property
    def is_logged(self) -> bool:
        return any(scale.transform.logged for scale in self.scales)

    def match(self, X: Any, most_absent: float = MOST_ABSENT) -> Matched:
        return self.features.match(self.features.check(X, self.title), self.title, most_absent)

    def measured(self, new: Matched) -> Ints:
        """The patients who have this layer. Of a plain matrix, all must."""
        values = new.profiles.values
        is_measured = np.ones(len(values), bool)
        if self.name != UNNAMED:
            for row in np.flatnonzero(np.isnan(values[:, 0])):
                is_measured[row] = not np.isnan(values[row]).all()
        return np.flatnonzero(is_measured)

    def blocks(self, new: Matched, rows: Ints) -> Iterator[Block]:
        """These patients' z-scores, a few at a time, each on the scale that suits them best."""
        step = max(32, 250_000 // len(new.source))
        for first in range(0, len(rows), step):
            own = rows[first : first + step]
            values = new.take(slice(own[0], own[-1] + 1) if np.ptp(own) < len(own) else own)
            if all(scale.transform.logged for scale in self.scales) and (values < 0).any():
                refuse_scale(self.title, "it has negative values, which have no logarithm")
            if len(self.scales) == 1:
                yield Block(own, values, *self.scales[0].standardise(values))
                continue
            best = np.argmin([scale.misfit(values) for scale in self.scales], axis=0)
            for choice in np.unique(best):
                part = values[best == choice]
                yield Block(own[best == choice], part, *self.scales[choice].standardise(part))

    def read(self, new: Matched, recenter: bool = False) -> Iterator[Block]:
        """The `blocks` of new patients, who are then checked: so read them to the end."""
        rows, names = self.measured(new), new.profiles.samples
        if len(rows) == 0:
            return
        layer = self.on_scale_of(new.take(rows)) if recenter else self
        deviation, gaps = np.empty((2, len(new.profiles.values)))
        for block in layer.blocks(new, rows):
            deviation[block.rows], gaps[block.rows] = block.deviation, block.gaps
            yield block
        samples = pd.Index(rows) if names is None else names[rows]
        refuse_gaps(gaps[rows], self.check.gap_limit, samples, self.title)
        if not recenter:
            self.check.check(deviation[rows], samples, self.title)
        if len(absent := self.features.names[new.source < 0]):
            warnings.warn(
                f"{len(absent):,} of the model's {len(new.source):,} features are absent, and "
                f"count as their training mean: {some(absent)}.",
                stacklevel=2,
            )

    def on_scale_of(self, values: Floats) -> "Layer":
        """This layer for the platform that measured these patients, who are a usual mix."""
        if len(values) < SMALLEST_BATCH:
            raise InputError(
                f"A platform's scale is learned from its own patients, so it needs "
                f"{SMALLEST_BATCH} or more; got {len(values)}."
            )
        # Another platform's data may be logged already, or not yet.
        is_negative, is_unlogged = bool(np.nanmin(values) < 0), looks_unlogged(values)
        if self.log is not False and is_unlogged and is_negative:
            raise InputError(
                f"{self.title} looks unlogged but has negative values. Raise them to 0."
            )
        log = "auto" if self.log is True and is_negative else self.log
        transform = Transform(log is True or (log == "auto" and is_unlogged))
        if self.kind == "measurements":
            transform = Transform.choose(values, log, self.title)
        scale = Scale.of(values, transform, self.kind == "measurements")
        scale = scale.centring_only(self.spread) if self.kind == "calls" else scale
        return replace(self, scales=[scale])

    def take(self, kept: Ints, scores: Floats) -> "Layer":
        """The layer on fewer features, given the training patients' z-scores of those."""
        limits = ScaleCheck.learn(np.abs(scores).mean(axis=1), np.zeros(1))
        return replace(
            self,
            features=self.features.take(kept),
            scales=[scale.take(kept) for scale in self.scales],
            spread=self.spread[kept],
            check=limits._replace(gap_limit=self.check.gap_limit),
        )


def match_layers(layers: list[Layer], given: dict[str, Any]) -> dict[int, Matched]:
    """New data for each of a model's layers that they have, by the layer's position."""
    known = [layer.name for layer in layers]
    if len(known) == len(given) == 1 and UNNAMED in (*known, *given):
        return {0: layers[0].match(*given.values())}
    if UNNAMED in given:
        X = given[UNNAMED]
        columns = X.columns if isinstance(X, pd.DataFrame) else pd.Index([])
        covered = [np.mean(layer.features.find_in(columns) < 0) <= MOST_ABSENT for layer in layers]
        given = {known[np.argmax(covered)]: X} if sum(covered) == 1 else {}
    if not given or not given.keys() <= set(known):
        needs = "one matrix" if known == [UNNAMED] else f"any of the layers {some(known)}, by name"
        has = f"the layers {some(given)}" if given else "no layer names"
        raise InputError(f"The model reads {needs}, but X has {has}.")
    return {i: layers[i].match(given[name]) for i, name in enumerate(known) if name in given}
