"""Files that are sound but are not tables: what each is, and what to export instead."""

from hcsnip.support.errors import InputError

_AS_TABLE = "Export the table as CSV, with the names of its rows and columns."
_AS_H5AD = "Save it as .h5ad, or export its matrix as CSV."
_SUMMARISE = "Process all samples into one matrix of features by samples, and give that."
_DOWNLOAD = "Download the data file itself."

_BY_SUFFIX = {
    (".h5", ".hdf5", ".hdf", ".gctx"): ("an HDF5 file", _AS_H5AD),
    (".loom", ".h5seurat", ".h5mu"): ("a single-cell container", _AS_H5AD),
    (".qs", ".qs2", ".fst"): ("in the format of an R package", "Save it with saveRDS()."),
    (".pkl", ".pickle", ".joblib"): ("a Python pickle, which is unsafe to open", _AS_TABLE),
    (".npy", ".npz"): ("a NumPy array, which has no sample names", _AS_TABLE),
    (".mat",): ("a MATLAB file", _AS_TABLE),
    (".db", ".sqlite", ".sqlite3", ".duckdb", ".mdb", ".accdb"): ("a database", _AS_TABLE),
    (".numbers", ".jmp", ".pzfx", ".prism"): ("in another program's own format", _AS_TABLE),
    (".pdf", ".doc", ".docx", ".pptx"): ("a document", _AS_TABLE),
    (".sas7bcat",): ("a catalogue of SAS formats", "Give the .sas7bdat file."),
    (".cel", ".idat"): ("the raw scan of one array", _SUMMARISE),
    (".bam", ".cram", ".fastq", ".fq"): ("a file of sequencing reads", _SUMMARISE),
    (".tar", ".tgz", ".7z", ".rar"): ("an archive", "Unpack it, and give the table inside."),
}
_BY_FIRST_LINE = {
    ("<!doctype html", "<html", "<table"): (
        "a web page",
        "Download the data file itself; if the page shows the table, save that as CSV.",
    ),
    ("<?xml",): ("an XML document", _AS_TABLE),
    ('{"', '[{"', "{\n", "[\n", "[{\n"): ("JSON", _AS_TABLE),
    ("version https://git-lfs",): ("a Git LFS pointer to the data", _DOWNLOAD),
    ("%%matrixmarket",): ("a Matrix Market file, which has no sample names", _AS_H5AD),
    ("##fileformat=vcf",): ("a VCF file", "Annotate its variants, and save them as a MAF file."),
    ("^database", "^series", "^dataset"): ("a GEO SOFT file", "Give the series matrix file."),
}


def refuse_by_suffix(name: str, suffix: str) -> None:
    for suffixes, (kind, remedy) in _BY_SUFFIX.items():
        if suffix in suffixes:
            raise InputError(f"{name} is {kind}. {remedy}")


def refuse_by_first_line(name: str, line: str) -> None:
    for starts, (kind, remedy) in _BY_FIRST_LINE.items():
        if line[:100].lstrip().lower().startswith(starts):
            raise InputError(f"{name} is {kind}. {remedy}")
