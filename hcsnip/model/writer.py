"""A model as the content of a file of the current version. A change of keys is a new version."""

from typing import Any

import numpy as np
import pandas as pd

from hcsnip.model.centres import Centres
from hcsnip.model.covariates import Covariates
from hcsnip.model.layer import Layer
from hcsnip.model.saved import SavedModel

FORMAT_VERSION = 1
Record = dict[str, Any]


def content_of(saved: SavedModel) -> Record:
    model, tables = saved.model, saved.tables
    content: Record = {"kind": saved.kind, "settings": saved.settings}
    if saved.arms is None:
        summary = tables["summary"].reset_index()
        content |= {"risk": model.risk, "summary": summary, "curves": tables["curves"]}
    else:
        content |= {"arms": saved.arms, "comparison": tables["comparison"]}
    content["rule"] = {
        "preparation": _layer(model.layer),
        "adjustment": None if model.covariates is None else _covariates(model.covariates),
        "trees": [_centres(centres) for centres in model.centres],
        "guide_weights": None if model.guide is None else model.guide.weights,
        "guide_offset": 0.0 if model.guide is None else model.guide.offset,
        "is_stratified": model.is_stratified,
    }
    return _plain(content)


def _layer(layer: Layer) -> Record:
    usual, batch_limit, patient_limit = layer.scale_check
    return {
        "input_names": layer.input_names,
        "n_inputs": layer.n_inputs,
        "columns": layer.columns,
        "logged": layer.logged,
        "log_setting": layer.log_setting,
        "mean": layer.mean,
        "spread": layer.spread,
        "guard": {"usual": usual, "batch_limit": batch_limit, "patient_limit": patient_limit},
    }


def _covariates(covariates: Covariates) -> Record:
    return {"levels": covariates.levels, "mean": covariates.mean, "slopes": covariates.slopes}


def _centres(centres: Centres) -> Record:
    features, weights, metric, stretch = centres.distance
    space = {"features": features, "weights": weights, "metric": metric, "guide_weight": stretch}
    return {
        "space": space,
        "points": centres.points,
        "guide": centres.guide,
        "sizes": centres.sizes,
    }


def _plain(value: Any) -> Any:
    """Tables and arrays as JSON's own types; what JSON has no number for, as text."""
    if isinstance(value, pd.DataFrame):
        return {name: _plain(column.tolist()) for name, column in value.items()}
    if isinstance(value, np.ndarray | np.generic | pd.Index):
        return value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    is_native = (
        value is None
        or isinstance(value, int | str)
        or (isinstance(value, float) and np.isfinite(value))
    )
    return value if is_native else str(value)
