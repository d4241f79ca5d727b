"""Ticks that would earn another mark, now that the rubric gives its items other marks."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

from nbgrader.api import Gradebook

from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.markers import Assessment, Marking, current_markings
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.sets.problem_set import ProblemSet
from course_lib.teaching.sets.rubrics import Rubric, rubrics

#: The text and the marks of each item, by the digest of each rubric that a page has had.
RubricsSent = Mapping[str, list[tuple[str, float]]]
_REWEIGHED = "reweighed"


class Reweighed:
    """Those of one set. Reading them changes nothing."""

    def __init__(self, gradebook: Gradebook, problem_set: ProblemSet | None) -> None:
        self._gradebook, self._set = gradebook, problem_set

    def cells(self, student: str) -> set[str]:
        """The `cell_key` of each of a student's answers that has such ticks."""
        if not self._set or not self._sent:
            return set()
        markings = current_markings(self._gradebook, self._set.name, student)
        return {
            key
            for key in markings.keys() & self._rubrics.keys()
            if with_reweighed(markings[key], self._rubrics[key], self._sent).is_disputed
        }

    @cached_property
    def _sent(self) -> RubricsSent:
        pages = self._set and records.read(self._gradebook, Kind.MARKING_PAGES, self._set.name)
        return pages["rubrics"] if pages else {}

    @cached_property
    def _rubrics(self) -> dict[str, Rubric]:
        return rubrics(self._set) if self._set else {}


def with_reweighed(marking: Marking, rubric: Rubric, sent: RubricsSent) -> Marking:
    """Each such mark gets a rival, so that it is held until someone chooses between them."""
    given = [each for each in marking.assessments if not each.history[-1].startswith(_REWEIGHED)]
    rivals = filter(None, (_rival(each, rubric, sent) for each in given))
    return replace(marking, assessments=[*given, *rivals])


def _rival(given: Assessment, rubric: Rubric, sent: RubricsSent) -> Assessment | None:
    then = sent.get(given.rubric, [])
    if given.score is None or not given.ticked or not then or not rubric.items:
        return None
    now = {item.text: item.marks for item in rubric.items}
    if len(then) == len(rubric.items):  # an item that was reworded is known by its place
        now = {text: item.marks for (text, _), item in zip(then, rubric.items)} | now
    met = [item for place, item in enumerate(then) if place in given.ticked]
    is_all_met = len(met) == len(then) == len(rubric.items)
    change = 0 if is_all_met else sum(now.get(text, marks) - marks for text, marks in met)
    score = min(max(round(given.score + change, 6), 0), rubric.points)
    if given.rubric == rubric.digest or score == round(given.score, 6):
        return None
    marker = f"the changed rubric, on {given.marker}'s ticks,"
    version = f"{_REWEIGHED} {given.history[-1]}"
    return Assessment(marker, score, "", None, "", [version], given.question)
