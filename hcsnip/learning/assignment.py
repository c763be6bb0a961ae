"""From a snipped tree to cluster centres, and to a cluster for every patient of a fold."""

import numpy as np

from hcsnip.kernels.centroids import cluster_means
from hcsnip.learning.fold import Fold
from hcsnip.learning.tree import Tree
from hcsnip.model.centres import Centres
from hcsnip.support.types import Floats, Ints


def assign(fold: Fold, tree: Tree, snipped: Ints, guide: Floats) -> tuple[Centres, Ints, Ints]:
    """The centres, and the training and test patients' labels. `guide` scores both, in that order.

    Training patients whom the snip set aside (−1) are assigned like test patients.
    """
    n = len(fold.train)
    centres = Centres(tree.distance, *cluster_means(tree.points, guide[:n], snipped))
    labels = np.concatenate([snipped, np.full(len(fold.test), -1)])
    waiting = labels < 0
    rows = np.concatenate([fold.train, fold.test])[waiting]
    profiles = fold.regression.residuals(rows, tree.distance.features)
    labels[waiting] = centres.assign(profiles, guide[waiting])
    return centres, labels[:n], labels[n:]
