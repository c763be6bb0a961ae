"""Plain and sparse k-means against known classes, on held-out samples.

The protocol is that of Goudo, Sugimoto, Hiwa and Hiroyasu (2022), doi:10.1101/2022.02.05.479235.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import StratifiedShuffleSplit

from hcsnip.companions.sparse_path import check_bounds, refuse_constant
from hcsnip.kernels.distances import distances
from hcsnip.kernels.kmeans import as_points, centred, cluster_sums, kmeans
from hcsnip.kernels.quality import score_labels
from hcsnip.kernels.sparse_weights import weighted_columns
from hcsnip.method.sparse import gap_statistic, kmeans_bounds, kmeans_path, nearest_centre
from hcsnip.support.checks import (
    check_choice,
    check_count,
    check_groups,
    check_number,
    check_profiles,
    check_seed,
)
from hcsnip.support.errors import InputError, some
from hcsnip.support.limits import check_sample_count
from hcsnip.support.parallel import counted, parallel_map
from hcsnip.support.types import Floats, Ints, Seed

_STARTS, _COPIES, _TOP = 20, 25, 5


@dataclass(frozen=True, repr=False, eq=False)
class SparseEvaluation:
    """Plain and sparse k-means compared, as `evaluate_sparse_kmeans` returns them.

    Attributes
    ----------
    summary : pandas.DataFrame
        Each measure's mean over the splits, for "k-means" and "sparse".
    splits : pandas.DataFrame
        The measures, by method and split.
    ranking : pandas.DataFrame
        The features, with those most often among the five heaviest first.
    majority_share : float
        The accuracy of naming the largest class every time.
    positive : hashable or None
        The class to which sensitivity refers; None if there are more than two.
    """

    summary: pd.DataFrame
    splits: pd.DataFrame
    ranking: pd.DataFrame
    majority_share: float
    positive: Any

    def __repr__(self) -> str:
        positive = "" if self.positive is None else f" Sensitivity is for {some([self.positive])}."
        return (
            f"{self.summary.to_string(float_format='{:.3f}'.format)}\n"
            f"Always naming the largest class scores {self.majority_share:.3f}.{positive}"
        )


class _Protocol(NamedTuple):
    values: Floats
    classes: Ints
    k: int
    bounds: Floats
    by_accuracy: bool
    positive: int | None


def evaluate_sparse_kmeans(
    X: ArrayLike,
    classes: ArrayLike,
    n_clusters: int | None = None,
    s: ArrayLike | None = None,
    *,
    choose: str = "gap",
    positive: Hashable = None,
    n_splits: int = 10,
    test_size: float = 0.2,
    random_state: Seed = None,
    n_jobs: int | None = -1,
) -> SparseEvaluation:
    """Compare how well plain and sparse k-means recover known classes in held-out samples.

    In each split the training part is clustered, each cluster is named after its commonest class,
    and the held-out samples go to the nearest cluster.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Profiles without gaps.
    classes : array-like of shape (n_samples,)
        Each sample's known class.
    n_clusters : int, optional
        How many clusters to find; by default, as many as there are classes.
    s : float or sequence of float, optional
        The bound or bounds to choose from in each training part, as in `SparseKMeans`.
    choose : {"gap", "accuracy"}, default="gap"
        How `s` is chosen. "gap" uses the one-sd rule and no classes. "accuracy" takes the first `s`
        with the best training accuracy along sparcl's path, and so sees the classes.
    positive : hashable, optional
        Of two classes, the one to which sensitivity refers; by default the later in order.
    n_splits : int, default=10
        How many times the samples are split, each time keeping the classes' shares.
    test_size : float, default=0.2
        The share of samples that is held out.
    random_state : int, numpy.random.Generator, optional
        Seeds the random draws. The same seed gives the same result on any number of cores.
    n_jobs : int or None, default=-1
        How many cores to use; -1 means all of them.

    Returns
    -------
    SparseEvaluation
        Accuracies and silhouettes of both methods, and a ranking of the features.

    Examples
    --------
    >>> import hcsnip
    >>> data = hcsnip.datasets.simulate_cohort(60, 40, separation=2, random_state=0)
    >>> classes = data.clinical["subtype"]
    >>> result = hcsnip.evaluate_sparse_kmeans(data.X, classes, s=2.5, n_splits=2, random_state=0)
    >>> result.summary.columns.tolist()
    ['k-means', 'sparse']
    """
    by_accuracy = check_choice(choose, "choose", ("gap", "accuracy")) == "accuracy"
    n_splits = check_count(n_splits, "n_splits", 1, 10_000)
    profiles = check_profiles(X, allow_missing=False)
    n, p = profiles.values.shape
    check_sample_count(n)
    refuse_constant(profiles)
    codes, levels = check_groups(classes, "classes", n, profiles.samples)
    n_test = int(np.ceil(n * check_number(test_size, "test_size", 0.01, 0.9)))
    _check_classes(codes, levels, n_test)
    k = check_count(len(levels) if n_clusters is None else n_clusters, "n_clusters", 2, n - n_test)
    if positive is not None and (len(levels) != 2 or positive not in levels):
        raise InputError(
            f"positive must be one of two classes; got {positive!r} of {some(levels)}."
        )
    target = None if len(levels) > 2 else 1 if positive is None else levels.get_loc(positive)
    bounds = kmeans_bounds(p) if s is None else np.unique(check_bounds(s))

    rng = np.random.default_rng(check_seed(random_state))
    splitter = StratifiedShuffleSplit(n_splits, test_size=n_test, random_state=check_seed(rng))
    tasks = zip(splitter.split(codes, codes), rng.spawn(n_splits), strict=True)
    protocol = _Protocol(profiles.values, codes, k, bounds, by_accuracy, target)
    rows, weights = {}, np.empty((n_splits, p))
    results = parallel_map(partial(_one_split, protocol), tasks, n_jobs)
    for split, result in enumerate(counted(results, n_splits, "splits")):
        rows["k-means", split + 1], rows["sparse", split + 1], weights[split] = result
    splits = pd.DataFrame(rows).T.rename_axis(["method", "split"]).sort_index()
    return SparseEvaluation(
        summary=splits.groupby("method").mean().T.rename_axis(columns=None),
        splits=splits,
        ranking=_ranking(weights, profiles.features),
        majority_share=float(np.bincount(codes).max() / n),
        positive=None if target is None else levels[target],
    )


def _check_classes(codes: Ints, levels: pd.Index, n_test: int) -> None:
    if len(levels) < 2:
        raise InputError(f"The evaluation needs at least two classes; got only {some(levels)}.")
    n, counts = len(codes), np.bincount(codes)
    too_small = counts * min(n_test, n - n_test) < n
    if too_small.any():
        raise InputError(
            f"Holding out {n_test} of {n} samples cannot put every class on both sides: "
            f"{some(levels[too_small])} have only {some(counts[too_small])}."
        )


def _one_split(
    protocol: _Protocol, task: tuple[tuple[Ints, Ints], np.random.Generator]
) -> tuple[dict[str, float], dict[str, float], Floats]:
    (train, test), rng = task
    original, known, k = protocol.values[train], protocol.classes[train], protocol.k
    values = centred(original)
    start = kmeans(as_points(values), k, _STARTS, rng)
    path = partial(kmeans_path, k=k, bounds=protocol.bounds, restart=not protocol.by_accuracy)
    fits, unweighted = path(values, rng, start=start), distances(values, metric="euclidean")

    def majority(labels: Ints) -> Ints:
        return np.array([np.bincount(known[labels == c]).argmax() for c in range(k)])

    def accuracy(labels: Ints) -> float:
        return float(np.mean(majority(labels)[labels] == known))

    def measures(labels: Ints, weights: Floats) -> dict[str, float]:
        sums, sizes = cluster_sums(values, labels, k)
        centres = sums / sizes[:, None] + original.mean(axis=0)
        called = majority(labels)[nearest_centre(protocol.values[test], centres, weights)]
        truth = protocol.classes[test]
        found = {"train_accuracy": accuracy(labels), "test_accuracy": np.mean(called == truth)}
        if protocol.positive is not None:
            is_positive = truth == protocol.positive
            found["sensitivity"] = np.mean((called == truth)[is_positive])
            found["specificity"] = np.mean((called == truth)[~is_positive])
        spaces = {
            "all": np.ones(len(weights)),
            "selected": 1.0 * (weights > 0),
            "weighted": weights,
        }
        for name, scale in spaces.items():
            dis = unweighted
            if (scale != 1).any():
                dis = distances(weighted_columns(values, scale), metric="euclidean")
            found[f"silhouette_{name}"] = score_labels(labels, dis, "avg.silwidth")[0]
        return {**found, "n_features": float(np.count_nonzero(weights))}

    if protocol.by_accuracy or len(fits) == 1:
        fit = max(fits, key=lambda fit: accuracy(fit.labels))
    else:
        fit = fits[gap_statistic(values, fits, path, _COPIES, rng).choice()]
    plain = measures(start, np.ones(values.shape[1]))
    return plain, {**measures(fit.labels, fit.weights), "s": fit.s}, fit.weights


def _ranking(weights: Floats, features: pd.Index | None) -> pd.DataFrame:
    rank = pd.DataFrame(weights).rank(axis=1, method="min", ascending=False).to_numpy()
    columns = {
        "in_top_five": ((rank <= _TOP) & (weights > 0)).sum(axis=0),
        "selected": (weights > 0).sum(axis=0),
        "mean_weight": weights.mean(axis=0),
    }
    table = pd.DataFrame(columns, features).rename_axis("feature")
    return table.sort_values(["in_top_five", "mean_weight"], ascending=False)
