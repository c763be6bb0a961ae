"""Clinical columns by subtype, and agreement with known classifications."""

import pandas as pd

from hcsnip import tables
from hcsnip.method.covariate_coding import is_continuous
from hcsnip.report.patients import Patients
from hcsnip.report.section import Block, Section, Table, Text
from hcsnip.report.wording import capital, once, pvalue, whole


def characteristics(patients: Patients, clinical: pd.DataFrame) -> Section:
    """Columns such as stage follow survival, so their tests need the honest labels too."""
    title = "Who is in each subtype"
    if clinical.columns.empty:
        return Section(title)
    table = tables.characteristics(patients.labels, clinical)
    is_first = ~table["column"].duplicated()
    shown = {
        "Characteristic": once(capital(patients.name_of(name)) for name in table["column"]),
        "Level": table["level"],
        **{
            f"Subtype {cluster} (n\u00a0=\u00a0{size:,})": table[cluster]
            for cluster, size in patients.labels.value_counts().sort_index().items()
        },
        "p": table["pvalue"].where(is_first).map(pvalue),
    }
    if clinical.shape[1] > 1:
        shown["Corrected p"] = table["pvalue_holm"].where(is_first).map(pvalue)
    caption = (
        "Shares are of the subtype’s patients who have a value. Each p-value asks whether the "
        "subtypes differ in that characteristic, without adjustment for the others."
    )
    blocks: list[Block] = [
        Table("characteristics", table, shown, "Characteristics by subtype", caption, n_labels=2)
    ]
    numbers = {"characteristics": table.loc[is_first, ["column", "test", "pvalue", "pvalue_holm"]]}
    classes = [
        name for name, column in clinical.infer_objects().items() if not is_continuous(column)
    ]
    if classes:
        numbers["agreement"] = tables.agreement(patients.labels, clinical[classes])
        blocks += _agreement(patients, numbers["agreement"])
    methods = (
        "Numbers were compared between subtypes by the Kruskal-Wallis test, and categories by the "
        "χ² test. Where a cell expected under five patients, Fisher’s exact test (2 × 2) or 9,999 "
        "random tables with the same totals gave the p-value. Holm’s method corrected for the "
        "number of characteristics."
    )
    return Section(title, blocks, numbers, methods)


def _agreement(patients: Patients, table: pd.DataFrame) -> list[Block]:
    known = table.dropna()
    shown = {
        "Classification": [capital(patients.name_of(name)) for name in known["column"]],
        "Patients": known["n_samples"].map(whole),
        "Classes": known["n_classes"],
        "Adjusted Rand index": known["adjusted_rand"].map("{:z.2f}".format),
        "Cramér’s V": known["cramers_v"].map("{:.2f}".format),
    }
    caption = (
        "Both measures are 1 for the same grouping. For an unrelated one, the adjusted Rand index "
        "is about 0, and Cramér’s V a little above."
    )
    return [
        Text("Do the subtypes repeat a known classification?", "heading"),
        Table("agreement", table, shown, "Agreement", caption),
    ]
