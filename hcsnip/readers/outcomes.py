"""Event status from the ways that clinical tables write them."""

import re
import unicodedata
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from hcsnip.readers.cells import as_texts, is_missing_number, to_number
from hcsnip.readers.layout import simplified
from hcsnip.support.errors import InputError, option, some
from hcsnip.support.types import Floats

_FLAGS = {"1": 1, "true": 1, "t": 1, "0": 0, "false": 0, "f": 0}
# Whole values only: "ALIVE OR DEAD TUMOR FREE" is censored.
_WORDS = {
    **dict.fromkeys(("dead", "deceased", "died", "death", "event", "deadwithtumor"), 1),
    **dict.fromkeys(("recurred", "progressed", "recurredprogressed", "progression"), 1),
    **dict.fromkeys(("relapse", "relapsed", "recurrence"), 1),
    **dict.fromkeys(("alive", "living", "censored", "noevent", "aliveordeadtumorfree"), 0),
    **dict.fromkeys(("diseasefree", "progressionfree", "norelapse", "norecurrence"), 0),
}
_OPPOSITE_TITLE = re.compile(r"cens|cnsr|alive|living|survived|survivor")


def _canonical(text: str) -> str:
    """The status without case, with 1.0 as 1, and empty if it is missing."""
    if is_missing_number(text):
        return ""
    number = to_number(text.replace(",", "."), ".")
    words = unicodedata.normalize("NFKC", text).casefold().split()
    return " ".join(words) if number is None else f"{number:g}"


def _meaning(status: str, trust_flags: bool) -> int | None:
    code, colon, label = status.partition(":")
    word = _WORDS.get(simplified(label if colon else status))
    if colon:  # cBioPortal's 1:DECEASED
        return int(code) if code in ("0", "1") and word in (None, int(code)) else None
    return _FLAGS.get(status, word) if trust_flags else word


def read_events(
    column: pd.Series, whole_column: pd.Series, event_value: Any, where: str
) -> tuple[Floats, str]:
    """1 for an event, 0 for censoring and NaN for unknown, with a note on how they were told."""
    texts = as_texts(column)
    statuses = [_canonical(text) for text in texts]
    spelling = dict(zip(statuses, texts, strict=True))
    counts = Counter(filter(None, statuses))
    listed = ", ".join(f"{spelling[s][:40]!r} ({n:,})" for s, n in counts.most_common(10))
    listed += ", …" * (len(counts) > 10)
    where = f"Column {column.name!r} of {where}"
    if not counts:
        raise InputError(f"{where} is empty for all {len(column):,} matched samples.")

    meaning: dict[str, int | None]
    if event_value is None:
        opposite = bool(_OPPOSITE_TITLE.search(str(column.name).lower()))
        meaning = {status: _meaning(status, not opposite) for status in counts}
        half_of_1_2 = set(counts) == {"1"} and "2" in map(_canonical, as_texts(whole_column))
        if None in meaning.values() or half_of_1_2:
            doubt = ", and its name suggests that 1 may mean no event" * opposite
            raise InputError(
                f"{where} holds {listed}{doubt}. Say which value is the event with "
                f"{option('event_value')}; all others then count as censored."
            )
    else:
        meaning = dict.fromkeys(counts, 0)
        for value in as_texts(np.atleast_1d(np.array(event_value, object))):
            named = [s for s in counts if _canonical(value) in (s, *s.split(":", 1))]
            if not named:
                raise InputError(f"{where} has no event value {value!r}; it holds {listed}.")
            meaning.update(dict.fromkeys(named, 1))
    events, censored = ([spelling[s] for s in counts if meaning[s] == code] for code in (1, 0))
    note = f"Event: {some(events) or 'none'}; censored: {some(censored) or 'none'}."
    return np.array([meaning.get(status) for status in statuses], float), note
