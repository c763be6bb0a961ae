"""Tables that describe clusters: their survival, and the margins of assignment."""

import numpy as np
import pandas as pd

from hcsnip.kernels.two_groups import RATIO_COLUMNS, hazard_ratio
from hcsnip.method.kaplan_meier import kaplan_meier_table
from hcsnip.support.outcome import Survival
from hcsnip.support.types import Floats, Ints


def cluster_index(n_clusters: int) -> pd.Index:
    return pd.RangeIndex(1, n_clusters + 1, name="cluster")


def survival_by_cluster(
    labels: Ints, survival: Survival, n_clusters: int, curves: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Size, events and the `curves`' median (infinite if not reached), for labels from 1."""
    curves = kaplan_meier_table(*survival, labels) if curves is None else curves
    halved = curves[curves["survival"] <= 0.5 + 1e-12].groupby("cluster")["time"].min()
    index = cluster_index(n_clusters)
    size = np.bincount(labels - 1, minlength=n_clusters)
    columns = {
        "size": size,
        "events": np.bincount(labels[survival.event] - 1, minlength=n_clusters),
        "median_survival": np.where(size > 0, halved.reindex(index, fill_value=np.inf), np.nan),
    }
    return pd.DataFrame(columns, index)


def ratios_by_cluster(
    labels: Ints, outcome: Survival, strata: Ints | None, n_clusters: int
) -> pd.DataFrame:
    """Each cluster's hazard ratio to all other patients, which exists even if one has no events."""
    index = cluster_index(n_clusters)
    ratios = [hazard_ratio(*outcome, labels == cluster, strata) for cluster in index]
    return pd.DataFrame(ratios, index, RATIO_COLUMNS)


def margin_table(apart: Floats, risk: Floats, samples: pd.Index | None) -> pd.DataFrame:
    """`margin` is the share of the distance to the runner-up that the nearest centre saves."""
    order = np.argsort(apart, axis=1, kind="stable")[:, :2]
    nearest, next_nearest = np.take_along_axis(apart, order[:, [0, -1]], axis=1).T
    has_rival = apart.shape[1] > 1
    columns = {
        "cluster": order[:, 0] + 1,
        "risk": risk[order[:, 0]],
        "runner_up": order[:, -1] + 1 if has_rival else np.nan,
        "margin": (next_nearest - nearest) / np.maximum(next_nearest, 1e-300)
        if has_rival
        else np.nan,
    }
    return pd.DataFrame(columns, samples)
