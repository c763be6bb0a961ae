"""The power of `permutation_test` to show that snipped subtypes differ in survival."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import binomtest

from hcsnip import plots
from hcsnip.datasets.simulated import check_ratios, draw_survival
from hcsnip.estimators.significance import permutation_test
from hcsnip.estimators.snipper import SurvivalSnipper
from hcsnip.method.permutation import add_one_pvalue
from hcsnip.power.design import LARGEST_EFFECT, Design
from hcsnip.power.simulation import MOST_REPEATS, check_design, repeated, resized
from hcsnip.support.checks import check_count, check_number, check_seed
from hcsnip.support.errors import InputError
from hcsnip.support.limits import MAX_PERMUTATIONS
from hcsnip.support.types import Floats, Seed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SAMPLE_SIZES = (50, 75, 100, 150, 200, 300, 500, 700, 1000)
# Pooled shuffles beyond the critical value: at level 0.05 that takes 500 in all.
_IN_TAIL = 25
_RESAMPLES = 200


@dataclass(frozen=True, repr=False, eq=False)
class SurvivalPower:
    """The power of the survival test at each size, as `survival_power` returns it.

    Attributes
    ----------
    n_samples : int or None
        The smallest size tried whose power reaches `target`, if any does.
    target : float
        The power that was asked for.
    alpha : float
        The level of the test.
    table : pandas.DataFrame
        The "power", its 95% interval and the mean "n_events", by number of samples.
    """

    n_samples: int | None
    target: float
    alpha: float
    table: pd.DataFrame

    def __repr__(self) -> str:
        size = self.n_samples or self.table.index[-1]
        power, low, high = self.table.loc[size, ["power", "ci_low", "ci_high"]]
        return (
            f"{size:,} patients give {'' if self.n_samples else 'only '}{power:.0%} power (95% "
            f"interval {low:.0%} to {high:.0%}) at level {self.alpha:g}"
        )

    def plot(self) -> "Figure":
        """Draw the power against the number of patients, with the target.

        Returns
        -------
        matplotlib.figure.Figure
            The figure; save it with its `savefig` method.

        Examples
        --------
        >>> from hcsnip import power
        >>> design = power.Design(30, 40, n_clusters=2, n_markers=10)
        >>> quick = {"n_repeats": 2, "alpha": 0.5, "n_permutations": 1, "target": 0}
        >>> result = power.survival_power(design, 2.0, [1, 5], [40], random_state=0, **quick)
        >>> figure = result.plot()
        """
        return plots.power_curve(self.table, self.target, self.n_samples)


class _Study(NamedTuple):
    effect: float
    hazards: Floats
    censoring: float
    model: SurvivalSnipper
    n_permutations: int


def survival_power(
    design: Design,
    effect: float,
    hazard_ratios: Sequence[float],
    n_samples: ArrayLike | None = None,
    *,
    censoring: float = 0.3,
    model: SurvivalSnipper | None = None,
    alpha: float = 0.05,
    target: float = 0.8,
    n_repeats: int = 100,
    n_permutations: int | None = None,
    random_state: Seed = None,
    n_jobs: int | None = -1,
) -> SurvivalPower:
    """Find how many patients are needed to show that the subtypes differ in survival.

    Cohorts with exponential survival times are simulated, and each is put through
    `permutation_test`. Power is the share of them in which the test is significant.

    Parameters
    ----------
    design : Design
        The cohort to simulate.
    effect : float
        How far each marker is shifted, in standard deviations of the noise.
    hazard_ratios : sequence of float
        Each subtype's hazard, relative to any common baseline.
    n_samples : sequence of int, optional
        The sizes to try. By default they rise from 50 to 1,000 until one meets `target`.
    censoring : float, default=0.3
        The expected share of patients whose event is not seen.
    model : SurvivalSnipper, optional
        The settings to test; by default those of `SurvivalSnipper()`.
    alpha : float, default=0.05
        The p-value at or below which a test counts as significant.
    target : float, default=0.8
        The power that is wanted.
    n_repeats : int, default=100
        How many cohorts to simulate for each point of the curve.
    n_permutations : int, optional
        Gives each cohort a whole test of its own, with this many permutations. By default each is
        shuffled a few times and judged against the shuffles of all, which is far quicker.
    random_state : int, numpy.random.Generator, optional
        Seeds the random draws. The same seed gives the same result on any number of cores.
    n_jobs : int or None, default=-1
        How many cores to use; -1 means all of them.

    Returns
    -------
    SurvivalPower
        The power at each size, and the smallest size (`n_samples`) that reaches the target.

    Examples
    --------
    Leave out the `quick` settings in a real plan; they only make this example run at once.

    >>> from hcsnip import power
    >>> design = power.Design(30, 40, n_clusters=2, n_markers=10)
    >>> quick = {"n_repeats": 2, "alpha": 0.5, "n_permutations": 1, "target": 0}
    >>> result = power.survival_power(design, 2.0, [1, 5], [40], random_state=0, **quick)
    >>> result.table.columns.tolist()
    ['power', 'ci_low', 'ci_high', 'n_events']
    """
    designs = resized(check_design(design), n_samples, _SAMPLE_SIZES)
    alpha, target = check_number(alpha, "alpha", 1e-4, 0.5), check_number(target, "target", 0, 1)
    n_repeats = check_count(n_repeats, "n_repeats", 2, MOST_REPEATS)
    if not isinstance(model, SurvivalSnipper | None):
        raise InputError(f"model must be a SurvivalSnipper; got {type(model).__name__}.")
    is_pooled, fewest = n_permutations is None, int(np.ceil(1 / alpha)) - 1
    study = _Study(
        check_number(effect, "effect", 0, LARGEST_EFFECT),
        check_ratios(hazard_ratios, "hazard_ratios", design.n_clusters),
        check_number(censoring, "censoring", 0, 0.99),
        SurvivalSnipper() if model is None else model,
        int(np.ceil(_IN_TAIL / alpha / n_repeats))
        if is_pooled
        else check_count(n_permutations, "n_permutations", fewest, MAX_PERMUTATIONS),
    )
    seed, rows = check_seed(random_state), {}
    for sized in designs:
        rng = np.random.default_rng([seed, sized.n_samples])
        [results] = repeated(partial(_tested, study), [sized], n_repeats, rng, n_jobs)
        events, observed, null = results[:, 0], results[:, 1], results[:, 2:]
        power = _power(observed, null, alpha, is_pooled, rng)
        rows[sized.n_samples] = (*power, events.mean())
        if n_samples is None and power[0] >= target:
            break
    table = pd.DataFrame.from_dict(
        rows, "index", columns=["power", "ci_low", "ci_high", "n_events"]
    )
    enough = table.index[table["power"] >= target]
    needed = None if enough.empty else int(enough[0])
    result = SurvivalPower(needed, target, alpha, table.rename_axis("n_samples"))
    if needed is None:
        warnings.warn(f"{result}, short of the target of {target:.0%}.", stacklevel=2)
    return result


def _tested(study: _Study, design: Design, rng: np.random.Generator) -> list[float]:
    """One cohort's number of events, its statistic, and those of its shuffles."""
    X, subtypes = design.simulate(study.effect, rng)
    y = draw_survival(study.hazards[subtypes - 1] / study.hazards.max(), study.censoring, rng)
    if not y["event"].any():
        # Nothing can be predicted, and a constant prediction scores 0.
        return [0.0] * (2 + study.n_permutations)
    count = study.n_permutations
    test = permutation_test(study.model, X, y, n_permutations=count, random_state=rng)
    return [y["event"].sum(), test.statistic, *test.null_distribution]


def _power(
    observed: Floats, null: Floats, alpha: float, is_pooled: bool, rng: np.random.Generator
) -> tuple[float, float, float]:
    """The share of cohorts that reject, and its 95% interval."""

    def rejections(rows: Any) -> int:
        pool = null[rows].ravel()
        pvalues = [add_one_pvalue(observed[i], pool if is_pooled else null[i]) for i in rows]
        return sum(pvalue <= alpha for pvalue in pvalues)

    n = len(observed)
    count = rejections(np.arange(n))
    low, high = binomtest(count, n).proportion_ci(method="wilson")
    if is_pooled:
        # The cohorts share one estimated critical value, whose error a binomial interval omits.
        shares = [rejections(rng.integers(n, size=n)) / n for _ in range(_RESAMPLES)]
        low, high = min(low, np.quantile(shares, 0.025)), max(high, np.quantile(shares, 0.975))
    return count / n, low, high
