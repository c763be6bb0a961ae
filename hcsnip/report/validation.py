"""The report on a fitted model in an external cohort."""

from typing import Any

import pandas as pd

from hcsnip import tables
from hcsnip.estimators.external import by_study
from hcsnip.kernels.harrell import C_COLUMNS
from hcsnip.report.page import Report
from hcsnip.report.patients import Patients
from hcsnip.report.request import Request, biology, compared_within, patients_for
from hcsnip.report.run import LEVEL, Run
from hcsnip.report.section import Headline, KeyNumber, Text
from hcsnip.report.sections.accuracy import accuracy
from hcsnip.report.sections.characteristics import characteristics
from hcsnip.report.sections.concordance import added_value, concordance, gain_in_words
from hcsnip.report.sections.cox import cox_model
from hcsnip.report.sections.exclusions import exclusions
from hcsnip.report.sections.reproducibility import reproducibility
from hcsnip.report.sections.survival import survival_by_subtype
from hcsnip.report.wording import listed, p_is, sentences

_BASIS = "Each patient’s subtype comes from the saved model and their profile alone."
_OVERLAP = {
    "names and profiles": "None of them is a training patient, by name or by profile.",
    "names": "None of them has a training patient’s name; their profiles could not be compared.",
    "profiles": "None of them has a training patient’s profile; their names could not be compared.",
    "not checked": "Overlap with the training patients could not be checked, as the model holds no "
    "record of them. These results hold only if none of these patients took part in its fit.",
}


def describe_validation(
    run: Run, request: Request, recenter: bool = False, training: Any = None
) -> Report:
    """Judge the fitted `run.snipper`. `training` is what is known of a loaded one's patients."""
    model, cohort = run.snipper, run.cohort
    request.check(cohort)
    request.check_reference(model.n_clusters_)
    covariates = request.covariates_in(cohort)
    given: dict[str, Any] = {"strata": run.stratum, "covariates": covariates, "batch": cohort.batch}
    validated = model.validate(cohort.X, cohort.y, **given, recenter=recenter, training=training)
    assigned, predicted, profiles = _predictions(run, covariates, recenter)
    columns = [*request.covariates, *request.describe, *compared_within(run)]
    names = tables.readable_names(columns, run.labels)
    score = assigned["risk_score"] if "risk_score" in assigned else assigned["risk"]
    patients = patients_for(run, request, assigned["cluster"], score, predicted, names, _BASIS)
    gain = None
    if covariates is not None:
        options: dict[str, Any] = {"strata": patients.stratum, "random_state": run.seed}
        gain = tables.added_value(assigned["risk"], cohort.y, covariates, **options)
    whole = validated.iloc[0]
    c_indices = pd.DataFrame(
        [
            whole[[name, f"{name}_low", f"{name}_high"]].tolist()
            for name in ("c_index", "score_c_index")
        ],
        ["subtypes", "score"],
        C_COLUMNS,
    )
    uncalibrated = Text(
        f"The predicted curves need {listed(model.covariate_names_)}, so give those as covariates "
        "to see their calibration.",
        "note",
    )
    sections = [
        added_value(gain, patients.covariate_names),
        survival_by_subtype(patients),
        cox_model(patients),
        accuracy(
            patients, [*concordance(patients, c_indices), *[uncalibrated] * (predicted is None)]
        ),
        reproducibility(validated, assigned),
        characteristics(patients, cohort.clinical[list(request.describe)]),
        *(
            biology(run, request, profiles, patients.labels, patients)
            if patients.labels.nunique() > 1
            else ()
        ),
        exclusions(cohort, []),
    ]
    return Report(_headline(run, patients, whole, gain, recenter), sections)


