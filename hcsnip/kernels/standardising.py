"""Each feature's centre and spread, and profiles in those units. NaN is a gap."""

import numpy as np

from hcsnip.support.jit import kernel
from hcsnip.support.types import Floats


@kernel
def extremes(values: Floats) -> Floats:
    """Four rows: each column's least value, its second least, second greatest and greatest."""
    found = np.empty((4, values.shape[1]))
    least, low, high, most = found[0], found[1], found[2], found[3]
    for j in range(len(least)):
        least[j], low[j], high[j], most[j] = np.inf, np.inf, -np.inf, -np.inf
    for i in range(len(values)):
        for j in range(len(least)):
            x = values[i, j] if values[i, j] == values[i, j] else np.inf
            other = x if x > least[j] else least[j]
            low[j] = other if other < low[j] else low[j]
            least[j] = x if x < least[j] else least[j]
        for j in range(len(least)):
            x = values[i, j] if values[i, j] == values[i, j] else -np.inf
            other = x if x < most[j] else most[j]
            high[j] = other if other > high[j] else high[j]
            most[j] = x if x > most[j] else most[j]
    return found


@kernel
def clipped_moments(values: Floats, low: Floats, high: Floats) -> Floats:
    """Three rows: each column's mean, standard deviation and count, within finite bounds."""
    found = np.zeros((3, len(low)))
    total, squares, count = found[0], found[1], found[2]
    for i in range(len(values)):
        for j in range(len(low)):
            x = values[i, j]
            count[j] += 1.0 if x == x else 0.0
            # Measuring from the bound keeps a constant column exactly constant.
            x = (x if x < high[j] else high[j]) - low[j] if x > low[j] else 0.0
            total[j] += x
            squares[j] += x * x
    for j in range(len(low)):
        mean = total[j] / count[j]
        variance = squares[j] / count[j] - mean * mean
        squares[j] = np.sqrt(variance) if variance > 1e-14 * mean * mean else 0.0
        total[j] = low[j] + mean
    return found


@kernel
def standardise(values: Floats, low: Floats, high: Floats, mean: Floats, scale: Floats) -> Floats:
    """Clip, centre and multiply by `scale`, in place; gaps become 0.

    Returns two rows: each patient's mean size before clipping, counting none above 10, and the
    number of their gaps. A feature whose `scale` is NaN is a gap.
    """
    found = np.empty((2, len(values)))
    for i in range(len(values)):
        total = count = 0.0
        for j in range(len(mean)):
            x = values[i, j]
            is_seen = (x == x) & (scale[j] == scale[j])
            size = abs(x - mean[j]) * scale[j]
            total += (size if size < 10 else 10.0) if is_seen else 0.0
            count += 1.0 if is_seen else 0.0
            x = (x if x < high[j] else high[j]) if x > low[j] else low[j]
            values[i, j] = (x - mean[j]) * scale[j] if is_seen else 0.0
        found[0, i], found[1, i] = total / max(count, 1.0), len(mean) - count
    return found
