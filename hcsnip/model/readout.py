"""A panel's step from the summaries of its own few features to those of the full model."""

from dataclasses import dataclass

import numpy as np

from hcsnip.model.subtypes import complete
from hcsnip.support.types import Floats, Ints


@dataclass(frozen=True)
class Readout:
    """`layers` are the positions, in the full model, of those that the panel still reads.

    `covariance` is that of the panel's summaries, by which a lacking layer's are estimated.
    """

    layers: Ints
    covariance: Floats | None
    slopes: Floats
    offset: Floats

    def __call__(self, summaries: Floats) -> Floats:
        return np.asarray(complete(summaries, self.covariance) @ self.slopes + self.offset)
