"""The model file: JSON with a version and a checksum. docs/model-files.md gives the format."""

import hashlib
import json
import os
from importlib.metadata import version
from pathlib import Path
from typing import Any

from hcsnip.model.model import Model
from hcsnip.model.saved import SavedModel
from hcsnip.model.version_1.reader import read_version_1
from hcsnip.model.version_2 import read_version_2, write_version_2
from hcsnip.support.errors import InputError
from hcsnip.support.limits import MAX_FILE_BYTES
from hcsnip.support.writing import write_atomically

FORMAT = "hcsnip-model"
READERS = {1: read_version_1, 2: read_version_2}
_SMALLEST_SAVED_CLUSTER = 2


def write_model(saved: SavedModel, path: str | os.PathLike[str]) -> None:
    model = saved.model
    if isinstance(model, Model):
        if min(subtypes.sizes.min() for subtypes in model.subtypes) < _SMALLEST_SAVED_CLUSTER:
            raise InputError(
                "A cluster has one patient, so its centre describes that patient and is not saved. "
                f"Fit with min_cluster_size of {_SMALLEST_SAVED_CLUSTER} or more."
            )
        number, content = 2, write_version_2(saved, model)
    else:
        number, content = 1, model.content
    header = {"format": FORMAT, "format_version": number, "hcsnip": version("hcsnip")}
    document = header | {"sha256": _digest(content), "model": content}
    write_atomically(path, json.dumps(document, allow_nan=False) + "\n")


def read_model(path: str | os.PathLike[str]) -> SavedModel:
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
    number = document.get("format_version")
    if not isinstance(number, int) or number not in READERS:
        raise InputError(
            f"{path} has format version {number!r}, and this release reads versions up to "
            f"{max(READERS)}. Upgrade hcsnip."
        )
    if document.get("sha256") != _digest(document.get("model")):
        raise InputError(f"{path} fails its checksum: the model was edited or damaged.")
    try:
        return READERS[number](document["model"])
    except (KeyError, TypeError, ValueError, IndexError, AttributeError) as error:
        raise InputError(f"{path} does not hold a complete model ({error!r}).") from None


def _digest(content: Any) -> str:
    text = json.dumps(content, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()
