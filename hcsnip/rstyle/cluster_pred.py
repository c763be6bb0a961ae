"""`cluster_pred`: assign new samples to the clusters of a partition."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hcsnip import plots
from hcsnip.kernels.logrank import logrank_pvalue
from hcsnip.method.assignment import ASSIGNMENTS, affinities, pruned
from hcsnip.method.kaplan_meier import kaplan_meier_table
from hcsnip.rstyle.inputs import check_columns, completed, sample_distances, subset
from hcsnip.support.checks import Profiles, check_choice, check_count, check_groups, check_profiles
from hcsnip.support.errors import InputError
from hcsnip.support.layout import submatrix
from hcsnip.support.outcome import check_survival
from hcsnip.support.tree_checks import check_distances
from hcsnip.support.types import Floats, Ints


@dataclass(frozen=True, eq=False, repr=False)
class ClusterPrediction:
    """The clusters of new samples, as `cluster_pred` returns them.

    Attributes
    ----------
    labels : ndarray of shape (n_new,)
        Each new sample's cluster, in the order of `te_index`.
    St : pandas.DataFrame or None
        The Kaplan-Meier table by cluster, if the new samples' follow-up was given.
    pvalue : float or None
        The log-rank test of the new samples. It needs no correction, because their outcomes chose
        nothing.
    figure : matplotlib.figure.Figure or None
        The survival curves, with `plot_it`.
    """

    labels: Any
    St: pd.DataFrame | None = None
    pvalue: float | None = None
    figure: Any = None

    def __repr__(self) -> str:
        counts = pd.Series(self.labels).value_counts().sort_index()
        sizes = ", ".join(f"{count} in cluster {label}" for label, count in counts.items())
        test = "" if self.pvalue is None else f"\nlog-rank p = {self.pvalue:.3g}"
        return f"cluster_pred: {len(self.labels):,} new samples, {sizes}{test}"


def cluster_pred(
    X: ArrayLike,
    partition: ArrayLike,
    surv_time: ArrayLike | None = None,
    status: ArrayLike | None = None,
    te_index: ArrayLike | None = None,
    minclus: int = 4,
    te_surv_time: ArrayLike | None = None,
    te_status: ArrayLike | None = None,
    method: str = "conc",
    maxmiss: float = 30,
    plot_it: bool = False,
    *,
    r_compat: bool = False,
    n_jobs: int | None = -1,
) -> ClusterPrediction:
    """Assign new samples to the clusters of the training samples.

    Parameters
    ----------
    X : array-like of shape (n_features, n_samples)
        The profiles of the training and the new samples together, which are compared by
        correlation. Or a square matrix of distances.
    partition : array-like of shape (n_training,)
        The cluster of each column of `X` that is not in `te_index`.
    surv_time : array-like of shape (n_training,), optional
        The training samples' times to the event or to the last contact. Only "conc" needs them.
    status : array-like of shape (n_training,), optional
        1 for each training sample whose event was seen, and 0 for the others.
    te_index : array-like, optional
        The columns of `X` that are new samples: positions from 0, names or a mask.
    minclus : int, default=4
        The smallest predicted cluster, and the number of neighbours for "conc". Smaller clusters
        are pruned, so one sample's label can depend on the other new samples.
    te_surv_time : array-like of shape (n_new,), optional
        The new samples' times to the event or to the last contact.
    te_status : array-like of shape (n_new,), optional
        1 for each new sample whose event was seen, and 0 for the others.
    method : {"conc", "ward", "average", "centroid"}, default="conc"
        Picks the cluster whose survival is most like that of the sample's neighbours, whose own
        tree rises least, whose members are nearest on average, or whose mean is nearest.
    maxmiss : float, default=30
        Features that are missing in more than this percentage of samples are dropped. Other gaps
        are filled from the 10 most similar features.
    plot_it : bool, default=False
        Whether to draw the new samples' survival curves.
    r_compat : bool, default=False
        Whether to reproduce R's neighbours and weights in "conc", which are faulty.
    n_jobs : int or None, default=-1
        How many cores to use; -1 means all of them.

    Returns
    -------
    ClusterPrediction
        The new samples' `labels`; with their follow-up, also a table, a test and a figure.

    Examples
    --------
    >>> import hcsnip
    >>> data = hcsnip.datasets.simulate_cohort(60, 40, separation=2, random_state=0)
    >>> known = data.clinical["subtype"][:40]
    >>> result = hcsnip.cluster_pred(data.expr, known, te_index=range(40, 60), method="centroid")
    >>> result.labels[:5].tolist()
    [1, 3, 3, 3, 2]
    """
    check_choice(method, "method", ASSIGNMENTS)
    minclus = check_count(minclus, "minclus")
    data = check_profiles(X, samples_in_columns=True)
    n, names = len(data.values), data.samples
    new = check_columns(te_index, "te_index", n, names)
    train = np.setdiff1d(np.arange(n), new)
    if n != data.values.shape[1] == len(new) + np.size(partition):
        raise InputError("X must be features × samples, but its rows match the samples: pass X.T.")
    train_names, new_names = (None, None) if names is None else (names[train], names[new])
    codes, levels = check_groups(
        partition, "partition (of the training samples)", len(train), train_names
    )
    outcome = follow_up = None
    if method == "conc":
        outcome = check_survival(surv_time, status, len(train), train_names)
    if plot_it or te_surv_time is not None or te_status is not None:
        follow_up = check_survival(
            te_surv_time,
            te_status,
            len(new),
            new_names,
            names=("te_surv_time", "te_status"),
            allow_no_events=True,
        )

    is_distances = _holds_distances(data.values)
    if is_distances:
        dis = check_distances(X, "X, taken as distances,")[0]
        to_training, among = submatrix(dis, new, train), submatrix(dis, train, train)
    else:
        to_training, among = _correlate(data, train, new, maxmiss)
    scores = affinities(
        to_training,
        among,
        codes,
        method,
        outcome,
        minclus,
        r_weights=r_compat,
        r_neighbours=r_compat and not is_distances,
        n_jobs=n_jobs,
    )
    assigned = pruned(scores, minclus)
    if assigned is None:
        warnings.warn(
            f"Predicted clusters under minclus = {minclus} could not be pruned, so they stay.",
            stacklevel=2,
        )
        assigned = scores.argmax(axis=1)
    labels = levels.to_numpy()[assigned]
    if follow_up is None:
        return ClusterPrediction(labels)

    pvalue = logrank_pvalue(*follow_up, assigned)
    title = f"New samples: log-rank p = {pvalue:.3g}"
    figure = None
    if plot_it:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
        figure = plots.kaplan_meier(*follow_up, labels, title=title, ax=ax)
    return ClusterPrediction(labels, kaplan_meier_table(*follow_up, labels), pvalue, figure)


def _holds_distances(values: Floats) -> bool:
    """Square, with a zero diagonal. Sparse data can look so too, but not without other zeros."""
    if values.shape[0] != values.shape[1]:
        return False
    rounding = 1e-6 * np.nanmax(np.abs(values))
    zero_diagonal = (np.abs(np.diag(values)) <= rounding).all()
    return zero_diagonal and (
        np.allclose(values, values.T, 0, rounding) or (values == 0).sum() <= len(values)
    )


def _correlate(data: Profiles, train: Ints, new: Ints, maxmiss: float) -> tuple[Floats, Floats]:
    training, batch = completed(subset(data, train), maxmiss, subset(data, new))
    return sample_distances(batch, "cor", training), sample_distances(training, "cor")
