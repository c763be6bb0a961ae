"""`RSF_eval`: how well cluster labels predict survival in new samples."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hcsnip.kernels.harrell import harrell_c
from hcsnip.support.checks import check_groups
from hcsnip.support.errors import InputError, some
from hcsnip.support.outcome import Survival, check_survival


def _labelled(
    partition: Any, time: Any, status: Any, prefix: str
) -> tuple[Any, pd.Index, Survival]:
    n = np.size(partition)
    samples = partition.index if isinstance(partition, pd.Series) else None
    codes, levels = check_groups(partition, f"{prefix}partition", n)
    names = (f"{prefix}surv_time", f"{prefix}status")
    return codes, levels, check_survival(time, status, n, samples, names=names)


def RSF_eval(
    partition: ArrayLike,
    surv_time: ArrayLike,
    status: ArrayLike,
    te_partition: ArrayLike,
    te_surv_time: ArrayLike,
    te_status: ArrayLike,
    **forest_options: Any,
) -> float:
    """Measure how well cluster labels predict the survival of new samples.

    A random survival forest is grown on the training samples' labels alone, and then ranks the new
    samples by risk.

    Parameters
    ----------
    partition : array-like of shape (n_samples,)
        The training samples' clusters.
    surv_time : array-like of shape (n_samples,)
        Each sample's time to the event, or to the last contact if there was no event.
    status : array-like of shape (n_samples,)
        1 or True if the event was seen, and 0 or False if the sample was censored.
    te_partition : array-like of shape (n_new,)
        The new samples' clusters, as from `cluster_pred`.
    te_surv_time : array-like of shape (n_new,)
        The new samples' times to the event or to the last contact.
    te_status : array-like of shape (n_new,)
        1 for each new sample whose event was seen, and 0 for the others.
    **forest_options : dict
        Settings of scikit-survival's `RandomSurvivalForest`, such as `random_state`.

    Returns
    -------
    float
        The error, 1 − Harrell's C, in the new samples: 0 is perfect and 0.5 is chance.

    Examples
    --------
    >>> import hcsnip
    >>> data = hcsnip.datasets.simulate_cohort(60, 40, separation=2, random_state=0)
    >>> columns = data.clinical["subtype"], data.surv_time, data.status
    >>> known, new = [c[:40] for c in columns], [c[40:] for c in columns]
    >>> hcsnip.RSF_eval(*known, *new, n_estimators=20, random_state=0) < 0.5
    True
    """
    from sksurv.ensemble import RandomSurvivalForest
    from sksurv.util import Surv

    codes, levels, training = _labelled(partition, surv_time, status, "")
    new_codes, new_levels, new = _labelled(te_partition, te_surv_time, te_status, "te_")
    known = levels.get_indexer(new_levels)
    if (known < 0).any():
        raise InputError(
            f"te_partition has labels that training never saw: {some(new_levels[known < 0])}. "
            f"The training labels are {some(levels, 12)}."
        )
    one_hot = np.eye(len(levels))
    # The forest refuses a time of 0, and only the order of times matters to it.
    order = np.unique(training.time, return_inverse=True)[1] + 1.0
    forest = RandomSurvivalForest(min_samples_leaf=3)
    if unknown := sorted(forest_options.keys() - forest.get_params().keys()):
        raise InputError(f"The forest has no option {some(unknown)}; R's ntree is n_estimators.")
    forest.set_params(**forest_options)
    forest.fit(one_hot[codes], Surv.from_arrays(training.event, order))
    concordance = harrell_c(*new, forest.predict(one_hot)[known[new_codes]])
    if np.isnan(concordance):
        raise InputError("No new sample outlives a death in te_surv_time, so none can be compared.")
    return 1 - concordance
