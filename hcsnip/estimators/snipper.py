"""`SurvivalSnipper`: prognostic subtypes as a scikit-learn estimator."""

import os
from typing import Any, Self

import numpy as np
import pandas as pd

from hcsnip.estimators.arguments import CovariatesLike, GroupsLike, OutcomeLike, ProfilesLike
from hcsnip.estimators.markers import Describer
from hcsnip.estimators.overlap import TrainingPatients
from hcsnip.estimators.parameters import recorded_parameters
from hcsnip.estimators.shuffled import keep_shuffled
from hcsnip.estimators.summaries import Summariser
from hcsnip.estimators.training import announce_log, check_training, refuse_repeated_strata
from hcsnip.kernels.quality import Quality
from hcsnip.learning.dendrogram import dendrogram
from hcsnip.learning.fitting import design_effect, learn_model
from hcsnip.model.file import write_model
from hcsnip.model.model import Model
from hcsnip.model.saved import SavedModel
from hcsnip.support.errors import InputError
from hcsnip.support.parallel import blas_threads_for
from hcsnip.support.per_sample import per_sample
from hcsnip.support.types import Seed


class SurvivalSnipper(Summariser, Describer):
    """Find subtypes that differ in survival, and assign new patients to them.

    Patients are placed by their main patterns of variation, stretched in the direction in which
    survival changes. Their tree is snipped where survival differs, and the boundaries then settle.

    Parameters
    ----------
    n_clusters : int or "auto", default "auto"
        The number of subtypes. "auto" follows the gaps between patients that matter to survival,
        and gives four where there are no gaps.
    features : {"survival", "all", "variance", "sparse"}, default "survival"
        "survival" lets the outcome guide the tree. The others build it without the outcome: on
        all features, on those of most variance, or on those that sparse k-means weights.
    n_features : int or "auto", default "auto"
        How many features to keep, in each layer. "auto" keeps all; for "variance", a third, from
        10 up to 1,000; and with `guidance=0`, the third that best follows survival, up to 200.
    metric : str, default "cor"
        "cor" or "spearman" compare the shapes of profiles. "euclidean", "sqeuclidean",
        "manhattan", "maximum" and "canberra" take them as they are.
    linkage : str, default "ward.D"
        As in `HCsnipper`.
    min_cluster_size : int or "auto", default "auto"
        "auto" is a twentieth of the patients, and at least 5.
    criterion : {"BIC", "AIC"}, default "BIC"
        How a snip's fit to survival is scored.
    quality : str or callable, default "g2"
        How a snip's fit to the distances is scored, as in `measure`.
    log : bool or "auto", default "auto"
        Whether to take log2(x + 1). "auto" does so for plainly unlogged data, with a warning.
    guidance : float, default 1.2
        How much the direction of survival counts in the distances, as a multiple of all the rest.
    random_state : int or Generator, optional
        Seeds `features="sparse"`. Nothing else in a fit is random.

    Attributes
    ----------
    labels_ : array of int
        Each training patient's subtype, from 1 (the lowest risk) to `n_clusters_`.
    held_out_labels_ : array of int
        The subtypes to use for anything that involves the training patients' survival. They are
        `labels_`, unless survival screened the features: then they come from fits without them.
    design_effect_ : float
        From 1 to 2: how many times the usual variance a comparison of those labels' survival has,
        since the other patients' outcomes guided them. `tables.cox_regression` allows for it.
    has_gaps_ : bool
        Whether few patients lie between the subtypes. If not, they are divisions of a continuum.
    linkage_ : array
        The tree, as a SciPy linkage matrix. Neither it nor the labels are saved to a file.

    Examples
    --------
    >>> import hcsnip
    >>> data = hcsnip.datasets.simulate_cohort(120, 90, separation=2, random_state=0)
    >>> model = hcsnip.SurvivalSnipper().fit(data.X, data.y)
    >>> model.summary()["size"].tolist()
    [40, 40, 40]
    """

    def __init__(
        self,
        *,
        n_clusters: int | str = "auto",
        features: str = "survival",
        n_features: int | str = "auto",
        metric: str = "cor",
        linkage: str = "ward.D",
        min_cluster_size: int | str = "auto",
        criterion: str = "BIC",
        quality: Quality = "g2",
        log: bool | str = "auto",
        guidance: float = 1.2,
        random_state: Seed = None,
    ) -> None:
        self.n_clusters = n_clusters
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

    def fit(
        self,
        X: ProfilesLike,
        y: OutcomeLike,
        strata: GroupsLike = None,
        covariates: CovariatesLike = None,
        batch: GroupsLike = None,
    ) -> Self:
        """Learn the subtypes from profiles and survival.

        Parameters
        ----------
        X : DataFrame, array or dict of layers
            Samples × features. Several layers, such as expression and mutations, are a dict of
            DataFrames, or one DataFrame whose columns have two levels.
        y : DataFrame or structured array
            Each patient's follow-up `time`, and whether it ended in the `event` (1 or True) or
            was censored. Like the arguments below, it is matched to `X` by name if both have names.
        strata : Series or array, optional
            Groups whose outcomes are only compared among themselves.
        covariates : DataFrame or array, optional
            Known prognostic factors, such as age and stage. Subtypes are sought for what they add.
        batch : Series or array, optional
            Each patient's study or platform. Each is brought to a common scale, and its outcomes
            are only compared among themselves.

        Returns
        -------
        SurvivalSnipper
            The estimator itself, fitted.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(120, 90, separation=2, random_state=0)
        >>> hcsnip.SurvivalSnipper().fit(data.X, data.y).n_clusters_
        3
        """
        prepared, settings = check_training(self, X, keep_shuffled(X, y), strata, covariates, batch)
        patients = prepared.cohort.patients
        with blas_threads_for(len(prepared.cohort) ** 3):
            model, fit = learn_model(prepared.cohort, settings)
        placement, _, clusters = fit.clustering
        if settings.n_clusters not in (None, len(clusters.sizes)):
            raise InputError(
                f"No snip of these {len(prepared.cohort)} patients has {settings.n_clusters} "
                f"clusters of {settings.smallest_cluster(len(prepared.cohort))} or more. Lower "
                "n_clusters or min_cluster_size."
            )
        refuse_repeated_strata(patients.strata, fit.clustering)
        self.model_, self._fit_settings = model, recorded_parameters(self)
        self._prepared, self._patients, self._evidence = prepared, patients, fit.evidence
        rows = np.arange(len(prepared.cohort))
        known = TrainingPatients(patients.names, patients.survival)
        self._training = known.with_sketches(model.layers, X, rows, len(rows))
        self._tables = {}
        self.design_effect_ = design_effect(prepared.cohort, fit)
        self.labels_, self.held_out_labels_ = (
            per_sample(labels + 1, patients.names, self.design_effect_)
            for labels in (clusters.labels, fit.evidence.labels)
        )
        self.has_gaps_ = len(clusters.sizes) > 1 and clusters.have_gaps
        self.linkage_ = dendrogram(placement.points, clusters, settings)
        announce_log(self, model.layers)
        return self

    @property
    def layer_weights_(self) -> pd.Series:
        """Each layer's share in the subtypes and the score, learned from how well it predicts."""
        weights = np.empty(0)
        if isinstance(self.model_, Model) and self.layers_:
            weights = np.array(self.model_.subtypes[0].space.layer_weights)
            weights = (
                weights if self.model_.readout is None else weights[self.model_.readout.layers]
            )
        return pd.Series(weights, pd.Index(self.layers_, name="layer"), float, "weight")

    @property
    def notes_(self) -> list[str]:
        """What was done to the training data, and how covariates were coded, in plain words."""
        prognosis = self.model_.prognosis if isinstance(self.model_, Model) else None
        coding = prognosis.coding.describe() if prognosis and prognosis.coding else []
        alone = ["No snip leaves clusters that are large enough: there is only one."]
        return super().notes_ + coding + (alone if self.n_clusters_ == 1 else [])

    def save(self, path: str | os.PathLike[str], *, test: Any = None) -> None:
        """Write the model to one JSON file, which holds no patient's identifier or profile.

        Parameters
        ----------
        path : str or path
            The file to write, which `load_model` reads.
        test : PermutationTest or float, optional
            The result of `permutation_test`, or its p-value. The loaded model has it as
            `test_pvalue_`, and warns when it predicts if that is above 0.05.

        Examples
        --------
        >>> import hcsnip, pathlib, tempfile
        >>> data = hcsnip.datasets.simulate_cohort(60, 30, random_state=0)
        >>> model = hcsnip.SurvivalSnipper().fit(data.X, data.y)
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     model.save(pathlib.Path(folder, "model.json"))
        """
        known = {"summary": self.summary(), "curves": self.curves()}
        write_model(
            SavedModel(
                "SurvivalSnipper", self._fit_settings, self._tested(test), self._tables | known
            ),
            path,
        )
