"""How well single patients' outcomes are predicted: risk groups, AUC and calibration."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hcsnip import plots, tables
from hcsnip.report.patients import Patients
from hcsnip.report.section import Block, Picture, Section, Table, Text
from hcsnip.report.wording import capital, once, sentences, whole, with_intervals

_POINTS = 25
_FEWEST_EVENTS = 10


def accuracy(patients: Patients, first: Sequence[Block] = ()) -> Section:
    """`first` are the caller's own blocks, such as the C-index in words."""
    blocks, numbers, methods = list(first), {}, []
    if len(patients.times) and patients.score is not None:
        numbers["auc"] = tables.time_dependent_auc(patients.score, patients.y, patients.times)
        blocks += _auc(patients, patients.score, numbers["auc"])
        methods.append(
            "The time-dependent AUC is the cumulative/dynamic one, with events weighted by the "
            "inverse Kaplan-Meier chance of being uncensored. Its interval is DeLong’s, on the "
            "logit scale, and takes the scores and weights as given."
        )
    if patients.predicted is not None:
        times = patients.times[patients.times >= patients.predicted.columns.min()]
        if len(times):
            numbers["calibration"] = tables.calibration(patients.predicted, patients.y, times)
            blocks += _calibration(patients, numbers["calibration"])
            methods.append(
                "For calibration, patients were grouped by quantiles of their predicted survival, "
                "and each group’s mean prediction was set against its Kaplan-Meier estimate."
            )
    return Section("How well survival is predicted", blocks, numbers, sentences(*methods))


def risk_groups(patients: Patients, groups: pd.Series) -> Picture:
    names = groups.cat.rename_categories(lambda name: f"{name.capitalize()} risk")
    y = patients.y
    figure = plots.kaplan_meier(
        y["time"], y["event"], names, time_label=patients.time_label, bands=True
    )
    caption = sentences(
        "Each patient’s group comes from a model that was fitted without them. Groups are thirds "
        "of the training patients’ risk, so they can be unequal.",
        patients.adjustment and "The curves are not adjusted.",
    )
    return Picture("held-out-survival", figure, "Survival by predicted risk", caption)


def _auc(patients: Patients, score: pd.Series, table: pd.DataFrame) -> list[Block]:
    y = patients.y
    event_times = np.sort(y["time"][y["event"].astype(bool)])
    start, end = event_times[:_FEWEST_EVENTS][-1], y["time"].quantile(0.9)
    grid = np.union1d(np.linspace(start, end, _POINTS) if 0 < start < end else [], patients.times)
    curve = tables.time_dependent_auc(score, y, grid)
    shown = {
        "Time": [capital(patients.time_name(time)) for time in table["time"]],
        "Events by then": table["events"].map(whole),
        "Still followed": table["event_free"].map(whole),
        "AUC (95% interval)": with_intervals(table, "auc", "{:.2f}"),
    }
    caption = "Of the profile’s risk score alone, over all patients: not adjusted."
    caption = caption if patients.adjustment else ""
    figure = plots.time_dependent_auc(curve, time_label=patients.time_label)
    return [
        Text("Telling early from late events", "heading"),
        Text(
            "The AUC is the chance that a patient who has an event by a given time got a higher "
            "risk score than one who does not."
        ),
        Picture("auc", figure, "AUC over time, with its 95% band", caption),
        Table("auc", table, shown, "AUC at chosen times", caption),
        Table("auc_curve", curve),
    ]


def _calibration(patients: Patients, table: pd.DataFrame) -> list[Block]:
    shown = {
        "Time": once(capital(patients.time_name(time)) for time in table["time"]),
        "Patients": table["size"].map(whole),
        "Predicted survival": table["predicted"].map("{:.0%}".format),
        "Observed (95% interval)": with_intervals(table, "observed", "{:.0%}"),
    }
    figure = plots.calibration(table, time_name=patients.time_name)
    caption = sentences(
        patients.covariate_names and f"These predictions use the profile{patients.predicted_with}.",
        "Each point is a group of patients with similar predictions. Points on the dashed line are "
        "right; above it, patients did better than predicted.",
    )
    return [
        Text("Do the predicted chances come true?", "heading"),
        Picture("calibration", figure, "Calibration", caption),
        Table("calibration", table, shown, "Predicted and observed survival"),
    ]
