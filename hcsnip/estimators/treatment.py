"""`TreatmentSelector`: choose between two treatments, by subtype where the evidence allows."""

from typing import Any, Self

import numpy as np
import pandas as pd

from hcsnip.estimators.arguments import CovariatesLike, GroupsLike, OutcomeLike, ProfilesLike
from hcsnip.estimators.evidence import check_folds
from hcsnip.estimators.overlap import TrainingPatients
from hcsnip.estimators.parameters import recorded_parameters
from hcsnip.estimators.snipper import SurvivalSnipper
from hcsnip.estimators.training import Prepared, announce_log, check_training
from hcsnip.estimators.treatment_input import (
    blind_to_outcome,
    check_arms,
    check_horizon,
    refuse_confounded,
)
from hcsnip.estimators.treatment_tables import RANDOMISED, follow_up_totals, rule_tables
from hcsnip.estimators.treatment_validation import RuleValidator
from hcsnip.learning.dendrogram import dendrogram
from hcsnip.learning.fitting import model_of
from hcsnip.learning.treatment_arms import Trial
from hcsnip.learning.treatment_gain import cross_validated_gain
from hcsnip.learning.treatment_rule import learn_rule
from hcsnip.method.folds import draw_folds
from hcsnip.support.checks import check_seed
from hcsnip.support.errors import InputError
from hcsnip.support.types import Seed


