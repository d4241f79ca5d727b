"""Whose the misfiled work on a set may be: it is found by person and by team, and not by id."""

from dataclasses import replace
from functools import cached_property

from nbgrader.api import Gradebook

from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.class_list import ClassList
from course_lib.teaching.gradebook.members import Member, filed_under
from course_lib.teaching.gradebook.outlines import Outline, outline_of
from course_lib.teaching.gradebook.partners import Teams
from course_lib.teaching.gradebook.people import Person
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.intake.arrivals import Arrival
from course_lib.teaching.intake.folders import kept_tags, tag
from course_lib.teaching.intake.history import Download, History, ThroughExchange, latest_files
from course_lib.teaching.intake.misfiled import Misfiled, Stray
from course_lib.teaching.intake.other_files import files_beside
from course_lib.teaching.intake.receipts import latest_receipt
from course_lib.teaching.intake.released import Released
from course_lib.teaching.intake.submitted import submitted_digests
from course_lib.teaching.intake.uploads import Versions


class Strays:
    """Those of the set `name`. This may read every set, so make it once for all the students."""

    def __init__(
        self, course: Course, gradebook: Gradebook, name: str, in_set: ClassList | None = None
    ) -> None:
        self._course, self._gradebook, self._name = course, gradebook, name
        self._in_set = in_set or ClassList(course, gradebook, name)
        self._teams = Teams(gradebook, self._in_set, name)
        self._misfiled = Misfiled(course, gradebook, name)

    def of(self, team: list[Member]) -> list[Stray]:
        """What may be theirs, unless it is work that counts, or earlier."""
        found = [(member, stray) for member in team for stray in self._under_name_of(member)]
        found += [
            (member, stray)
            for member in team
            for stray, is_anonymous in self._unclaimed
            if is_anonymous or member.is_anonymous
        ]
        if not found:
            return []
        counting, replaced = self._in_hand(filed_under(team))

        def is_harmless(member: Member, stray: Stray) -> bool:
            if counting & (keys := {stray.work, tag(stray.digest)}):
                return True
            if not (upload := stray.upload):
                return False
            # If it came to this set too, what it answers is weighed with the other attempts.
            upload = replace(upload, answered=[]) if replaced & keys else upload
            return upload.is_replaced_by(self._piece(member, stray))

        strays: list[Stray] = []
        for stray in (each for member, each in found if not is_harmless(member, each)):
            is_copy = stray.upload and any(stray.digest == each.digest for each in strays)
            if not (is_copy or stray in strays):
                strays.append(stray)
        return strays

    def of_nobody(self) -> list[Stray]:
        members = self._in_set.members
        return self._misfiled.of_nobody([x for m in members for x in [*_ids(m), *m.person.names]])

    def team_of(self, student: str) -> list[Member]:
        """The student, and any partners."""
        if team := self._teams.of(student):
            return team.members
        members = self._in_set.members if self._misfiled.has_any_elsewhere else []
        theirs = [member for member in members if student in filed_under([member])]
        return theirs or [Member(Person({}, [], set()), student, is_present=True)]

    def _under_name_of(self, member: Member) -> list[Stray]:
        return self._misfiled.of(_ids(member), member.person.names)

    @cached_property
    def _unclaimed(self) -> list[tuple[Stray, bool]]:
        """What no name or content ties to anyone's work on the set, and if it came anonymously."""
        members = self._in_set.members if self._misfiled.has_any_elsewhere else []
        if not any(member.is_anonymous for member in members):
            return []
        absent = (member for member in members if not member.has_handed_in)
        found = [(stray, m.is_anonymous) for m in absent for stray in self._under_name_of(m)]
        found += [(stray, False) for stray in self.of_nobody()]
        in_hand = (self._in_hand(filed_under([member])) for member in members if found)
        counting = {key for theirs, _ in in_hand for key in theirs}
        return [
            (replace(stray, is_anybodys=True), is_anonymous)
            for stray, is_anonymous in found
            if not counting & {stray.work, tag(stray.digest)}
        ]

    def _piece(self, member: Member, stray: Stray) -> Arrival | None:
        """Their own attempt at the same notebook, if one was collected."""
        where = self._course, self._gradebook, self._name, member.student
        if not (member.is_present and stray.upload and self._outline):
            return None
        present = submitted_digests(self._course, self._name, member.student, self._outline)
        if stray.upload.sent:
            return self._from_exchange(
                member.student, present.get(stray.upload.stem), self._outline
            )
        receipt = latest_receipt(*where)
        pieces = receipt.by_stem(self._outline.stems, present) if receipt else {}
        if not (piece := pieces.get(stray.upload.stem)):
            return None
        file = Versions(History(*where).of(Download), piece).file
        return file or Arrival(piece.upload, piece.dated, piece.digest)

    def _from_exchange(self, student: str, digest: str | None, outline: Outline) -> Arrival | None:
        """The notebook in their folder, dated by its first submission."""
        where = self._course, self._gradebook, self._name
        sent = [e.time for e in History(*where, student).of(ThroughExchange) if digest in e.files]
        folder = self._course.set_folder("submitted", self._name, student)
        files = files_beside(folder, 0, outline, Released(*where)) if sent else []
        return next((replace(f, dated=min(sent)) for f in files if f.digest == digest), None)

    def _in_hand(self, students: list[str]) -> tuple[set[str], set[str]]:
        """The `work` and the tags of their files: those that count, and those that do not."""
        course, gradebook, name = self._course, self._gradebook, self._name
        chosen = [s for s in students if records.read(gradebook, Kind.CHOSEN, name, s)]
        counting, replaced = set[str](), set[str]()
        for student in students:
            downloads = History(course, gradebook, name, student).of(Download)
            sent = [file for each in downloads for file in each.files]
            present = set(submitted_digests(course, name, student, self._outline).values())
            if not present and (receipt := latest_receipt(course, gradebook, name, student)):
                present = set(receipt.digests)  # submitted/ may have been cleared away
            folder = course.set_folder("submitted", name, student)
            beside = []
            if self._outline and folder.is_dir():
                beside = files_beside(folder, 0, self._outline, Released(course, gradebook, name))
            is_passed_over = bool(chosen) and student not in chosen
            scans = latest_files(downloads, {f.digest for f in sent if f.may_be_other_work})
            current = {f.digest for f in sent if f.fault and not f.may_be_other_work}
            current |= {f.digest for f in scans} | ({f.digest for f in beside} - present)
            current |= set() if is_passed_over else present
            for file in [*sent, *beside]:
                (counting if file.digest in current else replaced).update(
                    [file.work, tag(file.digest)]
                )
            counting.update(map(tag, current))
            if not sent:  # format 1 kept files, but no history
                counting |= kept_tags(course.downloaded(name) / student)
        return counting, replaced

    @cached_property
    def _outline(self) -> Outline | None:
        return outline_of(self._gradebook, self._name, self._course.set_if_present(self._name))


def _ids(member: Member) -> set[str]:
    """All under which a folder of theirs may have been made."""
    person = member.person
    return {*person.students.values(), *person.known_ids, member.student, *member.aliases} - {""}
