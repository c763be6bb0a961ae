"""The reader of format version 1. Its keys are fixed for good, whatever the classes are called."""

import numpy as np
import pandas as pd

from hcsnip.model.features import Features
from hcsnip.model.inputs import UNNAMED
from hcsnip.model.layer import Layer
from hcsnip.model.records import Record, floats, table
from hcsnip.model.saved import SavedModel
from hcsnip.model.scale import Scale
from hcsnip.model.scale_check import ScaleCheck
from hcsnip.model.transform import Transform
from hcsnip.model.version_1.model import Adjustment, CentroidModel, Centroids
from hcsnip.support.types import Ints


def read_version_1(content: Record) -> SavedModel:
    rule, is_selector = content["rule"], content["kind"] == "TreatmentSelector"
    weights, adjustment = rule["guide_weights"], rule["adjustment"]
    # Without a guide, only the features that shaped a tree are needed.
    used = np.unique(np.concatenate([tree["space"]["features"] for tree in rule["trees"]]))
    used = used if weights is None else np.arange(len(weights))
    if adjustment is not None:
        slopes = floats(adjustment["slopes"])[:, used]
        adjustment = Adjustment(adjustment["levels"], floats(adjustment["mean"]), slopes)
    if is_selector:
        tables, steps = {"comparison": table(content["comparison"])}, pd.DataFrame()
    else:
        summary = table(content["summary"], ["note"]).set_index("cluster")
        tables = {"summary": summary, "curves": table(content["curves"])}
        steps = tables["curves"].pivot(index="time", columns="cluster", values="survival")
    model = CentroidModel(
        layers=[_layer(rule["preparation"], used)],
        centroids=[_centroids(tree, used) for tree in rule["trees"]],
        guide_weights=None if weights is None else floats(weights),
        guide_offset=rule["guide_offset"],
        adjustment=adjustment,
        risk=None if is_selector else floats(content["risk"]),
        times=steps.index.to_numpy(float),
        curves=steps.ffill().fillna(1.0).to_numpy().T,
        is_stratified=rule["is_stratified"],
        content=content,
    )
    arms = content["arms"] if is_selector else None
    return SavedModel(content["kind"], content["settings"], model, tables, arms)


def _layer(record: Record, used: Ints) -> Layer:
    names, n_inputs, limits = record["input_names"], record["n_inputs"], record["guard"]
    names, columns = None if names is None else pd.Index(names), np.array(record["columns"])
    distinct, transform = (
        n_inputs if names is None else names.nunique(),
        Transform(record["logged"]),
    )
    merged, dropped = n_inputs - distinct, distinct - len(columns)
    told = {
        transform.describe(): True,
        f"{merged:,} repeated feature names were averaged.": merged,
        f"{dropped:,} constant or mostly missing features were dropped.": dropped,
    }
    mean, spread = floats(record["mean"])[used], floats(record["spread"])[used]
    unbounded = np.full(len(used), np.inf)
    return Layer(
        name=UNNAMED,
        kind="plain",
        log=record["log_setting"],
        features=Features(names, n_inputs, columns[used]),
        scales=[Scale(transform, -unbounded, unbounded, mean, spread, 0)],
        spread=spread,
        check=ScaleCheck(limits["usual"], limits["batch_limit"], limits["patient_limit"], 0.6),
        notes=[note for note, applies in told.items() if note and applies],
    )


def _centroids(record: Record, used: Ints) -> Centroids:
    space = record["space"]
    return Centroids(
        features=np.searchsorted(used, space["features"]),
        weights=floats(space["weights"]),
        metric=space["metric"],
        guide_weight=space["guide_weight"],
        points=floats(record["points"]),
        guide=floats(record["guide"]),
    )
