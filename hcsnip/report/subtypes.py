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
from hcsnip.report.held_out import HeldOut, hold_out, prepared_profiles
from hcsnip.report.page import Report
from hcsnip.report.patients import Patients
from hcsnip.report.run import LEVEL, Run
from hcsnip.report.section import Headline, Section, Text
from hcsnip.report.sections.accuracy import accuracy, risk_groups
from hcsnip.report.sections.chance import chance
from hcsnip.report.sections.characteristics import characteristics
from hcsnip.report.sections.class_order import class_order
from hcsnip.report.sections.concordance import C_INDEX, added_value, by_layer, by_study
from hcsnip.report.sections.cox import cox_model
from hcsnip.report.sections.exclusions import exclusions
from hcsnip.report.sections.markers import markers, no_markers, pathways
from hcsnip.report.sections.stability import RESAMPLES, stability, unstable_clusters
from hcsnip.report.sections.survival import survival_by_subtype
from hcsnip.report.sections.tree import tree
from hcsnip.report.subtype_headline import finding, interval_in_words, key_concordance
from hcsnip.report.wording import capital, sentences
from hcsnip.support.errors import InputError
from hcsnip.tables.clinical import check_describable, is_describable
from hcsnip.tables.inputs import check_times
from hcsnip.tables.markers import GeneSets, check_measured, split_layers

_BASIS = (
    "Here, and wherever survival is involved, each patient’s subtype comes from a fit that did not "
    "see their own outcome, so the figures are those to expect in similar new patients."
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
    return {"strata": run.stratum, "covariates": covariates}


def describe_fit(run: Run, request: Request, model: SurvivalSnipper) -> Report:
    """Test, cross-validate and resample the fitted `model`, and put the results in order."""
    X, y, clinical = run.cohort.X, run.cohort.y, run.cohort.clinical
    given, labels = _given(run, request), pd.Series(np.asarray(model.labels_), X.index)
    columns = [*request.covariates, *request.describe, *request.pqa, *run.strata]
    names = tables.readable_names(columns, run.labels)
    known_classes = class_order(
        clinical[list(request.pqa)], model.linkage_, run.seed, names.__getitem__
    )
    test = run.test(model, covariates=given["covariates"])

    run.announce("Cross-validating, resampling and drawing")
    held_out = hold_out(model, X, y, given, run.seed)
    patients = _patients(run, request, held_out, names)
    clusters = model.summary().drop(columns="note", errors="ignore")
    keys = [run.key_pvalue(test.pvalue, "corrected for the search"), run.key_size]
    unstable: list[int] = []
    if model.n_clusters_ == 1:
        results, descriptions = [survival_by_subtype(patients)], [no_markers()]
    else:
        steady = model.stability(X, y, n_resamples=RESAMPLES, **given, random_state=run.seed)
        clusters["stability"] = steady.per_cluster["stability"]
        unstable = unstable_clusters(steady.per_cluster)
        keys.insert(1, key_concordance(patients, held_out))
        results = [
            *_prognosis(patients, held_out, unstable),
            stability(steady.per_cluster, steady.per_patient),
        ]
        descriptions = _biology(run, request, model, labels, patients)

    facts = {
        "n_clusters": model.n_clusters_,
        **run.summary(model, test),
        "covariates": list(request.covariates),
        "labels": names,
        "c_index": held_out.c_index,
        "c_index_interval": held_out.interval,
        "one_height_c_index": held_out.one_height_c_index,
        "n_repeats": held_out.n_repeats,
        "n_resamples": RESAMPLES,
        "unstable_clusters": unstable,
    }
    headline = Headline(
        *finding(model.n_clusters_, unstable, test.pvalue, patients, held_out),
        is_positive=test.pvalue <= LEVEL and model.n_clusters_ > 1,
        key_numbers=keys,
        source=run.source,
        cautions=[*run.cautions, *[_CHANCE] * (test.pvalue > LEVEL and model.n_clusters_ > 1)],
        numbers=facts,
        methods=methods.subtype_recipe(facts, patients.covariate_names, patients.strata_names),
    )
    sections = [
        *results,
        chance(test, methods.subtype_test(run.n_permutations, held_out.n_repeats)),
        characteristics(patients, clinical[list(request.describe)]),
        *descriptions,
        tree(model.linkage_, labels, clusters, held_out.patients),
        known_classes,
        exclusions(run.cohort, model.notes_),
    ]
    return Report(headline, sections, model.save)


def _patients(run: Run, request: Request, held_out: HeldOut, names: dict[str, str]) -> Patients:
    labels = held_out.patients["cluster"]
    return Patients(
        labels,
        run.cohort.y,
        run.time_unit,
        _BASIS,
        score=held_out.patients["score"],
        predicted=held_out.survival,
        covariates=_given(run, request)["covariates"],
        strata=run.cohort.clinical[list(run.strata)] if run.strata else None,
        names=names,
        chosen_times=request.times,
        reference=request.reference if (labels == request.reference).any() else None,
    )


def _prognosis(patients: Patients, held_out: HeldOut, unstable: list[int]) -> list[Section]:
    adjusted = f", {patients.adjustment}," if patients.adjustment else ""
    concordance = sentences(
        C_INDEX,
        f"In held-out patients{adjusted} it is {held_out.c_index:.3f}",
        interval_in_words(held_out),
        f"for the subtypes, and {held_out.one_height_c_index:.3f} for the best cut of the same "
        "tree at one height.",
    )
    return [
        added_value(held_out.added_value, patients.covariate_names),
        survival_by_subtype(patients, unstable),
        *([cox_model(patients)] if patients.labels.nunique() > 1 else []),
        accuracy(patients, [Text(concordance), risk_groups(patients, held_out.patients["group"])]),
        by_study(held_out.by_batch),
        by_layer(held_out.by_layer, held_out.c_index),
    ]


def _biology(
    run: Run, request: Request, model: SurvivalSnipper, labels: pd.Series, patients: Patients
) -> list[Section]:
    X, columns = run.cohort.X, dict.fromkeys([*request.describe, *request.covariates, *run.strata])
    drawable = [name for name in columns if is_describable(run.cohort.clinical[name])]
    tracks = run.cohort.clinical[drawable].rename(
        columns=lambda name: capital(patients.name_of(name))
    )
    study = [] if run.cohort.batch is None else [run.cohort.batch.rename("Study")]
    tracks = pd.concat([tracks, *study, _depths(X)], axis=1)
    profiles = prepared_profiles(model, X)
    ranked = tables.ranked_markers(labels, profiles)
    return [
        markers(ranked, labels, profiles, tracks, patients.score),
        pathways(ranked, request.gene_sets),
    ]


def _depths(X: pd.DataFrame) -> pd.DataFrame:
    """Each patient's reads in every layer of raw counts: depth can pass for a subtype."""
    layers, depths = split_layers(X.columns)[0], {}
    for layer in layers.unique():
        own = np.flatnonzero(layers == layer)
        sample = X.iloc[:: 1 + len(X) // 50, own].to_numpy(float)
        sample = sample[~np.isnan(sample)]
        if sample.size and sample.min() >= 0 and sample.max() > 100 and (sample % 1 == 0).all():
            name = f"Reads, {layer}" if layer else "Sequencing depth"
            depths[name] = X.iloc[:, own].sum(axis=1, min_count=1)
    return pd.DataFrame(depths, X.index)
