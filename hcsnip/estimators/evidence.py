"""Evidence from refitting: held-out risk groups and C-index, and stability."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hcsnip.estimators.tables import cluster_index
from hcsnip.learning.cohort import Patients
from hcsnip.learning.resampling import HeldOut, Split, draw_folds
from hcsnip.support.checks import check_count
from hcsnip.support.errors import InputError
from hcsnip.support.types import Floats, Ints

RISK_GROUPS = ("low", "middle", "high")


def check_folds(n_samples: int, cv: Any, n_repeats: Any, seed: int) -> list[Split]:
    n_folds = check_count(cv, "cv", 2)
    if n_folds > n_samples or n_samples * (n_folds - 1) // n_folds < 3:
        raise InputError(f"{n_samples} samples are too few for cv={n_folds}.")
    is_auto = isinstance(n_repeats, str) and n_repeats == "auto"
    repeats = (
        (5 if n_samples < 300 else 1) if is_auto else check_count(n_repeats, "n_repeats", most=1000)
    )
    return draw_folds(n_samples, n_folds, repeats, seed)


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation:
    """`risk_groups` has a row per patient, from the first repeat; `concordance` a row per fold."""

    risk_groups: pd.DataFrame
    concordance: pd.DataFrame

    @property
    def c_index(self) -> float:
        return float(self.concordance["snipped"].mean())

    @property
    def one_height_c_index(self) -> float:
        return float(self.concordance["one_height"].mean())

    def __repr__(self) -> str:
        return (
            f"Held-out C-index {self.c_index:.3f} over {len(self.concordance)} folds; "
            f"{self.one_height_c_index:.3f} for the best one-height cut of the same trees"
        )


def name_folds(patients: Patients, splits: list[Split], results: list[HeldOut]) -> CrossValidation:
    n = len(patients.survival.time)
    fold, risk, group = np.full(n, -1), np.empty(n), np.empty(n, int)
    for number, ((_, test), result) in enumerate(zip(splits, results, strict=True)):
        if fold[test[0]] < 0:
            fold[test], risk[test], group[test] = number + 1, result.risk, result.tertile
    columns = {
        "fold": fold,
        "risk": risk,
        "group": pd.Categorical.from_codes(group, RISK_GROUPS, ordered=True),
        **patients.survival._asdict(),
    }
    scores = pd.DataFrame(
        [(each.n_clusters, each.c_index, each.one_height_c_index) for each in results],
        pd.RangeIndex(1, len(splits) + 1, name="fold"),
        ["n_clusters", "snipped", "one_height"],
    )
    return CrossValidation(pd.DataFrame(columns, patients.names), scores)


@dataclass(frozen=True, eq=False, repr=False)
class Stability:
    """Mean Jaccard overlaps with the clusters of refitted models: 1 is perfect agreement."""

    per_cluster: pd.DataFrame
    per_patient: pd.DataFrame

    def __repr__(self) -> str:
        return f"Stability under resampling (below 0.5, a cluster dissolves)\n{self.per_cluster}"


def name_overlaps(
    patients: Patients, labels: Ints, by_cluster: Floats, by_patient: Floats
) -> Stability:
    sizes = np.bincount(labels - 1)
    return Stability(
        pd.DataFrame({"size": sizes, "stability": by_cluster}, cluster_index(len(sizes))),
        pd.DataFrame({"cluster": labels, "stability": by_patient}, patients.names),
    )
