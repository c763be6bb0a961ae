import numpy as np
import pytest

from hcsnip.kernels.kmeans import Points, centred, kmeans, refined
from hcsnip.kernels.pair_differences import AnyDifferences, SquaredDifferences
from hcsnip.kernels.sparse_weights import bounded_weights, shuffled_columns


def within_squares(X, labels):
    return sum(((X[labels == c] - X[labels == c].mean(axis=0)) ** 2).sum() for c in set(labels))


@pytest.mark.parametrize("seed", range(12))
def test_no_single_move_improves_the_result_in_either_form(seed):
    rng = np.random.default_rng(seed)
    n, p, k = rng.integers(8, 25), rng.integers(1, 60), int(rng.integers(2, 6))
    X = centred(rng.normal(size=(n, p)))
    plain, by_gram = (
        kmeans(points, k, 1, np.random.default_rng(seed))
        for points in (Points(X, False), Points(X @ X.T, True))
    )
    np.testing.assert_array_equal(plain, by_gram)
    assert len(set(plain)) == k
    for sample in range(n):
        for cluster in range(k):
            moved = np.where(np.arange(n) == sample, cluster, plain)
            assert within_squares(X, moved) >= within_squares(X, plain) - 1e-9


def test_moves_leave_a_partition_at_which_lloyd_stalls():
    # 2 is nearer the mean of {0, 2} than it is to 3.1, yet moving it lowers the sum of squares.
    points, start = Points(centred(np.array([[0], [2], [3.1]])), False), np.array([0, 0, 1])
    assert refined(points, start, 2).tolist() == [0, 1, 1]
    assert start.tolist() == [0, 0, 1]


def test_duplicates_leave_no_cluster_empty():
    X = centred(np.repeat([[0.1, 0.7], [0.3, 0.2]], 6, axis=0))
    labels = kmeans(Points(X @ X.T, True), 5, 10, np.random.default_rng(0))
    assert len(set(labels)) == 5
    assert within_squares(X, labels) < 1e-20


@pytest.mark.parametrize("seed", range(30))
def test_weights_meet_the_conditions_for_an_optimum(seed):
    rng = np.random.default_rng(seed)
    scores = rng.exponential(size=rng.integers(5, 300)) * 10.0 ** rng.integers(-200, 200)
    s = rng.uniform(1.001, 0.7 * np.sqrt(len(scores)))
    weights = bounded_weights(scores, s)
    scores, kept = scores / scores.max(), weights > 0
    assert weights @ weights == pytest.approx(1)
    slope, threshold = np.polyfit(weights[kept], scores[kept], 1)
    np.testing.assert_allclose(np.maximum(scores - threshold, 0) / slope, weights, atol=1e-9)
    assert weights.sum() <= s + 1e-9
    assert abs(threshold) < 1e-9 or (threshold > 0 and weights.sum() == pytest.approx(s))


def test_each_column_is_shuffled_uniformly_and_on_its_own():
    shuffled = shuffled_columns(np.repeat([[0.0], [1], [2]], 6000, 1), np.random.default_rng(0))
    orders, counts = np.unique(shuffled.T, axis=0, return_counts=True)
    assert (np.sort(orders) == [0, 1, 2]).all()
    np.testing.assert_allclose(counts, [1000] * 6, atol=110)


@pytest.mark.parametrize("shape", [(9, 40), (30, 6)])
def test_closed_form_equals_the_table_of_pairs(shape):
    rng = np.random.default_rng(0)
    X = rng.normal(size=shape) + 50
    table = (X[:, None] - X[None]) ** 2
    for differences in (SquaredDifferences(X), AnyDifferences(X, squared=True)):
        for share in (1, 0.15, 0.3, 0.15, 0.9):
            weights = rng.random(shape[1]) * (rng.permutation(shape[1]) < share * shape[1])
            u = table @ weights
            np.testing.assert_allclose(differences.dissimilarity(weights), u, atol=1e-10)
            np.testing.assert_allclose(differences.scores(weights), np.tensordot(u, table) / 2)
