"""A snipper's parameters: checked for the recipe, and recorded for the model file."""

from numbers import Integral
from typing import Any

import numpy as np

from hcsnip.kernels.distances import CORRELATIONS
from hcsnip.kernels.linkage import LINKAGES
from hcsnip.kernels.quality import check_quality
from hcsnip.learning.settings import SCREENS, Settings
from hcsnip.method.selection import CRITERIA
from hcsnip.method.subtyping import SnipSettings
from hcsnip.support.checks import check_choice, check_count, check_number, check_seed
from hcsnip.support.errors import InputError

# The distances that make sense between centred profiles and a cluster's mean.
METRICS = (
    *CORRELATIONS,
    "euclidean",
    "sqeuclidean",
    "manhattan",
    "cityblock",
    "maximum",
    "chebyshev",
    "minkowski",
    "canberra",
)


def _count_or_auto(value: Any, name: str, auto: int) -> int:
    if isinstance(value, Integral | float):
        return check_count(value, name)
    if value != "auto":
        raise InputError(f"{name} must be 'auto' or a whole number; got {value!r}.")
    return auto


def check_settings(snipper: Any, p: int, seed: int | None) -> Settings:
    """For `p` usable features. `seed` serves where the snipper has no `random_state`."""
    screen = check_choice(snipper.features, "features", SCREENS)
    metric = check_choice(snipper.metric, "metric", METRICS)
    usual = {"survival": min(200, p // 3), "variance": min(1000, p // 3)}.get(screen, p)
    count = _count_or_auto(snipper.n_features, "n_features", max(usual, 10))
    count = p if screen == "all" else min(count, p)
    if metric in CORRELATIONS and count < 3:
        raise InputError(
            f"A correlation between patients needs 3 or more features that vary, and there are "
            f"{count}. Use metric='euclidean'."
        )
    snip = SnipSettings(
        check_choice(snipper.linkage, "linkage", LINKAGES),
        _count_or_auto(snipper.min_cluster_size, "min_cluster_size", 0),
        check_quality(snipper.quality, "quality"),
    )
    criterion = check_choice(snipper.criterion, "criterion", CRITERIA)
    guidance = check_number(snipper.guidance, "guidance", 0, 100) * (screen == "survival")
    own_seed = check_seed(seed if snipper.random_state is None else snipper.random_state)
    return Settings(screen, count, metric, snip, criterion, guidance, own_seed)


def recorded_parameters(snipper: Any) -> dict[str, Any]:
    """A function or a random generator cannot be stored, and prediction needs neither."""
    parameters = snipper.get_params()
    if callable(snipper.quality):
        parameters["quality"] = f"function {getattr(snipper.quality, '__name__', '')}"
    if isinstance(snipper.random_state, np.random.Generator | np.random.RandomState):
        parameters["random_state"] = None
    return parameters
