"""What the report on a fit asks of the model, through its public calls only."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from hcsnip.estimators.snipper import SurvivalSnipper
from hcsnip.report.run import FOLDS
from hcsnip.report.sections.concordance import ADDED_VALUE


@dataclass(frozen=True, eq=False)
class HeldOut:
    """`patients` has each one's `cluster`, `fold`, `score` and risk `group`, all held out."""

    patients: pd.DataFrame
    survival: pd.DataFrame
    c_index: float
    interval: tuple[float, float]
    one_height_c_index: float
    n_repeats: int
    added_value: dict[str, float] | None
    by_batch: pd.DataFrame | None
    by_layer: pd.DataFrame | None


def hold_out(
    model: SurvivalSnipper, X: pd.DataFrame, y: pd.DataFrame, given: dict[str, Any], seed: int
) -> HeldOut:
    cv: Any = model.cross_validate(X, y, cv=FOLDS, **given, random_state=seed)
    groups = cv.risk_groups.set_axis(X.index)
    if hasattr(model, "held_out_labels_"):
        labels, score, survival = model.held_out_labels_, groups["score"], cv.survival
    else:
        labels, survival = _refit_in_folds(model, X, y, given, groups["fold"].to_numpy())
        score = np.log(groups["risk"].clip(lower=1e-6))
    gain = getattr(cv, "added_value", None)
    gain = (
        gain
        if gain is None or hasattr(gain, "keys")
        else {n: getattr(gain, n) for n in ADDED_VALUE}
    )
    columns = {"cluster": np.asarray(labels), "fold": groups["fold"], "score": score}
    return HeldOut(
        pd.DataFrame(columns | {"group": groups["group"]}, X.index),
        survival.set_axis(X.index),
        cv.c_index,
        (getattr(cv, "ci_low", np.nan), getattr(cv, "ci_high", np.nan)),
        cv.one_height_c_index,
        max(len(cv.concordance) // FOLDS, 1),
        None if gain is None else dict(gain),
        getattr(cv, "by_batch", None),
        getattr(cv, "by_layer", None),
    )


def _refit_in_folds(
    model: SurvivalSnipper, X: pd.DataFrame, y: pd.DataFrame, given: dict[str, Any], folds: Any
) -> tuple[Any, pd.DataFrame]:
    """Labels and curves for a model that has no `held_out_labels_` of its own.

    A fold's cluster takes the number of the subtype that most of its training members have.
    """
    times = np.unique(np.append(0, y["time"][y["event"]]))
    labels, survival = np.empty(len(X), int), np.empty((len(X), len(times)))
    settings = {"log": model.log_transformed_}
    for fold in np.unique(folds):
        test, train = folds == fold, folds != fold
        own = {name: None if data is None else data[train] for name, data in given.items()}
        new = {} if given["covariates"] is None else {"covariates": given["covariates"][test]}
        refit = clone(model).set_params(**settings).fit(X[train], y[train], **own)
        shared = pd.crosstab(np.asarray(refit.labels_), np.asarray(model.labels_)[train])
        labels[test] = shared.idxmax(axis=1)[refit.predict(X[test], **new)]
        curves = refit.predict_survival_function(X[test], return_array=True, **new)
        steps = np.searchsorted(refit.unique_times_, times, "right")
        survival[test] = np.pad(curves, ((0, 0), (1, 0)), constant_values=1)[:, steps]
    return labels, pd.DataFrame(survival, X.index, times)


def prepared_profiles(model: SurvivalSnipper, X: pd.DataFrame) -> pd.DataFrame:
    """The profiles on the scale on which the model compares them."""
    return np.log2(X + 1) if model.log_transformed_ else X
