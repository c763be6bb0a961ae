"""The covariates that a model takes out of a new patient's profile."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hcsnip.support.checks import as_floats, match_samples, named
from hcsnip.support.errors import InputError, some
from hcsnip.support.types import Floats


@dataclass(frozen=True)
class Covariates:
    """Each covariate's levels (None if numeric), and the features' slopes on the centred design."""

    levels: dict[str, list[str] | None]
    mean: Floats
    slopes: Floats

    def design(self, covariates: Any, n: int, samples: pd.Index | None) -> Floats:
        if covariates is None:
            raise InputError(f"The model is adjusted for {some(self.levels)}: pass covariates=.")
        table = covariate_table(covariates, n, samples)
        if list(table) == [str(position) for position in range(len(self.levels))]:
            table = table.set_axis(list(self.levels), axis=1)
        if absent := [name for name in self.levels if name not in table]:
            raise InputError(f"covariates lacks {some(absent)}; it has {some(table.columns)}.")
        return encode(table, self.levels, samples) - self.mean


def covariate_table(covariates: Any, n: int, samples: pd.Index | None) -> pd.DataFrame:
    if isinstance(covariates, dict):
        covariates = pd.DataFrame(
            [covariates] if np.isscalar(next(iter(covariates.values()), None)) else covariates
        )
    elif isinstance(covariates, pd.Series) and n == 1 < len(covariates):
        covariates = covariates.to_frame().T.reset_index(drop=True)
    table = pd.DataFrame(match_samples(covariates, "covariates", n, samples))
    table = table.rename(columns=str).infer_objects()
    if table.columns.has_duplicates or table.shape[1] == 0:
        raise InputError(f"covariates needs distinct columns; got [{some(table.columns)}].")
    return table


def encode(table: pd.DataFrame, levels: dict[str, list[str] | None], samples: Any) -> Floats:
    columns = []
    for name, known in sorted(levels.items()):
        column = table[name]
        unusable = column.isna() | column.isin([np.inf, -np.inf])
        if unusable.any():
            raise InputError(
                f"Covariate {name!r} is missing for {named(np.flatnonzero(unusable), samples)}."
            )
        if known is None:
            columns.append(as_floats(column, f"Covariate {name!r}")[:, None])
            continue
        text = column.astype(str).to_numpy()
        if unseen := sorted(set(text) - set(known)):
            raise InputError(f"Covariate {name!r} has {some(unseen)}; training saw {some(known)}.")
        columns.append(text[:, None] == np.array(known[1:], object))
    return np.hstack(columns).astype(float)
