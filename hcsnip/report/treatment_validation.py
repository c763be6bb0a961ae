"""The report on a saved treatment rule in another trial."""

from collections.abc import Sequence

import pandas as pd

from hcsnip import plots
from hcsnip.estimators.overlap import TrainingPatients
from hcsnip.estimators.treatment import TreatmentSelector
from hcsnip.estimators.treatment_tables import COUNTS, NO_PREFERENCE, WHOLE_TRIAL
from hcsnip.learning.treatment_validation import FEWEST_IN_ARM
from hcsnip.readers import Cohort
from hcsnip.report.page import Report
from hcsnip.report.run import LEVEL
from hcsnip.report.section import Block, Headline, KeyNumber, Picture, Section, Table, Text
from hcsnip.report.sections.arms import balance, survival_by_arm
from hcsnip.report.sections.exclusions import exclusions
from hcsnip.report.sections.treatment_groups import advice_given
from hcsnip.report.treatment_arms import Arms, arm_name
from hcsnip.report.wording import capital, number, p_is, sentences
from hcsnip.support.outcome import check_y

_OF_THE_RULE = [
    *("gain", "gain_low", "gain_high", "horizon", "better_arm", "share_switched"),
    "interaction_pvalue",
]
_METHODS = (
    "The rule was applied as it was saved; nothing was refitted. Among the patients who got each "
    "advice, the arms were compared by a Cox model, and by a regression of Kaplan-Meier "
    "pseudo-values of the restricted mean survival. The gain over giving everyone the training "
    "trial’s better arm, which also serves where there is no preference, was estimated from those "
    "pseudo-values by augmented inverse-probability weighting. The interaction was tested, on one "
    "side, by the score test for the product of the arm and the predicted log hazard ratio, in a "
    "Cox model that held the arm and the clusters."
)


def rule_validation(
    model: TreatmentSelector,
    cohort: Cohort,
    arms: Arms,
    source: str,
    *,
    describe: Sequence[str] = (),
    horizon: float | None = None,
    recenter: bool = False,
    training: pd.DataFrame | None = None,
) -> Report:
    """Judge `model` in the trial `cohort`. `source` is a sentence that names the data."""
    clinical, covariates = cohort.clinical, list(arms.covariates)
    judged = model.validate(
        cohort.X,
        cohort.y,
        arms.arm,
        strata=_strata(cohort, arms),
        covariates=clinical[covariates] if covariates else None,
        horizon=horizon,
        recenter=recenter,
    )
    overlap = "These results hold only if none of these patients trained the rule."
    if training is not None:
        outcome = check_y(cohort.y, len(cohort.y))
        if TrainingPatients.of_table(training).refuse(cohort.X.index, outcome, []) == "names":
            overlap = "None of these patients has the name of one who trained the rule."
    advice = model.recommend(cohort.X, recenter=recenter)
    arms_balance, caution = balance(arms, clinical[list(dict.fromkeys([*covariates, *describe]))])
    sections = [
        _by_advice(arms, judged, advice["arm"]),
        advice_given(advice, "this trial’s patients"),
        arms_balance,
        exclusions(cohort, []),
    ]
    return Report(
        _headline(model, cohort, arms, judged.iloc[0], source, sentences(overlap, caution)),
        sections,
    )


def _strata(cohort: Cohort, arms: Arms) -> pd.Series | None:
    columns = [cohort.clinical[name] for name in arms.strata if name in cohort.clinical]
    columns += [] if cohort.batch is None else [cohort.batch]
    return cohort.y.groupby(columns, observed=True).ngroup() if columns else None


def _headline(
    model: TreatmentSelector,
    cohort: Cohort,
    arms: Arms,
    whole: pd.Series,
    source: str,
    caution: str,
) -> Headline:
    usual, is_supported = arm_name(whole["better_arm"]), bool(whole["gain_low"] > 0)
    gain, low, high = (number(whole[name]) for name in _OF_THE_RULE[:3])
    better = arms.clearly_better(whole)
    if whole["share_switched"]:
        verdict = "supports" if is_supported else "does not support"
        finding = f"This trial {verdict} letting the rule’s subtypes guide treatment"
        size = (
            f"The rule departs from {usual} for {whole['share_switched']:.0%} of the patients, "
            f"which gains {gain} (95% interval {low} to {high}; time in {arms.time_unit})."
        )
    else:
        finding = (
            f"{capital(usual)} is better overall in this trial too"
            if better == usual
            else f"This trial {'contradicts' if better else 'does not confirm'} the lead of {usual}"
        )
        size = f"The rule never departs from {usual}, so its subtypes gain nothing."
    pvalue = whole["interaction_pvalue"]
    trend = pd.notna(pvalue) and (
        f"The effect {'varies' if pvalue <= LEVEL else 'was not shown to vary'} between patients "
        f"as the rule predicts ({p_is(pvalue, 'one-sided p')})."
    )
    n_events, limit = cohort.y["event"].sum(), number(whole["horizon"])
    keys = [
        KeyNumber(
            "ratio",
            f"Hazard ratio: {whole['hazard_ratio']:.2f}",
            f"{arms.first} to {arms.second}, in the whole trial",
        ),
        KeyNumber(
            "gain",
            f"Gain: {gain}",
            f"{arms.time_unit} of survival per patient up to time {limit}, over {usual} for all",
        ),
        KeyNumber("patients", f"{len(cohort.X):,} patients", f"events: {n_events:,}"),
    ]
    numbers = {"supported": is_supported, "n_samples": len(cohort.X), "n_events": n_events}
    return Headline(
        finding,
        sentences(arms.in_words(whole, "In the whole trial"), size, trend),
        is_supported or (better == usual and not whole["share_switched"]),
        keys,
        source,
        cautions=[caution],
        numbers=numbers | whole[_OF_THE_RULE].to_dict() | {"arms": model.arms_},
        methods=sentences(_METHODS, arms.adjustment and f"Comparisons were {arms.adjustment}."),
    )


def _by_advice(arms: Arms, judged: pd.DataFrame, advised: pd.Series) -> Section:
    horizon, table = judged["horizon"].iloc[0], judged.drop(columns=_OF_THE_RULE)
    usual = {WHOLE_TRIAL: "Whole trial", NO_PREFERENCE: "No preference"}
    names = {advice: usual.get(advice, f"Advised {arm_name(advice)}") for advice in table.index}
    shown = {"Compared": list(names.values()), **arms.columns(table, horizon)}
    rows = table.reset_index()
    blocks: list[Block] = [
        Text(
            "The rule gave its advice from the profiles alone. If it is right, then among the "
            "patients who were advised an arm, those who happened to get that arm did better."
        ),
        Table("validation", rows, shown, "The arms compared, by advice", arms.legend(horizon)),
        survival_by_arm(arms),
    ]
    drawn = table[table[COUNTS].min(axis=1) >= FEWEST_IN_ARM].index[1:]
    if len(table) > 2 and len(drawn):
        title = f"{capital(arms.first)} against {arms.second}"
        forest = plots.hazard_ratios(table.loc[[*drawn, WHOLE_TRIAL]].rename(names))
        curves = arms.curves_of({names[each]: (advised == each).to_numpy() for each in drawn})
        blocks += [
            Picture("hazard-ratios", forest, title, f"Left of the line, {arms.first} did better."),
            Picture("survival-by-advice", curves, "Survival by advice and arm", "Not adjusted."),
        ]
    return Section("Did the advice hold?", blocks, {"by_advice": rows}, "")
