"""Correlated noise for simulated cohorts."""

import numpy as np

from hcsnip.support.jit import kernel
from hcsnip.support.types import Floats


@kernel
def autoregressive(noise: Floats, r: float) -> Floats:
    """Give independent unit-variance columns the correlation `r ** |i − j|`, in place."""
    fresh = np.sqrt(1 - r * r)
    for i in range(noise.shape[0]):
        for j in range(1, noise.shape[1]):
            noise[i, j] = r * noise[i, j - 1] + fresh * noise[i, j]
    return noise
