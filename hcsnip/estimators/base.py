"""What both estimators share: a fitted `model_`, and the attributes that describe its input."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from hcsnip.estimators.training import Prepared
from hcsnip.model.model import Model


class ModelEstimator(BaseEstimator):
    """An estimator whose fit is a `Model`. It keeps the prepared cohort, but never pickles it."""

    model_: Model
    _fit_settings: dict[str, Any] | None
    _prepared: Prepared | None = None

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return {name: value for name, value in state.items() if name != "_prepared"}

    @property
    def n_features_in_(self) -> int:
        return self.model_.layer.n_inputs

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        names = self.model_.layer.input_names
        if names is None:
            raise AttributeError("The training features had no names.")
        return names.to_numpy()

    @property
    def features_(self) -> pd.Index:
        return self.model_.layer.names[self.model_.features]

    @property
    def covariate_names_(self) -> list[str]:
        return [] if self.model_.covariates is None else list(self.model_.covariates.levels)

    @property
    def log_transformed_(self) -> bool:
        return self.model_.layer.logged

    @property
    def notes_(self) -> list[str]:
        return self.model_.layer.notes()
