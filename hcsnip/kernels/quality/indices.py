"""The formula of each index, and whether higher is better."""

from collections.abc import Callable

import numpy as np

from hcsnip.kernels.quality.block import Block
from hcsnip.support.types import Floats


def _g2(block: Block) -> Floats:
    within, total = block.sum("pairs"), block.tables.n_pairs
    comparisons = within * (total - within)
    # By the Mann-Whitney identity; ranks are doubled so that midranks are whole.
    concordant_excess = within * (total + 1) - block.sum("rank_sum")
    return concordant_excess / (comparisons - block.tied_comparisons())


def _g3(block: Block) -> Floats:
    return block.tables.place_in_range(block.sum("within"), block.sum("pairs"))


def _average_within(block: Block) -> Floats:
    return block.sum("weighted_mean_within") / block.sum("size_with_pairs")


def _average_between(block: Block) -> Floats:
    tables = block.tables
    return (tables.condensed_sum - block.sum("within")) / (tables.n_pairs - block.sum("pairs"))


def _pearson_gamma(block: Block) -> Floats:
    share = block.sum("pairs") / block.tables.n_pairs
    difference = _average_between(block) - block.sum("within") / block.sum("pairs")
    return difference * np.sqrt(share * (1 - share)) / block.tables.condensed_sd


def _calinski_harabasz(block: Block) -> Floats:
    within, k, n = block.sum("scatter"), block.n_clusters, len(block.tables.dis)
    return (block.tables.total_scatter - within) * (n - k) / (within * (k - 1))


def _dunn2(block: Block) -> Floats:
    return block.closest_cluster_means() / block.max("mean_within")


def _min_separation(block: Block) -> Floats:
    return -block.max("minus_separation")


INDICES: dict[str, tuple[Callable[[Block], Floats], bool]] = {
    "g2": (_g2, True),
    "g3": (_g3, False),
    "c.index": (lambda block: block.sum("c_index"), False),
    "igp": (Block.in_group_proportion, True),
    "avg.silwidth": (Block.silhouette, True),
    "pearsongamma": (_pearson_gamma, True),
    "average.between": (_average_between, True),
    "average.within": (_average_within, False),
    "wb.ratio": (lambda block: _average_within(block) / _average_between(block), False),
    "min.separation": (_min_separation, True),
    "max.diameter": (lambda block: block.max("diameter"), False),
    "dunn": (lambda block: _min_separation(block) / block.max("diameter"), True),
    "dunn2": (_dunn2, True),
    "within.cluster.ss": (lambda block: block.sum("scatter"), False),
    "ch": (_calinski_harabasz, True),
    "widestgap": (lambda block: block.max("widest_gap"), False),
    "sindex": (Block.separation_index, True),
    "entropy": (lambda block: block.sum("entropy"), True),
}
