"""Several studies' files as they are, pooled on the features that they share."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hcsnip.readers.enrolment import Enrolled
from hcsnip.readers.identifiers import parse_barcode
from hcsnip.readers.inputs import as_list
from hcsnip.readers.layers import side_by_side
from hcsnip.readers.layout import simplified
from hcsnip.readers.patients import find_patient_column
from hcsnip.readers.records import coded
from hcsnip.readers.tables import pick_column
from hcsnip.support.errors import InputError, option, some
from hcsnip.support.feature_names import match_features
from hcsnip.support.types import Bools, Ints

_ACCESSION = r"(?:GSM|[SED]R[RSX])\d{5,}"  # unique across all studies in GEO or SRA


class Study(NamedTuple):
    name: str
    profiles: Any
    tables: list[Any]


def list_studies(profiles: Any, clinical: Any, samples: Any, names: Any) -> list[Study]:
    """A list of profiles is a list of studies; so is a dict, if the tables are a dict too."""
    if isinstance(clinical, Mapping):
        if not isinstance(profiles, Mapping) or set(profiles) != set(clinical):
            raise InputError(
                f"The clinical tables are named {some(clinical)}, as studies are, so the profiles "
                "must be a dict with the same names."
            )
        if isinstance(samples, Mapping):
            samples = [samples.get(name) for name in profiles]
        names, clinical = list(profiles), [clinical[name] for name in profiles]
        profiles = list(profiles.values())
    matrices = list(profiles) if isinstance(profiles, list | tuple) else [profiles]
    if not matrices:
        raise InputError("The list of profiles is empty.")
    stated, names = [names] if isinstance(names, str) else names, _file_names(matrices)
    if stated is not None:  # None stands for the default name
        names = [
            names[at % len(names)] if name is None else str(name) for at, name in enumerate(stated)
        ]
    if len(names) != len(matrices) or len(set(names)) < len(names):
        raise InputError(
            f"{option('studies')} needs {len(matrices)} different names, one for each study; got "
            f"{some(names, 12)}."
        )

    def by_study(tables: Any, kind: str) -> list[list[Any]]:
        listed = as_list(tables)
        if len(matrices) == 1 and len(listed) == 1:
            return [as_list(listed[0])]
        if len(matrices) == 1 or len(listed) <= 1:
            return [as_list(listed[0]) if len(listed) == 1 else listed] * len(matrices)
        if len(listed) != len(matrices):
            raise InputError(
                f"There are {len(matrices)} studies and {len(listed)} {kind} tables. Give one "
                "table for all, or one for each study in the same order."
            )
        return [as_list(table) for table in listed]

    tables = zip(by_study(clinical, "clinical"), by_study(samples, "sample"), strict=True)
    return [
        Study(name, matrix, [*(main or [None]), *links])
        for name, matrix, (main, links) in zip(names, matrices, tables, strict=True)
    ]


def _file_names(matrices: list[Any]) -> list[str]:
    """The start of each file's name if those differ, else its folder's, else a number."""
    files = [next(iter(m.values()), None) if isinstance(m, Mapping) else m for m in matrices]
    if all(isinstance(file, str | os.PathLike) for file in files):
        paths = [Path(file).absolute() for file in files]  # type: ignore[arg-type]
        for names in ([p.name.split(".")[0] for p in paths], [p.parent.name for p in paths]):
            if len(set(names) - {""}) == len(names):
                return names
    return [f"study {number}" for number in range(1, len(matrices) + 1)]


def pool(
    studies: Mapping[str, Enrolled], share_table: bool, patient: str | None
) -> tuple[Enrolled, pd.Series]:
    """The studies as one cohort, each on its own scale, and the study of each patient."""
    _check_time_units(studies)
    parts = list(studies.values())
    notes = [f"{name}: {note}" for name, part in studies.items() for note in part.notes]
    study = np.repeat(np.array(list(studies), object), [len(part.y) for part in parts])
    y, clinical = pd.concat([part.y for part in parts]), _stacked([p.clinical for p in parts])
    merged = np.concatenate([part.merged for part in parts])
    if share_table and (doubtful := y.index.duplicated() & merged).any():
        raise InputError(
            f"Several studies have a sample {some(y.index[doubtful], 3)}, and the clinical table "
            f"has several rows for it. Add a column that holds the study, {some(studies, 12)}, or "
            "give each study its own table."
        )
    again = _seen_before(y, clinical, study, share_table, patient)
    if empty := [name for name in studies if again[study == name].all()]:
        raise InputError(f"Every patient of study {some(empty)} is in an earlier study too.")
    repeats = {
        "sample": y.index[again],
        "reason": "also in an earlier study",
        "study": study[again],
    }
    excluded = [part.excluded.assign(study=name) for name, part in studies.items()]
    excluded = [frame for frame in [*excluded, pd.DataFrame(repeats)] if len(frame)] or excluded[:1]

    names, kept = y.index[~again], study[~again]
    if (clashes := names.duplicated(keep=False)).any():
        names = names.where(~clashes, [f"{s}:{name}" for s, name in zip(kept, names, strict=True)])
        notes.append(f"Names that several studies use were prefixed, as in {names[clashes][0]!r}.")
    sizes = "; ".join(f"{name} {n:,}" for name, n in Counter(kept).items())
    notes.append(f"Patients by study, each left on its own scale: {sizes}.")
    X = _pooled_profiles({name: part.X for name, part in studies.items()}, ~again, names, notes)
    batch = pd.Series(kept, names, name="study")
    clinical = clinical[~again].set_axis(names)
    if "study" not in map(simplified, clinical.columns):
        clinical["study"] = batch
    lost = sum(part.events_left_out for part in parts)
    left_out, y = pd.concat(excluded, ignore_index=True), y[~again].set_axis(names)
    unit = next(filter(None, (part.time_unit for part in parts)), None)
    return Enrolled(X, clinical, left_out, y, notes, lost, merged[~again], unit), batch


def _check_time_units(studies: Mapping[str, Enrolled]) -> None:
    """A year is 12 months and a month 30 days. Follow-up seldom differs that much in truth."""
    long = pd.Series({name: part.y["time"].quantile(0.9) for name, part in studies.items()})
    if long.max() > 9 * long.min():
        raise InputError(
            f"The studies seem to count time in different units: nine in ten times are below "
            f"{long.min():.3g} in {long.idxmin()!r}, and below {long.max():.4g} in "
            f"{long.idxmax()!r}. Convert them to one unit."
        )


def _stacked(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    spelling: dict[str, str] = {}
    frames = []
    for table in tables:
        titles = pd.Index(
            [spelling.setdefault(simplified(title), title) for title in table.columns]
        )
        frames.append(table.set_axis(titles, axis=1).loc[:, ~titles.duplicated()])
    return pd.concat(frames)


def _seen_before(
    y: pd.DataFrame, clinical: pd.DataFrame, study: Any, share_table: bool, patient: str | None
) -> Bools:
    """Patients of an earlier study: by barcode, by name and outcome, or by a shared table."""
    codes = [parse_barcode(name) for name in y.index]
    patients = pd.Series([code.patient if code else None for code in codes], dtype=object)
    again = (patients.duplicated() & patients.notna()).to_numpy(copy=True)
    clashes, earlier = y.index.duplicated(), y[~y.index.duplicated()].loc[y.index]
    again |= clashes & y.index.str.fullmatch(_ACCESSION)
    same = (earlier.to_numpy(float) == y.to_numpy(float)).all(axis=1)
    for name in set(study):
        # Two studies that each number their patients agree on few outcomes. Two that share
        # patients agree on most deaths, even if the survivors were followed for longer in one.
        own = (study == name) & clashes
        telling = own & (same | (y["event"].to_numpy() & earlier["event"].to_numpy()))
        n_same = same[own].sum()
        if n_same and 2 * n_same >= telling.sum() and 10 * n_same >= own.sum():
            again |= own
    if share_table:
        if patient is not None:
            found = [coded(pick_column(clinical, patient))[0]]
        else:
            column = find_patient_column(clinical, *y.to_numpy(float).T)
            found = [column.codes] if column else []
        for values in found:
            again |= pd.Index(values).duplicated() & np.isfinite(values)
    return again


def _pooled_profiles(
    profiles: Mapping[str, pd.DataFrame], is_kept: Bools, index: pd.Index, notes: list[str]
) -> pd.DataFrame:
    is_layered = {X.columns.nlevels == 2 for X in profiles.values()}
    if len(is_layered) > 1:
        raise InputError("Some studies are given as layers and some are not. Name every layer.")
    ends = np.cumsum([len(X) for X in profiles.values()])
    row_of = np.where(is_kept, np.cumsum(is_kept) - 1, -1)
    rows = dict(zip(profiles, np.split(row_of, ends[:-1]), strict=True))
    if is_layered == {False}:
        return _on_shared_features(profiles, rows, "The studies", notes)[0].set_axis(index)
    blocks = {}
    for layer in dict.fromkeys(name for X in profiles.values() for name in X.columns.unique(0)):
        having = {name: X[layer] for name, X in profiles.items() if layer in X.columns.unique(0)}
        blocks[layer] = _on_shared_features(having, rows, f"In layer {layer!r}, the studies", notes)
    return side_by_side(blocks, index)


def _on_shared_features(
    profiles: Mapping[str, pd.DataFrame], rows: Mapping[str, Ints], who: str, notes: list[str]
) -> tuple[pd.DataFrame, Ints]:
    """The kept patients' values for the features that every study measured, and their rows."""
    frames = {name: _one_column_each(X, name, notes) for name, X in profiles.items()}
    shared = next(iter(frames.values())).columns
    for name, X in frames.items():
        at = match_features(shared, X.columns)
        is_measured = (at >= 0) & ~np.isnan(X.to_numpy()).all(axis=0)[at]
        if not is_measured.any():
            raise InputError(
                f"{who} have no feature in common: {name!r} has {some(X.columns, 3)}, and those "
                f"before it share {some(shared, 3)}. Name them alike, such as by gene symbol."
            )
        shared = shared[is_measured]
    own = {name: rows[name][rows[name] >= 0] for name in frames}
    values, end = np.empty((sum(map(len, own.values())), len(shared))), 0
    for name, X in frames.items():
        end += len(own[name])
        picked = X.to_numpy().take(match_features(shared, X.columns), axis=1)
        values[end - len(own[name]) : end] = picked[rows[name] >= 0]
    widths = "; ".join(f"{name} {X.shape[1]:,}" for name, X in frames.items())
    notes.append(f"{who} share {len(shared):,} features, out of: {widths}.")
    return pd.DataFrame(values, columns=shared, copy=False), np.concatenate(list(own.values()))


def _one_column_each(X: pd.DataFrame, study: str, notes: list[str]) -> pd.DataFrame:
    """Studies repeat a gene for different numbers of probes, which cannot be paired off."""
    repeated = X.columns.duplicated(keep=False)
    if not repeated.any():
        return X
    means = X.loc[:, repeated].T.groupby(level=0, sort=False).mean().T
    notes.append(f"{study}: features with one name were averaged, for {some(means.columns, 3)}.")
    return pd.concat([X.loc[:, ~repeated], means], axis=1)[X.columns.unique()]
