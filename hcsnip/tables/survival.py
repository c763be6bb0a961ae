"""Kaplan-Meier estimates by subtype, with 95% intervals."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from hcsnip.method.kaplan_meier import kaplan_meier_table
from hcsnip.support.normal import Z
from hcsnip.support.outcome import Survival
from hcsnip.support.types import Floats
from hcsnip.tables.inputs import Outcome, check_labels, check_times

ESTIMATE = ["survival", "ci_low", "ci_high"]


def survival_curves(labels: ArrayLike, y: Outcome) -> pd.DataFrame:
    """Each subtype's Kaplan-Meier curve, with its pointwise 95% band (log-log).

    Parameters
    ----------
    labels : array or Series
        Each patient's subtype. Use labels that the patient's own outcome did not choose.
    y : DataFrame or structured array
        The columns `time` and `event`, matched to `labels` by name if both have names.

    Returns
    -------
    DataFrame
        A row for each `cluster` and each `time` at which a member's follow-up ends, with
        `at_risk`, `events`, `survival`, `ci_low` and `ci_high`.

    Examples
    --------
    >>> y = pd.DataFrame({"time": [2, 4, 6, 8], "event": [1, 0, 1, 1]})
    >>> survival_curves([1, 1, 1, 1], y)["survival"].round(3).tolist()
    [0.75, 0.75, 0.375, 0.0]
    """
    groups = check_labels(labels, y)
    curves = curves_with_bands(*groups.outcome(y), groups.codes)
    return curves.assign(cluster=groups.levels[curves["cluster"]])


def curves_with_bands(time: Any, event: Any, groups: Any) -> pd.DataFrame:
    curves = kaplan_meier_table(time, event, groups)
    survival, variance = curves["survival"].to_numpy(), curves.pop("variance").to_numpy()
    with np.errstate(divide="ignore", invalid="ignore"):
        power = np.exp(-Z * np.sqrt(variance) / (survival * np.log(survival)))
    # At 1 and at 0, Greenwood's formula gives no interval.
    is_inside = (survival > 0) & (survival < 1)
    low, high = (np.where(is_inside, survival**p, np.nan) for p in (power, 1 / power))
    return curves.assign(ci_low=low, ci_high=high)


def median_survival(labels: ArrayLike, y: Outcome) -> pd.DataFrame:
    """Each subtype's median survival, with the 95% interval that its curve's band gives.

    Parameters
    ----------
    labels : array or Series
        Each patient's subtype. Use labels that the patient's own outcome did not choose.
    y : DataFrame or structured array
        The columns `time` and `event`, matched to `labels` by name if both have names.

    Returns
    -------
    DataFrame
        A row for each `cluster`, with `size`, `events`, `median_survival`, `ci_low` and `ci_high`.
        Infinity means that the curve, or that edge of its band, never falls to one half.

    Examples
    --------
    >>> y = pd.DataFrame({"time": [2, 4, 6, 8], "event": [1, 0, 1, 1]})
    >>> median_survival([1, 1, 1, 1], y)["median_survival"].tolist()
    [6.0]
    """
    return medians_of(survival_curves(labels, y))


def medians_of(curves: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for cluster, curve in curves.groupby("cluster", sort=False):
        time, estimates = curve["time"].to_numpy(), curve[ESTIMATE].to_numpy()
        halved = [np.min(time[edge <= 0.5 + 1e-12], initial=np.inf) for edge in estimates.T]
        # A curve that falls straight to 0 has no band there, but its lower edge has fallen too.
        halved[1] = min(halved[:2])
        rows.append([cluster, curve["at_risk"].iloc[0], curve["events"].sum(), *halved])
    return pd.DataFrame(
        rows, columns=["cluster", "size", "events", "median_survival", *ESTIMATE[1:]]
    )


def survival_at(labels: ArrayLike, y: Outcome, times: ArrayLike | None = None) -> pd.DataFrame:
    """Each subtype's survival at chosen times, with 95% intervals.

    Parameters
    ----------
    labels : array or Series
        Each patient's subtype. Use labels that the patient's own outcome did not choose.
    y : DataFrame or structured array
        The columns `time` and `event`, matched to `labels` by name if both have names.
    times : list of float, optional
        By default, up to three round times at which a tenth of the patients are still followed.

    Returns
    -------
    DataFrame
        A row for each `cluster` and `time`, with `at_risk`, `survival`, `ci_low` and `ci_high`.
        Survival is NaN past a subtype's last follow-up, and the limits are where it is 1 or 0.

    Examples
    --------
    >>> y = pd.DataFrame({"time": [2, 4, 6, 8], "event": [1, 0, 1, 1]})
    >>> survival_at([1, 1, 1, 1], y, times=[5])["survival"].round(2).tolist()
    [0.75]
    """
    chosen = (
        round_times(check_labels(labels, y).outcome(y)) if times is None else check_times(times)
    )
    return read_off(survival_curves(labels, y), chosen)


def read_off(curves: pd.DataFrame, times: Floats) -> pd.DataFrame:
    rows = []
    for cluster, curve in curves.groupby("cluster", sort=False):
        known = curve["time"].to_numpy()
        steps = np.vstack([[1, np.nan, np.nan], curve[ESTIMATE].to_numpy()])
        estimates = steps[np.searchsorted(known, times, "right")]
        estimates[(times > known[-1]) & (estimates[:, 0] > 0)] = np.nan
        at_risk = np.append(curve["at_risk"], 0)[np.searchsorted(known, times)]
        rows += [(cluster, *row) for row in zip(times, at_risk, *estimates.T, strict=True)]
    return pd.DataFrame(rows, columns=["cluster", "time", "at_risk", *ESTIMATE])


def round_times(outcome: Survival, year: float | None = None) -> Floats:
    """Up to three times with an event behind them and a tenth of the patients still ahead.

    They are whole years if the length of a `year` is known and the follow-up allows.
    """
    first, last = outcome.time[outcome.event].min(), float(np.quantile(outcome.time, 0.9))
    usual = np.array([1, 3, 5, 10]) * (year or np.inf)
    even = np.round(MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(0, last or 1), 10)
    usual, even = (t[(t > 0) & (t >= first) & (t < last)][-3:] for t in (usual, even))
    return usual if len(usual) > 1 else even
