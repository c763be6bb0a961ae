"""`SurvivalSnipper`: prognostic subtypes as a scikit-learn estimator."""

import os
from contextlib import suppress
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from hcsnip.estimators import evidence, tables
from hcsnip.estimators.base import ModelEstimator
from hcsnip.estimators.fingerprint import fingerprint
from hcsnip.estimators.parameters import recorded_parameters
from hcsnip.estimators.shuffled import keep_shuffled
from hcsnip.estimators.training import announce_log, check_refit, check_training
from hcsnip.kernels.harrell import harrell_c
from hcsnip.kernels.logrank import logrank_pvalue
from hcsnip.kernels.quality import Quality
from hcsnip.learning import resampling
from hcsnip.learning.recipe import learn_model
from hcsnip.method.kaplan_meier import kaplan_meier_table
from hcsnip.model.file import write_model
from hcsnip.model.saved import SavedModel
from hcsnip.support.checks import (
    check_count,
    check_groups,
    check_profiles,
    check_seed,
    match_samples,
    row_names,
)
from hcsnip.support.errors import InputError
from hcsnip.support.outcome import Survival, check_y
from hcsnip.support.types import Floats, Ints, Seed


class SurvivalSnipper(ModelEstimator):
    """Cluster patients, snip the tree where survival differs, and assign new patients.

    Parameters
    ----------
    features : which features shape the tree: those that best follow "survival", "all",
        those of most "variance", or those that "sparse" k-means weights.
    n_features : how many; "auto" is a third of them, from 10 up to 200 (1,000 for "variance").
    metric, linkage : as in `HCsnipper`.
    min_cluster_size : "auto" is a twentieth of the patients, and at least 5.
    criterion, quality : the survival score and the quality index whose ranks are summed.
    log : whether to take log2(x + 1); "auto" does so for plainly unlogged data, with a warning.
    guidance : with features="survival", the share of the distance added for a ridge risk score
        from all features. With 0, new patients need the screened features only.
    random_state : seeds features="sparse"; nothing else in a fit is random.

    Attributes
    ----------
    labels_ : each training patient's cluster, from 1 (lowest expected risk) to `n_clusters_`.
    linkage_ : the tree, as a SciPy linkage matrix. Neither it nor `labels_` is saved to a file.
    risk_ : each cluster's risk relative to the whole cohort.
    features_ : the names (or positions) of the features that shaped the tree.
    covariate_names_ : the covariates that prediction needs; empty if the fit had none.
    log_transformed_, notes_ : whether logs were taken, and all that was done to the data.
    """

    def __init__(
        self,
        *,
        features: str = "survival",
        n_features: int | str = "auto",
        metric: str = "cor",
        linkage: str = "ward.D",
        min_cluster_size: int | str = "auto",
        criterion: str = "BIC",
        quality: Quality = "g2",
        log: bool | str = "auto",
        guidance: float = 0.5,
        random_state: Seed = None,
    ) -> None:
        self.features = features
        self.n_features = n_features
        self.metric = metric
        self.linkage = linkage
        self.min_cluster_size = min_cluster_size
        self.criterion = criterion
        self.quality = quality
        self.log = log
        self.guidance = guidance
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: Any, strata: Any = None, covariates: Any = None) -> Self:
        """Learn from samples × features and survival, within `strata` and beyond `covariates`."""
        y = keep_shuffled(X, y)
        prepared, settings = check_training(self, X, y, strata, covariates)
        self.model_, subtypes = learn_model(prepared.cohort, settings)
        self.labels_, self.linkage_ = subtypes.labels + 1, subtypes.linkage
        self._prepared, self._patients = prepared, prepared.cohort.patients
        self._fit_settings = recorded_parameters(self)
        self._tables: dict[str, pd.DataFrame] = {}
        announce_log(self, prepared.cohort)
        return self

    @property
    def risk_(self) -> Floats:
        assert self.model_.risk is not None
        return self.model_.risk

    @property
    def n_clusters_(self) -> int:
        return len(self.risk_)

    @property
    def notes_(self) -> list[str]:
        alone = ["No snip leaves clusters that are large enough: there is only one."]
        return super().notes_ + (alone if self.n_clusters_ == 1 else [])

    def _distances(self, X: Any, covariates: Any, recenter: bool) -> tuple[Floats, pd.Index]:
        check_is_fitted(self)
        [apart], samples = self.model_.distances(X, covariates, recenter)
        return apart, samples

    def predict(self, X: Any, *, covariates: Any = None, recenter: bool = False) -> Ints:
        """Each patient's cluster, whoever else is in `X`.

        `recenter=True` is for a cohort from another platform: it gives each feature of the batch
        the training mean and spread, so patients then do depend on each other.
        """
        return self._distances(X, covariates, recenter)[0].argmin(axis=1) + 1

    def predict_risk(self, X: Any, *, covariates: Any = None, recenter: bool = False) -> Floats:
        """The risk of each patient's cluster; the covariates' own effect is not included."""
        clusters = self.predict(X, covariates=covariates, recenter=recenter)
        return self.risk_[clusters - 1]

    def predict_survival_function(
        self, X: Any, return_array: bool = False, *, covariates: Any = None, recenter: bool = False
    ) -> Any:
        """The training Kaplan-Meier curve of each patient's cluster, as in scikit-survival.

        These are step functions, or with `return_array` their values at `unique_times_`. Like
        `summary`, they overstate the differences between clusters.
        """
        from sksurv.functions import StepFunction

        clusters = self.predict(X, covariates=covariates, recenter=recenter)
        steps = self.curves().pivot(index="time", columns="cluster", values="survival")
        survival = steps.ffill().fillna(1.0).to_numpy().T
        if return_array:
            return survival[clusters - 1]
        times = self.unique_times_
        return np.array([StepFunction(times, np.array(row)) for row in survival])[clusters - 1]

    @property
    def unique_times_(self) -> Floats:
        return np.unique(self.curves()["time"])

    def margins(self, X: Any, *, covariates: Any = None, recenter: bool = False) -> pd.DataFrame:
        """Each patient's cluster, risk, runner-up, and margin over it: 0 is a toss-up, 1 clear."""
        apart, samples = self._distances(X, covariates, recenter)
        return tables.margin_table(apart, self.risk_, samples)

    def score(
        self,
        X: Any,
        y: Any,
        *,
        covariates: Any = None,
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
            Needed if the model was fitted with covariates.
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
        n, samples = len(labels), row_names(X, y)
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

    def curves(self) -> pd.DataFrame:
        """The training clusters' Kaplan-Meier curves: time, cluster, survival."""
        check_is_fitted(self)
        if "curves" not in self._tables:
            table = kaplan_meier_table(*self._patients.survival, self.labels_)
            self._tables["curves"] = table[["time", "cluster", "survival"]]
        return self._tables["curves"].copy()

    def summary(self) -> pd.DataFrame:
        """Per cluster: size, events, median survival, hazard ratio to all others, and risk.

        The outcome chose the clusters, so the ratios and their 95% intervals are optimistic.
        """
        check_is_fitted(self)
        if "summary" not in self._tables:
            patients, labels, k = self._patients, self.labels_, self.n_clusters_
            table = tables.survival_by_cluster(labels, patients.survival, k)
            ratios = tables.ratios_by_cluster(labels, patients.outcome, patients.strata, k)
            note = "optimistic: the outcome chose the clusters"
            self._tables["summary"] = table.join(ratios).assign(risk=self.risk_, note=note)
        return self._tables["summary"].copy()

    def _training_labels(self, n: int, samples: pd.Index | None) -> Ints:
        check_is_fitted(self, "labels_", msg="This needs the model as fitted, not a loaded one.")
        labels = pd.Series(self.labels_, self._patients.names)
        return match_samples(labels, "The training cohort", n, samples).to_numpy()

    def _centred(self, X: Any) -> tuple[Floats, pd.Index | None]:
        """`X` after preparation, which the training profiles have been through already."""
        known = self._prepared
        if known is not None and np.shape(X) == (len(known.cohort), self.n_features_in_):
            # Columns that training lacked may hold anything, so only `centred` may refuse them.
            with suppress(InputError):
                profiles = check_profiles(X)
                if fingerprint(profiles) == known.profiles:
                    return known.cohort.unadjusted_values(), profiles.samples
        return self.model_.layer.centred(X)

    def markers(self, X: Any, n_markers: int = 10) -> pd.DataFrame:
        """Per cluster, the features of the training `X` that set it apart most.

        `difference` is from the other patients' mean, and `effect_size` is that in standard
        deviations. There are no p-values: the same features made the clusters.
        """
        check_is_fitted(self)
        values, samples = self._centred(X)
        labels = self._training_labels(len(values), samples)
        names = self.model_.layer.names
        return tables.marker_table(values, names, labels, check_count(n_markers, "n_markers"))

    def cross_validate(
        self,
        X: Any,
        y: Any,
        *,
        strata: Any = None,
        covariates: Any = None,
        cv: int = 5,
        n_repeats: int | str = "auto",
        random_state: Seed = None,
        n_jobs: int | None = -1,
    ) -> evidence.CrossValidation:
        """Refit in each fold: held-out risk groups, and the C-index beside a one-height cut's."""
        seed = check_seed(random_state)
        cohort, settings = check_refit(self, X, y, strata, covariates, seed)
        splits = evidence.check_folds(len(cohort), cv, n_repeats, seed)
        results = resampling.cross_validate(cohort, settings, splits, n_jobs)
        return evidence.name_folds(cohort.patients, splits, results)

    def stability(
        self,
        X: Any,
        y: Any,
        *,
        strata: Any = None,
        covariates: Any = None,
        n_resamples: int = 100,
        random_state: Seed = None,
        n_jobs: int | None = -1,
    ) -> evidence.Stability:
        """Refit on random four-fifths of the training data, and compare the clusters."""
        seed, count = check_seed(random_state), check_count(n_resamples, "n_resamples")
        cohort, settings = check_refit(self, X, y, strata, covariates, seed)
        labels = self._training_labels(len(cohort), cohort.patients.names)
        overlaps = resampling.stability(cohort, settings, labels - 1, count, seed, n_jobs)
        return evidence.name_overlaps(cohort.patients, labels, *overlaps)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one JSON file, which holds no patient's identifier or profile."""
        known = {"summary": self.summary(), "curves": self.curves()}
        write_model(SavedModel("SurvivalSnipper", self._fit_settings, self.model_, known), path)
