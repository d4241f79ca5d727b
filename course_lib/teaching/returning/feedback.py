"""A page for each student, from `course feedback` or from nbgrader.

No hidden test reaches it, nor any output of the run that was graded.
"""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from nbconvert.exporters import Exporter
from nbformat import NotebookNode
from nbgrader.api import Gradebook
from traitlets import Unicode

from course_lib.errors import CourseError
from course_lib.teaching import files
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.feedback_folders import gather_feedback
from course_lib.teaching.gradebook.one_standing import Standing
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.standing import Standings
from course_lib.teaching.intake.submitted import EXCHANGE_FILES, pass_on_exchange_files
from course_lib.teaching.listing import counted, listing
from course_lib.teaching.lms.vendors import vendor_of
from course_lib.teaching.returning.feedback_page import FROM_A_FILE, IN_JUPYTERLAB, Pages
from course_lib.teaching.returning.reruns import Reruns, no_copy


@dataclass
class Written:
    pages: list[Path] = field(default_factory=list)
    unfinished: list[tuple[str, str]] = field(default_factory=list)
    not_rerun: dict[str, list[str]] = field(default_factory=dict)  # the students, by the reason
    by_hand: list[tuple[str, str]] = field(default_factory=list)
    missing: list[tuple[str, str]] = field(default_factory=list)

    def __str__(self) -> str:
        not_rerun = [
            (", ".join(students) if len(students) < 4 else counted(len(students), "student"), why)
            for why, students in self.not_rerun.items()
        ]
        return (
            f"Wrote {counted(len(self.pages), 'page')}, such as {self.pages[0]}"
            + listing("Written, but the mark is not final", self.unfinished)
            + listing("Written, but with no failing inputs or plots", not_rerun)
            + listing(
                "Written, but a partner who uploaded nothing may need it by hand", self.by_hand
            )
            + listing("No page", self.missing)
        )


def write_feedback(
    course: Course, name: str, pack: Path | None = None, *, sandbox: bool = True
) -> Written:
    """Write the page of every graded student. `pack` is a zip of them all, for the LMS."""
    course.require_set(name)
    exporter, written = FeedbackPage(config=course.config), Written()
    packed: dict[str, str] = {}
    with open_gradebook(course) as gradebook:
        gather_feedback(course, gradebook, name)
        standings = Standings(course, gradebook, name)
        students = list(map(standings.with_copies, standings))
        reruns = Reruns(course, gradebook, name, sandbox=sandbox)
        reruns.run(students)
        pages = Pages(course, gradebook, name, reruns)
        for student in students:
            if not student.copies:
                written.missing.append((student.label, student.ungraded or no_copy(name)))
                continue
            folder = student.member.folder if student.member else student.student
            path = course.set_folder("feedback", name, folder) / f"{name}.html"
            page = exporter.page_to_keep(course, name, pages, student)
            for each in {path, *_for_the_exchange(path.parent, student)}:
                files.write(each, page.encode(errors="replace"))
            written.pages.append(path)
            if student.held:
                written.unfinished.append((student.label, student.held))
            if fault := reruns.faults.get(student.author):
                written.not_rerun.setdefault(fault, []).append(student.label)
            has_no_place = _has_no_place(student)
            if pack and (has_no_place or _may_be_skipped(student)):
                written.by_hand.append((student.label, str(path.relative_to(course.root))))
            if pack and not student.may_be_a_group and not has_no_place:
                packed.update([_for_return(name, pages, student, exporter.online)])
    if not written.pages:
        raise CourseError(f"nothing has been graded as the set now is: run `course grade {name}`")
    if pack:
        with files.new_zip(pack, "feedback") as archive:
            for filename, text in packed.items():
                archive.writestr(filename, text.encode(errors="replace"))
    return written


def _has_no_place(student: Standing) -> bool:
    """Whether they share work from an LMS, where their own id for this set is unknown."""
    return (
        not student.upload and bool(student.shared_from) and any(p.upload for p in student.partners)
    )


def _may_be_skipped(student: Standing) -> bool:
    """An LMS that names a returned file after the student's own needs them to have one."""
    upload = student.upload
    return bool(
        upload
        and not upload.file
        and student.shared_from
        and vendor_of(upload).renames_returned_files
    )


def _came_by_exchange(folder: Path) -> bool:
    return all((folder / filename).exists() for filename in EXCHANGE_FILES)


def _for_the_exchange(folder: Path, student: Standing) -> list[Path]:
    """nbgrader returns a page under each notebook's name, so it needs the same one under those."""
    paths = [folder / f"{stem}.html" for stem in student.copies]
    return [path for path in paths if _came_by_exchange(folder) or path.exists()]


def _for_return(name: str, pages: Pages, student: Standing, online: str) -> tuple[str, str]:
    """The name and the text of the file that the LMS is to give a student."""
    upload = student.upload
    if upload and vendor_of(upload).renames_returned_files:
        filename, text = f"{name}-feedback.ipynb", pages.notebook(student, online or IN_JUPYTERLAB)
    else:
        filename, text = f"{name}-feedback.html", pages.html(student, online or FROM_A_FILE)
    if upload and _may_be_skipped(student):
        uploads = (each.upload for each in student.partners if each.student == student.author)
        upload = replace(upload, attachment=(next(uploads) or upload).attachment)
    if upload:
        return vendor_of(upload).returned_name(upload, filename), text
    return f"{student.student}/{filename}", text


class FeedbackPage(Exporter):
    """Takes the place of nbgrader's feedback template, which prints the hidden tests."""

    book_url = Unicode(
        "_build/html",
        help="The web address of the rendered book, or its folder relative to the course.",
    ).tag(config=True)

    def __init__(self, **settings: Any) -> None:
        super().__init__(file_extension=".html", **settings)

    @property
    def online(self) -> str:
        """The book's web address, or "" if it has none."""
        return self.book_url.rstrip("/") if "://" in self.book_url else ""

    def book(self, depth: int | None) -> str:
        """Where the chapters are, from `depth` folders into the course, or from anywhere at all."""
        if self.online:
            return f"{self.online}/book/"
        return "" if depth is None else "../" * depth + self.book_url.rstrip("/") + "/book/"

    def page_to_keep(self, course: Course, name: str, pages: Pages, student: Standing) -> str:
        """The page for `feedback/`. It is read there, unless the exchange or a person sends it."""
        pass_on_exchange_files(course, name, student.student, "feedback")
        folder = course.set_folder("feedback", name, student.student)
        if _came_by_exchange(folder) or _has_no_place(student) or _may_be_skipped(student):
            return pages.html(student, self.online or FROM_A_FILE)
        return pages.html(student, self.book(depth=3).removesuffix("/book/"))

    def from_notebook_node(
        self, nb: NotebookNode, resources: Any = None, **settings: Any
    ) -> tuple[Any, Any]:
        nb, resources = super().from_notebook_node(nb, resources, **settings)
        course, where = Course.of(self), resources["nbgrader"]
        with open_gradebook(course) as gradebook:
            return self._page(course, gradebook, where["assignment"], where["student"]), resources

    def _page(self, course: Course, gradebook: Gradebook, name: str, who: str) -> str:
        standings = Standings(course, gradebook, name)
        student = standings.with_copies(standings.of(who))
        if not student.copies:
            raise CourseError(f"{student.label}: {student.ungraded or no_copy(name)}")
        reruns = Reruns(course, gradebook, name)
        reruns.run([student])
        if fault := reruns.faults.get(student.author):
            self.log.warning("%s gets no failing inputs or plots: %s", student.label, fault)
        return self.page_to_keep(course, name, Pages(course, gradebook, name, reruns), student)
