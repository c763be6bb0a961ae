"""How well predictions for held-out patients discriminate, and how well they are calibrated."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, logit
from sksurv.nonparametric import kaplan_meier_estimator

from hcsnip.support.checks import as_floats, check_count, row_names
from hcsnip.support.errors import InputError
from hcsnip.support.normal import Z
from hcsnip.support.outcome import check_y
from hcsnip.support.types import Floats
from hcsnip.tables.inputs import Outcome, check_times
from hcsnip.tables.survival import curves_with_bands, read_off, round_times


def time_dependent_auc(
    score: ArrayLike, y: Outcome, times: ArrayLike | None = None
) -> pd.DataFrame:
    """The chance that a patient with an event by each time scores higher than one still without.

    This is the cumulative/dynamic AUC, with events weighted by the inverse chance of being
    uncensored. The 95% interval takes the scores and the weights as given.

    Parameters
    ----------
    score : array or Series
        Each patient's risk, from a model that did not see their outcome. Higher is worse.
    y : DataFrame or structured array
        The columns `time` and `event`, matched to `score` by name if both have names.
    times : list of float, optional
        By default, up to three round times at which a tenth of the patients are still followed.

    Returns
    -------
    DataFrame
        A row for each `time`, with the `events` until then, the patients `event_free` beyond it,
        `auc`, `ci_low` and `ci_high`. The AUC is NaN where either count is 0.

    Examples
    --------
    >>> y = pd.DataFrame({"time": [2, 4, 6, 8], "event": [1, 1, 1, 0]})
    >>> time_dependent_auc([3.0, 1.0, 2.0, 0.0], y, times=[5])["auc"].tolist()
    [0.75]
    """
    risk = as_floats(score, "score")
    if risk.ndim != 1 or not np.isfinite(risk).all():
        raise InputError("score needs one finite number for each patient.")
    outcome = check_y(y, len(risk), row_names(score, y))
    known, uncensored = kaplan_meier_estimator(outcome.event, outcome.time, reverse=True)
    observed = uncensored[np.searchsorted(known, outcome.time)]
    rows = []
    for time in round_times(outcome) if times is None else check_times(times):
        cases, controls = outcome.event & (outcome.time <= time), outcome.time > time
        estimate = [np.nan] * 3
        if cases.any() and controls.any():
            estimate = _weighted_auc(risk[cases], 1 / observed[cases], risk[controls])
        rows.append([time, cases.sum(), controls.sum(), *estimate])
    return pd.DataFrame(rows, columns=["time", "events", "event_free", "auc", "ci_low", "ci_high"])


def _weighted_auc(cases: Floats, weights: Floats, controls: Floats) -> list[float]:
    """The AUC with DeLong's interval, taken on the logit scale."""
    weights, even = weights / weights.sum(), np.full(len(controls), 1 / len(controls))
    ahead, behind = _share_below(cases, controls, even), 1 - _share_below(controls, cases, weights)
    auc = float(weights @ ahead)
    if min(len(cases), len(controls)) < 2 or not 1e-9 < auc < 1 - 1e-9:
        return [auc, np.nan, np.nan]
    parts = (weights * (ahead - auc), even * (behind - auc))
    variance = sum(part @ part * len(part) / (len(part) - 1) for part in parts)
    width = Z * np.sqrt(variance) / (auc * (1 - auc))
    return [auc, *expit(logit(auc) + np.array([-width, width]))]


def _share_below(values: Floats, others: Floats, weights: Floats) -> Floats:
    order = np.argsort(others)
    ranked, running = others[order], np.append(0, np.cumsum(weights[order]))
    return (
        running[ranked.searchsorted(values)] + running[ranked.searchsorted(values, "right")]
    ) / 2


def calibration(
    predicted: pd.DataFrame, y: Outcome, times: ArrayLike | None = None, n_groups: int | None = None
) -> pd.DataFrame:
    """Predicted beside observed survival, in groups of patients with similar predictions.

    Parameters
    ----------
    predicted : DataFrame
        Patients × times: survival predicted by a model that did not see the patient's outcome.
        The columns are the times, and each value holds until the next.
    y : DataFrame or structured array
        The columns `time` and `event`, matched to `predicted` by name if both have names.
    times : list of float, optional
        By default, up to three round times at which a tenth of the patients are still followed.
    n_groups : int, optional
        By default, one for every 20 events, from 2 to 5. Equal predictions share a group.

    Returns
    -------
    DataFrame
        A row for each `time` and `group`, from the worst outlook, with its `size`, its mean
        `predicted` survival, and the Kaplan-Meier `observed` one with `ci_low` and `ci_high`.

    Examples
    --------
    >>> y = pd.DataFrame({"time": [2, 7, 6, 8], "event": [1, 1, 1, 0]})
    >>> predicted = pd.DataFrame({5: [0.4, 0.5, 0.8, 0.9]})
    >>> calibration(predicted, y, times=[5])["observed"].round(2).tolist()
    [0.5, 1.0]
    """
    if not isinstance(predicted, pd.DataFrame):
        raise InputError("predicted must be a DataFrame of patients × times, named by the times.")
    grid = as_floats(predicted.columns.to_numpy(), "The column names of predicted")
    values, n = as_floats(predicted, "predicted"), len(predicted)
    if not ((values >= 0) & (values <= 1)).all():
        raise InputError("predicted must hold survival probabilities, from 0 to 1.")
    outcome = check_y(y, n, predicted.index)
    count = np.clip(outcome.event.sum() // 20, 2, 5) if n_groups is None else n_groups
    shares = np.linspace(0, 1, check_count(count, "n_groups", most=max(n, 2)) + 1)[1:-1]
    rows = []
    for time in round_times(outcome) if times is None else check_times(times):
        earlier = np.where(grid <= time, grid, -np.inf)
        if np.isinf(earlier).all():
            raise InputError(f"predicted has no column at or before time {time:g}.")
        own = values[:, earlier.argmax()]
        edges = np.quantile(own, shares, method="inverted_cdf")
        group = np.unique(np.searchsorted(edges, own), return_inverse=True)[1]
        observed = read_off(curves_with_bands(*outcome, group), np.array([time]))
        for code, row in enumerate(observed.itertuples()):
            inside = own[group == code]
            estimate = row.survival, row.ci_low, row.ci_high
            rows.append([time, code + 1, len(inside), inside.mean(), *estimate])
    columns = ["time", "group", "size", "predicted", "observed", "ci_low", "ci_high"]
    return pd.DataFrame(rows, columns=columns)
