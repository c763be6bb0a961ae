"""`SparseKMeans`: clusters, and feature weights of which many are exactly zero."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from hcsnip.companions.sparse_path import (
    SparsePath,
    as_path,
    check_bounds,
    check_tuning,
    ranked_weights,
    refuse_constant,
    warn_of_ties,
)
from hcsnip.kernels.kmeans import centred, cluster_sums
from hcsnip.kernels.sparse_weights import weighted_columns
from hcsnip.method.sparse import (
    SparseFit,
    gap_statistic,
    kmeans_bounds,
    kmeans_path,
    nearest_centre,
)
from hcsnip.support.checks import Profiles, check_count, check_groups, check_profiles, check_seed
from hcsnip.support.errors import InputError, some
from hcsnip.support.limits import check_sample_count
from hcsnip.support.types import Floats, Ints, Seed


class SparseKMeans(ClusterMixin, TransformerMixin, BaseEstimator):
    """Cluster samples by k-means while choosing the few features that separate the clusters.

    This is the method of Witten and Tibshirani (2010). Each feature gets a weight, and many weights
    are exactly zero. Features are not rescaled.

    Parameters
    ----------
    n_clusters : int, default=2
        How many clusters to find.
    s : float or sequence of float, optional
        The bound on the sum of the weights, above 1; the smaller it is, the fewer features are
        kept. Of several, the gap statistic chooses. By default it chooses among ten from 1.2 to 0.9
        times the root of the number of features.
    init : array-like of shape (n_samples,), optional
        A partition to start from, in place of plain k-means.
    rule : {"one-sd", "max"}, default="one-sd"
        How tuning chooses: the smallest `s` within one standard deviation of the largest gap
        statistic, or the `s` with the largest.
    n_permutations : int, default=25
        How many copies of the data, with each feature shuffled, tuning compares with.
    n_init : int, default=20
        How many times plain k-means is started.
    max_iter : int, default=6
        The most rounds of clustering and weighting in one fit.
    random_state : int, numpy.random.Generator, optional
        Seeds the random draws. The same seed gives the same result on any number of cores.
    n_jobs : int or None, default=-1
        How many cores to use; -1 means all of them.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each sample's cluster, from 1.
    weights_ : ndarray of shape (n_features,)
        Each feature's weight; their squares sum to 1.
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The clusters' means, in order, on all features.
    s_ : float
        The bound of the chosen fit.
    objective_ : float
        Its weighted sum of squares between the clusters.
    n_iter_ : int
        Its number of rounds.
    converged_ : bool
        Whether its weights settled within `max_iter` rounds.
    path_ : SparsePath
        Every fit that was compared, with the gap statistics.

    Examples
    --------
    >>> import hcsnip
    >>> data = hcsnip.datasets.simulate_cohort(60, 40, separation=2, random_state=0)
    >>> model = hcsnip.SparseKMeans(3, s=2.5, random_state=0).fit(data.X)
    >>> sorted(model.selected().index[:4])
    ['gene02', 'gene03', 'gene04', 'gene07']
    """

    def __init__(
        self,
        n_clusters: int = 2,
        s: ArrayLike | None = None,
        init: ArrayLike | None = None,
        *,
        rule: str = "one-sd",
        n_permutations: int = 25,
        n_init: int = 20,
        max_iter: int = 6,
        random_state: Seed = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_clusters = n_clusters
        self.s = s
        self.init = init
        self.rule = rule
        self.n_permutations = n_permutations
        self.n_init = n_init
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None) -> "SparseKMeans":
        """Find the clusters and the weights.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Profiles without gaps.
        y : None
            Ignored; it is here for scikit-learn's pipelines.

        Returns
        -------
        SparseKMeans
            This estimator, fitted.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(60, 40, separation=2, random_state=0)
        >>> model = hcsnip.SparseKMeans(3, s=2.5, random_state=0).fit(data.X)
        >>> model.labels_.shape
        (60,)
        """
        n_copies = check_tuning(self.rule, self.n_permutations)
        profiles, start, path = self._checked(X)
        values, rng = centred(profiles.values), np.random.default_rng(check_seed(self.random_state))
        bounds = kmeans_bounds(values.shape[1]) if self.s is None else check_bounds(self.s)
        path = partial(path, bounds=np.unique(bounds))
        fits, gap = path(values, rng, start=start), None
        if len(fits) > 1:
            gap = gap_statistic(values, fits, path, n_copies, rng, self.n_jobs)
        fit = fits[0 if gap is None else gap.choice(self.rule)]
        warn_of_ties(fit, profiles.features)

        sums, sizes = cluster_sums(values, fit.labels, int(self.n_clusters))
        self.cluster_centers_ = sums / sizes[:, None] + profiles.values.mean(axis=0)
        self.labels_, self.weights_, self.s_ = fit.labels + 1, fit.weights, fit.s
        self.objective_, self.n_iter_, self.converged_ = fit.objective, fit.n_rounds, fit.converged
        self.path_ = as_path(fits, gap)
        self.n_features_in_, self._features = values.shape[1], profiles.features
        return self

    @property
    def feature_names_in_(self) -> Any:
        if self._features is None:
            raise AttributeError("The features had no names.")
        return self._features.to_numpy(object)

    def path(self, X: ArrayLike, s: ArrayLike, *, restart: bool = True) -> SparsePath:
        """Fit several bounds in turn, without tuning and without changing the estimator.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Profiles without gaps.
        s : sequence of float
            The bounds, in the order in which to fit them. Each fit begins at the partition of the
            one before.
        restart : bool, default=True
            Whether each fit is also begun at the first partition, and the better one kept. Without
            that, the path is sparcl's.

        Returns
        -------
        SparsePath
            The `table`, `weights` and `labels` of each fit.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(60, 40, separation=2, random_state=0)
        >>> path = hcsnip.SparseKMeans(3, random_state=0).path(data.X, [1.5, 2.5])
        >>> path.table["n_features"].tolist()
        [4, 8]
        """
        profiles, start, path = self._checked(X)
        values, rng = centred(profiles.values), np.random.default_rng(check_seed(self.random_state))
        return as_path(path(values, rng, bounds=check_bounds(s), start=start, restart=restart))

    def predict(self, X: ArrayLike) -> Ints:
        """Give each sample the cluster whose mean is nearest in the weighted features.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            New profiles. A DataFrame's columns are matched by name, and only the kept features are
            needed.

        Returns
        -------
        ndarray of shape (n_samples,)
            Clusters, from 1.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(60, 40, separation=2, random_state=0)
        >>> model = hcsnip.SparseKMeans(3, s=2.5, random_state=0).fit(data.X)
        >>> model.predict(data.X[:5]).tolist() == model.labels_[:5].tolist()
        True
        """
        return nearest_centre(self._aligned(X), self.cluster_centers_, self.weights_) + 1

    def transform(self, X: ArrayLike) -> Floats:
        """Give the samples' coordinates in the space that was clustered.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            New profiles. A DataFrame's columns are matched by name, and only the kept features are
            needed.

        Returns
        -------
        ndarray of shape (n_samples, n_kept)
            The kept features, each multiplied by the root of its weight.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(60, 40, separation=2, random_state=0)
        >>> model = hcsnip.SparseKMeans(3, s=2.5, random_state=0).fit(data.X)
        >>> model.transform(data.X).shape
        (60, 8)
        """
        return weighted_columns(self._aligned(X), self.weights_)

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> Any:
        """Name the columns that `transform` gives.

        Parameters
        ----------
        input_features : sequence of str, optional
            Names for all features, in place of those seen in `fit`.

        Returns
        -------
        ndarray of str
            The names of the kept features.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(60, 40, separation=2, random_state=0)
        >>> model = hcsnip.SparseKMeans(3, s=2.5, random_state=0).fit(data.X)
        >>> model.get_feature_names_out()[:2].tolist()
        ['gene01', 'gene02']
        """
        check_is_fitted(self)
        names = self._features if input_features is None else input_features
        names = [f"x{j}" for j in range(self.n_features_in_)] if names is None else names
        return np.asarray(names, object)[self.weights_ > 0]

    def selected(self) -> pd.Series:
        """List the features that the clusters rest on.

        Returns
        -------
        pandas.Series
            The weights above zero, from the largest down, by feature name or else position.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(60, 40, separation=2, random_state=0)
        >>> model = hcsnip.SparseKMeans(3, s=2.5, random_state=0).fit(data.X)
        >>> len(model.selected())
        8
        """
        check_is_fitted(self)
        return ranked_weights(self.weights_, self._features)

    def _checked(self, X: Any) -> tuple[Profiles, Ints | None, Callable[..., list[SparseFit]]]:
        k = check_count(self.n_clusters, "n_clusters", 2)
        n_starts = check_count(self.n_init, "n_init", 1, 100_000)
        most_rounds = check_count(self.max_iter, "max_iter")
        profiles = check_profiles(X, allow_missing=False)
        n = len(profiles.values)
        check_sample_count(n)
        if k > n:
            raise InputError(f"n_clusters is {k:,}, but X has only {n:,} samples (rows).")
        refuse_constant(profiles)
        start = None
        if self.init is not None:
            start, levels = check_groups(self.init, "init", n, profiles.samples)
            if len(levels) != k:
                raise InputError(f"n_clusters is {k}, but init has {len(levels)}: {some(levels)}.")
        return (
            profiles,
            start,
            partial(kmeans_path, k=k, n_starts=n_starts, most_rounds=most_rounds),
        )

    def _aligned(self, X: Any) -> Floats:
        """New samples in the training features' order. By name, only the kept ones are needed."""
        check_is_fitted(self)
        known = self._features
        if known is not None and isinstance(X, pd.DataFrame) and not X.columns.equals(known):
            kept = known[self.weights_ > 0]
            absent = kept.difference(X.columns, sort=False)
            if len(absent):
                raise InputError(f"X lacks features that the clusters rest on: {some(absent)}.")
            if kept.has_duplicates or X.columns[X.columns.isin(kept)].has_duplicates:
                raise InputError("Features cannot be matched by name, because names repeat.")
            values: Floats = np.zeros((len(X), len(known)))
            values[:, self.weights_ > 0] = check_profiles(X[kept], allow_missing=False).values
            return values
        values = check_profiles(X, allow_missing=False).values
        if values.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {values.shape[1]:,} features, but the fit had {self.n_features_in_:,}."
            )
        return values
