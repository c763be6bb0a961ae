"""Filling the gaps in centred profiles."""

import numpy as np

from hcsnip.support.jit import kernel
from hcsnip.support.types import Floats


@kernel
def zero_gaps(centred: Floats, spread: Floats, times_seen: Floats) -> Floats:
    """Set gaps to 0 and count the values; return each patient's mean size, in `spread`s."""
    deviations = np.empty(len(centred))
    for i in range(len(centred)):
        total = count = 0.0
        for j in range(len(spread)):
            is_seen = centred[i, j] == centred[i, j]
            centred[i, j] = centred[i, j] if is_seen else 0.0
            size = abs(centred[i, j]) / (spread[j] + 1e-300)
            total += size if size < 10 else 10.0
            count += is_seen
            times_seen[j] += is_seen
        deviations[i] = total / max(count, 1.0)
    return deviations
