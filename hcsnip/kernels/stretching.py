"""Stretching distances along a score."""

from hcsnip.support.jit import kernel
from hcsnip.support.types import Floats


@kernel
def stretch(dis: Floats, guide: Floats, guidance: float) -> float:
    """Add squared differences in the guide, averaging `guidance` times the distances."""
    n, total, squares = len(dis), 0.0, 0.0
    for i in range(n):
        squares += guide[i] ** 2
        for j in range(n):
            total += dis[i, j]
    weight = guidance * total / (2 * n * squares) if squares > 1e-20 else 0.0
    for i in range(n):
        for j in range(n):
            dis[i, j] += weight * (guide[i] - guide[j]) ** 2
    return weight
