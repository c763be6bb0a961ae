"""From distances and an outcome to the best snip of the tree."""

from typing import NamedTuple

import numpy as np

from hcsnip.kernels.candidates import Candidates
from hcsnip.kernels.linkage import build_tree
from hcsnip.kernels.quality import Quality, quality_scores
from hcsnip.kernels.snipping import snip
from hcsnip.kernels.tree import samples_under
from hcsnip.method.selection import Selector, SurvivalOutcome
from hcsnip.support.errors import InputError
from hcsnip.support.layout import submatrix
from hcsnip.support.limits import MAX_CANDIDATES
from hcsnip.support.outcome import Survival
from hcsnip.support.types import Floats, Ints


class SnipSettings(NamedTuple):
    """Without a quality index, the survival score decides alone."""

    linkage: str
    minclus: int
    quality: Quality | None = "g2"
    family: str = "hcsnip"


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
    """The tree, its candidates and their quality: all that does not depend on the outcome.

    With `set_aside`, root branches below the minimum size are left out, and get the label −1.
    """

    def __init__(
        self,
        dis: Floats,
        settings: SnipSettings,
        profiles: Floats | None = None,
        set_aside: bool = False,
    ) -> None:
        self.tree = tree = build_tree(dis, settings.linkage)
        self.kept = _first_even_split(tree, settings.minclus) if set_aside else slice(None)
        if not isinstance(self.kept, slice):
            dis = submatrix(dis, self.kept, self.kept)
            profiles = None if profiles is None else profiles[self.kept]
            tree = build_tree(dis, settings.linkage)
        self.candidates = admissible_candidates(tree, settings.minclus, settings.family)
        self.quality = None
        if self.candidates.n_candidates and settings.quality is not None:
            self.quality = quality_scores(self.candidates, dis, settings.quality, profiles)

    def best(self, outcome: Survival, criterion: str, strata: Ints | None = None) -> Ints:
        """The winning labels from 0: one cluster where nothing is admissible."""
        if self.candidates.n_candidates == 0:
            return np.zeros(len(self.tree) + 1, np.int64)
        strata = None if strata is None else strata[self.kept]
        scored = SurvivalOutcome(*outcome.take(self.kept), strata, criterion)
        quality = scored.scores(self.candidates, 1) if self.quality is None else self.quality
        labels = np.full(len(self.tree) + 1, -1)
        labels[self.kept] = Selector(self.candidates, quality, scored).best()[1]
        return labels


def _first_even_split(tree: Floats, minclus: int) -> Ints | slice:
    """The samples under the highest node whose branches both reach `minclus`; else all."""
    n = len(tree) + 1

    def size(node: int) -> float:
        return tree[node - n, 3] if node >= n else 1

    node = root = 2 * n - 2
    while size(node) >= 2 * minclus:
        smaller, larger = sorted(map(int, tree[node - n, :2]), key=size)
        if size(smaller) >= minclus:
            return slice(None) if node == root else samples_under(tree, node)
        node = larger
    return slice(None)
