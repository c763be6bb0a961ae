"""What the sections on survival take, whether from a fit's own cohort or from an external one."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from hcsnip.report.wording import listed, number, with_unit
from hcsnip.support.outcome import check_y
from hcsnip.support.types import Floats
from hcsnip.tables.inputs import check_times
from hcsnip.tables.survival import round_times

_YEAR = {"days": 365.25, "weeks": 365.25 / 7, "months": 12.0, "years": 1.0}


def unit_in(name: str) -> str | None:
    """The unit that a name such as OS_MONTHS states, if it states exactly one."""
    words = {word.rstrip("s") + "s" for word in re.findall("[a-z]+", name.lower())}
    return min(words & _YEAR.keys()) if len(words & _YEAR.keys()) == 1 else None


@dataclass(frozen=True, eq=False)
class Patients:
    """Patients whose own outcome chose neither their `labels`, `score` nor `predicted` survival.

    All tables have the index of `y`. `predicted` has a column for each time, and `strata` one for
    each grouping. `names` are the clinical columns' printed names, and `basis` is a sentence
    on where the labels come from. `reference` is the subtype to compare with. `design_effect` is
    above 1 if the other patients' outcomes helped to make the labels.
    """

    labels: pd.Series
    y: pd.DataFrame
    time_unit: str
    basis: str
    score: pd.Series | None = None
    predicted: pd.DataFrame | None = None
    covariates: pd.DataFrame | None = None
    strata: pd.DataFrame | None = None
    names: Mapping[str, str] = field(default_factory=dict)
    chosen_times: Sequence[float] = ()
    reference: Hashable | None = None
    design_effect: float = 1.0
    model_covariates: Sequence[str] = ()

    def name_of(self, column: str) -> str:
        name = self.names.get(column, column)
        return f"known {name}" if name.casefold() == "subtype" else name

    @property
    def covariate_names(self) -> str:
        return "" if self.covariates is None else listed(map(self.name_of, self.covariates))

    @property
    def predicted_with(self) -> str:
        """The covariates behind `predicted`, as the end of a sentence."""
        names = listed(map(self.name_of, self.model_covariates))
        return f" with {names}" if self.model_covariates else " alone"

    @property
    def strata_names(self) -> str:
        return "" if self.strata is None else listed(map(self.name_of, self.strata))

    @property
    def stratum(self) -> pd.Series | None:
        return (
            None
            if self.strata is None
            else self.strata.groupby(list(self.strata), observed=True).ngroup()
        )

    @property
    def adjustment(self) -> str:
        """Such as "adjusted for age, within each centre"; empty if there is none."""
        parts = (
            self.covariate_names and f"adjusted for {self.covariate_names}",
            self.strata_names and f"within each {self.strata_names}",
        )
        return ", ".join(filter(None, parts))

    @property
    def _year(self) -> float | None:
        return _YEAR.get(unit_in(self.time_unit) or "")

    @cached_property
    def times(self) -> Floats:
        if len(self.chosen_times):
            return check_times(self.chosen_times)
        return round_times(check_y(self.y, len(self.y)), self._year)

    @property
    def time_label(self) -> str:
        return with_unit("Time", self.time_unit)

    def time_name(self, time: float) -> str:
        if self._year is None:
            return f"time {time:g}"
        years = time / self._year
        if np.isclose(years, round(years), rtol=1e-9, atol=0):
            return f"{years:.0f} year{'s' * (round(years) != 1)}"
        return f"{number(time) if time % 1 else f'{time:,.0f}'} {unit_in(self.time_unit)}"
