"""Ticks that would earn another mark, now that the rubric gives its items other marks."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress

from nbgrader.api import Gradebook

from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.basis import read_grading
from course_lib.teaching.gradebook.markers import Assessment, Marking, read_markings
from course_lib.teaching.gradebook.marks import grades_of
from course_lib.teaching.gradebook.outlines import Outline
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.sets.rubrics import NOT_UNDERSTOOD, Weights

#: Those of each rubric that a page has had, by its digest.
RubricsSent = Mapping[str, Weights]
_REWEIGHED = "reweighed"


class Reweighed:
    """Those of one set. Reading them changes nothing."""

    def __init__(self, gradebook: Gradebook, name: str, outline: Outline | None) -> None:
        self._gradebook, self._name = gradebook, name
        self._weights = outline.weights if outline else {}
        self._unread = outline.unread_tables if outline else []

    def doubts(self, student: str) -> dict[str, str]:
        """By `cell_key`, for each of a student's answers that has such ticks, or may have."""
        if not self._sent:
            return {}
        whose = self._gradebook, self._name, student
        if not (stored := read_markings(*whose)) or not (grading := read_grading(*whose)):
            return {}
        grades = grades_of(self._gradebook.find_submission(self._name, student))
        markings = {
            key: stored[key].as_it_stands(grades[key], grading)
            for key in stored.keys() & grades.keys() & grading.cells.keys()
        }
        found = {}
        for key in markings.keys() & self._weights.keys():
            given = markings[key].assessments
            if any(rival(each, self._weights[key], self._sent) for each in given):
                found[key] = (
                    f"The ticks for {key!r} may earn another mark by the changed rubric; "
                    f"run `course mark {self._name}`."
                )
            elif key in self._unread and any(each.ticked is not None for each in given):
                found[key] = (
                    f"{key!r} was marked by a rubric that has changed, and {NOT_UNDERSTOOD}. "
                    "Mend the table, or remove it to let the marks stand."
                )
        return found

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
    """What the ticks earn `now`, with the marker's adjustment, if that is another mark.

    Nobody has assessed a new item, so the mark must hold whether it is met or not.
    """
    if given.score is None or (ticked := given.ticked) is None or not now:
        return None
    then = sent.get(given.rubric, [])
    last = sent.get(given.settled_by) or then
    for meets_new, proviso in [(False, ""), (True, " and with its new items met")]:
        change = _earned(ticked, then, now, meets_new) - _earned(ticked, then, last, meets_new)
        score = round(min(max(given.score + change, 0), sum(marks for _, marks in now)), 6)
        if round(change, 6) and score != round(given.score, 6):
            marker = f"the changed rubric, on {given.marker}'s ticks{proviso},"
            version = f"{_REWEIGHED} {given.history[-1]}"
            return Assessment(marker, score, "", None, "", [version], given.question)
    return None


def with_unseen_ticks(
    new: Assessment, earlier: Iterable[Assessment], sent: RubricsSent
) -> Assessment:
    """A page shows no ticks of another rubric. A mark that is made from theirs rests on them."""
    unseen = [each for each in earlier if each.ticked is not None and each.rubric != new.rubric]
    now = sent.get(new.rubric, [])
    kept = [old for old in unseen if new.score in (old.score, (rival(old, now, sent) or old).score)]
    adjusted = [old for old in unseen if old.history[-1] in new.history]
    if new.ticked is None and (old := next(iter(kept + adjusted), None)):
        return replace(new, ticked=old.ticked, rubric=old.rubric, settled_by=new.rubric)
    return new


def _earned(ticked: Sequence[int], then: Weights, now: Weights, meets_new: bool) -> float:
    """An item is known by its text, or else by its place. Any other is new."""
    new, earned = dict(enumerate(now)), 0.0
    gone: list[list[bool]] = [[]]  # whether each was ticked, for each gap between items that stay
    for place, (text, _) in enumerate(then):
        same = next((at for at, item in new.items() if item[0] == text), None)
        if same is None:
            gone[-1].append(place in ticked)
        else:
            earned += new.pop(same)[1] * (place in ticked)
            gone.append([])
    come: list[list[float]] = [[]]
    for at in range(len(now)):
        if at in new:
            come[-1].append(new[at][1])
        else:
            come.append([])
    for met, marks in zip(gone, come, strict=True):
        if len(met) == len(marks):  # reworded
            earned += sum(compress(marks, met))
        elif meets_new:
            earned += sum(marks)
    return earned
