"""The lists, counts and suggestions that commands print."""

import shlex
from collections.abc import Iterable

_LONG = 100  # characters; a remark that is longer than a line is not repeated


def listing(heading: str, items: Iterable[tuple[str, str]]) -> str:
    """A paragraph to append, with a line for each subject and remark. Empty if there is none."""
    subjects: dict[tuple[str, int], list[str]] = {}
    for place, (subject, remark) in enumerate(items):
        subjects.setdefault((remark, 0 if len(remark) > _LONG else place), []).append(subject)
    lines = "".join(f"\n  {'; '.join(each)}: {remark}" for (remark, _), each in subjects.items())
    return f"\n\n{heading}:{lines}" if lines else ""


def command(*words: str) -> str:
    """One to suggest, ready to paste."""
    return f"`course {shlex.join(words)}`"


def counted(count: int, noun: str) -> str:
    """Such as "1 page" or "2 pages"."""
    if count == 1:
        return f"1 {noun}"
    return f"{count} {noun}s"
