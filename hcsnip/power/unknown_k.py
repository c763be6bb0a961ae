"""Choosing the number of clusters, and how large an effect that choice needs."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.metrics import davies_bouldin_score

from hcsnip import plots
from hcsnip.kernels.distances import distances
from hcsnip.kernels.kmeans import as_points, centred, cluster_sums
from hcsnip.kernels.quality import score_labels
from hcsnip.method.sparse import Gap
from hcsnip.power.design import Design
from hcsnip.power.simulation import (
    METHODS,
    MOST_REPEATS,
    Clusterer,
    check_design,
    check_grid,
    cohorts,
    repeated,
)
from hcsnip.support.checks import check_choice, check_count, check_profiles, check_seed
from hcsnip.support.errors import InputError
from hcsnip.support.limits import check_sample_count
from hcsnip.support.parallel import counted, interruptible, parallel_map
from hcsnip.support.types import Floats, Ints, Seed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CRITERIA = ("gap", "silhouette", "calinski_harabasz", "davies_bouldin")
_EFFECTS = (0.5, 1, 1.5, 2, 2.5, 3, 4, 5)


@dataclass(frozen=True, repr=False, eq=False)
class ClusterCount:
    """The number of clusters in a data set, as `choose_k` returns it.

    Attributes
    ----------
    k : int
        The number chosen by the criterion that was asked for.
    labels : ndarray of shape (n_samples,)
        The samples' clusters at that number, from 1.
    choices : dict
        The number chosen by each of the four criteria.
    table : pandas.DataFrame
        The criteria's scores, and "gap_sd", by number of clusters.
    """

    k: int
    labels: Ints
    choices: dict[str, int]
    table: pd.DataFrame

    def __repr__(self) -> str:
        choices = ", ".join(f"{name} {k}" for name, k in self.choices.items())
        return f"k = {self.k} (by criterion: {choices})"


@dataclass(frozen=True, repr=False, eq=False)
class CountCurve:
    """How often the number of subtypes is found, as `count_curve` returns it.

    Attributes
    ----------
    mean : pandas.DataFrame
        The mean number chosen, by effect and criterion.
    correct : pandas.DataFrame
        The share of cohorts in which the choice was right.
    true_k : int
        The design's number of subtypes.
    """

    mean: pd.DataFrame
    correct: pd.DataFrame
    true_k: int

    def __repr__(self) -> str:
        return f"Mean number of clusters chosen, of {self.true_k}:\n{self.mean.round(2)}"

    def plot(self) -> "Figure":
        """Draw the mean number that each criterion chooses, against the effect.

        Returns
        -------
        matplotlib.figure.Figure
            The figure; save it with its `savefig` method.

        Examples
        --------
        >>> from hcsnip import power
        >>> design = power.Design(30, 40, n_clusters=2, n_markers=10)
        >>> curve = power.count_curve(design, [4.0], max_k=3, n_repeats=2, random_state=0)
        >>> figure = curve.plot()
        """
        return plots.cluster_counts(self.mean, self.true_k)


def choose_k(
    X: ArrayLike,
    criterion: str = "gap",
    method: str = "kmeans",
    *,
    max_k: int = 6,
    n_references: int = 20,
    n_starts: int = 8,
    random_state: Seed = None,
    n_jobs: int | None = -1,
) -> ClusterCount:
    """Choose the number of clusters in a data set.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Profiles without gaps.
    criterion : {"gap", "silhouette", "calinski_harabasz", "davies_bouldin"}, default="gap"
        What decides. Only the gap statistic can answer that there is just one cluster.
    method : str, default="kmeans"
        The clustering method: "kmeans", "kmedoids", "ward", "average", "complete" or "single".
    max_k : int, default=6
        The largest number to try.
    n_references : int, default=20
        How many data sets without clusters the gap statistic compares with; at least 20.
    n_starts : int, default=8
        How many times k-means is started; the best run is kept.
    random_state : int, numpy.random.Generator, optional
        Seeds the random draws. The same seed gives the same result on any number of cores.
    n_jobs : int or None, default=-1
        How many cores to use; -1 means all of them.

    Returns
    -------
    ClusterCount
        The number `k`, the samples' `labels`, and what the other criteria would choose.

    Examples
    --------
    >>> from hcsnip import power
    >>> design = power.Design(30, 40, n_clusters=2, n_markers=10)
    >>> X, subtypes = design.simulate(4.0, random_state=0)
    >>> power.choose_k(X, max_k=4, random_state=0).k
    2
    """
    check_choice(criterion, "criterion", CRITERIA)
    values = check_profiles(X, allow_missing=False).values
    check_sample_count(len(values))
    n_distinct = len({hash((row + 0.0).tobytes()) for row in values})
    search = _Search(method, n_starts, max_k, n_references, n_distinct)
    table, labels = search.scores(values, np.random.default_rng(check_seed(random_state)), n_jobs)
    choices = _choices(table)
    return ClusterCount(choices[criterion], labels[choices[criterion] - 1] + 1, choices, table)


def count_curve(
    design: Design,
    effects: ArrayLike | None = None,
    method: str = "kmeans",
    *,
    max_k: int | None = None,
    n_repeats: int = 12,
    n_references: int = 20,
    n_starts: int = 8,
    random_state: Seed = None,
    n_jobs: int | None = -1,
) -> CountCurve:
    """Find how large an effect `choose_k` needs to find the right number of subtypes.

    Parameters
    ----------
    design : Design
        The cohort to simulate.
    effects : sequence of float, optional
        The effects to try, in standard deviations of the noise; by default eight from 0.5 to 5.
    method : str, default="kmeans"
        The clustering method: "kmeans", "kmedoids", "ward", "average", "complete" or "single".
    max_k : int, optional
        The largest number to try; by default 6, or one above the true number if that is more.
    n_repeats : int, default=12
        How many cohorts to simulate for each point of the curve.
    n_references : int, default=20
        How many data sets without clusters the gap statistic compares with; at least 20.
    n_starts : int, default=8
        How many times k-means is started; the best run is kept.
    random_state : int, numpy.random.Generator, optional
        Seeds the random draws. The same seed gives the same result on any number of cores.
    n_jobs : int or None, default=-1
        How many cores to use; -1 means all of them.

    Returns
    -------
    CountCurve
        By effect and criterion, the mean number chosen and the share of right choices.

    Examples
    --------
    >>> from hcsnip import power
    >>> design = power.Design(30, 40, n_clusters=2, n_markers=10)
    >>> curve = power.count_curve(design, [4.0], max_k=3, n_repeats=2, random_state=0)
    >>> curve.correct["silhouette"].tolist()
    [1.0]
    """
    grid = check_grid(_EFFECTS if effects is None else effects, "effects")
    true_k = check_design(design).n_clusters
    max_k = max(6, true_k + 1) if max_k is None else max_k
    search = _Search(method, n_starts, max_k, n_references, design.n_samples)

    def choices(effect: float, rng: np.random.Generator) -> list[int]:
        [points] = cohorts(design, np.array([effect]), rng, needs_features=True)
        return list(_choices(search.scores(points.rows, rng, 1)[0]).values())

    chosen = repeated(choices, grid.tolist(), n_repeats, random_state, n_jobs)
    index = pd.Index(grid, name="effect")
    mean, correct = (
        pd.DataFrame(values.mean(axis=1), index, CRITERIA) for values in (chosen, chosen == true_k)
    )
    return CountCurve(mean, correct, true_k)


class _Search:
    def __init__(
        self, method: str, n_starts: int, max_k: int, n_references: int, n_distinct: int
    ) -> None:
        self._cluster = Clusterer(check_choice(method, "method", METHODS), n_starts)
        self._max_k = check_count(max_k, "max_k", 2)
        self._n_references = check_count(n_references, "n_references", 20, MOST_REPEATS)
        if self._max_k >= n_distinct:
            raise InputError(
                f"max_k is {max_k}, but must be below the {n_distinct} distinct samples."
            )

    def _partitions(self, rows: Floats, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """For k from 1: the labels, and the log of their within-cluster sum of squares."""
        points, total = as_points(rows), np.einsum("ij,ij->", rows, rows)
        labels, within = np.zeros((self._max_k, len(rows)), np.int64), np.full(self._max_k, total)
        for k in range(2, self._max_k + 1):
            labels[k - 1] = self._cluster(points, k, rng)
            sums, sizes = cluster_sums(rows, labels[k - 1], k)
            within[k - 1] -= np.einsum("kj,kj,k->", sums, sums, 1 / np.maximum(sizes, 1))
        return labels, np.log(np.maximum(within, 1e-15 * total))

    def scores(
        self, values: Floats, rng: np.random.Generator, n_jobs: int | None
    ) -> tuple[pd.DataFrame, Ints]:
        rows = _on_principal_axes(centred(values))
        labels, observed = self._partitions(rows, rng)
        box = np.ptp(rows, axis=0)

        def in_box(own: np.random.Generator) -> Floats:
            return self._partitions(centred(box * own.random(rows.shape)), own)[1]

        draws = parallel_map(in_box, rng.spawn(self._n_references), n_jobs)
        uniform = list(counted(draws, self._n_references, "uniform draws"))
        dis = distances(rows, metric="euclidean")
        split: dict[str, Any] = {
            "silhouette": score_labels(labels[1:], dis, "avg.silwidth"),
            "calinski_harabasz": score_labels(labels[1:], dis, "ch"),
            "davies_bouldin": [davies_bouldin_score(rows, found) for found in labels[1:]],
        }
        columns = {
            "gap": np.mean(uniform, axis=0) - observed,
            "gap_sd": np.std(uniform, axis=0, ddof=1) * np.sqrt(1 + 1 / self._n_references),
            **{name: [np.nan, *scores] for name, scores in split.items()},
        }
        return pd.DataFrame(columns, pd.RangeIndex(1, self._max_k + 1, name="k")), labels


@interruptible
def _on_principal_axes(rows: Floats) -> Floats:
    """The samples' coordinates, at unit scale: no criterion depends on it."""
    rows = rows / np.abs(rows).max()
    if len(rows) > rows.shape[1]:
        return rows @ np.linalg.eigh(rows.T @ rows)[1]
    variances, axes = np.linalg.eigh(rows @ rows.T)
    return np.ascontiguousarray(axes * np.sqrt(np.maximum(variances, 0)))


def _choices(table: pd.DataFrame) -> dict[str, int]:
    return {
        "gap": 1 + Gap(table["gap"].to_numpy(), table["gap_sd"].to_numpy()).choice(),
        "silhouette": int(table["silhouette"].idxmax()),
        "calinski_harabasz": int(table["calinski_harabasz"].idxmax()),
        "davies_bouldin": int(table["davies_bouldin"].idxmin()),
    }
