"""The tree with its snips, and the subtypes that it gives."""

import pandas as pd

from hcsnip import plots
from hcsnip.report.section import Block, Picture, Section, Table, Text
from hcsnip.report.wording import whole
from hcsnip.support.types import Floats


def tree(
    linkage: Floats,
    labels: pd.Series,
    clusters: pd.DataFrame,
    held_out: pd.DataFrame,
    covariates: str,
) -> Section:
    """`clusters` is the model's summary, and `held_out` has each patient's held-out `cluster`."""
    figure = plots.snipped_tree(linkage, labels, group_name="Subtype")
    caption = "Each leaf is a patient, and patients who join low down have similar profiles."
    table, own = clusters.reset_index(), labels.rename("cluster").rename_axis("sample")
    blocks: list[Block] = [Picture("tree", figure, "The tree and its snips", caption)]
    shown = {}
    if len(clusters) > 1:
        sizes = labels.value_counts().reindex(clusters.index, fill_value=0)
        shown = {
            "Subtype": clusters.index,
            "Patients": sizes.map(whole),
            f"Expected risk{f', adjusted for {covariates}' if covariates else ''}": clusters[
                "risk"
            ].map("{:.2f}".format),
            "Stability": clusters["stability"].map("{:.2f}".format),
        }
        text = (
            "The tree of all patients defines the subtypes, their markers and the saved model. "
            f"{(held_out['cluster'] == labels).mean():.0%} of patients get the same subtype when "
            "their own outcome is hidden, so the counts here can differ from those above. "
            "Each patient’s subtype in the tree is in clusters.csv. For an analysis of survival, "
            "use the one in held_out.csv."
        )
        if (held_out["cluster"] != labels).any():
            blocks.insert(0, Text(text))
    caption = (
        "Subtypes are numbered by the hazard expected for a new patient, relative to the cohort. "
        "It is shrunk towards 1 as far as chance could explain it. Each patient’s subtype is in "
        "clusters.csv, and this table in"
    )
    colors = list(map(plots.cluster_color, clusters.index))
    blocks += [
        Table("subtypes", table, shown, "The subtypes", caption, colors=colors),
        Table("clusters", own.reset_index()),
        Table("held_out", held_out.reset_index(names="sample")),
    ]
    return Section("The tree", blocks, {"clusters": table})
