"""The question that a mark by hand rests on: all that students see in its problem."""

import re
from collections.abc import Mapping, Sequence

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.grading.questions import (
    Asked,
    digest,
    is_heading,
    maybe_its_question,
    own_question,
    pictures_shown,
    questions,
    visible_words,
    what_is_asked,
)
from course_lib.teaching.grading.run_with import plain_tests
from course_lib.teaching.grading.spans import problem_span
from course_lib.teaching.sets.restating import lasting

_DIGITS = 12  # there is a digest for each cell, in every student's record
_BELOW = "_"  # begins the digest of a cell below the answer
QUESTION, TEXT_BELOW = "the question", "text below the answer"


def questions_for_markers(
    form: NotebookNode, shared: Mapping[str, str] | None = None
) -> dict[str, str]:
    """For `is_same_question`, by grade id. `shared` has the digests of the set's files, by path.

    Each is a digest of what leads up to the answer, and one of each other cell of its problem.
    """
    cells, texts, found = form.cells, lasting(form.cells), questions(form)
    files = shared or {}

    def pictures(place: int) -> list[str]:
        return [files[path] for path in sorted(pictures_shown(texts[place].source) & files.keys())]

    def seen(place: int) -> list[str]:
        return [*visible_words(texts[place]), *pictures(place)]

    for asked in what_is_asked(cells):
        name = cells[asked.place].metadata.nbgrader.grade_id
        above, own = maybe_its_question(cells, asked), own_question(cells, asked)
        words, rest = [word for place in above for word in visible_words(texts[place])], []
        if not notebooks.is_test(cells[asked.place]):
            places = problem_places(cells, asked)
            leading = sorted({*above, *own, *(p for p in asked.text if p in places), asked.place})
            for place in leading:  # `questions` has the words of its prose, less their numbers
                words += pictures(place) if place in own else seen(place)
            rest = [
                _BELOW * (place > asked.place) + digest(seen(place))[:_DIGITS]
                for place in places
                if place not in leading
            ]
        found[name] = "+".join([digest([found[name], *words]), *sorted(rest)])
    return found


def is_same_question(one: str, other: str) -> bool:
    """Whether cells of its problem were at most added, or at most removed.

    A note between two problems lies within the first, and so cannot be told from a part of it.
    """
    ones, others = set(one.split("+")), set(other.split("+"))
    return ones <= others or others <= ones


def rewording(one: str, other: str) -> str:
    """What differs: `QUESTION`, only `TEXT_BELOW`, or nothing."""
    if is_same_question(one, other):
        return ""
    above = (re.sub(rf"\+{_BELOW}\w+", "", each) for each in (one, other))
    return TEXT_BELOW if is_same_question(*above) else QUESTION


def problem_places(cells: Sequence[NotebookNode], asked: Asked) -> list[int]:
    """Those of the problem of a cell that is marked by hand, less tests that use `Problem`."""
    span = problem_span(cells, asked.place)
    start, stop = max(span.start, min(own_question(cells, asked), default=0)), span.stop
    if not any(map(notebooks.is_marked, cells[stop:])):  # the rest leads up to no other problem
        stop = next((p for p in range(stop, len(cells)) if is_heading(cells[p])), len(cells))
    plain = plain_tests(cells)
    return [p for p in range(start, stop) if p in plain or not notebooks.is_test(cells[p])]
