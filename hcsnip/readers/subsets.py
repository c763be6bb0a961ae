"""Analysing only the rows of the clinical table that meet some conditions."""

import operator
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from hcsnip.readers.cells import as_texts, to_number
from hcsnip.readers.layout import find_column
from hcsnip.readers.raw_table import RawTable
from hcsnip.readers.records import Records, among, coded
from hcsnip.readers.tables import table_mark, to_numbers
from hcsnip.support.errors import InputError, option, some
from hcsnip.support.types import Bools

Where: TypeAlias = Mapping[str, Any] | str | Sequence[str] | None

_CONDITION = re.compile(r"\s*(.+?)\s*(==?|!=|[<>]=?)\s*(\S.*?)\s*")
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Condition(NamedTuple):
    column: str
    relation: str
    values: list[str]
    is_strict: bool = True  # every value must occur, or it is taken for a typing error

    def __str__(self) -> str:
        return f"{self.column} {self.relation} {some(self.values, 8)}"


def parse_conditions(where: Where, *, is_strict: bool = True) -> list[Condition]:
    return [condition._replace(is_strict=is_strict) for condition in _conditions(where)]


def _conditions(where: Any) -> list[Condition]:
    """Several values that one column may equal become one condition."""
    if isinstance(where, Mapping):
        return [
            Condition(str(column), "=", as_texts(v if _is_several(v) else [v]))
            for column, v in where.items()
        ]
    conditions: list[Condition] = []
    for text in where if _is_several(where) else [] if where is None else [where]:
        found = _CONDITION.fullmatch(text) if isinstance(text, str) else None
        if not found:
            raise InputError(
                f"{option('where')} takes text such as 'type=KIRC' or 'age>=18'; got {text!r}."
            )
        column, relation, value = found[1], found[2].replace("==", "="), found[3].strip("'\"")
        same = [c for c in conditions if c[:2] == (column, relation) and relation == "="]
        if same:
            same[0].values.append(value)
        else:
            conditions.append(Condition(column, relation, [value]))
    return conditions


def _is_several(value: object) -> bool:
    return np.iterable(value) and not isinstance(value, str)


def rows_meeting(
    conditions: list[Condition], table: RawTable, records: Records, outcome: Collection[int]
) -> Bools:
    """Which of the records' rows stay. A blank follows the other rows of its record."""
    kept = np.ones(len(records.rows), bool)
    for condition in conditions:
        at = find_column(table.cells.columns, condition.column, table.name)
        if at in outcome:
            raise InputError(
                f"{option('where')} cannot use {condition.column!r}: choosing patients by their "
                "outcome would bias every survival estimate."
            )
        meets, is_filled = _evaluate(condition, table, records, at)
        if (meets & records.is_primary).any():  # then a second cancer's stage decides nothing
            is_filled &= records.is_primary
        kept &= np.where(is_filled, meets, records.spread(records.any(meets & is_filled)))
    if not kept.any():
        raise InputError(f"No sample has {' and '.join(map(str, conditions))} in {table.name}.")
    return kept


def _evaluate(
    condition: Condition, table: RawTable, records: Records, at: int
) -> tuple[Bools, Bools]:
    """The rows that meet the condition, and those that are filled."""
    if condition.relation in _ORDERINGS:
        limit = to_number(condition.values[0], ".")
        if limit is None:
            raise InputError(f"{option('where')} needs a number to compare with in {condition}.")
        numbers = to_numbers(table, records.cells.iloc[:, at], table_mark(table))
        return _ORDERINGS[condition.relation](numbers, limit), np.isfinite(numbers)
    codes, texts = coded(table.cells.iloc[:, at])
    keys, codes = [_key(text) for text in texts], codes[records.rows]
    unknown = [value for value in condition.values if _key(value) not in keys]
    if unknown and (
        condition.is_strict or (unknown == condition.values and condition.relation == "=")
    ):
        raise InputError(
            f"Column {condition.column!r} of {table.name} has no value {some(unknown)}; it holds "
            f"{some(sorted(texts), 12) or 'nothing'}."
        )
    wanted = set(map(_key, condition.values))
    chosen = [(key in wanted) == (condition.relation == "=") for key in keys]
    return among(codes, chosen), np.isfinite(codes)


def _key(text: str) -> float | str:
    """Case does not matter, and 1.0 is 1. Punctuation does: ER+ is not ER-."""
    number = to_number(text, ".")
    return text.casefold() if number is None or np.isnan(number) else number
