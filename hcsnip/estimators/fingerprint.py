"""Recognising data that were seen before by their content, since they may change in place."""

import numpy as np
import pandas as pd
from xxhash import xxh3_128

from hcsnip.support.checks import Profiles


def fingerprint(*parts: object) -> bytes:
    """Equal only for equal profiles, tables, arrays and plain values, with their names."""
    digest = xxh3_128()
    for part in parts:
        if isinstance(part, Profiles):
            digest.update(fingerprint(*part))
        elif isinstance(part, np.ndarray):
            # Each layout is read as it lies in memory, without a copy of the whole.
            by_column = part.flags.f_contiguous
            ordered = part.T if by_column else part
            digest.update(repr((part.shape, part.dtype, by_column)).encode())
            for strip in [ordered] if ordered.flags.c_contiguous else np.atleast_2d(ordered):
                digest.update(np.ascontiguousarray(strip).data)
        elif isinstance(part, pd.DataFrame):
            digest.update(repr((part.dtypes.tolist(), part.to_dict("list"))).encode())
        else:
            digest.update(repr(part.tolist() if isinstance(part, pd.Index) else part).encode())
    return digest.digest()
