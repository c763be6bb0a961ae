"""Clinical tables: finding a column by name, and giving each column its type."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any, Unpack

import numpy as np
import pandas as pd

from hcsnip.readers import cells
from hcsnip.readers.layout import find_column
from hcsnip.readers.options import TableOptions, takes
from hcsnip.readers.sources import RawTable, Readable, Source
from hcsnip.support.errors import InputError
from hcsnip.support.types import Floats


@takes(TableOptions)
def read_table(source: Readable, **options: Unpack[TableOptions]) -> pd.DataFrame:
    """Read a clinical table, and give each column its type.

    Parameters
    ----------
    source : path, DataFrame or AnnData
        The table, or profiles that carry one, such as a GEO series matrix or an ExpressionSet.
    **options

    Returns
    -------
    DataFrame
        One row for each row of the table. Markers of missing values become NaN, and columns of
        numbers become numbers. Dates and durations that the format stores as such keep those
        types. The column `id`, if given, becomes the index, as text.

    Examples
    --------
    >>> import pandas as pd
    >>> from hcsnip.readers import read_table
    >>> raw = pd.DataFrame({"patient": ["007", "008"], "age": ["61", "[Not Available]"]})
    >>> read_table(raw, id="patient")["age"].to_dict()
    {'007': 61.0, '008': nan}
    """
    opened, id = Source(source, "the table", options), options.get("id")
    chosen = opened.choice(options.get("sheet"), options.get("r_object"))
    raw = opened.table(chosen, [] if id is None else [id])
    if raw.flaws:
        raise InputError(raw.flaws[0])
    table = typed(raw, raw.cells)
    if id is None:
        return table
    at = find_column(raw.cells.columns, id, raw.name)
    table.index = pd.Index(cells.as_texts(raw.cells.iloc[:, at]), name=table.columns[at])
    return table.iloc[:, np.arange(table.shape[1]) != at]


def pick_column(table: pd.DataFrame, name: str, where: str = "The table") -> pd.Series:
    """Find a column by its name, whatever the case and punctuation.

    Parameters
    ----------
    table : DataFrame
        The table to look in.
    name : str
        The column's name. If there is none like it, the error lists the nearest.
    where : str
        What that error calls the table.

    Returns
    -------
    Series
        The column.

    Examples
    --------
    >>> pick_column(pd.DataFrame({"OS_MONTHS": [12.5]}), "os.months").tolist()
    [12.5]
    """
    return table.iloc[:, find_column(table.columns, name, where)]


def as_names(names: Any) -> list[str]:
    if isinstance(names, str) or not np.iterable(names):
        return [] if names is None else [str(names)]
    return [str(name) for name in names]


def table_mark(raw: RawTable) -> str | None:
    """The decimal mark that the table's columns of numbers prove, if any."""
    texts = [
        {c.strip() for c in column.tolist() if isinstance(c, str)}
        for _, column in raw.cells.items()
    ]
    numeric = [column for column in texts if not cells.is_wordy(column)]
    return cells.decimal_mark(cell for column in numeric for cell in column)


def to_numbers(raw: RawTable, column: pd.Series, mark: str | None) -> Floats:
    """The column as floats (durations in days), given `table_mark`. Errors cite its index."""
    if column.dtype.kind in "fiub":
        return column.to_numpy(float, na_value=np.nan)
    if column.dtype.kind == "m":
        return (column / pd.Timedelta(days=1)).to_numpy(float)
    where = f"Column {column.name!r} of {raw.name}"
    mark = cells.decimal_mark(column) or mark
    mark = mark or cells.unproven_mark(column, where, raw.stated_mark, raw.semicolons)
    number_in = cache(cells.to_number)  # ages and grades repeat
    values = [
        number_in(c, mark) if isinstance(c, str) else cells.to_number(c, mark) for c in column
    ]
    if flawed := [i for i, value in enumerate(values) if value is None or np.isinf(value)]:
        at = flawed[0]
        raise cells.not_a_number(column.iloc[at], f"{where}, for {column.index[at]!r},")
    return np.array(values, float)


def typed(raw: RawTable, rows: pd.DataFrame, needed: Sequence[int] = ()) -> pd.DataFrame:
    """Rows of `raw` with a type for each column. A flaw in a `needed` column is an error."""
    mark = table_mark(raw)
    columns = [_typed(raw, rows.iloc[:, i], mark, i in needed) for i in range(rows.shape[1])]
    return pd.DataFrame(dict(enumerate(columns)), index=rows.index).set_axis(rows.columns, axis=1)


def _typed(raw: RawTable, column: pd.Series, mark: str | None, needed: bool) -> Any:
    if needed and column.dtype.kind == "m":
        return to_numbers(raw, column, mark)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return column.to_numpy(copy=True)
    texts = cells.as_texts(column)
    distinct = set(texts)
    numbers = set(filter(cells.is_number_like, distinct))
    words = {text for text in distinct - numbers if not cells.is_missing_number(text)}
    is_code = any(re.fullmatch(r"0\d+|\d{16,}", text) for text in numbers)
    # A stray word among many numbers must not turn a measurement into dozens of categories.
    is_measurement = needed and len(numbers) > max(4, 2 * len(words))
    if is_measurement or (numbers and not words and not is_code):
        try:
            values = to_numbers(raw, column, mark)
        except InputError:
            if is_measurement or (needed and all(cells.decimal_mark([t]) is None for t in numbers)):
                raise
        else:
            whole = (np.abs(values) < 2**53).all() and (values == np.round(values)).all()
            return values.astype(np.int64) if whole else values
    missing = set(filter(cells.is_missing, distinct))
    if missing == distinct:
        return np.full(len(texts), np.nan)
    return np.array([np.nan if text in missing else text for text in texts], object)
