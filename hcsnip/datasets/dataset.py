"""A cohort in the forms that both the estimators and the R-named functions take."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """`X` is samples × features. `clinical` has `time`, `event` and whatever else is known."""

    name: str
    X: pd.DataFrame
    clinical: pd.DataFrame

    @property
    def y(self) -> pd.DataFrame:
        return self.clinical[["time", "event"]]

    @property
    def expr(self) -> pd.DataFrame:
        """Features × samples, as the R-named functions take them."""
        return self.X.T

    @property
    def surv_time(self) -> pd.Series:
        return self.clinical["time"]

    @property
    def status(self) -> pd.Series:
        return self.clinical["event"].astype(int)

    def __repr__(self) -> str:
        n, p = self.X.shape
        return f"{self.name}: {n:,} patients, {p:,} features, {self.status.sum():,} events"
