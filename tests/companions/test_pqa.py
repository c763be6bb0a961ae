import json
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import leaves_list, linkage

from hcsnip import InputError, pqa
from hcsnip.kernels.serial_correlation import scrambled_correlations, serial_correlation

CASES = json.loads(Path(__file__).with_name("pqa_expected.json").read_text())


def quick_pqa(labels, tree=None, seed=0):
    return pqa(labels, tree, n_permutations=99, random_state=seed, n_jobs=1)


@pytest.mark.filterwarnings("ignore:PQA is unreliable")
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_reference_values(case):
    result = pqa(case["labels"], random_state=0)
    assert result.numbered.tolist() == list(map(int, case["numbered"].split()))
    assert "".join(result.classes[result.numbered - 1]) == case["labels"]
    assert result.rho == pytest.approx(case["rho"], abs=1e-12)
    assert result.rho_perfect == pytest.approx(case["rho_perfect"], abs=1e-12)
    found = {"score": result.score, "z": result.z, "p": result.pvalue, "noise": result.noise}
    for name, value in found.items():
        low, high = case[f"{name}_range"]
        assert low <= value <= high, name
    standard_error = case["null_sd"] / 1000**0.5
    assert result.null_mean == pytest.approx(case["null_mean"], abs=4 * standard_error)
    assert result.null_sd == pytest.approx(case["null_sd"], abs=4 * standard_error)
    if "published" in case:
        assert result.score == pytest.approx(case["published"]["score"], abs=0.01)
        assert result.noise == pytest.approx(case["published"]["noise"], abs=0.08)


@pytest.mark.parametrize("seed", range(10))
def test_rho_is_pearsons_correlation(seed):
    x = np.random.default_rng(seed).integers(2 + 50 * seed, size=30 + 900 * seed)
    assert serial_correlation(x) == pytest.approx(np.corrcoef(x[1:], x[:-1])[0, 1], abs=1e-12)


def test_one_permutation_picks_a_uniform_subset_and_shuffle():
    x, everything = np.array([0, 0, 1, 1, 2, 2]), np.array(list(permutations(range(6))))
    expected = []
    for positions in permutations(range(6), 3):
        scrambled = x.copy()
        scrambled[sorted(positions)] = x[list(positions)]
        expected.append(serial_correlation(pd.factorize(scrambled)[0]))
    found = scrambled_correlations(x, 3, np.array([3]), everything)[:, 0]
    np.testing.assert_allclose(np.sort(found), np.sort(np.repeat(expected, 6)))


def test_the_pvalue_holds_its_level_with_many_small_classes_where_z_does_not():
    rng = np.random.default_rng(0)
    results = [quick_pqa(rng.permutation(100) // 2, seed=seed) for seed in range(150)]
    assert np.mean([result.pvalue <= 0.05 for result in results]) < 0.09
    assert np.mean([result.z > 3 for result in results]) > 0.8


def test_the_pvalue_is_uniform_on_trees_of_samples_sorted_by_class():
    rng, classes = np.random.default_rng(0), np.arange(300) // 100
    trees = (linkage(rng.normal(size=(300, 4)), "ward") for _ in range(150))
    pvalues = [quick_pqa(classes, tree, seed).pvalue for seed, tree in enumerate(trees)]
    assert np.mean(np.array(pvalues) <= 0.05) < 0.09
    assert np.mean(pvalues) == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize("share", [0.1, 0.3, 0.5])
def test_a_known_share_of_noise_is_recovered(share):
    rng, found = np.random.default_rng(0), []
    for seed in range(40):
        labels, positions = np.arange(200) // 40, rng.choice(200, int(200 * share), replace=False)
        labels[positions] = rng.permutation(labels[positions])
        found.append(quick_pqa(labels, seed=seed).noise)
    assert np.mean(found) == pytest.approx(share, abs=0.04)


def test_a_tree_orders_the_classes_and_neither_names_nor_cores_matter():
    rng = np.random.default_rng(0)
    classes = rng.integers(3, size=3000)
    tree = linkage(rng.normal(size=(3000, 2)) + classes[:, None], "single")
    from_tree = pqa(classes, tree, random_state=1, n_jobs=2)
    from_order = pqa(np.array(list("zay"))[classes[leaves_list(tree)]], random_state=1, n_jobs=1)
    for field in ("rho", "score", "z", "noise"):
        assert getattr(from_tree, field) == getattr(from_order, field)


def test_the_figure_marks_the_result():
    result = quick_pqa([r"$\nosuch$"] * 9 + ["b"] * 9 + [r"$\nosuch$"])
    figure = result.plot()
    figure.draw_without_rendering()
    assert figure.axes[1].lines[-1].get_xydata().tolist() == [[result.noise, result.rho]]


def test_short_vectors_and_identical_shuffles_warn():
    with pytest.warns(UserWarning, match="below 13 labels; got 6"):
        quick_pqa("AAABBB")
    with pytest.warns(UserWarning, match="z is undefined"):
        result = pqa([0] * 9998 + [1] * 2, n_permutations=19, random_state=0)
    assert np.isnan(result.z)
    assert result.pvalue == 0.05


@pytest.mark.parametrize(
    ("labels", "tree", "message"),
    [
        (pd.Series(["a", None, "b"], list("xyz")), None, "missing for 'y'"),
        ("AAAA", None, "at least two classes; labels holds 'A'"),
        ([], None, "at least two classes"),
        ("ABCD", None, "all 4 labels differ"),
        ("AAAAB", None, "classes of 4, 1 samples"),
        ([[1, 2], [1, 2]], None, r"shape \(2, 2\)"),
        ("AAB", [[0, 1, 1, 2]], "3 entries, but there are 2"),
    ],
)
def test_impossible_input_is_named(labels, tree, message):
    with pytest.raises(InputError, match=message):
        pqa(labels, tree)
