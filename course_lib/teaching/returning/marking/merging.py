"""Combining what markers made of one answer, in whatever order their files arrive."""

import json
import re
from dataclasses import replace

from course_lib.teaching import files
from course_lib.teaching.gradebook.markers import FORMGRADER, Assessment, Marking
from course_lib.teaching.returning.marking.answers import DISPUTED, Answer

_UNNAMED = re.compile(r"Marker \d+")


def merged(marking: Marking, new: Assessment) -> Marking:
    """`new` replaces the assessments that its marker had seen, and stands beside any others."""
    for known in marking.assessments:
        # A file that was edited by hand has other contents under the same version.
        if known.history[-1] == new.history[-1] and _said(known) != _said(new):
            new = replace(new, history=[files.digest(json.dumps(_said(new)).encode())[:12]])
    if new.history[-1] in marking.seen:
        return _with_name(marking, new)
    replaced = _in_view(marking, new.history)
    others = [known for known in marking.assessments if known.history[-1] not in replaced]
    seen = list(dict.fromkeys([*marking.seen, *replaced]))
    return replace(marking, assessments=[*others, new], seen=seen)


def withdrawn(marking: Marking, cleared: Assessment) -> Marking:
    """A marker has cleared their mark. No version that they had seen counts, whenever it comes."""
    *earlier, _ = _in_view(marking, cleared.history)
    if DISPUTED in earlier:  # what came before, they only left unsettled
        earlier = earlier[earlier.index(DISPUTED) + 1 :]
    standing = [known for known in marking.assessments if known.history[-1] not in earlier]
    seen = list(dict.fromkeys([*marking.seen, *earlier]))
    return replace(marking, assessments=standing, seen=seen)


def clears(marking: Marking, given: Assessment) -> bool:
    """Whether it gives no mark in the place of one that stands."""
    return given.score is None and withdrawn(marking, given).assessments != marking.assessments


def _in_view(marking: Marking, history: list[str]) -> list[str]:
    """The versions in a history that its marker can replace.

    Their page may have shown a mark from formgrader that has since been changed back there. The
    versions before that one then stand anew, and the marker has not seen it happen.
    """
    known = {*marking.seen, *(each.history[-1] for each in marking.assessments)}
    for place in reversed(range(len(history) - 1)):
        if history[place].startswith(FORMGRADER) and history[place] not in known:
            return history[place + 1 :]
    return history


def _with_name(marking: Marking, new: Assessment) -> Marking:
    """A marker may give their name only after they have sent some marks."""
    for i, known in enumerate(marking.assessments):
        is_theirs = known.history[-1] == new.history[-1]
        if is_theirs and _UNNAMED.fullmatch(known.marker) and not _UNNAMED.fullmatch(new.marker):
            before, after = marking.assessments[:i], marking.assessments[i + 1 :]
            return replace(
                marking, assessments=[*before, replace(known, marker=new.marker), *after]
            )
    return marking


def enter(answer: Answer, marking: Marking) -> Marking:
    """Store the agreed mark as formgrader would. Returns the marking to keep with it."""
    if not marking.assessments:
        if marking.score is not None:
            answer.grade.manual_score = None
            answer.grade.needs_manual_grade = answer.grade.auto_score is None
        return replace(marking, score=None)
    score = marking.assessments[0].score
    imported = _joined([assessment.comment for assessment in marking.assessments])
    answer.comment.manual_comment = _comment(answer, marking, imported) or None
    answer.grade.manual_score, answer.grade.needs_manual_grade = score, False
    return replace(marking, score=score, comment=imported)


def _comment(answer: Answer, marking: Marking, imported: str) -> str:
    """What was written in formgrader stays, unless the marker had it before them."""
    present = answer.comment_text
    if any(answer.comment_version in assessment.history for assessment in marking.assessments):
        return present if imported == answer.names.hide_in_comment(present).strip() else imported
    if imported == marking.comment and present:
        return present
    earlier = marking.comment.split("\n\n")
    return _joined([*(part for part in present.split("\n\n") if part not in earlier), imported])


def _joined(comments: list[str]) -> str:
    """Each paragraph once, where it first comes."""
    kept: list[str] = []
    for comment in comments:
        kept += [part for part in comment.split("\n\n") if part and part not in kept]
    return "\n\n".join(kept)


def _said(assessment: Assessment) -> tuple[float | None, str]:
    return assessment.score, assessment.comment
