"""The preprocessing of Goudo, Sugimoto, Hiwa and Hiroyasu (2022) for metabolite levels."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hcsnip.support.checks import check_profiles, named
from hcsnip.support.errors import InputError
from hcsnip.support.parallel import interruptible


@interruptible
def prepare_metabolites(X: ArrayLike) -> pd.DataFrame:
    """Put metabolite levels on a common scale for clustering.

    Gaps are filled with half the feature's mean. The levels' log2 is then turned into z-scores,
    first within each sample and then within each feature.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Positive levels, with NaN where a metabolite was not detected.

    Returns
    -------
    pandas.DataFrame
        The prepared levels, in the shape of `X`.

    Examples
    --------
    >>> import hcsnip
    >>> levels = [[1.0, 20, 300], [2, float("nan"), 100], [8, 10, 500]]
    >>> hcsnip.prepare_metabolites(levels).std().round(6).tolist()
    [1.0, 1.0, 1.0]
    """
    values, samples, features = check_profiles(X)
    gaps = np.isnan(values)
    unusable = np.flatnonzero((values <= 0).any(axis=0) | gaps.all(axis=0))
    if len(unusable):
        raise InputError(
            f"Logarithms need positive levels, but features {named(unusable, features)} hold "
            "values of 0 or less, or none. Mark levels that were not detected as missing."
        )
    fill = values.mean(axis=0, where=~gaps) / 2
    levels = np.where(gaps, fill, values)
    np.log2(levels, out=levels)
    for rows, kind, names in ((levels, "samples", samples), (levels.T, "features", features)):
        flat = np.flatnonzero(np.ptp(rows, axis=1) < 1e-12)
        if len(flat):
            raise InputError(f"The {kind} {named(flat, names)} do not vary, so have no z-scores.")
        rows -= rows.mean(axis=1, keepdims=True)
        rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows) / (rows.shape[1] - 1))[:, None]
    return pd.DataFrame(levels, samples, features, copy=False)
