"""Evidence from refitting: held-out risk groups and C-index, and stability."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hcsnip.estimators.tables import cluster_index
from hcsnip.estimators.training import Training
from hcsnip.kernels.harrell import harrell_c
from hcsnip.method.learning import Learned, Learner
from hcsnip.method.resampling import Split, agreement, draw_folds
from hcsnip.support.checks import check_count
from hcsnip.support.errors import InputError
from hcsnip.support.parallel import counted, parallel_map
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


def _learn(training: Training, learner: Learner) -> Learned:
    return next(learner.learn([training.outcome], training.strata))


def cross_validate(training: Training, splits: list[Split], n_jobs: int | None) -> CrossValidation:
    n, features = len(training.values), training.features()

    def held_out(split: Split) -> tuple[Floats, Ints, list[float]]:
        learner = Learner(features, training.recipe, *split)
        fits = [_learn(training, each) for each in (learner, learner.at_one_height())]
        risks = [fit.risk[fit.test_labels] for fit in fits]
        # A cluster's tertile is that of its middle patient, in the training fold's order of risk.
        known = np.sort(fits[0].risk[fits[0].labels])
        middle = np.searchsorted(known, risks[0]) + np.searchsorted(known, risks[0], "right")
        outcome = training.outcome.take(split[1])
        strata = None if training.strata is None else training.strata[split[1]]
        scores = [harrell_c(*outcome, risk, strata) for risk in risks]
        return risks[0], 3 * middle // (2 * len(known)), [len(fits[0].risk), *scores]

    results = list(counted(parallel_map(held_out, splits, n_jobs), len(splits), "folds"))
    fold, risk, group = np.full(n, -1), np.empty(n), np.empty(n, int)
    for number, ((_, test), result) in enumerate(zip(splits, results, strict=True)):
        if fold[test[0]] < 0:
            fold[test], risk[test], group[test] = number + 1, result[0], result[1]
    columns = {
        "fold": fold,
        "risk": risk,
        "group": pd.Categorical.from_codes(group, RISK_GROUPS, ordered=True),
        **training.survival._asdict(),
    }
    scores = pd.DataFrame(
        [result[2] for result in results],
        pd.RangeIndex(1, len(splits) + 1, name="fold"),
        ["n_clusters", "snipped", "one_height"],
    )
    return CrossValidation(pd.DataFrame(columns, training.samples), scores)


@dataclass(frozen=True, eq=False, repr=False)
class Stability:
    """Mean Jaccard overlaps with the clusters of refitted models: 1 is perfect agreement."""

    per_cluster: pd.DataFrame
    per_patient: pd.DataFrame

    def __repr__(self) -> str:
        return f"Stability under resampling (below 0.5, a cluster dissolves)\n{self.per_cluster}"


def stability(
    training: Training, labels: Ints, n_resamples: int, seed: int, n_jobs: int | None
) -> Stability:
    n, rng = len(labels), np.random.default_rng(seed)
    draws = (np.split(rng.permutation(n), [round(0.8 * n)]) for _ in range(n_resamples))
    features = training.features()

    def overlaps(parts: list[Any]) -> tuple[Floats, Floats]:
        train, test = map(np.sort, parts)
        learned = _learn(training, Learner(features, training.recipe, train, test))
        others = np.empty(n, int)
        others[train], others[test] = learned.labels, learned.test_labels
        return agreement(labels - 1, others)

    by_cluster, by_patient = np.zeros(labels.max()), np.zeros(n)
    for clusters, patients in counted(
        parallel_map(overlaps, draws, n_jobs), n_resamples, "resamples"
    ):
        by_cluster += clusters
        by_patient += patients
    by_cluster, by_patient = by_cluster / n_resamples, by_patient / n_resamples
    sizes = np.bincount(labels - 1)
    return Stability(
        pd.DataFrame({"size": sizes, "stability": by_cluster}, cluster_index(len(sizes))),
        pd.DataFrame({"cluster": labels, "stability": by_patient}, training.samples),
    )
