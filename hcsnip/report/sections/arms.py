"""A trial's two arms as a whole: their survival, their balance and their trees."""

import numpy as np
import pandas as pd

from hcsnip import plots, tables
from hcsnip.estimators.treatment import TreatmentSelector
from hcsnip.report.section import Block, Picture, Section, Table, Text
from hcsnip.report.treatment_arms import Arms, arm_name
from hcsnip.report.wording import capital, listed, once, pvalue, sentences, whole
from hcsnip.tables.inputs import holm

# Strict, since one randomised trial in twenty would otherwise be called into doubt.
_IMBALANCE_LEVEL = 0.01
_PROFILES = "profiles"
_CONFOUNDING = (
    "If fitter patients tended to get one treatment, that difference appears here as an effect of "
    "the treatment."
)


def survival_by_arm(arms: Arms) -> Picture:
    caption = "Kaplan-Meier estimates with 95% bands, not adjusted; ticks mark censored patients."
    return Picture("survival", arms.curves(), "Survival by arm", caption)


def arms_compared(arms: Arms, model: TreatmentSelector) -> Section:
    table = model.overall_.reset_index()
    shown = {"Compared": ["Whole\u00a0trial", "Within\u00a0groups"]}
    text = Text(
        "The first row is the trial’s usual result. The second compares only patients of the same "
        "group, who have similar profiles. It is more precise where groups differ in prognosis, "
        "and it is the overall effect that every patient’s advice starts from."
    )
    shown |= arms.columns(table, model.horizon_)
    effect = Table("overall", table, shown, "The overall effect", arms.legend(model.horizon_))
    how = (
        "The overall hazard ratio came from a Cox model of the arm and the clusters of both trees. "
        "Differences in restricted mean survival came from regressions of each arm’s Kaplan-Meier "
        "pseudo-values, and do not assume proportional hazards."
    )
    blocks: list[Block] = [text, effect, survival_by_arm(arms)]
    return Section("Which arm is better overall?", blocks, {"overall": table}, how)


def balance(
    arms: Arms, baseline: pd.DataFrame, profiles_pvalue: float | None = None
) -> tuple[Section, str]:
    """The section, and a caution for the top of the page. `baseline` has the columns to compare."""
    labels = pd.Series(np.where(arms.arm == arms.values[0], "arm_1", "arm_2"), arms.arm.index)
    table = tables.characteristics(labels, baseline)
    names = [arms.name_of(name) for name in table["column"]]
    is_first = list(~table["column"].duplicated())
    if profiles_pvalue is not None:
        row = [_PROFILES, "leading components", "", "", "", "Hotelling", profiles_pvalue, np.nan]
        table = pd.DataFrame([*table.to_numpy(), row], columns=table.columns)
        names, is_first = [*names, _PROFILES], [*is_first, True]
    tested = table["pvalue"].astype(float).where(is_first)
    table["pvalue_holm"] = holm(tested)
    uneven = [
        name for name, p in zip(names, table["pvalue_holm"], strict=True) if p <= _IMBALANCE_LEVEL
    ]
    shown = {
        "Characteristic": once(map(capital, names)),
        "Level": table["level"],
        **{
            f"{capital(name)} (n\u00a0=\u00a0{(labels == key).sum():,})": table[key]
            for key, name in [("arm_1", arms.first), ("arm_2", arms.second)]
        },
        "p": tested.map(pvalue),
        "Corrected p": table["pvalue_holm"].map(pvalue),
    }
    if uneven:
        verdict = f"The arms do not look randomised: they differ in {listed(uneven)}."
        caution = f"{verdict} {_CONFOUNDING} Adjustment removes only the part that was measured."
    else:
        verdict = "The arms differ no more than randomisation explains, in what is compared here."
        caution = f"The files cannot show whether the arms were randomised. {_CONFOUNDING}"
    hint = baseline.columns.empty and (
        "To compare clinical columns that were known before treatment, such as age and stage, name "
        "them with --describe or --covariates."
    )
    title = "Do the arms look randomised?"
    if table.empty:
        return Section(title, [Text(sentences(hint))], {"looks_randomised": None}), caution
    blocks: list[Block] = [
        Text(sentences(verdict, hint), "caution" if uneven else "plain"),
        Table("balance", table, shown, "Balance between the arms", n_labels=2),
    ]
    how = (
        "For balance, numbers were compared by the Kruskal-Wallis test and categories by the χ² "
        "or an exact test"
        + ", and the leading principal components by Hotelling’s test"
        * (profiles_pvalue is not None)
        + f". The arms were said not to look randomised if any p ≤ {_IMBALANCE_LEVEL} after "
        "Holm’s correction."
    )
    numbers = {"looks_randomised": not uneven, "unbalanced": uneven}
    return Section(title, blocks, numbers, how), caution


def arm_trees(arms: Arms, model: TreatmentSelector) -> Section:
    members = [(arms.arm == value).to_numpy() for value in arms.values]
    table = pd.DataFrame(
        {
            "arm": arms.values,
            "size": [rows.sum() for rows in members],
            "events": [arms.y["event"][rows].sum() for rows in members],
            "n_clusters": [model.labels_[rows].max() for rows in members],
        }
    )
    shown = {
        capital(arms.name_of(arms.arm.name)): table["arm"],
        "Patients": table["size"].map(whole),
        "Events": table["events"].map(whole),
        "Clusters": table["n_clusters"],
    }
    blocks: list[Block] = [Table("arms", table, shown)]
    for i, (rows, tree) in enumerate(zip(members, model.linkages_, strict=True)):
        caption = (
            "No snip leaves two clusters that are large enough."
            if table["n_clusters"][i] == 1
            else "Clusters are numbered from the lowest risk in this arm; the other arm’s numbers "
            "are unrelated."
        )
        figure, name = plots.snipped_tree(tree, model.labels_[rows]), arm_name(arms.values[i])
        blocks.append(Picture(f"tree-{i + 1}", figure, f"The tree of {name}", caption))
    return Section("Each arm’s subtypes", blocks, {"arm_column": arms.arm.name, "arms": table})
