"""Messages for the person at the terminal. Standard output is kept for results."""

import sys

from hcsnip.support.errors import for_command_line


def say(message: str) -> None:
    print(for_command_line(message), file=sys.stderr, flush=True)
