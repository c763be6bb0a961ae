"""The checked settings of the recipe."""

from dataclasses import dataclass

from hcsnip.kernels.quality import Quality

SCREENS = ("survival", "all", "variance", "sparse")


@dataclass(frozen=True)
class Settings:
    """A count is None where it is left to the recipe."""

    screen: str
    n_features: int | None
    metric: str
    linkage: str
    min_cluster_size: int | None
    n_clusters: int | None
    criterion: str
    quality: Quality
    guidance: float
    log: bool | str
    seed: int

    @property
    def screens_by_outcome(self) -> bool:
        """By default the guide brings in the outcome, and no feature is left out."""
        return self.screen == "survival" and (self.n_features is not None or self.guidance == 0)

    def feature_count(self, p: int) -> int:
        """How many of a layer's `p` features are kept, at most."""
        if self.screen == "all" or (self.screen == "survival" and not self.screens_by_outcome):
            return p
        usual = {"survival": min(200, p // 3), "variance": min(1000, p // 3)}.get(self.screen, p)
        return min(self.n_features or max(usual, 10), p)

    def smallest_cluster(self, n_patients: int) -> int:
        return self.min_cluster_size or max(5, n_patients // 20)
