"""What a run was asked to do, and the steps and facts that both kinds of report share."""

import platform
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from hcsnip.estimators.significance import PermutationTest, permutation_test
from hcsnip.estimators.snipper import SurvivalSnipper
from hcsnip.estimators.treatment import TreatmentSelector
from hcsnip.readers import Cohort, pick_column
from hcsnip.report.page import Report
from hcsnip.report.section import KeyNumber
from hcsnip.report.wording import number, with_unit

LEVEL = 0.05
FOLDS = 5
_FEW_EVENTS = 30
_LIBRARIES = ("hcsnip", "numpy", "scipy", "pandas", "numba", "scikit-learn", "lifelines")


def column_names(clinical: pd.DataFrame, names: str | Iterable[str]) -> list[str]:
    """The table's own spelling of each name, once."""
    wanted = [names] if isinstance(names, str) else names
    return list(
        dict.fromkeys(pick_column(clinical, name, "The clinical table").name for name in wanted)
    )


def own_labels(clinical: pd.DataFrame, labels: Mapping[str, str]) -> dict[str, str]:
    return {column_names(clinical, column)[0]: label for column, label in labels.items()}


@dataclass(frozen=True)
class Run:
    """`sources` and `outcome` name the data for the reader, and `announce` is told each step.

    `labels` are the user's own names for clinical columns.
    """

    cohort: Cohort
    snipper: SurvivalSnipper
    sources: Sequence[str]
    outcome: str
    time_unit: str
    n_permutations: int
    seed: int
    announce: Callable[[str], None]
    strata: Sequence[str] = ()
    labels: Mapping[str, str] = field(default_factory=dict)

    @property
    def time_label(self) -> str:
        return with_unit("Time", self.time_unit)

    @property
    def stratum(self) -> pd.Series | None:
        """Each patient's combination of the `strata` columns."""
        columns, clinical = list(self.strata), self.cohort.clinical
        return clinical.groupby(columns, observed=True).ngroup() if columns else None

    def test(self, model: SurvivalSnipper | TreatmentSelector, **data: Any) -> PermutationTest:
        self.announce(f"Testing with {self.n_permutations:,} permutations (seed {self.seed})")
        return permutation_test(
            model,
            self.cohort.X,
            self.cohort.y,
            strata=self.stratum,
            cv=FOLDS,
            n_permutations=self.n_permutations,
            progress=True,
            random_state=self.seed,
            **data,
        )

    @property
    def cohort_summary(self) -> dict[str, Any]:
        """The entries that every summary.json has."""
        return {
            "n_samples": len(self.cohort.X),
            "n_events": self.cohort.y["event"].sum(),
            "n_features": self.cohort.X.shape[1],
            "seed": self.seed,
            "sources": list(self.sources),
            "outcome": self.outcome,
            "time_unit": self.time_unit,
            "strata": list(self.strata),
            "settings": self.snipper.get_params(),
            "versions": {name: version(name) for name in _LIBRARIES}
            | {"Python": platform.python_version()},
        }

    def summary(
        self, model: SurvivalSnipper | TreatmentSelector, test: PermutationTest
    ) -> dict[str, Any]:
        """With those on a model that was fitted and tested here."""
        return self.cohort_summary | {
            "n_features_used": len(model.features_),
            "log_transformed": model.log_transformed_,
            "pvalue": test.pvalue,
            "significant": test.pvalue <= LEVEL,
            "statistic": test.statistic,
            "n_permutations": self.n_permutations,
        }

    @property
    def source(self) -> str:
        data = f"Data: {', '.join(self.sources)}. " if self.sources else ""
        return f"{data}Outcome: {self.outcome}."

    @property
    def cautions(self) -> list[str]:
        few = (
            f"With fewer than {_FEW_EVENTS} events, every estimate here is imprecise, and a real "
            "effect is easily missed."
        )
        return [few] if self.cohort.y["event"].sum() < _FEW_EVENTS else []

    @property
    def key_size(self) -> KeyNumber:
        cohort = self.cohort
        meaning = f"events: {cohort.y['event'].sum():,}; samples left out: {len(cohort.excluded):,}"
        return KeyNumber("patients", f"{len(cohort.X):,} patients", meaning)

    def key_pvalue(self, pvalue: float, meaning: str) -> KeyNumber:
        meaning, least = (
            f"{meaning}; {self.n_permutations:,} permutations",
            1 / (self.n_permutations + 1),
        )
        if least > LEVEL:
            meaning += f", too few ever to reach {LEVEL}"
        elif pvalue <= least:
            meaning += ", which can give no smaller value"
        return KeyNumber("pvalue", f"p = {number(pvalue)}", meaning)

    def publish(self, report: Report, folder: Path) -> None:
        page = report.save(folder)
        self.announce(f"\n{report!r}")
        self.announce(f"Report: {page}")
