"""Kaplan-Meier curves by cluster, as one long table."""

from typing import Any

import numpy as np
import pandas as pd

from hcsnip.support.checks import check_groups, row_names
from hcsnip.support.errors import InputError
from hcsnip.support.outcome import Survival, check_survival


def kaplan_meier_table(time: Any, event: Any, groups: Any) -> pd.DataFrame:
    """One row for each cluster and each time at which a member dies or is censored.

    The columns are `time`, `cluster`, `at_risk` (members with a time at least this), `events`,
    `survival` and `variance` (Greenwood's; 0 once the curve reaches 0). Clusters come in sorted
    order, or in a categorical's own.
    """
    n_samples, samples = np.size(time), row_names(time, event, groups)
    if n_samples == 0:
        raise InputError("A Kaplan-Meier curve needs at least one patient; time is empty.")
    outcome = check_survival(
        time, event, n_samples, samples, names=("time", "event"), allow_no_events=True
    )
    codes, levels = check_groups(groups, "groups", n_samples, samples)
    curves = [_curve(outcome.take(codes == code), level) for code, level in enumerate(levels)]
    return pd.concat(curves, ignore_index=True)


def _curve(outcome: Survival, cluster: Any) -> pd.DataFrame:
    from lifelines import KaplanMeierFitter

    fit = KaplanMeierFitter().fit(outcome.time, outcome.event)
    # lifelines adds a row at time 0 even if nothing happens then.
    counts = fit.event_table[fit.event_table["removed"] > 0]
    at_risk, events = (counts[column].to_numpy(np.int64) for column in ("at_risk", "observed"))
    survival = fit.survival_function_.loc[counts.index].to_numpy().ravel()
    greenwood = np.cumsum(events / (at_risk * np.maximum(at_risk - events, 1)))
    return pd.DataFrame(
        {
            "time": counts.index.to_numpy(),
            "cluster": cluster,
            "at_risk": at_risk,
            "events": events,
            "survival": survival,
            "variance": survival**2 * greenwood,
        }
    )
