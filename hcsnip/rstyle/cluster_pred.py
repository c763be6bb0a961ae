"""`cluster_pred`: assign new samples to the clusters of a partition."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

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
    """The new samples' `labels`. With their follow-up: the Kaplan-Meier table `St`, and the
    log-rank `pvalue`, which needs no correction because their outcomes chose nothing."""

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
    X: Any,
    partition: Any,
    surv_time: Any = None,
    status: Any = None,
    te_index: Any = None,
    minclus: int = 4,
    te_surv_time: Any = None,
    te_status: Any = None,
    method: str = "conc",
    maxmiss: float = 30,
    plot_it: bool = False,
    *,
    r_compat: bool = False,
    n_jobs: int | None = -1,
) -> ClusterPrediction:
    """Assign the columns `te_index` of `X` to the clusters that `partition` gives the others.

    Parameters
    ----------
    X : features × samples, compared by correlation, or a square matrix of distances.
    surv_time, status : follow-up of the training samples only; "conc" needs it.
    minclus : the smallest predicted cluster, and the number of neighbours for "conc". Smaller
        clusters are pruned, so one sample's label can depend on the other new samples.
    te_surv_time, te_status : follow-up of the new samples, for the table, test and figure.
    method : "conc", "ward", "average" or "centroid".
    r_compat : reproduce R's neighbours and weights in "conc", which are faulty.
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
