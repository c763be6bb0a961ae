"""Step 5: let each snip's boundaries settle, and choose the number of subtypes.

A tree's boundaries hang on single patients, but the settled centres hardly do. Where patients
form a continuum, no number of subtypes is the true one, and one that followed the data closely
would change from sample to sample. So the number is 4 unless real gaps speak for another.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hcsnip.kernels.candidates import candidates_from_labels
from hcsnip.kernels.settling import nearest_centres, settle
from hcsnip.learning.outcome import Outcome
from hcsnip.learning.settings import Settings
from hcsnip.learning.snips import Snips
from hcsnip.method.selection import SurvivalOutcome
from hcsnip.support.types import Floats, Ints

USUAL_COUNT, MOST_CLUSTERS = 4, 12
# In a continuum, about a quarter of the patients lie midway between two centres.
MIDWAY_AT_GAPS = 0.08
ENOUGH_OF_GUIDE = 0.8


class Clusters(NamedTuple):
    """`labels` count from 0. `midway` is the share of patients who lie about midway."""

    centres: Floats
    labels: Ints
    sizes: Ints
    midway: float

    @property
    def have_gaps(self) -> bool:
        return self.midway < MIDWAY_AT_GAPS

    def means(self, values: Floats) -> Floats:
        return np.bincount(self.labels, values, len(self.sizes)) / np.maximum(self.sizes, 1)


def clusters_from(axes: Floats, snips: Snips, start: Ints, settles: bool) -> Clusters:
    """Everyone's cluster, given the `start`ing labels of the patients in the tree."""
    members = start == np.arange(start.max() + 1)[:, None]
    centres = means = members @ snips.points / members.sum(axis=1)[:, None]
    # Where no direction stands out, centres run together unless far patients pull less.
    for hardness in (1, 2, 3) if settles else ():
        if settle(axes, centres := means.copy(), hardness, hardness < 3):
            break
    labels = np.empty(axes.shape[1], int)
    midway = nearest_centres(axes, centres, labels)
    if not settles:
        labels[snips.rows] = start
    return Clusters(centres, labels, np.bincount(labels, minlength=len(centres)), midway)


def choose_clusters(
    points: Floats, guide: Floats, snips: Snips, outcome: Outcome, settings: Settings
) -> Clusters:
    """One cluster if nothing leaves two that are large enough, and fewer than asked if need be."""
    axes, smallest = np.ascontiguousarray(points.T), settings.smallest_cluster(len(points))
    most = min(settings.n_clusters or MOST_CLUSTERS, len(points) // smallest, len(snips.rows))

    def large_enough(k: int, *ways: bool) -> Iterator[Clusters]:
        tried = (clusters_from(axes, snips, snips.best(k), settles) for settles in ways)
        return (clusters for clusters in tried if clusters.sizes.min() >= smallest)

    best = None
    for k in range(2, most + 1 if settings.n_clusters is None else 0):
        finer = next(large_enough(k, True), None)
        if finer is not None and (
            best is None or _is_better(finer, best, guide, outcome, settings)
        ):
            best = finer
        is_blurred = finer is None or finer.midway > 2 * MIDWAY_AT_GAPS
        if k >= USUAL_COUNT and (is_blurred or best is None or k > len(best.sizes) + 1):
            break
    if best is not None:
        return best
    counts = range(most if settings.n_clusters else min(most, 2), 1, -1)
    fallbacks = (clusters for k in counts for clusters in large_enough(k, True, False))
    return next(fallbacks, None) or clusters_from(axes, snips, 0 * snips.rows, False)


def _is_better(
    finer: Clusters, best: Clusters, guide: Floats, outcome: Outcome, settings: Settings
) -> bool:
    """Subtypes with gaps that hold most of the guide are split only if survival calls for it."""
    if best.have_gaps and _runs_against(finer, best, guide, outcome.excess):
        return False
    if len(finer.sizes) <= USUAL_COUNT and not (best.have_gaps and _holds_the_guide(best, guide)):
        return True
    if not (finer.have_gaps and _opens_a_gap(finer, best)):
        return False
    both = candidates_from_labels(np.array([best.labels, finer.labels]))
    coarse, fine = SurvivalOutcome(*outcome.survival, outcome.groups, settings.criterion).scores(
        both, 1
    )
    return bool(fine > coarse)


def _opens_a_gap(finer: Clusters, best: Clusters) -> bool:
    """Judged in the patients who are divided anew, since all the others would dilute the share."""
    cells = np.bincount(
        best.labels * len(finer.sizes) + finer.labels, minlength=best.sizes.size * finer.sizes.size
    )
    is_divided = cells.reshape(len(best.sizes), -1).max(axis=1) < 0.9 * best.sizes
    more_midway = (finer.midway - best.midway) * len(best.labels)
    return bool(more_midway <= MIDWAY_AT_GAPS * best.sizes[is_divided].sum())


def _runs_against(finer: Clusters, best: Clusters, guide: Floats, excess: Floats) -> bool:
    """Whether the new boundaries put those with more events on the guide's better side.

    Among patients who are much alike, leaving out an early death is what lowers a guide. A split
    along that would sort them by their own outcomes, in reverse, and so seem to fit survival.
    """
    gained = finer.means(guide - best.means(guide)[best.labels])[finer.labels]
    return bool(gained @ (excess - best.means(excess)[best.labels]) <= 0)


def _holds_the_guide(clusters: Clusters, guide: Floats) -> bool:
    centred = guide - guide.mean()
    return bool(
        clusters.sizes @ clusters.means(centred) ** 2 >= ENOUGH_OF_GUIDE * (centred @ centred)
    )
