"""Noticing the warnings which say that a package's versions treat the notebook's code unalike."""

import linecache
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from course_lib.teaching.grading.sandbox import surroundings

_KINDS = (DeprecationWarning, FutureWarning)


def gist(shown: str) -> str:
    """What tells one warning from another, given its kind and message as Python shows them."""
    return shown.partition("\n")[0][:60].strip()


class VersionWarnings:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace, self._show = namespace, warnings.showwarning
        self._noticed: set[str] = set()
        vars(warnings).update(showwarning=self._note_and_show)
        surroundings.when_imported("pandas.errors", self._watch_pandas)

    def take(self) -> tuple[str, ...]:
        """For each since the last call, its `gist`, and below that the notebook's line."""
        noticed, self._noticed = self._noticed, set()
        return tuple(sorted(noticed)[:20])

    def _note_and_show(self, message: Any, category: type, *rest: Any, **more: Any) -> None:
        if isinstance(message, _KINDS):
            self._note(message)
        self._show(message, category, *rest, **more)

    def _watch_pandas(self, errors: ModuleType) -> None:
        """This one says that an assignment did nothing, so it counts even if it is filtered out."""
        if kind := getattr(errors, "ChainedAssignmentError", None):
            kind.__init__ = lambda warning, *_: self._note(warning)

    def _note(self, warning: Warning) -> None:
        for frame, number in traceback.walk_stack(None):
            if frame.f_globals is self._namespace:
                line = linecache.getline(frame.f_code.co_filename, number).strip()
                self._noticed.add(f"{gist(f'{type(warning).__name__}: {warning}')}\n{line:.300}")
                return


@contextmanager
def no_others() -> Iterator[None]:
    """Ignore all other warnings, and let none be an error."""
    with warnings.catch_warnings(action="ignore"):
        # This is `filterwarnings`, less what it spends on each of many calls.
        filters: Any = warnings.filters
        filters[:0] = [("default", None, kind, "__main__", 0) for kind in _KINDS]
        yield