def _predictions(
    run: Run, covariates: pd.DataFrame | None, recenter: bool
) -> tuple[pd.DataFrame, pd.DataFrame | None, pd.DataFrame]:
    """Each patient's margins, their curve if the covariates for it are given, and their profile."""
    model, X, batch = run.snipper, run.cohort.X, run.cohort.batch
    needed = model.covariate_names_
    has_curves = set(needed) <= set(() if covariates is None else covariates.columns)
    margins, curves, profiles = [], [], []
    for rows, part, adapts in by_study(
        X, None if batch is None else batch.factorize()[0], recenter
    ):
        options: dict[str, Any] = {"recenter": adapts}
        profiles.append(model.prepared_profiles(part, **options))
        if covariates is not None and needed and has_curves:
            options["covariates"] = covariates[needed].iloc[rows]
        margins.append(model.margins(part, **options))
        if has_curves:
            survival = model.predict_survival_function(part, return_array=True, **options)
            curves.append(pd.DataFrame(survival, X.index[rows], model.unique_times_))
    predicted = pd.concat(curves).loc[X.index] if curves else None
    return pd.concat(margins).loc[X.index], predicted, pd.concat(profiles).loc[X.index]


def _headline(
    run: Run, patients: Patients, whole: pd.Series, gain: pd.Series | None, recenter: bool
) -> Headline:
    pvalue, overlap = whole["pvalue"], whole["overlap_checked"]
    low, c_index, high = (whole[name] for name in ("c_index_low", "c_index", "c_index_high"))
    beyond = f" beyond {patients.covariate_names}" if patients.covariate_names else ""
    # Subtypes that differ in another order than they were learned in have not come back.
    holds = bool(pvalue <= LEVEL and c_index > 0.5)
    if holds:
        finding = f"The subtypes predict survival{beyond} in this cohort"
    elif pvalue <= LEVEL:
        finding = "The subtypes differ in survival here, but not in the order that was predicted"
    else:
        finding = (
            f"No significant evidence that the subtypes predict survival{beyond} in this cohort"
        )
    test = "likelihood-ratio" if beyond else "log-rank"
    adjusted = f", {patients.adjustment}" if patients.adjustment else ""
    evidence = sentences(
        f"The saved model assigned {len(patients.y):,} patients ({test} {p_is(pvalue)}{adjusted}).",
        overlap != "not checked" and _OVERLAP[overlap],
        gain is not None and gain_in_words(gain, patients.covariate_names),
    )
    interval = f"(95% interval {low:.3f} to {high:.3f}); 0.5 is chance, 1 is perfect"
    keys = [
        KeyNumber("pvalue", p_is(pvalue), f"{test} test of the subtypes{adjusted}"),
        KeyNumber("c-index", f"C = {c_index:.3f}", f"C-index of the subtypes alone {interval}"),
        run.key_size,
    ]
    is_adapted = recenter or run.cohort.batch is not None
    numbers: dict[str, Any] = run.cohort_summary | {
        "n_clusters": run.snipper.n_clusters_,
        "pvalue": pvalue,
        "significant": pvalue <= LEVEL,
        "validated": holds,
        "c_index": c_index,
        "c_index_interval": (low, high),
        "score_c_index": whole["score_c_index"],
        "score_c_index_interval": (whole["score_c_index_low"], whole["score_c_index_high"]),
        "covariates": [] if patients.covariates is None else list(patients.covariates),
        "overlap_checked": overlap,
        "recentered": is_adapted,
    }
    methods = sentences(
        f"A model of {run.snipper.n_clusters_} subtypes was applied as it was saved, with hcsnip "
        f"{numbers['versions']['hcsnip']}; no outcome of this cohort changed it.",
        is_adapted and "It was first adapted to the scale of each study’s profiles.",
        _OVERLAP[overlap],
        f"The subtypes were compared by the {test} test{adjusted}. The interval of Harrell’s C "
        "comes from each patient’s influence on it. Predicted survival assumes the training "
        "cohort’s unit of time.",
        gain is not None
        and "The Cox models for the added value were cross-validated in this cohort.",
    )
    cautions = [*[_OVERLAP[overlap]] * (overlap == "not checked"), *run.cautions, *_other_unit(run)]
    return Headline(finding, evidence, holds, keys, run.source, cautions, numbers, methods)


def _other_unit(run: Run) -> list[str]:
    own, known = run.cohort.y["time"].max(), run.snipper.unique_times_[-1]
    if known / 6 < own < 6 * known:
        return []
    return [
        f"Follow-up runs to {own:,.4g} here, and ran to {known:,.4g} in training. If the units of "
        "time differ, the calibration means nothing; all else holds."
    ]
