"""The report on prognostic subtypes: the analysis, and the list of its sections."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hcsnip import tables
from hcsnip.estimators.snipper import SurvivalSnipper
from hcsnip.report import methods
from hcsnip.report.page import Report
from hcsnip.report.request import STUDY, Request, biology, compared_within, patients_for
from hcsnip.report.run import FOLDS, LEVEL, Run
from hcsnip.report.section import Headline
from hcsnip.report.sections.accuracy import accuracy, risk_groups
from hcsnip.report.sections.chance import chance
from hcsnip.report.sections.characteristics import characteristics
from hcsnip.report.sections.class_order import class_order
from hcsnip.report.sections.concordance import added_value, by_layer, by_study, concordance
from hcsnip.report.sections.cox import cox_model
from hcsnip.report.sections.exclusions import exclusions
from hcsnip.report.sections.markers import no_markers
from hcsnip.report.sections.stability import resamples_for, stability, unstable_clusters
from hcsnip.report.sections.survival import survival_by_subtype
from hcsnip.report.sections.tree import tree
from hcsnip.report.subtype_headline import finding, key_concordance
from hcsnip.report.training_record import training_record

_BASIS = (
    "Here, and wherever survival is involved, each patient’s subtype was given without "
    "a look at their own outcome, so that it cannot flatter the results."
)
_CHANCE = (
    "The search divides any cohort into groups, even one of pure noise. Since the test found "
    "nothing, the differences between the “subtypes” below may well be chance."
)


def report_subtypes(run: Run, folder: Path, request: Request) -> Report:
    report = describe_fit(run, request, fit(run, request))
    run.publish(report, folder)
    return report


def fit(run: Run, request: Request) -> SurvivalSnipper:
    """The fitted model, once it is sure that the request can be met."""
    request.check(run.cohort)
    run.announce("Finding subtypes")
    model = run.snipper.fit(run.cohort.X, run.cohort.y, **_given(run, request))
    request.check_reference(model.n_clusters_)
    return model


def _given(run: Run, request: Request) -> dict[str, Any]:
    covariates = request.covariates_in(run.cohort)
    return {"strata": run.stratum, "covariates": covariates, "batch": run.cohort.batch}


def describe_fit(run: Run, request: Request, model: SurvivalSnipper) -> Report:
    """Test, cross-validate and resample the fitted `model`, and put the results in order."""
    X, y, clinical, batch = run.cohort.X, run.cohort.y, run.cohort.clinical, run.cohort.batch
    given, labels = _given(run, request), pd.Series(np.asarray(model.labels_), X.index)
    columns = [*request.covariates, *request.describe, *request.pqa, *compared_within(run)]
    names = tables.readable_names(columns, run.labels)
    classes = class_order(clinical[list(request.pqa)], model.linkage_, run.seed, names.__getitem__)
    test = run.test(model, covariates=given["covariates"], batch=batch)

    run.announce("Cross-validating, resampling and drawing")
    given["random_state"] = run.seed
    cv = model.cross_validate(X, y, cv=FOLDS, **given)
    held_out = cv.risk_groups[["fold", "score", "group"]].set_axis(X.index)
    held_out.insert(0, "cluster", np.asarray(model.held_out_labels_))
    predictions = held_out["cluster"], held_out["score"], cv.survival.set_axis(X.index)
    patients = patients_for(run, request, *predictions, names, _BASIS)
    patients, n_resamples = (
        replace(patients, design_effect=model.design_effect_),
        resamples_for(len(X)),
    )
    clusters, unstable = model.summary().drop(columns="note"), list[int]()
    keys = [run.key_pvalue(test.pvalue, "corrected for the search"), run.key_size]
    if model.n_clusters_ == 1:
        results, features = [survival_by_subtype(patients)], [no_markers()]
    else:
        steady = model.stability(X, y, n_resamples=n_resamples, **given)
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
            stability(steady.per_cluster, steady.per_patient, n_resamples),
        ]
        features = biology(run, request, model.prepared_profiles(X), labels, patients)

    facts = {
        "n_clusters": model.n_clusters_,
        **run.summary(model, test),
        "covariates": list(request.covariates),
        "batch": None if batch is None else batch.name or STUDY,
        "layer_weights": model.layer_weights_.to_dict(),
        "labels": names,
        "c_index": cv.c_index,
        "c_index_interval": (cv.ci_low, cv.ci_high),
        "one_height_c_index": cv.one_height_c_index,
        "n_repeats": len(cv.concordance) // FOLDS,
        "n_resamples": n_resamples,
        "unstable_clusters": unstable,
        "has_gaps": model.has_gaps_,
    }
    gain = None if cv.added_value is None else cv.added_value.to_dict()
    headline = Headline(
        *finding(
            model.n_clusters_,
            unstable,
            test.pvalue,
            patients.covariate_names,
            gain,
            model.has_gaps_,
        ),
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
        *features,
        tree(model.linkage_, labels, clusters, held_out, patients.covariate_names),
        classes,
        training_record(run.cohort, model.fingerprints(X)),
        exclusions(run.cohort, model.notes_),
    ]
    return Report(headline, sections, partial(model.save, test=test))
