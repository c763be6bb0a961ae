"""From distances and an outcome to the best snip of the tree."""

from typing import NamedTuple

import numpy as np

from hcsnip.kernels.candidates import Candidates
from hcsnip.kernels.linkage import build_tree
from hcsnip.kernels.quality import Quality, quality_scores
from hcsnip.kernels.snipping import snip
from hcsnip.method.selection import Selector, SurvivalOutcome
from hcsnip.support.errors import InputError
from hcsnip.support.limits import MAX_CANDIDATES
from hcsnip.support.outcome import Survival
from hcsnip.support.types import Floats, Ints


class SnipSettings(NamedTuple):
    linkage: str
    minclus: int
    quality: Quality = "g2"


def _fits(candidates: Candidates | None) -> bool:
    return candidates is not None and candidates.n_candidates <= MAX_CANDIDATES


def too_many(tree: Floats, minclus: int, family: str) -> InputError:
    """The refusal for a tree with too many candidates, naming the smallest size that fits."""
    fails, fits = minclus, len(tree) + 1
    while fits - fails > 1:
        middle = (fails + fits) // 2
        fails, fits = (fails, middle) if _fits(snip(tree, middle, family)) else (middle, fits)
    return InputError(
        f"With clusters as small as {minclus}, this tree of {len(tree) + 1:,} samples has more "
        f"candidates than can be scored (the limit is {MAX_CANDIDATES:,}). Raise minclus "
        f"(min_cluster_size) to {fits} or more."
    )


def admissible_candidates(tree: Floats, minclus: int, family: str) -> Candidates:
    """The admissible candidates, perhaps none, if they are few enough to score."""
    candidates = snip(tree, minclus, family)
    if candidates is None or not _fits(candidates):
        raise too_many(tree, minclus, family)
    return candidates


class CandidateSnips:
    """The tree, its candidates and their quality: all that does not depend on the outcome."""

    def __init__(self, dis: Floats, settings: SnipSettings, profiles: Floats | None = None) -> None:
        self.tree = build_tree(dis, settings.linkage)
        self.candidates = admissible_candidates(self.tree, settings.minclus, "hcsnip")
        if self.candidates.n_candidates:
            self.quality = quality_scores(self.candidates, dis, settings.quality, profiles)

    def best(self, outcome: Survival, criterion: str) -> Ints:
        """The winning labels from 0: one cluster where nothing is admissible."""
        if self.candidates.n_candidates == 0:
            return np.zeros(len(self.tree) + 1, np.int64)
        scored = SurvivalOutcome(*outcome, None, criterion)
        return Selector(self.candidates, self.quality, scored).best()[1]
