"""Step 2: the principal components, which are what the profiles have in common."""

import numpy as np
from scipy.linalg import eigh

from hcsnip.support.parallel import interruptible
from hcsnip.support.types import Floats

N_COMPONENTS = 20
_EXACT_UP_TO = 400
_KRYLOV_WIDTH, _KRYLOV_STEPS = 30, 6


def component_coefficients(centred: Floats, is_gram: bool) -> Floats:
    """What to multiply centred rows, or products, by to get the components.

    Each one's variance is lessened by that of the first one left out. A component then fades in
    as it gains strength, and nothing jumps when two change places.
    """
    square = centred if is_gram else centred.T @ centred
    strength, axes = _leading_axes(square, N_COMPONENTS + 1)
    floor = max(strength[N_COMPONENTS], 0) if len(strength) > N_COMPONENTS else 0
    strength, axes = strength[:N_COMPONENTS], axes[:, :N_COMPONENTS]
    excess = np.where(strength > 1e-6, np.maximum(strength - floor, 0), 0)
    strength = np.maximum(strength, 1e-6)
    return axes * np.sqrt(excess) / (strength if is_gram else np.sqrt(strength))


@interruptible
def _leading_axes(square: Floats, count: int) -> tuple[Floats, Floats]:
    """The largest eigenvalues, falling, and their vectors."""
    n = len(square)
    if n > _EXACT_UP_TO:
        basis, image = _krylov_basis(square)
        strength, axes = _leading_axes((basis.T @ image).astype(float), count)
        return strength, basis @ axes
    wanted = None if n <= 6 * count else [n - count, n - 1]
    strength, axes = (
        np.linalg.eigh(square) if wanted is None else eigh(square, subset_by_index=wanted)
    )
    return strength[: -count - 1 : -1], axes[:, : -count - 1 : -1]


def _krylov_basis(square: Floats) -> tuple[Floats, Floats]:
    """An orthonormal basis that holds the leading axes, and `square` times it.

    It starts from the longest rows, so that it does not depend on their order.
    """
    longest = np.argsort(-np.einsum("ij,ij->i", square, square, dtype=float))[:_KRYLOV_WIDTH]
    basis, image = np.zeros((2, _KRYLOV_WIDTH * _KRYLOV_STEPS, len(square)))
    block, used = square[longest].astype(float), 0
    for _ in range(_KRYLOV_STEPS):
        # What is left of a direction that the basis already holds is rounding, and is dropped.
        least = 1e-9 * np.einsum("ij,ij->i", block, block).max(initial=0) + 1e-300
        for floor in (least, 0.25):
            block = block - (block @ basis[:used].T) @ basis[:used]
            lengths, axes = np.linalg.eigh(block @ block.T)
            block = (axes[:, lengths > floor] / np.sqrt(lengths[lengths > floor])).T @ block
        own = slice(used, used := used + len(block))
        basis[own] = block
        image[own] = block = (block.astype(square.dtype) @ square).astype(float)
    # Rows of zeros keep the number of axes the same for data of low rank.
    return basis[: max(used, _KRYLOV_WIDTH)].T, image[: max(used, _KRYLOV_WIDTH)].T
