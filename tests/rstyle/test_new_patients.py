import matplotlib.pyplot as plt
import numpy as np
import pytest
from lifelines import CoxPHFitter
from numpy.testing import assert_allclose, assert_array_equal
from sksurv.metrics import concordance_index_censored
from slow_method import concordance_table

import hcsnip as h
from hcsnip.kernels.survival_agreement import survival_agreement
from hcsnip.method.assignment import ASSIGNMENTS, pruned

DATA = h.datasets.simulate_cohort(
    110, 60, (1, 3), separation=2, treatment_ratios=(6, 1 / 6), random_state=2
)
X, CLINICAL = DATA.expr, DATA.clinical
TRAIN, NEW = CLINICAL[:80], CLINICAL[80:]


def assign(new=X[NEW.index], **changes):
    arguments = {
        "X": X[TRAIN.index],
        "index1": TRAIN.index[TRAIN.arm == "A"],
        "index2": TRAIN.index[TRAIN.arm == "B"],
        "surv_time": TRAIN.time,
        "status": TRAIN.event,
        "minclus": 10,
    }
    return h.TwoHC_assign(new_X=new, **(arguments | changes))


@pytest.mark.parametrize("seed", range(5))
def test_concordance_follows_the_definition(seed):
    rng = np.random.default_rng(seed)
    case = rng.integers(6, size=14).astype(float), rng.random(14) < 0.6, np.arange(14) % 3
    assert_allclose(survival_agreement(*case, False), concordance_table(*case))


@pytest.mark.parametrize("method", ASSIGNMENTS)
def test_training_order_changes_no_assignment(method):
    shuffled = X.sample(frac=1, axis=1, random_state=0)
    arguments = (TRAIN.subtype, TRAIN.time, TRAIN.event, NEW.index)
    labels = [h.cluster_pred(data, *arguments, method=method).labels for data in (X, shuffled)]
    assert_array_equal(*labels)
    reordered = assign(index1=TRAIN.index[TRAIN.arm == "A"][::-1], assign_method=method)
    assert_allclose(reordered.betas, assign(assign_method=method).betas)


def test_pruning():
    scores = np.array([[3, 2, 1], [3, 2, 1], [1, 2, 3], [2, 3, 1], [1, 2, 3]])
    assert pruned(scores, 1).tolist() == [0, 0, 2, 1, 2]
    assert pruned(scores, 2).tolist() == [0, 0, 2, 0, 2]
    assert pruned(scores, 6).tolist() == [0, 0, 2, 1, 2]
    assert pruned(np.array([[1, 0], [0, 1], [0, 1], [1, 0]]), 3).tolist() == [1, 1, 1, 1]


def test_follow_up_gives_table_test_and_figure():
    follow_up = {"te_surv_time": NEW.time, "te_status": NEW.event & (NEW.subtype == 2)}
    result = h.cluster_pred(
        X, TRAIN.subtype, te_index=NEW.index, method="centroid", plot_it=True, **follow_up
    )
    assert_array_equal(result.labels, NEW.subtype)
    assert (result.St.query("cluster == 1").survival == 1).all()
    assert result.pvalue < 0.01 and plt.get_fignums() == [result.figure.number]


def test_forest_error():
    cohort = h.datasets.simulate_cohort(120, 3, random_state=0).clinical.round({"time": -1})
    train, new = cohort[:80], cohort[80:]
    arguments = (train.subtype, train.time, train.event, new.subtype, new.time, new.event)
    expected = 1 - concordance_index_censored(new.event, new.time, new.subtype)[0]
    assert h.RSF_eval(*arguments, random_state=0) == pytest.approx(expected)
    with pytest.raises(h.InputError, match="never saw: 4"):
        h.RSF_eval(*arguments[:3], new.subtype + 1, *arguments[4:])


def test_entropy_by_cluster():
    labels = np.repeat([1, 2, 3], [60, 48, 2])
    entropy = h.EnvioPlot(X, "normal", labels, names=["a", "b", "c"])
    assert entropy[0] == h.EnvioPlot(X.iloc[:, :60], "normal")[0] and np.isnan(entropy[2])
    with pytest.raises(h.InputError, match="'P001', 'twin' are duplicates"):
        h.EnvioPlot(X.assign(twin=X["P001"]))


def test_each_subtype_gets_its_better_arm():
    t = assign()
    assert_array_equal(t.assign[:, 0], NEW.subtype)
    first, second = TRAIN[TRAIN.arm == "A"], TRAIN[TRAIN.arm == "B"]
    competing = first.index[t.best_hc1 == t.assign[0, 1]].append(
        second.index[t.best_hc2 == t.assign[0, 2]]
    )
    fit = CoxPHFitter().fit(
        TRAIN.loc[competing],
        "time",
        "event",
        formula="arm",
        fit_options={"precision": 1e-12, "r_precision": 1e-14},
    )
    assert t.betas[0] == pytest.approx(-fit.params_.iloc[0], abs=1e-6)
    results = [h.TwoHC_perm(t, 99, random_state=0, n_jobs=n) for n in (1, 2)]
    assert_array_equal(results[0].null, results[1].null)
    assert results[0].pvalue == 0.01 and results[0].perm_betas.shape == (99, 30)
    assert "not that subtypes should guide" in repr(results[0]) and len(results[0].plot().axes) == 3


def test_arms_shuffled_within_themselves_change_nothing():
    result = h.TwoHC_perm(assign(), 9, strata=TRAIN.arm, random_state=0)
    assert_allclose(result.null, result.statistic)
    assert result.pvalue == 1


def test_a_patient_does_not_depend_on_the_batch():
    new = X[NEW.index].mask(np.random.default_rng(0).random((60, 30)) < 0.4)
    together = assign(new).assign
    for i in range(0, 30, 4):
        assert_array_equal(assign(new.iloc[::-1, i]).assign[0], together[i])


def test_competing_clusters_without_events_give_no_preference():
    t = assign(status=TRAIN.event & (TRAIN.subtype == 2))
    assert_array_equal(t.assign[:, 0] == 0, NEW.subtype == 1)
    assert_array_equal(np.isnan(h.TwoHC_perm(t, 9).ranks), NEW.subtype == 1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"index1": range(41), "index2": range(40, 80)}, "overlap in 'P041'"),
        ({"index1": range(39), "index2": range(40, 80)}, "neither holds 'P040'"),
        ({"index1": range(1, 41), "index2": range(41, 81)}, "from 0 to 79; got 80"),
        ({"status": TRAIN.event & (TRAIN.arm == "A")}, "Arm 2 has no events"),
        ({"new": X.rename({"gene01": "other"})}, "Only in X: 'gene01'.*new_X: 'other'"),
        ({"new": X.to_numpy()[1:]}, "59 features.*60"),
    ],
)
def test_bad_two_tree_input(changes, message):
    with pytest.raises(h.InputError, match=message):
        assign(**changes)
