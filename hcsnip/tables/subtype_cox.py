"""The subtypes and the covariates as the terms of one Cox model."""

from collections.abc import Hashable
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hcsnip.kernels.two_groups import RATIO_COLUMNS
from hcsnip.method.covariate_coding import Categories, CovariateCoding, Spline
from hcsnip.support.checks import check_groups, check_number
from hcsnip.support.errors import InputError, some
from hcsnip.support.types import Floats, Ints
from hcsnip.tables.cox_fit import CoxFit
from hcsnip.tables.inputs import Outcome, check_labels, holm

SUBTYPE, ALL_TERMS = "subtype", "all terms"
_EVENTS_IN_A_REFERENCE = 5


class _Term(NamedTuple):
    """`columns` has a row for each patient, and `points` one for each of the `levels` shown."""

    name: str
    columns: Floats
    levels: list[Hashable]
    points: Floats
    reference: int
    sizes: Ints | None = None
    events: Ints | None = None


class SubtypeCox:
    """The model behind the three public tables, which a report fits once for all of them."""

    def __init__(
        self,
        labels: ArrayLike,
        y: Outcome,
        covariates: pd.DataFrame | None = None,
        strata: ArrayLike | None = None,
        reference: Hashable | None = None,
        design_effect: float | None = None,
    ) -> None:
        own = getattr(labels, "design_effect", 1) if design_effect is None else design_effect
        self.design_effect = check_number(own, "design_effect", 1, 100)
        groups = check_labels(labels, y, covariates, strata)
        n, levels = len(groups.codes), groups.levels.tolist()
        self.outcome = groups.outcome(y)
        self.strata: Ints = np.zeros(n, np.int64)
        if strata is not None:
            self.strata = check_groups(strata, "strata", n, groups.samples)[0]
        subtypes = self._categories(SUBTYPE, groups.codes, levels)
        if reference is not None:
            if reference not in levels:
                raise InputError(
                    f"The reference must be one of {some(levels, 12)}; got {reference!r}."
                )
            subtypes = subtypes._replace(reference=levels.index(reference))
        self.terms, self.coding = [subtypes], None
        if covariates is not None:
            table = pd.DataFrame(groups.matched(covariates, "covariates")).rename(columns=str)
            self.coding = CovariateCoding.learn(table)
            self.terms += [self._covariate(term, table[term.name]) for term in self.coding.terms]
        self.fit = self._refit([term.columns for term in self.terms])

    def _categories(self, name: str, codes: Ints, levels: list[Hashable]) -> _Term:
        points = np.eye(len(levels))
        sizes, events = (
            np.bincount(c, minlength=len(levels)) for c in (codes, codes[self.outcome.event])
        )
        # Against a level with hardly an event, no ratio could be estimated.
        reference = int(np.minimum(events, _EVENTS_IN_A_REFERENCE).argmax())
        return _Term(name, points[codes], levels, points, reference, sizes, events)

    def _covariate(self, term: Categories | Spline, column: pd.Series) -> _Term:
        if isinstance(term, Categories):
            name = f"{term.name} (covariate)" if term.name == SUBTYPE else term.name
            return self._categories(name, term.codes(column), list(term.group_names))
        values, shares = column.to_numpy(float), (0.25, 0.5, 0.75)
        shown = np.unique(np.quantile(values, shares, method="nearest"))
        names = ["lower quartile", "median", "upper quartile"]
        levels: list[Hashable] = [
            f"{float(f'{v:.4g}'):g} ({n})" for v, n in zip(shown, names, strict=False)
        ]
        if len(shown) < 3:  # most patients share one value, such as 0
            usual = np.quantile(values, 0.5, method="nearest")
            others = np.quantile(values[values != usual], (0.25, 0.75), method="nearest")
            shown = np.unique([usual, *others])
            levels = [f"{float(f'{value:.4g}'):g}" for value in shown]
        reference = int(np.abs(shown - np.median(values)).argmin())
        return _Term(
            term.name, term.columns(column), levels, term.columns(pd.Series(shown)), reference
        )

    def _refit(self, blocks: list[Floats]) -> CoxFit:
        return CoxFit.of(
            np.hstack([np.ones((len(self.strata), 1)), *blocks]), self.outcome, self.strata
        )

    def _in_design(self, position: int, rows: Floats) -> Floats:
        widths = [term.columns.shape[1] for term in self.terms]
        return np.pad(rows, ((0, 0), (1 + sum(widths[:position]), sum(widths[position + 1 :]))))

    def _ratio(self, position: int, level: int, other: int) -> list[float]:
        term = self.terms[position]
        if term.events is not None and (term.events[level] == 0) != (term.events[other] == 0):
            return [np.inf if term.events[level] else 0.0, *[np.nan] * 3]
        contrast = self._in_design(position, term.points[[level]] - term.points[[other]])[0]
        return self.fit.ratio(contrast, 1 if position else self.design_effect)

    def _term_pvalue(self, position: int) -> float:
        others = [term.columns for i, term in enumerate(self.terms) if i != position]
        design_effect = 1 if position else self.design_effect
        return self.fit.likelihood_ratio_pvalue(self._refit(others), design_effect)

    def table(self) -> pd.DataFrame:
        rows, drifts = [], self.proportional_hazards["pvalue"]
        for i, term in enumerate(self.terms):
            tests = self._term_pvalue(i), drifts[i]
            for j, level in enumerate(term.levels):
                counts = [None if c is None else c[j] for c in (term.sizes, term.events)]
                is_reference = j == term.reference
                ratio = [1.0, *[np.nan] * 3] if is_reference else self._ratio(i, j, term.reference)
                rows.append([term.name, level, is_reference, *counts, *ratio, *tests])
        columns = ["term", "level", "is_reference", "size", "events", *RATIO_COLUMNS, "pvalue"]
        table = pd.DataFrame(rows, columns=[*columns, "term_pvalue", "proportional_hazards_pvalue"])
        return table.astype({"size": "Int64", "events": "Int64"})

    def pairwise(self) -> pd.DataFrame:
        subtypes, rows = self.terms[0], []
        for first, second in combinations(range(len(subtypes.levels)), 2):
            *ratio, pvalue = self._ratio(0, second, first)
            if ratio[0] in (0, np.inf):  # Wald's test fails here, so the two are merged instead.
                merged = subtypes.columns.copy()
                merged[:, first] += merged[:, second]
                blocks = [np.delete(merged, second, 1), *(term.columns for term in self.terms[1:])]
                pvalue = self.fit.likelihood_ratio_pvalue(self._refit(blocks), self.design_effect)
            rows.append([subtypes.levels[second], subtypes.levels[first], *ratio, pvalue])
        table = pd.DataFrame(rows, columns=["cluster", "versus", *RATIO_COLUMNS, "pvalue"])
        return table.assign(pvalue_holm=holm(table["pvalue"]))

    @cached_property
    def proportional_hazards(self) -> pd.DataFrame:
        contrasts = []
        for i, term in enumerate(self.terms):
            rows = term.points
            if term.sizes is None:  # A spline's own columns are too alike to be judged singly.
                rows = np.unique(term.columns, axis=0)
                rows = rows[np.linspace(0, len(rows) - 1, 12).astype(int)]
            contrasts.append(self._in_design(i, rows - rows[term.reference]))
        tests = self.fit.drift_tests([*contrasts, np.vstack(contrasts)])
        table = pd.DataFrame(tests, columns=["chi2", "df", "pvalue"])
        table.insert(0, "term", [*(term.name for term in self.terms), ALL_TERMS])
        return table
