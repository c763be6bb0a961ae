"""A whole report from one call in Python."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.base import clone

from hcsnip.datasets.dataset import Dataset
from hcsnip.estimators.snipper import SurvivalSnipper
from hcsnip.readers import Cohort
from hcsnip.readers.gene_sets import read_gene_sets
from hcsnip.report.page import Report
from hcsnip.report.request import Request
from hcsnip.report.run import Run, column_names, own_labels
from hcsnip.report.subtypes import describe_fit, fit
from hcsnip.report.validation import describe_validation
from hcsnip.support.checks import check_seed, match_samples
from hcsnip.support.errors import InputError
from hcsnip.support.outcome import check_y
from hcsnip.support.types import Seed
from hcsnip.tables.markers import GeneSets


def subtype_report(
    model: SurvivalSnipper,
    cohort: Cohort | Dataset,
    *,
    covariates: str | Sequence[str] = (),
    strata: str | Sequence[str] = (),
    batch: str | None = None,
    describe: str | Sequence[str] = (),
    gene_sets: GeneSets | str | os.PathLike[str] | None = None,
    labels: Mapping[str, str] | None = None,
    times: Sequence[float] = (),
    reference: int | None = None,
    time_unit: str | None = None,
    n_permutations: int = 999,
    random_state: Seed = 0,
) -> Report:
    """The report that `hcsnip fit` writes, to display in a notebook or to save.

    Parameters
    ----------
    model : SurvivalSnipper
        Unfitted, or fitted to this cohort with these covariates, strata and batch. It is unchanged.
    cohort : Cohort or Dataset
        From `read_cohort` or `hcsnip.datasets`, or any object with the tables `X`, `y` and
        `clinical`.
    covariates, strata : list of str
        Clinical columns to adjust for, and to compare within.
    batch : str, optional
        The clinical column of studies or platforms. By default, the cohort's own `batch`.
    describe : list of str
        Clinical columns to tabulate by subtype, and to draw above the heatmap.
    gene_sets : path or dict, optional
        A GMT file, or each set's genes, to test the markers against.
    labels : dict, optional
        A name to print for any clinical column.
    times : list of float
        When to give survival, AUC and calibration. By default, up to three round times.
    reference : int, optional
        The subtype that hazard ratios compare with. By default, the first that has five events.
    time_unit : str, optional
        Such as "days" or "months". By default, the cohort's own, if it has one.
    n_permutations : int
        The smallest possible p-value is 1 / (`n_permutations` + 1).
    random_state : int, Generator or None
        Seeds the permutations, the folds and the resamples.

    Returns
    -------
    Report
        It has `summary`, `tables`, `figures` and `html`, and `save(folder)` writes them all.

    Examples
    --------
    >>> import hcsnip
    >>> cohort = hcsnip.datasets.load_breast_cancer()
    >>> report = subtype_report(hcsnip.SurvivalSnipper(), cohort, n_permutations=19)
    >>> report.summary["n_samples"]
    198
    """
    run, request = _plan(
        model,
        cohort,
        covariates,
        strata,
        batch,
        describe,
        gene_sets,
        labels,
        times,
        reference,
        time_unit,
    )
    run = replace(
        run, snipper=clone(model), n_permutations=n_permutations, seed=check_seed(random_state)
    )
    refit = fit(run, request)
    risk = getattr(model, "risk_", refit.risk_)
    if len(risk) != refit.n_clusters_ or not np.allclose(risk, refit.risk_):
        raise InputError(
            "The model is not what this cohort gives with these covariates, strata and batch. "
            "Name those that it was fitted with, or pass an unfitted model."
        )
    return describe_fit(run, request, refit)


def validation_report(
    model: SurvivalSnipper,
    cohort: Cohort | Dataset,
    *,
    covariates: str | Sequence[str] = (),
    strata: str | Sequence[str] = (),
    batch: str | None = None,
    describe: str | Sequence[str] = (),
    gene_sets: GeneSets | str | os.PathLike[str] | None = None,
    labels: Mapping[str, str] | None = None,
    times: Sequence[float] = (),
    reference: int | None = None,
    time_unit: str | None = None,
    recenter: bool = False,
    training: pd.DataFrame | Sequence[str] | None = None,
) -> Report:
    """The report that `hcsnip validate` writes, on a fitted model in an external cohort.

    Parameters
    ----------
    model : SurvivalSnipper
        Fitted, or loaded. It is unchanged.
    cohort : Cohort or Dataset
        From `read_cohort` or `hcsnip.datasets`, or any object with the tables `X`, `y` and
        `clinical`.
    covariates, strata : list of str
        Clinical columns to adjust for, and to compare within.
    batch : str, optional
        The clinical column of studies or platforms. By default, the cohort's own `batch`.
    describe : list of str
        Clinical columns to tabulate by subtype, and to draw above the heatmap.
    gene_sets : path or dict, optional
        A GMT file, or each set's genes, to test the markers against.
    labels : dict, optional
        A name to print for any clinical column.
    times : list of float
        When to give survival, AUC and calibration. By default, up to three round times.
    reference : int, optional
        The subtype that hazard ratios compare with. By default, the first that has five events.
    time_unit : str, optional
        Such as "days" or "months". By default, the cohort's own, if it has one.
    recenter : bool, default False
        First adapt the model to this cohort's platform.
    training : DataFrame or list of names, optional
        A loaded model's training patients, as in `SurvivalSnipper.check_overlap`.

    Returns
    -------
    Report
        It has `summary`, `tables`, `figures` and `html`, and `save(folder)` writes them all.

    Examples
    --------
    >>> import hcsnip
    >>> first, second = (hcsnip.datasets.simulate_cohort(90, 60, random_state=s) for s in (0, 1))
    >>> model = hcsnip.SurvivalSnipper().fit(first.X, first.y)
    >>> validation_report(model, second, recenter=True).summary["overlap_checked"]
    'names and profiles'
    """
    run, request = _plan(
        model,
        cohort,
        covariates,
        strata,
        batch,
        describe,
        gene_sets,
        labels,
        times,
        reference,
        time_unit,
    )
    return describe_validation(run, request, recenter, training)


def _plan(
    model: SurvivalSnipper,
    cohort: Cohort | Dataset,
    covariates: str | Sequence[str],
    strata: str | Sequence[str],
    batch: str | None,
    describe: str | Sequence[str],
    gene_sets: GeneSets | str | os.PathLike[str] | None,
    labels: Mapping[str, str] | None,
    times: Sequence[float],
    reference: int | None,
    time_unit: str | None,
) -> tuple[Run, Request]:
    if not isinstance(model, SurvivalSnipper):
        raise InputError(f"model must be a SurvivalSnipper; got {type(model).__name__}.")
    cohort = _as_cohort(cohort)
    clinical = cohort.clinical
    if batch is not None:
        cohort = replace(cohort, batch=clinical[column_names(clinical, batch)[0]])
    if isinstance(gene_sets, str | os.PathLike):
        gene_sets = read_gene_sets(gene_sets)
    request = Request(
        column_names(clinical, covariates),
        column_names(clinical, describe),
        gene_sets=gene_sets,
        times=np.atleast_1d(times).tolist(),
        reference=reference,
    )
    run = Run(
        cohort,
        model,
        sources=(),
        outcome="time to the event",
        time_unit=time_unit or cohort.time_unit or "time",
        n_permutations=0,
        seed=0,
        announce=lambda step: None,
        strata=column_names(clinical, strata),
        labels=own_labels(clinical, labels or {}),
    )
    return run, request


def _as_cohort(data: Cohort | Dataset) -> Cohort:
    """The three tables in one order."""
    if not all(hasattr(data, part) for part in ("X", "y", "clinical")):
        raise InputError(
            f"cohort needs X, y and clinical, as read_cohort gives; got {type(data).__name__}."
        )
    X = pd.DataFrame(data.X)
    y = pd.DataFrame(check_y(data.y, len(X), X.index)._asdict(), X.index)
    clinical = match_samples(data.clinical, "clinical", len(X), X.index).set_axis(X.index)
    if isinstance(data, Cohort):
        return replace(data, y=y, clinical=clinical)
    return Cohort(X, clinical, pd.DataFrame(columns=["sample", "reason"]), y)
