import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import hcsnip as h

DATA = h.datasets.simulate_cohort(30, 50, separation=2, random_state=0)
X, TIME, STATUS = DATA.expr, DATA.surv_time, DATA.status


def changed(table, where, value):
    table = table.astype(float)
    table.iloc[where] = value
    return table


@pytest.mark.parametrize(
    ("time", "status", "message"),
    [
        (TIME, STATUS + 1, "found 1, 2.*status == 2"),
        (TIME, STATUS.map({0: "alive", 1: "dead"}), "status.*'(dead|alive)'"),
        (changed(TIME, 2, -4), STATUS, "negative; got -4.0 for samples 'P03'"),
        (changed(TIME, 2, np.nan), STATUS, "missing.*'P03'"),
        (changed(TIME, 2, np.inf), STATUS, "infinite.*'P03'"),
        (TIME, changed(STATUS, 4, np.nan).astype("Int64"), "missing.*'P05'"),
        (TIME, 0 * STATUS, "no events"),
        (TIME[:29], STATUS, "29 entries.*30 samples"),
        (TIME.rename({"P01": "Q"}), STATUS, "lacks 'P01' and has 'Q'"),
        (None, STATUS, "surv_time needs one entry"),
    ],
)
def test_bad_outcomes(time, status, message):
    for function in (h.perm_test, h.surv_measure):
        with pytest.raises(h.InputError, match=message):
            function(h.HCsnipper(X), time, status)


LINKAGE = np.array([[0, 1, 1, 2], [2, 3, 2, 3.0]])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "Give a matrix"),
        ({"X": changed(X, (1, 2), np.inf)}, "infinite.*'P03'.*'gene02'"),
        ({"X": changed(X, (slice(None), 3), 0.1)}, "'P04' are constant"),
        ({"X": changed(X, (slice(None), 3), np.nan)}, "'P04' have no values"),
        ({"X": X.reset_index()}, "numbers only.*gene01"),
        ({"X": X * np.nan}, "Every feature is missing"),
        ({"X": X, "dis_method": "corr"}, "must be one of.*'corr'"),
        ({"X": X, "minclus": 0}, "minclus.*got 0"),
        ({"X": X, "hc": LINKAGE}, "joins 3 samples.*30"),
        ({"X": np.zeros((2, 20_001))}, "exceed the limit"),
        ({"dis": [[0, 1], [2, 0]]}, "symmetric.*is 1, and back 2"),
        ({"dis": X.corr().abs()}, "zero diagonal"),
        ({"dis": np.ones(4)}, "4 entries"),
        ({"hc": LINKAGE[::-1]}, "before it is formed"),
        ({"hc": LINKAGE * [0, 1, 1, 1]}, "repeats"),
        ({"hc": LINKAGE[:, :3]}, r"got \(2, 3\)"),
    ],
)
def test_bad_data(arguments, message):
    with pytest.raises(h.InputError, match=message):
        h.HCsnipper(**arguments)


def test_transposed_matrix():
    with pytest.raises(h.InputError, match="transposed"):
        h.perm_test(h.HCsnipper(X.T), TIME, STATUS)


def test_nothing_admissible_names_the_outlier():
    message = "only 1 of 30 samples .'P08'.*Lower minclus"
    with pytest.warns(UserWarning, match=message):
        cl = h.HCsnipper(changed(X, (0, 7), 1e3), dis_method="euclidean")
    with pytest.raises(h.InputError, match=message):
        h.perm_test(cl, TIME, STATUS)


def test_too_many_permutations():
    with pytest.raises(h.InputError, match="limit of 1,000,000"):
        h.perm_test(h.HCsnipper(X), TIME, STATUS, nperm=10**9)


def test_samples_are_matched_by_name():
    cl = h.HCsnipper(X)
    expected = h.surv_measure(cl.admissible, TIME.to_numpy(), STATUS.to_numpy())
    assert_array_equal(h.surv_measure(cl.admissible, TIME[::-1], STATUS.sort_values()), expected)
    labels = pd.Series(cl.admissible[0], X.columns)
    dis = pd.DataFrame(cl.dis, X.columns, X.columns)
    assert (
        h.measure(labels[::-1], dis)
        == h.measure(labels, dis)
        == h.measure(labels.to_numpy(), cl.dis)
    )


def test_inputs_may_be_read_only():
    values, time, status = (np.array(part) for part in (changed(X, (1, 1), np.nan), TIME, STATUS))
    dis = 1 - np.corrcoef(X.T)
    for array in (values, time, status, dis):
        array.flags.writeable = False
    for cl in (h.HCsnipper(values), h.HCsnipper(dis=dis)):
        best = h.perm_test(cl, time, status, nperm=5).best
        assert (
            len(h.cluster_pred(values, best[:20], time[:20], status[:20], range(20, 30), 1).labels)
            == 10
        )
    assert np.isnan(values[1, 1])


def test_a_survival_score_cannot_pass_for_the_quality():
    cl = h.HCsnipper(X)
    with pytest.raises(h.InputError, match="this outcome's AIC"):
        h.perm_test(cl, TIME, STATUS, score2=h.surv_measure(cl, TIME, STATUS, "AIC"))
    with pytest.raises(h.InputError, match="method='g3'"):
        h.measure(cl, cl.dis, "g3")
    assert cl.partitions[cl.id, :] is cl.admissible


def test_whole_numbers_in_an_index_are_names():
    numbered = X.set_axis(range(30), axis=1).iloc[:, ::-1]
    options = {
        "partition": DATA.clinical.subtype.to_numpy()[:9:-1],
        "method": "centroid",
        "minclus": 1,
    }
    by_name = h.cluster_pred(numbered, te_index=numbered.columns[20:], **options)
    assert_array_equal(
        by_name.labels, h.cluster_pred(numbered, te_index=range(20, 30), **options).labels
    )
