"""Whether the same clusters come back when patients are resampled."""

import pandas as pd

from hcsnip import plots
from hcsnip.learning.stability import SUBSAMPLE
from hcsnip.report.section import Picture, Section, Text
from hcsnip.report.wording import listed

DISSOLVES_BELOW = 0.5


def resamples_for(n_patients: int) -> int:
    """The refits of a large cohort differ little from each other, and each takes long."""
    return min(100, max(20, 100_000 // n_patients))


def unstable_clusters(per_cluster: pd.DataFrame) -> list[int]:
    return per_cluster.index[per_cluster["stability"] < DISSOLVES_BELOW].tolist()


def stability(per_cluster: pd.DataFrame, per_patient: pd.DataFrame, n_resamples: int) -> Section:
    unstable = unstable_clusters(per_cluster)
    if not unstable:
        verdict = f"No subtype is below {DISSOLVES_BELOW}."
    elif len(unstable) == len(per_cluster):
        verdict = (
            f"Every subtype is below {DISSOLVES_BELOW}, so the boundaries between them are not "
            "reproducible."
        )
    else:
        verdict = f"Below {DISSOLVES_BELOW}: subtype{'s' * (len(unstable) > 1)} {listed(unstable)}."
    blocks = (
        Text(
            f"The analysis was redone {n_resamples} times on a random {SUBSAMPLE:.0%} of the "
            "patients. A stability of 1 means that a subtype always returned with the same "
            f"members; below {DISSOLVES_BELOW}, it dissolves."
        ),
        Text(verdict, "strong"),
        Picture(
            "stability",
            plots.stability(per_patient, group_name="Subtype"),
            "Stability of each patient",
            "Each patient’s part in the overlap between their subtype and its best match, "
            "from the most to the least stable. Their mean is the subtype’s stability.",
        ),
    )
    methods = (
        f"Stability is the mean Jaccard overlap of a subtype with its best match in {n_resamples} "
        f"refits on {SUBSAMPLE:.0%} of the patients, the others being assigned as new."
    )
    return Section(
        "Do the same subtypes come back?", blocks, {"unstable_clusters": unstable}, methods
    )
