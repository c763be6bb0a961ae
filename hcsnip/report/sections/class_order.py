"""Whether known classes sit together along the tree's leaves (PQA)."""

from collections.abc import Callable

import pandas as pd

from hcsnip.companions.pqa import PQAResult, pqa
from hcsnip.kernels.tree import leaf_order
from hcsnip.readers.cells import as_text
from hcsnip.report.section import Block, Picture, Section, Table, Text
from hcsnip.report.wording import number, whole
from hcsnip.support.errors import InputError
from hcsnip.support.types import Floats


def class_order(
    classes: pd.DataFrame, tree: Floats, seed: int, name_of: Callable[[str], str] = str
) -> Section:
    """`classes` has a column for each known classification, and a row for each leaf."""
    title = "Do known classes sit together in the tree?"
    results = {name: _score(column, tree, seed) for name, column in classes.items()}
    if not results:
        return Section(title, numbers={"pqa": []})
    table = pd.DataFrame(
        {"column": name, "n_samples": len(result.numbered), "n_classes": len(result.classes)}
        | {field: getattr(result, field) for field in ("score", "z", "pvalue", "noise")}
        for name, result in results.items()
    )
    shown = {
        "Column": table["column"].map(name_of),
        "Patients": table["n_samples"].map(whole),
        "Classes": table["n_classes"].map(whole),
        "PQA score": table["score"].map("{:.2f}".format),
        "Permutation p": table["pvalue"].map(number),
        "Noise": table["noise"].map("{:.0%}".format),
    }
    blocks: list[Block] = [
        Text(
            "The PQA score is near 1 if patients of a class lie in runs along the tree’s leaves, "
            "and near 0 if they are scattered. Patients without a value are skipped. Where "
            "survival shaped the tree, a column that is tied to survival can score above 0 for "
            "that reason alone."
        ),
        Table("pqa", table, shown),
    ]
    caption = (
        "Noise is the share of a perfect order that must be scrambled to score the same. Branches "
        "are not flipped here, so the order differs from that of the tree above."
    )
    for i, (name, result) in enumerate(results.items(), 1):
        blocks += [Picture(f"pqa-{i}", result.plot(), f"{name_of(name)} along the leaves", caption)]
    methods = (
        "Known classes were scored by PQA (Camacho-Hernández et al. 2021, doi:10.3390/app11135999)."
    )
    return Section(title, blocks, {"pqa": table}, methods)


def _score(column: pd.Series, tree: Floats, seed: int) -> PQAResult:
    labels = column.map(as_text, na_action="ignore")
    try:
        if labels.notna().all():
            return pqa(labels, tree, random_state=seed)
        return pqa(labels.iloc[leaf_order(tree)].dropna(), random_state=seed)
    except InputError as error:
        raise InputError(f"Column {column.name!r}: {error}") from None
