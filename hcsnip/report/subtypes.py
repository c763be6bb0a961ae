"""The report on prognostic subtypes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hcsnip import plots
from hcsnip.estimators.snipper import SurvivalSnipper
from hcsnip.report import methods
from hcsnip.report.page import Report
from hcsnip.report.run import FOLDS, LEVEL, Run
from hcsnip.report.section import Block, Headline, KeyNumber, Picture, Section, Table, Text
from hcsnip.report.sections.chance import chance
from hcsnip.report.sections.class_order import class_order
from hcsnip.report.sections.exclusions import exclusions
from hcsnip.report.sections.stability import RESAMPLES, stability, unstable_clusters
from hcsnip.report.wording import median_time, number, ratios, whole


def report_subtypes(
    run: Run, folder: Path, covariates: Sequence[str] = (), pqa_columns: Sequence[str] = ()
) -> None:
    """Fit, test and describe the subtypes. The last two arguments name clinical columns."""
    X, y, clinical = run.cohort.X, run.cohort.y, run.cohort.clinical
    adjusted = clinical[list(covariates)] if covariates else None
    given: dict[str, Any] = {"strata": run.stratum, "covariates": adjusted}
    run.announce("Finding subtypes")
    model = run.snipper.fit(X, y, **given)
    known_classes = class_order(clinical[list(pqa_columns)], model.linkage_, run.seed)
    test = run.test(model, covariates=adjusted)

    run.announce("Cross-validating, resampling and drawing")
    held_out = model.cross_validate(X, y, cv=FOLDS, **given, random_state=run.seed)
    clusters, n_repeats = model.summary().drop(columns="note"), len(held_out.concordance) // FOLDS
    before, after, unstable = [], [], []
    keys = [run.key_pvalue(test.pvalue, "corrected for the search"), run.key_size]
    if model.n_clusters_ > 1:
        steady = model.stability(X, y, n_resamples=RESAMPLES, **given, random_state=run.seed)
        clusters["stability"] = steady.per_cluster["stability"]
        unstable = unstable_clusters(steady.per_cluster)
        before = [_held_out(run, held_out.risk_groups)]
        after = [stability(steady.per_cluster, steady.per_patient)]
        meaning = "cross-validated C-index: 0.5 is chance, 1 is perfect"
        keys.insert(1, KeyNumber("c-index", f"C = {number(held_out.c_index)}", meaning))
    facts = {
        "n_clusters": model.n_clusters_,
        **run.summary(model, test),
        "covariates": list(covariates),
        "c_index": held_out.c_index,
        "one_height_c_index": held_out.one_height_c_index,
        "n_repeats": n_repeats,
        "n_resamples": RESAMPLES,
        "unstable_clusters": unstable,
    }
    headline = Headline(
        **_finding(model.n_clusters_, len(unstable), test.pvalue, covariates),
        is_positive=test.pvalue <= LEVEL and model.n_clusters_ > 1,
        key_numbers=keys,
        source=run.source,
        cautions=run.cautions,
        numbers=facts,
        methods=methods.subtype_recipe(facts),
    )
    sections = [
        *before,
        chance(test, methods.subtype_test(run.n_permutations, n_repeats)),
        _clusters(run, model, clusters),
        *after,
        _markers(model.markers(X)),
        known_classes,
        exclusions(run.cohort, model.notes_),
    ]
    run.publish(Report(headline, sections, model.save), folder)


def _finding(
    n_clusters: int, n_unstable: int, pvalue: float, covariates: Sequence[str]
) -> dict[str, str]:
    beyond = f" beyond {', '.join(covariates)}" if covariates else ""
    p = f"corrected p = {number(pvalue)}"
    if n_clusters == 1:
        finding = "No subtypes were found"
        evidence = f"No snip of the tree leaves two clusters that are large enough ({p})."
    elif pvalue <= LEVEL:
        finding = f"{n_clusters} subtypes were found, and they predict survival{beyond}"
        evidence = (
            "In patients held out of the fit, the predicted risk followed the outcome more "
            f"closely than chance explains ({p})."
        )
        if n_unstable:
            evidence += (
                f" The boundaries are less sure: {n_unstable} of the {n_clusters} did not keep "
                f"{'its' if n_unstable == 1 else 'their'} members when patients were resampled."
            )
    else:
        finding = f"No significant evidence that the subtypes predict survival{beyond}"
        evidence = (
            f"The result is not significant ({p}). The {n_clusters} clusters that were found "
            "should not be used for prognosis."
        )
    return {"finding": finding, "evidence": evidence}


def _held_out(run: Run, groups: pd.DataFrame) -> Section:
    names = groups["group"].cat.rename_categories(lambda name: f"{name.capitalize()} risk")
    figure = plots.kaplan_meier(groups["time"], groups["event"], names, time_label=run.time_label)
    caption = "Each patient’s risk group comes from subtypes that were found without that patient."
    picture = Picture("held-out-survival", figure, "Cross-validated survival", caption)
    return Section("Survival of held-out patients", [picture])


def _clusters(run: Run, model: SurvivalSnipper, clusters: pd.DataFrame) -> Section:
    X, y, table = run.cohort.X, run.cohort.y, clusters.reset_index()
    shown = {
        "Cluster": table["cluster"],
        "Patients": table["size"].map(whole),
        "Events": table["events"].map(whole),
        f"Median survival ({run.time_unit})": table["median_survival"].map(median_time),
    }
    profiles = np.log2(X[model.features_] + 1) if model.log_transformed_ else X[model.features_]
    curves = plots.kaplan_meier(y["time"], y["event"], model.labels_, time_label=run.time_label)
    blocks: list[Block] = [
        Table("subtypes", table, shown, colors=list(map(plots.cluster_color, clusters.index))),
        Table("clusters", pd.DataFrame({"sample": X.index, "cluster": np.asarray(model.labels_)})),
        Picture("survival", curves, "Survival by cluster"),
        Picture("tree", plots.snipped_tree(model.linkage_, model.labels_, profiles), "The tree"),
    ]
    if len(table) > 1:
        shown["Hazard ratio to all others (95% interval)"] = ratios(table)
        caution = (
            "These figures are optimistic: the patients’ outcomes helped to choose the clusters."
        )
        blocks.insert(0, Text(caution, "caution"))
        blocks.append(Picture("hazard-ratios", plots.hazard_ratios(clusters), "Hazard ratios"))
    return Section("The clusters", blocks, {"clusters": table})


def _markers(table: pd.DataFrame) -> Section:
    names = table.groupby("cluster")["feature"].agg(lambda own: ", ".join(map(str, own)))
    shown = {"Cluster": names.index, "Markers": names}
    return Section("Markers", [Table("markers", table, shown, n_labels=2)], {"markers": table})
