"""Every feature ranked for each subtype, and the gene sets that the leading ones fall in."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse, stats

from hcsnip.support.checks import check_count, check_profiles
from hcsnip.support.errors import InputError, some
from hcsnip.support.feature_names import feature_key
from hcsnip.support.types import Floats, Ints
from hcsnip.tables.inputs import labels_of_rows

GeneSets = Mapping[str, Iterable[str]]
FEWEST_IN_A_SET = 5
MOST_MARKERS = 200
_ENRICHMENT = [
    *("cluster", "layer", "direction", "gene_set", "size", "n_markers", "overlap", "expected"),
    *("pvalue", "features"),
]


def ranked_markers(labels: ArrayLike, profiles: pd.DataFrame | np.ndarray) -> pd.DataFrame:
    """Rank all features by how far they set each subtype apart from the other patients.

    There are no p-values, because the same profiles made the subtypes.

    Parameters
    ----------
    labels : array or Series
        Each patient's subtype.
    profiles : DataFrame or array
        Samples × features, on a log scale or a similar one; columns with two levels are layers.
        Gaps count as the feature's mean. Features that are constant, or missing in over half of
        the patients who have their layer, are left out.

    Returns
    -------
    DataFrame
        A row for each `cluster` and `feature`: the `difference` of the means, its `effect_size` in
        standard deviations within the two groups, and its `rank` by absolute effect size. With
        layers there is a `layer` column, and each layer is ranked on its own.

    Examples
    --------
    >>> profiles = pd.DataFrame({"a": [0, 2, 1, 3], "b": [0, 1, 5, 6]})
    >>> ranked_markers([1, 1, 2, 2], profiles).query("cluster == 2")["feature"].tolist()
    ['b', 'a']
    """
    values, samples, names = check_profiles(profiles, "profiles")
    groups = labels_of_rows(labels, len(values), samples)
    layers, features = split_layers(pd.RangeIndex(values.shape[1]) if names is None else names)
    difference, effect = effect_sizes(values, groups.codes, layers)
    parts = []
    for code, cluster in enumerate(groups.levels):
        for layer in layers.unique():
            own = np.flatnonzero((layers == layer) & ~np.isnan(effect[code]))
            own = own[np.argsort(-np.abs(effect[code, own]), kind="stable")]
            part = {"cluster": cluster, "layer": layer, "feature": features[own]}
            part |= {"difference": difference[code, own], "effect_size": effect[code, own]}
            parts.append(pd.DataFrame(part | {"rank": np.arange(1, len(own) + 1)}))
    table = pd.concat(parts, ignore_index=True)
    return table if isinstance(names, pd.MultiIndex) else table.drop(columns="layer")


def split_layers(columns: pd.Index) -> tuple[pd.Index, pd.Index]:
    """Each column's layer, which is "" for a plain matrix, and its name within that."""
    if isinstance(columns, pd.MultiIndex):
        return columns.get_level_values(0), columns.get_level_values(-1)
    return pd.Index([""] * len(columns)), columns


