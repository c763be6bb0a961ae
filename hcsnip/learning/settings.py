"""The checked settings of the recipe."""

from dataclasses import dataclass, replace

from hcsnip.kernels.distances import CORRELATIONS
from hcsnip.method.subtyping import SnipSettings

SCREENS = ("survival", "all", "variance", "sparse")


@dataclass(frozen=True)
class Settings:
    """`snip.minclus` is 0 where it depends on the number of training patients."""

    screen: str
    n_features: int
    metric: str
    snip: SnipSettings
    criterion: str
    guidance: float
    seed: int

    @property
    def standardises(self) -> bool:
        return self.metric in CORRELATIONS

    def at_one_height(self) -> "Settings":
        """The same trees, cut at the one height with the best survival score."""
        return replace(self, snip=self.snip._replace(family="fixed", quality=None))
