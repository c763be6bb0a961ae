"""Joining profiles to a table by identifier, with a reason for everyone left out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Unpack

import pandas as pd

from hcsnip.readers.enrolment import Request, enrol
from hcsnip.readers.inputs import as_list
from hcsnip.readers.layers import Layered
from hcsnip.readers.options import JoinOptions, takes
from hcsnip.readers.sources import Readable
from hcsnip.readers.subsets import Where, parse_conditions
from hcsnip.readers.tables import as_names
from hcsnip.support.errors import some


@dataclass(frozen=True, repr=False, eq=False)
class Joined:
    """Profiles with their rows of a table, as `join_profiles` returns them.

    Attributes
    ----------
    X : DataFrame of shape (n_samples, n_features)
        The profiles, indexed by sample name.
    clinical : DataFrame
        One row of the table for each sample, with the same index.
    excluded : DataFrame
        The `sample` and `reason` of everyone who was left out.
    notes : tuple of str
        Sentences on how the files were read.

    Examples
    --------
    >>> X = pd.DataFrame({"TP53": [1.5, 0.5]}, index=["A", "B"])
    >>> join_profiles(X, pd.DataFrame({"id": ["B", "A"], "grade": [3, 1]})).X.shape
    (2, 1)
    """

    X: pd.DataFrame
    clinical: pd.DataFrame
    excluded: pd.DataFrame
    notes: tuple[str, ...] = field(default=(), kw_only=True)

    @property
    def exclusion_counts(self) -> dict[str, int]:
        """How many were left out for each reason, the commonest first."""
        return {str(reason): int(n) for reason, n in self.excluded["reason"].value_counts().items()}

    def _headline(self) -> str:
        size = f"{len(self.X):,} samples, {self.X.shape[1]:,} features"
        if self.X.columns.nlevels == 1:
            return size
        return f"{size} in {len(self.X.columns.unique(0))} layer(s)"

    def summary(self) -> str:
        """The size of the cohort, who was left out and why, and how the files were read.

        Returns
        -------
        str
            The text that printing the cohort shows.

        Examples
        --------
        >>> import pandas as pd
        >>> from hcsnip.readers import join_profiles
        >>> X = pd.DataFrame({"TP53": [1.5, 0.5], "MYC": [2.5, 3.0]}, index=["A", "B"])
        >>> table = pd.DataFrame({"id": ["B", "A"], "grade": ["high", "low"]})
        >>> join_profiles(X, table).summary().splitlines()[0]
        '2 samples, 2 features'
        """
        lines = [self._headline()]
        for reason, names in self.excluded.groupby("reason", sort=False)["sample"]:
            lines.append(f"  Left out, {reason}: {len(names):,} ({some(names, 2)})")
        return "\n".join(lines + [f"  {note}" for note in self.notes])

    def __repr__(self) -> str:
        return self.summary()


@takes(JoinOptions)
def join_profiles(
    profiles: Layered,
    table: Readable | Sequence[Readable] | None = None,
    *,
    columns: str | Sequence[str] = (),
    samples: Readable | None = None,
    patient: str | None = None,
    where: Where = None,
    features: Iterable[object] | None = None,
    **options: Unpack[JoinOptions],
) -> Joined:
    """Join profiles to a table of classes or other annotation, as `read_cohort` does.

    No outcome is needed, so a patient may have several samples: all that the table lists by
    their own names stay, normal tissue too. A row that names only a patient goes to one tumour.
    With layers or `patient`, each patient has one row.

    Parameters
    ----------
    profiles : path, DataFrame, AnnData, or a dict of them
        The matrix of measurements, or one for each named layer.
    table : path, DataFrame, AnnData, or a list of them, optional
        The annotation. It may be left out if `profiles` carries it.
    columns : str or list of str
        Columns that every sample must have. Samples that lack one are left out.
    samples : path or DataFrame, optional
        A table that says which sample is whose, where `table` names patients only.
    patient : str, optional
        The column that names patients, each of whom then keeps one sample.
    where : dict, str or list of str, optional
        The rows of the table to use, as in `read_cohort`.
    features : iterable of str, optional
        The genes that a model expects. Those that a MAF file does not mention are added, as
        unmutated. With layers, these are (layer, gene) pairs.
    **options

    Returns
    -------
    Joined
        `X` and `clinical` with one index, the samples `excluded`, and `notes`.

    Examples
    --------
    >>> import pandas as pd
    >>> from hcsnip.readers import join_profiles
    >>> X = pd.DataFrame({"TP53": [1.5, 0.5]}, index=["A", "B"])
    >>> table = pd.DataFrame({"id": ["B", "A"], "grade": ["high", "low"]})
    >>> join_profiles(X, table).clinical["grade"].to_dict()
    {'A': 'low', 'B': 'high'}
    """
    tables = [*(as_list(table) or [None]), *as_list(samples)]
    conditions, expected = parse_conditions(where), [] if features is None else list(features)
    request = Request(None, as_names(columns), patient, conditions, options, features=expected)
    found = enrol(profiles, tables, request)
    return Joined(found.X, found.clinical, found.excluded, notes=tuple(found.notes))
