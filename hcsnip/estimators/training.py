"""One gate from an estimator's settings and data to what the engine takes."""

import warnings
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hcsnip.estimators.covariates import Adjustment, adjust
from hcsnip.estimators.preparation import Preparation, learn_preparation
from hcsnip.kernels.distances import CORRELATIONS
from hcsnip.kernels.linkage import LINKAGES
from hcsnip.kernels.quality import check_quality
from hcsnip.method.learning import SCREENS, Features, Recipe, learning_features
from hcsnip.method.selection import CRITERIA
from hcsnip.method.subtyping import SnipSettings
from hcsnip.support.checks import (
    check_choice,
    check_count,
    check_groups,
    check_number,
    check_profiles,
    check_seed,
    named,
    row_names,
)
from hcsnip.support.errors import InputError
from hcsnip.support.outcome import Survival, check_y
from hcsnip.support.types import Floats, Ints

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
_FEWEST_SAMPLES = 4


class Training(NamedTuple):
    """Prepared data. `outcome` is `survival` itself unless covariates were taken out of it."""

    values: Floats
    survival: Survival
    outcome: Survival
    strata: Ints | None
    samples: pd.Index | None
    recipe: Recipe
    preparation: Preparation
    adjustment: Adjustment | None
    covariates: Floats | None

    def features(self) -> Features:
        return learning_features(self.values, self.recipe, self.covariates)


def check_training(
    snipper: Any,
    X: Any,
    y: Any,
    strata: Any = None,
    covariates: Any = None,
    seed: int | None = None,
) -> Training:
    """`seed` serves where the snipper has no `random_state` of its own."""
    if not (isinstance(snipper.log, bool | np.bool_) or snipper.log == "auto"):
        raise InputError(f"log must be 'auto', True or False; got {snipper.log!r}.")
    profiles = check_profiles(X)
    (n, p), samples = profiles.values.shape, profiles.samples
    if n != p and np.ndim(y) and len(y) == p:
        raise InputError(
            f"y has {p} entries, which matches the columns of X, not its {n} rows. X must be "
            "samples × features; it looks transposed, so pass X.T."
        )
    samples = row_names(y) if samples is None else samples
    survival = outcome = check_y(y, n, samples)
    _refuse_repeats(profiles.values, survival, samples)
    if n < _FEWEST_SAMPLES:
        raise InputError(f"X needs at least {_FEWEST_SAMPLES} samples; it has {n}.")
    groups = None if strata is None else check_groups(strata, "strata", n, samples)[0]
    if groups is not None and groups.max() + 1 > n / 2:
        raise InputError(f"strata has {groups.max() + 1} levels for {n} samples; merge them.")
    preparation, values = learn_preparation(profiles, snipper.log)
    recipe = _check_recipe(snipper, values.shape[1], seed)
    adjustment = basis = None
    if covariates is not None:
        adjustment, outcome, basis = adjust(values, survival, covariates, samples, groups)
    return Training(
        values, survival, outcome, groups, samples, recipe, preparation, adjustment, basis
    )


def _refuse_repeats(values: Floats, survival: Survival, samples: pd.Index | None) -> None:
    """A patient who is in a training fold and in its test fold makes noise look prognostic."""
    if samples is not None and samples.has_duplicates:
        repeated = np.flatnonzero(samples.duplicated())
    else:
        # Patients can share a few discrete values by chance, but not ten different ones.
        rows = np.column_stack([*survival, values[:, :: 1 + values.shape[1] // 200]])
        twins = np.flatnonzero(pd.Index([row.tobytes() for row in rows]).duplicated())
        repeated = np.array([i for i in twins if len(np.unique(values[i])) > 10], int)
    if len(repeated):
        raise InputError(
            f"Samples {named(repeated, samples)} are duplicates: they repeat an earlier name, or "
            "an earlier profile and outcome. Keep one sample per patient."
        )


def check_refit(model: Any, X: Any, y: Any, strata: Any, covariates: Any, seed: int) -> Training:
    """The training data again, refusing to drop an adjustment that the model was fitted with."""
    rule = getattr(model, "rule_", None)
    if rule is not None and rule.adjustment is not None and covariates is None:
        raise InputError("The model was fitted with covariates: pass the same covariates= here.")
    if rule is not None and rule.is_stratified and strata is None:
        raise InputError("The model was fitted with strata: pass the same strata= here.")
    return check_training(model, X, y, strata, covariates, seed)


def announce_log(snipper: Any, training: Training) -> None:
    if training.preparation.logged and snipper.log == "auto":
        warnings.warn(
            "The data look unlogged, so log2(x + 1) was taken. Set log to False to prevent that.",
            stacklevel=3,
        )


def _count_or_auto(value: Any, name: str, auto: int) -> int:
    if isinstance(value, Integral | float):
        return check_count(value, name)
    if value != "auto":
        raise InputError(f"{name} must be 'auto' or a whole number; got {value!r}.")
    return auto


def _check_recipe(snipper: Any, p: int, seed: int | None) -> Recipe:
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
    rule = SnipSettings(
        check_choice(snipper.linkage, "linkage", LINKAGES),
        _count_or_auto(snipper.min_cluster_size, "min_cluster_size", 0),
        check_quality(snipper.quality, "quality"),
    )
    criterion = check_choice(snipper.criterion, "criterion", CRITERIA)
    guidance = check_number(snipper.guidance, "guidance", 0, 100) * (screen == "survival")
    own_seed = check_seed(seed if snipper.random_state is None else snipper.random_state)
    return Recipe(screen, count, metric, rule, criterion, guidance, own_seed)
