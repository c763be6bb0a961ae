"""A treatment rule as the tables that users see and that its file holds."""

from typing import Any

import numpy as np
import pandas as pd

from hcsnip.kernels.two_groups import RATIO_COLUMNS
from hcsnip.learning.treatment_hazards import separate_ratios
from hcsnip.learning.treatment_rule import Rule, clear_side, expected_differences
from hcsnip.learning.treatment_validation import plain_comparison
from hcsnip.support.outcome import Survival
from hcsnip.support.types import Bools, Floats, Ints

NO_PREFERENCE = "no preference"
RANDOMISED = "assumes randomised arms"
OVERALL, SUBTYPE = "overall effect", "subtype"
WHOLE_TRIAL, WITHIN_GROUPS = "whole trial", "within groups"
COUNTS = ["n_1", "n_2"]
DIFFERENCE_COLUMNS = ["rmst_difference", "rmst_low", "rmst_high"]
OWN_RATIO_COLUMNS = ["own_ratio", "own_low", "own_high"]
_WIDEST_LOG_RATIO = 700


def effects_table(rows: Floats | list[Floats], index: pd.Index) -> pd.DataFrame:
    """From rows of two counts, a hazard ratio with its limits, and a difference with its limits."""
    table = pd.DataFrame(np.array(rows), index, [*COUNTS, *RATIO_COLUMNS, *DIFFERENCE_COLUMNS])
    return table.astype(dict.fromkeys(COUNTS, int))


def rule_tables(rule: Rule, horizon: float) -> dict[str, pd.DataFrame]:
    """The `comparison` in each group, and the `overall` effect."""
    labels, (first, second) = rule.groups.labels, rule.groups.shape
    pairs = pd.MultiIndex.from_product(
        [range(1, first + 1), range(1, second + 1)], names=["cluster_1", "cluster_2"]
    )
    separate = separate_ratios(rule.arms, labels, len(pairs))
    common, by_group = expected_differences(rule, labels, horizon)
    comparison = effects_table(
        np.hstack([separate[:, :2], _ratios(rule.log_ratios), by_group]), pairs
    ).assign(preferred=rule.preferred, is_own=rule.is_own)
    comparison[OWN_RATIO_COLUMNS] = separate[:, 2:]
    plain = plain_comparison(rule.arms, horizon)
    overall = effects_table(
        [plain, np.concatenate([plain[:2], _ratios(rule.overall), common])],
        pd.Index([WHOLE_TRIAL, WITHIN_GROUPS], name="compared"),
    )
    return {"comparison": comparison.reset_index(), "overall": overall}


def follow_up_totals(survival: Survival, in_second: Bools) -> dict[str, float]:
    """Enough to know the training trial again, and nothing about any one patient."""
    return {
        f"{name}_{number}": float(values[arm].sum())
        for number, arm in enumerate((~in_second, in_second), 1)
        for name, values in (("total_time", survival.time), ("events", survival.event))
    }


def _ratios(logs: Floats) -> Floats:
    return np.exp(logs.clip(-_WIDEST_LOG_RATIO, _WIDEST_LOG_RATIO))


def preferences(comparison: pd.DataFrame) -> Ints:
    """Each group's arm, or −1. A rule of format version 1 judges each group alone."""
    if "preferred" in comparison:
        return comparison["preferred"].to_numpy()
    return clear_side(comparison[RATIO_COLUMNS].to_numpy(), 1.0)


def advice_table(tables: dict[str, pd.DataFrame], arms: list[Any]) -> pd.DataFrame:
    comparison = tables["comparison"]
    table = comparison[["cluster_1", "cluster_2", *COUNTS, *RATIO_COLUMNS]].copy()
    table.insert(0, "arm", np.array([*arms, NO_PREFERENCE], object)[preferences(comparison)])
    table["note"] = f"{arms[0]} over {arms[1]}; {RANDOMISED}"
    if "trial" not in tables:
        return table
    return table.assign(
        basis=np.where(comparison["is_own"], SUBTYPE, OVERALL),
        **comparison[DIFFERENCE_COLUMNS],
        horizon=tables["trial"]["horizon"].item(),
    )


def predicted_log_ratios(comparison: pd.DataFrame) -> Floats:
    """In format version 1, a group may have no finite ratio, and then counts as 1."""
    ratios = comparison["hazard_ratio"].to_numpy()
    return np.log(np.where((ratios > 0) & (ratios < np.inf), ratios, 1))


def second_is_better(tables: dict[str, pd.DataFrame]) -> bool:
    """Overall, in the training trial. Format version 1 has only its groups to go by."""
    if "overall" in tables:
        return bool(tables["overall"].loc[WHOLE_TRIAL, "rmst_difference"] < 0)
    comparison = tables["comparison"]
    return bool(comparison[COUNTS].min(axis=1) @ predicted_log_ratios(comparison) > 0)
