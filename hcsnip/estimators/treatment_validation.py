"""`TreatmentSelector.validate`: a fitted rule, judged in another trial."""

import numpy as np
import pandas as pd

from hcsnip.estimators import treatment_tables as tables
from hcsnip.estimators.arguments import CovariatesLike, GroupsLike, OutcomeLike, ProfilesLike
from hcsnip.estimators.training import check_patients
from hcsnip.estimators.treatment_advice import Adviser
from hcsnip.estimators.treatment_input import check_arms, check_horizon, refuse_confounded
from hcsnip.learning.cohort import Patients
from hcsnip.learning.treatment_arms import membership
from hcsnip.learning.treatment_gain import follow, rule_gain
from hcsnip.learning.treatment_hazards import Comparison
from hcsnip.learning.treatment_validation import plain_comparison, trend_pvalue
from hcsnip.support.checks import Profiles
from hcsnip.support.errors import InputError
from hcsnip.support.types import Bools


class RuleValidator(Adviser):
    def validate(
        self,
        X: ProfilesLike,
        y: OutcomeLike,
        arm: GroupsLike,
        *,
        strata: GroupsLike = None,
        covariates: CovariatesLike = None,
        horizon: float | None = None,
        recenter: bool = False,
    ) -> pd.DataFrame:
        """Judge the rule in another randomised trial of the same two arms.

        Nothing is refitted, so nothing is optimistic. Training patients are refused, but a rule
        that was loaded from a file recognises only its whole trial.

        Parameters
        ----------
        X : DataFrame, array or dict of layers
            The other trial's profiles, as in `recommend`.
        y : DataFrame or structured array
            Each patient's follow-up `time`, and whether it ended in the `event`.
        arm : Series or array
            Each patient's treatment, named as in `arms_`.
        strata : Series or array, optional
            Groups to compare the arms within.
        covariates : DataFrame or array, optional
            Prognostic factors to adjust for. They need not be those of the fit.
        horizon : float, optional
            Count mean survival up to this time. By default, until one of this trial's arms has a
            tenth of its patients left.
        recenter : bool, default False
            As in `recommend`.

        Returns
        -------
        DataFrame
            The first row is the "whole trial", and the others are the patients who got each
            advice. `n_1`, `n_2`, `hazard_ratio`, `rmst_difference` and their limits are named as in
            `summary`, but are observed here; they need five patients in each arm. The other columns
            are the same in every row. `gain`, `gain_low` and `gain_high` are the mean survival that
            the rule adds to giving everyone `better_arm`, that of the training trial, from which
            it departs for `share_switched` of the patients. `interaction_pvalue` is small if the
            hazard ratio varies in the direction that the rule predicts.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(
        ...     320, 60, (1, 1), separation=2, treatment_ratios=(4, 1 / 4), random_state=0
        ... )
        >>> X, y, arm = data.X, data.y, data.clinical["arm"]
        >>> choice = hcsnip.TreatmentSelector().fit(X[:160], y[:160], arm[:160])
        >>> bool(choice.validate(X[160:], y[160:], arm[160:])["gain_low"].iloc[0] > 0)
        True
        """
        groups, samples = self._groups_of(X, recenter)
        rows = Profiles(np.empty((len(groups), 0)), samples, None)
        patients = check_patients([rows], y, strata, covariates, None)
        in_second, _ = check_arms(arm, patients, self.arms_)
        refuse_confounded(patients, in_second)
        self._refuse_training_patients(X, patients, in_second)
        limit = check_horizon(horizon, patients.survival, in_second)

        preferred, names = tables.preferences(self.comparison_)[groups], self.arms_
        parts = {tables.WHOLE_TRIAL: np.arange(len(groups))} | {
            name: np.flatnonzero(preferred == code)
            for code, name in zip((0, 1, -1), [*names, tables.NO_PREFERENCE], strict=True)
            if code in preferred
        }
        compared = [Comparison.of(patients, in_second, own) for own in parts.values()]
        table = tables.effects_table(
            [plain_comparison(arms, limit) for arms in compared], pd.Index(parts, name="advice")
        )
        better = tables.second_is_better(self._tables)
        chosen = follow(preferred, better)
        gain, low, high = rule_gain(compared[0], chosen, better, limit)
        predicted = tables.predicted_log_ratios(self.comparison_)[groups]
        clusters = membership(tuple(self.comparison_[["cluster_1", "cluster_2"]].max()))[groups]
        return table.assign(
            gain=gain,
            gain_low=low,
            gain_high=high,
            horizon=limit,
            better_arm=names[better],
            share_switched=np.mean(chosen != better),
            interaction_pvalue=trend_pvalue(compared[0], predicted, clusters),
        )

    def _refuse_training_patients(
        self, X: ProfilesLike, patients: Patients, in_second: Bools
    ) -> None:
        if self._training is not None:
            found = self._training.compare(self.model_.layers, X, patients.survival)
            self._training.refuse(patients.names, patients.survival, found)
        totals = tables.follow_up_totals(patients.survival, in_second)
        known = self._tables.get("trial", pd.DataFrame([{}])).reindex(columns=list(totals))
        if np.allclose(known.to_numpy(float), list(totals.values()), rtol=1e-9):
            raise InputError(
                "This is the trial that the rule was learned from, which cannot validate it. Give "
                "another trial, or go by the cross-validated gain."
            )
