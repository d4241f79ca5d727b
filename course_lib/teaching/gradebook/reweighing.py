"""Ticks that would earn another mark, now that the rubric gives its items other marks."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from nbgrader.api import Gradebook

from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.basis import read_grading
from course_lib.teaching.gradebook.markers import Assessment, Marking, read_markings
from course_lib.teaching.gradebook.marks import grades_of
from course_lib.teaching.gradebook.outlines import Outline
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.sets.rubrics import Weights

#: Those of each rubric that a page has had, by its digest.
RubricsSent = Mapping[str, Weights]
_REWEIGHED = "reweighed"


class Reweighed:
    """Those of one set. Reading them changes nothing."""

    def __init__(self, gradebook: Gradebook, name: str, outline: Outline | None) -> None:
        self._gradebook, self._name = gradebook, name
        self._weights = outline.weights if outline else {}

    def cells(self, student: str) -> set[str]:
        """The `cell_key` of each of a student's answers that has such ticks."""
        if not self._sent:
            return set()
        whose = self._gradebook, self._name, student
        if not (stored := read_markings(*whose)) or not (grading := read_grading(*whose)):
            return set()
        grades = grades_of(self._gradebook.find_submission(self._name, student))
        markings = {
            key: stored[key].as_it_stands(grades[key], grading)
            for key in stored.keys() & grades.keys() & grading.cells.keys()
        }
        return {
            key
            for key in markings.keys() & self._weights.keys()
            if with_reweighed(markings[key], self._weights[key], self._sent).is_disputed
        }

    @cached_property
    def _sent(self) -> RubricsSent:
        pages = records.read(self._gradebook, Kind.MARKING_PAGES, self._name)
        return pages["rubrics"] if pages else {}


def with_reweighed(marking: Marking, now: Weights, sent: RubricsSent) -> Marking:
    """Each such mark gets a rival, so that it is held until someone chooses between them."""
    given = [each for each in marking.assessments if not each.history[-1].startswith(_REWEIGHED)]
    rivals = filter(None, (rival(each, now, sent) for each in given))
    return replace(marking, assessments=[*given, *rivals])


def rival(given: Assessment, now: Weights, sent: RubricsSent) -> Assessment | None:
    """What the ticks earn `now`, with the marker's adjustment, if that is another mark."""
    if given.score is None or not given.ticked or not now:
        return None
    if then := sent.get(given.rubric):
        change = _earned(given.ticked, then, now) - _earned(given.ticked, then, then)
    else:  # the gradebook is older than the page, so only the ticks' positions are known
        change = _earned(given.ticked, now, now) - given.score
    if not round(change, 6):
        return None
    score = round(min(max(given.score + change, 0), sum(marks for _, marks in now)), 6)
    if score == round(given.score, 6):
        return None
    marker = f"the changed rubric, on {given.marker}'s ticks,"
    version = f"{_REWEIGHED} {given.history[-1]}"
    return Assessment(marker, score, "", None, "", [version], given.question)


def with_unseen_ticks(
    new: Assessment, earlier: Iterable[Assessment], sent: RubricsSent
) -> Assessment:
    """A page shows no ticks of another rubric. A mark that is kept there still rests on them."""
    if new.ticked is None:
        for old in earlier:
            is_kept = old.ticked and old.score == new.score and old.rubric != new.rubric
            if is_kept and not rival(old, sent.get(new.rubric, []), sent):
                return replace(new, ticked=old.ticked, rubric=old.rubric)
    return new


def _earned(ticked: Sequence[int], then: Weights, now: Weights) -> float:
    """An item is known by its text. Those that are gone were reworded, split, merged or removed."""
    new, gone, earned = list(now), [], 0.0
    for place, (text, _) in enumerate(then):
        if same := next((item for item in new if item[0] == text), None):
            new.remove(same)
            earned += same[1] if place in ticked else 0
        else:
            gone.append(place in ticked)
    if len(gone) == len(new):
        return earned + sum(marks for is_met, (_, marks) in zip(gone, new) if is_met)
    return earned + (sum(marks for _, marks in new) if gone and all(gone) else 0)
