"""How covariates enter a regression: categories and splines, learned without the outcome."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from numbers import Real
from os.path import commonprefix
from typing import Any, Self

import numpy as np
import pandas as pd

from hcsnip.support.checks import as_floats, named, names_of
from hcsnip.support.errors import InputError, some
from hcsnip.support.types import Floats, Ints

MOST_LEVELS = 30
# From this many patients on, knots at these quantiles (Harrell, Regression Modeling Strategies).
_KNOTS = {
    500: (0.05, 0.275, 0.5, 0.725, 0.95),
    100: (0.05, 0.35, 0.65, 0.95),
    40: (0.1, 0.5, 0.9),
}


@dataclass(frozen=True)
class Categories:
    """A covariate whose `groups` of levels each get an effect, relative to the first."""

    name: str
    groups: tuple[tuple[str, ...], ...]

    @property
    def group_names(self) -> list[str]:
        return [" or ".join(levels) for levels in self.groups]

    @property
    def width(self) -> int:
        return len(self.groups) - 1

    def codes(self, column: pd.Series) -> Ints:
        group_of = {level: code for code, levels in enumerate(self.groups) for level in levels}
        levels = [level_name(value) for value in column]
        if unseen := sorted(set(levels) - set(group_of)):
            raise InputError(
                f"Covariate {self.name!r} has {some(unseen)}; training saw {some(group_of, 12)}. "
                "Code it as in training, or leave those patients out."
            )
        return np.array([group_of[level] for level in levels], np.int64)

    def columns(self, column: pd.Series) -> Floats:
        return np.eye(len(self.groups))[self.codes(column), 1:]

    def describe(self) -> str:
        if not self.width:
            return "has no two levels with enough patients, and is not used"
        merged = "; levels too rare to fit were merged" * any(len(g) > 1 for g in self.groups)
        return f"has {len(self.groups)} categories ({'; '.join(self.group_names)}){merged}"


@dataclass(frozen=True)
class Spline:
    """A number seen from `low` to `high`: a restricted cubic spline, or a line if no `knots`."""

    name: str
    low: float
    high: float
    knots: tuple[float, ...]

    @property
    def width(self) -> int:
        return max(len(self.knots) - 1, 1)

    def columns(self, column: pd.Series) -> Floats:
        values = as_floats(column, f"Covariate {self.name!r}")
        self._refuse_other_units(values, column.index)
        first, last = (self.knots[0], self.knots[-1]) if self.knots else (self.low, self.high)
        x = (values[:, None] - first) / (last - first)
        if not self.knots:
            return x
        knots = (np.array(self.knots) - first) / (last - first)
        cubes = np.maximum(x - knots, 0) ** 3
        # These shares of the last two cubes leave each curve straight beyond the last knot.
        share = (1 - knots[:-2]) / (1 - knots[-2])
        return np.hstack([x, cubes[:, :-2] - cubes[:, [-2]] * share + cubes[:, [-1]] * (share - 1)])

    def _refuse_other_units(self, values: Floats, samples: pd.Index) -> None:
        span = self.high - self.low
        least, most = self.low - span, self.high + span
        # Years in place of days lie near 0, which can be within one span of the range.
        if self.low > 0 and self.high < 20 * self.low:
            least = max(least, self.low / 4)
        far = np.flatnonzero((values < least) | (values > most))
        if len(far):
            raise InputError(
                f"Covariate {self.name!r} is {some(values[far].tolist(), 3)} for samples "
                f"{named(far, names_of(samples))}, far outside the training range of "
                f"{self.low:g} to {self.high:g}. Give it in the same units as in training."
            )

    def describe(self) -> str:
        seen = f"is a number from {self.low:g} to {self.high:g}"
        if not self.knots:
            return f"{seen}, with a straight-line effect"
        knots = ", ".join(f"{float(f'{knot:.4g}'):g}" for knot in self.knots)
        return f"{seen}, whose effect may curve (a restricted cubic spline with knots at {knots})"


@dataclass(frozen=True)
class CovariateCoding:
    """A term for each covariate, and the training `mean` of each column of the design."""

    terms: tuple[Categories | Spline, ...]
    mean: tuple[float, ...]

    @classmethod
    def learn(cls, table: pd.DataFrame) -> Self:
        """Code each column. No outcome is seen, so all folds and permutations can share this."""
        table = _by_name(table)
        terms = tuple(_learn_term(_complete(table, name)) for name in table.columns)
        return cls(terms, tuple(_uncentred(terms, table).mean(axis=0).tolist()))

    @property
    def names(self) -> list[str]:
        return [term.name for term in self.terms]

    def design(self, table: pd.DataFrame) -> Floats:
        """Patients × columns, term after term, centred on the training patients.

        Covariates that repeat each other give columns that do, so the rank may not be full.
        """
        return _uncentred(self.terms, _by_name(table)) - np.array(self.mean)

    def describe(self, labels: Mapping[str, str] | None = None) -> list[str]:
        """A sentence for each covariate, under its name in `labels` if it has one."""
        return [
            f"Covariate “{(labels or {}).get(term.name, term.name)}” {term.describe()}."
            for term in self.terms
        ]

    def to_dict(self) -> dict[str, Any]:
        """What `json` can write and `from_dict` reads."""
        return asdict(self)

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        terms = tuple(
            Categories(term["name"], tuple(map(tuple, term["groups"])))
            if "groups" in term
            else Spline(term["name"], term["low"], term["high"], tuple(term["knots"]))
            for term in record["terms"]
        )
        return cls(terms, tuple(record["mean"]))


def level_name(value: object) -> str:
    """One spelling for 1, 1.0, True and "1"."""
    return f"{float(value):.15g}" if isinstance(value, Real | np.bool_) else str(value).strip()


def is_continuous(column: pd.Series) -> bool:
    """Whether these are numbers with too many values to be codes, such as of centres or grades."""
    if column.dtype.kind not in "fiu":
        return False
    n, distinct = column.count(), column.nunique()
    are_whole = bool((column.dropna() % 1 == 0).all())
    most = min(max(10, n // 15), 20) if are_whole else 10
    return distinct > max(2, min(most, n // 4))


def level_counts(column: pd.Series) -> pd.Series:
    """Each level's patients, in the order of the numbers, of a categorical, or of the alphabet."""
    counts = column.value_counts(sort=False)
    if column.dtype.kind in "fiub" or isinstance(column.dtype, pd.CategoricalDtype):
        counts = counts.sort_index()
    else:
        counts = counts.loc[sorted(counts.index, key=_natural_order)]
    counts = counts[counts > 0]
    return counts.groupby([level_name(level) for level in counts.index], sort=False).sum()


