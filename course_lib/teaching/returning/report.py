"""A page for the instructor, for planning the next class."""

import math
import re
import statistics
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from course_lib.checks.answers import STOPPED, USES_REFERENCE
from course_lib.errors import CourseError
from course_lib.teaching import files, notebooks, rendering
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.flags import Flag, raised_flags
from course_lib.teaching.gradebook.markers import FORMGRADER, read_ticks
from course_lib.teaching.gradebook.one_standing import Standing
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.standing import Standings
from course_lib.teaching.grading.outcome import notes_on_each
from course_lib.teaching.listing import counted
from course_lib.teaching.returning import pages
from course_lib.teaching.returning.feedback import FeedbackPage
from course_lib.teaching.returning.marker_averages import difference, marked_questions
from course_lib.teaching.returning.marking.answers import (
    Class,
    answers_of,
    disagreements,
)
from course_lib.teaching.returning.problems import problem_title
from course_lib.teaching.returning.rubric_counts import rubric_counts
from course_lib.teaching.sets import book_links
from course_lib.teaching.sets.problem_set import cell_key
from course_lib.teaching.sets.rubrics import Question, questions, rubrics

_NO_MISCONCEPTION = {"", "blank", "undefined", USES_REFERENCE[0], *STOPPED}
_MOST_BARS = 12


@dataclass
class _Problem:
    title: str
    out_of: float
    scores: list[float] = field(default_factory=list)
    blank: int = 0
    awaited: int = 0
    failed: Counter[str] = field(default_factory=Counter)  # by kind of case
    values: Counter[str] = field(default_factory=Counter)  # by which were right and which wrong
    mistakes: Counter[str] = field(default_factory=Counter)  # by hint
    reread: dict[str, str] = field(default_factory=dict)

    @property
    def share(self) -> float:
        return statistics.mean(self.scores) / self.out_of if self.out_of else 1

    @property
    def summary(self) -> list[str]:
        """How the class did on it, in sentences."""
        full = sum(score >= self.out_of for score in self.scores)
        lines = [f"{full} of {counted(len(self.scores), 'student')} got full marks."]
        if self.blank:
            lines.append(f"{counted(self.blank, 'student')} did not answer.")
        for kind, count in self.failed.most_common(1):
            lines.append(
                f"The hardest test was on “{kind}”: {counted(count, 'student')} failed it."
            )
        for values, count in self.values.most_common():
            outcome = re.sub(r"Right: (.*)\. Wrong: (.*)\.", r"“\1” right, but “\2” wrong", values)
            lines.append(f"{counted(count, 'student')} returned {outcome}.")
        return lines

    def add(self, score: float, report: dict[str, Any] | None) -> None:
        self.scores.append(score)
        if report:
            self.reread = report["reread"]
            failed = [part for part in report["parts"] if not part["passed"]]
            if any(part["mistake"] == "blank" for part in failed):
                self.blank += 1
            self.failed.update(part["kind"] for part in failed if part["mistake"] != "blank")
            # A student counts once, however many parts the mistake cost them.
            self.values.update({part["values"] for part in failed if part.get("values")})
            named = (part["hint"] for part in failed if part["mistake"] not in _NO_MISCONCEPTION)
            self.mistakes.update(dict.fromkeys(named, 1))


