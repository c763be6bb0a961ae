"""One gate from an estimator's settings and data to what the engine takes."""

import warnings
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hcsnip.estimators.fingerprint import fingerprint
from hcsnip.estimators.parameters import check_settings
from hcsnip.learning.cohort import Cohort, Patients, prepare_cohort
from hcsnip.learning.preparation import learn_layer
from hcsnip.learning.settings import Settings
from hcsnip.model.covariates import covariate_table
from hcsnip.support.checks import (
    Profiles,
    check_groups,
    check_profiles,
    row_names,
)
from hcsnip.support.errors import InputError
from hcsnip.support.outcome import check_y
from hcsnip.support.repeats import refuse_repeats
from hcsnip.support.types import Floats

_FEWEST_SAMPLES = 4


class Prepared(NamedTuple):
    """A cohort, with fingerprints of the `profiles` and of `all_else` that it was made from."""

    cohort: Cohort
    profiles: bytes
    all_else: bytes


def check_training(
    snipper: Any,
    X: Any,
    y: Any,
    strata: Any = None,
    covariates: Any = None,
    seed: int | None = None,
    *,
    earlier: Prepared | None = None,
    guided: bool = True,
) -> tuple[Prepared, Settings]:
    """The prepared cohort, which is the `earlier` one if nothing changed, and the settings."""
    if not (isinstance(snipper.log, bool | np.bool_) or snipper.log == "auto"):
        raise InputError(f"log must be 'auto', True or False; got {snipper.log!r}.")
    profiles = check_profiles(X)
    patients = _check_patients(profiles, y, strata)
    n = len(profiles.values)
    table = None if covariates is None else covariate_table(covariates, n, patients.names)

    def settings_for(values: Floats) -> Settings:
        settings = check_settings(snipper, values.shape[1], seed)
        return settings if guided else replace(settings, guidance=0.0)

    shaping = snipper.log, snipper.features, snipper.metric, snipper.guidance
    all_else = fingerprint(patients.names, *patients.survival, patients.strata, table, shaping)
    prints = fingerprint(profiles), all_else
    if earlier is not None and (earlier.profiles, earlier.all_else) == prints:
        return earlier, settings_for(earlier.cohort.values)
    layer, values = learn_layer(profiles, snipper.log)
    refuse_repeats(values, patients.survival, patients.names)
    settings = settings_for(values)
    return Prepared(prepare_cohort(patients, [layer], values, table, settings), *prints), settings


def _check_patients(profiles: Profiles, y: Any, strata: Any) -> Patients:
    (n, p), samples = profiles.values.shape, profiles.samples
    if n != p and np.ndim(y) and len(y) == p:
        raise InputError(
            f"y has {p} entries, which matches the columns of X, not its {n} rows. X must be "
            "samples × features; it looks transposed, so pass X.T."
        )
    samples = row_names(y) if samples is None else samples
    survival = check_y(y, n, samples)
    if n < _FEWEST_SAMPLES:
        raise InputError(f"X needs at least {_FEWEST_SAMPLES} samples; it has {n}.")
    groups = None if strata is None else check_groups(strata, "strata", n, samples)[0]
    if groups is not None and groups.max() + 1 > n / 2:
        raise InputError(f"strata has {groups.max() + 1} levels for {n} samples; merge them.")
    return Patients(samples, survival, survival, groups)


def check_refit(
    snipper: Any, X: Any, y: Any, strata: Any, covariates: Any, seed: int
) -> tuple[Cohort, Settings]:
    """The training data again, refusing to drop an adjustment that the model was fitted with."""
    model = getattr(snipper, "model_", None)
    if model is not None and model.covariates is not None and covariates is None:
        raise InputError("The model was fitted with covariates: pass the same covariates= here.")
    if model is not None and model.is_stratified and strata is None:
        raise InputError("The model was fitted with strata: pass the same strata= here.")
    prepared, settings = check_training(
        snipper, X, y, strata, covariates, seed, earlier=snipper._prepared
    )
    return prepared.cohort, settings


def announce_log(snipper: Any, cohort: Cohort) -> None:
    if snipper.log == "auto" and any(layer.logged for layer in cohort.layers):
        warnings.warn(
            "The data look unlogged, so log2(x + 1) was taken. Set log to False to prevent that.",
            stacklevel=3,
        )
