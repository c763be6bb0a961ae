"""Evidence from refitting: the results of cross-validation and of resampling."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hcsnip.estimators.tables import cluster_index
from hcsnip.kernels.harrell import (
    C_COLUMNS,
    FOLD_INFLATION,
    Concordance,
    gain_with_interval,
    mean_over_folds,
    with_interval,
)
from hcsnip.learning.cohort import Cohort
from hcsnip.learning.cross_validation import HeldOut
from hcsnip.support.checks import check_count
from hcsnip.support.errors import InputError
from hcsnip.support.types import Floats, Ints
from hcsnip.tables.gain import ADDED_VALUE

RISK_GROUPS = ("low", "middle", "high")
_MOST_TIMES = 400


def check_folds(n_samples: int, cv: Any, n_repeats: Any, usual_repeats: int = 1) -> tuple[int, int]:
    """The number of folds, and of their repeats."""
    n_folds = check_count(cv, "cv", 2)
    if n_folds > n_samples or n_samples * (n_folds - 1) // n_folds < 3:
        raise InputError(f"{n_samples} samples are too few for cv={n_folds}.")
    is_auto = isinstance(n_repeats, str) and n_repeats == "auto"
    return n_folds, usual_repeats if is_auto else check_count(n_repeats, "n_repeats", most=1000)


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation:
    """How well the model predicts patients who took no part in its fit.

    Attributes
    ----------
    c_index, ci_low, ci_high : float
        Harrell's C of the subtypes' risks, as the mean over folds, with its 95% interval.
    one_height_c_index : float
        The same for the best cut of the same trees at one height.
    c_indices : DataFrame
        The C-index with its interval, for the `subtypes`, the continuous `score` and `one_height`.
    concordance : DataFrame
        For each fold, its `n_clusters` and the C-index when `snipped`, at `one_height` and of the
        `score`.
    risk_groups : DataFrame
        For each patient, from the first repeat: the `fold`, the `risk` of their subtype, their own
        risk `score`, their `group` by the training fold's tertiles, and their `time` and `event`.
    survival : DataFrame
        Patients × times: the survival predicted for each, from the first repeat.
    added_value : Series or None
        With covariates: `c_clinical` for them alone, `c_subtypes`, `c_combined` for both, and the
        `difference` of the last from the first, with its `ci_low` and `ci_high`.
    by_batch : DataFrame or None
        With `cv="batch"`: each left-out study's `size`, `events` and C-index with its interval.
    by_layer : DataFrame or None
        With layers: the C-index of each layer's own score and of "all layers", and the `gain` of
        all over that layer, among the patients who have it, with `gain_low` and `gain_high`.
    """

    c_indices: pd.DataFrame
    concordance: pd.DataFrame
    risk_groups: pd.DataFrame
    survival: pd.DataFrame
    added_value: pd.Series | None
    by_batch: pd.DataFrame | None
    by_layer: pd.DataFrame | None

    @property
    def c_index(self) -> float:
        return float(self.c_indices.at["subtypes", "c_index"])

    @property
    def ci_low(self) -> float:
        return float(self.c_indices.at["subtypes", "ci_low"])

    @property
    def ci_high(self) -> float:
        return float(self.c_indices.at["subtypes", "ci_high"])

    @property
    def one_height_c_index(self) -> float:
        return float(self.c_indices.at["one_height", "c_index"])

    def __repr__(self) -> str:
        return f"Held-out C-index over {len(self.concordance)} folds\n{self.c_indices.round(3)}"

    def _repr_html_(self) -> str:
        return str(self.c_indices.round(3).to_html())


def name_folds(cohort: Cohort, folds: list[HeldOut], by_batch: bool) -> CrossValidation:
    def mean(name: str | tuple[str, int]) -> Concordance:
        return mean_over_folds(((fold.test, fold.concordance[name]) for fold in folds), len(cohort))

    names = ["subtypes", "score", "one_height"]
    rows = [with_interval(mean(name), FOLD_INFLATION) for name in names]
    columns = {"snipped": "subtypes", "one_height": "one_height", "score": "score"}
    by_fold = {
        key: [fold.concordance[name].c_index for fold in folds] for key, name in columns.items()
    }
    added_value = by_layer = None
    if cohort.patients.coding is not None:
        values = [mean(name).c_index for name in ("clinical", "subtypes", "combined")]
        added_value = pd.Series(
            values + gain_with_interval(mean("combined"), mean("clinical")), ADDED_VALUE
        )
    if len(cohort.layers) > 1:
        layers = {
            each.layer.name: with_interval(alone := mean(("alone", i)), FOLD_INFLATION)
            + gain_with_interval(mean(("together", i)), alone)
            for i, each in enumerate(cohort.layers)
        }
        table = [*layers.values(), rows[1] + [np.nan] * 3]
        index = pd.Index([*layers, "all layers"], name="layer")
        by_layer = pd.DataFrame(table, index, [*C_COLUMNS, "gain", "gain_low", "gain_high"])
    return CrossValidation(
        pd.DataFrame(rows, pd.Index(names, name="prediction"), C_COLUMNS),
        pd.DataFrame(
            {"n_clusters": [len(fold.prognosis.risk) for fold in folds], **by_fold},
            pd.RangeIndex(1, len(folds) + 1, name="fold"),
        ),
        *_first_repeat(cohort, folds),
        added_value,
        _by_batch(cohort, folds) if by_batch else None,
        by_layer,
    )


def _first_repeat(cohort: Cohort, folds: list[HeldOut]) -> tuple[pd.DataFrame, pd.DataFrame]:
    n, patients = len(cohort), cohort.patients
    times = np.unique(np.append(patients.survival.time[patients.survival.event], 0))
    times = times[np.unique(np.linspace(0, len(times) - 1, _MOST_TIMES).round().astype(int))]
    (number, group), (risk, score) = np.zeros((2, n), int), np.empty((2, n))
    survival = np.empty((n, len(times)))
    for i, fold in enumerate(folds):
        if number[(test := fold.test)[0]] == 0:
            number[test], group[test] = i + 1, fold.tertile
            risk[test], score[test] = fold.risk, fold.risk_score
            survival[test] = fold.prognosis.survival(fold.risk_score, patients.design[test], times)
    groups = pd.Categorical.from_codes(group, RISK_GROUPS, ordered=True)
    columns = {"fold": number, "risk": risk, "score": score, "group": groups}
    return (
        pd.DataFrame(columns | patients.survival._asdict(), patients.names),
        pd.DataFrame(survival, patients.names, pd.Index(times, name="time")),
    )


def _by_batch(cohort: Cohort, folds: list[HeldOut]) -> pd.DataFrame:
    event, rows = cohort.patients.survival.event, []
    for fold in folds:
        subtypes, score = (with_interval(fold.concordance[name]) for name in ("subtypes", "score"))
        rows.append([len(fold.test), event[fold.test].sum(), *subtypes, *score])
    columns = ["size", "events", *C_COLUMNS, "score_c_index", "score_ci_low", "score_ci_high"]
    return pd.DataFrame(rows, pd.Index(cohort.patients.batch_names, name="batch"), columns)


@dataclass(frozen=True, eq=False, repr=False)
class Stability:
    """How well the subtypes come back when the model is refitted on part of the patients.

    Attributes
    ----------
    per_cluster : DataFrame
        Each cluster's `size`, and its `stability`: the mean Jaccard overlap with its best match,
        where 1 is perfect.
    per_patient : DataFrame
        Each patient's `cluster`, and their part in its `stability`, which is the mean of these.
    """

    per_cluster: pd.DataFrame
    per_patient: pd.DataFrame

    def __repr__(self) -> str:
        return f"Stability under resampling (below 0.5, a cluster dissolves)\n{self.per_cluster}"

    def _repr_html_(self) -> str:
        return str(self.per_cluster.round(2).to_html())


def name_overlaps(samples: pd.Index | None, labels: Ints, overlap: Floats) -> Stability:
    sizes = np.bincount(labels - 1)
    columns = {"size": sizes, "stability": np.bincount(labels - 1, overlap) / sizes}
    return Stability(
        pd.DataFrame(columns, cluster_index(len(sizes))),
        pd.DataFrame({"cluster": labels, "stability": overlap}, samples),
    )
