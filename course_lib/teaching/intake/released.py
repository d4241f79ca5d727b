"""What students were given, of one set and of the others, in every edition that is on record."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from nbformat import NotebookNode
from nbgrader.api import Gradebook

from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.records import Kind

_DEFINITION = re.compile(r"(?m)^(?:def|class) \w+")


class Released:
    """As seen from the set `name`. Grade ids may recur in any set, so only texts are compared."""

    def __init__(self, course: Course, gradebook: Gradebook, name: str) -> None:
        self._course, self._gradebook, self._name = course, gradebook, name

    def has(self, text: str) -> bool:
        """Whether some edition of this set had such a cell."""
        return any(_spaced(text) in edition for edition in self._ours)

    def is_of_another_set(self, cells: list[NotebookNode]) -> bool:
        """Whether they are plainly of a set that the course still has, rather than of this one."""
        traits = _traits(cell.source for cell in cells)
        return bool(self._ours) and any(
            all(_is_plainly_of(traits, other, ours) for ours in self._ours)
            for other in self._others
        )

    @cached_property
    def files(self) -> set[str]:
        """The digests of the files that came with any edition of any set."""
        names = {name for name, _ in records.keys(self._gradebook, Kind.EDITIONS)}
        editions = (each for name in names for each in self._editions(name))
        return {digest for each in editions for digest in each["files"].values()}

    @cached_property
    def _ours(self) -> list[set[str]]:
        return [_traits(edition["texts"]) for edition in self._editions(self._name)]

    @cached_property
    def _others(self) -> list[set[str]]:
        names = (name for name in self._course.sets() if name != self._name)
        return [_traits(edition["texts"]) for name in names for edition in self._editions(name)]

    def _editions(self, name: str) -> Iterator[dict[str, Any]]:
        for editions in (records.read(self._gradebook, Kind.EDITIONS, name) or {}).values():
            yield from editions


def _is_plainly_of(traits: set[str], other: set[str], ours: set[str]) -> bool:
    """Whether they have most of what tells the `other` from `ours`, and not the reverse.

    A title or a mended sentence is too little: it takes other functions in place of ours, or over
    a third of what they have of the `other`.
    """
    only_other, only_ours = other - ours, ours - other
    telling = traits & only_other
    if 2 * len(telling) <= len(only_other) or 2 * len(traits & only_ours) > len(only_ours):
        return False
    asked = set(filter(_DEFINITION.fullmatch, only_ours))
    is_in_place_of_ours = asked and not asked & traits and any(map(_DEFINITION.fullmatch, telling))
    return bool(is_in_place_of_ours) or 3 * len(telling) > len(traits & other)


def _traits(texts: Iterable[str]) -> set[str]:
    traits = set()
    for text in texts:
        traits.update([_spaced(text), *_DEFINITION.findall(text)])
    return traits - {""}


def _spaced(text: str) -> str:
    return " ".join(text.split())
