"""What a model file holds, whatever its version."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from hcsnip.model.model import Model
from hcsnip.model.version_1.model import CentroidModel


@dataclass(frozen=True)
class SavedModel:
    """`kind` names the estimator, and `settings` are a snipper's parameters at the time of the fit.

    A snipper's `tables` are its summary and curves; a selector has a comparison, and `arms`.
    """

    kind: str
    settings: dict[str, Any] | None
    model: Model | CentroidModel
    tables: dict[str, pd.DataFrame]
    arms: list[Any] | None = None
