"""Whether anyone is there to see a progress line."""

import os
import sys

#: An environment variable, set where a notebook is run for its output alone.
UNWATCHED = "COURSE_UNWATCHED"


def is_watched() -> bool:
    """Whether what is printed goes to a terminal or a notebook."""
    if sys.stdout is None or UNWATCHED in os.environ:
        return False
    return sys.stdout.isatty() or "ipykernel" in sys.modules
