"""`perm_test`: select the best partition and correct its p-value for that selection."""

from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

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


@dataclass(frozen=True, eq=False, repr=False)
class PermTest:
    """`pvalue` is corrected for selection; `obs_p` and `perm_p` are naive p-values.

    `best` holds the winner's labels from 1, and `best_index` is its row among the candidates.
    `seed` repeats the run; it is None if the permutations were given.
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
    partitions: Any,
    surv_time: Any = None,
    status: Any = None,
    score1: Any = None,
    score2: Any = None,
    method: str = "BIC",
    nperm: int = 1000,
    *,
    quality: Quality | None = None,
    outcome: Any = None,
    strata: Any = None,
    permutations: Any = None,
    random_state: Seed = None,
    n_jobs: int | None = -1,
    progress: bool | None = None,
) -> PermTest:
    """Pick the candidate with the best rank sum, and repeat that choice on shuffled outcomes.

    Parameters
    ----------
    partitions : the result of `HCsnipper`, its `admissible`, or any matrix of labels.
    score1, score2 : the survival and the quality score of each candidate, higher being better,
        in either order. Both are optional with candidates from `HCsnipper`.
    method : "BIC" or "AIC".
    quality : an index of `measure`, in place of a quality score; "g2" if neither is given.
    outcome : classes, such as response to therapy, in place of `surv_time` and `status`.
    strata : groups within which outcomes are compared and shuffled.
    permutations : an nperm × samples array of indices, in place of random draws.
    progress : whether to show a bar; by default, on a terminal or in a notebook.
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
