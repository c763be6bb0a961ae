"""A snipper's methods for judging it in patients whose outcome is known."""

import warnings
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from hcsnip.estimators import tables
from hcsnip.estimators.arguments import CovariatesLike, GroupsLike, OutcomeLike, ProfilesLike
from hcsnip.estimators.external import adjusted_ratios, by_study, nearest_neighbours, patients_of
from hcsnip.estimators.fingerprint import fingerprint
from hcsnip.estimators.overlap import TrainingPatients, likeness
from hcsnip.estimators.prediction import Predictor
from hcsnip.estimators.shuffled import keep_shuffled
from hcsnip.kernels.harrell import concordance, with_interval
from hcsnip.kernels.logrank import logrank_pvalue
from hcsnip.method.covariate_coding import CovariateCoding
from hcsnip.model.inputs import covariate_table
from hcsnip.model.model import Model
from hcsnip.support.checks import check_groups, row_names, strata_within_studies
from hcsnip.support.errors import InputError
from hcsnip.support.outcome import Survival, check_y
from hcsnip.support.types import Floats, Ints

_FINGERPRINTS = 16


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
        labels = self._place(X, covariates, recenter).distances[0].argmin(axis=1)
        n, samples = patients_of(X)
        y = keep_shuffled(X, y)
        survival = check_y(y, n, row_names(y) if samples is None else samples)
        return _c_index(survival, self.risk_[labels], None)[0]

    def fingerprints(self, X: ProfilesLike) -> pd.DataFrame:
        """A few numbers by which `check_overlap` knows these patients again, even if renamed.

        They are too few to rebuild a profile from, but do link a patient to the cohort. Keep them
        with the patients' own results. They serve this model, and none made from it.

        Parameters
        ----------
        X : DataFrame, array or dict of layers
            The training profiles.

        Returns
        -------
        DataFrame
            A row for each patient. It has no columns if the features are too few to hide.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(60, 90, random_state=0)
        >>> hcsnip.SurvivalSnipper().fit(data.X, data.y).fingerprints(data.X).shape
        (60, 16)
        """
        check_is_fitted(self)
        model, (n, samples) = self.model_, patients_of(X)
        count = min(_FINGERPRINTS, len(self.features_) // 4)
        if not isinstance(model, Model) or count < _FINGERPRINTS // 2:
            return pd.DataFrame(index=pd.RangeIndex(n) if samples is None else samples)
        summaries = model.summarise(X, checked=False).summaries
        values = model.subtypes[0].space.points(summaries)[:, :count]
        shaping = [layer.scales[0].mean for layer in model.layers]
        key = fingerprint(*shaping, *(each.offset for each in model.projections)).hex()[:8]
        return pd.DataFrame(values.round(5), samples).add_prefix(f"fingerprint_{key}_")

    def check_overlap(
        self,
        X: ProfilesLike,
        y: OutcomeLike | None = None,
        *,
        training: pd.DataFrame | Iterable[str] | None = None,
    ) -> str:
        """Refuse patients who took part in the fit, and say how well that could be checked.

        Parameters
        ----------
        X : DataFrame, array or dict of layers
            The new patients' profiles.
        y : DataFrame or structured array, optional
            Their outcomes, which tell whether a name such as P001 is the same patient's.
        training : DataFrame or list of names, optional
            For a loaded model, which knows no patient: the training patients' names, or a table
            indexed by them. Its columns from `fingerprints`, and `time` and `event`, are used.

        Returns
        -------
        str
            "names and profiles", "names", "profiles" or "not checked".

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(90, 60, random_state=0)
        >>> hcsnip.SurvivalSnipper().fit(data.X[:60], data.y[:60]).check_overlap(data.X[60:])
        'names and profiles'
        """
        check_is_fitted(self)
        n, samples = patients_of(X)
        samples = row_names(y) if samples is None else samples
        survival = None if y is None else check_y(y, n, samples)
        if self._training is not None:
            found = self._training.compare(self.model_.layers, X, survival)
            return self._training.refuse(samples, survival, found)
        if training is None:
            return "not checked"
        table = training if isinstance(training, pd.DataFrame) else pd.DataFrame(index=training)
        found = []
        if table.filter(like="fingerprint_").size:
            with warnings.catch_warnings(action="ignore"), suppress(InputError):
                new = self.fingerprints(X)  # refused if they need adapting first
                if new.size and set(new) <= set(table):
                    found = [likeness(table[list(new)].to_numpy(float), new.to_numpy())]
        return TrainingPatients.of_table(table).refuse(samples, survival, found)

    def validate(
        self,
        X: ProfilesLike,
        y: OutcomeLike,
        *,
        strata: GroupsLike = None,
        covariates: CovariatesLike = None,
        batch: GroupsLike = None,
        recenter: bool = False,
        training: pd.DataFrame | Iterable[str] | None = None,
    ) -> pd.DataFrame:
        """How the subtypes and the score fare in an external cohort. Training patients are refused.

        Parameters
        ----------
        X : DataFrame, array or dict of layers
            The new patients' profiles.
        y : DataFrame or structured array
            Their follow-up `time`, and whether it ended in the `event`.
        strata : Series or array, optional
            Groups whose outcomes are only compared among themselves.
        covariates : DataFrame or array, optional
            Factors to adjust the hazard ratios and the p-value for, whether or not the fit had any.
        batch : Series or array, optional
            Each patient's study. The model is adapted to each one of ten or more patients, and
            outcomes are only compared within it.
        recenter : bool, default False
            As in `predict`.
        training : DataFrame or list of names, optional
            As in `check_overlap`.

        Returns
        -------
        DataFrame
            For each subtype: its `size`, `events` and `median_survival`; its `hazard_ratio` to all
            other patients, with `ci_low` and `ci_high`; its `share` and `training_share`; and its
            `in_group_proportion`, the share of its patients whose most similar patient is in it
            too. In every row: the subtypes' `c_index` and the `score_c_index`, each with `_low`
            and `_high` limits; the `pvalue` of the log-rank test, or with covariates of the
            likelihood ratio; a `note` on what is adjusted; and `overlap_checked`.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(180, 90, (1, 9), separation=2, random_state=0)
        >>> model = hcsnip.SurvivalSnipper().fit(data.X[:90], data.y[:90])
        >>> bool(model.validate(data.X[90:], data.y[90:])["pvalue"].iloc[0] < 0.01)
        True
        """
        check_is_fitted(self)
        n, samples = patients_of(X)
        samples = row_names(y) if samples is None else samples
        survival, overlap = check_y(y, n, samples), self.check_overlap(X, y, training=training)
        stratum, study = (
            np.zeros(n, int) if given is None else check_groups(given, name, n, samples)[0]
            for name, given in (("strata", strata), ("batch", batch))
        )
        groups = strata_within_studies(stratum, study)
        clinical = None
        if covariates is not None:
            clinical = covariate_table(covariates, n, samples, self.covariate_names_)
        labels, score, is_in_group = self._assign_studies(
            X, clinical, study, recenter, batch is not None
        )

        table = tables.survival_by_cluster(labels, survival, self.n_clusters_)
        c_indices = {"c_index": self.risk_[labels - 1], "score_c_index": score}
        shared: dict[str, Any] = {}
        for name, risk in c_indices.items():
            shared |= zip(
                (name, f"{name}_low", f"{name}_high"), _c_index(survival, risk, groups), strict=True
            )
        if clinical is None:
            ratios = tables.ratios_by_cluster(labels, survival, groups, len(table))
            pvalue, note = logrank_pvalue(*survival, labels, groups), "not adjusted for covariates"
        else:
            design = CovariateCoding.learn(clinical).design(clinical)
            ratios, pvalue = adjusted_ratios(labels, survival, groups, design, len(table))
            note = (
                f"hazard_ratio, ci_low, ci_high and pvalue are adjusted for {', '.join(clinical)}; "
                "the C-indices and medians are not"
            )
        sizes = self.summary()["size"]  # type: ignore[attr-defined]
        return table.join(ratios).assign(
            c_index=shared.pop("c_index"),
            pvalue=pvalue,
            **shared,
            share=table["size"] / n,
            training_share=sizes / sizes.sum(),
            in_group_proportion=pd.Series(is_in_group).groupby(labels).mean(),
            note=note,
            overlap_checked=overlap,
        )

    def _assign_studies(
        self, X: Any, clinical: pd.DataFrame | None, study: Ints, recenter: bool, is_batched: bool
    ) -> tuple[Ints, Floats, Floats]:
        """Each patient's label and score, and whether their nearest neighbour has that label."""
        labels, (score, is_in_group) = np.empty(len(study), int), np.empty((2, len(study)))
        # Only in format version 1 do the covariates take part in a patient's subtype.
        is_needed = self.covariate_names_ and not isinstance(self.model_, Model)
        for rows, part, adapts in by_study(X, study if is_batched else None, recenter):
            own = clinical.iloc[rows] if is_needed and clinical is not None else None
            placed = self._place(part, own, adapts)
            labels[rows], score[rows] = placed.distances[0].argmin(axis=1) + 1, placed.risk_score
            layers = (self.model_.recentred(part) if adapts else self.model_).layers
            is_alike = labels[rows][nearest_neighbours(layers, part)] == labels[rows]
            is_in_group[rows] = is_alike if len(rows) > 1 else np.nan
        return labels, score, is_in_group


def _c_index(survival: Survival, risk: Floats, groups: Ints | None) -> list[float]:
    estimate = concordance(*survival, risk, groups)
    if np.isnan(estimate.c_index):
        raise InputError("No patient in y outlives an event, so there is no pair to compare.")
    return with_interval(estimate)
