"""A snipper's methods that show how its subtypes fare, as tables and as figures."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from hcsnip import plots
from hcsnip.estimators import tables
from hcsnip.estimators.validation import Validator
from hcsnip.learning.cohort import Patients
from hcsnip.learning.prognosis import Evidence, expected_curves, expected_ratios
from hcsnip.model.model import Model
from hcsnip.support.checks import check_choice
from hcsnip.support.errors import InputError
from hcsnip.support.types import Floats, Ints

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Summariser(Validator):
    labels_: Ints
    held_out_labels_: Ints
    linkage_: Floats
    _patients: Patients
    _evidence: Evidence
    _tables: dict[str, pd.DataFrame]

    def curves(self) -> pd.DataFrame:
        """The survival to expect in each subtype's new patients.

        The curves follow from `risk_`, so they never cross. With covariates, every subtype is
        given the whole cohort's mix of them. `hcsnip.tables.survival_curves` has observed curves.

        Returns
        -------
        DataFrame
            The columns `time`, `cluster` and `survival`.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(90, 60, random_state=0)
        >>> list(hcsnip.SurvivalSnipper().fit(data.X, data.y).curves())
        ['time', 'cluster', 'survival']
        """
        check_is_fitted(self)
        if "curves" not in self._tables:
            self._tables["curves"] = expected_curves(self._evidence, self.risk_)
        return self._tables["curves"].copy()

    def summary(self) -> pd.DataFrame:
        """Each subtype's size, and the survival to expect in its new patients.

        Returns
        -------
        DataFrame
            The training `size` and `events`; the `median_survival` of `curves` (infinite if it is
            not reached); the `hazard_ratio` to all other patients, with `ci_low` and `ci_high` for
            its 95% interval; the `risk`; and a `note` on what these allow for.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(120, 90, separation=2, random_state=0)
        >>> table = hcsnip.SurvivalSnipper().fit(data.X, data.y).summary()
        >>> table["median_survival"].is_monotonic_decreasing
        True
        """
        check_is_fitted(self)
        if "summary" not in self._tables:
            labels, survival = np.asarray(self.labels_), self._patients.survival
            table = tables.survival_by_cluster(labels, survival, self.n_clusters_, self.curves())
            ratios = expected_ratios(self._evidence, self.risk_).set_axis(table.index)
            note = "expected in new patients" + ", adjusted for covariates" * bool(
                self.covariate_names_
            )
            self._tables["summary"] = table.join(ratios).assign(risk=self.risk_, note=note)
        return self._tables["summary"].copy()

    def plot(self, kind: str = "auto", *, time_label: str = "Time") -> "Figure":
        """Draw the subtypes' survival, or their tree.

        Parameters
        ----------
        kind : {"auto", "observed", "expected", "tree"}, default "auto"
            "observed" gives the training patients' Kaplan-Meier curves by `held_out_labels_`,
            without adjustment. "expected" gives the `curves` for new patients, and "tree" the tree
            with its snips. "auto" is "observed", but "expected" for a loaded model, since a file
            holds no patients.
        time_label : str, default "Time"
            The text under the time axis, such as "Months".

        Returns
        -------
        Figure
            A notebook displays it, and its `savefig` writes it to a file.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(90, 60, random_state=0)
        >>> figure = hcsnip.SurvivalSnipper().fit(data.X, data.y).plot(time_label="Months")
        """
        check_is_fitted(self)
        check_choice(kind, "kind", ("auto", "observed", "expected", "tree"))
        has_patients = hasattr(self, "labels_")
        if kind == "expected" or (kind == "auto" and not has_patients):
            # Files of format version 1 hold the curves of the patients who chose the subtypes.
            is_shrunk = isinstance(self.model_, Model)
            title = "Expected in new patients" if is_shrunk else "Training patients (optimistic)"
            return plots.expected_survival(self.curves(), title=title, time_label=time_label)
        if not has_patients:
            raise InputError(
                f'kind="{kind}" needs the training patients, whom a loaded model does not hold. '
                'Use kind="expected".'
            )
        if kind == "tree":
            return plots.snipped_tree(self.linkage_, self.labels_, group_name="Subtype")
        return plots.kaplan_meier(
            *self._patients.survival,
            np.asarray(self.held_out_labels_),
            time_label=time_label,
            bands=True,
            group_name="Subtype",
        )
