"""The error that bad input raises, and the wording that its messages share."""

from collections.abc import Iterable


class InputError(ValueError):
    """Input that cannot be analysed. The message names the cause and, if any, the remedy."""


def some(values: Iterable[object], most: int = 5) -> str:
    """List the first few of the user's own values for a message."""
    listed = list(values)
    shown = ", ".join(repr(str(v)) if isinstance(v, str) else str(v) for v in listed[:most])
    return shown if len(listed) <= most else f"{shown} and {len(listed) - most:,} more"
