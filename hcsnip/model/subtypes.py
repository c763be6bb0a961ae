"""Where a patient lies among the subtypes, given their summaries of each layer.

Patients of a held-out fold and new patients are both assigned by this code.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from hcsnip.model.projection import FIRST_COMPONENT, GUIDE, SCORE
from hcsnip.support.types import Floats, Ints


def layer_starts(widths: Ints) -> Ints:
    """Each layer's first column, when all layers' summaries stand side by side."""
    return np.cumsum(widths) - widths


@dataclass(frozen=True)
class Space:
    """The coordinates in which patients are clustered: the guide, and then all components.

    `widths` counts each layer's summaries. With several layers, `covariance` is that of all
    summaries, by which those of a layer that a patient lacks are estimated from the rest.
    """

    widths: Ints
    layer_weights: Floats
    guide_factor: float
    component_factor: float
    covariance: Floats | None

    @cached_property
    def starts(self) -> Ints:
        return layer_starts(self.widths)

    def complete(self, summaries: Floats) -> Floats:
        """The summaries, with the NaNs of each lacking layer replaced by their expected values."""
        return complete(summaries, self.covariance)

    def score(self, complete: Floats) -> Floats:
        return complete[:, self.starts + SCORE] @ self.layer_weights

    def guide(self, complete: Floats) -> Floats:
        return complete[:, self.starts + GUIDE] @ self.layer_weights

    def points(self, complete: Floats, guide: Floats | None = None) -> Floats:
        guide = self.guide(complete) if guide is None else guide
        components = weighted_components(complete, self.widths, self.layer_weights)
        return np.column_stack([guide * self.guide_factor, components * self.component_factor])


def weighted_components(complete: Floats, widths: Ints, layer_weights: Floats) -> Floats:
    if len(widths) == 1:
        return complete[:, FIRST_COMPONENT:]
    position = np.arange(widths.sum()) - np.repeat(layer_starts(widths), widths)
    return (complete * np.repeat(np.sqrt(layer_weights), widths))[:, position >= FIRST_COMPONENT]


def complete(summaries: Floats, covariance: Floats | None) -> Floats:
    if covariance is None or not (lacking := np.isnan(summaries)).any():
        return summaries
    filled, keys = summaries.copy(), np.packbits(lacking, axis=1)
    _, first, pattern = np.unique(keys.view(f"V{keys.shape[1]}"), True, True)
    for code, absent in enumerate(lacking[first]):
        if absent.any():
            rows, known = np.flatnonzero(pattern == code), covariance[~absent]
            slopes = np.linalg.solve(known[:, ~absent], known[:, absent])
            own = filled[rows]
            own[:, absent] = own[:, ~absent] @ slopes
            filled[rows] = own
    return filled


@dataclass(frozen=True)
class Subtypes:
    """Each subtype's centre in the space, and its number of training patients."""

    space: Space
    centres: Floats
    sizes: Ints

    def distances(self, summaries: Floats) -> Floats:
        """Patients × subtypes: the squared distances."""
        points = self.space.points(self.space.complete(summaries))
        return np.asarray(cdist(points, self.centres, "sqeuclidean"))

    def assign(self, summaries: Floats) -> Ints:
        """Each patient's nearest subtype, from 0."""
        return self.distances(summaries).argmin(axis=1)
