"""Choosing one sample for each patient and layer, with a reason for each of the others."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from hcsnip.readers.identifiers import RELAPSES, Barcode, parse_barcode
from hcsnip.readers.inputs import Layer
from hcsnip.readers.patients import NORMAL
from hcsnip.support.errors import InputError
from hcsnip.support.types import Floats, Ints

DUPLICATE = "duplicate of a patient's sample"


@dataclass
class Sample:
    """A profile on its way into the cohort. It is in for as long as it has no `reason`."""

    name: str
    layer: int
    position: int
    rows: tuple[int, ...]
    barcode: Barcode | None  # None unless the barcode decides who the patient is
    flaw: str
    is_presumed: bool
    reason: str = ""
    record: int = -1


def list_samples(layers: Sequence[Layer], per_patient: bool) -> list[Sample]:
    samples = []
    for at, layer in enumerate(layers):
        unusable = layer.profiles.unusable()
        flaws = np.select(list(unusable.values()), list(unusable), "").tolist()
        for position, name in enumerate(layer.profiles.samples):
            rows, code = tuple(layer.rows.get(name, ())), parse_barcode(name)
            if code and rows and not per_patient:
                listed = parse_barcode(layer.identifiers[rows[0]])
                code = None if listed and listed.tissue else code
            reason = (code and code.why_no_tumour) or ("" if rows else "no clinical row")
            is_presumed = name in layer.presumed
            samples.append(
                Sample(name, at, position, rows, code, flaws[position], is_presumed, reason)
            )
    return samples


def group_records(n_records: int, links: Iterable[tuple[int, Hashable]]) -> Ints:
    """Number the patients. Records that are linked to one key, even through others, are one's."""
    first: dict[Hashable, int] = {}
    pairs = np.array([(record, first.setdefault(key, record)) for record, key in links], int)
    own, other = pairs.reshape(-1, 2).T
    graph = coo_array((np.ones(len(own)), (own, other)), shape=(n_records, n_records))
    patients: Ints = connected_components(graph, directed=False)[1]
    return patients


def choose_samples(
    samples: list[Sample], patients: Ints, tissues: Ints, time: Floats
) -> list[list[Sample]]:
    """Each patient's samples, one for each layer that has any, in the order of the files.

    By record: `patients`, `tissues` and `time`, which is NaN where the outcome is unusable.
    """
    n_layers = Counter(record for record, _ in {(s.record, s.layer) for s in samples})
    # Where follow-up counts from each biopsy, the first biopsy has the longest.
    longest = np.nan_to_num(-time, nan=np.inf).tolist()

    def preference(sample: Sample) -> tuple[object, ...]:
        code = sample.barcode.preference if sample.barcode else ()
        at = sample.record
        tissue = code[:3] if code and code[2] else (False, True, "99")
        is_worse = bool(sample.flaw) or sample.is_presumed
        return is_worse, tissue, tissues[at], longest[at], -n_layers[at], code, sample.name

    chosen: dict[tuple[int, int], Sample] = {}
    for sample in sorted(samples, key=preference):
        if tissues[sample.record] == NORMAL and not (sample.barcode and sample.barcode.tissue):
            sample.reason = "normal tissue"
        elif chosen.setdefault((patients[sample.record], sample.layer), sample) is not sample:
            sample.reason = sample.flaw or DUPLICATE
    by_patient: dict[int, list[Sample]] = {}
    for sample in samples:
        if not sample.reason:
            by_patient.setdefault(patients[sample.record], []).append(sample)
    for own in by_patient.values():
        # A failed assay is a missing layer, unless the patient has nothing else.
        for sample in [s for s in own if s.flaw][all(s.flaw for s in own) :]:
            sample.reason = sample.flaw
    return [[sample for sample in own if not sample.reason] for own in by_patient.values()]


def leave_out_relapses(chosen: list[list[Sample]]) -> list[int]:
    """Drop the few patients who were sampled only at relapse, and return their records.

    They are in the cohort because of what happened to them during follow-up. Where they are
    many, they are what the study is about, and stay.
    """
    late = [own for own in chosen if all(s.barcode and s.barcode.tissue in RELAPSES for s in own)]
    if 10 * len(late) > len(chosen):
        return []
    for sample in (sample for own in late for sample in own):
        sample.reason = "sampled only at relapse"
    chosen[:] = [own for own in chosen if not own[0].reason]
    return [own[0].record for own in late]


def check_any_left(reasons: list[str]) -> None:
    if all(reasons):
        counts = pd.Series(reasons).value_counts()
        tally = "; ".join(f"{reason}: {count:,}" for reason, count in counts.items())
        raise InputError(f"No sample is left ({tally}).")
