"""The largest inputs accepted. docs/limits.md gives the reasons."""

from hcsnip.support.errors import InputError

MAX_SAMPLES = 20_000
MAX_CANDIDATES = 100_000_000
MAX_STORED = 100_000_000
MAX_LISTED_LABELS = 1_000_000_000
MAX_PERMUTATIONS = 1_000_000
MAX_FILE_BYTES = 4 * 2**30
MAX_SIMULATED_VALUES = 200_000_000


def check_sample_count(n_samples: int) -> None:
    """Refuse a cohort whose matrix of distances would not fit in a workstation's memory."""
    if n_samples > MAX_SAMPLES:
        raise InputError(
            f"{n_samples:,} samples exceed the limit of {MAX_SAMPLES:,}. If the matrix is "
            "transposed, turn it; otherwise fit a random subset and assign the rest as new samples."
        )


def check_simulated_size(n_samples: int, n_features: int) -> None:
    if n_samples * n_features > MAX_SIMULATED_VALUES:
        raise InputError(
            f"{n_samples:,} samples × {n_features:,} features exceed the limit of "
            f"{MAX_SIMULATED_VALUES:,} simulated values; lower one of them."
        )
