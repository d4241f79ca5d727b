"""Whose submission counts for a team."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from shlex import quote

from nbgrader.api import Grade, Gradebook

from course_lib.errors import CourseError
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.basis import is_marked_by_hand, read_grading
from course_lib.teaching.gradebook.markers import disputed_cells
from course_lib.teaching.gradebook.marks import grades_of, is_exception
from course_lib.teaching.gradebook.members import Member, filed_under
from course_lib.teaching.gradebook.other_work import OtherWork
from course_lib.teaching.gradebook.partners import Team, read_partners
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.gradebook.refused_marks import refused_marks
from course_lib.teaching.gradebook.waivers import read_waivers
from course_lib.teaching.intake.doubts import Doubts
from course_lib.teaching.intake.history import Download, History
from course_lib.teaching.intake.partners_files import doubts_about_partners_files
from course_lib.teaching.intake.receipts import is_superseded, last_receipt
from course_lib.teaching.intake.strays import Strays
from course_lib.teaching.intake.submitted import submitted_digest
from course_lib.teaching.intake.uploads import Doubt
from course_lib.teaching.listing import command


@dataclass(frozen=True)
class Counting:
    """There is an `author`, or a reason why the marks are `held`, or nothing was handed in."""

    author: str = ""
    held: str = ""
    same: list[str] = field(default_factory=list)  # the others who handed in the same answers


def not_collected(label: str) -> str:
    return (
        f"{label} has handed in work that was not collected: download it again, "
        "and collect it with --worksheet."
    )


def partners_subject(doubt: Doubt, partner: str) -> str:
    return f"partner {partner} {doubt.subject}"


def of_partner(doubt: Doubt, partner: Member, accept: str) -> Doubt:
    """`accept` is the command for the author."""
    return Doubt(
        partners_subject(doubt, partner.student),
        f"Of the partner {partner.label}: {doubt.reason} "
        f"To let the shared mark stand, run {accept}.",
    )


class SharedWork:
    """That of the teams of the set `name`."""

    def __init__(
        self, course: Course, gradebook: Gradebook, name: str, strays: Strays | None = None
    ) -> None:
        self._course, self._gradebook, self._name = course, gradebook, name
        self._strays = strays or Strays(course, gradebook, name)

    def counting(self, team: Team) -> Counting:
        if not (work := self._work(team)):
            return Counting()
        if team.doubt:
            is_of_set = team.entered in read_partners(self._gradebook, self._name)
            scope = ["--set", self._name] if is_of_set else []
            undo = command("partners", team.entered[0], *scope, "--undo")
            return Counting(
                held=f"It is unclear who the partners are: {team.doubt}. Take that back with "
                f"{undo}, and enter them by id or e-mail address. "
                "`course identify` says whose work goes with an id."
            )
        if chosen := self._chosen(work):
            for other in (member for member in team.members if member.student in work):
                if cells := self._unused_marks(other.student, chosen):
                    return Counting(held=self._about_unused(other, cells, chosen))
            return Counting(chosen, same=self._same_as(chosen, work))
        marked = {student: given for student in work if (given := self._manual_marks(student))}
        author = next(iter(marked or work))
        same = self._same_as(author, work)
        if len(same) < len(work) - 1:
            fault = "handed in work that differs, or is in doubt or not yet graded"
        elif any(given != marked[author] for given in marked.values()) or any(
            disputed_cells(self._gradebook, self._name, other)
            or refused_marks(self._gradebook, self._name, other, self._grades(other))
            for other in same
        ):
            fault = "handed in the same answers, which were given different marks"
        else:
            return Counting(author, same=same)
        return self._held(team, work, fault)

    def _chosen(self, work: dict[str, str]) -> str:
        """Whose work was chosen over all the rest as that now is, or ""."""
        for student in work:
            rest = {other: work[other] for other in work if other != student}
            passed_over = records.read(self._gradebook, Kind.CHOSEN, self._name, student) or {}
            if rest.items() <= passed_over.items():
                return student
        return ""

    def _about_unused(self, other: Member, cells: list[str], chosen: str) -> str:
        return (
            f"The copy of {other.label} does not count, but has another mark for "
            f"{', '.join(map(repr, cells))}. Enter the same on the copy of {chosen}, or to do "
            f"without it run `course partners --set {self._name} --use {quote(chosen)}` again."
        )

    def _held(self, team: Team, work: dict[str, str], fault: str) -> Counting:
        labels = " and ".join(each.label for each in team.members if each.student in work)
        use = " or ".join(command("partners", "--set", self._name, "--use", each) for each in work)
        undo = command("partners", team.entered[0], "--set", self._name, "--undo")
        return Counting(
            held=f"The partners {labels} {fault}. Choose with {use}, or part them with {undo}."
        )

    def doubts_of_partners(self, team: Team, author: str, is_after_due: bool) -> Iterator[Doubt]:
        """Those of the members whose work does not count. They can be accepted for the author."""
        where = self._course, self._gradebook, self._name
        waived = read_waivers(self._gradebook, self._name)
        for member in (each for each in team.members if each.student != author):
            for student in filed_under([member]):
                doubts = Doubts(*where, student, self._strays).for_partners(is_after_due)
                doubts += doubts_about_partners_files(*where, author, student)
                for doubt in doubts:
                    if doubt.holds_despite(waived):
                        yield of_partner(doubt, member, command("accept", self._name, author))

    def absent_members(self, team: Team) -> list[Member]:
        """Those who have handed nothing in, if a partner has."""
        if team.doubt or not self._work(team):
            return []
        return [member for member in team.members if not member.is_present]

    def choose(self, team: Team, student: str) -> None:
        """Let this student's work count, until a partner's is new or gets another mark.

        A choice between different work gives up no override or extra credit, unless it is repeated.
        """
        work = self._work(team)
        settled = set(work if self._chosen(work) == student else self._same_as(student, work))
        if work.pop(student, None) is None:
            raise CourseError(f"nothing of {self._name} has been collected from {student}")
        self.forget_choice(team)
        records.write(self._gradebook, Kind.CHOSEN, self._name, student, content=work)
        OtherWork(self._course, self._gradebook, self._name, student).note()
        for other in work:
            grades = self._grades(other)
            marks = {
                key: given
                for key, given in self._manual_marks(other).items()
                if other in settled or not is_exception(grades[key])
            }
            records.write(self._gradebook, Kind.PASSED_OVER, self._name, other, content=marks)
        self._gradebook.db.commit()

    def forget_choice(self, team: Team) -> None:
        """The caller commits."""
        for member in team.members:
            for kind in (Kind.CHOSEN, Kind.PASSED_OVER):
                records.write(self._gradebook, kind, self._name, member.student, content=None)

    def _unused_marks(self, other: str, author: str) -> list[str]:
        """The cells of the `other` copy whose marks may be meant for the author's, which differ.

        A first mark for an answer that the author did not give is no such mark.
        """
        if other == author:
            return []
        then = records.read(self._gradebook, Kind.PASSED_OVER, self._name, other) or {}
        theirs, counting = self._grades(other), self._grades(author)
        return [
            key
            for key, given in self._manual_marks(other).items()
            if given != then.get(key) and key in counting
            if _as_it_counts(theirs[key]) != _as_it_counts(counting[key])
            if key in then or is_exception(theirs[key]) or self._answer_alike(key, other, author)
        ]

    def _answer_alike(self, key: str, one: str, other: str) -> bool:
        answer = self._answers(one).get(key)
        return answer is not None and answer == self._answers(other).get(key)

    def _work(self, team: Team) -> dict[str, str]:
        """For each member who has handed anything in, a text that changes with what that is."""
        students = (member.student for member in team.members if member.is_present)
        return {student: work for student in students if (work := self.handed_in(student))}

    def handed_in(self, student: str) -> str:
        """A text that changes with their own work, or "" if there is none."""
        course, whose = self._course, (self._gradebook, self._name, student)
        receipt, grading = last_receipt(*whose), read_grading(*whose)
        present = submitted_digest(course, self._name, student)
        parts = [present or (grading.file if grading else ""), receipt.digest if receipt else ""]
        kept = (course.downloaded(self._name) / student).glob("[!.]*")
        parts += sorted(path.name for path in kept)
        downloads = History(course, *whose).of(Download)  # some files are too large to be kept
        uploads = {file.digest for download in downloads for file in download.files}
        parts += sorted(uploads.difference(receipt.digests if receipt else []))
        with suppress(CourseError):  # a set that cannot be read has no marks to hold
            parts += Doubts(course, *whose).other_work
            parts += sorted(OtherWork(course, *whose).digests() - uploads)
        if any(parts):
            return " ".join(parts)
        has_folder = course.set_folder("submitted", self._name, student).is_dir()
        return "no notebook" if has_folder or self._manual_marks(student) else ""

    def _same_as(self, student: str, work: dict[str, str]) -> list[str]:
        others = [other for other in work if other != student]
        if not others or not (answers := self._answers(student)):
            return []
        alike = [other for other in others if self._answers(other) == answers]
        return [other for other in alike if self._other_work(other) == self._other_work(student)]

    def _other_work(self, student: str) -> set[str]:
        """Scans, pictures and added cells. They count only if a marker may read them."""
        grading = read_grading(self._gradebook, self._name, student)
        bases = grading.cells.values() if grading else []
        if grading and all(basis.is_test for basis in bases):
            return set()
        scans = OtherWork(self._course, self._gradebook, self._name, student).digests()
        return scans.union(*(basis.beside for basis in bases))

    def _answers(self, student: str) -> dict[str, object]:
        """What each cell was graded on. There is nothing unless that is surely their work."""
        where = self._course, self._gradebook, self._name, student
        grading = read_grading(self._gradebook, self._name, student)
        present = submitted_digest(self._course, self._name, student)
        if not grading or present not in ("", grading.file):
            return {}
        if is_superseded(*where) or Doubts(*where, self._strays).reasons():
            return {}
        # Other code, such as a cell with their name, bears on a test only through its mark.
        return {
            key: replace(basis, file="", context=(basis.is_test and basis.own) or basis.context)
            for key, basis in grading.cells.items()
        }

    def _grades(self, student: str) -> dict[str, Grade]:
        submission = Course.submission(self._gradebook, self._name, student)
        return grades_of(submission) if submission else {}

    def _manual_marks(self, student: str) -> dict[str, list[float | None]]:
        return {
            key: [grade.manual_score, grade.extra_credit or 0]
            for key, grade in self._grades(student).items()
            if is_marked_by_hand(grade)
        }


def _as_it_counts(grade: Grade) -> tuple[float | None, float]:
    score = grade.auto_score if grade.manual_score is None else grade.manual_score
    return score, grade.extra_credit or 0
