"""`TreatmentSelector`: choose between two treatments by subtype."""

import os
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from hcsnip.estimators.evidence import check_folds
from hcsnip.estimators.parameters import recorded_parameters
from hcsnip.estimators.snipper import SurvivalSnipper
from hcsnip.estimators.training import Prepared, announce_log, check_training
from hcsnip.estimators.transfer import Transferable
from hcsnip.kernels.two_groups import RATIO_COLUMNS
from hcsnip.learning.dendrogram import dendrogram
from hcsnip.learning.fitting import model_of
from hcsnip.learning.settings import Settings
from hcsnip.learning.splits import draw_folds
from hcsnip.learning.treatment_arms import (
    cells_of,
    clear_preferences,
    compare_cells,
    learn_arms,
    pool_arms,
)
from hcsnip.learning.treatment_gain import held_out_choices, rule_gain
from hcsnip.model.file import write_model
from hcsnip.model.saved import SavedModel
from hcsnip.support.checks import check_groups, check_number, check_seed
from hcsnip.support.errors import InputError, some
from hcsnip.support.types import Bools, Seed

NO_PREFERENCE = "no preference"
RANDOMISED = "assumes randomised arms"
_FEWEST_IN_ARM = 5


class Trial(NamedTuple):
    """The checked data and settings, who is in the second arm, and the arms' names."""

    prepared: Prepared
    settings: Settings
    in_second: Bools
    arms: list[Any]


