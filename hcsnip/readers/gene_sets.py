"""Gene sets from a GMT file."""

import os
from pathlib import Path

from hcsnip.readers.files import check_file, encoding_of, open_text
from hcsnip.support.errors import InputError


def read_gene_sets(path: str | os.PathLike[str]) -> dict[str, list[str]]:
    """Read a GMT file, as MSigDB and Enrichr distribute them.

    Parameters
    ----------
    path : path
        Each line holds a set's name, a description and its genes, with tabs between them.

    Returns
    -------
    dict of list of str
        Each set's genes, once each.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = Path(folder, "sets.gmt").write_text("repair\\tna\\tBRCA1\\tATM\\n")
    ...     read_gene_sets(Path(folder, "sets.gmt"))
    {'repair': ['BRCA1', 'ATM']}
    """
    path, sets = Path(path), dict[str, list[str]]()
    check_file(path)
    with open_text(path, encoding_of(path)) as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip() or line.startswith("#"):
                continue
            name, *rest = (cell.strip().strip('\ufeff"') for cell in line.split("\t"))
            if not rest:
                raise InputError(
                    f"Line {number} of {path.name} has no tab. In a GMT file, each line holds a "
                    "set's name, a description and its genes, with tabs between them."
                )
            # Enrichr writes a weight after each gene, as in "TP53,1.0".
            genes = list(dict.fromkeys(cell.partition(",")[0] for cell in rest[1:] if cell))
            if sets.setdefault(name, genes) != genes:
                raise InputError(f"{path.name} has two different sets named {name!r}. Rename one.")
    if not any(sets.values()):
        raise InputError(f"{path.name} names no genes. They start in the third column of a line.")
    return sets
