"""`permutation_test`: the p-value of a whole procedure, with every supervised step redone."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hcsnip.estimators.arguments import CovariatesLike, GroupsLike, OutcomeLike, ProfilesLike
from hcsnip.estimators.evidence import check_folds
from hcsnip.estimators.snipper import SurvivalSnipper
from hcsnip.estimators.training import check_refit
from hcsnip.estimators.treatment import TreatmentSelector
from hcsnip.learning.permutation_statistics import SubtypeStatistics
from hcsnip.learning.splits import fixed_folds
from hcsnip.learning.treatment_arms import ArmStatistic
from hcsnip.method.permutation import add_one_pvalue, null_distribution
from hcsnip.support.checks import check_choice, check_count, check_seed
from hcsnip.support.errors import InputError
from hcsnip.support.limits import MAX_PERMUTATIONS
from hcsnip.support.types import Floats, Ints, Seed

_STATISTICS = {
    "cv": "Correlation of held-out risk with outcome",
    "logrank": "−log of the naive log-rank p-value",
    "arms": "Mean log-rank χ² between arms",
}


@dataclass(frozen=True, eq=False, repr=False)
class PermutationTest:
    """The result of `permutation_test`.

    Attributes
    ----------
    pvalue : float
        The share of the shuffles, with the observed data as one more, that reach the statistic.
    statistic : float
        The observed value.
    null_distribution : array
        Its value in each shuffle.
    seed : int
        The `random_state` that repeats the test.
    label : str
        What the statistic is.
    """

    pvalue: float
    statistic: float
    null_distribution: Floats
    seed: int
    label: str

    @property
    def _cautions(self) -> list[str]:
        caution = (
            "A small p-value says that treatment matters, not that subtypes should guide it. "
            "Arms are assumed randomised."
        )
        return [caution] if self.label == _STATISTICS["arms"] else []

    def __repr__(self) -> str:
        draws = f"{len(self.null_distribution):,} permutations, seed {self.seed}"
        lines = [f"p = {self.pvalue:.3g} ({draws})", f"{self.label}: {self.statistic:.3g}"]
        return "\n".join(lines + self._cautions)

    def _repr_html_(self) -> str:
        rows = {
            "Corrected p-value": f"{self.pvalue:.3g}",
            self.label: f"{self.statistic:.3g}",
            "Permutations": f"{len(self.null_distribution):,}",
            "Seed": str(self.seed),
        }
        table = str(pd.Series(rows).to_frame().to_html(header=False))
        return table + "".join(f"<p>{caution}</p>" for caution in self._cautions)


def permutation_test(
    model: SurvivalSnipper | TreatmentSelector,
    X: ProfilesLike,
    y: OutcomeLike,
    *,
    arm: GroupsLike = None,
    strata: GroupsLike = None,
    covariates: CovariatesLike = None,
    batch: GroupsLike = None,
    statistic: str = "cv",
    cv: int = 5,
    n_repeats: int | str = "auto",
    n_permutations: int = 999,
    random_state: Seed = None,
    n_jobs: int | None = -1,
    progress: bool | None = None,
) -> PermutationTest:
    """Test whether a snipper's subtypes predict survival, or whether a selector's arms differ.

    Every step that sees the outcome is redone in each permutation, so the p-value is corrected
    for the search. Only the settings of `model` are used, and it is left as it was.

    Parameters
    ----------
    model : SurvivalSnipper or TreatmentSelector
        Fitted or not. For a snipper the outcomes are shuffled, and for a selector the arms.
    X : DataFrame, array or dict of layers
        Samples × features.
    y : DataFrame or structured array
        Each patient's follow-up `time`, and whether it ended in the `event`.
    arm : Series or array, optional
        Each patient's treatment. Only for a selector.
    strata : Series or array, optional
        Groups to shuffle within.
    covariates : DataFrame or array, optional
        Test what the subtypes, or the arms, add to these. This is approximate, unlike `strata`.
    batch : Series or array, optional
        Each patient's study. Profiles are brought to a common scale, and shuffles stay within it.
    statistic : {"cv", "logrank"}, default "cv"
        "cv" is how well the subtypes' predicted risk follows the outcome, where no patient's own
        outcome made their prediction. "logrank" is the log-rank test of the fitted subtypes.
    cv : int, default 5
        The number of folds, which are needed only if survival screens the features. Otherwise
        each patient is left out singly.
    n_repeats : int or "auto", default "auto"
        How often those folds are dealt; "auto" is once. They do not depend on the seed.
    n_permutations : int, default 999
        The smallest possible p-value is 1 / (n_permutations + 1).
    random_state : int or Generator, optional
        Seeds the shuffles. The observed statistic does not depend on it.
    n_jobs : int, default -1
        The most cores to use; -1 is all.
    progress : bool, optional
        Whether to show a bar. By default, on a terminal or in a notebook.

    Returns
    -------
    PermutationTest
        With the `pvalue`, the `statistic`, its `null_distribution` and the `seed`.

    Examples
    --------
    >>> import hcsnip
    >>> data = hcsnip.datasets.simulate_cohort(90, 60, random_state=0)
    >>> model = hcsnip.SurvivalSnipper()
    >>> hcsnip.permutation_test(model, data.X, data.y, n_permutations=19, random_state=0).pvalue
    0.05
    """
    check_choice(statistic, "statistic", ("cv", "logrank"))
    count = check_count(n_permutations, "n_permutations", most=MAX_PERMUTATIONS)
    seed = check_seed(random_state)
    if isinstance(model, TreatmentSelector):
        trial = model._same_trial(X, y, arm, strata, covariates, batch)
        cohort, groups = trial.cohort, trial.patients.groups
        n, statistic, fits = len(cohort), "arms", 2
        evaluate: Callable[[Ints], Floats] = ArmStatistic(trial)
    elif isinstance(model, SurvivalSnipper):
        if arm is not None:
            raise InputError("arm is for a TreatmentSelector; to allow for arms, pass strata=arm.")
        cohort, settings = check_refit(model, X, y, strata, covariates, batch)
        n, groups, is_cv = len(cohort), cohort.patients.groups, statistic == "cv"
        shape = check_folds(n, cv, n_repeats, usual_repeats=1) if is_cv else None
        splits = fixed_folds(cohort, np.arange(n), *shape) if shape and cohort.is_screened else []
        statistics, fits = SubtypeStatistics(cohort, settings, splits), len(splits) or 1
        evaluate = statistics.held_out_correlation if is_cv else statistics.in_sample_evidence
    else:
        raise InputError(
            f"model must be a SurvivalSnipper or a TreatmentSelector; got {type(model).__name__}. "
            "For a Pipeline whose other steps never see y, transform X and pass the last step."
        )
    observed = float(evaluate(np.arange(n)[None])[0])
    # Threads would queue for the GIL between the short kernels of a small fit.
    is_many_small_fits = fits * count >= 4_000 and n < 300 and cohort.n_values < 2e6
    null = null_distribution(
        evaluate,
        n,
        count,
        batch=int(np.clip(20_000 // (fits * n), 1, 16)),
        seed=seed,
        strata=groups,
        n_jobs=n_jobs,
        progress=progress,
        prefer="processes" if is_many_small_fits else "threads",
    )
    return PermutationTest(
        add_one_pvalue(observed, null), observed, null, seed, _STATISTICS[statistic]
    )
