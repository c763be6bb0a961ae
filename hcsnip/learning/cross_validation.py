"""Redoing the whole fit in each fold, and judging it on the patients who were held out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hcsnip.kernels.harrell import Concordance, concordance
from hcsnip.learning.cohort import Cohort, Patients
from hcsnip.learning.fitting import Fit, fit_fold
from hcsnip.learning.guide import held_out_summaries
from hcsnip.learning.settings import Settings
from hcsnip.learning.settling import clusters_from
from hcsnip.method.folds import Split
from hcsnip.model.prognosis import Prognosis
from hcsnip.model.projection import SCORE
from hcsnip.model.subtypes import Subtypes
from hcsnip.support.parallel import counted, parallel_map
from hcsnip.support.types import Floats, Ints


class HeldOut(NamedTuple):
    """One fold's test patients: their cluster's risk, its tertile from 0, and their own risk score.

    `concordance` has the C-index of each prediction, with every patient's influence on it.
    """

    test: Ints
    risk: Floats
    tertile: Ints
    risk_score: Floats
    prognosis: Prognosis
    concordance: dict[str | tuple[str, int], Concordance]


def cross_validate(
    cohort: Cohort, settings: Settings, splits: Sequence[Split], n_jobs: int | None
) -> list[HeldOut]:
    def held_out(split: Split) -> HeldOut:
        return _judge(fit_fold(cohort, settings, *split), cohort.patients, settings)

    return list(counted(parallel_map(held_out, splits, n_jobs), len(splits), "folds"))


def _judge(fit: Fit, patients: Patients, settings: Settings) -> HeldOut:
    subtypes, prognosis, test = fit.clustering.subtypes, fit.prognosis, fit.fold.test
    summaries = held_out_summaries(fit.fold, fit.outcome.excess)
    complete = subtypes.space.complete(summaries)
    risk = prognosis.risk[subtypes.assign(complete)]
    score = subtypes.space.score(complete)
    predictions: dict[str | tuple[str, int], Floats] = {
        "subtypes": risk,
        "score": score,
        "one_height": _at_one_height(fit, complete, settings),
    }
    if patients.coding is not None:
        evidence, design = fit.evidence, patients.design[test]
        beside = evidence.effects(np.log(prognosis.risk)[evidence.labels])
        predictions["clinical"] = design @ evidence.effects()
        predictions["combined"] = design @ beside + np.log(risk)
    if len(fit.fold.layers) > 1:
        for i, alone in enumerate(summaries[:, subtypes.space.starts + SCORE].T):
            predictions["alone", i] = alone
            predictions["together", i] = np.where(np.isnan(alone), np.nan, score)
    # A cluster's tertile is that of its middle patient, in the training fold's order of risk.
    known = np.sort(prognosis.risk[fit.clustering.clusters.labels])
    middle = np.searchsorted(known, risk) + np.searchsorted(known, risk, "right")
    judged = {name: _concordance(patients, test, each) for name, each in predictions.items()}
    return HeldOut(
        test, risk, 3 * middle // (2 * len(known)), prognosis.slope * score, prognosis, judged
    )


def _at_one_height(fit: Fit, summaries: Floats, settings: Settings) -> Floats:
    """The test patients' risks, had the same tree been cut at its best single height."""
    placement, snips, _ = fit.clustering
    n = len(placement.points)
    cut = snips.best_cut(settings.smallest_cluster(n) * len(snips.rows) // n)
    flat = clusters_from(np.ascontiguousarray(placement.points.T), snips, cut, settles=False)
    labels = Subtypes(placement.space, flat.centres, flat.sizes).assign(summaries)
    return flat.means(placement.score)[labels]


def _concordance(patients: Patients, test: Ints, risk: Floats) -> Concordance:
    """Among those who have a `risk`."""
    has_risk, influence = ~np.isnan(risk), np.zeros(len(test))
    rows = test[has_risk]
    groups = None if patients.groups is None else patients.groups[rows]
    c_index, influence[has_risk] = concordance(
        *patients.survival.take(rows), risk[has_risk], groups
    )
    return Concordance(c_index, influence)
