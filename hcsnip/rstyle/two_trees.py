"""`TwoHC_assign`: choose between two treatments for new patients."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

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
    """The treatment chosen for each new patient, as `TwoHC_assign` returns it.

    Attributes
    ----------
    assign : ndarray of shape (n_new, 3)
        Each patient's arm (1, 2, or 0 for no preference), cluster in arm 1, and cluster in arm 2.
    betas : ndarray of shape (n_new,)
        Each patient's log hazard ratio of arm 1 to arm 2.
    hc1 : ndarray
        Arm 1's tree, as a SciPy linkage matrix.
    hc2 : ndarray
        Arm 2's tree.
    best_hc1 : ndarray
        The clusters of arm 1's patients, from 1, in the order of `index1`.
    best_hc2 : ndarray
        The same for arm 2.
    samples : pandas.Index or None
        The training patients' names, if they had any.
    arms : tuple
        The two fitted arms, kept for `TwoHC_perm`.
    trees : TwoTrees
        The distances and settings, kept for `TwoHC_perm`.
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
    X: ArrayLike,
    index1: ArrayLike,
    index2: ArrayLike,
    new_X: ArrayLike,
    dis_method: str = "cor",
    link_method: str = "ward",
    minclus: int = 4,
    maxmiss: float = 30,
    surv_time: ArrayLike | None = None,
    status: ArrayLike | None = None,
    method1: str = "BIC",
    method2: Quality = "g2",
    *,
    assign_method: str | None = None,
    r_compat: bool = False,
) -> TwoHC:
    """Choose between two treatments for new patients.

    Each arm's patients get a snipped tree of their own. A new patient is given the arm in which the
    most similar cluster survived better. The arms are assumed to be randomised.

    Parameters
    ----------
    X : array-like of shape (n_features, n_samples)
        The profiles of the patients of both arms.
    index1 : array-like
        The columns of `X` in arm 1: positions from 0, names or a mask.
    index2 : array-like
        The columns in arm 2. The two arms must hold every column once.
    new_X : array-like of shape (n_features, n_new)
        The new patients' profiles. Named features are matched by name.
    dis_method : str, default="cor"
        How distance is measured: "cor" (1 − Pearson's correlation), "spearman", or a distance under
        R's or SciPy's name, such as "euclidean".
    link_method : str, default="ward"
        How the tree joins clusters: "ward" (R's ward.D), "ward.D2", "single", "complete",
        "average", "mcquitty", "centroid" or "median".
    minclus : int, default=4
        The fewest samples that a cluster may have.
    maxmiss : float, default=30
        Features that are missing in more than this percentage of samples are dropped. Other gaps
        are filled from the 10 most similar features.
    surv_time : array-like of shape (n_samples,), optional
        Each sample's time to the event, or to the last contact if there was no event.
    status : array-like of shape (n_samples,), optional
        1 or True if the event was seen, and 0 or False if the sample was censored.
    method1 : {"BIC", "AIC"}, default="BIC"
        The criterion that rewards fit to the outcome and penalises the number of clusters.
    method2 : str or callable, default="g2"
        The quality index, as in `measure`.
    assign_method : str, optional
        How the most similar cluster is found, as in `cluster_pred`: "centroid" by default, or
        "conc" with `r_compat`.
    r_compat : bool, default=False
        Whether to reproduce R, whose "conc" looks at the outcomes that it then compares.

    Returns
    -------
    TwoHC
        Each new patient's arm and clusters (`assign`), and log hazard ratio (`betas`).

    Examples
    --------
    >>> import hcsnip
    >>> data = hcsnip.datasets.simulate_cohort(65, 40, separation=2, random_state=0)
    >>> known, new = data.expr.iloc[:, :60], data.expr.iloc[:, 60:]
    >>> outcome = {"surv_time": data.surv_time[:60], "status": data.status[:60]}
    >>> choice = hcsnip.TwoHC_assign(known, range(30), range(30, 60), new, **outcome)
    >>> choice.assign.shape
    (5, 3)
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
