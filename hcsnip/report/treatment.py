"""The report on choosing between two treatments."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from hcsnip import plots
from hcsnip.estimators.significance import PermutationTest
from hcsnip.estimators.treatment import TreatmentSelector
from hcsnip.report import methods
from hcsnip.report.page import Report
from hcsnip.report.run import FOLDS, LEVEL, Run
from hcsnip.report.section import Block, Headline, KeyNumber, Picture, Section, Table, Text
from hcsnip.report.sections.chance import null_picture
from hcsnip.report.sections.exclusions import exclusions
from hcsnip.report.wording import listed, number, ratios, sentences, whole
from hcsnip.tables import readable_names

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
    headline = _headline(run, model, test, gain)
    sections = [
        _gain(run, test, gain),
        _arms(run, model, arm),
        _groups(model, headline.is_positive),
        _advice(advice, is_new=recommend_new is not None),
        exclusions(run.cohort, model.notes_),
    ]
    run.publish(Report(headline, sections, model.save), folder)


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


def _headline(
    run: Run, model: TreatmentSelector, test: PermutationTest, gain: dict[str, float]
) -> Headline:
    finding, facts = _finding(test.pvalue, gain, run.time_unit), run.summary(model, test)
    meaning = (
        f"{run.time_unit} of survival per patient, cross-validated; 95% interval "
        f"{number(gain['ci_low'])} to {number(gain['ci_high'])}"
    )
    keys = [
        run.key_pvalue(test.pvalue, "whether the arm matters at all, from shuffling the arms"),
        KeyNumber("gain", f"Gain: {number(gain['gain'])}", meaning),
        run.key_size,
    ]
    caution = (
        "The files cannot show whether the arms were randomised. If fitter patients tended to get "
        "one treatment, that difference appears here as an effect of the treatment."
    )
    return Headline(
        finding["finding"],
        finding["evidence"],
        finding["supported"],
        keys,
        run.source,
        cautions=[*run.cautions, caution],
        numbers=finding | facts,
        methods=_recipe(facts),
    )


def _recipe(facts: methods.Facts) -> str:
    settings, used = facts["settings"], f"{facts['n_features_used']:,}"
    features = {
        "survival": "the features that followed survival most closely in the other arm "
        f"({used} in all)",
        "variance": f"the {used} features of greatest variance in the whole cohort",
        "sparse": f"features selected and weighted by sparse k-means in that arm ({used} in all)",
        "all": f"all {used} features",
    }[settings["features"]]
    return sentences(
        methods.preparation(facts),
        "The arms were assumed to be randomised. One tree was built for each arm, from "
        f"{features}, {methods.distance_and_linkage(settings)}.",
        methods.snipping(settings, "the arm", is_stratified=False),
        "Every patient was assigned to the nearest centre in both trees. Among patients who shared "
        "both clusters, the arms were compared by a Cox model, and an arm was preferred if the 95% "
        "interval of the hazard ratio excluded 1.",
    )


def _gain(run: Run, test: PermutationTest, gain: dict[str, float]) -> Section:
    horizon = number(gain["horizon"])
    text = Text(
        "A rule was learned from some patients and applied to the others. It departed from the arm "
        f"that was better overall for {gain['share_switched']:.0%} of the held-out patients. The "
        f"gain is the mean survival that this adds, over all patients, up to time {horizon} "
        f"({run.time_unit}). The p-value answers another question: it is also small if one arm is "
        "simply better for everyone."
    )
    picture = null_picture(test, "The difference between the arms, against chance", "the arms")
    within = f" within strata of {listed(run.strata)}" if run.strata else ""
    how = sentences(
        "The test statistic was the log-rank χ² between the arms in each such group, averaged over "
        f"patients. It was recomputed, with new trees and snips, for {run.n_permutations:,} random "
        f"permutations of the arms{within}; the observed data count as one more draw.",
        run.strata and "The hazard ratios and the gain are not stratified.",
        f"The gain is the difference in restricted mean survival, up to time {horizon}, between "
        "following the rule and giving everyone the arm that was better overall, which the rule "
        f"also gives where it has no preference. Both were learned anew in each of {FOLDS} folds. "
        "The gain was estimated from held-out patients’ pseudo-values, weighted by the inverse of "
        "their arm’s share, with a normal 95% interval.",
    )
    return Section(
        "Would choosing by subtype help?", [text, picture], {"cross_validated": gain}, how
    )


def _arms(run: Run, model: TreatmentSelector, arm: pd.Series) -> Section:
    y = run.cohort.y
    table = pd.DataFrame(
        {
            "arm": name,
            "size": (arm == name).sum(),
            "events": y["event"][arm == name].sum(),
            "n_clusters": model.labels_[arm == name].max(),
        }
        for name in model.arms_
    )
    shown = {
        readable_names([arm.name], run.labels)[arm.name]: table["arm"],
        "Patients": table["size"].map(whole),
        "Events": table["events"].map(whole),
        "Clusters": table["n_clusters"],
    }
    curves = plots.kaplan_meier(y["time"], y["event"], arm, time_label=run.time_label)
    caption = "Kaplan-Meier estimates, regardless of subtype; ticks mark censored patients."
    blocks: list[Block] = [
        Table("arms", table, shown),
        Picture("survival", curves, "Survival by arm", caption),
    ]
    for i, (row, tree) in enumerate(zip(table.itertuples(), model.linkages_, strict=True), 1):
        caption = (
            "No snip leaves two clusters that are large enough."
            if row.n_clusters == 1
            else "Clusters are numbered from the lowest risk in this arm; the other arm’s numbers "
            "are unrelated."
        )
        figure = plots.snipped_tree(tree, model.labels_[arm == row.arm])
        blocks.append(Picture(f"tree-{i}", figure, f"The tree of arm {row.arm}", caption))
    return Section("The arms", blocks, {"arm_column": arm.name, "arms": table})


def _groups(model: TreatmentSelector, is_supported: bool) -> Section:
    first, second = model.arms_
    table = model.summary().drop(columns="note").query("n_1 + n_2 > 0")
    names = [f"{row.cluster_1}/{row.cluster_2}" for row in table.itertuples()]
    shown = {
        "Group": names,
        "Preferred arm": table["arm"],
        f"Patients in arm {first}": table["n_1"].map(whole),
        f"Patients in arm {second}": table["n_2"].map(whole),
        "Hazard ratio (95% interval)": ratios(table),
    }
    caution = sentences(
        "The intervals are not corrected for the number of groups, so a preference can arise by "
        "chance.",
        not is_supported
        and "Since no gain was shown, these preferences should not guide treatment.",
    )
    blocks: list[Block] = [
        Text(
            "Every patient has a nearest cluster in each tree. Group 1/2 is those nearest to "
            f"cluster 1 of arm {first} and cluster 2 of arm {second}. A hazard ratio below 1 "
            f"favours arm {first}, and one above 1 favours arm {second}. There is no preference "
            "where the interval covers 1."
        ),
        Text(caution, "caution"),
        Table("groups", table, shown, n_labels=2),
    ]
    compared = table.set_axis([f"Group {name}" for name in names]).dropna(subset="hazard_ratio")
    if len(compared):
        caption = (
            f"Left of the dashed line, arm {first} did better. Groups without an estimate are not "
            "drawn."
        )
        title = f"Arm {first} against arm {second}"
        blocks.append(Picture("hazard-ratios", plots.hazard_ratios(compared), title, caption))
    return Section("The arms compared in similar patients", blocks, {"groups": table})


def _advice(advice: pd.DataFrame, is_new: bool) -> Section:
    counts = advice["arm"].value_counts()
    shown = {"Preferred arm": counts.index, "Patients": counts.map(whole)}
    rows = advice.reset_index(names="sample")
    return Section(
        f"What the rule gives for {'the new patients' if is_new else 'this cohort’s own patients'}",
        [Table("recommendations", rows, shown, caption="Each patient has a row in")],
        {"recommended_for": "new" if is_new else "cohort", "recommended": counts.to_dict()},
    )
