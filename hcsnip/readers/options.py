"""The options of the readers, with their documentation, for every call and the command line."""

import inspect
from collections.abc import Callable
from functools import wraps
from textwrap import indent
from typing import ParamSpec, TypedDict, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class FileOptions(TypedDict, total=False):
    sheet: str | None
    r_object: str | None
    encoding: str | None
    decimal: str | None


class TableOptions(FileOptions, total=False):
    id: str | None


class MatrixOptions(FileOptions, total=False):
    orientation: str | None


class JoinOptions(TableOptions, MatrixOptions, total=False):
    profiles_sheet: str | None
    profiles_object: str | None


_DOCS = {
    "id": """str, optional
    The table's column of identifiers. When profiles are joined to the table, the default is
    the column that matches most sample names.""",
    "orientation": """{"samples-in-rows", "samples-in-columns"}, optional
    Which way the matrix lies. Needed only where its names do not show it.""",
    "sheet": """str, optional
    The Excel sheet to read, where several could be meant. In a join this is the table's
    sheet, unless only the profiles come from a workbook.""",
    "r_object": """str, optional
    The object to read from an R file, where several could be meant. In a join this is the
    table's object, unless only the profiles come from R.""",
    "profiles_sheet": """str, optional
    The Excel sheet that holds the profiles.""",
    "profiles_object": """str, optional
    The R object that holds the profiles.""",
    "encoding": """str, optional
    The encoding of text that is not UTF-8, UTF-16 or Windows-1252.""",
    "decimal": """{"point", "comma"}, optional
    The decimal mark. It settles numbers such as 1,234 where nothing else in the file does.""",
}


def option_names(kind: type) -> list[str]:
    return [name for name in _DOCS if name in kind.__annotations__]


def takes(kind: type) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Spell out a reader's `**options` in its signature and its docstring, and refuse others."""
    names = option_names(kind)

    def decorate(reader: Callable[P, T]) -> Callable[P, T]:
        written = inspect.signature(reader)
        *own, rest = written.parameters.values()
        types = kind.__annotations__
        own += [
            inspect.Parameter(name, rest.KEYWORD_ONLY, default=None, annotation=types[name])
            for name in names
        ]
        signature = written.replace(parameters=own)

        @wraps(reader)
        def checked(*args: P.args, **kwargs: P.kwargs) -> T:
            if unknown := [name for name in kwargs if name not in signature.parameters]:
                raise TypeError(
                    f"{reader.__name__}() got an unexpected keyword argument {unknown[0]!r}"
                )
            return reader(*args, **kwargs)

        entries = "\n".join(f"{name} : {_DOCS[name]}" for name in names)
        text = inspect.cleandoc(reader.__doc__ or "").replace("**options", entries)
        checked.__doc__ = indent(text, "    ").lstrip()
        checked.__signature__ = signature  # type: ignore[attr-defined]
        return checked

    return decorate
