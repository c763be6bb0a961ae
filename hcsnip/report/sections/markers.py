"""What sets the subtypes apart: the heatmap, the markers, and the gene sets they fall in."""

import numpy as np
import pandas as pd

from hcsnip import plots, tables
from hcsnip.plots.style import group_colors
from hcsnip.report.section import Block, Picture, Section, Table, Text
from hcsnip.report.wording import once, pvalue, sentences
from hcsnip.tables.markers import FEWEST_IN_A_SET, MOST_MARKERS, GeneSets, split_layers

_LISTED = 10
_ROWS = 40
_SETS_LISTED = 5
_FDR = 0.05


def markers(
    ranked: pd.DataFrame,
    labels: pd.Series,
    profiles: pd.DataFrame,
    tracks: pd.DataFrame,
    order: pd.Series | None,
) -> Section:
    """`ranked` is `tables.ranked_markers` of the same `labels` and `profiles`."""
    keys = [key for key in ("cluster", "layer") if key in ranked]
    top = ranked[ranked["rank"] <= _LISTED].drop(columns="rank")
    # The heatmap picks among these only, so it need not search the whole matrix again.
    leading = ranked[ranked["rank"] <= _ROWS]
    names = (
        pd.MultiIndex.from_frame(leading[["layer", "feature"]])
        if "layer" in keys
        else leading["feature"]
    )
    drawn = profiles.loc[:, profiles.columns.isin(names)]
    figure = plots.marker_heatmap(drawn, labels, tracks=tracks, order=order, n_markers=_ROWS)
    caption = sentences(
        "Each column is a patient. Red is above the cohort’s mean, blue below, and grey missing.",
        len(tracks.columns) and "White in a track is a missing value.",
        "The rows were chosen to differ between the subtypes, so the blocks are no evidence that "
        "the subtypes are real.",
    )
    groups = [own for _, own in top.groupby(keys, sort=False)]
    clusters = [own["cluster"].iloc[0] for own in groups]
    shown = {"Subtype": clusters}
    if "layer" in keys:
        shown["Layer"] = [own["layer"].iloc[0] for own in groups]
    shown["Markers"] = list(map(_named, groups))
    meaning = (
        "In brackets, the subtype’s mean less that of the other patients, in standard deviations, "
        "without adjustment. There are no p-values, because the same data made the subtypes. "
        "ranked_markers.csv ranks every feature; these rows are in"
    )
    # Rounding halves a file that can have a hundred thousand rows.
    rounded = ranked.round({"effect_size": 6, "difference": 6})
    blocks = (
        Picture("heatmap", figure, "The markers of each subtype", caption),
        Table(
            "markers",
            top,
            shown,
            "The ten most distinctive features",
            meaning,
            len(shown),
            group_colors(clusters),
        ),
        Table("ranked_markers", rounded),
    )
    methods = "Markers were ranked by Cohen’s d between a subtype and all other patients."
    return Section("Markers", blocks, {"markers": top}, methods)


def sequencing_depths(X: pd.DataFrame) -> pd.DataFrame:
    """Each patient's reads in every layer of raw counts: depth can pass for a subtype."""
    layers, depths = split_layers(X.columns)[0], {}
    for layer in layers.unique():
        own = np.flatnonzero(layers == layer)
        sample = X.iloc[:: 1 + len(X) // 50, own].to_numpy(float)
        sample = sample[~np.isnan(sample)]
        if sample.size and sample.min() >= 0 and sample.max() > 100 and (sample % 1 == 0).all():
            name = f"Reads, {layer}" if layer else "Sequencing depth"
            depths[name] = X.iloc[:, own].sum(axis=1, min_count=1)
    return pd.DataFrame(depths, X.index)


def no_markers() -> Section:
    """One cluster has none, but programs that read the results expect the file."""
    table = pd.DataFrame(columns=["cluster", "feature", "difference", "effect_size"])
    return Section("Markers", [Table("markers", table)], {"markers": []})


def _named(rows: pd.DataFrame) -> str:
    return ", ".join(f"{row.feature}\u00a0({row.effect_size:+.1f})" for row in rows.itertuples())


def pathways(ranked: pd.DataFrame, gene_sets: GeneSets | None) -> Section:
    title = "Pathways"
    if gene_sets is None:
        return Section(title)
    table = tables.enrichment(ranked, gene_sets)
    best = table[table["fdr"] <= _FDR].groupby("cluster").head(_SETS_LISTED)
    names, direction = best["gene_set"].astype(str).str.replace("_", " "), best["direction"]
    shown = {
        "Subtype": once(best["cluster"]),
        "Gene set": names + " (" + best["layer"].astype(str) + ")" if "layer" in best else names,
        "Markers": direction.map({"up": "raised", "down": "lowered"}),
        "In the set": [f"{row.overlap} of {row.n_markers}" for row in best.itertuples()],
        "Expected": best["expected"].map("{:.1f}".format),
        "FDR": best["fdr"].map(pvalue),
    }
    text = sentences(
        f"Gene sets with at least {FEWEST_IN_A_SET} measured features were tested: "
        f"{table['gene_set'].nunique():,} of {len(gene_sets):,}.",
        f"No set holds more markers than chance explains (false discovery rate {_FDR})."
        if best.empty
        else "Those below hold more of a subtype’s markers than the measured features would give. "
        "Genes of one pathway move together, which the test ignores, so read the false discovery "
        "rate (FDR) as a ranking.",
    )
    caption = f"Up to {_SETS_LISTED} for each subtype. All sets and their markers are in"
    blocks: list[Block] = [
        Text(text),
        Table(
            "enrichment",
            table,
            shown if len(best) else {},
            "Enriched gene sets",
            caption,
            n_labels=3,
        ),
    ]
    methods = (
        "Each subtype’s most raised and most lowered features (a tenth of the features each, up to "
        f"{MOST_MARKERS}) were tested for over-representation in each gene set by the "
        "hypergeometric test, with the measured features as background and the Benjamini-Hochberg "
        "correction over all subtypes, directions and sets."
    )
    return Section(title, blocks, {"enrichment": best}, methods)
