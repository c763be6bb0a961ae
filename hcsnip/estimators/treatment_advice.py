"""What a fitted `TreatmentSelector` says, which is all that a saved one can say."""

import os
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from hcsnip.estimators.arguments import ProfilesLike
from hcsnip.estimators.transfer import Transferable
from hcsnip.estimators.treatment_tables import advice_table
from hcsnip.model.file import write_model
from hcsnip.model.saved import SavedModel
from hcsnip.support.types import Ints


class Adviser(Transferable):
    arms_: list[Any]
    _tables: dict[str, pd.DataFrame]

    def _table(self, name: str) -> pd.DataFrame:
        check_is_fitted(self)
        if name not in self._tables:
            raise AttributeError("A model file of format version 1 lacks this. Fit it again.")
        return self._tables[name]

    @property
    def comparison_(self) -> pd.DataFrame:
        """Each group's estimates, and its `own_ratio`, which rests on its own patients alone."""
        return self._table("comparison")

    @property
    def overall_(self) -> pd.DataFrame:
        """The arms compared in the "whole trial", and "within groups", where advice starts from."""
        return self._table("overall")

    @property
    def interaction_pvalue_(self) -> float:
        """Small if the hazard ratio between the arms differs from patient to patient."""
        return float(self._table("trial")["interaction_pvalue"].item())

    @property
    def balance_pvalue_(self) -> float:
        """Small if the arms differ more in their profiles than randomisation explains."""
        return float(self._table("trial")["balance_pvalue"].item())

    @property
    def horizon_(self) -> float:
        """The time up to which the restricted mean survival is counted."""
        return float(self._table("trial")["horizon"].item())

    def summary(self) -> pd.DataFrame:
        """The advice for each group: the patients who share a cluster in both arms' trees.

        Returns
        -------
        DataFrame
            A row for each pair of `cluster_1` and `cluster_2`. `arm` is the arm to prefer, or "no
            preference", and `basis` is what that rests on: the "overall effect" or the "subtype".
            `n_1` and `n_2` count the group's training patients in each arm. The estimates set the
            first arm against the second, with 95% intervals: `hazard_ratio`, `ci_low` and
            `ci_high`; and the time that it adds up to `horizon`, `rmst_difference`, `rmst_low` and
            `rmst_high`. They move from the overall effect as far as the evidence allows.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(
        ...     160, 60, (1, 1), separation=2, treatment_ratios=(4, 1 / 4), random_state=0
        ... )
        >>> choice = hcsnip.TreatmentSelector().fit(data.X, data.y, data.clinical["arm"])
        >>> sorted(choice.summary().query("basis == 'subtype' and n_1 > 0")["arm"])
        ['A', 'B']
        """
        check_is_fitted(self)
        return advice_table(self._tables, self.arms_)

    def _groups_of(self, X: ProfilesLike, recenter: bool) -> tuple[Ints, pd.Index | None]:
        check_is_fitted(self)
        samples, (first, second), *_ = self.model_.place(X, None, recenter)
        return first.argmin(axis=1) * second.shape[1] + second.argmin(axis=1), samples

    def recommend(self, X: ProfilesLike, *, recenter: bool = False) -> pd.DataFrame:
        """Advise each patient, from their profile alone.

        Parameters
        ----------
        X : DataFrame, array or dict of layers
            Samples × features, which are matched by name. Any subset of the layers will do.
        recenter : bool, default False
            Whether these patients are a cohort from another platform, to match to the training
            data. Each patient's advice then depends on the others.

        Returns
        -------
        DataFrame
            For each patient, their group's row of `summary`.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(
        ...     122, 30, (1,), treatment_ratios=(4,), random_state=0
        ... )
        >>> arm = data.clinical["arm"]
        >>> choice = hcsnip.TreatmentSelector().fit(data.X[2:], data.y[2:], arm[2:])
        >>> choice.recommend(data.X[:2])[["arm", "basis"]].to_numpy().tolist()
        [['A', 'overall effect'], ['A', 'overall effect']]
        """
        groups, samples = self._groups_of(X, recenter)
        index = pd.RangeIndex(len(groups)) if samples is None else samples
        return self.summary().iloc[groups].set_axis(index)

    def predict(self, X: ProfilesLike, *, recenter: bool = False) -> NDArray[np.object_]:
        """The arm to prefer for each patient.

        Parameters
        ----------
        X : DataFrame, array or dict of layers
            As in `recommend`.
        recenter : bool, default False
            As in `recommend`.

        Returns
        -------
        array of shape (n_samples,)
            One of `arms_`, or "no preference".

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(
        ...     120, 30, (1,), treatment_ratios=(4,), random_state=0
        ... )
        >>> choice = hcsnip.TreatmentSelector().fit(data.X, data.y, data.clinical["arm"])
        >>> choice.predict(data.X[:2]).tolist()
        ['A', 'A']
        """
        return self.recommend(X, recenter=recenter)["arm"].to_numpy()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one JSON file, which holds no patient's identifier or profile.

        Parameters
        ----------
        path : str or path
            The file to write, for `hcsnip.load_model`.

        Examples
        --------
        >>> import hcsnip, pathlib, tempfile
        >>> data = hcsnip.datasets.simulate_cohort(
        ...     60, 30, (1,), treatment_ratios=(4,), random_state=0
        ... )
        >>> choice = hcsnip.TreatmentSelector().fit(data.X, data.y, data.clinical["arm"])
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     choice.save(pathlib.Path(folder, "rule.json"))
        """
        check_is_fitted(self)
        parts = self._fit_settings, self.model_, self._tables, self.arms_
        write_model(SavedModel("TreatmentSelector", *parts), path)
