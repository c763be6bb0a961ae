from itertools import product

import numpy as np
import pytest
from scipy.cluster.hierarchy import cophenet, linkage

from hcsnip.kernels.tree import cut_into, leaf_order, node_spans
from hcsnip.plots.tree_layout import TRUNK, flip_into_runs, snip_branches


def random_tree(rng, n):
    return linkage(rng.normal(size=(n, 3)), "average")


def count_runs(tree, codes):
    return 1 + np.count_nonzero(np.diff(codes[leaf_order(tree)]))


def every_drawing(tree):
    for flips in product([False, True], repeat=len(tree)):
        drawing = tree.copy()
        drawing[list(flips), :2] = drawing[list(flips), 1::-1]
        yield drawing


@pytest.mark.parametrize("seed", range(25))
def test_flips_give_the_fewest_runs_of_any_drawing(seed):
    rng = np.random.default_rng(seed)
    tree, codes = random_tree(rng, 9), rng.integers(2 + seed % 3, size=9)
    flipped = flip_into_runs(tree, codes)
    assert count_runs(flipped, codes) == min(count_runs(t, codes) for t in every_drawing(tree))
    np.testing.assert_array_equal(cophenet(flipped), cophenet(tree))


@pytest.mark.parametrize("seed", range(25))
def test_runs_of_a_hidden_drawing_are_found_again(seed):
    rng = np.random.default_rng(seed)
    tree = random_tree(rng, 150)
    hidden, flips = tree.copy(), rng.random(149) < 0.5
    hidden[flips, :2] = hidden[flips, 1::-1]
    codes = np.empty(150, int)
    codes[leaf_order(hidden)] = rng.permutation(12)[np.sort(rng.integers(12, size=150))]
    assert count_runs(flip_into_runs(tree, codes), codes) == len(set(codes))


def test_a_plain_cut_is_snipped_once_above_each_cluster():
    tree = random_tree(np.random.default_rng(0), 60)
    codes = cut_into(tree, 5)
    owner, snipped = snip_branches(tree, codes)
    assert sorted(node_spans(tree)[2][snipped]) == sorted(np.bincount(codes))
    assert list(owner[-4:]) == [TRUNK] * 4
    np.testing.assert_array_equal(owner[:60], codes)


def test_a_node_carved_out_of_a_cluster_takes_one_more_snip():
    # (((0, 1), (2, 3)), (4, 5)) beside (6, 7), with (2, 3) carved out
    tree = np.array(
        [[0, 1, 1, 2], [2, 3, 1, 2], [4, 5, 1, 2], [6, 7, 1, 2], [8, 9, 2, 4], [12, 10, 3, 6]]
        + [[13, 11, 4, 8]],
        float,
    )
    codes = np.array([0, 0, 1, 1, 0, 0, 2, 2])
    owner, snipped = snip_branches(tree, codes)
    assert list(np.flatnonzero(snipped)) == [9, 11, 13]
    assert list(owner[8:]) == [0, 1, 0, 2, 0, 0, TRUNK]
    assert count_runs(flip_into_runs(tree, codes), codes) == 3


@pytest.mark.parametrize("seed", range(10))
def test_every_leaf_keeps_its_label_whatever_the_labels(seed):
    rng = np.random.default_rng(seed)
    tree, codes = random_tree(rng, 40), rng.integers(1 + seed, size=40)
    owner, snipped = snip_branches(tree, codes)
    np.testing.assert_array_equal(owner[:40], codes)
    assert snipped.any() == (len(set(codes)) > 1)


def test_a_chain_of_ten_thousand_levels():
    n = 10_001
    steps = np.arange(n - 1.0)
    tree = np.column_stack([np.append(0, n + steps[:-1]), steps + 1, steps + 1, steps + 2])
    codes = np.arange(n) * 3 // n
    assert count_runs(flip_into_runs(tree, codes), codes) == 3
    assert snip_branches(tree, codes)[1].sum() == 4
