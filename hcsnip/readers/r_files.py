"""R's .rds and .rda files: the matrices, tables and Bioconductor containers that they hold."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from rdata.parser import parse_data
from scipy import sparse

from hcsnip.readers.cells import as_texts
from hcsnip.readers.files import check_size, open_bytes, parsing
from hcsnip.readers.part import Part, sample_names
from hcsnip.readers.r_values import RValue, dense, to_frame, to_matrix
from hcsnip.support.errors import InputError

Parts = Iterator[tuple[str, Part]]
_EXPORT = (
    "In R, save the matrix of measurements and the clinical data frame on their own, each with "
    "saveRDS() or write.csv()."
)


def read_r(path: Path) -> dict[str, Part]:
    """Every table and matrix in the file, under the name that R would reach it by."""
    with parsing(path.name, "R data"), warnings.catch_warnings(action="ignore"):
        with open_bytes(path) as stream:
            content = stream.read()
        try:
            top = RValue(parse_data(content).object)
        except (NotImplementedError, RecursionError, KeyError) as error:
            if "file format" in str(error):
                raise
            raise InputError(
                f"{path.name} is an R file, but holds something that only R can open ({error}). "
                + _EXPORT
            ) from None
        objects = dict(top.members()) if top.type == "LIST" else {"": top}
        parts: dict[str, Part] = {}
        for name, value in objects.items():
            try:
                parts.update(_parts(name, value))
            except InputError as refusal:  # too large, which matters only if it is chosen
                parts[name] = Part(pd.DataFrame(), True, flaws={"": str(refusal)})
    if not parts:
        kinds = ", ".join(dict.fromkeys(map(_described, objects.values()))) or "nothing"
        raise InputError(f"{path.name} holds {kinds}, but no table or matrix to read. {_EXPORT}")
    return parts


def _described(value: RValue) -> str:
    if "dist" in value.classes:
        return "distances between samples (a dist object)"
    if value["assays"] and value["colData"]:
        return f"a {value.classes[0]} whose assays are stored in another file or in an unusual form"
    if value.classes:
        return f"an R object of class {value.classes[0]}"
    return {"CLO": "a function", "VEC": "a list", "ENV": "an environment"}.get(
        value.type, "a vector"
    )


def _inside(outer: str, name: str) -> str:
    return f"{outer}${name}" if outer else name


def _parts(name: str, value: RValue) -> Parts:
    if value.is_table:
        yield name, Part(to_frame(value))
    elif value["assayData"] and value["phenoData"]:  # ExpressionSet and its kin
        assays = sorted(value["assayData"].members(), key=lambda assay: assay[0] != "exprs")
        yield from _assays(name, assays, to_frame(value["phenoData"]["data"]))
    elif value["assays"] and value["colData"]:  # SummarizedExperiment and its kin
        holder = value["assays"]
        fields = holder[".xData"]  # until 2019, assays were kept in a reference class
        listed = holder["data"] or fields.member(".->data") or fields.member("data")
        annotation = to_frame(value["colData"])
        yield from _assays(name, list(listed.members()), annotation, _feature_names(value))
    elif value["ExperimentList"] and value["sampleMap"]:
        yield from _experiments(name, value)
    elif (matrix := _matrix(value)) is not None:
        yield name, Part(matrix, is_matrix=value.type != "STR" and "Surv" not in value.classes)
    elif value.type == "VEC" or value["listData"]:
        for key, item in value.members():
            yield from _parts(_inside(name, key), item)


def _matrix(value: RValue) -> pd.DataFrame | None:
    if value.is_atomic and len(value["dim"].array()) == 2:
        return dense(value)
    if not value["Dim"] or not value["Dimnames"]:
        return None
    # The Matrix package's classes, dense or sparse. A pattern matrix has no x: its entries are 1.
    shape = tuple(map(int, value["Dim"].array()))
    check_size(f"A {shape[0]:,} × {shape[1]:,} sparse matrix", 8 * shape[0] * shape[1])
    i, j, p, x = (value[slot].array() for slot in "ijpx")
    x = x.astype(float) if value["x"] else np.ones(max(len(i), len(j)))
    if value["i"] and value["j"]:
        values = sparse.coo_array((x, (i, j)), shape).toarray()
    elif value["p"]:
        by_axis = sparse.csc_array if value["i"] else sparse.csr_array
        values = by_axis((x, i if value["i"] else j, p), shape).toarray()
    elif x.size == shape[0] * shape[1]:
        values = x.reshape(shape, order="F")
    else:
        return None
    if value["uplo"]:  # only one triangle is stored
        values = np.triu(values) if value["uplo"].texts() == ["U"] else np.tril(values)
        if value["diag"].texts() == ["U"]:
            np.fill_diagonal(values, 1)
        elif not value["diag"]:
            values = values + values.T - np.diag(values.diagonal())
    return to_matrix(values, value["Dimnames"])


def _feature_names(experiment: RValue) -> list[str]:
    ranges = experiment["rowRanges"]
    names = experiment["NAMES"] or ranges["ranges"]["NAMES"] or ranges["partitioning"]["NAMES"]
    return names.texts()


def _assays(
    name: str,
    assays: list[tuple[str, RValue]],
    annotation: pd.DataFrame,
    features: list[str] | None = None,
) -> Parts:
    """The first assay is the one that R gives by default, and goes by the container's name."""
    for at, (title, assay) in enumerate(assays):
        if (matrix := _matrix(assay)) is None:
            continue
        if isinstance(annotation.index, pd.RangeIndex):
            annotation = annotation.reindex(range(matrix.shape[1]))
            annotation.index = sample_names(annotation)
        matrix.columns = annotation.index
        if features:
            matrix.index = pd.Index(features)
        part = Part(matrix, True, False, annotation)
        if at == 0:
            told = f"the first of {len(assays)} assays, {title!r}, was read"
            yield name, replace(part, notes=(told,) * (len(assays) > 1))
        if len(assays) > 1:
            yield _inside(name, title), replace(part, is_alternative=True)


def _experiments(name: str, study: RValue) -> Parts:
    """Each experiment of a MultiAssayExperiment, with its patients' rows of the clinical table."""
    patients, links = to_frame(study["colData"]), to_frame(study["sampleMap"])
    yield _inside(name, "colData"), Part(patients)
    for title, experiment in study["ExperimentList"].members():
        own = links[links["assay"] == title]
        annotation = patients.reindex(own["primary"]).set_axis(as_texts(own["colname"]))
        annotation.insert(0, "primary", own["primary"].to_numpy(), allow_duplicates=True)
        for key, part in _parts(_inside(name, title), experiment):
            yield key, replace(part, is_matrix=True, samples_in_rows=False, annotation=annotation)
