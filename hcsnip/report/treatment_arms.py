"""What the sections on two treatments take, and how they print a comparison of the arms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hcsnip import plots
from hcsnip.estimators.treatment_tables import DIFFERENCE_COLUMNS, NO_PREFERENCE
from hcsnip.kernels.two_groups import RATIO_COLUMNS
from hcsnip.plots.forest import estimate_in_words, ratio_in_words
from hcsnip.plots.style import new_figure
from hcsnip.report.wording import capital, listed, number, ratios, with_unit
from hcsnip.support.types import Bools


def arm_name(value: Any) -> str:
    """A drug's name stands alone; a letter or a number needs the word "arm"."""
    text = str(value)
    return text if len(text) > 2 and not text[0].isdigit() else f"arm {text}"


def advice_name(value: Any) -> str:
    return capital(value if value == NO_PREFERENCE else arm_name(value))


@dataclass(frozen=True, eq=False)
class Arms:
    """Each patient's `arm`, which is one of the two `values`, and their outcome `y`.

    `names` are the clinical columns' printed names. `covariates` and `strata` are such columns.
    """

    arm: pd.Series
    y: pd.DataFrame
    values: Sequence[Any]
    time_unit: str
    names: Mapping[str, str] = field(default_factory=dict)
    covariates: Sequence[str] = ()
    strata: Sequence[str] = ()

    @property
    def first(self) -> str:
        return arm_name(self.values[0])

    @property
    def second(self) -> str:
        return arm_name(self.values[1])

    def name_of(self, column: str) -> str:
        return self.names.get(column, column)

    @property
    def adjustment(self) -> str:
        """Such as "adjusted for age and stratified by centre"; empty if there is none."""
        covariates, strata = (listed(map(self.name_of, c)) for c in (self.covariates, self.strata))
        parts = covariates and f"adjusted for {covariates}", strata and f"stratified by {strata}"
        return ", and ".join(filter(None, parts))

    def clearly_better(self, effect: pd.Series) -> str | None:
        return (
            self.first if effect["ci_high"] < 1 else self.second if effect["ci_low"] > 1 else None
        )

    def in_words(self, effect: pd.Series, where: str) -> str:
        ratio = ratio_in_words(effect[RATIO_COLUMNS].to_numpy(float))
        return f"{where}, the hazard ratio of {self.first} to {self.second} is {ratio}."

    def columns(self, effects: pd.DataFrame, horizon: float) -> dict[str, Any]:
        """The counts, hazard ratios and differences in restricted means, ready to print."""
        form = "{:,.0f}" if horizon >= 500 else "{:.1f}" if horizon >= 50 else "{:.2f}"
        differences = effects[DIFFERENCE_COLUMNS].to_numpy(float)
        return {
            "Patients": [f"{row.n_1:,}\u00a0+\u00a0{row.n_2:,}" for row in effects.itertuples()],
            "Hazard ratio": ratios(effects),
            with_unit("Time added", self.time_unit): [
                estimate_in_words(d, form) for d in differences
            ],
        }

    def legend(self, horizon: float) -> str:
        """What `columns` mean."""
        return (
            f"Patients are those on {self.first}, plus those on {self.second}. "
            f"A hazard ratio below 1 favours {self.first}. The time added is the mean survival up "
            f"to time {number(horizon)} on {self.first}, less that on {self.second}. Brackets hold "
            f"95% intervals.{self.adjustment and f' Estimates are {self.adjustment}.'}"
        )

    def curves(
        self, rows: Bools | slice = slice(None), title: str | None = None, ax: Axes | None = None
    ) -> Figure:
        y, label = self.y[rows], with_unit("Time", self.time_unit)
        arm = self.arm[rows].astype(str).astype(pd.CategoricalDtype(map(str, self.values)))
        return plots.kaplan_meier(
            y["time"], y["event"], arm, title=title, time_label=label, bands=True, ax=ax
        )

    def curves_of(self, parts: Mapping[str, Bools]) -> Figure:
        """A panel for each named part of the patients."""
        n_columns = min(len(parts), 2)
        n_rows = -(-len(parts) // n_columns)
        figure = new_figure((4.5 * n_columns, 3.5 * n_rows))
        figure.set_layout_engine("constrained", h_pad=0.12, w_pad=0.1)
        for position, (title, rows) in enumerate(parts.items(), 1):
            ax = figure.add_subplot(n_rows, n_columns, position)
            self.curves(rows, title, ax)
            ax.legend_ = None  # The numbers at risk name the colours.
        return figure
