"""Omics layers: several matrices about the same patients, set side by side."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from hcsnip.readers.identifiers import Names, parse_barcode
from hcsnip.readers.sources import Readable
from hcsnip.readers.unlisted import with_unlisted
from hcsnip.support.errors import InputError, some
from hcsnip.support.feature_names import match_features
from hcsnip.support.types import Bools, Ints

Layered: TypeAlias = Readable | Mapping[str, Readable]
UNNAMED_LAYER = "profiles"


def is_layered(profiles: object) -> bool:
    is_frame = isinstance(profiles, pd.DataFrame)
    return isinstance(profiles, Mapping) or (is_frame and profiles.columns.nlevels == 2)  # type: ignore[attr-defined]


def are_layered(features: Iterable[Any] | None) -> bool:
    """Whether these are (layer, feature) pairs."""
    return features is not None and isinstance(next(iter(features), None), tuple)


def named_layers(profiles: Any) -> dict[str, Readable]:
    """Each layer's source by name. A single matrix has the empty name."""
    if not is_layered(profiles):
        return {"": profiles}
    if isinstance(profiles, pd.DataFrame):
        profiles = {name: profiles[name] for name in profiles.columns.unique(0)}
    check_layer_names(profiles)
    files = [os.path.realpath(s) for s in profiles.values() if isinstance(s, str | os.PathLike)]
    if twice := [os.path.basename(file) for file in files if files.count(file) > 1]:
        raise InputError(f"{twice[0]} is given for two layers. Each layer needs its own file.")
    return {str(name): source for name, source in profiles.items()}


def check_layer_names(names: Iterable[object]) -> None:
    keys = [str(name).strip().casefold() for name in names]
    if not keys or not all(keys):
        raise InputError("Give at least one layer, and a name such as 'mrna' to each.")
    if repeated := [key for key in keys if keys.count(key) > 1]:
        raise InputError(f"The layer name {repeated[0]!r} is repeated. Give each layer its own.")


def check_patients_shared(samples: Mapping[str, Sequence[str]], has: Bools, remedy: str) -> None:
    """Each layer must meet another in some patient. `has` is patients × layers."""
    if len(samples) == 1:
        return
    for at, (name, own) in enumerate(samples.items()):
        if not (has[:, at] & (has.sum(axis=1) > 1)).any():
            other = next(other for other in samples if other != name)
            raise InputError(
                f"Layer {name!r} has no patient in common with the other layers: its samples are "
                f"{some(own, 3)}, and those of {other!r} are {some(samples[other], 3)}. Layers "
                f"are different measurements of the same patients. {remedy}"
            )


def side_by_side(blocks: Mapping[str, tuple[pd.DataFrame, Ints]], index: pd.Index) -> pd.DataFrame:
    """Columns (layer, feature), from each layer's frame and the rows that its samples take."""
    widths = [frame.shape[1] for frame, _ in blocks.values()]
    values = np.full((len(index), sum(widths)), np.nan)
    for (frame, rows), end, width in zip(blocks.values(), np.cumsum(widths), widths, strict=True):
        values[rows, end - width : end] = frame.to_numpy()
    features = np.concatenate([frame.columns.to_numpy(object) for frame, _ in blocks.values()])
    layers = np.repeat(np.array(list(blocks), object), widths)
    columns = pd.MultiIndex.from_arrays([layers, features], names=["layer", "feature"])
    return pd.DataFrame(values, index, columns, copy=False)


def read_layers(
    profiles: Any, features: Iterable[Any] | None, read: Callable[..., pd.DataFrame]
) -> pd.DataFrame:
    """Layers without a clinical table, whose patients are matched by the samples' names alone.

    `features` may be (layer, feature) pairs. `read` reads one matrix.
    """
    sources = named_layers(profiles)
    expected: dict[str, list[Any]] = {}
    for pair in () if features is None else features:
        if isinstance(pair, tuple):
            expected.setdefault(str(pair[0]), []).append(pair[1])
    unnamed = {"", UNNAMED_LAYER} - set(expected)
    if unknown := [name for name in sources if expected and name not in [*expected, *unnamed]]:
        raise InputError(f"There is no layer {some(unknown)} among {some(expected, 12)}.")
    names: list[str] = []
    blocks: dict[str, tuple[pd.DataFrame, Ints]] = {}
    for layer, source in sources.items():
        if expected and layer in unnamed:
            free = {name: own for name, own in expected.items() if name not in sources}
            layer, frame = _recognised(source, free, read)
        else:
            frame = read(source, features=expected.get(layer))
        if len(sources) > 1:
            frame = _one_for_each_patient(frame, layer)
        earlier = Names([_patient(name) for name in names])
        found = Names([_patient(name) for name in frame.index]).match(earlier)
        rows: Ints = np.array(
            [found.get(_patient(name), [-1])[0] for name in frame.index], np.int64
        )
        is_new = rows < 0
        rows[is_new] = len(names) + np.arange(is_new.sum())
        names += list(frame.index[is_new])
        blocks[layer] = frame, rows
    has = np.column_stack([np.isin(np.arange(len(names)), rows) for _, rows in blocks.values()])
    remedy = "Without a clinical table, a patient's samples must have the same name."
    check_patients_shared({name: list(f.index) for name, (f, _) in blocks.items()}, has, remedy)
    for layer, (frame, rows) in blocks.items():
        if frame.attrs.get("from_maf") and len(rows) < len(names):
            blocks[layer], note = with_unlisted(frame, rows, len(names), f"layer {layer!r}")
            warnings.warn(note, stacklevel=4)
    return side_by_side(blocks, pd.Index(names, name="sample"))


def _recognised(
    source: Readable, layers: Mapping[str, list[Any]], read: Callable[..., pd.DataFrame]
) -> tuple[str, pd.DataFrame]:
    """A file without a layer's name belongs to the one layer whose features it has."""
    frame = read(source, features=[feature for own in layers.values() for feature in own])
    shares = {
        name: (match_features(own, frame.columns) >= 0).mean() for name, own in layers.items()
    }
    fitting = [name for name, share in shares.items() if share >= max(shares.values()) / 2]
    if UNNAMED_LAYER in fitting:
        return UNNAMED_LAYER, frame
    if len(fitting) != 1:
        raise InputError(
            f"The features do not show which of the layers {some(fitting or layers)} the "
            "profiles are. Name the layer: as a dict in Python, or with --layer NAME=FILE."
        )
    return fitting[0], frame


def _patient(sample: str) -> str:
    code = parse_barcode(sample)
    return code.patient if code else sample


def _one_for_each_patient(frame: pd.DataFrame, layer: str) -> pd.DataFrame:
    codes = [parse_barcode(name) for name in frame.index]
    chosen: dict[str, int] = {}
    for at in sorted(range(len(frame)), key=lambda at: c.preference if (c := codes[at]) else ()):
        if (code := codes[at]) is None or code.is_tumour:
            chosen.setdefault(_patient(frame.index[at]), at)
    is_kept = np.isin(np.arange(len(frame)), list(chosen.values()))
    if is_kept.all():
        return frame
    warnings.warn(
        f"In layer {layer!r}, {some(frame.index[~is_kept], 3)} set aside: each patient keeps one "
        "tumour.",
        stacklevel=5,
    )
    return frame[is_kept]
