"""Matching sample names to a column of identifiers, TCGA and TARGET barcodes included."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

_BARCODE = re.compile(
    r"(TCGA[-._][A-Z0-9]{2}[-._][A-Z0-9]{4}|TARGET[-._]\d\d[-._][A-Z0-9]{6,})"
    r"(?:[-._](\d\d)(?!\d)([A-Z]?)(.*))?",
    re.IGNORECASE,
)
_SEPARATOR = re.compile(r"[-_\s/:]")
_PRIMARY_TUMOURS = ("01", "03", "09")
RELAPSES = ("02", "04", "40")
# Blood cancers at relapse or after treatment, the only tumours with codes above 09.
_LATER_BLOOD_CANCERS = ("40", "41", "42")


class Barcode(NamedTuple):
    """The parts of a TCGA or TARGET barcode. All but the patient may be empty."""

    patient: str
    tissue: str
    vial: str
    aliquot: str

    @property
    def is_tumour(self) -> bool:
        return self.tissue < "10" or self.tissue in _LATER_BLOOD_CANCERS

    @property
    def why_no_tumour(self) -> str | None:
        if self.is_tumour:
            return None
        return "normal tissue" if self.tissue < "20" else "control or cell line"

    @property
    def preference(self) -> tuple[bool, bool, str, str, str]:
        """Sorts a patient's samples: primary tumour first, then by type, vial and aliquot."""
        return (not self.is_tumour, self.tissue not in _PRIMARY_TUMOURS, *self[1:])


@lru_cache(maxsize=2**15)  # each layer and each call asks about the same names
def parse_barcode(name: str) -> Barcode | None:
    found = _BARCODE.fullmatch(name)
    if not found:
        return None
    parts = found.groups("")
    return Barcode(*(part.upper().replace(".", "-").replace("_", "-") for part in parts))


def _loose(name: str) -> str:
    """The name without what R and spreadsheets change: case, dots, an X or zeros before digits."""
    key = _SEPARATOR.sub(".", unicodedata.normalize("NFKC", name).casefold())
    key = key[1:] if key[:1] == "x" and key[1:2].isdecimal() else key
    return key.lstrip("0") or "0" if key.isdecimal() else key


class Names:
    """Names prepared for matching, in either role."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.exact: dict[str, list[int]] = defaultdict(list)
        for position, name in enumerate(names):
            if name:
                self.exact[name].append(position)
        keys = {name: _loose(name) for name in self.exact}
        spellings = Counter(keys.values())
        # Names that differ only in such details stay apart, and must match exactly.
        self.loose = {key: name for name, key in keys.items() if spellings[key] == 1}
        # In a table of visits, one patient's name may be typed in several ways.
        self.respelled: dict[str, list[int]] = defaultdict(list)
        if any(len(positions) > 1 for positions in self.exact.values()):
            for name, key in keys.items():
                if spellings[key] > 1:
                    self.respelled[key] += self.exact[name]
        self.barcodes = {name: code for name in self.exact if (code := parse_barcode(name))}
        self.patients: dict[str, list[str]] = defaultdict(list)
        for name, code in self.barcodes.items():
            self.patients[code.patient].append(name)

    def match(self, identifiers: "Names") -> dict[str, list[int]]:
        """For each of these names that has any, its positions among `identifiers`."""
        found = {name: identifiers.exact[name] for name in self.exact.keys() & identifiers.exact}
        for key in self.loose.keys() & identifiers.loose:
            found[self.loose[key]] = identifiers.exact[identifiers.loose[key]]
        for key in self.loose.keys() & identifiers.respelled:
            found[self.loose[key]] = sorted(identifiers.respelled[key])
        for name, code in self.barcodes.items():
            if name not in found and (rows := identifiers._closest(code)):
                found[name] = rows
        return found

    def _closest(self, code: Barcode) -> list[int]:
        """The rows for this sample or its patient; never those for another type of tissue."""
        ranked = {}
        for name in self.patients.get(code.patient, ()):
            other = self.barcodes[name]
            if code.tissue == other.tissue:
                ranked[name] = (0, code.vial != other.vial, other.preference)
            elif not other.tissue or (not code.tissue and other.is_tumour):
                ranked[name] = (1, False, other.preference)
        best = min(ranked.values(), default=None)
        return [row for name, rank in ranked.items() if rank == best for row in self.exact[name]]
