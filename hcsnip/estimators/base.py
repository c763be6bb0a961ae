"""What both estimators share: a fitted `model_`, and the attributes that describe its input."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from hcsnip.estimators.training import Prepared
from hcsnip.model.inputs import UNNAMED
from hcsnip.model.model import Model
from hcsnip.model.version_1.model import CentroidModel


class ModelEstimator(BaseEstimator):
    """An estimator whose fit is a `Model`. It keeps the prepared cohort, but never pickles it."""

    model_: Model | CentroidModel
    _fit_settings: dict[str, Any] | None
    _prepared: Prepared | None = None

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return {name: value for name, value in state.items() if name != "_prepared"}

    def _by_layer(self, names: Sequence[pd.Index]) -> pd.Index:
        if not self.layers_:
            return names[0]
        layers = np.repeat(self.layers_, [len(own) for own in names])
        return pd.MultiIndex.from_arrays([layers, names[0].append(list(names[1:]))])

    @property
    def layers_(self) -> list[str]:
        """The layers' names; empty for a plain matrix."""
        return [layer.name for layer in self.model_.layers if layer.name != UNNAMED]

    @property
    def n_features_in_(self) -> int:
        """The number of training features, in all layers."""
        return sum(layer.features.n_inputs for layer in self.model_.layers)

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """The training features' names."""
        names = [layer.features.input_names for layer in self.model_.layers]
        if any(own is None for own in names):
            raise AttributeError("The training features had no names.")
        return self._by_layer(names).to_numpy()

    @property
    def features_(self) -> pd.Index:
        """The features that shaped the tree; with layers, as pairs of layer and feature."""
        return self._by_layer(self.model_.tree_features)

    @property
    def covariate_names_(self) -> list[str]:
        """The covariates that the fit allowed for."""
        return self.model_.covariate_names

    @property
    def log_transformed_(self) -> bool:
        """Whether log2(x + 1) was taken of any layer."""
        return any(layer.is_logged for layer in self.model_.layers)

    @property
    def notes_(self) -> list[str]:
        """What was done to the training data, in plain words."""
        return [note for layer in self.model_.layers for note in layer.notes]
