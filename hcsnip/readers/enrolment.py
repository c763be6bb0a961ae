"""From one study's files to its patients, step by step."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hcsnip.readers.choice import (
    Sample,
    choose_samples,
    group_records,
    leave_out_relapses,
    list_samples,
)
from hcsnip.readers.exclusions import check_exclusions
from hcsnip.readers.follow_up import DISAGREEING_ROWS, FollowUp, OutcomeColumns, read_follow_up
from hcsnip.readers.inputs import Layer, open_study
from hcsnip.readers.layers import Layered, check_patients_shared, is_layered, side_by_side
from hcsnip.readers.layout import find_column, simplified
from hcsnip.readers.options import JoinOptions
from hcsnip.readers.patients import UNSTATED, find_patient_column, tissue_ranks
from hcsnip.readers.raw_table import RawTable
from hcsnip.readers.records import Records, among, coded
from hcsnip.readers.subsets import Condition, rows_meeting
from hcsnip.readers.tables import typed
from hcsnip.readers.unlisted import with_unlisted
from hcsnip.support.errors import InputError, option, some
from hcsnip.support.types import Bools, Ints


@dataclass(frozen=True)
class Request:
    """What the caller asked for. `studies` share the table, and the first is the one to read."""

    outcome: OutcomeColumns | None
    columns: list[str]
    patient: str | None
    conditions: list[Condition]
    options: JoinOptions
    studies: Sequence[str] = ()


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
    layers, (table, link) = open_study(
        profiles, tables, key, key + request.columns, request.options
    )
    outcome_at = [_position(table, name) for name in key]
    _refuse_as_features(layers, table, key, request.columns)
    notes = _describe(layers, table)

    per_patient = named is not None or is_layered(profiles) or request.patient is not None
    samples = list_samples(layers, per_patient)
    records = _subset(samples, table, request, outcome_at, notes)
    outcome = read_follow_up(named, table, records) if named else _no_outcome(records)
    notes += outcome.notes
    rows, conflicts = records.merged(outcome.visit, outcome_at)
    if records.has_repeats:
        notes.append(
            f"{(records.sizes > 1).sum():,} samples have several rows, which were merged: the "
            "event or the latest contact counts, then the primary diagnosis and first visit."
        )

    matched = [sample for sample in samples if not sample.reason]
    time = np.where(outcome.flaw == "", outcome.time, np.nan)
    patients, tissues = np.arange(len(rows)), np.full(len(rows), UNSTATED)
    links = [(s.record, s.barcode.patient) for s in matched if s.barcode]
    if per_patient:
        links += _same_patient(matched, rows, time, outcome, table, link, request, notes)
    if links:
        patients = group_records(len(rows), links)
    if per_patient:
        tissues, title = tissue_ranks(rows, patients)
        notes += [f"Column {title!r} tells the kind of tissue."] * (title is not None)
    chosen = choose_samples(matched, patients, tissues, time)
    _check_any_left([sample.reason for sample in samples])
    _check_layers_meet(layers, chosen)
    if named and (late := leave_out_relapses(chosen)):
        n_events = (outcome.event[late] == 1).sum()
        notes.append(f"The {len(late):,} sampled only at relapse had {n_events:,} event(s).")

    leads = np.array([own[0].record for own in chosen])
    rows = rows.iloc[leads].set_axis(_patient_names(layers, chosen))
    outcome = outcome.take(leads)
    reasons = np.where(outcome.flaw == "", [own[0].flaw for own in chosen], outcome.flaw)
    needed = {_position(table, name): name for name in request.columns}
    clinical = typed(table, rows[reasons == ""], list(needed))
    for at, name in needed.items():
        if at in conflicts:
            reasons[conflicts[at][leads] & (reasons == "")] = DISAGREEING_ROWS
        reasons[rows.index.isin(clinical.index[clinical.iloc[:, at].isna()]) & (reasons == "")] = (
            f"no {name}"
        )
    stays = reasons == ""
    events_left_out = int((outcome.event[~stays] == 1).sum())
    if named:
        check_exclusions(outcome, reasons, rows, named)
    _check_any_left([*(sample.reason for sample in samples if sample.reason), *reasons])
    if named and not stays.all():
        notes.append(
            f"{(~stays).sum():,} matched patient(s) were left out, with {events_left_out:,} of "
            f"the {(outcome.event == 1).sum():,} events."
        )

    index = rows.index[stays]
    X = _profiles(layers, [own for own, s in zip(chosen, stays, strict=True) if s], index, notes)
    clinical = clinical.loc[index]
    clinical.columns = pd.Index([needed.get(at, title) for at, title in enumerate(clinical)])
    y = pd.DataFrame({"time": outcome.time[stays], "event": outcome.event[stays] == 1}, index)
    excluded = _excluded(layers, samples, rows.index[~stays], reasons[~stays])
    merged = records.sizes[leads[stays]] > 1
    return Enrolled(X, clinical, excluded, y, notes, events_left_out, merged, outcome.unit)


def _position(table: RawTable, name: str) -> int:
    return find_column(table.cells.columns, name, table.name)


def _refuse_as_features(
    layers: list[Layer], table: RawTable, outcome: list[str], others: list[str]
) -> None:
    """A column that the analysis is judged by must not be one of its features as well."""
    for layer in layers:
        features = {simplified(name): name for name in layer.profiles.features}
        is_the_table = features.keys() <= set(map(simplified, table.cells.columns))
        keys = set(map(simplified, outcome + others * is_the_table))
        if shared := [name for key, name in features.items() if key in keys]:
            raise InputError(
                f"The features of {layer.file} include the clinical column {some(shared)}, which "
                "would be clustered too. Keep clinical columns in a table of their own."
            )


def _describe(layers: list[Layer], table: RawTable) -> list[str]:
    notes = []
    for layer in layers:
        of_table = layer.of_table + table.notes * (layer is layers[0])
        which = f" for layer {layer.name!r}," * bool(layer.name)
        notes.append(f"In {layer.file}, {'; '.join(layer.of_matrix)}.")
        notes.append(f"In {table.name},{which} {'; '.join(of_table)}.")
        notes += layer.remarks
    return notes


def _check_any_left(reasons: list[str]) -> None:
    if all(reasons):
        counts = pd.Series(reasons).value_counts()
        tally = "; ".join(f"{reason}: {count:,}" for reason, count in counts.items())
        raise InputError(f"No sample is left ({tally}).")


def _records(samples: list[Sample], table: RawTable) -> Records:
    _check_any_left([sample.reason for sample in samples])
    first: dict[tuple[int, ...], Sample] = {}
    for sample in samples:
        if not sample.reason:
            sample.record = len(first) if sample.rows not in first else first[sample.rows].record
            first.setdefault(sample.rows, sample)
    return Records(table.cells, list(first), [sample.name for sample in first.values()])


def _subset(
    samples: list[Sample], table: RawTable, request: Request, outcome: list[int], notes: list[str]
) -> Records:
    """The records of the matched samples, less the rows that the caller did not ask for."""

    def keep(rows: Ints, reason: str) -> Records:
        kept = set(rows.tolist())
        for sample in samples:
            if not sample.reason:
                sample.rows = tuple(row for row in sample.rows if row in kept)
                sample.reason = "" if sample.rows else reason
        return _records(samples, table)

    records = _records(samples, table)
    studies = [simplified(name) for name in request.studies]
    for _, column in records.cells.items() if studies and records.has_repeats else ():
        codes, texts = coded(column)
        if set(studies) <= set(keys := [simplified(text) for text in texts]):
            # Studies that share a table may each have a sample of the same name.
            is_own = among(codes, [key == studies[0] for key in keys])
            records = keep(records.rows[is_own], "no clinical row")
            break
    if request.conditions:
        meets = rows_meeting(request.conditions, table, records, outcome)
        records = keep(records.rows[meets], "outside the subset")
        notes.append(f"Only rows with {' and '.join(map(str, request.conditions))} were used.")
    return records


def _no_outcome(records: Records) -> FollowUp:
    unknown = np.full(len(records.sizes), np.nan)
    no_flaw = np.full(len(unknown), "", object)
    return FollowUp(unknown, unknown, no_flaw, unknown, np.zeros(len(records.rows)), [])


def _same_patient(
    samples: list[Sample],
    rows: pd.DataFrame,
    time: Any,
    outcome: FollowUp,
    table: RawTable,
    link: int | None,
    request: Request,
    notes: list[str],
) -> list[tuple[int, Any]]:
    """Keys that the records of one patient share: a row of the table, or a value in a column."""
    links: list[tuple[int, Hashable]] = [(s.record, row) for s in samples for row in s.rows]
    stated = link if request.patient is None else _position(table, request.patient)
    columns = [] if stated is None else [(rows.columns[stated], coded(rows.iloc[:, stated])[0])]
    if request.patient is None and not all(sample.barcode for sample in samples):
        columns += filter(None, [find_patient_column(rows, time, outcome.event)])
    for title, codes in dict(columns).items():
        links += [(at, (title, code)) for at, code in enumerate(codes.tolist()) if code == code]
        if len(set(filled := codes[np.isfinite(codes)])) < len(filled):
            notes.append(
                f"Column {title!r} shows which samples are one patient's. Each patient keeps one: "
                "the primary tumour, else that with the longest follow-up, else the first by name."
            )
    return links


def _check_layers_meet(layers: list[Layer], chosen: list[list[Sample]]) -> None:
    has = np.zeros((len(chosen), len(layers)), bool)
    for patient, own in enumerate(chosen):
        has[patient, [sample.layer for sample in own]] = True
    remedy = (
        f"If the table has a row for each sample, name its column of patients with "
        f"{option('patient')}. Files about different patients are studies, not layers."
    )
    check_patients_shared({layer.name: layer.profiles.samples for layer in layers}, has, remedy)


def _patient_names(layers: list[Layer], chosen: list[list[Sample]]) -> pd.Index:
    """Each patient goes by their sample in the first layer that has one."""
    names = pd.Index([own[0].name for own in chosen])
    qualified = [f"{layers[own[0].layer].name}:{own[0].name}" for own in chosen]
    return names.where(~names.duplicated(), qualified).rename("sample")


def _profiles(
    layers: list[Layer], chosen: list[list[Sample]], index: pd.Index, notes: list[str]
) -> pd.DataFrame:
    blocks = {}
    for at, layer in enumerate(layers):
        pairs = [(row, s.position) for row, own in enumerate(chosen) for s in own if s.layer == at]
        if not pairs:
            raise InputError(f"No patient who has layer {layer.name!r} is left in the cohort.")
        rows, positions = np.array(pairs).T
        blocks[layer.name] = layer.profiles.frame(positions, layer.file), rows
        if layer.profiles.from_maf and len(rows) < len(index):
            blocks[layer.name], note = with_unlisted(*blocks[layer.name], len(index), layer.file)
            notes.append(note)
    if "" in blocks:
        return blocks[""][0]
    sizes = (f"{name} {f.shape[0]:,} × {f.shape[1]:,}" for name, (f, _) in blocks.items())
    notes.append(f"Patients × features by layer: {'; '.join(sizes)}.")
    return side_by_side(blocks, index)


def _excluded(
    layers: list[Layer], samples: list[Sample], patients: pd.Index, reasons: Any
) -> pd.DataFrame:
    listed = [
        (s.name, s.reason, layers[s.layer].name) for s in samples if s.reason and not s.is_presumed
    ]
    listed += [(name, reason, "all") for name, reason in zip(patients, reasons, strict=True)]
    excluded = pd.DataFrame(listed, columns=["sample", "reason", "layer"])
    return excluded if layers[0].name else excluded.drop(columns="layer")
