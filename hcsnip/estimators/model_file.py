"""Saving and loading models as one versioned JSON file. docs/model-files.md gives the format."""

import hashlib
import json
import os
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from hcsnip.estimators.covariates import Adjustment
from hcsnip.estimators.preparation import Preparation
from hcsnip.estimators.rule import Rule
from hcsnip.estimators.scale import ScaleGuard
from hcsnip.estimators.snipper import SurvivalSnipper
from hcsnip.estimators.treatment import TreatmentSelector
from hcsnip.method.centres import Centres, Space
from hcsnip.support.errors import InputError
from hcsnip.support.limits import MAX_FILE_BYTES
from hcsnip.support.writing import write_atomically

FORMAT = "hcsnip-model"
FORMAT_VERSION = 1
_SMALLEST_SAVED_CLUSTER = 2


def _plain(value: Any) -> Any:
    """Records, tables and arrays as JSON's own types; what JSON has no number for, as text."""
    if isinstance(value, pd.DataFrame):
        return {name: _plain(column.tolist()) for name, column in value.items()}
    if isinstance(value, np.ndarray | np.generic | pd.Index):
        return value.tolist()
    if hasattr(value, "_asdict") or hasattr(value, "__dataclass_fields__"):
        return _plain(value._asdict() if hasattr(value, "_asdict") else vars(value))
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


def _digest(content: Any) -> str:
    text = json.dumps(content, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def _settings(snipper: SurvivalSnipper) -> dict[str, Any]:
    """A function or a random generator cannot be stored, and prediction needs neither."""
    settings = snipper.get_params()
    if callable(snipper.quality):
        settings["quality"] = f"function {getattr(snipper.quality, '__name__', '')}"
    if isinstance(snipper.random_state, np.random.Generator | np.random.RandomState):
        settings["random_state"] = None
    return settings


def save_model(model: SurvivalSnipper | TreatmentSelector, path: str | os.PathLike[str]) -> None:
    check_is_fitted(model)
    if min(centres.sizes.min() for centres in model.rule_.trees) < _SMALLEST_SAVED_CLUSTER:
        raise InputError(
            "A cluster has one patient, so its centre is that patient's profile and is not saved. "
            f"Fit with min_cluster_size of {_SMALLEST_SAVED_CLUSTER} or more."
        )
    content: dict[str, Any]
    if isinstance(model, SurvivalSnipper):
        content = {"kind": "SurvivalSnipper", "settings": _settings(model), "risk": model.risk_}
        content |= {"summary": model.summary().reset_index(), "curves": model.curves()}
    else:
        settings = None if model.snipper is None else _settings(model.snipper)
        content = {"kind": "TreatmentSelector", "settings": settings, "arms": model.arms_}
        content |= {"comparison": model.comparison_}
    content = _plain(content | {"rule": model.rule_})
    header = {"format": FORMAT, "format_version": FORMAT_VERSION, "hcsnip": version("hcsnip")}
    document = header | {"sha256": _digest(content), "model": content}
    write_atomically(path, json.dumps(document, allow_nan=False) + "\n")


def load_model(path: str | os.PathLike[str]) -> SurvivalSnipper | TreatmentSelector:
    """Read a model that `save` wrote. The file is data only: loading runs no code from it."""
    if Path(path).stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES:,} bytes.")
    try:
        document = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is not an hcsnip model: it is not whole JSON ({error})."
        ) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is JSON, but not an hcsnip model.")
    if document.get("format_version") != FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {document.get('format_version')!r}, and this release reads "
            f"versions up to {FORMAT_VERSION}. Upgrade hcsnip."
        )
    if document.get("sha256") != _digest(document.get("model")):
        raise InputError(f"{path} fails its checksum: the model was edited or damaged.")
    try:
        return _model(document["model"])
    except (KeyError, TypeError, ValueError, IndexError, AttributeError) as error:
        raise InputError(f"{path} does not hold a complete model ({error!r}).") from None


def _table(columns: dict[str, list[Any]]) -> pd.DataFrame:
    table = pd.DataFrame(columns)
    numeric = [name for name in table if name != "note" and table[name].dtype.kind not in "if"]
    return table.astype(dict.fromkeys(numeric, float))


def _with_arrays(record: dict[str, Any]) -> dict[str, Any]:
    return {key: np.array(item) if isinstance(item, list) else item for key, item in record.items()}


def _centres(record: dict[str, Any]) -> Centres:
    return Centres(**_with_arrays(record | {"space": Space(**_with_arrays(record["space"]))}))


def _rule(record: dict[str, Any]) -> Rule:
    saved, adjustment = record["preparation"], record["adjustment"]
    names = None if saved["input_names"] is None else pd.Index(saved["input_names"])
    parts = {"input_names": names, "guard": ScaleGuard(**saved["guard"])}
    weights = record["guide_weights"]
    return Rule(
        Preparation(**_with_arrays(saved | parts)),
        None if adjustment is None else Adjustment(**_with_arrays(adjustment)),
        tuple(map(_centres, record["trees"])),
        None if weights is None else np.array(weights),
        record["guide_offset"],
        record["is_stratified"],
    )


def _model(content: dict[str, Any]) -> SurvivalSnipper | TreatmentSelector:
    settings, rule = content["settings"], _rule(content["rule"])
    if content["kind"] == "TreatmentSelector":
        selector = TreatmentSelector(None if settings is None else SurvivalSnipper(**settings))
        selector.adopt(rule, content["arms"], _table(content["comparison"]))
        return selector
    snipper, summary = SurvivalSnipper(**settings), _table(content["summary"]).set_index("cluster")
    snipper.adopt(
        rule, np.array(content["risk"]), summary=summary, curves=_table(content["curves"])
    )
    return snipper
