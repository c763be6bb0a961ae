"""What a model's predictions add to the covariates, in patients that the model has not seen."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hcsnip.kernels.harrell import Concordance, concordance, gain_with_interval, mean_over_folds
from hcsnip.method.covariate_coding import CovariateCoding
from hcsnip.method.cox_regression import CoxRegression
from hcsnip.method.folds import draw_folds
from hcsnip.support.checks import as_floats, check_groups, check_seed, match_samples, row_names
from hcsnip.support.errors import InputError
from hcsnip.support.outcome import check_y
from hcsnip.support.types import Floats, Ints, Seed
from hcsnip.tables.inputs import Outcome

ADDED_VALUE = ["c_clinical", "c_subtypes", "c_combined", "difference", "ci_low", "ci_high"]
_FOLDS, _REPEATS = 5, 5


def added_value(
    risk: ArrayLike,
    y: Outcome,
    covariates: pd.DataFrame,
    *,
    strata: ArrayLike | None = None,
    random_state: Seed = 0,
) -> pd.Series:
    """The C-index of the covariates without and with the subtypes, in an external cohort.

    Both Cox models are cross-validated, so the larger one gains nothing from its extra term. For
    the training cohort, use `SurvivalSnipper.cross_validate`, which also refits the subtypes.

    Parameters
    ----------
    risk : array or Series
        Each patient's hazard ratio, as from `predict_risk`.
    y : DataFrame or structured array
        The columns `time` and `event`. All inputs that have sample names are matched by name.
    covariates : DataFrame
        The known prognostic factors.
    strata : array or Series, optional
        Groups whose patients are only compared among themselves.
    random_state : int or Generator, default 0
        Seeds the five repeats of five folds.

    Returns
    -------
    Series
        `c_clinical` for the covariates alone, `c_subtypes`, `c_combined` for both, and the
        `difference` of the last from the first, with its `ci_low` and `ci_high`.

    Examples
    --------
    >>> import hcsnip
    >>> data = hcsnip.datasets.simulate_cohort(100, 10, (1, 9), random_state=0)
    >>> age = pd.DataFrame({"age": np.linspace(40, 80, 100)})
    >>> bool(added_value(9.0 ** data.clinical.subtype, data.y, age)["ci_low"] > 0)
    True
    """
    ratios, samples = as_floats(risk, "risk"), row_names(risk, y, covariates)
    if ratios.ndim != 1 or not (np.isfinite(ratios) & (ratios > 0)).all():
        raise InputError("risk needs one positive hazard ratio for each patient.")
    n = len(ratios)
    outcome = check_y(y, n, samples)
    groups = np.zeros(n, int) if strata is None else check_groups(strata, "strata", n, samples)[0]
    table = pd.DataFrame(match_samples(covariates, "covariates", n, samples))
    clinical = CovariateCoding.learn(table).design(table)
    both = np.column_stack([clinical, np.log(ratios) - np.log(ratios).mean()])

    def judged(test: Ints, prediction: Floats) -> tuple[Ints, Concordance]:
        return test, concordance(*outcome.take(test), prediction, groups[test])

    folds = []
    for train, test in draw_folds(n, min(_FOLDS, n), _REPEATS, check_seed(random_state)):
        cox = CoxRegression(outcome.take(train), groups[train])
        without, beside = (x[test] @ cox.fit(x[train]).coefficients for x in (clinical, both))
        folds.append([judged(test, each) for each in (without, beside)])
    own = concordance(*outcome, ratios, groups)  # nothing is fitted, so it needs no folds
    alone, combined = (mean_over_folds(each, n) for each in zip(*folds, strict=True))
    values = [alone.c_index, own.c_index, combined.c_index, *gain_with_interval(combined, alone)]
    return pd.Series(values, ADDED_VALUE)
