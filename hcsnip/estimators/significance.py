"""`permutation_test`: the p-value of a whole procedure, with every supervised step redone."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from hcsnip.estimators.evidence import check_folds
from hcsnip.estimators.snipper import SurvivalSnipper
from hcsnip.estimators.training import check_refit
from hcsnip.estimators.treatment import TreatmentSelector
from hcsnip.learning.permutation_statistics import (
    held_out_correlation,
    in_sample_evidence,
    prepare_folds,
)
from hcsnip.learning.treatment_arms import arm_statistics, pooled_regression
from hcsnip.method.permutation import add_one_pvalue, null_distribution
from hcsnip.support.checks import check_choice, check_count, check_groups, check_seed
from hcsnip.support.errors import InputError
from hcsnip.support.limits import MAX_PERMUTATIONS
from hcsnip.support.types import Floats, Seed

_STATISTICS = {
    "cv": "Correlation of held-out risk with outcome",
    "logrank": "−log of the naive log-rank p-value",
    "arms": "Mean log-rank χ² between arms",
}


@dataclass(frozen=True, eq=False, repr=False)
class PermutationTest:
    """The observed `statistic`, which `label` describes, against its `null_distribution`."""

    pvalue: float
    statistic: float
    null_distribution: Floats
    seed: int
    label: str

    def __repr__(self) -> str:
        caution = (
            "\nA small p-value says that treatment matters, not that subtypes should guide it. "
            "Arms are assumed randomised."
        )
        return (
            f"p = {self.pvalue:.3g} ({len(self.null_distribution):,} permutations, seed "
            f"{self.seed})\n{self.label}: {self.statistic:.3g}"
            f"{caution if self.label == _STATISTICS['arms'] else ''}"
        )


def permutation_test(
    model: SurvivalSnipper | TreatmentSelector,
    X: Any,
    y: Any,
    *,
    arm: Any = None,
    strata: Any = None,
    covariates: Any = None,
    statistic: str = "cv",
    cv: int = 5,
    n_repeats: int | str = "auto",
    n_permutations: int = 999,
    random_state: Seed = None,
    n_jobs: int | None = -1,
    progress: bool | None = None,
) -> PermutationTest:
    """Test whether a snipper's subtypes predict survival, or whether a selector's arms differ.

    Only the settings of `model` are used, and it is left as it was. For a `SurvivalSnipper`,
    outcomes are shuffled; for a `TreatmentSelector`, `arm` is. Shuffles stay within `strata`.

    Parameters
    ----------
    covariates : test what the subtypes add to these; approximate, unlike `strata`.
    statistic : "cv", how well held-out risk follows the outcome; or "logrank", the in-sample test,
        which is quicker but has little power after a survival screen.
    cv, n_repeats : the folds, the same in every permutation; "auto" is 5 draws of them below 300
        patients, else 1.
    progress : whether to show a bar; by default, on a terminal or in a notebook.
    """
    check_choice(statistic, "statistic", ("cv", "logrank"))
    count = check_count(n_permutations, "n_permutations", most=MAX_PERMUTATIONS)
    seed = check_seed(random_state)
    if isinstance(model, TreatmentSelector):
        if covariates is not None:
            raise InputError("A TreatmentSelector's test takes strata, but no covariates.")
        trial = model._check_trial(X, y, arm, seed)
        cohort, in_second = trial.prepared.cohort, trial.in_second
        n, statistic, fits = len(in_second), "arms", 2
        names = cohort.patients.names
        groups = None if strata is None else check_groups(strata, "strata", n, names)[0]
        evaluate = partial(
            arm_statistics,
            pooled_regression(cohort),
            trial.settings,
            cohort.patients.outcome,
            in_second,
        )
    elif isinstance(model, SurvivalSnipper):
        if arm is not None:
            raise InputError("arm is for a TreatmentSelector; to allow for arms, pass strata=arm.")
        cohort, settings = check_refit(model, X, y, strata, covariates, seed)
        n, groups = len(cohort), cohort.patients.strata
        is_cv = statistic == "cv"
        splits = check_folds(n, cv, n_repeats, seed) if is_cv else [(np.arange(n), np.arange(0))]
        folds = prepare_folds(cohort, settings, splits, n_jobs)
        function, fits = held_out_correlation if is_cv else in_sample_evidence, len(splits)
        evaluate = partial(function, folds, cohort.patients.outcome, groups)
    else:
        raise InputError(
            f"model must be a SurvivalSnipper or a TreatmentSelector; got {type(model).__name__}. "
            "For a Pipeline whose other steps never see y, transform X and pass the last step."
        )
    observed = float(evaluate(np.arange(n)[None])[0])
    # Threads would queue for the GIL between the short kernels of a small fit.
    is_many_small_fits = fits * count >= 10_000 and n < 300 and cohort.values.nbytes < 2e7
    null = null_distribution(
        evaluate,
        n,
        count,
        batch=int(np.clip(10_000_000 // (fits * n**2), 1, 16)),
        seed=seed,
        strata=groups,
        n_jobs=n_jobs,
        progress=progress,
        prefer="processes" if is_many_small_fits else "threads",
    )
    return PermutationTest(
        add_one_pvalue(observed, null), observed, null, seed, _STATISTICS[statistic]
    )
