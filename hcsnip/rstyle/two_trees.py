"""`TwoHC_assign`: choose between two treatments for new patients."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hcsnip.kernels.distances import COHORT_SCALED
from hcsnip.kernels.linkage import LINKAGES
from hcsnip.kernels.quality import Quality, check_quality
from hcsnip.method.assignment import ASSIGNMENTS
from hcsnip.method.selection import CRITERIA
from hcsnip.method.subtyping import SnipSettings
from hcsnip.method.two_trees import Arm, TwoTrees, competing_betas, preferred_arms
from hcsnip.rstyle.inputs import check_columns, completed, refuse_transposed, sample_distances
from hcsnip.support.checks import (
    Profiles,
    check_choice,
    check_count,
    check_profiles,
    named,
    row_names,
)
from hcsnip.support.errors import InputError, some
from hcsnip.support.outcome import check_survival
from hcsnip.support.types import Floats, Ints


@dataclass(frozen=True, eq=False, repr=False)
class TwoHC:
    """`assign` is new patients × (arm, cluster in arm 1, cluster in arm 2); arm 0 is no preference.

    `betas` holds each patient's log hazard ratio of arm 1 to arm 2. `hc1` and `hc2` are the arms'
    linkage matrices, and `best_hc1` and `best_hc2` their labels from 1, in index order.
    """

    assign: Ints
    betas: Floats
    hc1: Floats
    hc2: Floats
    best_hc1: Ints
    best_hc2: Ints
    samples: pd.Index | None
    arms: tuple[Arm, Arm]
    trees: TwoTrees

    def __repr__(self) -> str:
        neither, first, second = np.bincount(self.assign[:, 0], minlength=3)
        return (
            f"TwoHC_assign: {self.best_hc1.max()} clusters in arm 1 and {self.best_hc2.max()} in "
            f"arm 2\n{first} patients to arm 1, {second} to arm 2, {neither} with no preference\n"
            "This follows the sign of each hazard ratio, however uncertain, and assumes "
            "randomised arms."
        )


def TwoHC_assign(
    X: Any,
    index1: Any,
    index2: Any,
    new_X: Any,
    dis_method: str = "cor",
    link_method: str = "ward",
    minclus: int = 4,
    maxmiss: float = 30,
    surv_time: Any = None,
    status: Any = None,
    method1: str = "BIC",
    method2: Quality = "g2",
    *,
    assign_method: str | None = None,
    r_compat: bool = False,
) -> TwoHC:
    """Snip a tree per arm; give each new patient the arm whose most similar cluster does better.

    Parameters
    ----------
    X, new_X : features × samples; named features are matched by name.
    index1, index2 : the columns of `X` in each arm; together, every column once.
    surv_time, status : follow-up of all columns of `X`.
    method1, method2 : the survival criterion and the quality index.
    assign_method : a method of `cluster_pred`; "centroid" by default, or "conc" with `r_compat`.
    r_compat : reproduce R, whose "conc" looks at the outcomes that it then compares.
    """
    default_method = "conc" if r_compat else "centroid"
    assignment = check_choice(assign_method or default_method, "assign_method", ASSIGNMENTS)
    settings = SnipSettings(
        check_choice(link_method, "link_method", LINKAGES),
        check_count(minclus, "minclus"),
        check_quality(method2, "method2"),
    )
    criterion = check_choice(method1, "method1", CRITERIA)
    if dis_method in COHORT_SCALED:
        raise InputError(f"With {dis_method!r}, one patient's arm would depend on the others.")
    training = check_profiles(X, samples_in_columns=True)
    refuse_transposed(surv_time, "surv_time", training)
    samples = row_names(surv_time, status) if training.samples is None else training.samples
    outcome = check_survival(surv_time, status, len(training.values), samples)
    indices = _check_arms(index1, index2, training)
    for number, members in enumerate(indices, start=1):
        if not outcome.event[members].any():
            raise InputError(
                f"Arm {number} has no events: its {len(members)} patients are all censored."
            )
    training, new = completed(training, maxmiss, _check_new(new_X, training))

    trees = TwoTrees(
        sample_distances(training, dis_method),
        sample_distances(new, dis_method, training),
        training.values if settings.quality == "igp" else None,
        outcome,
        settings,
        criterion,
        assignment,
        r_compat,
    )
    first, second = map(trees.arm, indices)
    betas = competing_betas(outcome, first, second)[0]
    assign = np.column_stack([preferred_arms(betas), first.nearest + 1, second.nearest + 1])
    labels = (first.labels + 1, second.labels + 1)
    return TwoHC(assign, betas, first.tree, second.tree, *labels, samples, (first, second), trees)


def _check_arms(index1: Any, index2: Any, training: Profiles) -> tuple[Ints, Ints]:
    n, names = len(training.values), training.samples
    first, second = (
        check_columns(index1, "index1", n, names),
        check_columns(index2, "index2", n, names),
    )
    times_listed = np.bincount(np.concatenate([first, second]), minlength=n)
    if (times_listed > 1).any():
        raise InputError(
            f"index1 and index2 overlap in {named(np.flatnonzero(times_listed > 1), names)}."
        )
    if not times_listed.all():
        raise InputError(
            f"index1 and index2 must cover all {n} columns of X, but neither holds "
            f"{named(np.flatnonzero(times_listed == 0), names)}."
        )
    if min(len(first), len(second)) < 2:
        raise InputError(f"Each arm needs 2 or more patients; got {len(first)} and {len(second)}.")
    return first, second


def _check_new(new_X: Any, training: Profiles) -> Profiles:
    if np.ndim(new_X) == 1:
        new_X = new_X.to_frame() if isinstance(new_X, pd.Series) else np.asarray(new_X)[:, None]
    new = check_profiles(new_X, "new_X", samples_in_columns=True)
    wanted, own = training.features, new.features
    if wanted is None or own is None or own.equals(wanted):
        if new.values.shape[1] != training.values.shape[1]:
            raise InputError(
                f"new_X has {new.values.shape[1]} features (rows), but X has "
                f"{training.values.shape[1]}."
            )
        return new
    absent, extra = wanted.difference(own), own.difference(wanted)
    if len(absent) or len(extra):
        raise InputError(
            f"The features of new_X differ from those of X. Only in X: {some(absent) or 'none'}. "
            f"Only in new_X: {some(extra) or 'none'}."
        )
    if own.has_duplicates or wanted.has_duplicates:
        raise InputError("Feature names repeat, so new_X must list them in the same order as X.")
    return Profiles(new.values[:, own.get_indexer(wanted)], new.samples, wanted)
