"""One tumour for each patient, for analyses that have known classes or no table at all."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from hcsnip.readers.choice import Sample, choose_samples, group_records
from hcsnip.readers.identifiers import parse_barcode
from hcsnip.readers.join import Joined
from hcsnip.readers.patients import NORMAL, UNSTATED, find_patient_column, tissue_ranks
from hcsnip.readers.records import coded
from hcsnip.readers.tables import pick_column

_NORMAL_CLASS = 0.9  # from this share of normal tissue, a class is meant to be of controls


def one_tumour_each(joined: Joined, classes: str | None, patient: str | None) -> Joined:
    """Keep one sample for each patient and class, and normal tissue only as a class of its own."""
    rows, names = joined.clinical, joined.X.index
    codes, unknown = [parse_barcode(name) for name in names], np.full(len(names), np.nan)
    links: list[tuple[int, Hashable]] = [(at, c.patient) for at, c in enumerate(codes) if c]
    notes, found = list(joined.notes), None
    if patient is not None:
        found = patient, coded(pick_column(rows, patient, "the table"))[0]
    elif len(links) < len(names):
        found = find_patient_column(rows, unknown, unknown)
    if found:
        links += [(at, code) for at, code in enumerate(found[1]) if np.isfinite(code)]
        notes.append(f"Column {found[0]!r} shows which samples are one patient's.")
    patients = group_records(len(names), links)
    tissues, _ = tissue_ranks(rows, patients, unknown)

    group = np.zeros(len(names), int) if classes is None else pd.factorize(rows[classes])[0]
    reasons = [(code and code.why_no_tumour) or "" for code in codes]
    is_normal = pd.Series((tissues == NORMAL) | np.array(reasons, bool))
    is_control = (is_normal.groupby(group).transform("mean") >= _NORMAL_CLASS).to_numpy()
    tissues[is_control] = UNSTATED
    # A class takes the place of a layer, in which each patient has one sample.
    samples = [
        Sample(name, group[at], at, (), codes[at], "", False, "" if is_control[at] else why, at)
        for at, (name, why) in enumerate(zip(names, reasons, strict=True))
    ]
    choose_samples([sample for sample in samples if not sample.reason], patients, tissues, unknown)
    stays = np.array([not sample.reason for sample in samples])
    left_out = [*joined.excluded[["sample", "reason"]].to_numpy().tolist()]
    left_out += [(sample.name, sample.reason) for sample in samples if sample.reason]
    excluded = pd.DataFrame(left_out, columns=["sample", "reason"])
    return Joined(joined.X[stays], rows[stays], excluded, notes=tuple(notes))
