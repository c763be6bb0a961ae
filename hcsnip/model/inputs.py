"""The forms in which profiles and covariates may be given."""

from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from hcsnip.support.checks import match_samples
from hcsnip.support.errors import InputError, some

# The name of the only layer of a plain matrix.
UNNAMED = ""


def split_layers(X: Any) -> dict[str, Any]:
    """Each layer's matrix by name, all with the same rows. A vector is one patient."""
    if isinstance(X, Mapping):
        return _aligned(X)
    X = _as_rows(X)
    if not (isinstance(X, pd.DataFrame) and X.columns.nlevels == 2):
        return {UNNAMED: X}
    codes, names = X.columns.get_level_values(0).factorize()
    layers = {}
    for code, name in enumerate(_distinct(names)):
        own = np.flatnonzero(codes == code)
        # A run of columns can be taken without a copy.
        columns = slice(own[0], own[-1] + 1) if np.ptp(own) < len(own) else own
        layers[name] = X.iloc[:, columns].copy(deep=False)
        layers[name].columns = X.columns.get_level_values(1)[own]
    return layers


def _as_rows(X: Any) -> Any:
    if np.ndim(X) != 1:
        return X
    return X.to_frame().T.infer_objects() if isinstance(X, pd.Series) else [X]


def _distinct(keys: Any) -> list[str]:
    names = pd.Index([str(key) for key in keys], dtype=object)
    if names.has_duplicates or UNNAMED in names or names.empty:
        raise InputError(f"Each layer needs a name, and none may be repeated; got [{some(names)}].")
    return list(names)


def _aligned(X: Mapping[Any, Any]) -> dict[str, Any]:
    tables = [part for part in X.values() if isinstance(part, pd.DataFrame)]

    def as_layer(part: Any) -> Any:
        """A Series over the other layers' patients is one feature, such as a mutation count."""
        is_feature = isinstance(part, pd.Series) and any(
            len(table) > 1 and part.index.isin(table.index).any() for table in tables
        )
        return part.to_frame() if is_feature else _as_rows(part)

    layers = dict(zip(_distinct(X), map(as_layer, X.values()), strict=True))
    indexes = [part.index for part in layers.values() if isinstance(part, pd.DataFrame)]
    if len(indexes) < len(layers) or all(index.equals(indexes[0]) for index in indexes):
        sizes = {name: np.shape(part)[:1] for name, part in layers.items()}
        if len(set(sizes.values())) > 1 or not all(i.equals(indexes[0]) for i in indexes):
            raise InputError(
                f"The layers {some(layers)} differ in their rows, and some have no sample names "
                "to match them by. Pass DataFrames."
            )
        return layers
    for name, index in zip(layers, indexes, strict=True):
        if index.has_duplicates:
            repeated = some(index[index.duplicated()])
            raise InputError(f"Layer {name!r} has duplicates of {repeated}. Keep one of each.")
    everyone = reduce(lambda a, b: a.union(b, sort=False), indexes)
    return {name: part.reindex(everyone) for name, part in layers.items()}


def title_of(layer: str) -> str:
    """What a message calls the layer."""
    return "X" if layer == UNNAMED else f"Layer {layer!r}"


def covariate_table(
    covariates: Any, n: int, samples: pd.Index | None, names: list[str] | None = None
) -> pd.DataFrame:
    """A row per patient. Columns that are merely counted get the `names` that a model knows."""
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
    if names is not None and list(table) == [str(position) for position in range(len(names))]:
        table = table.set_axis(names, axis=1)
    return table if samples is None else table.set_axis(samples)
