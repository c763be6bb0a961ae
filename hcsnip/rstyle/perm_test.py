"""`perm_test`: select the best partition and correct its p-value for that selection."""

from copy import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from hcsnip.kernels.quality import Quality, check_quality, quality_scores
from hcsnip.method.permutation import add_one_pvalue, null_distribution
from hcsnip.method.selection import CRITERIA, NominalOutcome, Outcome, Selector
from hcsnip.rstyle.inputs import refuse_transposed
from hcsnip.rstyle.measures import survival_outcome
from hcsnip.rstyle.partitions import CheckedPartitions, check_partitions
from hcsnip.support.checks import (
    as_floats,
    check_choice,
    check_count,
    check_groups,
    check_seed,
    row_names,
)
from hcsnip.support.errors import InputError, some
from hcsnip.support.limits import MAX_PERMUTATIONS
from hcsnip.support.types import Floats, Ints, Seed

if TYPE_CHECKING:
    from hcsnip.rstyle.snip import Snips


@dataclass(frozen=True, eq=False, repr=False)
class PermTest:
    """The selected partition and its test, as `perm_test` returns them.

    Attributes
    ----------
    pvalue : float
        The p-value corrected for the selection. This is the one to report.
    best : ndarray of shape (n_samples,)
        The winning partition's labels, from 1.
    best_index : int
        The winner's row among the candidates.
    obs_p : float
        The winner's naive p-value, which ignores that the outcome chose it.
    perm_p : ndarray of shape (nperm,)
        The naive p-value of each permutation's winner.
    seed : int or None
        Repeats the run as `random_state`; None if the permutations were given.
    """

    pvalue: float
    best: Ints
    best_index: int
    obs_p: float
    perm_p: Floats
    seed: int | None

    def __repr__(self) -> str:
        sizes = np.bincount(self.best)[1:]
        return (
            f"perm_test: {len(sizes)} clusters, of sizes {some(sizes, 12)}\n"
            f"corrected p = {self.pvalue:.3g} ({len(self.perm_p):,} permutations)\n"
            f"naive p = {self.obs_p:.3g} (ignores the selection; do not report it alone)"
        )


def perm_test(
    partitions: "ArrayLike | Snips",
    surv_time: ArrayLike | None = None,
    status: ArrayLike | None = None,
    score1: ArrayLike | None = None,
    score2: ArrayLike | None = None,
    method: str = "BIC",
    nperm: int = 1000,
    *,
    quality: Quality | None = None,
    outcome: ArrayLike | None = None,
    strata: ArrayLike | None = None,
    permutations: ArrayLike | None = None,
    random_state: Seed = None,
    n_jobs: int | None = -1,
    progress: bool | None = None,
) -> PermTest:
    """Select the best partition, and test it with a p-value that allows for the selection.

    The winner has the smallest sum of two ranks: for its fit to the data, and for its fit to the
    outcome. The whole selection is then repeated on shuffled outcomes.

    Parameters
    ----------
    partitions : Snips, Partitions or array-like
        The result of `HCsnipper`, its `admissible`, or a matrix with a partition in each row.
    surv_time : array-like of shape (n_samples,), optional
        Each sample's time to the event, or to the last contact if there was no event.
    status : array-like of shape (n_samples,), optional
        1 or True if the event was seen, and 0 or False if the sample was censored.
    score1 : array-like of shape (n_partitions,), optional
        Each candidate's survival score, from `surv_measure`. It may be left out, and may change
        places with `score2`.
    score2 : array-like of shape (n_partitions,), optional
        Each candidate's quality, higher being better. It may be left out for candidates from
        `HCsnipper`.
    method : {"BIC", "AIC"}, default="BIC"
        The criterion that rewards fit to the outcome and penalises the number of clusters.
    nperm : int, default=1000
        The number of permutations. The p-value cannot fall below 1 / (nperm + 1).
    quality : str or callable, optional
        An index of `measure`, in place of a quality score; "g2" if neither is given.
    outcome : array-like of shape (n_samples,), optional
        Classes, such as response to therapy, in place of `surv_time` and `status`.
    strata : array-like of shape (n_samples,), optional
        Groups, such as hospitals, within which outcomes are compared and shuffled.
    permutations : array-like of shape (nperm, n_samples), optional
        Your own shuffles of 0 to n_samples − 1, in place of random ones.
    random_state : int, numpy.random.Generator, optional
        Seeds the random draws. The same seed gives the same result on any number of cores.
    n_jobs : int or None, default=-1
        How many cores to use; -1 means all of them.
    progress : bool, optional
        Whether to show progress. By default it shows on a terminal or in a notebook.

    Returns
    -------
    PermTest
        The winning labels (`best`) and the corrected `pvalue`.

    Examples
    --------
    >>> import hcsnip
    >>> data = hcsnip.datasets.simulate_cohort(60, 40, separation=2, random_state=0)
    >>> snips = hcsnip.HCsnipper(data.expr, minclus=8)
    >>> result = hcsnip.perm_test(snips, data.surv_time, data.status, nperm=99, random_state=0)
    >>> result.pvalue, int(result.best.max())
    (0.01, 2)
    """
    checked = check_partitions(partitions, "partitions")
    n = checked.candidates.n_samples
    scored: Outcome
    if outcome is None:
        scored = survival_outcome(checked, surv_time, status, method, strata)
    elif surv_time is not None or status is not None:
        raise InputError("Give either surv_time and status, or a nominal outcome, but not both.")
    else:
        scored = _nominal_outcome(checked, outcome, method, strata)
    draws = (
        check_count(nperm, "nperm", most=MAX_PERMUTATIONS)
        if permutations is None
        else _check_permutations(permutations, n, scored.strata)
    )
    seed = check_seed(random_state)

    given = _given_quality(checked, scored, score1, score2, n_jobs)
    if given is not None and quality is not None:
        raise InputError("Give either a quality score or the name of an index, but not both.")
    scores = _index_scores(checked, quality, n_jobs) if given is None else given
    selector = Selector(checked.candidates, scores, scored)
    row, labels = selector.best()
    observed = selector.evidence(selector.identity)[0]
    null = null_distribution(
        selector.evidence,
        n,
        draws,
        batch=selector.batch,
        seed=seed,
        strata=scored.strata,
        n_jobs=n_jobs,
        progress=progress,
    )
    pvalue, kept_seed = add_one_pvalue(observed, null), seed if permutations is None else None
    return PermTest(pvalue, labels + 1, row, float(np.exp(-observed)), np.exp(-null), kept_seed)


