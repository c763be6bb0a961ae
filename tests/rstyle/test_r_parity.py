"""Every value that R's HCsnip gave, at its stated tolerance."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from r_values import cases, cohort, inputs, reference
from scipy.cluster.hierarchy import leaves_list

import hcsnip as h

pytestmark = pytest.mark.filterwarnings("ignore:No candidate", "ignore:Predicted clusters")


def snipped(case):
    X, time, status = inputs(case, case["train"])
    options = {key: case[key] for key in ("dis_method", "link_method", "minclus")}
    return h.HCsnipper(X, **options), time, status


@cases()
def test_tree_and_candidates(case):
    cl = snipped(case)[0]
    if "height" in case:
        assert_allclose(cl.hc[:, 2], case["height"], atol=1e-9, rtol=0)
        assert leaves_list(cl.hc).tolist() == case["order"]
    expected = case["default"] if "r_error" in case else case
    assert cl.admissible.tolist() == expected["admissible"]
    if "r_error" not in case:
        assert len(cl.partitions) == case["n_partitions"]
        assert cl.id.tolist() == case["id"]
    if "partitions" in case:
        assert cl.partitions.tolist() == case["partitions"]


@cases("BIC")
def test_survival_scores(case):
    cl, time, status = snipped(case)
    assert_allclose(h.surv_measure(cl.admissible, time, status), case["BIC"], atol=1e-6, rtol=0)
    if "AIC" in case:
        defined = len(time) - cl.admissible.max(axis=1) - 3 > 0
        aic = h.surv_measure(cl.admissible, time, status, "AIC")
        assert_allclose(aic[defined], np.array(case["AIC"], float)[defined], atol=1e-6, rtol=0)
        assert (aic[~defined] == -np.inf).all()


@cases("g2")
def test_quality_indices(case):
    cl = snipped(case)[0]
    rounded = case["dis_method"] in ("manhattan", "maximum")
    g2_tolerance = {"atol": 1e-3 if rounded else 1e-9, "rtol": 0}
    assert_allclose(h.measure(cl.admissible, cl.dis), case["g2"], **g2_tolerance)
    for index, values in case.get("indices", {}).items():
        tolerance = g2_tolerance if index == "g2" else {"rtol": 1e-9}
        lazy = h.measure(cl.admissible, cl.dis, cl.dat, index)[case["index_rows"]]
        plain = h.measure(
            cl.admissible[case["index_rows"]], cl.dis, cl.dat, index.replace(".", "_")
        )
        for scores in (lazy, plain):
            assert_allclose(scores, np.array(values, float), err_msg=index, **tolerance)


@cases("perm_test")
def test_selection_and_permutations(case):
    cl, time, status = snipped(case)
    expected = case["perm_test"]
    result = h.perm_test(cl, time, status, permutations=expected["permutations"])
    assert result.best.tolist() == expected["best"]
    assert result.obs_p == pytest.approx(expected["obs_p"], abs=1e-8)
    # In small cases, rounding decides R's ties between equal survival scores.
    allowed = len(expected["perm_p"]) // 20 if "X" in case else 0
    assert np.count_nonzero(np.abs(result.perm_p - expected["perm_p"]) > 1e-8) <= allowed


@cases("cluster_pred")
def test_cluster_pred(case):
    X, time, status = inputs(case, case["train"] + case["test"])
    n, expected = len(case["train"]), case["cluster_pred"]

    def predict(data, method, **options):
        training = (case["perm_test"]["best"], time[:n], status[:n])
        return h.cluster_pred(data, *training, range(n, len(time)), method=method, **options)

    assert predict(X, "conc", r_compat=True).labels.tolist() == expected["conc"]
    from_distances = predict(1 - np.corrcoef(X.T), "conc", r_compat=True)
    assert from_distances.labels.tolist() == expected["conc_from_distances"]
    ward = predict(X, "ward", te_surv_time=time[n:], te_status=status[n:])
    assert ward.labels.tolist() == expected["ward"]
    if "ward_test_logrank_p" in expected:
        assert ward.pvalue == pytest.approx(expected["ward_test_logrank_p"], abs=1e-8)
    for method, labels in case["default"].items():
        assert predict(X, method).labels.tolist() == labels


@cases("entropy_knn")
def test_entropies(case):
    X = inputs(case, case["train"])[0]
    assert_allclose(h.EnvioPlot(X), case["entropy_knn"], rtol=1e-9)
    if "entropy_normal_all_samples" in case:
        assert_allclose(h.EnvioPlot(X, "normal"), [case["entropy_normal_all_samples"]], rtol=1e-9)


def test_glioblastoma_entropy():
    assert_allclose(h.EnvioPlot(cohort("gbm").expr), reference("gbm_entropy")["entropy_knn"], 1e-9)


def two_trees(case, **options):
    X, time, status = inputs(case, case["arm1"] + case["arm2"])
    first, second = np.split(np.arange(len(time)), [len(case["arm1"])])
    new = inputs(case, case["new"])[0]
    return h.TwoHC_assign(
        X, first, second, new, minclus=case["minclus"], surv_time=time, status=status, **options
    )


@cases("assign", ["two_trees"])
def test_two_trees(case):
    assert_array_equal(two_trees(case).assign[:, 1:], case["default"]["clusters"])
    t = two_trees(case, r_compat=True)
    for field in ("best_hc1", "best_hc2", "assign"):
        assert_array_equal(getattr(t, field), case[field])
    with pytest.warns(UserWarning, match="rejects far too often"):
        result = h.TwoHC_perm(t, case["nperm"], r_compat=True, random_state=0)
    assert_allclose(result.obs_betas, case["obs_betas"], atol=1e-5)
    if case["name"] == "breast_halves":
        assert result.pvalue > 0.5
        return
    assert result.pvalue == pytest.approx(case["published_pvalue"], abs=0.15)
    # R's values are one short random run; a long one here adds no noise of its own.
    with pytest.warns(UserWarning):
        result = h.TwoHC_perm(t, 4000, r_compat=True, random_state=0)
    assert_allclose(result.ranks, case["ranks"], atol=0.15)
    assert_allclose(np.log(result.risk_ratios), np.log(case["risk_ratios"]), atol=0.15)


@cases("r_error", ["two_trees"])
@pytest.mark.parametrize("r_compat", [True, False])
def test_two_trees_where_r_stops(case, r_compat):
    t = two_trees(case, r_compat=r_compat)
    assert_array_equal(t.assign[:, 0] == 0, np.isnan(t.betas))
    assert 0 < h.TwoHC_perm(t, 19, random_state=0).pvalue <= 1
