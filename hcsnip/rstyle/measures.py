"""`measure` and `surv_measure`: score partitions by the data, and by survival."""

from typing import Any

from hcsnip.kernels.quality import Quality, check_quality, quality_scores
from hcsnip.method.selection import CRITERIA, SurvivalOutcome
from hcsnip.rstyle.inputs import completed, order_by_name, refuse_transposed
from hcsnip.rstyle.partitions import CheckedPartitions, check_partitions
from hcsnip.support.checks import check_choice, check_groups, check_profiles, row_names
from hcsnip.support.errors import InputError
from hcsnip.support.layout import submatrix
from hcsnip.support.outcome import check_survival
from hcsnip.support.tree_checks import check_distances
from hcsnip.support.types import Floats


def measure(
    parti: Any,
    dis: Any,
    X: Any = None,
    method: Quality = "g2",
    maxmiss: float = 30,
    *,
    oriented: bool = False,
    n_jobs: int | None = -1,
) -> float | Floats:
    """How well partitions fit the distances: a float for one partition, an array for many.

    `method` names one of 18 indices, or is a function of (labels, square distances) for which
    higher is better. Only "igp" needs `X`. `oriented=True` negates the indices for which lower is
    better, which is the form that `perm_test` expects.
    """
    index = check_quality(method, "method")
    if isinstance(X, str):
        raise InputError(f"The third argument is the data, X. Write method={X!r}.")
    checked = check_partitions(parti, "parti")
    n, samples = checked.candidates.n_samples, checked.samples
    square, names = check_distances(dis)
    order = order_by_name(names, len(square), "dis", n, samples)
    values = None
    if index == "igp":
        if X is None:
            raise InputError("The index 'igp' needs the data: pass X (features × samples).")
        [profiles] = completed(check_profiles(X, samples_in_columns=True), maxmiss)
        refuse_transposed(range(n), "Each partition", profiles)
        wanted = names if samples is None else samples
        values = profiles.values[
            order_by_name(profiles.samples, len(profiles.values), "X", n, wanted)
        ]
    if not isinstance(order, slice):
        square = submatrix(square, order, order)
    scores = quality_scores(
        checked.candidates, square, index, values, oriented=oriented, n_jobs=n_jobs
    )
    return float(scores[0]) if checked.is_single else scores


def survival_outcome(
    checked: CheckedPartitions, surv_time: Any, status: Any, method: str, strata: Any
) -> SurvivalOutcome:
    n = checked.candidates.n_samples
    samples = row_names(surv_time, status) if checked.samples is None else checked.samples
    refuse_transposed(surv_time, "surv_time", checked.profiles)
    survival = check_survival(surv_time, status, n, samples)
    codes = None if strata is None else check_groups(strata, "strata", n, samples)[0]
    return SurvivalOutcome(*survival, codes, check_choice(method, "method", CRITERIA))


def surv_measure(
    parti: Any,
    surv_time: Any,
    status: Any,
    method: str = "BIC",
    *,
    strata: Any = None,
    n_jobs: int | None = -1,
) -> float | Floats:
    """The "BIC" or "AIC" of a Cox model on the clusters (Efron's ties); higher is better."""
    checked = check_partitions(parti, "parti")
    outcome = survival_outcome(checked, surv_time, status, method, strata)
    scores = outcome.scores(checked.candidates, n_jobs)
    return float(scores[0]) if checked.is_single else scores
