"""`sparse`, `markers` and `pqa` on raw counts with normal tissue and second aliquots."""

import numpy as np
import pandas as pd
import pytest
from cli.commands import hcsnip
from shared_files import shared

TUMOURS = [f"TCGA-AB-{i:04}-01A" for i in range(30)]
NORMALS = [f"TCGA-AB-{i:04}-11A" for i in range(12)]
SAMPLES = [*TUMOURS, *NORMALS, "TCGA-AB-0000-01B"]
SUBTYPE = np.arange(30) % 2


@pytest.fixture
def folder(tmp_path):
    rng = np.random.default_rng(0)
    level = rng.normal(6, 0.2, (43, 40))
    level[:30, :6] += 2 * SUBTYPE[:, None]
    level[30:42, 10:20] += 2
    level[:, 39] += 6
    counts = rng.poisson(np.exp(level) * rng.uniform(1, 10, (43, 1)))
    X = pd.DataFrame(counts, SAMPLES, [f"gene{j}" for j in range(40)]).assign(silent=0)
    X.T.to_csv(tmp_path / "counts.csv")
    # What the commands should arrive at, by hand.
    kept = X.loc[TUMOURS].drop(columns="silent")
    np.log2(1 + 1e6 * kept.div(kept.sum(axis=1), axis=0)).T.to_csv(tmp_path / "logged.csv")
    grade = ["low", "high"] * 21 + ["low"]
    is_case = [int(name not in NORMALS) for name in SAMPLES]
    pd.DataFrame({"grade": grade, "case": is_case}, SAMPLES).to_csv(tmp_path / "table.csv")
    return tmp_path


@pytest.mark.parametrize("line", ["sparse {} --s 2", "pqa {} table.csv --column grade"])
def test_counts_give_the_result_of_their_tumours_logarithms(folder, line):
    raw, by_hand = (hcsnip(folder, line.format(name)) for name in ("counts.csv", "logged.csv"))
    pd.testing.assert_frame_equal(raw.table, by_hand.table)
    for told in ("30 samples", "normal tissue: 12", "patient's sample: 1", "log2", "1 constant"):
        assert told in raw.err


def test_options_keep_the_file_as_it_is(folder):
    printed = hcsnip(folder, "sparse counts.csv --s 2 --log false --all-samples")
    assert len(printed.table) == 43 and "log2" not in printed.err


def test_normal_tissue_stays_as_the_controls(folder):
    line = "markers counts.csv table.csv --column case --classifier logistic --folds 2"
    row = hcsnip(folder, line).table.iloc[0]
    assert (row["cases"], row["controls"]) == (30, 12)


def test_a_table_tells_patients_and_tissues(tmp_path):
    X = pd.DataFrame(np.random.default_rng(1).normal(size=(8, 30))).add_prefix("sample")
    X.iloc[0, 1] = np.nan
    X.rename(index="gene{}".format).to_csv(tmp_path / "x.csv")
    table = {"who": np.arange(30) // 3, "tissue": ["Normal", "Primary", "Metastasis"] * 10}
    pd.DataFrame(table, X.columns).to_csv(tmp_path / "table.csv")
    printed = hcsnip(tmp_path, "sparse x.csv table.csv --patient who --s 2")
    assert list(printed.table["sample"]) == list(X.columns[1::3])
    assert "1 missing values were filled" in printed.err


def test_kidney_mirna_counts(tmp_path):
    file = shared("files/TCGA-KIRC-miRNA-example.Rdata")
    printed = hcsnip(tmp_path, f"sparse {file} --s 5")
    assert len(printed.table) == 516
    assert "normal tissue: 71" in printed.err and "log2" in printed.err
