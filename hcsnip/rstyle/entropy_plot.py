"""`EnvioPlot`: the genomic entropy of each cluster."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from hcsnip import plots
from hcsnip.kernels.entropy import knn_entropy, nearest_other, normal_entropy
from hcsnip.rstyle.inputs import completed, refuse_transposed
from hcsnip.support.checks import Profiles, check_choice, check_groups, check_profiles, named
from hcsnip.support.errors import InputError
from hcsnip.support.limits import check_sample_count
from hcsnip.support.types import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def EnvioPlot(
    X: ArrayLike,
    method: str = "knn",
    parti: ArrayLike | None = None,
    horizontal: bool = False,
    col: Sequence[Any] | None = None,
    names: Sequence[str] | None = None,
    *,
    ax: "Axes | None" = None,
) -> Floats:
    """Draw how varied the profiles in each cluster are, and return those entropies.

    Parameters
    ----------
    X : array-like of shape (n_features, n_samples)
        The profiles, with one column for each sample.
    method : {"knn", "normal"}, default="knn"
        Estimates entropy from each sample's nearest neighbour, drawn as violins, or from a normal
        distribution for each cluster.
    parti : array-like of shape (n_samples,), optional
        Each sample's cluster. By default all samples form one.
    horizontal : bool, default=False
        Whether the violins lie on their side.
    col : sequence of colours, optional
        A colour for each cluster.
    names : sequence of str, optional
        A name for each cluster.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default pyplot makes a new figure.

    Returns
    -------
    ndarray
        With "knn", a value for each sample, in sample order. With "normal", one for each cluster,
        in label order, and NaN for a cluster of fewer than 3 samples.

    Examples
    --------
    >>> import hcsnip
    >>> data = hcsnip.datasets.simulate_cohort(60, 40, separation=2, random_state=0)
    >>> hcsnip.EnvioPlot(data.expr, parti=data.clinical["subtype"]).shape
    (60,)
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
