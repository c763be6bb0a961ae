"""Where a table's header is, and which of its columns hold names rather than measurements."""

import re
from collections.abc import Sequence

from hcsnip.readers.cells import is_number_like, is_wordy

Row = list[str]
HEAD_ROWS = 200

# Columns that describe a feature with numbers, or that may be empty in the first rows.
_ANNOTATION = re.compile(
    r"(entrez|ncbi|gene|locus|probe|probeset|feature)(gene)?ids?|entrez(gene)?|hugosymbol"
    r"|(gene)?(symbol|name|length)|description|chr|chrom|chromosome|start|end|stop|strand"
    r"|position|genomiccoordinate|cytoband|gweight|unnamed\d+|index|"
)
_IDENTIFIER = re.compile(
    r"(^|[^a-z])(ids?|no|nr|number|code|name|key|index)$|sample|patient|subject|case|barcode"
    r"|participant|donor|accession|^(pat|pt|p|s|study|record)id$"
)


def simplified(name: object) -> str:
    """A column name without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", str(name)).casefold()


def names_an_identifier(name: str) -> bool:
    return bool(_IDENTIFIER.search(name.casefold())) or name.endswith(("ID", "Id"))


def is_annotation(name: str) -> bool:
    return bool(_ANNOTATION.fullmatch(simplified(name)))


def is_comment(row: Row) -> bool:
    return row[0].startswith(("#", "!", "```", "sep="))


def trimmed(row: Row) -> Row:
    """The row without its trailing empty cells."""
    end = len(row)
    while end and not row[end - 1]:
        end -= 1
    return row[:end]


def find_header(rows: Sequence[Row], wanted: Sequence[str] = ()) -> int:
    """The header's position among the first non-blank rows, below any comments and titles.

    `wanted` are column names known to be in it.
    """
    first = next((i for i, row in enumerate(rows) if not is_comment(row)), 0)
    if wanted:
        keys = set(map(simplified, wanted))
        for i in [*range(first, len(rows)), *range(first)]:
            if keys <= set(map(simplified, rows[i])):
                return i
    distinct = [len(set(row) - {""}) for row in rows]
    filled = [len(row) - row.count("") for row in rows]
    width = max(filled[first:])
    if first == 1 and filled[0] == width > 1 and any(map(is_number_like, rows[1][1:])):
        return 0  # a header that starts with "#"

    def lacks_only_corner(i: int) -> bool:
        return distinct[i] == width - 1 and (not rows[i][0] or len(rows[i]) == width - 1)

    at = next(i for i in range(first, len(rows)) if filled[i] > width / 2 or lacks_only_corner(i))
    while (
        at + 2 < len(rows)
        and distinct[at + 1] > distinct[at]
        and not lacks_only_corner(at)
        and not any(map(is_number_like, rows[at + 1]))
    ):
        at += 1  # that was a row of group names, or a long title
    return at


def label_columns(header: Row, rows: Sequence[Row], *, has_index: bool = False) -> list[int]:
    """The columns of a matrix that hold names or annotation, judged by its first rows."""
    columns = list(zip(*rows, strict=True))
    labels: list[int] = []
    for i, (name, cells) in enumerate(zip(header, columns, strict=True)):
        leading = i == len(labels)
        numbered = i == 0 and not has_index and all(re.fullmatch(r"\d*", c) for c in cells)
        named = leading and (is_annotation(name) or (i == 0 and simplified(name) == "id"))
        if numbered or named or is_wordy(cells) or (not name and any(cells)):
            labels.append(i)
    return labels
