"""Whether the subtypes are there in an external cohort: their shares, and in-group proportions."""

import pandas as pd

from hcsnip import plots
from hcsnip.report.section import Section, Table, Text
from hcsnip.report.wording import listed, whole


def reproducibility(validated: pd.DataFrame, assigned: pd.DataFrame) -> Section:
    """`validated` is the model's table by subtype, and `assigned` its table by patient."""
    rows = validated.reset_index()
    # Halfway from what chance gives to the whole is taken for a cluster.
    is_cluster = rows["in_group_proportion"] >= (1 + rows["share"]) / 2
    blurred = rows.loc[~is_cluster & (rows["size"] > 0), "cluster"].tolist()
    absent = rows.loc[rows["size"] == 0, "cluster"].tolist()
    blocks = [
        Text(
            "A model puts every patient in some subtype, even if there are no clusters here. The "
            "in-group proportion is the share of a subtype’s patients whose most similar patient "
            "is in it too. Chance would give the subtype’s share, and 100% is a sharp cluster."
        ),
        Text(
            f"Nearer to chance than to a sharp cluster: {listed(blurred)}. These are stretches of "
            "a continuum here, which can still predict survival."
            if blurred
            else "Every subtype with patients here is nearer to a sharp cluster than to chance.",
            "strong",
        ),
        *[Text(f"No patient is in subtype {listed(absent)}.", "caution")] * bool(absent),
    ]
    shown = {
        "Subtype": rows["cluster"],
        "Patients": rows["size"].map(whole),
        "Share here": rows["share"].map(_percent),
        "Share in training": rows["training_share"].map(_percent),
        "In-group proportion": rows["in_group_proportion"].map(_percent),
    }
    colors = list(map(plots.cluster_color, rows["cluster"]))
    tables = [
        Table("validation", rows, shown, "The subtypes in this cohort", colors=colors),
        Table("assigned", assigned.reset_index(names="sample")),
    ]
    methods = (
        "The in-group proportion (Kapp and Tibshirani, Biostatistics 2007, 8:9) takes each "
        "patient’s nearest neighbour by the correlation of their centred profiles."
    )
    return Section("Are the subtypes there?", [*blocks, *tables], {"clusters": rows}, methods)


def _percent(share: float) -> str:
    return "–" if pd.isna(share) else f"{share:.0%}"
