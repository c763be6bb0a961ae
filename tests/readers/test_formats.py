import bz2
import datetime
import gzip
import lzma
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from hcsnip import InputError
from hcsnip.readers import pick_column, read_cohort, read_profiles, read_table
from hcsnip.support import limits

nan = np.nan
HALVES = [[0.5, 1, 1.5], [2, 2.5, 3], [5, 5.5, nan]]
OUTCOME = {"time": "months", "event": "status"}
X = pd.DataFrame(HALVES, ["001", "002", "004"], ["TP53", "NA", "MYC"])
CLINICAL = pd.DataFrame({"id": ["004", "002", "001"], "months": [20, 10, 5.5], "status": [1, 0, 1]})


def check(cohort, scale=1):
    np.testing.assert_array_equal(cohort.X, np.multiply(HALVES, scale))
    assert list(cohort.X.columns) == ["TP53", "NA", "MYC"]
    assert cohort.y.to_numpy().tolist() == [[5.5, True], [10, False], [20, True]]


def test_cbioportal(files):
    pair = files / "cbioportal_matrix.txt", files / "cbioportal_clinical.txt"
    cohort = read_cohort(*pair, time="OS_MONTHS", event="DSS_STATUS")
    assert list(cohort.X.index) == ["TCGA-AA-0003-03", "TCGA-AA-0001-01", "TCGA-AA-0002-01"]
    assert list(cohort.X.columns) == ["TP53", "100134869", "TP53"]
    np.testing.assert_array_equal(cohort.X, [[0.1, 1, nan], [0.4, 4, nan], [0.5, nan, nan]])
    assert cohort.y.to_numpy().tolist() == [[30, True], [12.5, False], [0, False]]
    assert list(cohort.clinical["NOTE"].fillna("?")) == ['5" mass', "cycle #2, then; more", "?"]
    assert dict(cohort.excluded.to_numpy()) == {
        "TCGA-AA-0001-11": "normal tissue",
        "TCGA-AA-0001-06": "duplicate of a patient's sample",
        "TCGA-AA-0009-01": "no clinical row",
        "TCGA-AA-0004-01": "no follow-up time",
        "TCGA-AA-0005-01": "negative time",
    }
    assert "Left out, normal tissue: 1 ('TCGA-AA-0001-11')" in str(cohort)
    assert "1 of 6 rows have no profile" in str(cohort)


def test_geo_series_matrix_carries_its_outcome(files, write):
    packed = write(gzip.compress((files / "series_matrix.txt").read_bytes()), "series.gz")
    cohort = read_cohort(packed, time="os months", event="death")
    np.testing.assert_array_equal(cohort.X, [[6.471, 3.002], [7.125, 4.417], [nan, 5.901]])
    assert cohort.y.to_numpy().tolist() == [[3, True], [7.5, False], [11, True]]


@pytest.mark.filterwarnings("ignore:.*set aside")
@pytest.mark.parametrize("name", ["version_1_2.gct", "version_1_3.gct"])
def test_gct(files, write, name):
    expected = {"g1": {"A": 20, "B": 265, "C": 20}, "g2": {"A": 88, "B": 20, "C": 168}}
    assert read_profiles(files / name).to_dict() == expected
    cut = "".join((files / name).read_text().splitlines(keepends=True)[:-1])
    with pytest.raises(InputError, match="declares 2 rows"):
        read_profiles(write(cut, name))


@pytest.mark.parametrize("name", ["write_table.txt", "write_csv2.csv"])
def test_text_written_by_r(files, name):
    check(read_cohort(files / name, files / "write_table_clinical.txt", **OUTCOME))


def test_expression_set(files):
    cohort = read_cohort(files / "eset.rds", **OUTCOME)
    check(cohort)
    np.testing.assert_array_equal(cohort.clinical["grade"], [1, nan, 3])
    assert list(read_profiles(files / "eset.rds").index) == ["1-a", "2-b", "3-c", "4-d"]


def test_r_objects(files):
    check(read_cohort(files / "list.RData", **OUTCOME), scale=2)
    both = files / "two_esets.rda"
    check(read_cohort(both, r_object="doubled", **OUTCOME), scale=4)
    check(read_cohort(both, files / "write_table_clinical.txt", r_object="eset", **OUTCOME))
    with pytest.raises(InputError, match="'eset', 'doubled'. Choose one with `r_object="):
        read_cohort(both, **OUTCOME)
    with pytest.raises(InputError, match="no object 'x', only 'eset'"):
        read_profiles(both, r_object="x")