def effect_sizes(values: Floats, codes: Ints, layers: pd.Index) -> tuple[Floats, Floats]:
    """Clusters × features: the mean less the others', and Cohen's d. NaN where there is none."""
    (n, p), members = values.shape, np.eye(codes.max() + 1)[:, codes]
    size = members.sum(axis=1, keepdims=True)
    if len(size) < 2 or n < 3:
        return np.full((len(size), p), np.nan), np.full((len(size), p), np.nan)
    sums, mean, squares, count = np.empty((len(size), p)), np.empty(p), np.empty(p), np.full(p, n)
    width = max(16, 2**17 // n)  # columns at a time, so that the copies stay in the cache
    for first in range(0, p, width):
        own = slice(first, first + width)
        centred = np.array(values[:, own])
        gaps = np.isnan(centred)
        if has_gaps := gaps.any():
            count[own], centred[gaps] = n - gaps.sum(axis=0), 0
        mean[own] = centred.sum(axis=0) / np.maximum(count[own], 1)
        centred -= mean[own]
        if has_gaps:
            centred[gaps] = 0
        sums[:, own], squares[own] = members @ centred, np.einsum("ij,ij->j", centred, centred)
    in_layer = pd.Series(count).groupby(layers.to_numpy()).transform("max").to_numpy()
    is_usable = (squares > 1e-22 * n * mean**2) & (2 * count >= in_layer)
    difference = np.where(is_usable, sums, np.nan) * n / (size * (n - size))
    within = np.maximum(squares - difference**2 * size * (n - size) / n, 1e-12 * squares + 1e-300)
    return difference, difference / np.sqrt(within / (n - 2))


def enrichment(
    markers: pd.DataFrame, gene_sets: GeneSets, n_markers: int | None = None
) -> pd.DataFrame:
    """Which gene sets hold more of a subtype's markers than the measured features would give.

    The test is hypergeometric. It takes genes as independent, which those of a pathway are not,
    so use the p-values to rank the sets.

    Parameters
    ----------
    markers : DataFrame
        The whole table of `ranked_markers`. Its features are the background, layer by layer.
    gene_sets : dict of list of str
        Each set's genes, as from `hcsnip.read_gene_sets`. Letter case and Ensembl versions are
        ignored, and "TP53|7157" matches either part. Sets with under five measured genes are
        skipped.
    n_markers : int, optional
        How many of the most raised features count as markers, and likewise of the most lowered.
        By default, a tenth of the features, up to 200.

    Returns
    -------
    DataFrame
        A row for each `cluster`, `direction` ("up" or "down") and `gene_set`, by rising `pvalue`:
        the set's measured `size`, `n_markers`, their `overlap`, the overlap `expected`, the
        overlapping `features`, and `fdr` (Benjamini-Hochberg, over all rows).

    Examples
    --------
    >>> genes = list("abcdefghij")
    >>> markers = pd.DataFrame({"cluster": 1, "feature": genes, "effect_size": range(10, 0, -1)})
    >>> enrichment(markers, {"first": genes[:5]}, n_markers=3)["overlap"].tolist()
    [3, 0]
    """
    if not {"cluster", "feature", "effect_size"} <= set(getattr(markers, "columns", ())):
        raise InputError("markers must be the table that ranked_markers returns.")
    names, parts = np.array(list(gene_sets), object), []
    layers = markers["layer"] if "layer" in markers else pd.Series("", markers.index)
    for layer, ranked in markers.groupby(layers, sort=False):
        background = pd.Index(ranked["feature"].unique())
        members = membership(background, gene_sets)
        sizes, total = members.sum(axis=1), len(background)
        tested = np.flatnonzero(sizes >= FEWEST_IN_A_SET)
        members, sizes = members[tested], sizes[tested]
        most = np.clip(total // 10, 1, MOST_MARKERS) if n_markers is None else n_markers
        for cluster, own in ranked.groupby("cluster", sort=False) if len(tested) else ():
            for direction, sign in (("up", 1), ("down", -1)):
                signed = sign * own["effect_size"].to_numpy()
                top = np.argsort(-signed, kind="stable")[: check_count(most, "n_markers")]
                leading = own["feature"].to_numpy()[top[signed[top] > 0]]
                hits, count = (
                    members[:, background.get_indexer(leading)].sorted_indices(),
                    len(leading),
                )
                overlap, texts = np.diff(hits.indptr), leading.astype(str)
                found = [" ".join(texts[row]) for row in np.split(hits.indices, hits.indptr[1:-1])]
                columns = [cluster, layer, direction, names[tested], sizes, count, overlap]
                columns += [sizes * count / total, _tail(overlap, total, sizes, count), found]
                parts.append(pd.DataFrame(dict(zip(_ENRICHMENT, columns, strict=True))))
    if not parts:
        raise _no_set_is_measured(markers["feature"], gene_sets)
    table = pd.concat(parts, ignore_index=True)
    table.insert(
        _ENRICHMENT.index("features"), "fdr", stats.false_discovery_control(table["pvalue"])
    )
    table = table.sort_values(["cluster", "pvalue"], kind="stable", ignore_index=True)
    return table if "layer" in markers else table.drop(columns="layer")


def _tail(overlap: Ints, total: int, sizes: Ints, count: int) -> Floats:
    """SciPy's tail is slow, and thousands of sets share a few hundred sizes and overlaps."""
    (least, size), position = np.unique([overlap, sizes], axis=1, return_inverse=True)
    tail = stats.hypergeom.sf(least - 1, total, size, max(count, 1))
    return tail[position.ravel()].clip(0, 1)


def membership(features: pd.Index, gene_sets: GeneSets) -> sparse.csr_array:
    """Sets × features: whether the set names the feature."""
    positions: dict[str, list[int]] = {}
    for position, feature in enumerate(features):
        for part in {str(feature), *str(feature).split("|")}:
            positions.setdefault(feature_key(part), []).append(position)
    sets = [list(genes) for genes in gene_sets.values()]
    found = {gene: positions.get(feature_key(gene), ()) for gene in set().union(*sets)}
    rows = [sorted({position for gene in genes for position in found[gene]}) for genes in sets]
    columns = np.array([position for row in rows for position in row], np.int64)
    starts = np.cumsum([0, *map(len, rows)])
    ones = np.ones(len(columns), np.int64)
    return sparse.csr_array((ones, columns, starts), shape=(len(sets), len(features)))


def check_measured(features: pd.Index, gene_sets: GeneSets) -> None:
    if not (membership(features, gene_sets).sum(axis=1) >= FEWEST_IN_A_SET).any():
        raise _no_set_is_measured(features, gene_sets)


def _no_set_is_measured(features: Iterable[object], gene_sets: GeneSets) -> InputError:
    return InputError(
        f"No gene set has {FEWEST_IN_A_SET} measured features. The sets name genes such as "
        f"{some(list(next(iter(gene_sets.values()), []))[:3])}, and the profiles "
        f"{some(list(features)[:3])}. Use sets with the same kind of identifier."
    )
