"""The arms compared in each group of similar patients, and the advice that follows."""

import pandas as pd

from hcsnip import plots
from hcsnip.estimators.treatment import TreatmentSelector
from hcsnip.estimators.treatment_tables import COUNTS, OWN_RATIO_COLUMNS, SUBTYPE, WITHIN_GROUPS
from hcsnip.kernels.two_groups import RATIO_COLUMNS
from hcsnip.learning.treatment_rule import LEVEL
from hcsnip.plots.style import new_figure
from hcsnip.report.section import Block, Picture, Section, Table, Text
from hcsnip.report.treatment_arms import Arms, advice_name
from hcsnip.report.wording import capital, p_is, whole

_FEWEST_TO_DRAW, _MOST_CURVES = 5, 8
_METHODS = (
    "Whether the effect differs between patients was tested by a variance-component score test of "
    "the products of the arm with up to ten leading principal components, in a Cox model that held "
    "the arm and those components, with a robust variance. "
    "Each group’s effect was the overall one plus a normal deviation "
    "for each of its two clusters, which were the more alike the nearer the clusters lay. "
    "The spread of the deviations had a half-Cauchy prior, and "
    "estimates and 95% intervals are those of the posterior, from a normal approximation to the "
    "likelihood; hazard ratios and restricted means were shrunk separately. Advice rested on a "
    f"group only if the interaction had p ≤ {LEVEL}, and the group’s interval for its deviation "
    "excluded 0 or its estimate opposed a clear overall effect. An arm was preferred if the 95% "
    "interval of the hazard ratio on which the advice rested excluded 1."
)


def groups_compared(arms: Arms, model: TreatmentSelector, has_gain: bool) -> Section:
    table = model.summary().drop(columns="note").join(model.comparison_[OWN_RATIO_COLUMNS])
    table = table.query("n_1 + n_2 > 0")
    names = pd.Series(
        [f"{row.cluster_1}/{row.cluster_2}" for row in table.itertuples()], table.index
    )
    shown = {"Group": names, "Advice": table["arm"].map(advice_name), "Rests on": _basis(table)}
    shown |= arms.columns(table, model.horizon_)
    departs, evidence = (table["basis"] == SUBTYPE).any(), p_is(model.interaction_pvalue_)
    if model.interaction_pvalue_ > LEVEL:
        verdict = (
            f"No difference was shown ({evidence}), so all advice rests on the overall effect."
        )
    elif departs:
        verdict = f"It does ({evidence}). Groups that stand apart get advice of their own."
    else:
        verdict = (
            f"It does ({evidence}), but no group stands clearly apart, so all advice rests on the "
            "overall effect."
        )
    blocks: list[Block] = [
        Text(verdict, "strong"),
        Text(
            "Every patient has a nearest cluster in each arm’s tree. Group 1/2 is those nearest to "
            f"cluster 1 of {arms.first} and cluster 2 of {arms.second}. Each group’s estimate "
            "starts from the overall effect, and moves towards its own patients’ result as far as "
            "the evidence allows. Its interval allows that the group may differ, so it can cover "
            "“no effect” even where the overall effect is clear."
        ),
    ]
    if departs and not has_gain:
        caution = "No gain was shown in held-out patients, so advice by subtype needs confirming."
        blocks.append(Text(caution, "caution"))
    blocks.append(
        Table("groups", table, shown, "By group", arms.legend(model.horizon_), n_labels=3)
    )
    drawn = table[table[COUNTS].min(axis=1) >= _FEWEST_TO_DRAW]
    blocks.append(_forest(arms, model, drawn.set_axis("Group " + names[drawn.index])))
    if len(drawn):
        largest = drawn[COUNTS].sum(axis=1).nlargest(_MOST_CURVES).index.sort_values()
        figure = arms.curves_of({f"Group {names[row]}": model.groups_ == row for row in largest})
        caption = (
            "Kaplan-Meier estimates with 95% bands, neither adjusted nor shrunk, for "
            f"{'the largest' if len(largest) < len(drawn) else 'the'} groups with "
            f"{_FEWEST_TO_DRAW} or more patients in each arm. Some gaps arise by chance."
        )
        blocks.append(Picture("survival-by-group", figure, "Survival by group and arm", caption))
    numbers = {"interaction_pvalue": model.interaction_pvalue_, "groups": table}
    return Section("Does the effect differ between patients?", blocks, numbers, _METHODS)


def _basis(advice: pd.DataFrame) -> pd.Series:
    return advice["basis"].str.replace(" ", "\u00a0")


def _forest(arms: Arms, model: TreatmentSelector, groups: pd.DataFrame) -> Picture:
    overall = model.overall_.loc[[WITHIN_GROUPS], RATIO_COLUMNS].set_axis(["Overall"])
    figure = new_figure((8.6, 1.2 + 0.3 * (len(groups) + 1)))
    panels = figure.subplots(1, 2)
    parts = {"Own patients alone": OWN_RATIO_COLUMNS, "With the rest of the trial": RATIO_COLUMNS}
    for ax, (title, columns) in zip(panels, parts.items(), strict=True):
        own = groups[columns].set_axis(RATIO_COLUMNS, axis=1)
        plots.hazard_ratios(pd.concat([own, overall]), ax=ax)
        ax.set_title(title, loc="left", fontsize=10)
    limits = [limit for ax in panels for limit in ax.get_xlim()]
    for ax in panels:
        plots.style.use_ratio_axis(ax, min(limits), max(limits))
    panels[1].tick_params(labelleft=False)
    caption = (
        f"Left of the dashed line, {arms.first} did better. The estimates on the right are those "
        f"of the table. Groups with fewer than {_FEWEST_TO_DRAW} patients in an arm are not drawn."
    )
    return Picture("hazard-ratios", figure, f"{capital(arms.first)} against {arms.second}", caption)


def advice_given(advice: pd.DataFrame, others: str | None) -> Section:
    """`others` names the patients, unless they are those of the fit."""
    counts = (
        advice[[name for name in ("arm", "basis") if name in advice]].value_counts().reset_index()
    )
    shown = {"Advice": counts["arm"].map(advice_name)}
    shown |= {"Rests on": _basis(counts)} if "basis" in counts else {}
    shown["Patients"] = counts["count"].map(whole)
    rows, caption = advice.reset_index(names="sample"), "Each patient has a row in"
    return Section(
        f"What the rule gives for {others or 'this cohort’s own patients'}",
        [Table("recommendations", rows, shown, caption=caption, n_labels=len(shown) - 1)],
        {
            "recommended_for": "new" if others else "cohort",
            "recommended": advice["arm"].value_counts().to_dict(),
        },
    )
