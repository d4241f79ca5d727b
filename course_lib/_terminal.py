"""Whether anyone is there to see a progress line."""

import sys


def is_watched() -> bool:
    """Whether what is printed goes to a terminal or a notebook."""
    return sys.stdout is not None and (sys.stdout.isatty() or "ipykernel" in sys.modules)
