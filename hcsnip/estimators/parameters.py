"""A snipper's parameters: checked for the recipe, and recorded for the model file."""

from numbers import Integral
from typing import Any

import numpy as np

from hcsnip.kernels.distances import CORRELATIONS
from hcsnip.kernels.linkage import LINKAGES
from hcsnip.kernels.quality import check_quality
from hcsnip.learning.settings import SCREENS, Settings
from hcsnip.method.selection import CRITERIA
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


def _count_or_auto(value: Any, name: str, least: int = 1) -> int | None:
    if isinstance(value, Integral | float):
        return check_count(value, name, least)
    if not (isinstance(value, str) and value == "auto"):
        raise InputError(f"{name} must be 'auto' or a whole number; got {value!r}.")
    return None


def check_settings(snipper: Any) -> Settings:
    if not (isinstance(snipper.log, bool | np.bool_) or snipper.log == "auto"):
        raise InputError(f"log must be 'auto', True or False; got {snipper.log!r}.")
    screen = check_choice(snipper.features, "features", SCREENS)
    own_seed = check_seed(0 if snipper.random_state is None else snipper.random_state)
    return Settings(
        screen=screen,
        n_features=_count_or_auto(snipper.n_features, "n_features"),
        metric=check_choice(snipper.metric, "metric", METRICS),
        linkage=check_choice(snipper.linkage, "linkage", LINKAGES),
        min_cluster_size=_count_or_auto(snipper.min_cluster_size, "min_cluster_size"),
        n_clusters=_count_or_auto(snipper.n_clusters, "n_clusters", 2),
        criterion=check_choice(snipper.criterion, "criterion", CRITERIA),
        quality=check_quality(snipper.quality, "quality"),
        guidance=check_number(snipper.guidance, "guidance", 0, 100) * (screen == "survival"),
        log="auto" if snipper.log == "auto" else bool(snipper.log),
        seed=own_seed * (screen == "sparse"),
    )


def recorded_parameters(snipper: Any) -> dict[str, Any]:
    """A function or a random generator cannot be stored, and prediction needs neither."""
    parameters = snipper.get_params()
    if callable(snipper.quality):
        parameters["quality"] = f"function {getattr(snipper.quality, '__name__', '')}"
    if isinstance(snipper.random_state, np.random.Generator | np.random.RandomState):
        parameters["random_state"] = None
    return parameters
