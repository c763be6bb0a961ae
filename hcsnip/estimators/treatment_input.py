"""The checks on a trial's arms and horizon, and on the settings for its trees."""

from copy import copy
from typing import Any

import numpy as np

from hcsnip.estimators.snipper import SurvivalSnipper
from hcsnip.learning.cohort import Patients
from hcsnip.learning.outcome import nuisance_columns
from hcsnip.learning.ridge import take_out
from hcsnip.learning.treatment_validation import FEWEST_IN_ARM
from hcsnip.method.covariate_coding import level_name
from hcsnip.support.checks import check_groups, check_number
from hcsnip.support.errors import InputError, some
from hcsnip.support.outcome import Survival
from hcsnip.support.types import Bools

_LEAST_FREE_SHARE = 0.02


def blind_to_outcome(snipper: SurvivalSnipper | None) -> SurvivalSnipper:
    """The same settings, but survival chooses no feature: all serve, or the most variable."""
    if snipper is None:
        return SurvivalSnipper(features="variance")
    if not isinstance(snipper, SurvivalSnipper):
        raise InputError(f"snipper must be a SurvivalSnipper or None; got {snipper!r}.")
    if str(snipper.features) != "survival":
        return snipper
    return copy(snipper).set_params(features="all" if snipper.n_features == "auto" else "variance")


def check_arms(
    arm: Any, patients: Patients, known: list[Any] | None = None
) -> tuple[Bools, list[Any]]:
    """Who is in the second arm, and the arms' names, which must be any that are `known`."""
    event = patients.survival.event
    codes, arms = check_groups(arm, "arm", len(event), patients.names)
    if len(arms) != 2:
        raise InputError(f"arm must have exactly 2 values; it has {len(arms)}: {some(arms)}.")
    for code, name in enumerate(arms):
        events = event[codes == code]
        if len(events) < FEWEST_IN_ARM or not events.any():
            raise InputError(
                f"Arm {some([name])} has {len(events)} patients and {events.sum()} events; "
                f"each arm needs {FEWEST_IN_ARM} or more patients and an event."
            )
    if known is None:
        return codes == 1, arms.tolist()
    names, wanted = ([level_name(name) for name in each] for each in (arms, known))
    if set(names) != set(wanted):
        raise InputError(
            f"The rule chooses between {some(known)}, but this trial's arms are {some(arms)}. "
            "Give the arms the same names."
        )
    return codes == names.index(wanted[1]), known


def refuse_confounded(patients: Patients, in_second: Bools) -> None:
    free = take_out(nuisance_columns(patients, np.arange(len(in_second))), 1.0 * in_second)
    if free.var() < _LEAST_FREE_SHARE * in_second.var():
        raise InputError(
            "The strata, batches or covariates give away nearly every patient's arm, so the arms "
            "cannot be compared in similar patients. Leave out the column that repeats the arm."
        )


def check_horizon(horizon: float | None, survival: Survival, in_second: Bools) -> float:
    """By default, the time at which one arm has a tenth of its patients left."""
    follow_up = [survival.time[rows] for rows in (~in_second, in_second)]
    usual, longest = min(np.quantile(t, 0.9) for t in follow_up), min(map(np.max, follow_up))
    return check_number(usual if horizon is None else horizon, "horizon", 0, float(longest))
