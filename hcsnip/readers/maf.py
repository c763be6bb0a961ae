"""Mutation Annotation Format: a list of mutations, read as a 0/1 matrix of samples by genes."""

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter

import numpy as np
import pandas as pd

from hcsnip.readers.cells import as_texts, is_missing
from hcsnip.readers.delimited import TextTable
from hcsnip.readers.files import check_size
from hcsnip.readers.layout import Row, simplified
from hcsnip.readers.matrix import Label, Matrix
from hcsnip.support.errors import InputError, some

_COLUMNS = ("Tumor_Sample_Barcode", "Hugo_Symbol", "Variant_Classification", "Mutation_Status")
# Classes in the words of the MAF standard, Sequence Ontology and ANNOVAR, without punctuation.
_CHANGES_PROTEIN = re.compile(
    r"missense|nonsense(?!mediated)|nonstop|frameshift|inframe|nonsynonymous|indel|fusion"
    r"|splice(site|donor(?!5th|region)|acceptor)|^splicing|translationstart|startcodon|proteinalter"
    r"|(stop|start)(gain|los)"
)
_LEAVES_PROTEIN = re.compile(
    r"silent|synonymous|intron|utr|flank|igr|intergenic|rna|stream|region|noncoding|retained"
    r"|denovostart|promoter"
)
_NOT_MUTATED = {"wildtype", "loh"}


def maf_columns(header: Iterable[object]) -> list[int] | None:
    """The positions of sample, gene, class and perhaps status, if this is a MAF's header."""
    titles = [simplified(title) for title in header]
    keys = [simplified(title) for title in _COLUMNS]
    if not set(keys[:2]) <= set(titles):
        return None
    if keys[2] not in titles:
        raise InputError(
            f"This list of mutations has no column {_COLUMNS[2]!r}, which tells silent mutations "
            "from the others. Add it, or give a 0/1 matrix of samples by genes."
        )
    return [titles.index(key) for key in keys if key in titles]


def matrix_from_maf(table: TextTable, columns: list[int]) -> Matrix:
    pick, records = itemgetter(*columns), []
    with table.body() as lines:
        # With tabs, quotes mean nothing: a stray one must not swallow the lines below it.
        by_tab = (line.rstrip("\n").split("\t") for line in lines)
        split = by_tab if table.separator == "\t" else table.split(lines)
        for number, row in enumerate(split, table.header_line + 1):
            if any(row[table.width :]):
                table.fit(number, row)  # refuses it, unless the surplus is blank
            row += [""] * (table.width - len(row))  # cBioPortal's rows may stop early
            records.append(tuple(map(sys.intern, pick(row))))
    comments = (re.split(r"[\s,:]+", " ".join(row).lstrip("# ")) for row in table.preamble)
    listed = [name for key, *names in comments if key == "sequenced_samples" for name in names]
    return mutation_matrix(pd.DataFrame(records, dtype=object), table.name, listed)


def mutation_matrix(rows: pd.DataFrame, name: str, sequenced: Sequence[str] = ()) -> Matrix:
    """`rows` has the columns that `maf_columns` found, in that order."""
    sample, gene, kind, *status = (_tidied(column) for _, column in rows.items())
    # Files joined end to end repeat their comments and headers.
    is_header = _having(sample, lambda text: simplified(text) == simplified(_COLUMNS[0]))
    is_record = ~is_header & ((sample != "") | (kind != "") | ~_having(gene, _is_comment))
    if (nameless := is_record & (sample == "")).any():
        raise InputError(
            f"{name} has {nameless.sum():,} mutation(s) without a sample, the first in "
            f"{gene[nameless].iloc[0]!r}. Fill in {_COLUMNS[0]}; is the file cut short?"
        )
    classes = {text: simplified(text) for text in kind[is_record].unique()}
    changing = [text for text, key in classes.items() if _CHANGES_PROTEIN.search(key)]
    unknown = [t for t, k in classes.items() if t not in changing and not _LEAVES_PROTEIN.search(k)]
    counts = is_record & kind.isin(changing) & ~_having(gene, is_missing)
    for column in status:
        counts &= ~_having(column, lambda text: simplified(text) in _NOT_MUTATED)
    if not counts.any() and (unknown or not (is_record.any() or any(sequenced))):
        raise InputError(
            f"{name} lists no mutation that changes a protein, such as 'Missense_Mutation'; its "
            f"classes are {some(classes)}."
        )

    samples = _with_unmutated(list(sample[is_record].unique()), sequenced)
    gene_codes, genes = pd.factorize(gene[counts], sort=True)
    check_size(name, 8 * len(samples) * len(genes), "makes a matrix of")
    values = np.zeros((len(samples), len(genes)))
    values[pd.Index(samples).get_indexer(sample[counts]), gene_codes] = 1
    note = (
        f"{counts.sum():,} of {is_record.sum():,} listed mutations change a protein, and mark "
        "their gene with 1"
    )
    doubts = [f"mutations of the unknown class {some(unknown)} were not counted"] * bool(unknown)
    label = Label(_COLUMNS[0], -1, samples)
    return Matrix(
        name,
        values,
        list(genes),
        [label],
        True,
        [note],
        doubts,
        from_maf=True,
        names_all_sequenced=any(sequenced),
    )


def _tidied(column: pd.Series) -> pd.Series:
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    texts = np.array([text.strip('"') for text in as_texts(distinct)], object)
    return pd.Series(texts[codes], dtype=object)


def _having(column: pd.Series, test: Callable[[str], bool]) -> pd.Series:
    return column.isin(list(filter(test, column.unique())))


def _is_comment(text: str) -> bool:
    return not text or text.startswith("#")


def _with_unmutated(mutated: Row, sequenced: Sequence[str]) -> Row:
    """A TCGA sample that is listed by a shorter barcode than its mutations is the same sample."""
    shortened = {
        name[:end] for name in mutated if name.startswith(("TCGA-", "TARGET-")) for end in range(29)
    }
    return list(dict.fromkeys([*mutated, *(n for n in sequenced if n and n not in shortened)]))
