"""A cohort in the forms that both the estimators and the R-named functions take."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A cohort, in the forms that both the estimators and the R-named functions take.

    The estimators take `X` and `y`. The R-named functions take `expr`, `surv_time` and `status`.

    Parameters
    ----------
    name : str
        What the cohort is called.
    X : pandas.DataFrame
        The profiles, with a row for each sample.
    clinical : pandas.DataFrame
        A row for each sample, with its "time", its "event" and whatever else is known.

    Examples
    --------
    >>> import hcsnip
    >>> data = hcsnip.datasets.simulate_cohort(60, 40, random_state=0)
    >>> data.X.shape, data.expr.shape
    ((60, 40), (40, 60))
    """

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
