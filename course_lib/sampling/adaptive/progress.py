"""One line that says how far the chains have got."""

import time

from course_lib._terminal import is_watched

_QUIET_SECONDS = 2
_SECONDS_BETWEEN_LINES = 0.5


class Progress:
    """Prints always, never, or (if `wanted` is None) when someone is watching a slow run."""

    def __init__(self, wanted: bool | None) -> None:
        self._is_wanted = is_watched() if wanted is None else wanted
        self._next_time = time.monotonic() + (0 if wanted else _QUIET_SECONDS)
        self._width = 0

    def show(self, text: str) -> None:
        """Write over the last line, unless it was written a moment ago."""
        if self._is_wanted and time.monotonic() >= self._next_time:
            self._width = max(self._width, len(text))
            print(f"\r{text:<{self._width}}", end="", flush=True)
            self._next_time = time.monotonic() + _SECONDS_BETWEEN_LINES

    def clear(self) -> None:
        if self._width:
            print(f"\r{'':<{self._width}}\r", end="", flush=True)
