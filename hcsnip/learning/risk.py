"""Each patient's excess of events, and each cluster's risk."""

from collections.abc import Sequence

import numpy as np

from hcsnip.kernels.logrank import logrank_scores
from hcsnip.support.outcome import Survival
from hcsnip.support.types import Floats, Ints

# A cluster's own outcomes chose it, so they get only this share in its expected risk.
_OWN_SHARE = 0.25


def excess_events(outcomes: Sequence[Survival], strata: Ints | None = None) -> Floats:
    """Outcomes × patients: observed less expected events."""
    return -np.array([logrank_scores(*outcome, strata) for outcome in outcomes])


def cluster_risks(
    labels: Ints, outcome: Survival, excess: Floats, mean_guide: Floats | None
) -> tuple[Floats, Floats]:
    """Per cluster: the excess of events expected of a member, and the relative risk."""
    total, sizes = np.bincount(labels, excess), np.bincount(labels)
    if mean_guide is None:
        observed = np.bincount(labels, outcome.event)
        return total / sizes, (observed + 1e-12) / (np.abs(observed - total) + 1e-12)
    blend = (1 - _OWN_SHARE) * mean_guide + _OWN_SHARE * total / sizes
    return blend, np.exp(blend * (len(labels) / max(int(outcome.event.sum()), 1)))
