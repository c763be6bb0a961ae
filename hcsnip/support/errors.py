"""The error that bad input raises, and the wording that its messages share."""

import re
from collections.abc import Iterable


class InputError(ValueError):
    """Input that cannot be analysed. The message names the cause and, if any, the remedy."""


def option(name: str, value: str | None = None) -> str:
    """Name an option in a message, as a Python caller writes it."""
    return f"`{name}=`" if value is None else f'`{name}="{value}"`'


def for_command_line(message: str) -> str:
    """The message with each `option` in it spelled as a flag."""

    def flag(found: re.Match[str]) -> str:
        name = found[1].removeprefix("r_").replace("_", "-")
        return f"--{name} {found[2]}" if found[2] else f"--{name}"

    return re.sub(r'`([a-z_]+)=(?:"([^"`]+)")?`', flag, message)


def some(values: Iterable[object], most: int = 5) -> str:
    """List the first few of the user's own values for a message."""
    listed = list(values)
    shown = ", ".join(repr(str(v)) if isinstance(v, str) else str(v) for v in listed[:most])
    return shown if len(listed) <= most else f"{shown} and {len(listed) - most:,} more"
