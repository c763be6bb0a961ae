"""One gate from an estimator's settings and data to what the engine takes."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats.contingency import crosstab, expected_freq

from hcsnip.estimators.fingerprint import fingerprint
from hcsnip.estimators.parameters import check_settings
from hcsnip.learning.cohort import Cohort, Patients, prepare_cohort
from hcsnip.learning.preparation import FEWEST_IN_BATCH
from hcsnip.learning.recipe import Clustering
from hcsnip.learning.settings import Settings
from hcsnip.method.covariate_coding import CovariateCoding
from hcsnip.model.inputs import UNNAMED, covariate_table, split_layers, title_of
from hcsnip.model.layer import Layer
from hcsnip.support.checks import (
    Profiles,
    check_groups,
    check_profiles,
    row_names,
    strata_within_studies,
)
from hcsnip.support.errors import InputError, some
from hcsnip.support.limits import check_sample_count
from hcsnip.support.outcome import check_y
from hcsnip.support.parallel import blas_threads_for
from hcsnip.support.types import Floats, Ints

_FEWEST_SAMPLES = 4


class Prepared(NamedTuple):
    """A cohort, with a `fingerprint` of all that it was made from."""

    cohort: Cohort
    fingerprint: bytes


def check_training(
    snipper: Any,
    X: Any,
    y: Any,
    strata: Any = None,
    covariates: Any = None,
    batch: Any = None,
    *,
    earlier: Prepared | None = None,
) -> tuple[Prepared, Settings]:
    """The prepared cohort, which is the `earlier` one if nothing changed, and the settings."""
    settings = check_settings(snipper)
    given = {name: _check_layer(name, part) for name, part in split_layers(X).items()}
    patients = check_patients(list(given.values()), y, strata, covariates, batch)
    shaping = settings.log, settings.screen, settings.n_features, settings.metric, settings.seed
    key = fingerprint(
        *given, *given.values(), *patients.survival, *patients[:1], *patients[2:], shaping,
        settings.screens_by_outcome,
    )  # fmt: skip
    if earlier is not None and earlier.fingerprint == key:
        return earlier, settings
    with blas_threads_for(max(len(each.values) * each.values.size for each in given.values())):
        return Prepared(prepare_cohort(patients, given, settings), key), settings


def _check_layer(name: str, X: Any) -> Profiles:
    profiles = check_profiles(X, title_of(name))
    names = profiles.features
    if name == UNNAMED or names is None or names.is_unique:
        return profiles
    # A gene's several probes repeat its name early on; a second layer only after the first's end.
    is_repeat = names.duplicated()
    if is_repeat.mean() >= 0.2 and is_repeat.argmax() >= max(names.nunique() / 2, 5):
        raise InputError(
            f"The layer name {name!r} seems to be repeated: its features start over, with "
            f"{some(names[is_repeat], 3)}. Give each layer a name of its own."
        )
    return profiles


def check_patients(
    layers: list[Profiles], y: Any, strata: Any, covariates: Any, batch: Any
) -> Patients:
    n, p = layers[0].values.shape
    if n != p and np.ndim(y) and len(y) == p and len(layers) == 1:
        raise InputError(
            f"y has {p} entries, which matches the columns of X, not its {n} rows. X must be "
            "samples × features; it looks transposed, so pass X.T."
        )
    check_sample_count(n)
    samples = next((each.samples for each in layers if each.samples is not None), row_names(y))
    survival = check_y(y, n, samples)
    if n < _FEWEST_SAMPLES:
        raise InputError(f"X needs at least {_FEWEST_SAMPLES} samples; it has {n}.")
    stratum = None if strata is None else check_groups(strata, "strata", n, samples)[0]
    study, studies = (None, None) if batch is None else _check_batch(batch, n, samples)
    groups = study if stratum is None else stratum
    if stratum is not None and study is not None:
        groups = strata_within_studies(stratum, study)
    if groups is not None and groups.max() + 1 > n / 2:
        raise InputError(f"strata has {groups.max() + 1} levels for {n} samples; merge them.")
    coding, design = _check_covariates(covariates, n, samples)
    return Patients(samples, survival, stratum, study, studies, groups, coding, design)


def _check_batch(batch: Any, n: int, samples: pd.Index | None) -> tuple[Ints, pd.Index]:
    codes, names = check_groups(batch, "batch", n, samples)
    if len(small := names[np.bincount(codes) < FEWEST_IN_BATCH]):
        raise InputError(
            f"The batches {some(small)} have fewer than {FEWEST_IN_BATCH} patients, too few to "
            "learn their scale from. Merge them with similar batches, or leave them out."
        )
    return codes, names


def _check_covariates(
    covariates: Any, n: int, samples: pd.Index | None
) -> tuple[CovariateCoding | None, Floats]:
    if covariates is None:
        return None, np.empty((n, 0))
    table = covariate_table(covariates, n, samples)
    coding = CovariateCoding.learn(table)
    design = coding.design(table)
    rank = np.linalg.matrix_rank(design) if design.size else 0
    if not 0 < rank <= n // 3:
        raise InputError(f"covariates vary in {rank} ways; {n} samples allow 1 to {n // 3}.")
    return coding, design


def check_refit(
    snipper: Any, X: Any, y: Any, strata: Any, covariates: Any, batch: Any
) -> tuple[Cohort, Settings]:
    """The training data again, refusing to drop an adjustment that the model was fitted with."""
    if (model := getattr(snipper, "model_", None)) is not None:
        for name, given, was_given in [
            ("covariates", covariates, model.covariate_names),
            ("strata", strata, model.is_stratified),
            ("batch", batch, model.is_batched),
        ]:
            if was_given and given is None:
                raise InputError(f"The model was fitted with {name}: pass the same {name}= here.")
    prepared, settings = check_training(
        snipper, X, y, strata, covariates, batch, earlier=snipper._prepared
    )
    return prepared.cohort, settings


def refuse_repeated_strata(strata: Ints | None, clustering: Clustering) -> None:
    """Clusters that are the strata say nothing, since patients are only compared within those."""
    if strata is None or strata.max() == 0 or len(clustering.clusters.sizes) == 1:
        return
    n, n_levels, components = len(strata), strata.max() + 1, clustering.placement.points[:, 1:]
    within = components - pd.DataFrame(components).groupby(strata).transform("mean").to_numpy()
    # Both measures allow for what so many levels would explain by chance.
    unexplained = (within**2).sum() / (n - n_levels) / max((components**2).sum() / (n - 1), 1e-300)
    table = crosstab(clustering.clusters.labels, strata).count
    chi2 = ((table - expected_freq(table)) ** 2 / expected_freq(table)).sum()
    cramer_squared = (chi2 - np.prod(np.array(table.shape) - 1)) / n / (min(table.shape) - 1)
    if unexplained < 0.4 or cramer_squared > 0.85**2:
        raise InputError(
            "The strata differ so much in their profiles that the clusters would merely repeat "
            "them. Pass them as batch= (--batch), which takes that difference out."
        )


def announce_log(snipper: Any, layers: list[Layer]) -> None:
    if snipper.log == "auto" and any(layer.is_logged for layer in layers):
        warnings.warn(
            "The data look unlogged, so logarithms were taken. Set log to False to prevent that.",
            stacklevel=3,
        )
