"""The report on prognostic subtypes: the analysis, and the list of its sections."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hcsnip import tables
from hcsnip.estimators.snipper import SurvivalSnipper
from hcsnip.report import methods
from hcsnip.report.page import Report
from hcsnip.report.patients import Patients
from hcsnip.report.run import FOLDS, LEVEL, Run
from hcsnip.report.section import Headline, Section
from hcsnip.report.sections.accuracy import accuracy, risk_groups
from hcsnip.report.sections.chance import chance
from hcsnip.report.sections.characteristics import characteristics
from hcsnip.report.sections.class_order import class_order
from hcsnip.report.sections.concordance import added_value, by_layer, by_study, concordance
from hcsnip.report.sections.cox import cox_model
from hcsnip.report.sections.exclusions import exclusions
from hcsnip.report.sections.markers import markers, no_markers, pathways, sequencing_depths
from hcsnip.report.sections.stability import RESAMPLES, stability, unstable_clusters
from hcsnip.report.sections.survival import survival_by_subtype
from hcsnip.report.sections.tree import tree
from hcsnip.report.subtype_headline import finding, key_concordance
from hcsnip.report.wording import capital
from hcsnip.support.errors import InputError
from hcsnip.tables.clinical import check_describable, is_describable
from hcsnip.tables.inputs import check_times
from hcsnip.tables.markers import GeneSets, check_measured, split_layers

_STUDY = "study"
_BASIS = (
    "Here, and wherever survival is involved, each patient’s subtype was given without "
    "a look at their own outcome, so that it cannot flatter the results."
)
_CHANCE = (
    "The search divides any cohort into groups, even one of pure noise. Since the test found "
    "nothing, the differences between the “subtypes” below may well be chance."
)


@dataclass(frozen=True)
class Request:
    """What to adjust for and what to show. The first three name clinical columns."""

    covariates: Sequence[str] = ()
    describe: Sequence[str] = ()
    pqa: Sequence[str] = ()
    gene_sets: GeneSets | None = None
    times: Sequence[float] = ()
    reference: int | None = None


def report_subtypes(run: Run, folder: Path, request: Request | None = None) -> None:
    request = request or Request()
    run.publish(describe_fit(run, request, fit(run, request)), folder)


def fit(run: Run, request: Request) -> SurvivalSnipper:
    """The fitted model, once it is sure that the request can be met."""
    X, clinical = run.cohort.X, run.cohort.clinical
    check_times(request.times)
    for name in request.describe:
        check_describable(clinical[name])
    if request.gene_sets is not None:
        check_measured(split_layers(X.columns)[1], request.gene_sets)
    run.announce("Finding subtypes")
    model = run.snipper.fit(X, run.cohort.y, **_given(run, request))
    if request.reference not in (None, *range(1, model.n_clusters_ + 1)):
        raise InputError(
            f"The reference must be a subtype, 1 to {model.n_clusters_}; got {request.reference}."
        )
    return model


def _given(run: Run, request: Request) -> dict[str, Any]:
    covariates = run.cohort.clinical[list(request.covariates)] if request.covariates else None
    return {"strata": run.stratum, "covariates": covariates, "batch": run.cohort.batch}


def describe_fit(run: Run, request: Request, model: SurvivalSnipper) -> Report:
    """Test, cross-validate and resample the fitted `model`, and put the results in order."""
    X, y, clinical, batch = run.cohort.X, run.cohort.y, run.cohort.clinical, run.cohort.batch
    given, labels = _given(run, request), pd.Series(np.asarray(model.labels_), X.index)
    columns = [*request.covariates, *request.describe, *request.pqa, *_compared_within(run)]
    names = tables.readable_names(columns, run.labels)
    classes = class_order(clinical[list(request.pqa)], model.linkage_, run.seed, names.__getitem__)
    test = run.test(model, covariates=given["covariates"], batch=batch)

    run.announce("Cross-validating, resampling and drawing")
    given["random_state"] = run.seed
    cv = model.cross_validate(X, y, cv=FOLDS, **given)
    held_out = cv.risk_groups[["fold", "score", "group"]].set_axis(X.index)
    held_out.insert(0, "cluster", np.asarray(model.held_out_labels_))
    patients = _patients(run, request, held_out, cv.survival.set_axis(X.index), names)
    clusters, unstable = model.summary().drop(columns="note"), list[int]()
    keys = [run.key_pvalue(test.pvalue, "corrected for the search"), run.key_size]
    if model.n_clusters_ == 1:
        results, biology = [survival_by_subtype(patients)], [no_markers()]
    else:
        steady = model.stability(X, y, n_resamples=RESAMPLES, **given)
        clusters["stability"] = steady.per_cluster["stability"]
        unstable = unstable_clusters(steady.per_cluster)
        keys.insert(1, key_concordance(patients, cv))
        has_studies = batch is not None and batch.nunique() > 1
        studies = model.cross_validate(X, y, cv="batch", **given).by_batch if has_studies else None
        results = [
            added_value(cv.added_value, patients.covariate_names),
            survival_by_subtype(patients, unstable),
            cox_model(patients),
            accuracy(
                patients,
                [*concordance(patients, cv.c_indices), risk_groups(patients, held_out["group"])],
            ),
            by_study(studies),
            by_layer(cv.by_layer),
            stability(steady.per_cluster, steady.per_patient),
        ]
        biology = _biology(run, request, model, labels, patients)

    facts = {
        "n_clusters": model.n_clusters_,
        **run.summary(model, test),
        "covariates": list(request.covariates),
        "batch": None if batch is None else batch.name or _STUDY,
        "layer_weights": model.layer_weights_.to_dict(),
        "labels": names,
        "c_index": cv.c_index,
        "c_index_interval": (cv.ci_low, cv.ci_high),
        "one_height_c_index": cv.one_height_c_index,
        "n_repeats": len(cv.concordance) // FOLDS,
        "n_resamples": RESAMPLES,
        "unstable_clusters": unstable,
    }
    gain = None if cv.added_value is None else cv.added_value.to_dict()
    headline = Headline(
        *finding(model.n_clusters_, unstable, test.pvalue, patients.covariate_names, gain),
        is_positive=test.pvalue <= LEVEL and model.n_clusters_ > 1,
        key_numbers=keys,
        source=run.source,
        cautions=[*run.cautions, *[_CHANCE] * (test.pvalue > LEVEL and model.n_clusters_ > 1)],
        numbers=facts,
        methods=methods.subtype_recipe(facts, patients.covariate_names, patients.strata_names),
    )
    sections = [
        *results,
        chance(test, methods.subtype_test(facts)),
        characteristics(patients, clinical[list(request.describe)]),
        *biology,
        tree(model.linkage_, labels, clusters, held_out),
        classes,
        exclusions(run.cohort, model.notes_),
    ]
    return Report(headline, sections, model.save)


def _compared_within(run: Run) -> pd.DataFrame:
    """The strata, and the study."""
    table, batch = run.cohort.clinical[list(run.strata)], run.cohort.batch
    return table if batch is None else table.assign(**{str(batch.name or _STUDY): batch})


def _patients(
    run: Run,
    request: Request,
    held_out: pd.DataFrame,
    predicted: pd.DataFrame,
    names: dict[str, str],
) -> Patients:
    labels, strata = held_out["cluster"], _compared_within(run)
    return Patients(
        labels,
        run.cohort.y,
        run.time_unit,
        _BASIS,
        score=held_out["score"],
        predicted=predicted,
        covariates=_given(run, request)["covariates"],
        strata=None if strata.columns.empty else strata,
        names=names,
        chosen_times=request.times,
        reference=request.reference if (labels == request.reference).any() else None,
    )


def _biology(
    run: Run, request: Request, model: SurvivalSnipper, labels: pd.Series, patients: Patients
) -> list[Section]:
    X, clinical = run.cohort.X, run.cohort.clinical[[*request.describe, *request.covariates]]
    tracks = pd.concat([clinical, _compared_within(run)], axis=1)
    tracks = tracks.loc[:, ~tracks.columns.duplicated()]
    tracks = tracks[[name for name, column in tracks.items() if is_describable(column)]]
    tracks = tracks.rename(columns=lambda name: capital(patients.name_of(name)))
    tracks = pd.concat([tracks, sequencing_depths(X)], axis=1)
    profiles = model.prepared_profiles(X)
    ranked = tables.ranked_markers(labels, profiles)
    return [
        markers(ranked, labels, profiles, tracks, patients.score),
        pathways(ranked, request.gene_sets),
    ]
