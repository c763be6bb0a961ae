import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.impute import KNNImputer
from sklearn.metrics import calinski_harabasz_score, silhouette_score

import hcsnip as h
from hcsnip.kernels.imputation import fill_gaps
from hcsnip.kernels.quality import INDICES


@pytest.fixture(scope="module")
def tied():
    X = np.random.default_rng(3).integers(4, size=(8, 45))
    return h.HCsnipper(X, dis_method="manhattan", minclus=2)


@pytest.mark.parametrize("index", INDICES)
def test_a_set_scores_as_its_members_do(tied, index):
    scores = h.measure(tied.partitions, tied.dis, tied.dat, index)
    rows = np.linspace(0, len(scores) - 1, 12).astype(int)
    alone = [h.measure(tied.partitions[row], tied.dis, tied.dat, index) for row in rows]
    assert_allclose(scores[rows], alone, rtol=1e-10)
    assert np.isnan(h.measure(np.ones(45), tied.dis, tied.dat, index))


@pytest.mark.parametrize("seed", range(24))
def test_g2_leaves_out_ties(seed):
    rng = np.random.default_rng(seed)
    n, levels = rng.integers(12, 50), (2, 5, 100, 10_000)[seed % 4]
    family = {"candidates": ("contiguous", "fixed")[seed % 2]} if seed >= 16 else {}
    cl = h.HCsnipper(rng.integers(levels, size=(8, n)), dis_method="manhattan", minclus=1, **family)
    upper = np.triu_indices(n, 1)
    rows = rng.integers(len(cl.partitions), size=10)
    partitions, scores = cl.partitions[rows], h.measure(cl.partitions, cl.dis)[rows]
    assert_allclose(h.measure(partitions, cl.dis), scores, atol=1e-12)
    for labels, score in zip(partitions, scores, strict=True):
        within = (labels == labels[:, None])[upper]
        signs = np.sign(cl.dis[upper][~within] - cl.dis[upper][within, None])
        assert score == pytest.approx(signs.sum() / np.abs(signs).sum(), abs=1e-12)


def test_against_scikit_learn():
    X = np.random.default_rng(0).standard_normal((4, 30))
    dis, labels = h.HCsnipper(X, dis_method="euclidean").dis, np.append(np.arange(29) % 3, 7)
    assert h.measure(labels, dis, method="avg.silwidth") == pytest.approx(
        silhouette_score(X.T, labels)
    )
    assert h.measure(labels, dis, method="ch") == pytest.approx(
        calinski_harabasz_score(X.T, labels)
    )


@pytest.mark.parametrize("seed", range(5))
def test_gaps_are_filled_as_by_knn_imputer(seed, monkeypatch):
    monkeypatch.setattr("hcsnip.kernels.imputation._TILE", 7 + seed)
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((8 + 15 * seed, 25))
    X[rng.random(X.shape) < 0.02 + 0.05 * seed] = np.nan
    kept = X[np.isnan(X).mean(axis=1) <= 0.3]
    assert_allclose(h.HCsnipper(X, minclus=1).dat, KNNImputer(n_neighbors=10).fit_transform(kept))


def test_tied_neighbours_do_not_depend_on_the_other_patients():
    rng = np.random.default_rng(0)
    training, new = rng.integers(2, size=(7, 900)) * 1.0, rng.standard_normal((30, 900))
    new[rng.random(new.shape) < 0.02] = np.nan
    assert_allclose(fill_gaps(new, training), [fill_gaps(row[None], training)[0] for row in new])


def test_a_new_patient_is_filled_from_training_and_itself():
    rng = np.random.default_rng(0)
    training, new = rng.standard_normal((20, 40)), rng.standard_normal((3, 40))
    new[rng.random(new.shape) < 0.1] = np.nan
    for filled, patient in zip(fill_gaps(new, training), new, strict=True):
        alone = np.column_stack([training.T, patient])
        assert_allclose(filled, KNNImputer(n_neighbors=10).fit_transform(alone)[:, -1])
