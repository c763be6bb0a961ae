"""Which records are one patient's, and which of them describes the primary tumour."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from hcsnip.readers.cells import is_wordy
from hcsnip.readers.dates import holds_dates
from hcsnip.readers.layout import simplified
from hcsnip.readers.records import among, coded
from hcsnip.support.errors import InputError, option
from hcsnip.support.types import Floats, Ints

PRIMARY, UNSTATED, LATER, NORMAL = range(4)

_PATIENT_TITLE = re.compile(
    r"((?<!per)(patient|subject|donor|individual|participant|person)|subj|^pat|^pt|^case|scase)"
    r"(ids?|no|nr|num|number|code|barcode|name|key|identifier)?$"
)
_TISSUE_TITLE = re.compile(r"(tissue|sample|specimen|source)(type|class|name|status)?(ch1)?")
# In the order of testing: "non-tumor" is normal, and "recurrent tumor" comes later.
_TISSUES = {
    NORMAL: re.compile(r"normal|nontumou?r|noncancer|adjacent|healthy|germline|peritumou?r|^n$"),
    LATER: re.compile(r"recurr|relaps|metasta|^mets?$|progress|^post|xenograft|cellline"),
    PRIMARY: re.compile(r"^primary|^initial|^(at)?diagnos|^baseline|^pre(treat|$)"),
    UNSTATED: re.compile(r"tumou?r|cancer|carcinoma|malignant|^t$"),
}


class PatientColumn(NamedTuple):
    """`codes` are equal for one patient's records, and NaN where the column does not tell."""

    title: str
    codes: Floats


def find_patient_column(rows: pd.DataFrame, time: Floats, event: Floats) -> PatientColumn | None:
    """The column whose repeated values are patients with several samples, if there is one.

    Whatever its title, such a column has many values, and samples that share one also share
    their outcome, far more often than strangers do. `time` is NaN where there is no outcome.
    """
    known = np.isfinite(time)
    outcome = np.where(known, pd.factorize(np.nan_to_num(time + 1j * event))[0], np.nan)
    found = []
    for title, column in rows.items():
        n_values = len(pd.unique(column))
        is_titled = bool(_PATIENT_TITLE.search(simplified(title)))
        if n_values <= 2 or (n_values == len(rows) and not is_titled):
            continue
        codes, texts = coded(column)
        if is_titled:
            codes = _ignoring_case(codes, texts, outcome)
        filled = np.isfinite(codes).sum()
        if not _n_repeats(codes):
            continue
        # A column that is mostly blank, or has few values, must show patients beyond doubt.
        if 2 * filled < len(rows) and not (is_titled and _agreement(codes, outcome)[0] >= 0.8):
            continue
        is_vouched = is_titled and n_values >= 5 and not known.any()
        if 10 * n_values <= filled and not (is_vouched or _fixes_outcome(codes, outcome)):
            continue
        if is_titled:
            if not _may_be_histories(codes, outcome, time, event):
                # Each centre has a patient 1, so the outcome must agree too.
                codes = codes * len(rows) + outcome
            elif all(text.isdecimal() for text in texts):
                _check_numbers_are_patients(str(title), codes, outcome, event)
            found.append(PatientColumn(str(title), codes))
        elif _repeats_outcomes(codes, texts, outcome, time, event) and not holds_dates(column):
            found.append(PatientColumn(str(title), codes))
    found = [column for column in found if _n_repeats(column.codes)]
    return max(found, key=lambda column: _n_repeats(column.codes), default=None)


def _ignoring_case(codes: Floats, texts: list[str], outcome: Floats) -> Floats:
    """One code for "p7" and "P7", if such pairs have one outcome."""
    folded = pd.Series(pd.factorize(np.array([text.casefold() for text in texts]))[0], dtype=float)
    merged: Floats = folded.reindex(codes).to_numpy()
    return merged if _agreement(merged, outcome)[0] >= 0.8 else codes


def _fixes_outcome(codes: Floats, outcome: Floats) -> bool:
    """Whether there are several groups, and nearly each has one outcome, which is its own."""
    pairs = pd.DataFrame({"code": codes, "outcome": outcome}).dropna().drop_duplicates()
    n_groups = pairs["code"].nunique()
    return bool(n_groups >= 5 and len(pairs) <= 1.1 * min(n_groups, pairs["outcome"].nunique()))


def _n_repeats(codes: Floats) -> int:
    filled = codes[np.isfinite(codes)]
    return len(filled) - len(np.unique(filled))


def _agreement(codes: Floats, values: Floats) -> tuple[float, float]:
    """How often a repeat has its group's value, and the chance of that much among strangers."""
    known = np.isfinite(codes + values)
    codes, values = codes[known].astype(int), values[known].astype(int)
    both = codes * (values.max(initial=0) + 1) + values
    repeats = len(codes) - len(np.unique(codes))
    agreeing = len(codes) - len(np.unique(both))
    if not agreeing:
        return 0.0, 1.0

    def pairs(labels: Floats) -> int:
        counts = np.unique(labels, return_counts=True)[1]
        return int(counts @ (counts - 1)) // 2

    strangers = len(codes) * (len(codes) - 1) // 2 - pairs(codes)
    tie = (pairs(values) - pairs(both) + 1) / (strangers + 1)
    # In a large group a repeat has many members to agree with.
    tie = 1 - (1 - tie) ** (pairs(codes) / repeats)
    return agreeing / repeats, float(bdtrc(agreeing - 1, repeats, tie))


