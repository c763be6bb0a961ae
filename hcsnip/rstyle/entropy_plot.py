"""`EnvioPlot`: the genomic entropy of each cluster."""

from typing import Any

import numpy as np

from hcsnip import plots
from hcsnip.kernels.entropy import knn_entropy, nearest_other, normal_entropy
from hcsnip.rstyle.inputs import completed, refuse_transposed
from hcsnip.support.checks import Profiles, check_choice, check_groups, check_profiles, named
from hcsnip.support.errors import InputError
from hcsnip.support.limits import check_sample_count
from hcsnip.support.types import Floats


def EnvioPlot(
    X: Any,
    method: str = "knn",
    parti: Any = None,
    horizontal: bool = False,
    col: Any = None,
    names: Any = None,
    *,
    ax: Any = None,
) -> Floats:
    """Draw the entropies of `X` (features × samples) by cluster, and return them.

    "knn" gives one value per sample, in sample order, drawn as violins. "normal" gives one per
    cluster, in label order, and NaN for fewer than 3 samples. `col` and `names` have one entry
    per cluster. Without `parti`, all samples form one cluster. Without `ax`, the figure is a
    new one of pyplot's.
    """
    check_choice(method, "method", ("knn", "normal"))
    [profiles] = completed(check_profiles(X, samples_in_columns=True), 30)
    n = len(profiles.values)
    check_sample_count(n)
    refuse_transposed(parti, "parti", profiles)
    parti = np.ones(n, int) if parti is None else parti
    codes, levels = check_groups(parti, "parti", n, profiles.samples)
    if method == "knn":
        entropy, labels = _sample_entropies(profiles), levels[codes]
    else:
        clusters = (profiles.values[codes == g] for g in range(len(levels)))
        entropy, labels = np.array([normal_entropy(values) for values in clusters]), levels
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    plots.entropy_violins(entropy, labels, horizontal=horizontal, colors=col, names=names, ax=ax)
    return entropy


def _sample_entropies(profiles: Profiles) -> Floats:
    if len(profiles.values) < 2:
        raise InputError("The knn entropy needs at least 2 samples (columns of X).")
    nearest, distance = nearest_other(profiles.values)
    if not distance.all():
        first = distance.argmin()
        raise InputError(
            f"Samples {named([first, nearest[first]], profiles.samples)} are duplicates, which "
            "makes their knn entropy −∞. Keep one of each, or use method='normal'."
        )
    return knn_entropy(distance, profiles.values.shape[1])
