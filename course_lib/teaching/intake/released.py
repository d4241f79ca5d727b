"""What students were given, of one set and of the others, in every edition that is on record."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from nbformat import NotebookNode
from nbgrader.api import Gradebook

from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.records import Kind


class Released:
    """As seen from the set `name`. Grade ids may recur in any set, so only texts are compared."""

    def __init__(self, gradebook: Gradebook, name: str) -> None:
        self._gradebook, self._name = gradebook, name

    def has(self, text: str) -> bool:
        """Whether some edition of this set had such a cell."""
        return any(_spaced(text) in edition for edition in self._ours)

    def is_of_another_set(self, cells: list[NotebookNode]) -> bool:
        """Whether they have most of what tells another set from this one, and not the reverse."""
        traits = _traits(cell.source for cell in cells)

        def has_most_of(telling: set[str]) -> bool:
            return 2 * len(traits & telling) > len(telling)

        return bool(self._ours) and any(
            all(has_most_of(other - ours) and not has_most_of(ours - other) for ours in self._ours)
            for other in self._others
        )

    @cached_property
    def files_of_others(self) -> set[str]:
        """The digests of the files that came with the other sets."""
        return {digest for each in self._other_editions for digest in each["files"].values()}

    @cached_property
    def _ours(self) -> list[set[str]]:
        return [_traits(edition["texts"]) for edition in self._editions(self._name)]

    @cached_property
    def _others(self) -> list[set[str]]:
        return [_traits(edition["texts"]) for edition in self._other_editions]

    @cached_property
    def _other_editions(self) -> list[dict[str, Any]]:
        names = (name for name, _ in records.keys(self._gradebook, Kind.EDITIONS))
        return [each for name in names if name != self._name for each in self._editions(name)]

    def _editions(self, name: str) -> Iterator[dict[str, Any]]:
        for editions in (records.read(self._gradebook, Kind.EDITIONS, name) or {}).values():
            yield from editions


def _traits(texts: Iterable[str]) -> set[str]:
    traits = set()
    for text in texts:
        traits.update([_spaced(text), *re.findall(r"(?m)^(?:def|class) \w+", text)])
    return traits - {""}


def _spaced(text: str) -> str:
    return " ".join(text.split())