def _may_be_histories(codes: Floats, outcome: Floats, time: Floats, event: Floats) -> bool:
    """Whether each group could be one person: times may differ, but nobody outlives their death."""
    if _agreement(codes, outcome)[0] >= 0.8:
        return True
    by_status = [pd.Series(np.where(event == code, time, np.nan)).groupby(codes) for code in (0, 1)]
    outlived = by_status[0].max() > by_status[1].min()
    return bool(outlived.sum() <= 0.02 * _n_repeats(codes))


def _check_numbers_are_patients(title: str, codes: Floats, outcome: Floats, event: Floats) -> None:
    """Where nearly all have died, two centres' patients 1 look like two biopsies of one."""
    has_outcomes = np.isfinite(outcome).any()
    if has_outcomes and _n_repeats(codes) >= 5 and _agreement(codes, outcome)[0] < 0.5:
        share, chance = _agreement(codes, event)
        if share < 0.9 or chance > 0.01:
            raise InputError(
                f"Column {title!r} gives one number to samples with different follow-up. If they "
                f"are one patient's, say so with {option('patient', title)}. If the numbers are "
                f"merely reused, give the column of sample names to {option('patient')}."
            )


def _repeats_outcomes(
    codes: Floats, texts: list[str], outcome: Floats, time: Floats, event: Floats
) -> bool:
    is_text = is_wordy(texts[:50])
    share, chance = _agreement(codes, outcome)
    if share < 0.8 or chance > (1e-2 if is_text else 1e-4):
        # Times that count from each biopsy differ, but the status does not.
        sizes = np.bincount(codes[np.isfinite(codes)].astype(int))
        if not is_text or sizes.max() > 6 or 4 * len(texts) < len(codes):
            return False
        share, chance = _agreement(codes, np.where(np.isfinite(time), event, np.nan))
        if share < 1 or chance > 1e-4:
            return False
    if not is_text and not all(text.isdecimal() for text in texts):
        return False
    # A label such as "died in year two" has one value for each pair of time and status.
    n_times, n_outcomes = (pd.Series(of[np.isfinite(codes)]).nunique() for of in (time, outcome))
    if n_times <= 0.75 * n_outcomes and _fixes_outcome(codes, outcome):
        return False
    # The same follow-up in another unit, or another endpoint, ties wherever the outcome does.
    numbers = pd.Series(texts).str.extract(r"(\d+\.?\d*)")[0].astype(float).reindex(codes)
    pair = pd.DataFrame({"number": numbers.to_numpy(), "time": time})
    follows_time = abs(pair.corr("spearman").to_numpy()[0, 1]) > (0.9 if is_text else 0.5)
    return not follows_time


def tissue_ranks(rows: pd.DataFrame, patients: Ints, time: Floats) -> tuple[Ints, str | None]:
    """Each record's kind of tissue, and the column that tells it.

    "Normal" is a subtype and a finding too. So a column is believed only if it sets one patient's
    samples apart, if its normal samples repeat the tumours' follow-up, or if its title says so.
    """
    best, title, most = np.full(len(rows), UNSTATED), None, 0
    for name, column in rows.items():
        if len(pd.unique(column)) > 20:
            continue
        codes, texts = coded(column)
        kinds = [
            next((kind for kind, words in _TISSUES.items() if words.search(simplified(text))), None)
            for text in texts
        ]
        is_stated = among(codes, [kind is not None for kind in kinds])
        if len(set(kinds) - {None}) < 2 or is_stated.sum() < 0.8 * np.isfinite(codes).sum():
            continue
        ranks = np.full(len(rows), UNSTATED)
        for rank in (PRIMARY, LATER, NORMAL):
            ranks[among(codes, [kind == rank for kind in kinds])] = rank
        told_apart = int((pd.Series(ranks).groupby(patients).nunique() > 1).sum())
        # Normal samples without an outcome are left out in any case.
        is_normal = (ranks == NORMAL) & (np.isfinite(time) | np.isnan(time).all())
        if not told_apart and is_normal.any() and {PRIMARY, UNSTATED} & set(kinds):
            own, others = time[is_normal], time[ranks != NORMAL]
            are_paired = len(own) >= 5 and np.isin(own, others).mean() >= 0.8
            are_paired &= len(np.unique(others)) >= 0.8 * len(others)
            told_apart = int(are_paired or bool(_TISSUE_TITLE.fullmatch(simplified(name))))
        if told_apart > most:
            best, title, most = ranks, str(name), told_apart
    return best, title
