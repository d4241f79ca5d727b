"""Where each student stands on a set: the one source of feedback, reports and exported marks."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching import notebooks
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import terms
from course_lib.teaching.gradebook.basis import Basis, Grading, read_grading
from course_lib.teaching.gradebook.contradictions import about_a_shortened_extension, contradictions
from course_lib.teaching.gradebook.doubtful_marks import DoubtfulMarks
from course_lib.teaching.gradebook.freshness import Freshness
from course_lib.teaching.gradebook.graded_copies import set_bases
from course_lib.teaching.gradebook.in_hand import InHand
from course_lib.teaching.gradebook.lateness import Deadline, Lateness
from course_lib.teaching.gradebook.marks import Mark, read_marks
from course_lib.teaching.gradebook.members import filed_under
from course_lib.teaching.gradebook.one_standing import Standing
from course_lib.teaching.gradebook.other_work import OtherWork
from course_lib.teaching.gradebook.outlines import outline_of
from course_lib.teaching.gradebook.partners import Team
from course_lib.teaching.gradebook.people import students_of
from course_lib.teaching.gradebook.shared_work import Counting, SharedWork
from course_lib.teaching.gradebook.waivers import read_waivers
from course_lib.teaching.intake.collection_log import forgotten_collections
from course_lib.teaching.intake.doubts import Doubts, reasons_of
from course_lib.teaching.intake.history import History
from course_lib.teaching.intake.receipts import (
    Receipt,
    read_receipt,
    sender,
)
from course_lib.teaching.intake.strays import Strays
from course_lib.teaching.intake.submitted import passed_over
from course_lib.teaching.intake.uploads import Doubt
from course_lib.teaching.intake.zones import known_zone
from course_lib.teaching.sets.problem_set import split_key


class Standings:
    """Of the students of one set. Reading them changes nothing."""

    def __init__(self, course: Course, gradebook: Gradebook, name: str) -> None:
        self._course, self._gradebook, self._name = course, gradebook, name
        self._assignment = course.assignment(gradebook, name)
        self._deadline = Deadline(course, gradebook, name)
        self._waivers = read_waivers(gradebook, name)
        self._set = course.set_if_present(name)
        outline = outline_of(gradebook, name, self._set)
        self._freshness = Freshness(course, gradebook, name, self._set, outline)
        self._doubtful = DoubtfulMarks(course, gradebook, name, self._set, outline)
        self._teams = self._deadline.own.teams
        self._strays = Strays(course, gradebook, name, self._deadline.own.in_set)
        self._in_hand = InHand(course, gradebook, name)
        self._shared = SharedWork(course, gradebook, name, self._strays)
        self._forgotten = forgotten_collections(course, gradebook)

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
        if standing.ungraded:
            return standing
        against = list(dict.fromkeys([*standing.against, *self._shown_by_rows(standing)]))
        reasons = dict.fromkeys([standing.disputed, *(doubt.reason for doubt in against)])
        return replace(standing, disputed=" ".join(reasons).strip(), against=against)

    def _shown_by_rows(self, standing: Standing) -> Iterator[Doubt]:
        """Whatever any row of theirs, or of a partner's, has against the mark."""
        team = [(standing.student, standing.upload, standing.member)]
        team += [(each.student, each.upload, each) for each in standing.partners]
        for student, upload, member in team:
            if row := self._deadline.own.rows.of(student, upload, member):
                is_own = student == standing.student
                theirs = standing if is_own else self._on_counting_work(student)
                receipt = read_receipt(self._course, self._gradebook, self._name, student)
                theirs = replace(theirs, receipt=receipt, in_hand=self._in_hand.until(student))
                yield from contradictions(row, theirs, known_zone(self._gradebook, self._name))
            yield from self._under_other_ids(student, standing)

    def _under_other_ids(self, student: str, standing: Standing) -> Iterator[Doubt]:
        """An extension under another id of this member's counts, and so do the doubts about it."""
        own, where = self._deadline.own, (self._course, self._gradebook, self._name)
        _, *others = ids = own.aliases.of(student)
        if not others or own.by_hand(ids):
            return
        if not self._may_be_after_due(standing.lateness, read_receipt(*where, standing.author)):
            return
        for alias in others:
            doubts = Doubts(*where, alias, self._strays).about_the_deadline()
            last = History(*where, alias).last_upload()  # its folders may have been removed
            row = last and own.rows.of(alias, last.upload, None)
            if row and own.is_from_worksheet(standing.lateness.deadline, alias):
                relying = replace(standing, relies_on_worksheet=True)
                zone = known_zone(self._gradebook, self._name)
                for each in (each for each in row.with_rivals if not each.elsewhere):
                    doubts += about_a_shortened_extension(each, relying, zone)
            for doubt in doubts:
                if (subject := f"as {alias} {doubt.subject}") not in standing.accepted:
                    advice = f"It is settled under {standing.author}, as by {standing.accept}."
                    yield Doubt(subject, f"Under the id {alias}: {doubt.reason} {advice}")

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
        alike = {counting.author, *counting.same}
        others = filed_under(each for each in team.members if each.student not in alike)
        lateness = min(timings, key=_least_late)
        lateness = self._deadline.given_other_copies(lateness, counting.author, others, score)
        of_copy = dict(zip(counting.same, timings[1:], strict=True)).get(own.student)
        gives_the_time = bool(of_copy and _least_late(of_copy) < _least_late(work.lateness))
        is_after_due = self._may_be_after_due(lateness, work.receipt)
        doubts = self._shared.doubts_of_partners(team, counting.author, is_after_due)
        return replace(
            work,
            student=own.student,
            upload=own.upload,
            receipt=own.receipt,
            may_be_a_group=own.may_be_a_group,
            against=[doubt for doubt in doubts if doubt.subject not in work.accepted],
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
            graded_files = self._freshness.require(student, marks, grading, receipt)
            marks, doubts = self._doubtful.as_they_count(student, marks, grading)
            score = sum(mark.score or 0 for mark in marks.values())
            lateness = self._deadline.assess(submission, score)
        except CourseError as error:
            return Standing(student, upload, f"Not graded: {error}.", name)
        about_file = Doubts(course, gradebook, name, student, self._strays)
        holding = [doubt for doubt in about_file.open() if doubt.holds_despite(self._waivers)]
        if disputed := reasons_of(holding):
            disputed.append(about_file.advice(disputed))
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
        if grading and (
            new := OtherWork(course, gradebook, name, student).doubt(grading, self._waivers)
        ):
            disputed.append(new)
        if grading and grading.awaits_regrade and self._set:
            disputed.append(f"An earlier version graded it; run `course grade {name}`.")
        if self._forgotten:
            disputed.append(f"The mark may be wrong, since {self._forgotten}.")
        due, until = self._assignment.duedate, terms.deadline(gradebook, submission)
        return Standing(
            student,
            upload,
            set_name=name,
            marks=marks,
            doubts=doubts,
            disputed=" ".join(disputed),
            about_files=holding,
            accepted=about_file.accepted_of_work,
            may_be_a_group=about_file.may_be_a_group,
            receipt=receipt,
            files=graded_files,
            other_files=grading.files_to_read if grading else [],
            missing=self._still_missing(grading, about_file, marks) if grading else [],
            lateness=lateness,
            extended=until != due,
            overruled=terms.overruled(gradebook, name, student),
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
            is_same = _of_any_file(set_bases(self._name, copies)) == _of_any_file(grading.cells)
            if is_same and all(map(grading.made, copies.values())):
                return replace(standing, copies=copies)
        return standing

    def _still_missing(self, grading: Grading, doubts: Doubts, marks: dict[str, Mark]) -> list[str]:
        counting = {split_key(self._name, key)[0] for key in marks if not marks[key].waiver}
        missing = (stem for stem in grading.missing if stem in counting)
        return [stem for stem in missing if not doubts.does_without(stem, grading.file)]


def _least_late(lateness: Lateness) -> tuple[bool, float]:
    """No penalty comes first. An unknown one comes next, since it may prove to be the least."""
    return lateness.penalty != 0, lateness.penalty or 0


def _of_any_file(cells: dict[str, Basis]) -> dict[str, Basis]:
    return {key: replace(basis, file="") for key, basis in cells.items()}
