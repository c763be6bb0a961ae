"""The report on prognostic subtypes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from hcsnip import plots
from hcsnip.companions.pqa import PQAResult, pqa
from hcsnip.estimators.evidence import CrossValidation
from hcsnip.estimators.snipper import SurvivalSnipper
from hcsnip.kernels.tree import leaf_order
from hcsnip.readers.cells import as_text
from hcsnip.report.output import null_figure, number, write_results
from hcsnip.report.run import FOLDS, LEVEL, Run
from hcsnip.support.errors import InputError

_RESAMPLES = 100
_DISSOLVES_BELOW = 0.5


def report_subtypes(
    run: Run, folder: Path, covariates: Sequence[str] = (), pqa_columns: Sequence[str] = ()
) -> None:
    """Fit, test and describe the subtypes. The last two arguments name clinical columns."""
    X, y, clinical = run.cohort.X, run.cohort.y, run.cohort.clinical
    adjusted = clinical[list(covariates)] if covariates else None
    given: dict[str, Any] = {"strata": run.stratum, "covariates": adjusted}
    run.announce("Finding subtypes")
    model = run.snipper.fit(X, y, **given)
    orders = {name: _class_order(run, model, name) for name in pqa_columns}
    test = run.test(model, covariates=adjusted)

    run.announce("Cross-validating, resampling and drawing")
    held_out = model.cross_validate(X, y, cv=FOLDS, **given, random_state=run.seed)
    clusters, markers = model.summary().drop(columns="note"), model.markers(X)
    figures = {"permutations": null_figure(test), **_cluster_figures(run, model, held_out)}
    figures |= {f"pqa-{i}": result.plot() for i, result in enumerate(orders.values(), 1)}
    unstable = []
    if model.n_clusters_ > 1:
        stability = model.stability(X, y, n_resamples=_RESAMPLES, **given, random_state=run.seed)
        clusters["stability"] = stability.per_cluster["stability"]
        unstable = clusters.index[clusters["stability"] < _DISSOLVES_BELOW].tolist()
        figures["stability"] = plots.stability(stability.per_patient)

    summary = {
        **_finding(model.n_clusters_, len(unstable), test.pvalue, covariates),
        "n_clusters": model.n_clusters_,
        **run.summary(model, test),
        "covariates": list(covariates),
        "c_index": held_out.c_index,
        "one_height_c_index": held_out.one_height_c_index,
        "n_repeats": len(held_out.concordance) // FOLDS,
        "n_resamples": _RESAMPLES,
        "clusters": clusters.reset_index().to_dict("records"),
        "unstable_clusters": unstable,
        "markers": markers.to_dict("records"),
        "pqa": [
            {"column": name, "n_samples": len(result.numbered), "n_classes": len(result.classes)}
            | {field: getattr(result, field) for field in ("score", "z", "pvalue", "noise")}
            for name, result in orders.items()
        ],
    }
    labels = pd.DataFrame({"sample": X.index, "cluster": model.labels_})
    tables = {"clusters": labels, "markers": markers}
    write_results(folder, run, model, "subtypes.html", summary, tables, figures)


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


def _class_order(run: Run, model: SurvivalSnipper, column: str) -> PQAResult:
    """PQA of a clinical column, among the patients who have a value in it."""
    labels, tree = run.cohort.clinical[column].map(as_text, na_action="ignore"), model.linkage_
    try:
        if labels.notna().all():
            return pqa(labels, tree, random_state=run.seed)
        return pqa(labels.iloc[leaf_order(tree)].dropna(), random_state=run.seed)
    except InputError as error:
        raise InputError(f"Column {column!r}: {error}") from None


def _cluster_figures(
    run: Run, model: SurvivalSnipper, held_out: CrossValidation
) -> dict[str, Figure]:
    X, y, preparation = run.cohort.X, run.cohort.y, model.rule_.preparation
    shown = pd.DataFrame(preparation.centred(X)[0][:, model.rule_.features], X.index)
    figures = {
        "tree": plots.snipped_tree(
            model.linkage_, model.labels_, shown, feature_names=model.features_
        ),
        "survival": plots.kaplan_meier(
            y["time"], y["event"], model.labels_, time_label=run.time_label
        ),
    }
    if model.n_clusters_ > 1:
        groups = held_out.risk_groups
        names = groups["group"].cat.rename_categories(lambda name: f"{name.capitalize()} risk")
        figures["held-out-survival"] = plots.kaplan_meier(
            groups["time"], groups["event"], names, time_label=run.time_label
        )
        figures["hazard-ratios"] = plots.hazard_ratios(model.summary())
    return figures
