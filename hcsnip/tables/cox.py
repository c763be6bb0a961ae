"""The Cox table of the subtypes, their pairwise comparisons, and the check of the model."""

from collections.abc import Hashable

import pandas as pd
from numpy.typing import ArrayLike

from hcsnip.tables.inputs import Outcome
from hcsnip.tables.subtype_cox import SubtypeCox


def cox_regression(
    labels: ArrayLike,
    y: Outcome,
    *,
    covariates: pd.DataFrame | None = None,
    strata: ArrayLike | None = None,
    reference: Hashable | None = None,
    design_effect: float | None = None,
) -> pd.DataFrame:
    """The Cox table of the subtypes and the covariates, each adjusted for all the others.

    Parameters
    ----------
    labels : array or Series
        Each patient's subtype. Use labels that the patient's own outcome did not choose.
    y : DataFrame or structured array
        The columns `time` and `event`. All inputs that have sample names are matched by name.
    covariates : DataFrame, optional
        Text and few-valued numbers become categories. Other numbers get a spline, which is shown
        as the hazard at each quartile against that at the median.
    strata : array or Series, optional
        Groups with their own baseline hazard.
    reference : label, optional
        The subtype to compare with. By default, the first that has five events.
    design_effect : float, optional
        How many times the usual variance the subtypes' comparisons have. A model's own
        `held_out_labels_` bring this with them; for a copy of them, pass its `design_effect_`.
        For any other labels it is 1.

    Returns
    -------
    DataFrame
        A row for each `level` of each `term`, the subtypes first: `is_reference`, `size`,
        `events`, `hazard_ratio`, `ci_low`, `ci_high` and Wald's `pvalue`. `term_pvalue` is the
        likelihood-ratio test of the whole term, and a small `proportional_hazards_pvalue` says
        that its effect changes with time. A level without events has a ratio of 0 and no limits.

    Examples
    --------
    >>> y = pd.DataFrame({"time": [5, 3, 6, 1, 4, 2], "event": 1})
    >>> cox_regression([1, 1, 1, 2, 2, 2], y)["hazard_ratio"].round(1).tolist()
    [1.0, 5.4]
    """
    return SubtypeCox(labels, y, covariates, strata, reference, design_effect).table()


def pairwise_comparisons(
    labels: ArrayLike,
    y: Outcome,
    *,
    covariates: pd.DataFrame | None = None,
    strata: ArrayLike | None = None,
    design_effect: float | None = None,
) -> pd.DataFrame:
    """Every two subtypes compared in the model of `cox_regression`, corrected for their number.

    Parameters
    ----------
    labels : array or Series
        Each patient's subtype. Use labels that the patient's own outcome did not choose.
    y : DataFrame or structured array
        The columns `time` and `event`. All inputs that have sample names are matched by name.
    covariates : DataFrame, optional
        Columns to adjust for.
    strata : array or Series, optional
        Groups with their own baseline hazard.
    design_effect : float, optional
        How many times the usual variance the subtypes' comparisons have. A model's own
        `held_out_labels_` bring this with them; for a copy of them, pass its `design_effect_`.
        For any other labels it is 1.

    Returns
    -------
    DataFrame
        The `hazard_ratio` of `cluster` `versus` another, `ci_low`, `ci_high`, `pvalue` and
        `pvalue_holm`. Only the last is corrected. The test is Wald's, or the likelihood-ratio
        test where the ratio is 0 or infinite.

    Examples
    --------
    >>> y = pd.DataFrame({"time": [5, 3, 6, 1, 4, 2], "event": 1})
    >>> pairwise_comparisons([1, 1, 2, 2, 3, 3], y)[["cluster", "versus"]].values.tolist()
    [[2, 1], [3, 1], [3, 2]]
    """
    return SubtypeCox(labels, y, covariates, strata, design_effect=design_effect).pairwise()


def proportional_hazards(
    labels: ArrayLike,
    y: Outcome,
    *,
    covariates: pd.DataFrame | None = None,
    strata: ArrayLike | None = None,
) -> pd.DataFrame:
    """Check that the ratios of `cox_regression` stay the same throughout the follow-up.

    Parameters
    ----------
    labels : array or Series
        Each patient's subtype. Use labels that the patient's own outcome did not choose.
    y : DataFrame or structured array
        The columns `time` and `event`. All inputs that have sample names are matched by name.
    covariates : DataFrame, optional
        Columns to adjust for.
    strata : array or Series, optional
        Groups with their own baseline hazard.

    Returns
    -------
    DataFrame
        Grambsch and Therneau's `chi2`, `df` and `pvalue` for each `term`, and for all together.
        Where the p-value is small, the term's hazard ratios are averages over time.

    Examples
    --------
    >>> y = pd.DataFrame({"time": [5, 3, 6, 1, 4, 2], "event": 1})
    >>> proportional_hazards([1, 1, 1, 2, 2, 2], y)["term"].tolist()
    ['subtype', 'all terms']
    """
    return SubtypeCox(labels, y, covariates, strata).proportional_hazards
