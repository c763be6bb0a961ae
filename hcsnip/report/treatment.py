"""The report on choosing between two treatments."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from hcsnip import plots
from hcsnip.estimators.treatment import TreatmentSelector
from hcsnip.report.output import null_figure, number, write_results
from hcsnip.report.run import FOLDS, LEVEL, Run

RULE_OF_EVIDENCE = (
    "Only a gain whose interval lies above 0 supports letting subtypes guide treatment. "
    "Arms are assumed randomised."
)


def report_treatment(
    run: Run,
    folder: Path,
    arm: pd.Series,
    horizon: float | None = None,
    recommend_new: Callable[[TreatmentSelector], pd.DataFrame] | None = None,
) -> None:
    """Fit, test and describe the rule. Without `recommend_new`, the cohort itself is advised."""
    X, y = run.cohort.X, run.cohort.y
    run.announce("Finding subtypes in each arm, and cross-validating the rule")
    model = TreatmentSelector(run.snipper).fit(X, y, arm)
    advice = model.recommend(X) if recommend_new is None else recommend_new(model)
    held_out = model.cross_validate(X, y, arm, horizon=horizon, cv=FOLDS, random_state=run.seed)
    gain = held_out.drop(columns="note").iloc[0].to_dict()
    test = run.test(model, arm=arm)

    run.announce("Drawing")
    groups = model.summary().drop(columns="note").query("n_1 + n_2 > 0")
    arms = [
        {
            "arm": name,
            "size": (arm == name).sum(),
            "events": y["event"][arm == name].sum(),
            "n_clusters": model.labels_[arm == name].max(),
        }
        for name in model.arms_
    ]
    summary = {
        **_finding(test.pvalue, gain, run.time_unit),
        **run.summary(model, test),
        "cross_validated": gain,
        "arm_column": arm.name,
        "arms": arms,
        "groups": groups.to_dict("records"),
        "recommended_for": "cohort" if recommend_new is None else "new",
        "recommended": advice["arm"].value_counts().to_dict(),
    }
    tables = {"recommendations": advice.reset_index(names="sample")}
    figures = {"permutations": null_figure(test), **_figures(run, model, arm, groups)}
    write_results(folder, run, model, "treatment.html", summary, tables, figures)


def _finding(pvalue: float, gain: dict[str, float], unit: str) -> dict[str, Any]:
    is_supported = gain["ci_low"] > 0
    verdict = "support" if is_supported else "do not support"
    differ = "differs significantly" if pvalue <= LEVEL else "does not differ significantly"
    if gain["share_switched"]:
        mean, low, high = (number(gain[name]) for name in ("gain", "ci_low", "ci_high"))
        size = f"is {mean} (95% interval {low} to {high}; time in {unit})"
    else:
        size = "is 0: the rule chose that arm for every held-out patient"
    return {
        "finding": f"The data {verdict} letting subtypes guide treatment",
        "evidence": (
            f"Within subtypes, survival {differ} between the arms (p = {number(pvalue)}). The "
            f"cross-validated gain over giving everyone the better arm {size}. {RULE_OF_EVIDENCE}"
        ),
        "supported": is_supported,
    }


def _figures(
    run: Run, model: TreatmentSelector, arm: pd.Series, groups: pd.DataFrame
) -> dict[str, Figure]:
    y = run.cohort.y
    figures = {
        "survival": plots.kaplan_meier(y["time"], y["event"], arm, time_label=run.time_label)
    }
    for i, (name, tree) in enumerate(zip(model.arms_, model.linkages_, strict=True), 1):
        figures[f"tree-{i}"] = plots.snipped_tree(tree, model.labels_[arm == name])
    compared = groups.dropna(subset="hazard_ratio")
    if len(compared):
        names = [f"Group {row.cluster_1}/{row.cluster_2}" for row in compared.itertuples()]
        figures["hazard-ratios"] = plots.hazard_ratios(compared.set_axis(names))
    return figures
