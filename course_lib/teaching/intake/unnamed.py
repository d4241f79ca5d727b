"""Files in a download whose names do not say whose they are, such as one that came by e-mail."""

from dataclasses import asdict, dataclass

from nbgrader.api import Gradebook

from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.intake.arrivals import Arrival
from course_lib.teaching.intake.folders import kept_tags, tag
from course_lib.teaching.intake.submitted import submitted_digests


@dataclass(frozen=True)
class Unnamed:
    path: str  # within the download
    digest: str
    work: str  # see `Arrival.work`
    has_answers: bool


def note_unnamed(gradebook: Gradebook, name: str, files: list[Arrival]) -> None:
    """Keep those that may be work on the set `name`."""
    found = [
        Unnamed(file.upload.file, file.digest, file.work, bool(file.answers))
        for file in files
        if file.answers or (file.may_be_other_work and not file.is_of_another_set)
    ]
    if found:
        content = [asdict(each) for each in dict.fromkeys([*_read(gradebook, name), *found])]
        records.write(gradebook, Kind.UNNAMED, name, content=content)
        gradebook.db.commit()


def still_unnamed(course: Course, gradebook: Gradebook, name: str) -> list[Unnamed]:
    """Those that have not since been filed under a student."""
    if not (unnamed := _read(gradebook, name)):
        return []
    filed: set[str] = set()
    for student in course.students("submitted", name):
        filed.update(map(tag, submitted_digests(course, name, student).values()))
        filed.update(kept_tags(course.downloaded(name) / student))
    return [each for each in unnamed if tag(each.digest) not in filed]


def _read(gradebook: Gradebook, name: str) -> list[Unnamed]:
    return [Unnamed(**each) for each in records.read(gradebook, Kind.UNNAMED, name) or []]
