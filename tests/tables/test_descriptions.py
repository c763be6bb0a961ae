import doctest
import gzip
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from hcsnip import InputError, read_gene_sets, tables


def test_characteristics_get_suitable_tests(patients):
    labels, clinical = patients["cluster"], patients[["age", "sex"]].copy()
    clinical.loc[clinical.index[:9], "age"] = np.nan
    table = tables.characteristics(labels, clinical[::-1]).set_index(["column", "level"])
    ages = [own.dropna() for _, own in clinical["age"].groupby(labels)]
    age, sex = table.loc["age", "median (quartiles)"], table.loc["sex", "m"]
    assert age["pvalue"] == pytest.approx(stats.kruskal(*ages).pvalue)
    assert age[2] == "{:.3g} ({:.3g} to {:.3g})".format(*ages[1].quantile([0.5, 0.25, 0.75]))
    assert table.loc[("age", "missing"), "all"] == "9"
    counts = pd.crosstab(clinical["sex"], labels)
    assert sex["pvalue"] == pytest.approx(stats.chi2_contingency(counts).pvalue)
    assert sex[3] == f"{counts[3]['m']} ({counts[3]['m'] / counts[3].sum():.0%})"
    assert table["pvalue_holm"].min() == pytest.approx(min(1, 2 * table["pvalue"].min()))


def test_small_tables_get_exact_tests():
    tea = tables.characteristics(
        [1] * 4 + [2] * 4, pd.DataFrame({"milk": [1, 1, 1, 0, 1, 0, 0, 0]})
    )
    assert tea["pvalue"][0] == pytest.approx(34 / 70)
    # Of the 15 ways to pair six patients, one keeps each pair alike.
    pairs = tables.characteristics([1, 1, 2, 2, 3, 3], pd.DataFrame({"kind": list("aabbcc")}))
    assert pairs["pvalue"][0] == pytest.approx(1 / 15, abs=0.008)
    with pytest.raises(InputError, match="has 40 values"):
        tables.characteristics([1, 2] * 20, pd.DataFrame({"id": [f"P{i}" for i in range(40)]}))


def test_agreement_by_hand():
    row = tables.agreement([1, 1, 1, 2, 2, 2, 2], pd.Series([*"aabbcc", None])).iloc[0]
    assert (row["n_samples"], row["n_classes"]) == (6, 3)
    assert row["adjusted_rand"] == pytest.approx((2 - 1.2) / (4.5 - 1.2))
    assert row["cramers_v"] == pytest.approx(np.sqrt(4 / 6))
    assert row["mutual_information"] == pytest.approx(2 / 3 * np.log(2) / (np.log(6) / 2))


@pytest.fixture
def profiles(patients):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(240, 100)), patients.index)
    X.loc[patients["cluster"] == 2, :7] += 2
    return X.add_prefix("Gene")


def test_effect_sizes_follow_from_the_t_statistic(patients, profiles):
    labels = patients["cluster"]
    table = tables.ranked_markers(labels, profiles.assign(flat=1).sample(frac=1, random_state=0))
    own, inside = table[table["cluster"] == 2].set_index("feature"), labels == 2
    t = stats.ttest_ind(profiles[inside], profiles[~inside]).statistic
    expected = t * np.sqrt(1 / inside.sum() + 1 / (~inside).sum())
    np.testing.assert_allclose(own.loc[profiles.columns, "effect_size"], expected)
    assert list(own.index) == list(profiles.columns[np.argsort(-abs(expected))])
    layered = tables.ranked_markers(labels, pd.concat({"a": profiles, "b": profiles[:90]}, axis=1))
    assert layered.groupby("layer")["rank"].max().to_dict() == {"a": 100, "b": 100}


def test_enrichment_is_fishers_test_on_the_measured_features(patients, profiles):
    markers = tables.ranked_markers(patients["cluster"], profiles.add_suffix("|7"))
    sets = {"planted": [f"GENE{j}" for j in (0, 1, 2, 3, 4, 5, 500, 501)], "tiny": ["Gene1"]}
    table = tables.enrichment(markers, sets, n_markers=8)
    best = table[table["cluster"] == 2].iloc[0]
    assert best[["cluster", "direction", "size", "overlap"]].tolist() == [2, "up", 6, 6]
    assert best["pvalue"] == pytest.approx(stats.fisher_exact([[6, 2], [0, 92]], "greater").pvalue)
    assert sorted(best["features"].split()) == [f"Gene{j}|7" for j in range(6)]
    assert (len(table), set(table["gene_set"])) == (6, {"planted"})
    with pytest.raises(InputError, match="same kind of identifier"):
        tables.enrichment(markers, {"other": list("ABCDEF")})


def test_gmt_files(tmp_path):
    path = tmp_path / "sets.gmt.gz"
    path.write_bytes(gzip.compress("\ufeffa\t\tX,1.0\tY\tY\t\t\r\n\r\nb\tnote\tZ\r\n".encode()))
    assert read_gene_sets(path) == {"a": ["X", "Y"], "b": ["Z"]}
    (tmp_path / "commas.gmt").write_text("a,note,X,Y\n")
    with pytest.raises(InputError, match="Line 1 of commas.gmt has no tab"):
        read_gene_sets(tmp_path / "commas.gmt")


def test_readable_names():
    expected = {
        "patient.stage_event.pathologic_stage": "pathologic stage",
        "ER_STATUS_BY_IHC": "ER status by IHC",
        "tumor.size": "tumor size",
        "grade:ch1": "grade",
        "dose 2.5": "dose 2.5",
        "AGE": "AGE",
        "patient.age": "patient.age",
    }
    assert tables.readable_names(expected) == expected


@pytest.mark.parametrize("name", tables.__all__)
def test_examples_run(name):
    call, runner = getattr(tables, name), doctest.DocTestRunner()
    [example] = doctest.DocTestFinder().find(call, globs=vars(import_module(call.__module__)))
    result = runner.run(example)
    assert result.attempted and not result.failed
