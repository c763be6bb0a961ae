"""Column names fit to print."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

# Short words that a header in capitals does not mean as abbreviations.
_WORDS = (
    "age and at by case code date days dose for from in last new node of race risk sex site size "
    "time to type use year"
)


def readable_names(
    columns: Iterable[str], labels: Mapping[str, str] | None = None
) -> dict[str, str]:
    """A name for each column that can stand in a sentence.

    Parameters
    ----------
    columns : list of str
        The names in the clinical table.
    labels : dict, optional
        Your own name for any of them.

    Returns
    -------
    dict
        Each column's name. Two columns that would get the same one keep their own.

    Examples
    --------
    >>> columns = ["patient.age_at_diagnosis", "AJCC_TUMOR_STAGE", "er"]
    >>> list(readable_names(columns, {"er": "ER"}).values())
    ['age at diagnosis', 'AJCC tumor stage', 'ER']
    """
    tidied = {column: _tidy(str(column)) or str(column) for column in columns}
    uses = Counter(tidied.values())
    names = {column: name if uses[name] == 1 else str(column) for column, name in tidied.items()}
    return names | {column: label for column, label in (labels or {}).items() if column in names}


def _tidy(column: str) -> str:
    name = re.sub(r"[:.]ch\d$", "", column)  # GEO's channel
    # A path, as in patient.stage_event.pathologic_stage, ends in the name.
    name = re.sub(
        r"^(patient|cases|demographic|diagnoses|samples?)\.(\w+_\w+\.|\d+\.)*(?=[^\W\d]\w{2})(?!id$)",
        "",
        name,
    )
    words = re.sub(r"_|\.(?!\d)|(?<!\d)\.", " ", name).split()
    if name.isupper():
        short = _WORDS.split()
        words = [
            w.lower() if (len(w) > 4 and w.isalpha()) or w.lower() in short else w for w in words
        ]
    return " ".join(words)