def test_excel(tmp_path):
    pytest.importorskip("openpyxl")
    path = tmp_path / "study.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["A note"]}).to_excel(book, sheet_name="Notes", index=False)
        X.T.to_excel(book, sheet_name="RNA")
        CLINICAL.astype({"id": int}).to_excel(book, sheet_name="Patients", startrow=3, startcol=1)
        book.sheets["Patients"]["A1"] = "Table S1"
    check(read_cohort(path, profiles_sheet="RNA", **OUTCOME))
    check(read_cohort(path, CLINICAL, sheet="RNA", **OUTCOME))
    with pytest.raises(InputError, match="'RNA', 'Patients'. Choose one with `profiles_sheet="):
        read_cohort(path, **OUTCOME)
    with pytest.raises(InputError, match="no sheet 'rna', only 'Notes', 'RNA'"):
        read_table(path, sheet="rna")


def test_parquet(tmp_path):
    pytest.importorskip("pyarrow")
    CLINICAL.convert_dtypes().to_parquet(tmp_path / "clinical.parquet")
    for frame in (X, X.T, X.reset_index(names="patient").convert_dtypes()):
        frame.to_parquet(tmp_path / "x.parquet")
        check(read_cohort(tmp_path / "x.parquet", tmp_path / "clinical.parquet", **OUTCOME))


@pytest.fixture
def anndata():
    library = pytest.importorskip("anndata")
    with pd.option_context("future.infer_string", False):  # anndata cannot write pandas 3's text
        yield library


@pytest.mark.parametrize("store", [np.float32, sparse.csr_matrix, sparse.csc_matrix])
def test_anndata(tmp_path, anndata, store):
    obs = CLINICAL.set_index("id").loc[X.index].astype({"status": object})
    obs = obs.set_axis(obs.index.astype(object)).astype({"status": "category"})
    data = anndata.AnnData(store(X.to_numpy()), obs, pd.DataFrame(index=list(X)))
    data.write_h5ad(tmp_path / "x.h5ad")
    check(read_cohort(data, **OUTCOME))
    check(read_cohort(tmp_path / "x.h5ad", **OUTCOME))


def test_anndata_without_names_or_x(tmp_path, anndata):
    obs = pd.DataFrame(CLINICAL[::-1].to_dict("list"), ["0", "1", "2"])
    for columns in (obs, obs.drop(columns="id")):
        data = anndata.AnnData(None, columns, pd.DataFrame(index=list(X)))
        data.layers["counts"] = X.to_numpy()
        data.write_h5ad(tmp_path / "x.h5ad")
        check(read_cohort(tmp_path / "x.h5ad", **OUTCOME))
    data.layers["logged"] = X.to_numpy()
    with pytest.raises(InputError, match="'counts', 'logged'. Copy the one"):
        read_profiles(data)


def test_gct_carries_its_outcome(write):
    rows = "id g 001 002 004", "months na 5.5 10 20", "status na 1 0 1"
    rows += "TP53 a 0.5 2 5", "NA b 1 2.5 5.5", "MYC c 1.5 3 NA"
    text = "\n".join(["#1.3", "3 3 1 2", *rows]).replace(" ", "\t")
    check(read_cohort(write(text, "x.gct"), **OUTCOME))


ENTRY = [datetime.date(2020, 2, 29), None, datetime.date(1999, 12, 31)]


def check_table(path):
    check(read_cohort(X, path, **OUTCOME))
    entry = read_table(path)["entry"]
    assert entry.dtype.kind == "M"
    np.testing.assert_array_equal(entry, pd.to_datetime(ENTRY))


def test_excel_97(files):
    pytest.importorskip("python_calamine")
    check_table(files / "excel_97.xls")


@pytest.mark.parametrize(
    ("suffix", "writer"), [("xpt", "xport"), ("dta", "dta"), ("sav", "sav"), ("por", "por")]
)
def test_sas_stata_and_spss(tmp_path, suffix, writer):
    path = tmp_path / f"clinical.{suffix}"
    save = getattr(pytest.importorskip("pyreadstat"), f"write_{writer}")
    save(CLINICAL.assign(entry=ENTRY), str(path))
    check(read_cohort(X, path, **OUTCOME))
    np.testing.assert_array_equal(pick_column(read_table(path), "entry"), pd.to_datetime(ENTRY))


def test_value_labels_say_what_codes_mean(tmp_path):
    coded = CLINICAL.assign(status=[2, 1, 2], age=[50, 999, 70])
    labels = {"status": {1: "Alive", 2: "Dead"}, "age": {999: "Unknown"}}
    path = str(tmp_path / "clinical.sav")
    pytest.importorskip("pyreadstat").write_sav(coded, path, variable_value_labels=labels)
    check(read_cohort(X, path, **OUTCOME))
    np.testing.assert_array_equal(read_table(path)["age"], [50, nan, 70])


