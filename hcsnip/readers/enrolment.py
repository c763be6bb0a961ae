"""From one study's files to its patients, step by step."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hcsnip.readers.assembly import (
    check_layers_meet,
    describe_files,
    list_excluded,
    patient_names,
    profile_matrix,
    refuse_as_features,
)
from hcsnip.readers.choice import (
    Sample,
    check_any_left,
    choose_samples,
    group_records,
    leave_out_relapses,
    list_samples,
)
from hcsnip.readers.clinical_tables import Clinical
from hcsnip.readers.exclusions import check_exclusions
from hcsnip.readers.follow_up import DISAGREEING_ROWS, FollowUp, read_follow_up
from hcsnip.readers.gathering import gather_records, refuse_unnamed_visits
from hcsnip.readers.inputs import open_study
from hcsnip.readers.layers import Layered, is_layered
from hcsnip.readers.layout import find_column
from hcsnip.readers.options import JoinOptions
from hcsnip.readers.patients import UNSTATED, find_patient_column, tissue_ranks
from hcsnip.readers.raw_table import RawTable
from hcsnip.readers.records import Records, coded
from hcsnip.readers.subsets import Condition
from hcsnip.readers.tables import typed
from hcsnip.readers.time_columns import OutcomeColumns
from hcsnip.support.types import Bools


@dataclass(frozen=True)
class Request:
    """What the caller asked for. `studies` share the table, and the first is the one to read."""

    outcome: OutcomeColumns | None
    columns: list[str]
    patient: str | None
    conditions: list[Condition]
    options: JoinOptions
    studies: Sequence[str] = ()
    features: Sequence[Any] = ()


class Enrolled(NamedTuple):
    """`merged` marks the patients who have several rows in the table."""

    X: pd.DataFrame
    clinical: pd.DataFrame
    excluded: pd.DataFrame
    y: pd.DataFrame
    notes: list[str]
    events_left_out: int
    merged: Bools
    time_unit: str | None


def enrol(profiles: Layered, tables: list[Any], request: Request) -> Enrolled:
    named = request.outcome
    key = named.names if named else []
    layers, source = open_study(
        profiles, tables, key, key + request.columns, request.options, request.features
    )
    table = source.table
    outcome_at = [_position(table, name) for name in key]
    refuse_unnamed_visits(layers[0], table, outcome_at)
    refuse_as_features(layers, table, key, request.columns)
    notes = describe_files(layers, table)

    per_patient = named is not None or is_layered(profiles) or request.patient is not None
    samples = list_samples(layers, per_patient)
    records = gather_records(samples, table, request.conditions, request.studies, outcome_at, notes)
    outcome = read_follow_up(named, table, records) if named else _no_outcome(records)
    notes += outcome.notes
    rows, conflicts = records.merged(outcome.visit, outcome_at)
    if records.has_repeats:
        notes.append(
            f"{(records.sizes > 1).sum():,} samples have several rows, which were merged: the "
            "event or the latest contact counts, then the primary diagnosis and first visit."
        )

    chosen = _one_sample_each(samples, rows, outcome, source, request, per_patient, notes)
    check_layers_meet(layers, chosen)
    leads = np.array([own[0].record for own in chosen])
    rows, outcome = rows.iloc[leads].set_axis(patient_names(layers, chosen)), outcome.take(leads)

    reasons = np.where(outcome.flaw == "", [own[0].flaw for own in chosen], outcome.flaw)
    disagree = {at: conflict[leads] for at, conflict in conflicts.items()}
    clinical = _complete_cases(table, rows, request.columns, disagree, reasons)
    stays = reasons == ""
    events_left_out = int((outcome.event[~stays] == 1).sum())
    if named:
        check_exclusions(outcome, reasons, rows, named)
    check_any_left([*(sample.reason for sample in samples if sample.reason), *reasons])
    if named and not stays.all():
        notes.append(
            f"{(~stays).sum():,} matched patient(s) were left out, with {events_left_out:,} of "
            f"the {(outcome.event == 1).sum():,} events."
        )

    index = rows.index[stays]
    X = profile_matrix(layers, [chosen[at] for at in np.flatnonzero(stays)], index, notes)
    y = pd.DataFrame({"time": outcome.time[stays], "event": outcome.event[stays] == 1}, index)
    excluded = list_excluded(layers, samples, rows.index[~stays], reasons[~stays])
    merged = records.sizes[leads[stays]] > 1
    return Enrolled(X, clinical, excluded, y, notes, events_left_out, merged, outcome.unit)


def _position(table: RawTable, name: str) -> int:
    return find_column(table.cells.columns, name, table.name)


def _no_outcome(records: Records) -> FollowUp:
    unknown = np.full(len(records.sizes), np.nan)
    no_flaw = np.full(len(unknown), "", object)
    return FollowUp(unknown, unknown, no_flaw, unknown, np.zeros(len(records.rows)), [])


def _one_sample_each(
    samples: list[Sample],
    rows: pd.DataFrame,
    outcome: FollowUp,
    source: Clinical,
    request: Request,
    per_patient: bool,
    notes: list[str],
) -> list[list[Sample]]:
    """Each patient's sample in each layer. `rows` and `outcome` are by record."""
    matched = [sample for sample in samples if not sample.reason]
    time = np.where(outcome.flaw == "", outcome.time, np.nan)
    links: list[tuple[int, Hashable]] = [
        (s.record, s.barcode.patient) for s in matched if s.barcode
    ]
    if per_patient:
        stated = source.patient
        if request.patient is not None:
            stated = _position(source.table, request.patient)
        columns = {} if stated is None else {rows.columns[stated]: coded(rows.iloc[:, stated])[0]}
        if request.patient is None and len(links) < len(matched):
            columns.update(filter(None, [find_patient_column(rows, time, outcome.event)]))
        links += [(sample.record, row) for sample in matched for row in sample.rows]
        for title, codes in columns.items():
            filled = np.flatnonzero(np.isfinite(codes))
            links += [(at, (title, codes[at])) for at in filled.tolist()]
            if len(set(codes[filled])) < len(filled):
                notes.append(
                    f"Column {title!r} shows which samples are one patient's. Each keeps one: the "
                    "primary tumour, else that with the longest follow-up, else the first by name."
                )
    patients, tissues = group_records(len(rows), links), np.full(len(rows), UNSTATED)
    if per_patient:
        tissues, title = tissue_ranks(rows, patients, time)
        notes += [f"Column {title!r} tells the kind of tissue."] * (title is not None)
    chosen = choose_samples(matched, patients, tissues, time)
    check_any_left([sample.reason for sample in samples])
    if request.outcome and (late := leave_out_relapses(chosen)):
        n_events = (outcome.event[late] == 1).sum()
        notes.append(f"The {len(late):,} sampled only at relapse had {n_events:,} event(s).")
    return chosen


def _complete_cases(
    table: RawTable,
    rows: pd.DataFrame,
    columns: list[str],
    disagree: dict[int, Bools],
    reasons: Any,
) -> pd.DataFrame:
    """The typed rows of the patients who stay. Those who lack one of `columns` get `reasons`."""
    needed = {_position(table, name): name for name in columns}
    clinical = typed(table, rows[reasons == ""], list(needed))
    for at, name in needed.items():
        reasons[disagree.get(at, False) & (reasons == "")] = DISAGREEING_ROWS
        lacking = rows.index.isin(clinical.index[clinical.iloc[:, at].isna()])
        reasons[lacking & (reasons == "")] = f"no {name}"
    titles = [needed.get(at, title) for at, title in enumerate(clinical)]
    return clinical.loc[rows.index[reasons == ""]].set_axis(titles, axis=1)