def _natural_order(level: object) -> list[Any]:
    parts = re.split(r"(\d+)", level_name(level).casefold())
    return [[int(part) if i % 2 else part for i, part in enumerate(parts)], level_name(level)]


def _by_name(table: pd.DataFrame) -> pd.DataFrame:
    table = table.rename(columns=str).infer_objects()
    if table.columns.has_duplicates or table.shape[1] == 0:
        raise InputError(f"covariates needs distinct columns; got [{some(table.columns)}].")
    return table


def _complete(table: pd.DataFrame, name: str) -> pd.Series:
    if name not in table:
        raise InputError(f"covariates lacks {name!r}; it has {some(table.columns)}.")
    column = table[name]
    if column.dtype.kind in "mM":
        raise InputError(f"Covariate {name!r} holds dates or durations. Make it a number.")
    unusable = np.flatnonzero(column.isna() | column.isin([np.inf, -np.inf]))
    if len(unusable):
        samples = named(unusable, names_of(table.index))
        raise InputError(f"Covariate {name!r} is missing for {samples}.")
    return column


def _uncentred(terms: tuple[Categories | Spline, ...], table: pd.DataFrame) -> Floats:
    return np.hstack([term.columns(_complete(table, term.name)) for term in terms])


def _learn_term(column: pd.Series) -> Categories | Spline:
    name, n = str(column.name), len(column)
    if is_continuous(column):
        values = column.to_numpy(float)
        quantiles = next((shares for least, shares in _KNOTS.items() if n >= least), ())
        knots = np.unique(np.quantile(values, quantiles))
        if len(knots) < min(3, len(quantiles)):  # most patients share one value, such as 0
            knots = np.quantile(np.unique(values), (0.1, 0.5, 0.9))
        return Spline(name, float(values.min()), float(values.max()), tuple(knots.tolist()))
    counts = level_counts(column)
    if len(counts) > max(2, min(MOST_LEVELS, n // 2)):
        raise InputError(
            f"Covariate {name!r} is not numeric, and has {len(counts)} levels "
            f"({some(counts.index, 3)}). Make it numeric, or merge levels."
        )
    is_ordered = column.dtype.kind in "fiub" or getattr(column.dtype, "ordered", False)
    return Categories(name, _merge_rare(counts, int(np.clip(n // 20, 3, 10)), is_ordered))


def _merge_rare(counts: pd.Series, least: int, is_ordered: bool) -> tuple[tuple[str, ...], ...]:
    """The rarest group joins a neighbour; if text, the most alike in name, as IIIC joins IIIB."""
    levels, sizes = list(counts.index), counts.tolist()
    groups = [[i] for i in range(len(levels))]

    def affinity(rare: int, other: int) -> tuple[int, bool, int]:
        pair = [levels[groups[i][0]].casefold() for i in (rare, other)]
        shared = 0 if is_ordered else len(commonprefix(pair))
        return shared, (is_ordered or shared > 0) and abs(rare - other) == 1, -sizes[other]

    while len(groups) > 1 and min(sizes) < least:
        rare = sizes.index(min(sizes))
        partner = max((affinity(rare, i), i) for i in range(len(groups)) if i != rare)[1]
        first, second = sorted((rare, partner))
        groups[first] = sorted(groups[first] + groups.pop(second))
        sizes[first] += sizes.pop(second)
    return tuple(tuple(levels[i] for i in group) for group in groups)