@pytest.mark.parametrize(
    ("name", "library"),
    [("t.xlsx", "openpyxl"), ("t.parquet", "pyarrow"), ("t.feather", "pyarrow")],
)
def test_dates_and_packed_binary_files(tmp_path, write, name, library):
    pytest.importorskip(library)
    path = tmp_path / name
    getattr(CLINICAL.assign(entry=ENTRY), f"to_{path.suffix[1:].replace('xlsx', 'excel')}")(path)
    check_table(path)
    check_table(write(gzip.compress(path.read_bytes()), f"{name}.gz"))


def test_formula_without_a_stored_value(tmp_path):
    pytest.importorskip("openpyxl")
    path = tmp_path / "t.xlsx"
    CLINICAL.assign(years=["=B2/12", 1, 2]).to_excel(path, index=False)
    check(read_cohort(X, path, **OUTCOME))
    for read in (read_table, lambda path: read_cohort(X, path, time="years", event="status")):
        with pytest.raises(InputError, match="Cell D2 of sheet 'Sheet1'"):
            read(path)


@pytest.mark.parametrize("name", ["x.csv", "x.csv.gz"])
@pytest.mark.parametrize(
    "pack", [bytes, gzip.compress, lzma.compress, lambda text: bz2.compress(text, 1)]
)
def test_unpacking_goes_by_content(write, name, pack):
    check(read_cohort(write(pack(X.to_csv().encode()), name), CLINICAL, **OUTCOME))


def test_zip_archives(tmp_path):
    path = tmp_path / "x.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("study/x.csv", X.to_csv())
        archive.writestr("__MACOSX/study/._x.csv", "")
    check(read_cohort(path, CLINICAL, **OUTCOME))
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("y.csv", "")
    with pytest.raises(InputError, match="archive of 'study/x.csv', 'y.csv'"):
        read_profiles(path)


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("x.loom", "-", "single-cell"),
        ("x.tar.gz", "-", "archive"),
        ("x.txt", "version https://git-lfs.github.com/spec/v1\nsize 5\n", "Git LFS"),
        ("x.xls", "<!DOCTYPE html>\n<p>Sign in", "web page"),
        ("x.mtx", "%%MatrixMarket matrix\n2 2 1\n1 1 5\n", "Matrix Market"),
    ],
)
def test_other_formats_are_named(write, name, content, kind):
    with pytest.raises(InputError, match=f"{name} is an? {kind}"):
        read_profiles(write(content, name))


def test_frames_are_neither_changed_nor_shared():
    profiles, clinical = X.copy(), CLINICAL.copy()
    cohort = read_cohort(profiles, clinical, **OUTCOME)
    cohort.X.iloc[:] = 0
    cohort.clinical["months"] *= 2
    alone = read_profiles(profiles)
    alone.iloc[:] = 0
    assert profiles.equals(X)
    assert clinical.equals(CLINICAL)


@pytest.mark.parametrize(
    ("name", "library"),
    [
        ("a.xlsx", "openpyxl"),
        ("a.parquet", "pyarrow"),
        ("a.h5ad", "anndata"),
        ("a.sav", "pyreadstat"),
    ],
)
def test_missing_extra(write, monkeypatch, name, library):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(InputError, match=f"pip install {library}"):
        read_profiles(write("x", name))


@pytest.mark.parametrize(
    "suffix", ["xlsx", "xls", "parquet", "h5ad", "rds", "rda", "gz", "csv", "xpt", "dta", "zip"]
)
@pytest.mark.parametrize(
    "content", [b"", bytes(range(256)), gzip.compress(b"a,b\n" * 999, mtime=0)[:30]]
)
def test_damaged_file(write, suffix, content):
    for read in (read_profiles, read_table):
        with pytest.raises(InputError, match=rf"bad\.{suffix}|pip install"):
            read(write(content, f"bad.{suffix}"))


def test_not_a_file(tmp_path):
    for source, cause in [(tmp_path, "folder"), (tmp_path / "x", "not exist"), ([[1]], "got list")]:
        with pytest.raises(InputError, match=cause):
            read_profiles(source)
    with pytest.raises(InputError, match="carries no clinical table"):
        read_cohort(X, **OUTCOME)


def test_size_limit(write, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 100_000)
    text = b"gene,A,B\n" + b"g,1,2\n" * 50_000
    for path in (
        write(text),
        write(gzip.compress(text), "x.gz"),
        write(gzip.compress(text), "x.rds"),
    ):
        with pytest.raises(InputError, match="above the limit"):
            read_profiles(path)
    with zipfile.ZipFile(path.with_suffix(".xlsx"), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet", text)
    with pytest.raises(InputError, match="above the limit|pip install"):
        read_table(path.with_suffix(".xlsx"))


def test_huge_gzip_is_refused_from_its_start(write):
    path = write(gzip.compress(b"g,1,2\n" * 2**20) * 1000, "six_gigabytes.gz")
    with pytest.raises(InputError, match="unpacks to"):
        read_table(path)


def test_options_import_nothing_heavy():
    code = "import sys, hcsnip.cli.input_options; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
