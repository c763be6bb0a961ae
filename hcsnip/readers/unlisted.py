"""Patients whom a list of mutations does not name: they have none, or were not sequenced."""

import numpy as np
import pandas as pd

from hcsnip.support.types import Floats, Ints


def judge_unlisted(mutations: Floats, n_unlisted: int, file: str) -> tuple[bool, str]:
    """Whether they count as having no mutation, and a note that says so.

    The listed patients tell how many without a mutation to expect: where many have just one,
    some have none, and where all have dozens, none does. The estimate is Chao's, which is low
    for uneven mutation rates and is therefore doubled.
    """
    n_genes = np.count_nonzero(mutations, axis=1)
    none, one, two = ((n_genes == count).sum() for count in range(3))
    room = 2 * max(one, one**2 / (2 * (two + 1))) + 2 * bool(one) - none
    told = f"{n_unlisted:,} patient(s) are not in {file}, where {one:,} have just one mutated gene."
    if n_unlisted <= room:
        return True, f"{told} That many may well have none, so they count as unmutated."
    return False, (
        f"{told} So many would hardly have none, so they count as not sequenced. If they were, "
        "name all sequenced samples in a first line '#sequenced_samples: A B C'."
    )


def with_unlisted(
    mutations: pd.DataFrame, rows: Ints, n_patients: int, file: str
) -> tuple[tuple[pd.DataFrame, Ints], str]:
    """A layer that fills these `rows` of a cohort, extended to all if the others are unmutated."""
    are_unmutated, note = judge_unlisted(mutations.to_numpy(), n_patients - len(rows), file)
    if are_unmutated:
        everyone = np.arange(n_patients)
        mutations, rows = mutations.set_axis(rows).reindex(everyone, fill_value=0.0), everyone
    return (mutations, rows), note
