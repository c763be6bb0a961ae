"""The clinical table in a GEO series matrix: its !Sample_ lines, whose cells are free text."""

import re
from collections import Counter

import pandas as pd

from hcsnip.readers.layout import Row, simplified, trimmed
from hcsnip.support.errors import InputError

Pair = tuple[str, str]
_CHARACTERISTICS = "characteristics"


def geo_annotation(preamble: list[Row], name: str) -> pd.DataFrame:
    """A column for each of GEO's own fields and for each "key: value" characteristic."""
    lines = [
        (row[0].removeprefix("!Sample_"), row[1:])
        for row in preamble
        if row[0].startswith("!Sample_")
    ]
    samples = next((trimmed(cells) for title, cells in lines if title == "geo_accession"), None)
    if not samples:
        raise InputError(f"{name} has no !Sample_geo_accession line.")
    fields: list[list[Pair]] = [[] for _ in samples]
    described: list[list[Pair]] = [[] for _ in samples]
    channels: dict[str, list[list[Pair]]] = {}
    for title, cells in lines:
        for at, cell in enumerate(cells[: len(samples)]):
            if title.startswith(_CHARACTERISTICS):
                # GEO shifts cells up where a sample lacks one, so go by key and not by line.
                channels.setdefault(title, [[] for _ in samples])[at] += _pairs(cell, title)
            elif title != "geo_accession":
                fields[at].append((title, cell))
            if title == "description":  # where series from before 2006 keep their characteristics
                described[at] += [pair for pair in _pairs(cell, title) if pair[0] != title]
    stated = _side_by_side({title: _table(_unnested(pairs)) for title, pairs in channels.items()})
    taken = set(map(simplified, stated))
    own = {
        f"geo_{title}" if simplified(title) in taken else title: column
        for title, column in _table(fields).items()
    }
    taken |= set(map(simplified, ["geo_accession", *own]))
    for key, cells in _table(described).items():
        if simplified(key) not in taken and 2 * sum(map(bool, cells)) > len(cells):
            stated[key] = cells
    return pd.DataFrame({"geo_accession": samples, **own, **stated}, dtype=object)


def _masked(text: str) -> str:
    """The text with its brackets blotted out, as in "event (1: dead; 0: alive): 1"."""
    return re.sub(r"\([^()]*\)|\[[^][]*]", lambda found: "_" * len(found[0]), text)


def _pairs(cell: str, title: str) -> list[Pair]:
    """The keys and values of one cell, which may hold several: "age: 60; dead: 1"."""
    masked = _masked(cell)
    mark = ":" if ":" in masked else "="
    if mark not in masked:
        return [(title, cell)] if cell else []
    cuts: list[int] = []
    for separator in ";|,":
        key = rf"\s*(?:\d+[- ]?)?[^\W\d][^{separator}{mark}]*{mark}"  # also "5-year survival"
        before_key = re.compile(rf"[{separator}](?={key})")
        cuts = cuts or [found.end() for found in before_key.finditer(masked, masked.index(mark))]
    pairs = []
    for start, end in zip([0, *cuts], [*cuts, len(cell) + 1], strict=True):
        at = masked.index(mark, start)
        pairs.append((cell[start:at].strip(), cell[at + 1 : end - 1].strip().rstrip(";")))
    return pairs


def _unnested(samples: list[list[Pair]]) -> list[list[Pair]]:
    """A key that repeats is a mere heading, as in "Clinical info: Status: DEAD"."""
    counts = (Counter(key for key, _ in pairs) for pairs in samples)
    headings = {key for count in counts for key, n in count.items() if n > 1}

    def inner(key: str, value: str) -> list[Pair]:
        if key in headings and value[:1].isalpha():
            return _pairs(value, key)
        is_list = re.match(r"[^\W\d][^=;,]*=[^=]*[;,].*=", _masked(value))  # "age=60; dead=1"
        return [(key, value), *(_pairs(value, key) if is_list else [])]

    return [[pair for outer in pairs for pair in inner(*outer)] for pairs in samples]


def _table(samples: list[list[Pair]]) -> dict[str, Row]:
    """Keys are matched whatever their case, and numbered where a sample repeats one."""
    spelling: dict[str, str] = {}
    columns: dict[str, Row] = {}
    for at, pairs in enumerate(samples):
        seen: Counter[str] = Counter()
        for key, value in pairs:
            key = spelling.setdefault(key.casefold(), key)
            seen[key] += 1
            title = key if seen[key] == 1 else f"{key} ({seen[key]})"
            if title not in columns:
                columns[title] = [""] * len(samples)
            columns[title][at] = value
    return columns


def _side_by_side(channels: dict[str, dict[str, Row]]) -> dict[str, Row]:
    """A key whose values differ between the channels gets a column for each, such as age:ch1."""
    versions: dict[str, set[tuple[str, ...]]] = {}
    for columns in channels.values():
        for key, cells in columns.items():
            versions.setdefault(key.casefold(), set()).add(tuple(cells))
    merged: dict[str, tuple[str, Row]] = {}
    for line, columns in channels.items():
        channel = line.removeprefix(_CHARACTERISTICS).lstrip("_")
        for key, cells in columns.items():
            title = key if len(versions[key.casefold()]) == 1 else f"{key}:{channel}"
            merged.setdefault(title.casefold(), (title, cells))
    return dict(merged.values())
