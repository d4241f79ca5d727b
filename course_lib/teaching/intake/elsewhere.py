"""Whether a file may be work on a set, though it was not handed in as that.

One test serves for uploads to another assignment, the exchange, and what is filed by hand.
"""

from collections.abc import Collection
from functools import lru_cache
from pathlib import PurePosixPath

from course_lib.teaching.intake.arrivals import Arrival
from course_lib.teaching.names import names_set


def may_be_work(file: Arrival, name: str, folder: str, sets: Collection[str]) -> bool:
    """The `file` has been read as of the set `name`, and lay in this `folder`.

    A notebook is known by its cells, and anything else by its path.
    """
    if file.answers is not None:
        return bool(file.answers)
    if not file.fault:
        return True
    is_named = name in sets_named(f"{folder}/{file.upload.file}", sets)
    return is_named and file.may_be_other_work and not file.is_of_another_set


def sets_named(path: str, sets: Collection[str]) -> frozenset[str]:
    """Those that the path is about. "ps2/ps1.pdf" is ps1's, but "ps2/ps2_using_ps1.pdf" is not."""
    found: frozenset[str] = frozenset()
    *folders, file = PurePosixPath(path).parts
    for part in [*folders, PurePosixPath(file).stem]:
        if (named := _in_part(part, frozenset(sets))) and not named & found:
            found = named
    return found


@lru_cache(maxsize=1024)
def _in_part(part: str, sets: frozenset[str]) -> frozenset[str]:
    """If there is a set "quiz2", then "quiz 2" does not name the set "quiz"."""
    named = {name for name in sets if names_set(part, name)}
    return frozenset(a for a in named if not any(names_set(b, a) for b in named - {a}))
