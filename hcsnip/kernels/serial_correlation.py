"""The correlation of each class number with the next, on which PQA rests."""

import numpy as np

from hcsnip.kernels.candidates import renumber
from hcsnip.support.jit import kernel
from hcsnip.support.types import Floats, Ints


@kernel
def serial_correlation(x: Ints) -> float:
    """Pearson's correlation of `x[1:]` with `x[:-1]`, or 0 if either is constant."""
    pairs = len(x) - 1
    # The sums are of whole numbers, so they are exact.
    total = squares = products = 0.0
    for i in range(pairs):
        value = float(x[i])
        total += value
        squares += value * value
        products += value * x[i + 1]
    first, last = float(x[0]), float(x[pairs])
    later_total = total - first + last
    later_squares = squares - first * first + last * last
    spread = (pairs * squares - total * total) * (pairs * later_squares - later_total * later_total)
    return (pairs * products - total * later_total) / np.sqrt(spread) if spread > 0 else 0.0


@kernel
def shuffled_correlations(x: Ints, n_classes: int, permutations: Ints) -> Floats:
    """For each permutation of `x`, its correlation as it stands and after renumbering."""
    result = np.empty((len(permutations), 2))
    shuffled, number_of = np.empty(len(x), np.int64), np.empty(n_classes, np.int64)
    for draw in range(len(permutations)):
        for i in range(len(x)):
            shuffled[i] = x[permutations[draw, i]]
        result[draw, 0] = serial_correlation(shuffled)
        renumber(shuffled, number_of)
        result[draw, 1] = serial_correlation(shuffled)
    return result


@kernel
def scrambled_correlations(x: Ints, n_classes: int, counts: Ints, permutations: Ints) -> Floats:
    """The correlation after shuffling m random entries of `x`, by permutation and m in `counts`.

    One permutation serves every m. The positions at which it is below m are a random subset, and
    its values there are an independent shuffle of that subset.
    """
    n = len(x)
    result = np.empty((len(permutations), len(counts)))
    scrambled, number_of = np.empty(n, np.int64), np.empty(n_classes, np.int64)
    chosen = np.empty(n + 1, np.int64)
    for draw in range(len(permutations)):
        for level in range(len(counts)):
            found = 0
            for i in range(n):
                scrambled[i] = x[i]
                chosen[found] = i
                found += permutations[draw, i] < counts[level]
            for j in range(found):
                scrambled[chosen[j]] = x[chosen[permutations[draw, chosen[j]]]]
            renumber(scrambled, number_of)
            result[draw, level] = serial_correlation(scrambled)
    return result
