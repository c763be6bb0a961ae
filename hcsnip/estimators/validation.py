"""A snipper's methods for judging it in patients whose outcome is known."""

from typing import Any

import numpy as np
import pandas as pd

from hcsnip.estimators import tables
from hcsnip.estimators.arguments import CovariatesLike, OutcomeLike, ProfilesLike
from hcsnip.estimators.prediction import Predictor
from hcsnip.estimators.shuffled import keep_shuffled
from hcsnip.kernels.harrell import harrell_c
from hcsnip.kernels.logrank import logrank_pvalue
from hcsnip.support.checks import check_groups, row_names
from hcsnip.support.errors import InputError
from hcsnip.support.outcome import Survival, check_y
from hcsnip.support.types import Ints


class Validator(Predictor):
    def score(
        self,
        X: ProfilesLike,
        y: OutcomeLike,
        *,
        covariates: CovariatesLike = None,
        recenter: bool = False,
        sample_weight: None = None,
    ) -> float:
        """Harrell's C of `predict_risk`: how often the patient at higher risk had the event first.

        Parameters
        ----------
        X : DataFrame or array of shape (n_samples, n_features)
            The patients' profiles.
        y : DataFrame or structured array
            Their follow-up `time`, and whether it ended in the `event`.
        covariates : DataFrame or array, optional
            As in `predict`.
        recenter : bool, default False
            As in `predict`.
        sample_weight : None
            Weights are refused. The name is here because a `Pipeline` always passes it on.

        Returns
        -------
        float
            From 0 to 1, where 0.5 is chance.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(120, 30, (1, 9), random_state=0)
        >>> model = hcsnip.SurvivalSnipper().fit(data.X[:80], data.y[:80])
        >>> model.score(data.X[80:], data.y[80:]) > 0.5
        True
        """
        if sample_weight is not None:
            raise InputError("Every patient counts equally in the C-index; drop sample_weight.")
        labels, survival, _ = self._outcomes(X, y, None, covariates, recenter)
        return self._c_index(labels, survival, None)

    def _outcomes(
        self, X: Any, y: Any, strata: Any, covariates: Any, recenter: bool
    ) -> tuple[Ints, Survival, Ints | None]:
        labels = self.predict(X, covariates=covariates, recenter=recenter)
        y = keep_shuffled(X, y)
        n, samples, labels = len(labels), row_names(labels, y), np.asarray(labels)
        groups = None if strata is None else check_groups(strata, "strata", n, samples)[0]
        return labels, check_y(y, n, samples), groups

    def _c_index(self, labels: Ints, survival: Survival, strata: Ints | None) -> float:
        c_index = harrell_c(*survival, self.risk_[labels - 1], strata)
        if np.isnan(c_index):
            raise InputError("No patient in y outlives an event, so there is no pair to compare.")
        return c_index

    def validate(
        self, X: Any, y: Any, *, strata: Any = None, covariates: Any = None, recenter: bool = False
    ) -> pd.DataFrame:
        """The summary for an external cohort, with its `c_index` and log-rank `pvalue`.

        Nothing here is optimistic, as long as these patients took no part in the fit.
        """
        labels, survival, groups = self._outcomes(X, y, strata, covariates, recenter)
        table = tables.survival_by_cluster(labels, survival, self.n_clusters_)
        return table.join(tables.ratios_by_cluster(labels, survival, groups, len(table))).assign(
            c_index=self._c_index(labels, survival, groups),
            pvalue=logrank_pvalue(*survival, labels, groups),
        )
