"""Where each student stands on a set: the one source of feedback, reports and exported marks."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from shlex import quote

from nbgrader.api import Grade, Gradebook

from course_lib.errors import CourseError
from course_lib.teaching import files, notebooks
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import terms
from course_lib.teaching.gradebook.basis import Basis, Grading, read_grading, set_bases
from course_lib.teaching.gradebook.confirming import Corrections
from course_lib.teaching.gradebook.contradictions import Listed, contradictions
from course_lib.teaching.gradebook.lateness import Deadline, Lateness
from course_lib.teaching.gradebook.limits import (
    changed_limits,
    may_have_gained_a_package,
    present_limits,
    present_packages,
)
from course_lib.teaching.gradebook.markers import disputed_cells
from course_lib.teaching.gradebook.marks import Mark, Waiver, grades_of, read_marks
from course_lib.teaching.gradebook.one_standing import Standing
from course_lib.teaching.gradebook.outlines import outline_of
from course_lib.teaching.gradebook.partners import Team
from course_lib.teaching.gradebook.people import students_of
from course_lib.teaching.gradebook.reweighing import Reweighed
from course_lib.teaching.gradebook.shared_work import Counting, SharedWork
from course_lib.teaching.gradebook.waivers import changed_since_waived, read_waivers, waived
from course_lib.teaching.grading.rebuild import rebuild
from course_lib.teaching.intake.doubts import Doubts
from course_lib.teaching.intake.receipts import (
    Receipt,
    is_superseded,
    last_download,
    last_receipt,
    read_receipt,
    sender,
)
from course_lib.teaching.intake.submitted import locate, passed_over, submitted_digest
from course_lib.teaching.intake.worksheet import known_zone
from course_lib.teaching.sets.problem_set import joint_digest, split_key


class Standings:
    """Of the students of one set. Reading them changes nothing."""

    def __init__(
        self, course: Course, gradebook: Gradebook, name: str, *, heed_kept_rows: bool = True
    ) -> None:
        """The kept rows are those that `export --into` last read. A newer file replaces them."""
        self._heed_kept_rows = heed_kept_rows
        self._course, self._gradebook, self._name = course, gradebook, name
        self._assignment = course.assignment(gradebook, name)
        self._deadline = Deadline(course, gradebook, name)
        self._waivers = read_waivers(gradebook, name)
        self._set = course.set_if_present(name)
        outline = outline_of(gradebook, name, self._set)
        self._changed_waivers = changed_since_waived(gradebook, outline) if outline else set()
        self._tests = outline.tests if outline else None
        self._limits, self._packages = present_limits(course), present_packages()
        self._corrections = Corrections(gradebook, name, self._set)
        self._reweighed = Reweighed(gradebook, name, outline)
        self._teams, self._shared = self._deadline.own.teams, SharedWork(course, gradebook, name)

    def __iter__(self) -> Iterator[Standing]:
        """Everyone who has handed anything in, or whose partner has."""
        students = set(students_of(self._course, self._gradebook, self._name))
        for team in self._teams.all:
            students.update(member.student for member in self._shared.absent_members(team))
        return map(self.of, sorted(students))

    def submissions(self) -> Iterator[Standing]:
        """The same, but with shared work only once."""
        for standing in self:
            is_absent = standing.member and not standing.member.is_present
            if not standing.shared_from and not is_absent:
                yield standing

    def of(self, student: str) -> Standing:
        """On the work that counts for them, which may be a partner's."""
        standing, aliases = self._on_counting_work(student), self._deadline.own.aliases
        if (first := aliases.of(student)[0]) != student:
            why = aliases.doubt(student) or f"This student's work is filed under {first}."
            return Standing(student, standing.upload, ungraded=why, is_alias=True)
        if unmatched := self._deadline.own.unmatched.held(student):
            standing = replace(standing, disputed=f"{standing.disputed} {unmatched}".strip())
        team = [student, *(partner.student for partner in standing.partners)]
        if doubt := " ".join(filter(None, map(aliases.doubt, team))):
            return replace(standing, disputed=f"{standing.disputed} {doubt}".strip())
        if standing.held or not self._heed_kept_rows:
            return standing
        reasons = []
        for each in team:
            if row := Listed.kept(self._gradebook, self._name, each):
                theirs = standing if each == student else self._on_counting_work(each)
                zone = known_zone(self._gradebook, self._name)
                reasons += [doubt.reason for doubt in contradictions(row, theirs, zone)]
        if reasons:
            reasons.append(
                "That is from a worksheet that was given to `course export` or as a --roster; "
                "`course export --into` checks it afresh."
            )
        return replace(standing, disputed=" ".join(reasons))

    def _on_counting_work(self, student: str) -> Standing:
        if not (team := self._teams.of(student)):
            return self.on_own_work(student)
        member = next(each for each in team.members if each.student == student)
        own, counting = self.on_own_work(student), self._shared.counting(team)
        own = replace(own, upload=member.upload, member=member)
        if not member.is_present and self._deadline.own.in_set.is_unlisted(member):
            typed = " and ".join(map(repr, team.entered))
            reason = f"One of the partners {typed} has no row in the LMS's file: enter them anew."
            return replace(own, ungraded=reason)
        if not counting.author:
            if not member.is_present:
                return replace(own, ungraded=counting.held or own.ungraded)
            return replace(own, disputed=f"{own.disputed} {counting.held}".strip())
        return self._as_partner(own, team, counting)

    def _as_partner(self, own: Standing, team: Team, counting: Counting) -> Standing:
        """The marks are the author's, and what the LMS has of the student stays their own."""
        is_author = own.student == counting.author
        work = own if is_author else self.on_own_work(counting.author)
        score = sum(mark.score or 0 for mark in work.marks.values())
        copies = (self._gradebook.find_submission(self._name, each) for each in counting.same)
        timings = [work.lateness, *(self._deadline.assess(copy, score) for copy in copies)]
        lateness = min(timings, key=_least_late)
        of_copy = dict(zip(counting.same, timings[1:], strict=True)).get(own.student)
        gives_the_time = bool(of_copy and _least_late(of_copy) < _least_late(work.lateness))
        is_after_due = self._may_be_after_due(lateness, work.receipt)
        doubts = self._shared.doubts_from_rows(team, counting.author, is_after_due)
        return replace(
            work,
            student=own.student,
            upload=own.upload,
            receipt=own.receipt,
            may_be_a_group=own.may_be_a_group,
            disputed=" ".join(filter(None, [work.disputed, *doubts])),
            accepted=work.accepted | own.accepted,
            lateness=lateness,
            gives_the_time=gives_the_time,
            relies_on_worksheet=is_after_due
            and self._deadline.own.is_from_worksheet(lateness.deadline, own.student, own.member),
            member=own.member,
            partners=[each for each in team.members if each is not own.member],
            shared_from="" if is_author else counting.author,
        )

    def _may_be_after_due(self, lateness: Lateness, receipt: Receipt | None) -> bool:
        latest = lateness.handed_in or (receipt and datetime.fromisoformat(receipt.collected))
        return bool((due := self._assignment.duedate) and latest and latest > due)

    def on_own_work(self, student: str) -> Standing:
        """On what they handed in themselves, even if a partner's work counts in its place."""
        course, gradebook, name = self._course, self._gradebook, self._name
        upload = sender(course, gradebook, name, student)
        submission = course.submission(gradebook, name, student)
        marks = read_marks(gradebook, name, student) if submission else {}
        grading = read_grading(gradebook, name, student)
        receipt = read_receipt(course, gradebook, name, student)
        try:
            graded_files = self._require_graded(student, marks, grading, receipt)
            marks, doubts = self._as_they_count(student, marks, grading)
            score = sum(mark.score or 0 for mark in marks.values())
            lateness = self._deadline.assess(submission, score)
        except CourseError as error:
            return Standing(student, upload, f"Not graded: {error}.")
        about_file = Doubts(course, gradebook, name, student)
        if disputed := about_file.reasons(waived=self._waivers):
            disputed.append(about_file.advice)
        # A receipt of format 1 has no `seen`, and its mark was final whatever lay beside it.
        if (
            receipt
            and receipt.seen
            and (extra := passed_over(course, name, student, receipt.digests))
        ):
            disputed.append(
                f"submitted/{student}/{name}/ also holds {', '.join(map(repr, extra))}: copy it "
                "over the collected notebook if it is the work, and take it out of the folder."
            )
        due, until = self._assignment.duedate, terms.deadline(gradebook, submission)
        return Standing(
            student,
            upload,
            marks=marks,
            doubts=doubts,
            disputed=" ".join(disputed),
            accepted=about_file.accepted_of_work,
            may_be_a_group=about_file.may_be_a_group,
            receipt=receipt,
            last_download=None if receipt else self._last_download,
            files=graded_files,
            missing=self._still_missing(grading, about_file, marks) if grading else [],
            lateness=lateness,
            extended=until != due,
            relies_on_worksheet=self._may_be_after_due(lateness, receipt)
            and self._deadline.own.is_from_worksheet(lateness.deadline, student),
        )

    def with_copies(self, standing: Standing) -> Standing:
        """Add the notebooks in `autograded/`, if they are the ones that the marks came from."""
        grading = read_grading(self._gradebook, self._name, standing.author)
        if standing.ungraded or not grading:
            return standing
        stems = self._set.stems if self._set else [n.name for n in self._assignment.notebooks]
        folder = self._course.set_folder("autograded", self._name, standing.author)
        with suppress(CourseError):
            copies = {stem: notebooks.read_notebook(folder / f"{stem}.ipynb") for stem in stems}
            if _of_any_file(set_bases(self._name, copies)) == _of_any_file(grading.cells):
                return replace(standing, copies=copies)
        return standing

    def _require_graded(
        self, student: str, marks: dict[str, Mark], grading: Grading | None, receipt: Receipt | None
    ) -> list[str]:
        """The graded files' names, if the marks are of the present work and the present tests."""
        regrade = f"run `course grade {self._name}`"
        submitted = self._course.set_folder("submitted", self._name, student)
        if is_superseded(self._course, self._gradebook, self._name, student):
            raise CourseError("a later attempt is missing from submitted/; collect it again")
        if submitted.is_dir():
            paths, _ = locate(submitted, self._set)
            if not self._is_as_graded(paths, grading):
                raise CourseError(f"the notebook is new or has changed; {regrade}")
            names = [path.name for path in paths.values()]
        else:
            self._require_cleared_away(student, marks, grading)
            names, regrade = [], f"collect the notebook again, and {regrade}"
        if grading:
            if self._tests not in (None, grading.tests):
                raise CourseError(f"the set has been corrected since; {regrade}")
            if self._set and (limits := changed_limits(grading, self._limits)):
                raise CourseError(f"{', '.join(limits)} has changed since grading; {regrade}")
            if self._set and may_have_gained_a_package(grading, self._packages):
                raise CourseError(f"it lacked a package that may now be installed; {regrade}")
            entered = {cell: (mark.out_of, mark.automatic) for cell, mark in marks.items()}
            if entered != {cell: (b.points, b.automatic) for cell, b in grading.cells.items()}:
                raise CourseError(f"the gradebook has other marks than were graded; {regrade}")
        if receipt and grading and receipt.digest == grading.file:
            return [piece.upload.file for piece in receipt.pieces.values() or [receipt]]
        return names

    def _is_as_graded(self, paths: dict[str, Path], grading: Grading | None) -> bool:
        """Raises if a notebook that is not cannot be graded, since that says more."""
        contents = {stem: notebooks.read_bytes(path) for stem, path in paths.items()}
        digests = {stem: files.digest(content) for stem, content in contents.items()}
        if grading and grading.file == joint_digest(digests):
            if not self._set or self._tests != grading.tests:
                return True
            # The same files under other names may count as other notebooks.
            graded = ((split_key(self._name, key)[0], b.file) for key, b in grading.cells.items())
            return all(digests.get(stem, "") == file for stem, file in graded)
        for stem, content in contents.items():
            handed_in = notebooks.parse_notebook(content, paths[stem].name)
            if self._set:
                with self._set.naming(stem):
                    rebuild(handed_in, self._set.forms[stem])
        return False

    def _require_cleared_away(
        self, student: str, marks: dict[str, Mark], grading: Grading | None
    ) -> None:
        """With no notebook, marks stand if it was graded first, or if all were entered by hand."""
        last = last_receipt(self._gradebook, self._name, student)
        if last and not (grading and last.digest in (grading.file, grading.collected)):
            raise CourseError("the notebook is missing from submitted/; collect it again")
        if grading and not last and (other := self._owners.get(grading.file)):
            raise CourseError(f"the notebook that was graded is now in submitted/{other}/")
        is_marked = any(mark.score is not None for mark in marks.values())
        has_automatic = any(mark.automatic is not None for mark in marks.values())
        if not grading and (has_automatic or not is_marked):
            kept = self._course.downloaded(self._name) / student
            where = f"; their files are in {kept.relative_to(self._course.root)}"
            raise CourseError(f"no notebook was handed in{where if kept.exists() else ''}")

    @cached_property
    def _last_download(self) -> datetime | None:
        return last_download(self._gradebook, self._name)

    @cached_property
    def _owners(self) -> dict[str, str]:
        """Whose folder holds each piece of work, by its digest. One may have been misnamed."""
        course, name = self._course, self._name
        students = course.students("submitted", name)
        digests = {student: submitted_digest(course, name, student) for student in students}
        return {digest: student for student, digest in digests.items() if digest}

    def _as_they_count(
        self, student: str, marks: dict[str, Mark], grading: Grading | None
    ) -> tuple[dict[str, Mark], dict[str, str]]:
        """The marks, with waivers applied and no score where one is in doubt; and the doubts."""
        marks, doubts = dict(marks), self._doubtful_marks(student, grading)
        grades = grades_of(self._gradebook.find_submission(self._name, student))
        for cell, waiver in self._waivers.items():
            if cell not in marks:  # it may live on under another grade id
                doubts[cell] = (
                    f"{cell!r} was waived, and the set no longer has it: run `course waive "
                    f"{self._name} {quote(cell)} --undo`, and waive it again if it was renamed."
                )
                continue
            if cell in self._changed_waivers:
                doubts[cell] = (
                    f"The problem {cell!r} has changed since it was waived: run `course waive "
                    f"{self._name} {quote(cell)}` again, or with --undo. "
                    "For all the cells under its heading, name that."
                )
                continue
            extra_credit = grades[cell].extra_credit or 0
            marks[cell] = waived(marks[cell], waiver, extra_credit)
            if waiver == Waiver.DROPPED or not extra_credit:
                doubts.pop(cell, None)
        for cell in doubts.keys() & marks.keys():
            marks[cell] = replace(marks[cell], score=None)
        return marks, doubts

    def _still_missing(self, grading: Grading, doubts: Doubts, marks: dict[str, Mark]) -> list[str]:
        counting = {split_key(self._name, key)[0] for key in marks if not marks[key].waiver}
        missing = (stem for stem in grading.missing if stem in counting)
        return [stem for stem in missing if not doubts.does_without(stem, grading.file)]

    def _doubtful_marks(self, student: str, grading: Grading | None) -> dict[str, str]:
        """The marks that a marker must look at again, and why."""
        doubts, in_dispute = {}, disputed_cells(self._gradebook, self._name, student)
        reweighed = self._reweighed.cells(student)
        for cell, grade in grades_of(self._gradebook.find_submission(self._name, student)).items():
            score = grade.manual_score
            if score is not None and not 0 <= score <= grade.max_score:
                doubts[cell] = (
                    f"The mark for {cell!r} is {score:g} out of {grade.max_score:g}; "
                    "correct it, or give it as extra credit."
                )
            elif not math.isfinite(grade.extra_credit or 0):
                doubts[cell] = f"The extra credit for {cell!r} is {grade.extra_credit}; correct it."
            elif cell in in_dispute:
                doubts[cell] = f"Markers disagree on {cell!r}; run `course mark {self._name}`."
            elif cell in reweighed:
                doubts[cell] = (
                    f"The ticks for {cell!r} earn another mark by the changed rubric; "
                    f"run `course mark {self._name}`."
                )
            elif grading and (change := _change_of_answer(cell, grade, grading)):
                doubts[cell] = (
                    f"The answer {cell!r} {change}; mark it with `course mark {self._name}`, "
                    "or in formgrader change the mark, or Resolve it."
                )
            elif grading and (why := self._corrections.doubt(student, cell, grade, grading)):
                doubts[cell] = why
            elif grading and score is None and (more := grading.cells[cell].unrepaired):
                doubts[cell] = (
                    f"{cell!r} earns {grade.auto_score:g} once the notebook is put in order, but "
                    f"{more:g} just as it was handed in; enter its mark in formgrader."
                )
        return doubts


def _change_of_answer(cell: str, grade: Grade, grading: Grading) -> str:
    outdated, now = grading.outdated.get(cell), grading.cells[cell]
    if not outdated or not outdated.still_is(grade):
        return ""
    if not (then := outdated.basis):
        return "may have changed since it was marked"
    # If the set has moved the cell, and it has no new answer, that in the old notebook stands.
    is_unanswered = not now.asked and not now.is_test and now.automatic == 0
    if is_unanswered and then.file in grading.files - {now.file}:
        now = replace(then, points=now.points)
    return then.change_to(now)


def _least_late(lateness: Lateness) -> tuple[bool, float]:
    """No penalty comes first. An unknown one comes next, since it may prove to be the least."""
    return lateness.penalty != 0, lateness.penalty or 0


def _of_any_file(cells: dict[str, Basis]) -> dict[str, Basis]:
    return {key: replace(basis, file="") for key, basis in cells.items()}
