"""What an external cohort says of a model's subtypes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import chi2

from hcsnip.estimators.tables import cluster_index
from hcsnip.kernels.distances import unit_profiles
from hcsnip.kernels.two_groups import RATIO_COLUMNS
from hcsnip.method.cox_regression import CoxRegression
from hcsnip.model.inputs import UNNAMED, split_layers
from hcsnip.model.layer import Layer, match_layers
from hcsnip.model.scale_check import SMALLEST_BATCH
from hcsnip.support.checks import as_floats
from hcsnip.support.normal import Z
from hcsnip.support.outcome import Survival
from hcsnip.support.types import Floats, Ints

_PENALTY = 1e-6  # only so that columns may repeat each other


def patients_of(X: Any) -> tuple[int, pd.Index | None]:
    """How many patients there are, and their names."""
    parts = list(split_layers(X).values())
    names = next((part.index for part in parts if isinstance(part, pd.DataFrame)), None)
    return np.shape(parts[0])[0], names


def take_rows(X: Any, rows: Ints) -> Any:
    parts = {
        name: part.iloc[rows] if isinstance(part, pd.DataFrame) else as_floats(part, "X")[rows]
        for name, part in split_layers(X).items()
    }
    return parts.get(UNNAMED, parts)


def by_study(X: Any, study: Ints | None, recenter: bool) -> Iterator[tuple[Ints, Any, bool]]:
    """Each study's rows and profiles, and whether the model is to be adapted to it."""
    if study is None:
        yield np.arange(patients_of(X)[0]), X, recenter
        return
    for rows in (np.flatnonzero(study == code) for code in np.unique(study)):
        yield rows, take_rows(X, rows), len(rows) >= SMALLEST_BATCH


def nearest_neighbours(layers: list[Layer], X: Any) -> Ints:
    """For each patient, the other one whose centred profile correlates best, over all layers."""
    parts = []
    for i, new in match_layers(layers, split_layers(X)).items():
        layer = layers[i]
        parts.append(np.zeros((len(new.profiles.values), len(layer.spread)), np.float32))
        for block in layer.blocks(new, layer.measured(new)):
            parts[-1][block.rows] = unit_profiles(block.scores * layer.spread)
    unit, nearest = np.hstack(parts), []
    for first in range(0, len(unit), 1000):
        alike = unit[first : first + 1000] @ unit.T
        np.fill_diagonal(alike[:, first:], -np.inf)
        nearest.append(alike.argmax(axis=1))
    return np.concatenate(nearest)


def adjusted_ratios(
    labels: Ints, survival: Survival, groups: Ints | None, design: Floats, n_clusters: int
) -> tuple[pd.DataFrame, float]:
    """Each cluster's hazard ratio to all others, and the likelihood-ratio test of the clusters."""
    cox, index, rows = CoxRegression(survival, groups), cluster_index(n_clusters), []
    members, rank = 1.0 * (labels[:, None] == index.to_numpy()), _rank(design, groups)
    for inside in members.T:
        columns = np.column_stack([inside, design])
        own, others = (survival.event[inside == side].any() for side in (1, 0))
        if _rank(columns, groups) == rank:
            rows.append([np.nan, 0, np.inf])
        elif not (own and others):
            rows.append([np.inf if own else 0, 0, np.inf])
        else:
            fit = cox.fit(columns, penalty=_PENALTY)
            width = min(Z * np.sqrt(fit.covariance[0, 0]), 100) * np.array([0, -1, 1])
            rows.append(np.exp(fit.coefficients[0] + width).tolist())
    columns = np.column_stack([members, design])
    gain = cox.fit(columns, penalty=_PENALTY).loglik - cox.fit(design, penalty=_PENALTY).loglik
    freedom = _rank(columns, groups) - rank
    pvalue = float(chi2.sf(2 * gain, freedom)) if freedom else 1.0
    return pd.DataFrame(rows, index, RATIO_COLUMNS), pvalue


def _rank(design: Floats, groups: Ints | None) -> int:
    """In how many ways the columns vary within the groups."""
    frame = pd.DataFrame(design)
    means = frame.groupby(np.zeros(len(frame)) if groups is None else groups).transform("mean")
    return int(np.linalg.matrix_rank((frame - means).to_numpy(), tol=1e-8))
