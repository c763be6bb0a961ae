"""What sparse k-means and sparse trees share: their input checks, and the fits along s."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hcsnip import plots
from hcsnip.method.sparse import Gap, SparseFit
from hcsnip.support.checks import Profiles, as_floats, check_choice, check_count, named, varying
from hcsnip.support.errors import InputError, some
from hcsnip.support.limits import MAX_PERMUTATIONS
from hcsnip.support.types import Floats, Ints

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RULES = ("one-sd", "max")


@dataclass(frozen=True, repr=False, eq=False)
class SparsePath:
    """Sparse fits, one for each bound `s`.

    Attributes
    ----------
    table : pandas.DataFrame
        A row for each bound. Tuning adds the columns "gap" and "sd".
    weights : ndarray of shape (n_bounds, n_features)
        Each fit's weights.
    labels : ndarray of shape (n_bounds, n_samples) or None
        Each fit's clusters, from 1; None for trees.
    s_max : float or None
        The bound with the largest gap statistic, if `s` was tuned.
    s_one_sd : float or None
        The smallest bound within one standard deviation of that gap.
    """

    table: pd.DataFrame
    weights: Floats
    labels: Ints | None
    s_max: float | None
    s_one_sd: float | None

    def __repr__(self) -> str:
        return self.table.to_string(float_format="{:.4g}".format)

    def plot(self) -> "Figure":
        """Draw the number of features kept, and the gap if `s` was tuned, against `s`.

        Returns
        -------
        matplotlib.figure.Figure
            The figure; save it with its `savefig` method.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(60, 40, separation=2, random_state=0)
        >>> figure = hcsnip.SparseKMeans(3, random_state=0).path(data.X, [1.5, 2.5]).plot()
        """
        return plots.sparse_path(self.table, s_max=self.s_max, s_one_sd=self.s_one_sd)


def as_path(fits: Sequence[SparseFit], gap: Gap | None = None) -> SparsePath:
    bounds = [fit.s for fit in fits]
    columns = {
        "n_features": [np.count_nonzero(fit.weights) for fit in fits],
        "objective": [fit.objective for fit in fits],
        "n_rounds": [fit.n_rounds for fit in fits],
        "converged": [fit.converged for fit in fits],
        **({} if gap is None else gap._asdict()),
    }
    return SparsePath(
        pd.DataFrame(columns, pd.Index(bounds, name="s")),
        np.array([fit.weights for fit in fits]),
        np.array([fit.labels + 1 for fit in fits]) if len(fits[0].labels) else None,
        None if gap is None else bounds[gap.choice("max")],
        None if gap is None else bounds[gap.choice("one-sd")],
    )


def check_bounds(s: Any) -> Floats:
    """One value of s or a list of them, as a vector."""
    bounds = np.atleast_1d(as_floats(s, "s"))
    if bounds.ndim != 1 or bounds.size == 0:
        raise InputError(f"s must be a number or a list of numbers; got shape {bounds.shape}.")
    if not (bounds > 1).all():
        raise InputError(
            f"s must exceed 1, where a single feature takes all the weight; got "
            f"{some(bounds[~(bounds > 1)])}."
        )
    return bounds


def check_tuning(rule: str, n_permutations: int) -> int:
    check_choice(rule, "rule", RULES)
    return check_count(n_permutations, "n_permutations", 2, MAX_PERMUTATIONS)


def refuse_constant(profiles: Profiles) -> None:
    if not varying(profiles.values).any():
        raise InputError(f"No feature varies among the {len(profiles.values):,} samples of X.")


def warn_of_ties(fit: SparseFit, features: pd.Index | None) -> None:
    if fit.weights.sum() > fit.s * (1 + 1e-9):
        tied = np.flatnonzero(fit.weights)
        warnings.warn(
            f"{len(tied):,} features tie for the top ({named(tied, features)}), so they share the "
            f"weight equally and its sum exceeds s = {fit.s:g}. Are they duplicates?",
            stacklevel=3,
        )


def ranked_weights(weights: Floats, features: Any) -> pd.Series:
    """The non-zero weights from the largest down, by feature name or else position."""
    every = pd.Series(weights, features, name="weight").rename_axis("feature")
    return every[weights > 0].sort_values(ascending=False, kind="stable")
