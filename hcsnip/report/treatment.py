"""The report on choosing between two treatments: the analysis, and the list of its sections."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from hcsnip.estimators.treatment import TreatmentSelector
from hcsnip.estimators.treatment_input import blind_to_outcome
from hcsnip.estimators.treatment_tables import WITHIN_GROUPS
from hcsnip.learning.components import N_COMPONENTS
from hcsnip.report import methods
from hcsnip.report.page import Report
from hcsnip.report.run import FOLDS, LEVEL, Run
from hcsnip.report.section import Headline, KeyNumber
from hcsnip.report.sections.arms import arm_trees, arms_compared, balance
from hcsnip.report.sections.exclusions import exclusions
from hcsnip.report.sections.treatment_gain import gain_by_subtype
from hcsnip.report.sections.treatment_groups import advice_given, groups_compared
from hcsnip.report.training_record import training_record
from hcsnip.report.treatment_arms import Arms
from hcsnip.report.wording import capital, number, p_is, sentences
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
    covariates: Sequence[str] = (),
    describe: Sequence[str] = (),
) -> None:
    """Fit, test and describe the rule. Without `recommend_new`, the cohort itself is advised."""
    X, y, clinical, batch = run.cohort.X, run.cohort.y, run.cohort.clinical, run.cohort.batch
    adjustment = {"covariates": clinical[list(covariates)] if covariates else None, "batch": batch}
    given: dict[str, Any] = {"strata": run.stratum, "horizon": horizon, **adjustment}
    run.announce("Finding subtypes in each arm, and cross-validating the rule")
    model = TreatmentSelector(run.snipper).fit(X, y, arm, **given)
    own_advice = model.summary().iloc[model.groups_].set_axis(X.index)
    advice = own_advice if recommend_new is None else recommend_new(model)
    names = readable_names([arm.name, *covariates, *describe, *run.strata], run.labels)
    within = [*run.strata, *["study"] * (batch is not None)]
    arms = Arms(arm, y, model.arms_, run.time_unit, names, covariates, within)
    baseline = clinical[list(dict.fromkeys([*covariates, *describe]))]
    arms_balance, caution = balance(arms, baseline, model.balance_pvalue_)
    held_out = model.cross_validate(X, y, arm, cv=FOLDS, random_state=run.seed, **given)
    gain = held_out.drop(columns="note").iloc[0].to_dict()
    test = run.test(model, arm=arm, **adjustment)

    run.announce("Drawing")
    facts = run.summary(model, test) | {"covariates": list(covariates)}
    headline = _headline(run, model, arms, facts, gain, caution)
    sections = [
        arms_compared(arms, model),
        groups_compared(arms, model, headline.is_positive),
        gain_by_subtype(arms, test, gain),
        advice_given(advice, "the new patients" if recommend_new else None),
        arms_balance,
        arm_trees(arms, model),
        exclusions(run.cohort, model.notes_),
        training_record(run.cohort),
    ]
    run.publish(Report(headline, sections, model.save), folder)


def _finding(pvalue: float, gain: dict[str, float], unit: str) -> dict[str, Any]:
    """`pvalue` is the interaction's, and decides nothing here."""
    is_supported = gain["ci_low"] > 0
    verdict = "support" if is_supported else "do not support"
    differ = "differs" if pvalue <= LEVEL else "was not shown to differ"
    if gain["share_switched"]:
        mean, low, high = (number(gain[name]) for name in ("gain", "ci_low", "ci_high"))
        size = f"is {mean} (95% interval {low} to {high}; time in {unit})"
    else:
        size = "is 0: the rule chose that arm for every held-out patient"
    return {
        "finding": f"The data {verdict} letting subtypes guide treatment",
        "evidence": (
            f"The effect {differ} between patients (interaction {p_is(pvalue)}). The "
            f"cross-validated gain over giving everyone the better arm {size}. {RULE_OF_EVIDENCE}"
        ),
        "supported": is_supported,
    }


def _headline(
    run: Run,
    model: TreatmentSelector,
    arms: Arms,
    facts: dict[str, Any],
    gain: dict[str, float],
    caution: str,
) -> Headline:
    finding = _finding(model.interaction_pvalue_, gain, run.time_unit)
    overall = model.overall_.loc[WITHIN_GROUPS]
    if (better := arms.clearly_better(overall)) and not finding["supported"]:
        finding["finding"] = f"{capital(better)} is better overall. {finding['finding']}"
    finding["evidence"] = sentences(
        arms.in_words(overall, "Overall, among patients with similar profiles"), finding["evidence"]
    )
    meaning = (
        f"{run.time_unit} of survival per patient, cross-validated; 95% interval "
        f"{number(gain['ci_low'])} to {number(gain['ci_high'])}"
    )
    keys = [
        run.key_pvalue(facts["pvalue"], "whether the arm matters at all, from shuffling the arms"),
        KeyNumber(
            "interaction",
            p_is(model.interaction_pvalue_),
            "whether the effect differs between patients",
        ),
        KeyNumber("gain", f"Gain: {number(gain['gain'])}", meaning),
        run.key_size,
    ]
    return Headline(
        finding["finding"],
        finding["evidence"],
        finding["supported"],
        keys,
        run.source,
        cautions=[*run.cautions, caution],
        numbers=finding | facts,
        methods=_recipe(run, model, arms, facts),
    )


def _recipe(run: Run, model: TreatmentSelector, arms: Arms, facts: methods.Facts) -> str:
    settings, used = blind_to_outcome(run.snipper).get_params(), f"{facts['n_features_used']:,}"
    features = {
        "variance": f"the {used} features of greatest variance",
        "sparse": f"{used} features selected and weighted by sparse k-means",
        "all": f"all {used} features",
    }[settings["features"]]
    return sentences(
        methods.preparation(facts),
        run.cohort.batch is not None and "Each study was brought to a common scale.",
        f"The arms were assumed to be randomised. Patients were placed by up to {N_COMPONENTS} "
        f"principal components of {features}, without regard to outcome or arm.",
        len(model.layers_) > 1
        and "Each layer had its own components. Layers had equal weights, and those of mutations "
        "or copy number half as much.",
        f"One tree was built for each arm, {methods.distance_and_linkage(settings)}.",
        methods.snipping(settings, "the arm", bool(arms.strata)),
        "Every patient was assigned to the nearest centre in both trees, and patients who shared "
        "both clusters formed a group.",
        arms.adjustment and f"All comparisons of the arms were {arms.adjustment}.",
    )
