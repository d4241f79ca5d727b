"""Ticks that would earn another mark, now that the rubric gives its items other marks."""

from collections.abc import Mapping
from dataclasses import replace

from course_lib.teaching.gradebook.markers import Assessment, Marking
from course_lib.teaching.sets.rubrics import Rubric

#: The text and the marks of each item, by the digest of each rubric that a page has had.
RubricsSent = Mapping[str, list[tuple[str, float]]]
_REWEIGHED = "reweighed"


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
