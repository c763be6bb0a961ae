"""Patients and genes that a list of mutations does not name: unmutated, or not sequenced."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from hcsnip.readers.cells import as_texts
from hcsnip.readers.orientation import Oriented
from hcsnip.support.errors import InputError
from hcsnip.support.types import Floats, Ints


def with_unmutated_genes(mutations: Oriented, expected: Iterable[object], file: str) -> Oriented:
    """An expected gene that the file does not mention has no mutation; it is not unmeasured."""
    genes = list(dict.fromkeys([*mutations.features, *as_texts(expected)]))
    if not genes:
        raise InputError(
            f"{file} lists no mutation that changes a protein, such as 'Missense_Mutation'."
        )
    n_absent = len(genes) - len(mutations.features)
    values = np.pad(mutations.values, [(0, 0), (0, n_absent)]) if n_absent else mutations.values
    return replace(mutations, values=values, features=genes)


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
