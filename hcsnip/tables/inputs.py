"""What the tables share: inputs matched by sample name, and corrected p-values."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hcsnip.support.checks import as_floats, check_groups, match_samples, row_names
from hcsnip.support.errors import InputError, some
from hcsnip.support.outcome import Survival, check_y
from hcsnip.support.types import Floats, Ints

Outcome: TypeAlias = pd.DataFrame | np.ndarray


class Grouped(NamedTuple):
    """Each patient's position in `levels`, and the order of `samples` that other inputs take."""

    codes: Ints
    levels: pd.Index
    samples: pd.Index | None

    def matched(self, data: Any, name: str) -> Any:
        return match_samples(data, name, len(self.codes), self.samples)

    def outcome(self, y: Outcome) -> Survival:
        return check_y(y, len(self.codes), self.samples)


def check_labels(labels: Any, *others: Any) -> Grouped:
    if np.ndim(labels) == 0 or len(labels) == 0:
        raise InputError("labels needs one label for each patient, such as model.labels_.")
    samples = row_names(labels, *others)
    return Grouped(*check_groups(labels, "labels", len(labels), samples), samples)


def labels_of_rows(labels: Any, n: int, samples: pd.Index | None, *others: Any) -> Grouped:
    """The labels in the order of a matrix's rows, which spares reordering the matrix."""
    samples = row_names(labels, *others) if samples is None else samples
    return Grouped(*check_groups(labels, "labels", n, samples), samples)


def check_times(times: ArrayLike) -> Floats:
    values = np.unique(as_floats(times, "times"))
    if not (np.isfinite(values) & (values > 0)).all():
        raise InputError(f"times must be above 0; got {some(values.tolist())}.")
    return values


def holm(pvalues: ArrayLike) -> Floats:
    """Holm's correction for the number of tests. NaN is no test."""
    values = np.array(pvalues, float)
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    values[order] = np.maximum.accumulate(values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return values
