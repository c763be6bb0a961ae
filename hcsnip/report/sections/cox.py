"""The Cox table, its forest plot, its check, and the subtypes compared in pairs."""

import pandas as pd

from hcsnip import plots
from hcsnip.report import wording
from hcsnip.report.patients import Patients
from hcsnip.report.run import LEVEL
from hcsnip.report.section import Block, Picture, Section, Table, Text
from hcsnip.report.wording import capital, listed, once, p_is, ratios, sentences
from hcsnip.tables.subtype_cox import ALL_TERMS, SUBTYPE, SubtypeCox

_TITLE = "How much the subtypes differ"
_EVENTS_PER_COEFFICIENT = 5


def cox_model(patients: Patients) -> Section:
    if patients.labels.nunique() < 2:
        return Section(_TITLE)
    model = SubtypeCox(
        patients.labels,
        patients.y,
        patients.covariates,
        patients.stratum,
        patients.reference,
        patients.design_effect,
    )
    table, pairs, check = model.table(), model.pairwise(), model.proportional_hazards
    pvalue, adjustment = table["term_pvalue"].iloc[0], patients.adjustment
    # A clinical column may be called "subtype" too, so the terms are named by position.
    covariates = () if patients.covariates is None else patients.covariates.columns
    names = dict(
        zip(check["term"], [SUBTYPE, *map(patients.name_of, covariates), ALL_TERMS], strict=True)
    )
    reference = table.loc[table["is_reference"], "level"].iloc[0]
    ratio = f"{'Adjusted hazard' if adjustment else 'Hazard'} ratio (95% interval)"
    verdict = "differ" if pvalue <= LEVEL else "do not differ significantly"
    opening = sentences(
        "A hazard ratio of 2 means that events come at twice the rate of the reference, here "
        f"subtype {reference}.",
        pd.notna(pvalue)
        and f"Taken together{f' and {adjustment},' if adjustment else ','} the subtypes {verdict} "
        f"in survival ({p_is(pvalue)}).",
    )
    is_first = ~table["term"].duplicated()
    shown = {
        "Term": once(capital(names[term]) for term in table["term"]),
        "Level": table["level"],
        "Patients": _counts(table["size"]),
        "Events": _counts(table["events"]),
        ratio: ratios(table),
        "p": table["pvalue"].map(wording.pvalue),
        "p for the term": table["term_pvalue"].where(is_first).map(wording.pvalue),
    }
    caption = sentences(
        patients.covariate_names and "Each term is adjusted for all the others.",
        patients.strata_names and f"Patients are compared within each {patients.strata_names}.",
        table["hazard_ratio"].isin([0, float("inf")]).any()
        and "A ratio of 0 or ∞ has no interval: one side had no events while both were followed.",
        table["size"].isna().any()
        and "The effect of a number may curve, so it is shown at three of its values.",
    )
    figure = plots.cox_forest(table, labels=names)
    blocks: list[Block] = [
        Text(opening),
        *_cautions(patients, model, names),
        Picture(
            "hazard-ratios",
            figure,
            "Hazard ratios",
            sentences("Open squares are references.", caption),
        ),
        Table("cox", table, shown, "Cox model", caption, n_labels=2),
        _pairs(pairs, ratio),
        _check(check, names),
    ]
    methods = sentences(
        f"Hazard ratios come from one Cox model{f', {adjustment}' if adjustment else ''} "
        "(lifelines; Efron’s method for ties), with Wald intervals and a likelihood-ratio test for "
        "each term.",
        *(model.coding.describe(patients.names) if model.coding else ()),
        "Pairs of subtypes were compared in that model, with Holm’s correction. Proportional "
        "hazards were checked by Grambsch and Therneau’s test of the scaled Schoenfeld residuals "
        "against Kaplan-Meier time.",
        patients.design_effect > 1
        and "Each patient’s subtype was guided by the others’ outcomes, so chance separates "
        "the subtypes more than it would fixed groups. The variance of their comparisons was "
        f"therefore multiplied by {patients.design_effect:.2f}: one plus the share of the guide’s "
        "variance that chance would explain.",
    )
    numbers = {
        "cox_pvalue": pvalue,
        "cox": table,
        "pairwise": pairs,
        "proportional_hazards": check,
    }
    return Section(_TITLE, blocks, numbers, methods)


def _counts(column: pd.Series) -> list[str]:
    return ["" if pd.isna(count) else f"{count:,}" for count in column]


def _cautions(patients: Patients, model: SubtypeCox, names: dict[str, str]) -> list[Text]:
    check = model.proportional_hazards
    drifting = check.loc[(check["pvalue"] <= LEVEL) & (check["term"] != ALL_TERMS), "term"]
    events = patients.y["event"].sum()
    text = sentences(
        len(drifting)
        and f"The effect of {listed(drifting.map(names))} seems to change with time, "
        "so those ratios are averages over the follow-up.",
        events < _EVENTS_PER_COEFFICIENT * model.fit.rank
        and f"{events} events are few for {model.fit.rank} coefficients, so these ratios and "
        "p-values are unreliable.",
    )
    return [Text(text, "caution")] if text else []


def _pairs(pairs: pd.DataFrame, ratio: str) -> Table:
    shown = {
        "Subtypes": [f"{row.cluster} against {row.versus}" for row in pairs.itertuples()],
        ratio: ratios(pairs),
        "p": pairs["pvalue"].map(wording.pvalue),
        "Corrected p": pairs["pvalue_holm"].map(wording.pvalue),
    }
    caption = f"Only the last column allows for there being {len(pairs)} comparisons."
    return Table(
        "pairwise", pairs, shown if len(pairs) > 1 else {}, "Every pair of subtypes", caption
    )


def _check(check: pd.DataFrame, names: dict[str, str]) -> Table:
    rows = (check if len(check) > 2 else check.head(1)).dropna()
    shown = {
        "Term": [capital(names[term]) for term in rows["term"]],
        "χ²": rows["chi2"].map("{:.1f}".format),
        "Degrees of freedom": rows["df"],
        "p": rows["pvalue"].map(wording.pvalue),
    }
    caption = "A small p-value says that the term’s hazard ratios change during the follow-up."
    title = "Check of proportional hazards"
    return Table("proportional_hazards", check, shown if len(rows) else {}, title, caption)
