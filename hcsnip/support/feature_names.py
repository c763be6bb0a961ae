"""When two studies or platforms mean the same feature by differently written names."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np

from hcsnip.support.types import Ints

_ENSEMBL_VERSION = re.compile(r"(ens[a-z]*\d{6,})\.\d+")


def feature_key(name: object) -> str:
    """The name without letter case or an Ensembl version: ENSG00000141510.17 as ensg00000141510."""
    key = str(name).strip().casefold()
    return _ENSEMBL_VERSION.sub(r"\1", key, count=1) if key.startswith("ens") else key


def match_features(wanted: Iterable[object], available: Iterable[object]) -> Ints:
    """The first position of each wanted name among the available ones, or -1.

    The same spelling always matches. The others match by `feature_key`, unless that would give
    one feature to two names, or leave a choice between two.
    """
    names = [str(name) for name in wanted]
    position: dict[str, int] = {}
    for at, name in enumerate(available):
        position.setdefault(str(name), at)
    if lacking := set(names) - position.keys():
        spare = _by_unique_key(position.keys() - set(names))
        for key, name in _by_unique_key(lacking).items():
            if key in spare:
                position[name] = position[spare[key]]
    return np.array([position.get(name, -1) for name in names], np.int64)


def _by_unique_key(names: Iterable[str]) -> dict[str, str]:
    keys = {name: feature_key(name) for name in names}
    spellings = Counter(keys.values())
    return {key: name for name, key in keys.items() if spellings[key] == 1}
