"""Held-out calls of subtype classifiers. Nothing is learned from a held-out sample."""

from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.model_selection import StratifiedKFold

from hcsnip.kernels.kmeans import as_points, centred, kmeans
from hcsnip.support.checks import check_count, check_seed
from hcsnip.support.errors import InputError, some
from hcsnip.support.parallel import counted, parallel_map
from hcsnip.support.types import Bools, Floats, Ints, Seed

_KMEANS_STARTS = 20


def out_of_fold_calls(
    values: Floats,
    groups: Ints,
    names: list[Any],
    n_subtypes: int | None,
    classifier: Any,
    cv: int,
    random_state: Seed,
    n_jobs: int | None,
) -> tuple[Bools, Bools]:
    """Each sample's calls by every subtype's classifier, and by one for all cases.

    `groups` is 0 for a control, and indexes `names`. Given `n_subtypes`, each training fold's cases
    are clustered anew, so a column of calls is a different subtype from fold to fold.
    """
    cv, sizes = check_count(cv, "cv", least=2), np.bincount(groups)
    if sizes.min() < cv:
        raise InputError(
            f"{cv} folds need {cv} samples in every group, but {some([names[sizes.argmin()]])} has "
            f"{sizes.min()}. Use fewer folds, or merge small subtypes."
        )
    k = len(sizes) - 1 if n_subtypes is None else check_count(n_subtypes, "n_subtypes", least=2)
    fewest_cases = sizes[1:].sum() * (cv - 1) // cv
    if k > fewest_cases:
        raise InputError(f"n_subtypes is {k}, but a training fold has only {fewest_cases} cases.")
    seed = check_seed(random_state) % 2**32
    classifier = _seeded(classifier, seed)
    folds = list(StratifiedKFold(cv, shuffle=True, random_state=seed).split(values, groups))

    def training_subtypes(train: Ints) -> Ints:
        subtypes = groups[train]
        if n_subtypes is not None:
            cases = centred(_filled(values, train[subtypes > 0], train))
            rng = np.random.default_rng(seed)
            subtypes[subtypes > 0] = 1 + kmeans(as_points(cases), k, _KMEANS_STARTS, rng)
        return subtypes

    def call(task: tuple[Ints, Ints, Ints, int]) -> Bools:
        train, test, subtypes, target = task
        used = (subtypes == 0) | (subtypes == target) | (target == 0)
        rows, is_case = _filled(values, train[used], train), (subtypes[used] > 0).astype(int)
        try:
            return clone(classifier).fit(rows, is_case).predict(_filled(values, test, train)) == 1
        except ValueError as error:
            raise InputError(
                f"{type(classifier).__name__} failed on {is_case.sum()} cases and "
                f"{np.sum(is_case == 0)} controls: {error}"
            ) from error

    # Target 0 is all cases together.
    found = [(train, test, training_subtypes(train)) for train, test in folds]
    tasks = [(*fold, target) for fold in found for target in range(k + 1)]
    calls = np.zeros((len(values), k + 1), bool)
    results = counted(parallel_map(call, tasks, n_jobs), len(tasks), "classifiers")
    for (_, test, _, target), called in zip(tasks, results, strict=True):
        calls[test, target] = called
    return calls[:, 1:], calls[:, 0]


def _seeded(classifier: Any, seed: int) -> Any:
    """A copy whose unset random states are `seed`; boosted trees by default."""
    if classifier is None:
        # Trying every feature at every split would take minutes on a whole transcriptome.
        classifier = GradientBoostingClassifier(max_depth=2, max_features="sqrt")
    is_estimator = all(hasattr(classifier, method) for method in ("get_params", "fit", "predict"))
    if isinstance(classifier, type) or not is_estimator or not is_classifier(classifier):
        raise InputError(
            "classifier must be a scikit-learn classifier, such as LogisticRegression(); got "
            f"{classifier!r}."
        )
    settings = classifier.get_params().items()
    unset = [name for name, value in settings if name.endswith("random_state") and value is None]
    return clone(classifier).set_params(**dict.fromkeys(unset, seed))


def _filled(values: Floats, rows: Ints, train: Ints) -> Floats:
    """These rows, with each gap set to its feature's training mean."""
    chosen = values[rows]
    gappy = np.flatnonzero(np.isnan(chosen).any(axis=0))
    means = np.ma.masked_invalid(values[np.ix_(train, gappy)]).mean(axis=0).filled(0)
    chosen[:, gappy] = np.where(np.isnan(chosen[:, gappy]), means, chosen[:, gappy])
    return chosen
