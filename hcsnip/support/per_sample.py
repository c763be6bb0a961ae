"""An array of results that remembers whose they are."""

from typing import Any

import numpy as np
import pandas as pd


class PerSample(np.ndarray):
    """A NumPy array in all respects, but hcsnip's own calls match it to a table by `samples`.

    An array that is derived from it, perhaps in another order, has no names.
    """

    samples: pd.Index | None = None
    # Of labels that the other patients' outcomes guided: see `SurvivalSnipper.design_effect_`.
    design_effect: float = 1.0

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)

    def __getitem__(self, key: Any) -> Any:
        return np.asarray(self)[key]

    def __repr__(self) -> str:
        return repr(np.asarray(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return per_sample, (np.asarray(self), self.samples, self.design_effect)


def per_sample(values: Any, samples: pd.Index | None, design_effect: float = 1.0) -> Any:
    if samples is None and design_effect == 1:
        return values
    named = values.view(PerSample)
    named.samples, named.design_effect = samples, design_effect
    return named


def as_labelled(data: Any) -> Any:
    """A Series in place of an array that knows its samples; anything else as it is."""
    if isinstance(data, PerSample) and data.samples is not None:
        return pd.Series(np.asarray(data), data.samples)
    return data
