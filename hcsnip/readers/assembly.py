"""The tables that a join hands back, and what it says about its files."""

from typing import Any

import numpy as np
import pandas as pd

from hcsnip.readers.choice import Sample
from hcsnip.readers.inputs import Layer
from hcsnip.readers.layers import check_patients_shared, side_by_side
from hcsnip.readers.layout import simplified
from hcsnip.readers.raw_table import RawTable
from hcsnip.readers.unlisted import with_unlisted
from hcsnip.support.errors import InputError, option, some


def refuse_as_features(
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


def describe_files(layers: list[Layer], table: RawTable) -> list[str]:
    notes = []
    for layer in layers:
        of_table = layer.of_table + table.notes * (layer is layers[0])
        which = f" for layer {layer.name!r}," * bool(layer.name)
        notes.append(f"In {layer.file}, {'; '.join(layer.of_matrix)}.")
        notes.append(f"In {table.name},{which} {'; '.join(of_table)}.")
        notes += layer.remarks
    return notes


def check_layers_meet(layers: list[Layer], chosen: list[list[Sample]]) -> None:
    has = np.zeros((len(chosen), len(layers)), bool)
    for patient, own in enumerate(chosen):
        has[patient, [sample.layer for sample in own]] = True
    remedy = (
        f"If the table has a row for each sample, name its column of patients with "
        f"{option('patient')}. Files about different patients are studies, not layers."
    )
    check_patients_shared({layer.name: layer.profiles.samples for layer in layers}, has, remedy)


def patient_names(layers: list[Layer], chosen: list[list[Sample]]) -> pd.Index:
    """Each patient goes by their sample in the first layer that has one."""
    names = pd.Index([own[0].name for own in chosen])
    qualified = [f"{layers[own[0].layer].name}:{own[0].name}" for own in chosen]
    return names.where(~names.duplicated(), qualified).rename("sample")


def profile_matrix(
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


def list_excluded(
    layers: list[Layer], samples: list[Sample], patients: pd.Index, reasons: Any
) -> pd.DataFrame:
    listed = [
        (s.name, s.reason, layers[s.layer].name) for s in samples if s.reason and not s.is_presumed
    ]
    listed += [(name, reason, "all") for name, reason in zip(patients, reasons, strict=True)]
    excluded = pd.DataFrame(listed, columns=["sample", "reason", "layer"])
    return excluded if layers[0].name else excluded.drop(columns="layer")
