"""Format version 2: its writer, and its reader. A change of keys is a new version."""

from typing import Any

import numpy as np
import pandas as pd

from hcsnip.method.covariate_coding import CovariateCoding
from hcsnip.model.features import Features
from hcsnip.model.layer import Layer
from hcsnip.model.model import History, Model
from hcsnip.model.prognosis import Prognosis
from hcsnip.model.projection import Projection
from hcsnip.model.readout import Readout
from hcsnip.model.records import Record, floats, optional_floats, plain, table
from hcsnip.model.saved import SavedModel
from hcsnip.model.scale import Scale
from hcsnip.model.scale_check import ScaleCheck
from hcsnip.model.subtypes import Space, Subtypes
from hcsnip.model.transform import Transform
from hcsnip.model.variation import Variation

_TRANSFORM = ("shares", "lowest", "pseudocount", "depth_weights")
_SCALE = ("low", "high", "mean", "spread")
_CHECK = ("usual", "batch_limit", "patient_limit", "gap_limit", "nearest_limit")
_VARIATION = ("patterns", "centres", "shares")
_SPACE = ("widths", "layer_weights", "guide_factor", "component_factor", "covariance")
_PROGNOSIS = ("risk", "effects", "times", "hazard")


def _fields(source: object, *names: str) -> Record:
    return {name: getattr(source, name) for name in names}


def write_version_2(saved: SavedModel, model: Model) -> Record:
    content = _fields(saved, "kind", "settings", "arms") | {
        "tables": {name: _write_table(each) for name, each in saved.tables.items()},
        "layers": list(map(_write_layer, model.layers, model.projections)),
        "subtypes": [
            _fields(each.space, *_SPACE) | _fields(each, "centres", "sizes")
            for each in model.subtypes
        ],
        "prognosis": model.prognosis and _write_prognosis(model.prognosis),
        "agreement": [{"layers": kept, "share": share} for kept, share in model.agreement.items()],
        "readout": model.readout
        and _fields(model.readout, "layers", "covariance", "slopes", "offset"),
        "history": _fields(model.history, "test_pvalue", "expected_agreement", "by_size"),
    }
    return plain(content | _fields(model, "is_stratified", "is_batched"))


def read_version_2(content: Record) -> SavedModel:
    model = Model(
        layers=[_read_layer(record) for record in content["layers"]],
        projections=[_read_projection(record) for record in content["layers"]],
        subtypes=[_read_subtypes(record) for record in content["subtypes"]],
        prognosis=content["prognosis"] and _read_prognosis(content["prognosis"]),
        is_stratified=content["is_stratified"],
        is_batched=content["is_batched"],
        agreement={tuple(each["layers"]): each["share"] for each in content["agreement"]},
        readout=content["readout"] and _read_readout(content["readout"]),
        history=_read_history(content["history"]),
    )
    tables = {name: _read_table(record) for name, record in content["tables"].items()}
    return SavedModel(content["kind"], content["settings"], model, tables, content["arms"])


def _write_table(frame: pd.DataFrame) -> Record:
    index = frame.index.name
    flat = frame if index is None else frame.reset_index()
    text = [name for name, column in flat.items() if column.dtype.kind not in "ifb"]
    return {"index": index, "text": text, "columns": flat}


def _read_table(record: Record) -> pd.DataFrame:
    frame = table(record["columns"], record["text"])
    return frame if record["index"] is None else frame.set_index(record["index"])


def _write_layer(layer: Layer, projection: Projection) -> Record:
    scales = [
        _fields(scale.transform, "logged", *_TRANSFORM) | _fields(scale, *_SCALE, "size")
        for scale in layer.scales
    ]
    return (
        _fields(layer, "name", "kind", "log", "spread", "notes")
        | _fields(layer.features, "input_names", "n_inputs", "columns", "is_panel")
        | {"variation": _fields(layer.variation, *_VARIATION, "size")}
        | {"scales": scales, "check": _fields(layer.check, *_CHECK)}
        | _fields(projection, "weights", "shape", "loadings", "offset")
    )


def _read_layer(record: Record) -> Layer:
    names = None if record["input_names"] is None else pd.Index(record["input_names"])
    return Layer(
        name=record["name"],
        kind=record["kind"],
        log=record["log"],
        features=Features(
            names, record["n_inputs"], np.array(record["columns"]), record["is_panel"]
        ),
        scales=[_read_scale(scale) for scale in record["scales"]],
        spread=floats(record["spread"]),
        check=ScaleCheck(*(float(record["check"][key]) for key in _CHECK)),
        notes=record["notes"],
        variation=_read_variation(record["variation"]),
    )


def _read_variation(record: Record) -> Variation:
    patterns, centres, shares = (floats(record[key]) for key in _VARIATION)
    return Variation(patterns, centres, shares, record["size"])


def _read_readout(record: Record) -> Readout:
    layers, covariance = np.array(record["layers"]), optional_floats(record["covariance"])
    return Readout(layers, covariance, floats(record["slopes"]), floats(record["offset"]))


def _read_history(record: Record) -> History:
    by_size = record["by_size"] and table(record["by_size"])
    return History(record["test_pvalue"], record["expected_agreement"], by_size)


def _read_scale(record: Record) -> Scale:
    transform = Transform(record["logged"], *(optional_floats(record[key]) for key in _TRANSFORM))
    low, high, mean, spread = (floats(record[key]) for key in _SCALE)
    return Scale(transform, low, high, mean, spread, record["size"])


def _read_projection(record: Record) -> Projection:
    weights, loadings, offset = (floats(record[key]) for key in ("weights", "loadings", "offset"))
    return Projection(weights, record["shape"], loadings, offset)


def _read_subtypes(record: Record) -> Subtypes:
    space = Space(
        widths=np.array(record["widths"]),
        layer_weights=floats(record["layer_weights"]),
        guide_factor=record["guide_factor"],
        component_factor=record["component_factor"],
        covariance=optional_floats(record["covariance"]),
    )
    return Subtypes(space, floats(record["centres"]), np.array(record["sizes"]))


def _write_prognosis(prognosis: Prognosis) -> Record:
    coding = prognosis.coding and prognosis.coding.to_dict()
    return _fields(prognosis, "slope", *_PROGNOSIS) | {"coding": coding}


def _read_prognosis(record: Record) -> Prognosis:
    coding = record["coding"] and CovariateCoding.from_dict(record["coding"])
    arrays: dict[str, Any] = {key: floats(record[key]) for key in _PROGNOSIS}
    return Prognosis(slope=record["slope"], coding=coding, **arrays)
