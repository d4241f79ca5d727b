"""The other files of a team's members, weighed against the notebooks that count for the team."""

from collections.abc import Iterator

from nbgrader.api import Gradebook

from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.outlines import kept_outline
from course_lib.teaching.intake.arrivals import Arrival
from course_lib.teaching.intake.history import Download, History
from course_lib.teaching.intake.other_files import files_beside
from course_lib.teaching.intake.receipts import last_receipt
from course_lib.teaching.intake.released import Released
from course_lib.teaching.intake.submitted import submitted_digests
from course_lib.teaching.intake.uploads import Doubt, Needs


def doubts_about_partners_files(
    course: Course, gradebook: Gradebook, name: str, author: str, partner: str
) -> Iterator[Doubt]:
    """Why the `author`'s notebooks may need a file of the `partner`'s."""
    if not (problem_set := course.set_if_present(name) or kept_outline(gradebook, name)):
        return

    def files_of(student: str, graded: int) -> list[Arrival]:
        downloads = History(course, gradebook, name, student).of(Download)
        found = [file for download in downloads for file in download.files]
        if (folder := course.set_folder("submitted", name, student)).is_dir():
            found += files_beside(folder, graded, problem_set, Released(course, gradebook, name))
        return found

    theirs = files_of(partner, len(submitted_digests(course, name, partner, problem_set)))
    if not (others := {file.digest: file for file in theirs if file.fault and not file.is_data}):
        return
    own, receipt = files_of(author, 0), last_receipt(gradebook, name, author)
    counting = set(submitted_digests(course, name, author, problem_set).values())
    counting = counting or set(receipt.digests if receipt else [])
    work = {f.stem: f for f in own if f.digest in counting and f.stem in problem_set.stems}
    needs = Needs.of(work, problem_set)
    for digest in sorted(others.keys() - {file.digest for file in own}):
        yield from needs.doubts_about(others[digest])
