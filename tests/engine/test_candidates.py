import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from r_values import cohort
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from slow_method import all_candidates, numbered

import hcsnip as h
from hcsnip.kernels.distances import distances
from hcsnip.kernels.sorting import stable_order
from hcsnip.kernels.tree import cut_into

pytestmark = pytest.mark.filterwarnings("ignore:No candidate")


def random_tree(seed):
    rng = np.random.default_rng(seed)
    points = rng.standard_normal((rng.integers(2, 22), 2)) * rng.exponential(size=2)
    return hierarchy.linkage(points, rng.choice(["ward", "single", "average", "centroid"]))


def chain(first_leaf, length, first_node):
    steps = np.arange(length - 1)
    previous = np.append(first_leaf, first_node + steps[:-1])
    return np.column_stack([previous, first_leaf + 1 + steps, steps + 1, steps + 2])


@pytest.mark.parametrize("seed", range(80))
def test_candidates_follow_the_definition(seed):
    tree, minclus = random_tree(seed), 1 + seed % 4
    expected = all_candidates(tree)
    large = np.array([np.bincount(row)[1:].min() >= minclus for row in expected])
    cl = h.HCsnipper(hc=tree, minclus=minclus)
    assert_array_equal(cl.partitions, expected)
    assert_array_equal(cl.id, np.flatnonzero(large))
    assert_array_equal(cl.admissible, expected[large])

    in_order = expected[:, hierarchy.leaves_list(tree)]
    runs = np.count_nonzero(np.diff(in_order), axis=1) == expected.max(axis=1) - 1
    contiguous = h.HCsnipper(hc=tree, minclus=minclus, candidates="contiguous")
    assert_array_equal(contiguous.admissible, expected[large & runs])
    assert_array_equal(contiguous.partitions[contiguous.id], expected[large & runs])


def test_fixed_candidates_are_the_one_height_cuts():
    tree = hierarchy.ward(np.random.default_rng(0).standard_normal((40, 3)))
    cuts = [numbered(cut) for cut in hierarchy.cut_tree(tree, range(2, 40)).T]
    cl = h.HCsnipper(hc=tree, minclus=3, candidates="fixed")
    assert_array_equal(cl.partitions, cuts)
    assert_array_equal(cl.admissible, [cut for cut in cuts if np.bincount(cut)[1:].min() >= 3])
    assert_array_equal(cut_into(tree, 5) + 1, cuts[3])


def test_contiguous_count_on_leukemia():
    assert (
        len(h.HCsnipper(cohort("leukemia").expr, minclus=5, candidates="contiguous").admissible)
        == 945
    )


def test_very_deep_tree():
    n = 10_001
    halves = [chain(0, n, 2 * n), chain(n, n, 3 * n - 1)]
    tree = np.vstack([*halves, [3 * n - 2, 4 * n - 3, 3 * n, 2 * n]])
    cl = h.HCsnipper(hc=tree)
    assert_array_equal(cl.admissible, [np.repeat([1, 2], n)])
    with pytest.raises(h.InputError, match="too many to store"):
        len(cl.partitions)


def test_too_many_candidates_names_a_size_that_fits():
    X = np.random.default_rng(0).standard_normal((3, 3000))
    cl = h.HCsnipper(X, dis_method="euclidean", minclus=2)
    with pytest.raises(h.InputError, match=r"to (\d+) or more") as refusal:
        h.perm_test(cl, np.arange(3000), np.ones(3000))
    size = int(str(refusal.value).split()[-3])
    counts = [len(h.HCsnipper(hc=cl.hc, minclus=m).admissible) for m in (size, size - 1)]
    assert counts[0] <= 100_000_000 < counts[1]


def test_lazy_array_indexes_like_an_array():
    cl = h.HCsnipper(np.random.default_rng(1).standard_normal((10, 24)), minclus=3)
    lazy, full = cl.partitions, np.asarray(cl.partitions)
    mask = np.arange(len(full)) % 7 == 0
    keys = [
        3,
        -1,
        slice(5, 1, -2),
        [4, 2],
        mask,
        (2, 5),
        (slice(None), 0),
        ([1, 2], [3, 4]),
        (..., 2),
        [],
    ]
    for key in keys:
        assert_array_equal(lazy[key], full[key], strict=True)
    assert lazy.shape == full.shape and (lazy == full).all()
    assert_array_equal(list(lazy), full)
    assert lazy[cl.id] is cl.admissible
    with pytest.raises(IndexError):
        lazy[len(full)]
    with pytest.raises(TypeError):
        lazy[0] = 1
    with pytest.raises(TypeError):
        lazy += 1


def test_distances_that_differ_from_scipys():
    # By hand, as R's dist() gives them: 0/0 terms are left out, and the sum scaled up.
    pair = np.array([[0, 1, -2, 0], [0, 3, 2, 5.0]])
    assert distances(pair, metric="canberra")[0, 1] == pytest.approx((0.5 + 1 + 1) * 4 / 3)
    assert distances(pair, metric="binary")[0, 1] == pytest.approx(1 / 3)
    assert distances(pair, metric="minkowski")[0, 1] == pytest.approx(45**0.5)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_large_distance_matrices_with_twins_and_an_outlier(metric):
    values = 1e6 + np.random.default_rng(0).standard_normal((500, 900))
    values[0], values[1], values[2] = 1e12, values[9], values[8] + 1e-6
    found = distances(values, metric=metric)
    assert_allclose(found, squareform(pdist(values, metric)), rtol=1e-10)
    assert_array_equal(found, found.T)


@pytest.mark.parametrize("scale", [0, 1e-15, 1])
def test_stable_order(scale):
    rng = np.random.default_rng(0)
    values = np.append(
        rng.integers(-3, 4, 3000) + scale * rng.random(3000),
        [np.nan, -np.inf, -0.0, np.inf, np.nan],
    )
    assert_array_equal(stable_order(values), np.argsort(values, kind="stable"))


def test_spearman():
    from scipy.stats import spearmanr

    X = np.random.default_rng(0).integers(5, size=(12, 6))
    assert_allclose(h.HCsnipper(X, dis_method="spearman").dis, 1 - spearmanr(X)[0], atol=1e-12)
