"""`Design`: the cohort that a power analysis simulates."""

from copy import copy
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hcsnip.kernels.noise import autoregressive
from hcsnip.support.checks import (
    as_floats,
    check_choice,
    check_count,
    check_number,
    check_profiles,
    check_seed,
    match_samples,
    named,
)
from hcsnip.support.errors import InputError, some
from hcsnip.support.limits import MAX_SAMPLES, MAX_SIMULATED_VALUES, check_simulated_size
from hcsnip.support.parallel import interruptible
from hcsnip.support.types import Floats, Ints, Seed

_PATTERNS = ("+++", "---", "++-", "-+-", "+--", "--+", "+-+", "-++")
LARGEST_EFFECT = 1_000


class Design:
    """Describe the cohort that a power analysis simulates.

    A sample is its subtype's pattern of markers, multiplied by the effect, plus Gaussian noise with
    a variance of 1.

    Parameters
    ----------
    n_samples : int, optional
        The number of patients; by default 100, or the sum of `sizes`.
    n_features : int, optional
        The number of features; by default 1,129, or as many as `means` or a correlation matrix has.
    n_clusters : int, optional
        The number of subtypes; by default 5, or as many as `means` or `sizes` has.
    n_markers : int, default=40
        How many features mark a subtype.
    signature : {"disjoint", "overlapping"}, default="disjoint"
        "disjoint" raises each subtype on markers of its own. "overlapping" raises or lowers each
        third of the same markers.
    correlation : {"block", "ar1"} or array-like, default="block"
        How the noise is correlated. "block" is `r` within each run of `block_size` features, and
        "ar1" is `r` to the power of the distance between features. Or give a correlation matrix.
    r : float, default=0.45
        The correlation between neighbouring features.
    block_size : int, default=5
        How many features a block has.
    means : array-like of shape (n_clusters, n_features), optional
        Each subtype's pattern, in place of `n_markers` and `signature`.
    sizes : sequence of float, optional
        The subtypes' sizes, which are otherwise equal. They act as shares of `n_samples`.

    Examples
    --------
    >>> from hcsnip import power
    >>> design = power.Design(30, 40, n_clusters=2, n_markers=10)
    >>> design.shape
    (30, 40)
    """

    def __init__(
        self,
        n_samples: int | None = None,
        n_features: int | None = None,
        n_clusters: int | None = None,
        n_markers: int = 40,
        *,
        signature: str = "disjoint",
        correlation: ArrayLike = "block",
        r: float = 0.45,
        block_size: int = 5,
        means: ArrayLike | None = None,
        sizes: ArrayLike | None = None,
    ) -> None:
        self._factor, names = None, None
        if isinstance(correlation, str):
            self.correlation = check_choice(correlation, "correlation", ("block", "ar1"))
        else:
            self.correlation, (self._factor, names) = "matrix", _check_correlation(correlation)
        self.r = check_number(r, "r", -1 if self.correlation == "ar1" else 0, 1)
        self.block_size = check_count(block_size, "block_size")
        means = None if means is None else _check_means(means, names)
        sizes = None if sizes is None else _check_sizes(sizes)

        p = _agreed("n_features", n_features, 1129, 1, means=means, correlation=self._factor)
        k = _agreed("n_clusters", n_clusters, 5, 0, means=means, sizes=sizes)
        self.n_features = check_count(p, "n_features", 1, MAX_SIMULATED_VALUES // 2)
        self.n_clusters = check_count(k, "n_clusters", 2, MAX_SAMPLES)
        self.sizes = np.ones(k) if sizes is None else sizes
        if n_samples is None:
            are_counts = sizes is not None and not (sizes % 1).any()
            n_samples = int(self.sizes.sum()) if are_counts else 100
        self._set_samples(n_samples)
        self.means = _signatures(signature, k, n_markers, p) if means is None else means

    def _set_samples(self, n_samples: int) -> None:
        n = self.n_samples = check_count(n_samples, "n_samples", self.n_clusters, MAX_SAMPLES)
        check_simulated_size(n, self.n_features)
        self.subtypes: Ints = self._subtypes(n)  # from 0
        if not self.fits(n):
            raise InputError(f"{n} samples leave a subtype empty at sizes {some(self.sizes)}.")

    def _subtypes(self, n: int) -> Ints:
        ends = np.cumsum(self.sizes) * n / self.sizes.sum()
        return np.searchsorted(ends - 1e-9, np.arange(n), side="right")

    def fits(self, n_samples: int) -> bool:
        """Tell whether a cohort of this size has a patient of every subtype.

        Parameters
        ----------
        n_samples : int
            The number of patients.

        Returns
        -------
        bool
            False if a subtype would be empty.

        Examples
        --------
        >>> from hcsnip import power
        >>> design = power.Design(30, 40, n_clusters=2, n_markers=10)
        >>> design.fits(2)
        True
        """
        return len(np.unique(self._subtypes(n_samples))) == self.n_clusters

    def with_samples(self, n_samples: int) -> "Design":
        """Give the same design for a cohort of another size.

        Parameters
        ----------
        n_samples : int
            The number of patients.

        Returns
        -------
        Design
            A copy with the new size.

        Examples
        --------
        >>> from hcsnip import power
        >>> design = power.Design(30, 40, n_clusters=2, n_markers=10)
        >>> design.with_samples(200).shape
        (200, 40)
        """
        resized = copy(self)
        resized._set_samples(n_samples)
        return resized

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_samples, self.n_features

    def noise(self, rng: np.random.Generator) -> Floats:
        """Draw the noise of one cohort, without any subtypes.

        Parameters
        ----------
        rng : numpy.random.Generator
            The source of the draws.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            Correlated Gaussian values with a variance of 1.

        Examples
        --------
        >>> from hcsnip import power
        >>> design = power.Design(30, 40, n_clusters=2, n_markers=10)
        >>> import numpy as np
        >>> design.noise(np.random.default_rng(0)).shape
        (30, 40)
        """
        n, p, r = self.n_samples, self.n_features, self.r
        if self._factor is not None:
            return rng.standard_normal((n, len(self._factor))) @ self._factor
        noise = rng.standard_normal((n, p))
        if self.correlation == "ar1":
            return autoregressive(noise, r)
        shared = np.sqrt(r) * rng.standard_normal((n, -(-p // self.block_size)))
        noise *= np.sqrt(1 - r)
        noise += shared.take(np.arange(p) // self.block_size, axis=1)
        return noise

    @interruptible
    def simulate(self, effect: float = 1.0, random_state: Seed = None) -> tuple[Floats, Ints]:
        """Draw one cohort.

        Parameters
        ----------
        effect : float, default=1.0
            How far each marker is shifted, in standard deviations of the noise.
        random_state : int, numpy.random.Generator, optional
            Seeds the random draws.

        Returns
        -------
        X : ndarray of shape (n_samples, n_features)
            The profiles.
        subtypes : ndarray of shape (n_samples,)
            Each sample's subtype, from 1.

        Examples
        --------
        >>> from hcsnip import power
        >>> design = power.Design(30, 40, n_clusters=2, n_markers=10)
        >>> X, subtypes = design.simulate(1.5, random_state=0)
        >>> X.shape
        (30, 40)
        """
        effect = check_number(effect, "effect", 0, LARGEST_EFFECT)
        noise = self.noise(np.random.default_rng(check_seed(random_state)))
        return noise + effect * self.means[self.subtypes], self.subtypes + 1

    def __repr__(self) -> str:
        return f"{self.n_samples:,} samples in {self.describe()}"

    def describe(self) -> str:
        """Put the design into words, all but its number of samples.

        Returns
        -------
        str
            The subtypes, markers and correlation.

        Examples
        --------
        >>> from hcsnip import power
        >>> design = power.Design(30, 40, n_clusters=2, n_markers=10)
        >>> design.describe()
        '2 subtypes that differ in 20 of 40 features, correlation 0.45 in blocks of 5'
        """
        kind = {"block": f"{self.r:g} in blocks of {self.block_size}", "ar1": f"AR(1) {self.r:g}"}
        return (
            f"{self.n_clusters} subtypes that differ in "
            f"{np.count_nonzero(np.ptp(self.means, axis=0)):,} of {self.n_features:,} features, "
            f"correlation {kind.get(self.correlation, 'from a matrix')}"
        )


def _agreed(name: str, stated: int | None, default: int, axis: int, **arrays: Floats | None) -> int:
    counts = {source: a.shape[axis] for source, a in arrays.items() if a is not None}
    if stated is not None:
        counts[name] = check_count(stated, name)
    if len(set(counts.values())) > 1:
        found = " but ".join(f"{count:,} by {source}" for source, count in counts.items())
        raise InputError(f"The number of {name.removeprefix('n_')} is {found}.")
    return next(iter(counts.values()), default)


def _signatures(signature: str, k: int, n_markers: int, p: int) -> Floats:
    is_disjoint = check_choice(signature, "signature", ("disjoint", "overlapping")) == "disjoint"
    m = check_count(n_markers, "n_markers", 1 if is_disjoint else 3)
    needed = k * m if is_disjoint else m
    if needed > p:
        raise InputError(
            f"{k} {signature} signatures of {m:,} markers need {needed:,} features, but there are "
            f"only {p:,}. Lower n_markers or raise n_features."
        )
    means = np.zeros((k, p))
    if is_disjoint:
        means[np.arange(needed) // m, np.arange(needed)] = 1
    elif k > len(_PATTERNS):
        raise InputError(f"Overlapping signatures tell at most 8 subtypes apart; got {k}.")
    else:
        signs = [[1 if sign == "+" else -1 for sign in pattern] for pattern in _PATTERNS[:k]]
        means[:, :m] = np.repeat(signs, [(m + 2) // 3, (m + 1) // 3, m // 3], axis=1)
    return means


def _check_sizes(sizes: Any) -> Floats:
    values = np.array(as_floats(sizes, "sizes"))
    if values.ndim != 1 or not (np.isfinite(values) & (values > 0)).all():
        raise InputError(f"sizes needs one positive number per subtype; got {sizes!r}.")
    return values


def _check_means(means: Any, features: pd.Index | None) -> Floats:
    if isinstance(means, pd.DataFrame) and features is not None and means.shape[1] == len(features):
        try:
            means = match_samples(means.T, "means", len(features), features).T
        except InputError:
            raise InputError(
                f"means ({some(means.columns, 3)}) and correlation ({some(features, 3)}) must name "
                "the same features, each once."
            ) from None
    return np.array(check_profiles(means, "means", allow_missing=False).values, order="C")


def _check_correlation(correlation: Any) -> tuple[Floats, pd.Index | None]:
    """A factor F with FᵀF equal to the matrix, and the names of its features."""
    matrix, _, names = check_profiles(correlation, "correlation", allow_missing=False)
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"A correlation matrix must be square; got shape {matrix.shape}.")
    for bad, problem in (
        (np.abs(matrix - matrix.T) > 1e-6, "be symmetric"),
        (np.diag(np.abs(np.diag(matrix) - 1) > 1e-6), "have ones on its diagonal"),
    ):
        if bad.any():
            i, j = np.unravel_index(bad.argmax(), bad.shape)
            raise InputError(
                f"A correlation matrix must {problem}, but it is {matrix[i, j]:g} for features "
                f"{named([i, j], names)}."
            )
    variances, axes = np.linalg.eigh(matrix)
    if variances[0] < -1e-6 * variances[-1]:
        raise InputError(
            f"The correlation matrix is not positive semi-definite (its smallest eigenvalue is "
            f"{variances[0]:.3g}), so no data can have it. Rounding and pairwise deletion of "
            "missing values cause this; compute it from complete samples, at full precision."
        )
    kept = variances > 1e-12 * variances[-1]
    return (axes[:, kept] * np.sqrt(variances[kept])).T, names
