"""Recognising training patients among those who are meant to validate a model."""

import re
import warnings
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtrc
from scipy.stats import rankdata

from hcsnip.model.features import Features, merge_repeats
from hcsnip.model.inputs import split_layers
from hcsnip.model.layer import Layer, layers_given
from hcsnip.readers.identifiers import parse_barcode
from hcsnip.support.checks import named
from hcsnip.support.errors import InputError
from hcsnip.support.outcome import Survival, check_y
from hcsnip.support.types import Bools, Floats, Ints

_MOST_FEATURES = 300
_FEWEST_DIFFERENCES = 5
_NEAREST_STRANGER = 0.4
# Real cohorts hold the odd sample that was run twice, under two patients' names.
_MIXUPS = 0.01
# Such as 17, P001 or sample_12, which every study may have.
_GENERIC = re.compile(r"\D{0,10}\d{1,4}")


class Sketch(NamedTuple):
    """The training patients' `values` of a few `features` of one layer."""

    layer: str
    features: Features
    values: Floats
    is_calls: bool


class Likeness(NamedTuple):
    """For each new patient, the `nearest` training patient, and whether they are the same."""

    nearest: Ints
    is_same: Bools


@dataclass(frozen=True)
class TrainingPatients:
    """What recognises them. A fitted estimator keeps this, and a model file never does."""

    names: pd.Index | None
    survival: Survival | None = None
    sketches: tuple[Sketch, ...] = ()

    @classmethod
    def of_table(cls, table: pd.DataFrame) -> "TrainingPatients":
        """Those of its index, with their `time` and `event` if it has them."""
        has_outcome = {"time", "event"} <= set(table)
        return cls(
            table.index, check_y(table[["time", "event"]], len(table)) if has_outcome else None
        )

    def with_sketches(
        self, layers: list[Layer], X: Any, rows: Ints, size: int
    ) -> "TrainingPatients":
        """Also known by these layers' features. `rows` says who each row of `X` is, or −1."""
        sketches = []
        for i, part in layers_given(layers, split_layers(X)).items():
            widest = np.argsort(-layers[i].spread, kind="stable")[: 5 * _MOST_FEATURES]
            features = layers[i].features.take(widest[:: -(-len(widest) // _MOST_FEATURES)])
            values = np.full((size, len(features.columns)), np.nan, np.float32)
            values[rows[rows >= 0]] = _values_of(features, part)[rows >= 0]
            sketches.append(Sketch(layers[i].name, features, values, layers[i].kind == "calls"))
        return replace(self, sketches=(*self.sketches, *sketches))

    def for_panel(self, full: list[Layer], panel: list[Layer], X: Any) -> "TrainingPatients":
        """Also known by the panel's features, as far as they are in the `X` it was made from."""
        rows = _best(self.compare(full, X))
        if rows.max() < 0:
            return self
        parts = layers_given(full, split_layers(X))
        given = {full[i].name: part for i, part in parts.items()}
        X = {layer.name: given[layer.name] for layer in panel} if full[0].name else given[""]
        return self.with_sketches(panel, X, rows, len(self.sketches[0].values))

    def compare(
        self, layers: list[Layer], X: Any, survival: Survival | None = None
    ) -> list[Likeness]:
        """One or two results for each sketch of which `X` has enough features."""
        parts = {layers[i].name: part for i, part in layers_given(layers, split_layers(X)).items()}
        found = []
        for layer, features, known, is_calls in self.sketches:
            try:
                new = _values_of(features, parts[layer])
            except (KeyError, InputError):  # a lacking layer, or a panel's unnamed features
                continue
            is_shared = ~np.isnan(new).all(axis=0) & ~np.isnan(known).all(axis=0)
            if is_shared.sum() < _FEWEST_DIFFERENCES:
                continue
            own, new = known[:, is_shared].astype(float), new[:, is_shared]
            if not is_calls:
                found.append(likeness(own, new))
                if len(new) >= 10:  # ranks survive another scale, or a logarithm
                    found.append(likeness(_ranks(own), _ranks(new)))
            elif survival is not None and self.survival is not None:
                # Strangers can have the very same calls, so the outcome must be the same too.
                nearest, is_same = likeness(own, new)
                is_same &= np.isclose(self.survival.time[nearest], survival.time)
                is_same &= self.survival.event[nearest] == survival.event
                found.append(Likeness(nearest, is_same))
        return found

    def refuse(
        self, samples: pd.Index | None, survival: Survival | None, found: list[Likeness]
    ) -> str:
        """Raise if any of these patients trained the model. Otherwise, say what was compared."""
        if found:
            self._check_profiles(samples, survival, _best(found))
        checked = ["profiles"] * bool(found)
        if self.names is not None and samples is not None:
            checked = ["names"] * self._check_names(samples, survival, found) + checked
        return " and ".join(checked) or "not checked"

    def _check_profiles(
        self, samples: pd.Index | None, survival: Survival | None, twins: Ints
    ) -> None:
        if not len(rows := np.flatnonzero(twins >= 0)):
            return
        is_rare = len(rows) <= _MIXUPS * len(twins)
        if (
            is_rare
            and survival is not None
            and self.survival is not None
            and not np.isclose(self.survival.time[twins[rows]], survival.time[rows]).any()
        ):
            warnings.warn(
                f"Samples {named(rows, samples)} have the profile of a training patient, but "
                "another outcome. Check them for a mix-up.",
                stacklevel=4,
            )
            return
        _refuse(rows, samples, "profiles", "")

    def _check_names(
        self, samples: pd.Index, survival: Survival | None, found: list[Likeness]
    ) -> bool:
        """Whether the names tell anything. Generic ones count only beside other signs."""
        assert self.names is not None
        known = {_patient(name): row for row, name in enumerate(self.names)}
        namesake = np.array([known.get(_patient(name), -1) for name in samples])
        rows = np.flatnonzero(namesake >= 0)
        is_generic = np.array([bool(_GENERIC.fullmatch(str(name))) for name in samples[rows]], bool)
        if not is_generic.all():
            _refuse(
                rows[~is_generic], samples, "names", " If they are other patients, rename them."
            )
        # Each sign is whether it holds for each namesake, and how often it does for strangers.
        signs = [(each.nearest[rows] == namesake[rows], 5 / len(self.names)) for each in found]
        if survival is not None and self.survival is not None and len(rows):
            new, old = (
                pd.Series(each.time + 1j * each.event) for each in (survival, self.survival)
            )
            chance = new.map(old.value_counts()).fillna(0).sub(new.isin(old)).mean() / len(old)
            signs.append(
                (new.to_numpy()[rows] == old.to_numpy()[namesake[rows]], 2 * chance + 1e-4)
            )
        for holds, chance in signs:
            if holds.any() and bdtrc(int(holds.sum()) - 1, len(rows), min(chance, 1)) < 1e-3:
                _refuse(rows[holds], samples, "names", "")
        is_counted = all(str(name).isdecimal() for name in samples[rows])
        if not signs and not is_counted:
            _refuse(rows, samples, "names", " If they are other patients, rename them.")
        return len(rows) == 0 or not is_counted


def _best(found: list[Likeness]) -> Ints:
    """For each new patient, the training patient whom they are, or −1."""
    twins = [np.where(each.is_same, each.nearest, -1) for each in found]
    return np.max(twins, axis=0) if twins else np.array([-1])


def _patient(name: object) -> str:
    code = parse_barcode(str(name))
    return code.patient if code else str(name).strip().casefold()


def _refuse(rows: Ints, samples: pd.Index | None, sign: str, remedy: str) -> None:
    raise InputError(
        f"By their {sign}, {len(rows):,} of these patients are training patients: "
        f"{named(rows, samples)}. They cannot validate the model, as even noise predicts the "
        f"outcomes that it was fitted to. Leave them out, or use cross_validate.{remedy}"
    )


def _values_of(features: Features, X: Any) -> Floats:
    return features.match(merge_repeats(features.check(X, "X")), "X", 1.0).take(slice(None))


def _ranks(values: Floats) -> Floats:
    counts = np.count_nonzero(values == values, axis=0)
    return (rankdata(values, axis=0, nan_policy="omit") - 0.5) / counts


def likeness(known: Floats, new: Floats) -> Likeness:
    """A patient is the same if far nearer to one training patient than to the next."""
    mean, spread = np.nanmean(known, axis=0), np.nanstd(known, axis=0)
    # Neither rounding in a feature that hardly varies, nor one wild value, may decide.
    spread = np.maximum(spread, np.quantile(spread, 0.7) / 2) + 1e-300
    own, others = (np.nan_to_num(np.clip((each - mean) / spread, -3, 3)) for each in (known, new))
    lengths = np.where(np.isnan(known).all(axis=1), np.inf, (own**2).sum(axis=1))
    parts = np.array_split(others, 1 + len(others) // 500)
    pairs = np.vstack([np.argpartition(lengths - 2 * part @ own.T, 1)[:, :2] for part in parts])
    first, second = ((others - own[column]) ** 2 for column in pairs.T)
    # In so many dimensions, about one stranger in a million comes this much nearer than the next.
    dimensions = second.sum(axis=1) ** 2 / ((second**2).sum(axis=1) + 1e-300) + 1e-9
    ratio = np.clip(1e-6 ** (1 / dimensions), 1e-3, _NEAREST_STRANGER)
    is_same = first.sum(axis=1) <= ratio**2 * second.sum(axis=1)
    is_same &= np.count_nonzero(second > 1e-4, axis=1) >= _FEWEST_DIFFERENCES - 1
    return Likeness(pairs[:, 0], is_same & ~np.isnan(new).all(axis=1))
