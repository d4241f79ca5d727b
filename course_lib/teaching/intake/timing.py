"""Entering the times that a download gives its attempts, in a zone that is given or assumed."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import tzinfo

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching import times
from course_lib.teaching.course import Course
from course_lib.teaching.intake import clocks
from course_lib.teaching.intake.arrivals import Arrival
from course_lib.teaching.intake.handing_in import enter_clocks, stamp_listed_time
from course_lib.teaching.intake.history import Download, History
from course_lib.teaching.intake.receipts import label
from course_lib.teaching.intake.zones import known_zone, remark_on_assuming, remember_zone


@dataclass(frozen=True)
class Timing:
    """For the files of these `students`, for the set `name`."""

    course: Course
    gradebook: Gradebook
    name: str
    students: dict[str, list[Arrival]]

    def enter(self, given: tzinfo | None) -> list[tuple[str, str]]:
        """Only a zone that is `given` changes a time that has been read before. Returns notes."""
        if given:
            notes = list(self._withdraw_corrected_zones(given))
            remember_zone(self.gradebook, self.name, given)
            return notes + self._read(self._shown(), given, is_assumed=False)
        untimed = {
            student: shown - clocks.known_times(self.gradebook, self.name, student).keys()
            for student, shown in self._shown().items()
        }
        if not any(untimed.values()):
            return []
        zone = known_zone(self.gradebook, self.name)
        # An offset that was right for one download is wrong once the clocks have changed.
        if zone and times.is_of_a_place(zone):
            self._require_unmoved(zone)
            remark = remark_on_assuming(zone)
            return [*self._read(untimed, zone, is_assumed=True), ("everyone", remark)]
        lms = next(iter(self.students.values()))[0].upload.lms
        remark = (
            f"{lms}'s times name no zone. Collect again with --time-zone, such as "
            "America/Toronto; until then, a mark is held if a late penalty could apply."
        )
        return [("everyone", remark)]

    def _require_unmoved(self, zone: tzinfo) -> None:
        """An account in another zone shows every attempt at another time, new ones included."""
        assumed = clocks.Reading("", times.zone_name(zone), is_assumed=True)
        for student, files in self.students.items():
            read = {file.upload.clock: assumed for file in files}
            read |= clocks.readings(self.gradebook, self.name, student)
            for earlier in History(self.course, self.gradebook, self.name, student).of(Download):
                for old, new in clocks.moved_attempts(read, earlier.files, files):
                    raise CourseError(
                        f"nothing was collected: {student}'s {clocks.describe_move(old, new)}, so "
                        f"this one may not be in {zone}; give --time-zone, that of the account "
                        "that made it"
                    )

    def _shown(self) -> dict[str, set[str]]:
        return {who: {file.upload.clock for file in files} for who, files in self.students.items()}

    def _read(
        self, shown: dict[str, set[str]], zone: tzinfo, *, is_assumed: bool
    ) -> list[tuple[str, str]]:
        notes = []
        for student, theirs in sorted(shown.items()):
            whose = self.gradebook, self.name, student
            for fault in enter_clocks(*whose, theirs, zone, is_assumed=is_assumed):
                remark = f"An attempt has no time, so use `course handed-in` if it counts: {fault}."
                notes.append((label(student, self.students[student][0].upload), remark))
        return notes

    def _withdraw_corrected_zones(self, given: tzinfo) -> Iterator[tuple[str, str]]:
        """A zone that proves wrong for this download may be so wherever else it was assumed."""
        wrong: set[str] = set()
        for student, shown in self._shown().items():
            read = clocks.readings(self.gradebook, self.name, student)
            wrong |= clocks.corrected_zones(read, shown, given)
        affected = clocks.forget_assumed(self.gradebook, wrong) if wrong else []
        elsewhere = [
            (name, who) for name, who in affected if name != self.name or who not in self.students
        ]
        for name, student in elsewhere:
            stamp_listed_time(self.course, self.gradebook, name, student)
        if sets := ", ".join(dict.fromkeys(name for name, _ in elsewhere)):
            remark = f"The former zone was assumed for other downloads of {sets}"
            yield "everyone", f"{remark}: collect them again."