class TreatmentSelector(Transferable):
    """One snipped tree per arm; a patient gets the arm under which similar patients did better.

    Arms are assumed randomised. `snipper` holds the settings for both trees, by default
    `SurvivalSnipper(features="variance")`. With features="survival", each arm is screened by the
    other arm's outcomes, and there is no guide.

    Attributes
    ----------
    arms_ : the two arms, sorted; "arm 1" and "arm 2" in tables mean these.
    labels_ : each training patient's cluster within their own arm's tree, from 1.
    linkages_ : the two trees. Neither they nor `labels_` are saved to a file.
    """

    def __init__(self, snipper: SurvivalSnipper | None = None) -> None:
        self.snipper = snipper

    def _check_trial(self, X: Any, y: Any, arm: Any) -> Trial:
        if not isinstance(self._template, SurvivalSnipper):
            raise InputError(f"snipper must be a SurvivalSnipper or None; got {self.snipper!r}.")
        prepared, settings = check_training(self._template, X, y, earlier=self._prepared)
        patients = prepared.cohort.patients
        codes, arms = check_groups(arm, "arm", len(prepared.cohort), patients.names)
        if len(arms) != 2:
            raise InputError(f"arm must have exactly 2 values; it has {len(arms)}: {some(arms)}.")
        for code, name in enumerate(arms):
            events = patients.survival.event[codes == code]
            if len(events) < _FEWEST_IN_ARM or not events.any():
                raise InputError(
                    f"Arm {some([name])} has {len(events)} patients and {events.sum()} events; "
                    f"each arm needs {_FEWEST_IN_ARM} or more patients and an event."
                )
        return Trial(prepared, settings, codes == 1, arms.tolist())

    @property
    def _template(self) -> SurvivalSnipper:
        return SurvivalSnipper(features="variance") if self.snipper is None else self.snipper

    def fit(self, X: Any, y: Any, arm: Any) -> Self:
        """Learn from samples × features, their survival, and the arm that each patient was in."""
        prepared, settings, in_second, arms = self._check_trial(X, y, arm)
        cohort, outcome = prepared.cohort, prepared.cohort.patients.survival
        members = (np.flatnonzero(~in_second), np.flatnonzero(in_second))
        pooled = pool_arms(cohort, settings)
        trees = learn_arms(pooled, settings, members)
        index = pd.MultiIndex.from_product(
            [range(1, len(tree.clusters.sizes) + 1) for tree in trees],
            names=["cluster_1", "cluster_2"],
        )
        comparison = pd.DataFrame(
            compare_cells(outcome, cells_of(trees), in_second, len(index)),
            index,
            ["n_1", "n_2", *RATIO_COLUMNS],
        ).astype({"n_1": int, "n_2": int})
        self.model_ = model_of(
            cohort, pooled.fold, pooled.outcome.excess, [tree.subtypes for tree in trees], None
        )
        self.arms_, self.comparison_, self._prepared = arms, comparison.reset_index(), prepared
        self._fit_settings = None if self.snipper is None else recorded_parameters(self.snipper)
        self.linkages_ = [
            dendrogram(pooled.placement.points[rows], tree.clusters, settings)
            for rows, tree in zip(members, trees, strict=True)
        ]
        self.labels_ = np.empty(len(cohort), int)
        self.labels_[~in_second], self.labels_[in_second] = (
            tree.clusters.labels + 1 for tree in trees
        )
        announce_log(self._template, self.model_.layers)
        return self

    def summary(self) -> pd.DataFrame:
        """Per pair of competing clusters: the arm, and arm 1's hazard ratio to arm 2.

        The ratio compares the `n_1` and `n_2` training patients who are nearest to both clusters.
        """
        check_is_fitted(self)
        table = self.comparison_.copy()
        choices = np.array([*self.arms_, NO_PREFERENCE], object)
        table.insert(0, "arm", choices[clear_preferences(table[RATIO_COLUMNS].to_numpy())])
        first, second = self.arms_
        return table.assign(note=f"{first} over {second}; {RANDOMISED}")

    def recommend(self, X: Any, *, recenter: bool = False) -> pd.DataFrame:
        """Each patient's row of `summary`: "no preference" where the 95% interval covers 1."""
        check_is_fitted(self)
        samples, (first, second), *_ = self.model_.place(X, None, recenter)
        cells = first.argmin(axis=1) * second.shape[1] + second.argmin(axis=1)
        return (
            self.summary()
            .iloc[cells]
            .set_axis(pd.RangeIndex(len(cells)) if samples is None else samples)
        )

    def predict(self, X: Any, *, recenter: bool = False) -> Any:
        """The `arm` column of `recommend`."""
        return self.recommend(X, recenter=recenter)["arm"].to_numpy()

    def cross_validate(
        self,
        X: Any,
        y: Any,
        arm: Any,
        *,
        horizon: float | None = None,
        cv: int = 5,
        random_state: Seed = None,
        n_jobs: int | None = -1,
    ) -> pd.DataFrame:
        """The restricted mean survival that the rule gains over giving everyone the better arm.

        The rule and the better arm, which also serves where there is no preference, are learned
        anew in each fold. Only an interval above 0 supports letting subtypes guide treatment.
        `horizon` defaults to the time at which one arm has a tenth of its patients left.
        """
        seed = check_seed(random_state)
        prepared, settings, in_second, _ = self._check_trial(X, y, arm)
        cohort, outcome = prepared.cohort, prepared.cohort.patients.survival
        follow_up = [outcome.time[rows] for rows in (~in_second, in_second)]
        usual, longest = min(np.quantile(t, 0.9) for t in follow_up), min(map(np.max, follow_up))
        limit = check_number(usual if horizon is None else horizon, "horizon", 0, float(longest))
        splits = draw_folds(len(cohort), *check_folds(len(cohort), cv, 1), seed)
        rule, better = held_out_choices(cohort, settings, in_second, splits, limit, n_jobs)
        gain, error = rule_gain(outcome, in_second, rule, better, limit)
        row = {"gain": gain, "ci_low": gain - 1.96 * error, "ci_high": gain + 1.96 * error}
        return pd.DataFrame([row]).assign(
            horizon=limit, share_switched=np.mean(rule != better), note=RANDOMISED
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one JSON file, which holds no patient's identifier or profile."""
        check_is_fitted(self)
        known = {"comparison": self.comparison_}
        saved = SavedModel("TreatmentSelector", self._fit_settings, self.model_, known, self.arms_)
        write_model(saved, path)
