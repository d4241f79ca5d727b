"""One student's feedback, as a web page or as a notebook."""

from functools import cache, partial
from typing import Any

from nbgrader.api import Gradebook, Student

from course_lib.teaching import rendering
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.markers import read_ticks
from course_lib.teaching.gradebook.marks import Mark, comments_of, grades_of, total
from course_lib.teaching.gradebook.one_standing import Standing
from course_lib.teaching.grading.rerun import is_worth_it
from course_lib.teaching.lms.vendors import vendor_of
from course_lib.teaching.returning import as_notebook, pages, wording
from course_lib.teaching.returning.problems import FromMarkers, Problem, Problems, Surroundings
from course_lib.teaching.returning.reruns import Reruns
from course_lib.teaching.sets.book_links import omitted_pages
from course_lib.teaching.sets.rubrics import rubrics

#: Where a student's JupyterLab serves the book of their bundle: seen from inside, and from outside.
IN_JUPYTERLAB, FROM_A_FILE = "/course", "http://localhost:8888/course"


class Pages:
    """Those of one set. `book_url` is where the built book is, as seen from the page."""

    def __init__(self, course: Course, gradebook: Gradebook, name: str, reruns: Reruns) -> None:
        self._gradebook, self._name, self._reruns = gradebook, name, reruns
        folder, omitted = course.set_folder("source", name), omitted_pages(course.root)
        self._surroundings = cache(partial(Surroundings, folder, omitted))
        problem_set = course.set_if_present(name)
        self._rubrics = rubrics(problem_set) if problem_set else {}

    def html(self, student: Standing, book_url: str) -> str:
        values = self._values(student, book_url)
        values["anchors"] = [f"problem-{i + 1}" for i in range(len(values["problems"]))]
        body = pages.render("feedback/body", **values)
        return pages.render(
            "feedback/page",
            heading=values["heading"],
            body=body,
            stylesheet=rendering.stylesheet(font="<math" in body),
            policy=rendering.CONTENT_POLICY,
        )

    def notebook(self, student: Standing, book_url: str) -> str:
        values = self._values(student, book_url)
        problems: list[Problem] = values["problems"]
        titles = [f"{problem.title} ({problem.score})" for problem in problems]
        values["anchors"] = list(map(as_notebook.anchor, titles))
        summary = (
            as_notebook.heading(1, values["heading"]),
            pages.render("feedback/summary", **values),
        )
        sections = [
            (
                as_notebook.heading(2, title),
                pages.render("feedback/problem", problem=problem, **values),
            )
            for title, problem in zip(titles, problems)
        ]
        return as_notebook.notebook([summary, *sections])

    def _values(self, student: Standing, book_url: str) -> dict[str, Any]:
        markers, notes = self._from_markers(student), wording.notes(student)
        problems: list[Problem] = []
        is_complete = True
        for stem, graded in student.copies.items():
            findings = self._reruns.findings(student, stem)
            is_complete &= findings is not None or not is_worth_it(graded)
            where = self._surroundings(book_url)
            problems += Problems(self._name, stem, student, markers, findings, where)
        if not is_complete:
            notes.append("This page leaves out what your code printed and drew.")
        given = [mark for mark in student.marks.values() if mark.score is not None]
        who = self._name_of(student)
        return dict(
            heading=f"{self._name}: feedback for {who}" if who else f"{self._name}: your feedback",
            total=total([*given, Mark(-(student.lateness.penalty or 0), 0, by_hand=False)]),
            lateness=student.lateness,
            awaited=sum(student.marks[cell].out_of for cell in student.awaited),
            notes=notes,
            problems=problems,
            book=f"{book_url}/book/",
            needs_jupyterlab=book_url in (IN_JUPYTERLAB, FROM_A_FILE),
            retold=wording.retold,
        )

    def _name_of(self, student: Standing) -> str:
        """What to call them, or "" if all that is known is a name run together, as "leeann"."""
        if not (upload := student.upload):
            return student.name or student.student
        if not vendor_of(upload).runs_names_together:
            return upload.name
        listed = self._gradebook.db.get(Student, student.student)
        if listed and listed.first_name and listed.last_name not in (None, "", upload.name):
            return f"{listed.first_name} {listed.last_name}"
        return ""

    def _from_markers(self, student: Standing) -> FromMarkers:
        submission = self._gradebook.find_submission(self._name, student.author)
        return FromMarkers(
            grades_of(submission),
            {key: comment.manual_comment for key, comment in comments_of(submission).items()},
            read_ticks(self._gradebook, self._name, student.author, self._rubrics),
        )
