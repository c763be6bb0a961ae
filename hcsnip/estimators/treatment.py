"""`TreatmentSelector`: choose between two treatments by subtype."""

import os
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from hcsnip.estimators.evidence import check_folds
from hcsnip.estimators.rule import Rule, by_rising_risk, describe_input
from hcsnip.estimators.snipper import SurvivalSnipper
from hcsnip.estimators.training import Training, announce_log, check_training
from hcsnip.kernels.two_groups import RATIO_COLUMNS
from hcsnip.method.arm_trees import cells_of, clear_preferences, compare_cells, learn_arms
from hcsnip.method.resampling import Split
from hcsnip.method.restricted_mean import pseudo_values, rule_gain
from hcsnip.support.checks import check_groups, check_number, check_seed
from hcsnip.support.errors import InputError, some
from hcsnip.support.parallel import parallel_map
from hcsnip.support.types import Bools, Seed

NO_PREFERENCE = "no preference"
RANDOMISED = "assumes randomised arms"
_FEWEST_IN_ARM = 5


class TreatmentSelector(BaseEstimator):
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

    def prepare(
        self, X: Any, y: Any, arm: Any, seed: int | None = None
    ) -> tuple[Training, Bools, list[Any]]:
        """The checked data, who is in the second arm, and the arms' names."""
        if not isinstance(self._settings, SurvivalSnipper):
            raise InputError(f"snipper must be a SurvivalSnipper or None; got {self.snipper!r}.")
        training = check_training(self._settings, X, y, seed=seed)
        codes, arms = check_groups(arm, "arm", len(training.values), training.samples)
        if len(arms) != 2:
            raise InputError(f"arm must have exactly 2 values; it has {len(arms)}: {some(arms)}.")
        for code, name in enumerate(arms):
            events = training.outcome.event[codes == code]
            if len(events) < _FEWEST_IN_ARM or not events.any():
                raise InputError(
                    f"Arm {some([name])} has {len(events)} patients and {events.sum()} events; "
                    f"each arm needs {_FEWEST_IN_ARM} or more patients and an event."
                )
        unguided = training._replace(recipe=replace(training.recipe, guidance=0.0))
        return unguided, codes == 1, arms.tolist()

    @property
    def _settings(self) -> SurvivalSnipper:
        return SurvivalSnipper(features="variance") if self.snipper is None else self.snipper

    def fit(self, X: Any, y: Any, arm: Any) -> Self:
        """Learn from samples × features, their survival, and the arm that each patient was in."""
        training, in_second, arms = self.prepare(X, y, arm)
        members = (np.flatnonzero(~in_second), np.flatnonzero(in_second))
        learned = learn_arms(training.values, training.recipe, training.outcome, members)
        trees = [by_rising_risk(tree) for tree in learned]
        index = pd.MultiIndex.from_product(
            [range(1, len(tree.risk) + 1) for tree in trees], names=["cluster_1", "cluster_2"]
        )
        comparison = pd.DataFrame(
            compare_cells(training.outcome, cells_of(trees), in_second, len(index)),
            index,
            ["n_1", "n_2", *RATIO_COLUMNS],
        ).astype({"n_1": int, "n_2": int})
        rule = Rule(training.preparation, None, tuple(tree.centres for tree in trees))
        self.adopt(rule, arms, comparison.reset_index())
        self.labels_, self.linkages_ = np.empty(len(in_second), int), [tree.tree for tree in trees]
        self.labels_[~in_second], self.labels_[in_second] = (tree.labels + 1 for tree in trees)
        announce_log(self._settings, training)
        return self

    def adopt(self, rule: Rule, arms: list[Any], comparison: pd.DataFrame) -> None:
        """Become the model that `rule` describes; `fit` and `load_model` call this."""
        self.rule_, self.arms_, self.comparison_ = rule, arms, comparison
        describe_input(self, rule)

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
        (first, second), samples = self.rule_.distances(X, None, recenter)
        cells = first.argmin(axis=1) * second.shape[1] + second.argmin(axis=1)
        return self.summary().iloc[cells].set_axis(samples)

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
        training, in_second, _ = self.prepare(X, y, arm, seed)
        outcome, n = training.outcome, len(in_second)
        follow_up = [outcome.time[rows] for rows in (~in_second, in_second)]
        usual, longest = min(np.quantile(t, 0.9) for t in follow_up), min(map(np.max, follow_up))
        limit = check_number(usual if horizon is None else horizon, "horizon", 0, float(longest))

        def choose(split: Split) -> tuple[Bools, bool]:
            train, test = split
            arms = (train[~in_second[train]], train[in_second[train]])
            if min(map(len, arms)) < 2:
                raise InputError(f"An arm has too few patients for cv={cv}.")
            trees = learn_arms(training.values, training.recipe, outcome, arms)
            cells = cells_of(trees)
            table = compare_cells(
                outcome.take(train), cells[train], in_second[train], cells.max() + 1
            )
            first, second = (pseudo_values(outcome.take(rows), limit).mean() for rows in arms)
            preferred = clear_preferences(table)[cells[test]]
            return np.where(preferred < 0, second > first, preferred == 1), second > first

        splits = check_folds(n, cv, 1, seed)
        rule, better = np.empty(n, bool), np.empty(n, bool)
        for (_, test), choice in zip(splits, parallel_map(choose, splits, n_jobs), strict=True):
            rule[test], better[test] = choice
        gain, error = rule_gain(outcome, in_second, rule, better, limit)
        row = {"gain": gain, "ci_low": gain - 1.96 * error, "ci_high": gain + 1.96 * error}
        return pd.DataFrame([row]).assign(
            horizon=limit, share_switched=np.mean(rule != better), note=RANDOMISED
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one JSON file, which holds no patient's identifier or profile."""
        from hcsnip.estimators.model_file import save_model

        save_model(self, path)
