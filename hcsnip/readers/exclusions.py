"""Patients who are left out must not be mostly those who died, or mostly those who lived."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from hcsnip.readers.cells import is_number_like
from hcsnip.readers.follow_up import DISAGREEING_ROWS, FollowUp
from hcsnip.readers.layout import simplified
from hcsnip.readers.records import coded
from hcsnip.readers.time_columns import OutcomeColumns
from hcsnip.support.errors import InputError, option, some
from hcsnip.support.types import Bools

_TIME_WORDS = ("day", "month", "year", "time", "date", "dt", "interval", "surv", "follow", "death")


def is_one_sided(lost: Bools, side: Bools, other: Bools) -> bool:
    """Whether `side` loses a materially larger share than `other`, and not by chance."""
    n_lost, n_side, n_other = int((lost & side).sum()), int(side.sum()), int(other.sum())
    if n_lost < 5 or not n_other:
        return False
    rate, other_rate = n_lost / n_side, (lost & other).sum() / n_other
    if rate - other_rate < 0.1 or rate < 1.5 * other_rate:
        return False
    from scipy.stats import hypergeom  # slow to import, and seldom needed

    chance = hypergeom.sf(n_lost - 1, n_side + n_other, (lost & (side | other)).sum(), n_side)
    # A small cohort cannot give strong evidence, so a gross imbalance needs less.
    excess = (rate - other_rate) * (rate >= 5 * other_rate)
    return bool(chance < (0.05 if excess >= 0.25 else 0.01 if excess >= 0.15 else 0.001))


def check_exclusions(
    outcome: FollowUp, reasons: Any, rows: pd.DataFrame, named: OutcomeColumns
) -> None:
    """Stop if the patients with `reasons` to be left out differ in outcome from those who stay."""
    lost, event = reasons != "", outcome.presumed
    died, lived = event == 1, event == 0
    if (died | lost).all():  # a status that is written only for events leaves survivors blank
        lived = lived | (np.isnan(event) & np.isfinite(outcome.time))
    for name, side, other in (("deaths", died, lived), ("survivors", lived, died)):
        # One reason may be one-sided although another hides it in the total.
        parts = [lost, *(reasons == reason for reason in set(reasons[lost]))]
        if side.any() and lost[side].all():
            extent = f"remove all {name}, {side.sum():,} of {side.sum():,}"
        elif any(is_one_sided(part, side, other) for part in parts):
            extent = (
                f"would remove {(lost & side).sum():,} of {side.sum():,} {name}, and "
                f"{(lost & other).sum():,} of the other {other.sum():,} patients"
            )
        else:
            continue
        counts = Counter(reasons[lost & side]).most_common()
        remedy = _remedy(counts[0][0], rows, lost & side, other, named)
        raise InputError(
            f"The exclusions {extent} ({'; '.join(f'{why}: {n:,}' for why, n in counts)}), which "
            f"would bias every survival estimate. {remedy}"
        )
    if not died.any():
        raise InputError(
            f"There are no events: all {(~lost).sum():,} matched samples are censored."
        )


def _remedy(
    reason: str, rows: pd.DataFrame, lost: Bools, other: Bools, named: OutcomeColumns
) -> str:
    keyword = option("time" if named.start is None else "end")
    if reason == "no follow-up time":
        found = _other_time_columns(rows, lost, other, named)
        seen = f"Those patients have a value in {some(found, 3)}. " * bool(found)
        return (
            f"{seen}If deaths and survivors have their times in different columns, give both to "
            f"{keyword}; otherwise fill in the missing times."
        )
    if reason in ("no event status", "no outcome"):
        return "An empty status counts as unknown: write one for every patient."
    if reason == DISAGREEING_ROWS:
        return (
            "If a patient's rows are different endpoints or studies, choose one with "
            f"{option('where')}. If they are visits, only the row of the event may have its status."
        )
    if reason.startswith("no "):
        return (
            "Leave that column out of the analysis, or fill its gaps, for instance with a level "
            "such as 'not assessed'."
        )
    return "Correct those patients' entries. If the loss is intended, remove their rows yourself."


def _other_time_columns(
    rows: pd.DataFrame, lost: Bools, other: Bools, named: OutcomeColumns
) -> list[str]:
    """Columns of numbers or dates that the lost patients have, the likeliest first."""
    scores = {}
    for title, column in rows.items():
        codes, texts = coded(column)
        filled, key = np.isfinite(codes), simplified(title)
        is_numeric = all(is_number_like(text[:2]) for text in texts[:20])
        if key in map(simplified, named.names) or not is_numeric or filled[lost].mean() < 0.5:
            continue
        contrast = filled[lost].mean() - (filled[other].mean() if other.any() else 1)
        sounds_right = sum(word in key for word in _TIME_WORDS)
        if contrast > 0.3 or sounds_right:
            scores[str(title)] = 3 * contrast + sounds_right
    return sorted(scores, key=lambda title: -scores[title])
