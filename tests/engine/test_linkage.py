import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from hcsnip.kernels.linkage import LINKAGES, build_tree

SCIPY_NAME = {"ward.D": "ward", "ward.D2": "ward", "mcquitty": "weighted"}
# R updates these distances as given, where SciPy updates their squares.
ON_ROOTS = ("ward", "ward.D", "centroid", "median")

GRID = [(0, 0), (2, 1), (1, 0), (2, 2), (0, 1), (1, 2), (1, 1), (2, 0), (0, 2)]
# From R 4.5.3: t(hclust(dist(GRID, "manhattan"), method)$merge)
R_MERGES = {
    ("ward.D", "ward.D2"): "-1 -3 -2 -4 -5 -7 -6 -9 -8 1 3 4 2 6 5 7",
    ("single",): "-1 -3 -5 1 -7 2 -2 3 -4 4 -6 5 -8 6 -9 7",
    ("complete", "average", "mcquitty"): "-1 -3 -2 -4 -5 -7 -6 -9 1 3 -8 2 4 5 6 7",
    ("centroid", "median"): "-1 -3 -2 -4 -5 -7 1 3 -6 -9 4 5 -8 2 6 7",
}


@pytest.mark.parametrize("method", LINKAGES)
def test_trees_without_ties_are_scipys(method):
    rng, power = np.random.default_rng(0), 2 if method in ON_ROOTS else 1
    for n in (2, 3, *rng.integers(4, 150, size=15)):
        dis = pdist(rng.standard_normal((n, rng.choice([1, 4, 60]))))
        expected = hierarchy.linkage(dis ** (1 / power), SCIPY_NAME.get(method, method))
        expected[:, 2] **= power
        assert_allclose(build_tree(squareform(dis), method), expected, rtol=1e-12)


@pytest.mark.parametrize("methods", R_MERGES)
def test_ties_merge_in_rs_order(methods):
    merges = np.array(R_MERGES[methods].split(), int).reshape(-1, 2)
    expected = np.sort(np.where(merges < 0, -merges - 1, merges + len(GRID) - 1), axis=1)
    for method in methods:
        assert_array_equal(
            build_tree(squareform(pdist(GRID, "cityblock")), method)[:, :2], expected
        )


@pytest.mark.parametrize("method", LINKAGES)
@pytest.mark.parametrize("distance", [0, 0.1])
def test_every_distance_tied(method, distance):
    assert hierarchy.is_valid_linkage(build_tree(distance * (1 - np.eye(30)), method))
