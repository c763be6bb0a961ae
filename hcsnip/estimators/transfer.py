"""Both estimators' methods for carrying a model to another platform, or to few features."""

from copy import copy
from dataclasses import replace
from typing import Any, Self

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from hcsnip.estimators.arguments import ProfilesLike
from hcsnip.estimators.base import ModelEstimator
from hcsnip.estimators.overlap import TrainingPatients
from hcsnip.learning.panel import learn_panel
from hcsnip.model.model import Model
from hcsnip.model.version_1.model import CentroidModel
from hcsnip.support.checks import check_count, check_number
from hcsnip.support.errors import InputError

_LARGEST_PANEL = 1000


class Transferable(ModelEstimator):
    _training: TrainingPatients | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A pickle knows the training patients' names and outcomes, but none of their values."""
        known = self._training and replace(self._training, sketches=())
        return super().__getstate__() | {"_training": known}

    @property
    def expected_agreement_(self) -> float:
        """The share of new patients expected to get the subtype that the full model would give.

        It is 1 until `adapt` or `panel`. A platform's own errors of measurement come on top.
        """
        return self.model_.history.expected_agreement

    @property
    def agreement_by_size_(self) -> pd.DataFrame:
        """A panel's cross-validated `agreement` and `score_correlation`, by `n_features`."""
        if (table := self.model_.history.by_size) is None:
            raise AttributeError("Only a model from `panel` has agreement_by_size_.")
        return table.copy()

    @property
    def test_pvalue_(self) -> float | None:
        """The p-value of the model's permutation test, if it was saved with one."""
        return self.model_.history.test_pvalue

    def _tested(self, test: Any) -> Model | CentroidModel:
        if test is None:
            return self.model_
        model = self._current_model("keeping a test")
        pvalue = check_number(getattr(test, "pvalue", test), "test", 0, 1)
        return replace(model, history=model.history._replace(test_pvalue=pvalue))

    def _current_model(self, action: str) -> Model:
        check_is_fitted(self)
        if not isinstance(self.model_, Model):
            raise InputError(
                f"This model was saved by an earlier release, and lacks what {action} needs: fit "
                "it again. It still predicts, also with recenter=True (--recenter)."
            )
        return self.model_

    def _with_model(self, model: Model) -> Self:
        other = copy(self)
        other.model_, other._training = model, self._training
        return other

    def adapt(self, X_reference: ProfilesLike) -> Self:
        """The same model for another platform, learned from its profiles without any outcome.

        The platform needs 40% of the features. If it shows no shift, the scale is kept. Another
        mix of subtypes is allowed for as far as the means reveal it, so prefer a usual mix.

        Parameters
        ----------
        X_reference : DataFrame, array or dict of layers
            Ten or more tumours × features, from that platform. Samples whose TCGA or TARGET
            barcode marks normal tissue are left out. Layers that are not given stay as they are.

        Returns
        -------
        estimator
            A new model, which assigns each patient alone and can be saved. See its
            `expected_agreement_`.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(150, 90, separation=2, random_state=0)
        >>> model = hcsnip.SurvivalSnipper().fit(data.X[:100], data.y[:100])
        >>> elsewhere = 3 * data.X.iloc[100:, ::2] + 7
        >>> local = model.adapt(elsewhere)
        >>> bool(local.predict(elsewhere[:1]) == model.predict(data.X[100:101]))
        True
        """
        return self._with_model(self._current_model("adapt").adapt(X_reference))

    def panel(self, X: ProfilesLike, n_features: int = 50) -> Self:
        """A model that gives the same subtypes and score from few features, and needs no others.

        Parameters
        ----------
        X : DataFrame, array or dict of layers
            Twenty or more tumours × features, on the model's platform: usually the training
            profiles. No outcome is used. Features are chosen from the layers that are given.
        n_features : int, default 50
            How many features to keep, in all layers together; at most 1,000.

        Returns
        -------
        estimator
            A new model, which can be adapted and saved. See its `features_`,
            `expected_agreement_` and `agreement_by_size_`.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(120, 90, separation=2, random_state=0)
        >>> small = hcsnip.SurvivalSnipper().fit(data.X, data.y).panel(data.X, n_features=10)
        >>> small.predict(data.X[small.features_]).shape, small.expected_agreement_ > 0.9
        ((120,), True)
        """
        count = check_count(n_features, "n_features", most=_LARGEST_PANEL)
        full = self._current_model("panel")
        small = self._with_model(learn_panel(full, X, count))
        if self._training is not None:
            small._training = self._training.for_panel(full.layers, small.model_.layers, X)
        return small
