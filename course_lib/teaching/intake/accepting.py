"""Letting work stand. That settles the doubts that the instructor has been shown, and no others."""

from dataclasses import dataclass

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching import times
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.listed_holds import list_contradictions
from course_lib.teaching.gradebook.other_work import OtherWork
from course_lib.teaching.gradebook.outlines import keep_outline
from course_lib.teaching.gradebook.waivers import read_waivers
from course_lib.teaching.intake import attempts, handing_in
from course_lib.teaching.intake.doubts import Doubts, reasons_of
from course_lib.teaching.intake.history import Accepted, Download, History, Shown
from course_lib.teaching.intake.receipts import Receipt, write_receipt
from course_lib.teaching.intake.uploads import Doubt
from course_lib.teaching.sets.problem_set import joint_digest


@dataclass(frozen=True)
class Acceptance:
    """The reasons that no longer hold the mark, and those that nothing had listed."""

    covered: list[str]
    missing: list[str]  # the stems of the notebooks that now count 0
    remaining: list[str]


def accept(course: Course, gradebook: Gradebook, name: str, student: str) -> Acceptance:
    """Let the work in `submitted/` stand. The caller shows what remains, for the next time."""
    where = course, gradebook, name, student
    doubts = Doubts(*where)
    if not doubts.present:
        raise CourseError(
            f"{student} has no notebook of {name} in submitted/; if they have sent you one, put "
            f"it in submitted/{student}/{name}/"
        )
    shown = [each for each in History(*where).of(Shown) if each.work == doubts.work]
    topics = {each.subject for each in shown}
    covered = [doubt for doubt in doubts.open() if doubts.topic(doubt) in topics]
    if receipt := _receipt_of_source(doubts, covered, History(*where).of(Download)):
        write_receipt(*where, receipt)
        handing_in.let_stand_in(*where, receipt)
        doubts = Doubts(*where)
    subjects = {doubt.subject for doubt in doubts.open() if doubts.topic(doubt) in topics}
    subjects |= {doubts.against_work(each.subject) for each in shown if each.is_of_exported_row}
    missing = [stem for stem, doubt in doubts.missing().items() if doubt.subject in topics]
    for stem in missing:
        subjects |= doubts.lacks(stem, joint_digest(doubts.present))
    keep_outline(gradebook, course.problem_set(name))
    OtherWork(*where).note()
    history = History(*where)
    history.add(Accepted(times.now().isoformat(), doubts.work, sorted(subjects)))
    history.commit()
    handing_in.stamp_listed_time(*where)

    reasons = {doubt.reason for doubt in covered} | {each.reason for each in shown if each.reason}
    return Acceptance(sorted(reasons), missing, list_doubts(*where))


def list_doubts(course: Course, gradebook: Gradebook, name: str, student: str) -> list[str]:
    """The reasons that hold the work. The caller shows them, so `accept` will cover them."""
    doubts = Doubts(course, gradebook, name, student)
    waived, missing = read_waivers(gradebook, name), doubts.missing()
    listed = [doubt for doubt in doubts.open() if doubt.holds_despite(waived)]
    doubts.note_listed(listed, missing)
    against = [reason for _, reason in list_contradictions(course, gradebook, name, [student])]
    return reasons_of(listed) + against + [doubt.reason for doubt in missing.values()]


def _receipt_of_source(
    doubts: Doubts, covered: list[Doubt], downloads: list[Download]
) -> Receipt | None:
    """That of the work, if what was put in by hand came out of one later zip, and nothing else.

    Only the very same bytes show that. Any other notebook has no time until one is entered.
    """
    present, pieces = doubts.present, doubts.pieces
    collected = {stem: piece for stem, piece in pieces.items() if piece.digest == present.get(stem)}
    by_hand = {stem: digest for stem, digest in present.items() if stem not in collected}
    sources = {
        attempts.identity(file)
        for download in downloads
        for file in download.files
        if {file.digest, *file.inside} & set(by_hand.values())
    }
    for download, file in (doubt.later for doubt in covered if doubt.later):
        is_source = sources == {attempts.identity(file)} and {*by_hand.values()} <= {*file.inside}
        if is_source and download.found != joint_digest(present):  # or the notebook came first
            receipt = download.receipt(file)
            if len(download.notebooks) == 1:
                return receipt
            return Receipt.joining(attempts.in_order(collected | dict.fromkeys(by_hand, receipt)))
    return None
