"""The preprocessing of Goudo, Sugimoto, Hiwa and Hiroyasu (2022) for metabolite levels."""

from typing import Any

import numpy as np
import pandas as pd

from hcsnip.support.checks import check_profiles, named
from hcsnip.support.errors import InputError
from hcsnip.support.parallel import interruptible


@interruptible
def prepare_metabolites(X: Any) -> pd.DataFrame:
    """Fill gaps with half the feature's mean, take log2, and z-score samples and then features."""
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
