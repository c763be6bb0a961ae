"""`measure` and `surv_measure`: score partitions by the data, and by survival."""

from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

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

if TYPE_CHECKING:
    from hcsnip.rstyle.snip import Snips


def measure(
    parti: "ArrayLike | Snips",
    dis: ArrayLike,
    X: ArrayLike | None = None,
    method: Quality = "g2",
    maxmiss: float = 30,
    *,
    oriented: bool = False,
    n_jobs: int | None = -1,
) -> float | Floats:
    """Score how well partitions fit the distances between the samples.

    Parameters
    ----------
    parti : array-like or Partitions
        One label for each sample, a matrix with one such partition in each row, or the result of
        `HCsnipper` (its admissible candidates).
    dis : array-like
        Square or condensed distances between the samples.
    X : array-like of shape (n_features, n_samples), optional
        The profiles. Only the index "igp" needs them.
    method : str or callable, default="g2"
        One of 18 quality indices, such as "g2" (Goodman and Kruskal's gamma), "avg.silwidth" or
        "dunn". Or a function of (labels, square distances) for which higher is better.
    maxmiss : float, default=30
        Features that are missing in more than this percentage of samples are dropped. Other gaps
        are filled from the 10 most similar features.
    oriented : bool, default=False
        Whether to negate the indices for which lower is better, as `perm_test` expects.
    n_jobs : int or None, default=-1
        How many cores to use; -1 means all of them.

    Returns
    -------
    float or ndarray of shape (n_partitions,)
        The index of the one partition, or of each. A single cluster scores NaN.

    Examples
    --------
    >>> import hcsnip
    >>> data = hcsnip.datasets.simulate_cohort(60, 40, separation=2, random_state=0)
    >>> snips = hcsnip.HCsnipper(data.expr, minclus=8)
    >>> round(hcsnip.measure(data.clinical["subtype"], snips.dis), 2)
    0.94
    >>> hcsnip.measure(snips, snips.dis, method="avg.silwidth").shape
    (3,)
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
    parti: "ArrayLike | Snips",
    surv_time: ArrayLike,
    status: ArrayLike,
    method: str = "BIC",
    *,
    strata: ArrayLike | None = None,
    n_jobs: int | None = -1,
) -> float | Floats:
    """Score how well partitions explain survival.

    The score is that of a Cox model with the cluster as its factor, with Efron's rule for tied
    times. Higher is better.

    Parameters
    ----------
    parti : array-like or Partitions
        One label for each sample, a matrix with one such partition in each row, or the result of
        `HCsnipper` (its admissible candidates).
    surv_time : array-like of shape (n_samples,)
        Each sample's time to the event, or to the last contact if there was no event.
    status : array-like of shape (n_samples,)
        1 or True if the event was seen, and 0 or False if the sample was censored.
    method : {"BIC", "AIC"}, default="BIC"
        The criterion that rewards fit to the outcome and penalises the number of clusters.
    strata : array-like of shape (n_samples,), optional
        Groups, such as hospitals, within which outcomes are compared.
    n_jobs : int or None, default=-1
        How many cores to use; -1 means all of them.

    Returns
    -------
    float or ndarray of shape (n_partitions,)
        The score of the one partition, or of each.

    Examples
    --------
    >>> import hcsnip
    >>> data = hcsnip.datasets.simulate_cohort(60, 40, separation=2, random_state=0)
    >>> round(hcsnip.surv_measure(data.clinical["subtype"], data.surv_time, data.status), 1)
    -288.0
    """
    checked = check_partitions(parti, "parti")
    outcome = survival_outcome(checked, surv_time, status, method, strata)
    scores = outcome.scores(checked.candidates, n_jobs)
    return float(scores[0]) if checked.is_single else scores