def write_report(course: Course, name: str, output: Path | None = None) -> Path:
    """Write the page, by default to `reports/`, and return its path."""
    course.require_set(name)
    path = output or course.root / "reports" / f"{name}.html"
    files.require_replaceable(path, ".html")
    with open_gradebook(course) as gradebook:
        standings = Standings(course, gradebook, name)
        students = list(map(standings.with_copies, standings.submissions()))
        flags = {s.student: raised_flags(gradebook, name, s.student) for s in students}
        by_hand = rubrics(course.problem_set(name))
        answers = {s.student: answers_of(gradebook, name, s, by_hand.values()) for s in students}
        ticks = [read_ticks(gradebook, name, s.student, by_hand) for s in students if s.copies]
    if not (graded := [student for student in students if student.copies]):
        raise CourseError(f"nothing has been graded as the set now is: run `course grade {name}`")
    problems, asked = _problems(name, graded), questions(course.problem_set(name))
    omitted = book_links.omitted_pages(course.root)
    for problem in problems:
        problem.reread = book_links.to_reread(problem.reread, omitted)
    mistakes = [(n, hint, problem) for problem in problems for hint, n in problem.mistakes.items()]
    out_of = graded[0].marks.values()
    automatic = [sum(m.score or 0 for m in s.marks.values() if not m.by_hand) for s in graded]
    final = [student.total for student in graded if student.total is not None]
    page = pages.render(
        "report",
        name=name,
        book=FeedbackPage(config=course.config).book(depth=None if output else 1),
        handed_in=len(students),
        graded=len(graded),
        final=len(final),
        distributions=[
            _distribution(title, scores, maximum)
            for title, scores, maximum in [
                ("Automatic marks", automatic, sum(m.out_of for m in out_of if not m.by_hand)),
                ("Final marks", final, sum(mark.out_of for mark in out_of)),
            ]
            if scores and maximum
        ],
        # Blanks are marked at once, so until the rest are, a problem looks harder than it is.
        problems=sorted((p for p in problems if not p.awaited), key=lambda p: p.share),
        unmarked=[problem for problem in problems if problem.awaited],
        mistakes=sorted(mistakes, key=lambda mistake: -mistake[0]),
        rubrics=rubric_counts(asked, ticks),
        **_markers(asked, answers),
        disagreements=disagreements(answers),
        review=[
            (s.label, reasons)
            for s in students
            if (reasons := _reasons_to_look(s, flags[s.student]))
        ],
        to_mark=[student.label for student in graded if student.awaited],
        counted=counted,
        markdown=rendering.markdown,
    )
    files.write(path, page.encode(errors="replace"))
    return path


def _problems(name: str, graded: list[Standing]) -> list[_Problem]:
    problems: dict[str, _Problem] = {}
    for student in graded:
        cells = ((stem, cell) for stem, copy in student.copies.items() for cell in copy.cells)
        for stem, cell in cells:
            key = cell_key(name, stem, notebooks.grade_id(cell) or "")
            if not (mark := student.marks.get(key)):
                continue
            title = problem_title(student, stem, cell)
            if mark.waiver:
                title += f" (waived: {mark.waiver})"
            problem = problems.setdefault(key, _Problem(title, mark.out_of))
            if mark.score is None:
                problem.awaited += 1
            else:
                problem.add(mark.score, notebooks.report(cell))
    return list(problems.values())


def _markers(asked: list[Question], answers: Class) -> dict[str, Any]:
    marked = marked_questions(asked, answers)
    markers = sorted({marker for question in marked for marker in question.scores})
    if markers == [FORMGRADER]:  # which does not say who used it
        markers = []
    return dict(marked=marked, markers={marker: difference(marker, marked) for marker in markers})


def _distribution(title: str, scores: list[float], out_of: float) -> dict[str, Any]:
    """Counts in bars of a round width. Full marks belong to the last."""
    power = 10 ** math.floor(math.log10(out_of / _MOST_BARS))
    width = next(power * n for n in (1, 2, 2.5, 5, 10) if power * n * _MOST_BARS >= out_of)
    bars = math.ceil(out_of / width - 1e-9)
    counts = Counter(min(int(score / width + 1e-9), bars - 1) for score in scores)
    return dict(
        title=title,
        out_of=out_of,
        size=len(scores),
        mean=statistics.mean(scores),
        median=statistics.median(scores),
        bins=[(width * i, min(width * (i + 1), out_of), counts[i]) for i in range(bars)],
        end=width * bars,
        axis=[width * i for i in range(0, bars + 1, 2 if bars > 9 else 1)],
        tallest=max(counts.values()),
    )


def _reasons_to_look(student: Standing, flags: list[Flag]) -> list[str]:
    reasons = [student.ungraded, student.choice, student.disputed, student.incomplete]
    reasons += student.doubts.values()
    reasons += [f"The answer {flag.cell} was flagged {flag}" for flag in flags]
    reasons.append(student.lateness.remark)
    if student.copies:
        reasons += notes_on_each(student.copies)
        if not any(mark.score for mark in student.marks.values()):
            reasons.append("No marks on any problem.")
    return [reason for reason in reasons if reason]
