"""Survival by subtype: curves, medians, and survival at chosen times."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from hcsnip import plots, tables
from hcsnip.plots.style import group_colors
from hcsnip.report.patients import Patients
from hcsnip.report.section import Block, Picture, Section, Table, Text
from hcsnip.report.wording import listed, median_time, sentences, whole, with_intervals, with_unit
from hcsnip.tables.survival import medians_of, read_off


def survival_by_subtype(patients: Patients, unstable: Collection[int] = ()) -> Section:
    y, curves = patients.y, tables.survival_curves(patients.labels, patients.y)
    medians, at_times = medians_of(curves), read_off(curves, patients.times)
    colors, is_one = group_colors(medians["cluster"]), len(medians) == 1
    dotted = [cluster for cluster in medians["cluster"] if cluster in unstable]
    # With nothing to set them off from, dotted curves would only lose their bands.
    dotted = dotted if len(dotted) < len(medians) else []
    figure = plots.kaplan_meier(
        y["time"],
        y["event"],
        patients.labels,
        time_label=patients.time_label,
        bands=True,
        faint=dotted,
        group_name="Subtype",
    )
    unadjusted = patients.adjustment and "Not adjusted."
    caption = sentences(
        "Kaplan-Meier estimates with 95% bands; ticks mark censored patients.",
        dotted and f"Dotted curves ({listed(dotted)}) are of groups that are not reproducible.",
        unadjusted,
    )
    by_median = {
        "Subtype": medians["cluster"],
        "Patients": medians["size"].map(whole),
        "Events": medians["events"].map(whole),
        with_unit("Median survival", patients.time_unit): medians["median_survival"].map(
            median_time
        ),
        "95% interval": [
            ""
            if np.isinf(row.ci_low)
            else f"{median_time(row.ci_low)} to {median_time(row.ci_high)}"
            for row in medians.itertuples()
        ],
    }
    by_time = {"Subtype": medians["cluster"]} | {
        f"At {patients.time_name(time)}": with_intervals(own, "survival", "{:.0%}")
        for time, own in at_times.groupby("time")
    }
    title = "Survival of the whole cohort" if is_one else "Survival by subtype"
    blocks: list[Block] = [
        Picture("survival", figure, title, caption),
        Table("median_survival", medians, by_median, "Median survival", unadjusted, colors=colors),
        Table(
            "survival_at_times",
            at_times,
            by_time if len(at_times) else {},
            "Share still without an event (95% interval)",
            unadjusted,
            colors=colors,
        ),
        Table("survival_curves", curves),
    ]
    if not is_one:
        blocks.insert(0, Text(sentences(patients.basis, _spread(patients, at_times))))
    methods = (
        "Survival was estimated by the Kaplan-Meier method, with pointwise log-log intervals from "
        "Greenwood’s variance. The interval of a median is where that band crosses one half."
    )
    numbers = {"median_survival": medians, "survival_at_times": at_times}
    return Section(title, blocks, numbers, methods)


def _spread(patients: Patients, at_times: pd.DataFrame) -> str:
    """The first and the last subtype compared; the best and worst curves would flatter chance."""
    if at_times.empty:
        return ""
    wide = at_times.pivot(index="time", columns="cluster", values="survival")
    ends = wide.iloc[:, [0, -1]].dropna()
    if ends.empty:
        return ""
    (first, last), shares = ends.columns, ends.iloc[-1]
    return (
        f"At {patients.time_name(ends.index[-1])}, {shares[first]:.0%} of patients in subtype "
        f"{first} and {shares[last]:.0%} of those in subtype {last} were still without an event."
    )
