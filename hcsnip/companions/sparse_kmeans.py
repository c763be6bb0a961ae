"""`SparseKMeans`: clusters, and feature weights of which many are exactly zero."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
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
    """Sparse k-means (Witten and Tibshirani 2010) on samples × features, which are not rescaled.

    Parameters
    ----------
    s : the bound on the sum of the weights, above 1; the smaller, the fewer features are kept.
        A list is tuned by the gap statistic. None tunes over ten values from 1.2 to 0.9√p.
    init : a partition to start from, one label per sample, in place of plain k-means.
    rule : "one-sd" takes the smallest s within one sd of the largest gap; "max" the largest gap.
    n_permutations : the column-shuffled copies that tuning compares with.
    n_init : the starts of plain k-means.
    max_iter : the most rounds of clustering and weighting in one fit.

    Attributes
    ----------
    labels_ : clusters 1…k.
    weights_ : one per feature, of unit length.
    cluster_centers_ : the clusters' means in order, on all features.
    s_, objective_, n_iter_, converged_ : of the chosen fit.
    path_ : every fit that was compared, with the gap table.
    """

    def __init__(
        self,
        n_clusters: int = 2,
        s: Any = None,
        init: Any = None,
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

    def fit(self, X: Any, y: Any = None) -> "SparseKMeans":
        """Cluster `X`. `y` is ignored."""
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

    def path(self, X: Any, s: Any, *, restart: bool = True) -> SparsePath:
        """Fit each of `s` in the order given, without tuning and without changing the estimator.

        Each fit begins at the partition of the one before. With `restart` it is also begun at the
        first partition, and the higher objective is kept; without, the path is sparcl's.
        """
        profiles, start, path = self._checked(X)
        values, rng = centred(profiles.values), np.random.default_rng(check_seed(self.random_state))
        return as_path(path(values, rng, bounds=check_bounds(s), start=start, restart=restart))

    def predict(self, X: Any) -> Ints:
        """The cluster whose mean is nearest in the weighted features."""
        return nearest_centre(self._aligned(X), self.cluster_centers_, self.weights_) + 1

    def transform(self, X: Any) -> Floats:
        """The kept features, each times the root of its weight: the space that was clustered."""
        return weighted_columns(self._aligned(X), self.weights_)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        check_is_fitted(self)
        names = self._features if input_features is None else input_features
        names = [f"x{j}" for j in range(self.n_features_in_)] if names is None else names
        return np.asarray(names, object)[self.weights_ > 0]

    def selected(self) -> pd.Series:
        """The non-zero weights from the largest down."""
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