class TreatmentSelector(RuleValidator):
    """Advise one of two treatments: the better one overall, unless a subtype is shown to differ.

    One tree is snipped in each arm, and patients who share their nearest cluster in both form a
    group. A group's estimate starts from the trial's overall effect, and moves towards its own as
    far as the evidence for a difference allows. Arms are assumed randomised.

    Parameters
    ----------
    snipper : SurvivalSnipper, optional
        The settings for both trees, by default `SurvivalSnipper(features="variance")`. Survival
        chooses the snips but never the features, as that would bias the comparison of the arms. So
        there is no guide, and features="survival" uses all features, or the `n_features` that vary
        most.

    Attributes
    ----------
    arms_ : list
        The two arms, sorted. Columns that end in 1 and 2 mean these.
    interaction_pvalue_ : float
        Small if the effect differs between patients; one arm being better for all does not count.
        Advice departs from the overall answer only if it is 0.05 or less.
    overall_ : DataFrame
        The arms compared in the "whole trial", and "within groups", where advice starts from.
    balance_pvalue_ : float
        Small if the arms differ more in their profiles than randomisation explains.
    horizon_ : float
        The time up to which the restricted mean survival is counted.
    labels_ : array of shape (n_samples,)
        Each training patient's cluster within their own arm's tree, from 1.
    groups_ : array of shape (n_samples,)
        Each training patient's row of `summary`.
    linkages_ : list of arrays
        The two trees. They, `labels_` and `groups_` are not saved to a file.

    Examples
    --------
    >>> import hcsnip
    >>> data = hcsnip.datasets.simulate_cohort(
    ...     160, 60, (1, 1), separation=2, treatment_ratios=(4, 1 / 4), random_state=0
    ... )
    >>> choice = hcsnip.TreatmentSelector().fit(data.X, data.y, data.clinical["arm"])
    >>> choice.interaction_pvalue_ < 0.001
    True
    """

    def __init__(self, snipper: SurvivalSnipper | None = None) -> None:
        self.snipper = snipper

    def _check_trial(
        self, X: Any, y: Any, arm: Any, *given: Any
    ) -> tuple[Trial, list[Any], Prepared]:
        """`given` are the strata, the covariates and the batch."""
        snipper = blind_to_outcome(self.snipper)
        prepared, settings = check_training(snipper, X, y, *given, earlier=self._prepared)
        in_second, arms = check_arms(arm, prepared.cohort.patients)
        return Trial(prepared.cohort, settings, in_second), arms, prepared

    def _same_trial(
        self, X: Any, y: Any, arm: Any, strata: Any, covariates: Any, batch: Any
    ) -> Trial:
        """The training data again, refusing to drop an adjustment that the fit had."""
        fitted = getattr(self, "_tables", {}).get("trial", {})
        for name, given in {"strata": strata, "covariates": covariates, "batch": batch}.items():
            if given is None and any(fitted.get(f"has_{name}", ())):
                raise InputError(f"The model was fitted with {name}: pass the same {name}= here.")
        return self._check_trial(X, y, arm, strata, covariates, batch)[0]

    def fit(
        self,
        X: ProfilesLike,
        y: OutcomeLike,
        arm: GroupsLike,
        *,
        strata: GroupsLike = None,
        covariates: CovariatesLike = None,
        batch: GroupsLike = None,
        horizon: float | None = None,
    ) -> Self:
        """Learn the rule from a randomised trial.

        Parameters
        ----------
        X : DataFrame, array or dict of layers
            Samples × features, measured before treatment.
        y : DataFrame or structured array
            Each patient's follow-up `time`, and whether it ended in the `event`.
        arm : Series or array
            Each patient's treatment, of exactly two.
        strata : Series or array, optional
            Groups to compare the arms within, such as those of the randomisation.
        covariates : DataFrame or array, optional
            Prognostic factors, known before treatment, that the comparison is adjusted for. New
            patients do not need them.
        batch : Series or array, optional
            Each patient's study. Profiles are brought to a common scale, and the arms are compared
            within it.
        horizon : float, optional
            Count mean survival up to this time. By default, until one arm has a tenth of its
            patients left.

        Returns
        -------
        TreatmentSelector
            This one, fitted.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(
        ...     60, 30, (1,), treatment_ratios=(4,), random_state=0
        ... )
        >>> hcsnip.TreatmentSelector().fit(data.X, data.y, data.clinical["arm"]).arms_
        ['A', 'B']
        """
        trial, arms, prepared = self._check_trial(X, y, arm, strata, covariates, batch)
        patients, in_second, n = trial.patients, trial.in_second, len(trial.cohort)
        refuse_confounded(patients, in_second)
        limit = check_horizon(horizon, patients.survival, in_second)
        rule = learn_rule(trial, np.arange(n))
        facts = {
            "interaction_pvalue": rule.interaction_pvalue,
            "balance_pvalue": trial.balance_pvalue(),
            "horizon": limit,
            **follow_up_totals(patients.survival, in_second),
            "has_strata": strata is not None,
            "has_covariates": covariates is not None,
            "has_batch": batch is not None,
        }
        self._tables = rule_tables(rule, limit) | {"trial": pd.DataFrame([facts])}
        subtypes = [tree.subtypes for tree in rule.groups.trees]
        self.model_ = model_of(trial.cohort, trial.space.fold, np.zeros(n), subtypes, None)
        self.arms_, self.groups_, self._prepared = arms, rule.groups.labels, prepared
        self._fit_settings = None if self.snipper is None else recorded_parameters(self.snipper)
        known = TrainingPatients(patients.names, patients.survival)
        self._training = known.with_sketches(self.model_.layers, X, np.arange(n), n)
        self.labels_, self.linkages_ = np.empty(n, int), []
        for rows, tree in zip((~in_second, in_second), rule.groups.trees, strict=True):
            self.labels_[rows] = tree.clusters.labels + 1
            points = tree.placement.points[rows]
            self.linkages_.append(dendrogram(points, tree.clusters, trial.settings))
        announce_log(blind_to_outcome(self.snipper), self.model_.layers)
        return self

    def cross_validate(
        self,
        X: ProfilesLike,
        y: OutcomeLike,
        arm: GroupsLike,
        *,
        strata: GroupsLike = None,
        covariates: CovariatesLike = None,
        batch: GroupsLike = None,
        horizon: float | None = None,
        cv: int = 5,
        random_state: Seed = None,
        n_jobs: int | None = -1,
    ) -> pd.DataFrame:
        """The restricted mean survival that the rule gains over giving everyone the better arm.

        The rule and the better arm, which also serves where there is no preference, are learned
        anew in each fold. Only an interval above 0 supports letting subtypes guide treatment.

        Parameters
        ----------
        X, y, arm, strata, covariates, batch, horizon : various
            As in `fit`. The selector need not be fitted, and is left as it was.
        cv : int, default 5
            The number of folds.
        random_state : int or Generator, optional
            Seeds the folds.
        n_jobs : int, default -1
            The most cores to use; -1 is all.

        Returns
        -------
        DataFrame
            One row: the `gain` per patient up to `horizon`, its 95% limits `ci_low` and `ci_high`,
            and `share_switched`, the patients for whom the rule departed from the better arm.
            The limits are for the rule that `fit` learns from all patients.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(
        ...     120, 30, (1,), treatment_ratios=(4,), random_state=0
        ... )
        >>> choice, arm = hcsnip.TreatmentSelector(), data.clinical["arm"]
        >>> float(choice.cross_validate(data.X, data.y, arm, random_state=0)["gain"][0])
        0.0
        """
        seed = check_seed(random_state)
        trial = self._same_trial(X, y, arm, strata, covariates, batch)
        patients, in_second, n = trial.patients, trial.in_second, len(trial.cohort)
        refuse_confounded(patients, in_second)
        limit = check_horizon(horizon, patients.survival, in_second)
        splits = draw_folds(n, *check_folds(n, cv, 1), seed)
        gain, switched = cross_validated_gain(trial, splits, limit, n_jobs)
        return pd.DataFrame([gain], columns=["gain", "ci_low", "ci_high"]).assign(
            horizon=limit, share_switched=switched, note=RANDOMISED
        )