def _nominal_outcome(checked: CheckedPartitions, outcome: Any, method: str, strata: Any) -> Outcome:
    n = checked.candidates.n_samples
    samples = row_names(outcome) if checked.samples is None else checked.samples
    refuse_transposed(outcome, "outcome", checked.profiles)
    codes, levels = check_groups(outcome, "outcome", n, samples)
    if not 1 < len(levels) < n:
        raise InputError(f"outcome needs two or more classes that repeat; it has {some(levels)}.")
    groups = None if strata is None else check_groups(strata, "strata", n, samples)[0]
    return NominalOutcome(codes, groups, check_choice(method, "method", CRITERIA))


def _check_permutations(permutations: Any, n: int, strata: Ints | None) -> Ints:
    rows = np.atleast_2d(as_floats(permutations, "permutations"))
    if rows.ndim != 2 or rows.shape[1] != n or len(rows) == 0:
        raise InputError(f"permutations must be nperm × {n}; got shape {rows.shape}.")
    wrong = (np.sort(rows, axis=1) != np.arange(n)).any(axis=1)
    if wrong.any():
        raise InputError(f"Row {wrong.argmax()} of permutations is no shuffle of 0…{n - 1}.")
    drawn = rows.astype(np.int64, order="C")
    if strata is not None and (crossing := (strata[drawn] != strata).any(axis=1)).any():
        raise InputError(f"Row {crossing.argmax()} of permutations mixes the strata.")
    return drawn


def _given_quality(
    checked: CheckedPartitions, outcome: Outcome, score1: Any, score2: Any, n_jobs: int | None
) -> Floats | None:
    """Whichever given score is not the outcome's, which every permutation must recompute."""
    total, given = checked.candidates.n_candidates, []
    for name, score in (("score1", score1), ("score2", score2)):
        if score is not None:
            given.append(np.atleast_1d(as_floats(score, name)))
            if given[-1].shape != (total,):
                raise InputError(f"{name} has shape {given[-1].shape} for {total:,} candidates.")
    if not given:
        return None
    own = outcome.scores(checked.candidates, n_jobs)
    others = [score for score in given if not _agree(score, own)]
    if score1 is not None and len(others) == len(given):
        raise InputError(
            f"Neither score1 nor score2 is the {outcome.criterion} of these partitions for this "
            f"outcome: it begins {some(own[:3].round(3))}, and score1 "
            f"{some(given[0][:3].round(3))}. Check `method` and `strata`, or pass the quality "
            "score alone, as score2."
        )
    if len(given) == 2 and not others:
        raise InputError("score1 and score2 are both the survival score; one must be the quality.")
    if not others:
        return None
    rival = copy(outcome)
    rival.criterion = "AIC" if outcome.criterion == "BIC" else "BIC"
    if _agree(others[0], rival.scores(checked.candidates, n_jobs)):
        raise InputError(
            f"The score given as the quality is this outcome's {rival.criterion}, which would "
            f"invalidate the test. To select by it, pass method={rival.criterion!r}."
        )
    return others[0]


def _agree(given: Floats, computed: Floats) -> bool:
    defined = computed > -np.inf
    return bool(defined.any()) and np.allclose(given[defined], computed[defined], 0, 1e-4)


def _index_scores(
    checked: CheckedPartitions, quality: Quality | None, n_jobs: int | None
) -> Floats:
    index, source = check_quality("g2" if quality is None else quality, "quality"), checked.source
    if checked.candidates.n_candidates == 1:
        return np.zeros(1)
    if source is None or source.dis is None or (index == "igp" and source.profiles is None):
        raise InputError(
            "These partitions carry no data to judge their quality by. Pass score2 = "
            "measure(partitions, dis, oriented=True), or the result of HCsnipper(X)."
        )
    values = source.profiles.values if source.profiles else None
    return quality_scores(checked.candidates, source.dis, index, values, n_jobs=n_jobs)
