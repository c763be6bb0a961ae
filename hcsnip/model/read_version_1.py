"""The reader of format version 1. Its keys are fixed for good, whatever the classes are called."""

from typing import Any

import numpy as np
import pandas as pd

from hcsnip.model.centres import Centres, Distance
from hcsnip.model.covariates import Covariates
from hcsnip.model.layer import Layer
from hcsnip.model.model import Model, RidgeScore
from hcsnip.model.saved import SavedModel
from hcsnip.model.scale import ScaleCheck

Record = dict[str, Any]


def read_version_1(content: Record) -> SavedModel:
    kind, settings, rule = content["kind"], content["settings"], content["rule"]
    is_selector, weights = kind == "TreatmentSelector", rule["guide_weights"]
    model = Model(
        layers=[_layer(rule["preparation"])],
        centres=[_centres(tree) for tree in rule["trees"]],
        risk=None if is_selector else np.array(content["risk"]),
        guide=None if weights is None else RidgeScore(np.array(weights), rule["guide_offset"]),
        covariates=None if rule["adjustment"] is None else _covariates(rule["adjustment"]),
        is_stratified=rule["is_stratified"],
    )
    if is_selector:
        tables = {"comparison": _table(content["comparison"])}
        return SavedModel(kind, settings, model, tables, content["arms"])
    summary, curves = _table(content["summary"]).set_index("cluster"), _table(content["curves"])
    return SavedModel(kind, settings, model, {"summary": summary, "curves": curves})


def _layer(record: Record) -> Layer:
    names, limits = record["input_names"], record["guard"]
    return Layer(
        input_names=None if names is None else pd.Index(names),
        n_inputs=record["n_inputs"],
        columns=np.array(record["columns"]),
        logged=record["logged"],
        log_setting=record["log_setting"],
        mean=np.array(record["mean"]),
        spread=np.array(record["spread"]),
        scale_check=ScaleCheck(limits["usual"], limits["batch_limit"], limits["patient_limit"]),
    )


def _centres(record: Record) -> Centres:
    space = record["space"]
    features, weights = np.array(space["features"]), np.array(space["weights"])
    return Centres(
        distance=Distance(features, weights, space["metric"], space["guide_weight"]),
        points=np.array(record["points"]),
        guide=np.array(record["guide"]),
        sizes=np.array(record["sizes"]),
    )


def _covariates(record: Record) -> Covariates:
    return Covariates(record["levels"], np.array(record["mean"]), np.array(record["slopes"]))


def _table(columns: Record) -> pd.DataFrame:
    """A column that holds "inf" or "nan" arrives as text."""
    table = pd.DataFrame(columns)
    numeric = [name for name in table if name != "note" and table[name].dtype.kind not in "if"]
    return table.astype(dict.fromkeys(numeric, float))
