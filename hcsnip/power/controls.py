"""Putting measured levels on the scale in which effects are stated."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hcsnip.support.checks import check_profiles, match_samples, named, varying
from hcsnip.support.errors import InputError
from hcsnip.support.parallel import interruptible


@interruptible
def standardize(X: ArrayLike, is_control: ArrayLike, *, log: bool = True) -> Any:
    """Put pilot data on the scale in which effects are stated.

    Each feature becomes (log x − control mean) / control standard deviation. Only the controls set
    the scale, since cases would widen it by the very effect that is sought.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The measured levels.
    is_control : array-like of shape (n_samples,)
        True for each healthy control.
    log : bool, default=True
        Whether to take logarithms first. Pass False if the levels are logarithms already.

    Returns
    -------
    ndarray or pandas.DataFrame
        The scaled levels. Gaps stay gaps, and a DataFrame keeps its labels.

    Examples
    --------
    >>> from hcsnip import power
    >>> power.standardize([[1.0], [2.0], [4.0], [16.0]], [True, True, True, False]).round(1)[-1]
    array([3.])
    """
    values, samples, features = check_profiles(X)
    marks = np.asarray(match_samples(is_control, "is_control", len(values), samples))
    if marks.ndim != 1 or not pd.Series(marks).isin((True, False, 0, 1)).all():
        raise InputError("is_control needs True or False for each sample, as from `group == …`.")
    if log:
        unusable = np.flatnonzero((values <= 0).any(axis=0))
        if len(unusable):
            raise InputError(
                f"Features {named(unusable, features)} hold values of 0 or less, which have no "
                "logarithm. If the levels are logarithms already, pass log=False."
            )
    scaled = np.log(values) if log else values.copy("K")
    controls = scaled[marks.astype(bool)]
    if len(controls) < 2:
        raise InputError(f"A standard deviation needs at least 2 controls; got {len(controls)}.")
    flat = np.flatnonzero(~varying(controls))
    if len(flat):
        raise InputError(
            f"Features {named(flat, features)} do not vary among the {len(controls):,} controls. "
            "Leave them out."
        )
    scaled -= np.nanmean(controls, axis=0)
    scaled /= np.nanstd(controls, axis=0, ddof=1)
    return pd.DataFrame(scaled, *X.axes, copy=False) if isinstance(X, pd.DataFrame) else scaled
