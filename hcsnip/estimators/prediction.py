"""A snipper's methods for new patients."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from hcsnip.estimators import tables
from hcsnip.estimators.arguments import CovariatesLike, ProfilesLike
from hcsnip.estimators.transfer import Transferable
from hcsnip.model.model import Model, Placed
from hcsnip.support.errors import some
from hcsnip.support.per_sample import per_sample
from hcsnip.support.types import Floats, Ints

_LEVEL = 0.05


class Predictor(Transferable):
    @property
    def risk_(self) -> Floats:
        """Each cluster's hazard ratio to the typical patient, from the lowest to the highest."""
        assert self.model_.risk is not None
        return self.model_.risk

    @property
    def n_clusters_(self) -> int:
        """The number of subtypes."""
        return len(self.risk_)

    @property
    def unique_times_(self) -> Floats:
        """The times at which predicted survival is given."""
        return self.model_.times

    def _place(self, X: Any, covariates: Any, recenter: bool) -> Placed:
        check_is_fitted(self)
        placed = self.model_.place(X, covariates, recenter)
        if (pvalue := self.test_pvalue_) is not None and pvalue > _LEVEL:
            warnings.warn(
                f"The model's own test found no evidence that it predicts survival (p = "
                f"{pvalue:.2g}), so its subtypes and risks may be chance.",
                stacklevel=3,
            )
        if len(absent := np.flatnonzero(~placed.has_layer.any(axis=0))):
            agreement = self._expected_agreement(placed)
            known = agreement[~np.isnan(agreement)]
            warnings.warn(
                f"X lacks the layers {some(np.array(self.layers_, object)[absent])}, which are "
                "estimated from the others."
                + (
                    f" Expect about {known.mean():.0%} to get the subtype that all would give."
                    if len(known)
                    else ""
                ),
                stacklevel=3,
            )
        return placed

    def _expected_agreement(self, placed: Placed) -> Floats:
        assert isinstance(self.model_, Model)
        known = self.model_.agreement | {tuple(range(len(self.layers_))): 1.0}
        return np.array([known.get(tuple(np.flatnonzero(own)), np.nan) for own in placed.has_layer])

    def predict(
        self, X: ProfilesLike, *, covariates: CovariatesLike = None, recenter: bool = False
    ) -> Ints:
        """Each patient's subtype, from their profile alone and whoever else is in `X`.

        Parameters
        ----------
        X : DataFrame, array or dict of layers
            Samples × features, matched by name. A model with layers takes any subset of them.
        covariates : DataFrame or array, optional
            They do not change a subtype, and are only checked. Only a model saved in format
            version 1 needs them.
        recenter : bool, default False
            First adapt the model to this batch of 10 or more similar patients from another
            platform. Patients then do depend on each other.

        Returns
        -------
        array of int
            From 1, the lowest risk, to `n_clusters_`.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(95, 90, separation=2, random_state=0)
        >>> model = hcsnip.SurvivalSnipper().fit(data.X[:90], data.y[:90])
        >>> (model.predict(data.X[90:]) == data.clinical.subtype[90:]).tolist()
        [True, True, True, True, True]
        """
        placed = self._place(X, covariates, recenter)
        return per_sample(placed.distances[0].argmin(axis=1) + 1, placed.samples)

    def predict_risk(
        self, X: ProfilesLike, *, covariates: CovariatesLike = None, recenter: bool = False
    ) -> Floats:
        """The hazard ratio of each patient's subtype, without the covariates' own effect.

        Parameters
        ----------
        X : DataFrame, array or dict of layers
            Samples × features.
        covariates : DataFrame or array, optional
            As in `predict`.
        recenter : bool, default False
            As in `predict`.

        Returns
        -------
        array of float
            1 is the hazard of the typical training patient.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(95, 90, separation=2, random_state=0)
        >>> model = hcsnip.SurvivalSnipper().fit(data.X[:90], data.y[:90])
        >>> set(model.predict_risk(data.X[90:])) <= set(model.risk_)
        True
        """
        placed = self._place(X, covariates, recenter)
        return per_sample(self.risk_[placed.distances[0].argmin(axis=1)], placed.samples)

    def risk_score(
        self, X: ProfilesLike, *, covariates: CovariatesLike = None, recenter: bool = False
    ) -> Floats:
        """Each patient's own log relative hazard, which ranks patients better than a subtype does.

        Parameters
        ----------
        X : DataFrame, array or dict of layers
            Samples × features.
        covariates : DataFrame or array, optional
            As in `predict`. Their own effect is not included.
        recenter : bool, default False
            As in `predict`.

        Returns
        -------
        array of float
            0 is the typical training patient, and 0.69 has twice that hazard.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(150, 90, random_state=0)
        >>> model = hcsnip.SurvivalSnipper().fit(data.X[:90], data.y[:90])
        >>> new = data.clinical[90:].assign(score=model.risk_score(data.X[90:]))
        >>> new.groupby("subtype")["score"].mean().is_monotonic_increasing
        True
        """
        placed = self._place(X, covariates, recenter)
        return per_sample(placed.risk_score, placed.samples)

    def predict_survival_function(
        self,
        X: ProfilesLike,
        return_array: bool = False,
        *,
        covariates: CovariatesLike = None,
        recenter: bool = False,
    ) -> np.ndarray:
        """Each patient's survival curve, from their `risk_score` and their covariates.

        Parameters
        ----------
        X : DataFrame, array or dict of layers
            Samples × features.
        return_array : bool, default False
            Give the curves' values at `unique_times_`.
        covariates : DataFrame or array, optional
            Needed if the model was fitted with covariates.
        recenter : bool, default False
            As in `predict`.

        Returns
        -------
        array
            One of scikit-survival's step functions for each patient, or patients × times.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(95, 90, random_state=0)
        >>> model = hcsnip.SurvivalSnipper().fit(data.X[:90], data.y[:90])
        >>> curve = model.predict_survival_function(data.X[90:])[0]
        >>> bool(curve(12) > curve(60))
        True
        """
        placed = self._place(X, covariates, recenter)
        survival = self.model_.survival(placed)
        if return_array:
            return survival
        from sksurv.functions import StepFunction

        return np.array([StepFunction(self.unique_times_, row) for row in survival])

    def margins(
        self, X: ProfilesLike, *, covariates: CovariatesLike = None, recenter: bool = False
    ) -> pd.DataFrame:
        """Each patient's subtype, with how clearly they belong to it.

        Parameters
        ----------
        X : DataFrame, array or dict of layers
            Samples × features.
        covariates : DataFrame or array, optional
            As in `predict`.
        recenter : bool, default False
            As in `predict`.

        Returns
        -------
        DataFrame
            The `cluster`, its `risk`, the `runner_up`, the `margin` over that (0 is a toss-up and
            1 is clear), and the patient's `risk_score`. With layers, `expected_agreement` is how
            often the layers that the patient has give the subtype that all layers would.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(95, 90, random_state=0)
        >>> model = hcsnip.SurvivalSnipper().fit(data.X[:90], data.y[:90])
        >>> list(model.margins(data.X[90:]))
        ['cluster', 'risk', 'runner_up', 'margin', 'risk_score']
        """
        placed = self._place(X, covariates, recenter)
        table = tables.margin_table(placed.distances[0], self.risk_, placed.samples)
        if isinstance(self.model_, Model):
            table["risk_score"] = placed.risk_score
        if len(self.layers_) > 1:
            table["expected_agreement"] = self._expected_agreement(placed)
        return table
