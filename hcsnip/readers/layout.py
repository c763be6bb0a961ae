"""Where a table's header is, what its column names mean, and which columns hold labels."""

import difflib
import re
from collections.abc import Iterable, Sequence

from hcsnip.readers.cells import is_number_like, is_wordy
from hcsnip.support.errors import InputError, some

Row = list[str]
HEAD_ROWS = 200

# Columns that describe a row with numbers, or that may be empty in the first rows.
_ANNOTATION = re.compile(
    r"(entrez|ncbi|gene|locus|probe|probeset|feature)(gene)?ids?|entrez(gene)?|hugosymbol"
    r"|(gene)?(symbol|name|length)|description|chr|chrom|chromosome|start|end|stop|strand"
    r"|position|genomiccoordinate|cytoband|gweight|id|(sample|patient|subject|case)(id|name)?"
)
_IDENTIFIER = re.compile(
    r"(^|[^a-z])(ids?|no|nr|number|code|name|key|index)$|sample|patient|subject|case|barcode"
    r"|participant|donor|accession|^(pat|pt|p|s|study|record)id$"
)


def simplified(name: object) -> str:
    """A column name without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", str(name)).casefold()


def find_column(columns: Iterable[object], name: str, where: str) -> int:
    titles, key = [str(title) for title in columns], simplified(name)
    found = [i for i, title in enumerate(titles) if title == str(name)]
    found = found or [i for i, title in enumerate(titles) if key and simplified(title) == key]
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f"{where} has {len(found)} columns named {name!r}; rename all but one.")
    by_key = {simplified(title): title for title in titles}
    near = difflib.get_close_matches(key, by_key, n=5)
    near += [other for other in by_key if key and key in other and other not in near]
    hint = f"Near matches: {some(map(by_key.get, near), 8)}" if near else ""
    raise InputError(f"{where} has no column {name!r}. {hint or f'It has {some(titles, 25)}'}.")


def names_an_identifier(name: str) -> bool:
    return bool(_IDENTIFIER.search(name.casefold())) or name.endswith(("ID", "Id"))


def is_untitled(name: str) -> bool:
    """Whether the name is blank, or one that pandas gives to a column that had none."""
    return bool(re.fullmatch(r"unnamed\d+|index|(index)?level\d|", simplified(name)))


def is_annotation(name: str) -> bool:
    return is_untitled(name) or bool(_ANNOTATION.fullmatch(simplified(name)))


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
        numbered = i == 0 and not has_index and all(re.fullmatch(r"\d*", c) for c in cells)
        named = is_annotation(name) and (i == len(labels) or names_an_identifier(name))
        if numbered or named or is_wordy(cells) or (not name and any(cells)):
            labels.append(i)
    return labels
