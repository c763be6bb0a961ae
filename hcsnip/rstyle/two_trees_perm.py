"""`TwoHC_perm`: describe each patient's gain, and test whether the arm matters to anyone."""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from hcsnip import plots
from hcsnip.method.permutation import add_one_pvalue, null_distribution
from hcsnip.method.two_trees import arm_statistic, competing_betas, describe_gains, r_statistic
from hcsnip.rstyle.two_trees import TwoHC
from hcsnip.support.checks import check_count, check_groups, check_seed
from hcsnip.support.errors import InputError
from hcsnip.support.limits import MAX_PERMUTATIONS, MAX_STORED
from hcsnip.support.types import Floats, Seed

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class TwoHCTest:
    """The test of whether treatment matters, as `TwoHC_perm` returns it.

    Attributes
    ----------
    pvalue : float
        How often shuffled arms give a statistic as extreme as the observed one.
    statistic : float
        The new patients' mean log-rank χ² between their two competing clusters.
    null : ndarray of shape (nperm,)
        The statistic of each shuffle.
    obs_betas : ndarray of shape (n_new,)
        Each patient's log hazard ratio β of arm 1 to arm 2.
    perm_betas : ndarray
        The same, with outcomes shuffled within the competing clusters.
    ranks : ndarray of shape (n_new,)
        The share of those shuffles with a smaller absolute β.
    risk_ratios : ndarray of shape (n_new,)
        The exponential of the median shuffled absolute β less the observed one, kept within 0.25 to
        3.
    seed : int
        Repeats the run as `random_state`.
    r_compat : bool
        Whether the statistic and the p-value are R's.
    """

    pvalue: float
    statistic: float
    null: Floats
    obs_betas: Floats
    perm_betas: Floats
    ranks: Floats
    risk_ratios: Floats
    seed: int
    r_compat: bool

    def __repr__(self) -> str:
        fault = "\nThis is R's p-value, which is not valid." if self.r_compat else ""
        return (
            f"TwoHC_perm: p = {self.pvalue:.3g} ({len(self.null):,} permutations){fault}\n"
            "A small p-value says that treatment matters, not that subtypes should guide it: one "
            "arm being better for everyone gives it too. Arms are assumed randomised."
        )

    def plot(self) -> "Figure":
        """Draw the ranks, the risk ratios, and the null distribution with the statistic.

        Returns
        -------
        matplotlib.figure.Figure
            The figure; save it with its `savefig` method.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(65, 40, separation=2, random_state=0)
        >>> known, new = data.expr.iloc[:, :60], data.expr.iloc[:, 60:]
        >>> outcome = {"surv_time": data.surv_time[:60], "status": data.status[:60]}
        >>> choice = hcsnip.TwoHC_assign(known, range(30), range(30, 60), new, **outcome)
        >>> test = hcsnip.TwoHC_perm(choice, nperm=19, random_state=0)
        >>> figure = test.plot()
        """
        figure, axes = plots.style.new_panels(3)
        plots.rank_density(self.ranks, ax=axes[0])
        plots.risk_ratio_density(self.risk_ratios, ax=axes[1])
        label = "Mean/sd of log risk ratios" if self.r_compat else "Mean log-rank χ²"
        plots.permutation_null(
            self.null, self.statistic, pvalue=self.pvalue, label=label, ax=axes[2]
        )
        return figure


def TwoHC_perm(
    t: TwoHC,
    nperm: int = 1000,
    *,
    strata: ArrayLike | None = None,
    r_compat: bool = False,
    random_state: Seed = None,
    n_jobs: int | None = -1,
    progress: bool | None = None,
) -> TwoHCTest:
    """Test whether the treatment matters to any of the new patients.

    The training patients' arms are shuffled and both trees are rebuilt, `nperm` times. One arm
    being better for everyone also gives a small p-value.

    Parameters
    ----------
    t : TwoHC
        The result of `TwoHC_assign`.
    nperm : int, default=1000
        The number of permutations. The p-value cannot fall below 1 / (nperm + 1).
    strata : array-like of shape (n_samples,), optional
        A label for each training patient, if the arms were randomised within groups.
    r_compat : bool, default=False
        Whether to give R's p-value, which rejects far too often.
    random_state : int, numpy.random.Generator, optional
        Seeds the random draws. The same seed gives the same result on any number of cores.
    n_jobs : int or None, default=-1
        How many cores to use; -1 means all of them.
    progress : bool, optional
        Whether to show progress. By default it shows on a terminal or in a notebook.

    Returns
    -------
    TwoHCTest
        The `pvalue`, and a description of each new patient's gain.

    Examples
    --------
    >>> import hcsnip
    >>> data = hcsnip.datasets.simulate_cohort(65, 40, separation=2, random_state=0)
    >>> known, new = data.expr.iloc[:, :60], data.expr.iloc[:, 60:]
    >>> outcome = {"surv_time": data.surv_time[:60], "status": data.status[:60]}
    >>> choice = hcsnip.TwoHC_assign(known, range(30), range(30, 60), new, **outcome)
    >>> test = hcsnip.TwoHC_perm(choice, nperm=19, random_state=0)
    >>> test.pvalue > 0.05  # these arms are arbitrary
    True
    """
    if not isinstance(t, TwoHC):
        raise InputError(f"t must be the result of TwoHC_assign; got {type(t).__name__}.")
    most = min(MAX_PERMUTATIONS, MAX_STORED // len(t.betas))
    nperm = check_count(nperm, f"nperm (for {len(t.betas):,} new patients)", most=most)
    seed, outcome, (first, second) = check_seed(random_state), t.trees.outcome, t.arms
    n = len(outcome.time)
    groups = None if strata is None else check_groups(strata, "strata", n, t.samples)[0]
    if r_compat and groups is not None:
        raise InputError("R's test has no strata: drop either strata or r_compat.")

    permuted = competing_betas(outcome, first, second, nperm, seed, shared=not r_compat)
    ranks, ratios, null_ratios = describe_gains(t.betas, permuted)
    if r_compat:
        warnings.warn(
            "R's p-value rejects far too often; use it only to reproduce R.", stacklevel=2
        )
        observed = float(r_statistic(ratios[None])[0])
        null = r_statistic(np.where(np.isnan(ratios), np.nan, null_ratios))
        pvalue = np.nan if np.isnan(observed) else float(np.mean(null <= observed))
    else:
        observed = arm_statistic(outcome, first, second)
        null = null_distribution(
            partial(t.trees.statistics, first.samples, second.samples),
            n,
            nperm,
            batch=int(np.clip(200_000 // n**2, 1, 50)),
            seed=seed,
            strata=groups,
            n_jobs=n_jobs,
            progress=progress,
        )
        pvalue = add_one_pvalue(observed, null)
    return TwoHCTest(pvalue, observed, null, t.betas, permuted, ranks, ratios, seed, r_compat)
