"""Random terms, against a small model of which marks are final and what they are.

COURSE_EXAMPLES sets how many terms to try.
"""

import json
import math
import os
import shutil
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from quiz import HALF_RIGHT, RIGHT, Quiz, cells

from course_lib.teaching.demo import markers

START, DAY = datetime(2025, 1, 20, 12), timedelta(days=1)
students = st.sampled_from(["1", "2"])
days = st.integers(0, 3)
QUESTION = "Say why."  # as in the first edition, which is the one that students answer


@dataclass(frozen=True)
class Tests:
    parts: tuple = (1, 3)
    written: int = 6
    reference: str = "abs"
    set_up: str = "UNIT = 1"

    __test__ = False


@dataclass
class Student:
    code: str = ""
    prose: str = ""
    late: bool = False
    time: datetime | None = None
    extension: timedelta | datetime = timedelta(0)
    has_sent_other_file: bool = False
    has_sent_more: bool = False  # than the notebook, since that last came
    other_file: bool = False  # one came after the notebook
    late_file: bool = False  # one that is flagged did, and no time has been entered since
    files: int = 0  # how many others have come
    files_seen: int = 0  # and how many had, when the work was last graded or accepted
    answer_elsewhere: bool = False  # an earlier one may hold the written answer
    graded: tuple | None = None  # the code, the prose and the tests
    question: str = QUESTION  # the written one, as the graded copy has it
    manual: dict = field(default_factory=dict)  # for a cell: its mark, and what it was given to
    marked_for: str = QUESTION
    is_marked_on_own_edition: bool = True
    is_graded_on_own_edition: bool = True
    confirmed: dict = field(default_factory=dict)  # for a cell: the work, and the edition
    refused: list = field(default_factory=list)  # each written mark, with the one that they had

    def shown(self, cell):
        """What a marker sees: the answer that was last graded, its points, its automatic mark."""
        code, prose, tests = self.graded
        answer = (prose or code) if cell == "written" else code, self.files_seen
        if cell == "written":
            return answer, tests.written, None if prose else 0
        return answer, sum(tests.parts), sum(tests.parts) if code == RIGHT else tests.parts[0]

    def is_given_to_what_is_shown(self, cell):
        """Full marks outlast files that are only added. Here each replaces any earlier one."""
        score, ((answer, files), points, automatic) = self.manual[cell]
        files = self.files_seen if score == points and not files else files
        return ((answer, files), points, automatic) == self.shown(cell)

    def has_valid_written_mark(self):
        return self.is_given_to_what_is_shown("written") and self.marked_for == self.question

    def keep_a_valid_mark(self):
        if "written" in self.manual and self.has_valid_written_mark():
            self.manual["written"] = self.written_mark(), self.shown("written")

    def written_mark(self):
        return self.manual.get("written", [None])[0]

    def awaits_a_look(self):
        """Whether a marker's mark was refused, and the same other one as then would count."""
        mark = self.written_mark()
        counting = self.shown("written")[2] if mark is None else mark
        return any(had == mark and counting not in (None, given) for given, had in self.refused)

    def version(self, cell, tests, question):
        return self.graded[:2], tests.set_up, question if cell == "written" else QUESTION

    def may_lose_marks(self, cell, tests, question):
        if self.confirmed.get(cell) == self.version(cell, tests, question):
            return True
        if cell == "written":
            return self.is_marked_on_own_edition
        return cell in self.manual or tests.set_up == Tests.set_up

    def final(self, tests, question, due, waivers):
        if self.other_file or self.graded != (self.code, self.prose, tests):
            return None
        if self.answer_elsewhere and not waivers.get("written"):
            return None
        if self.files != self.files_seen and any(not waivers.get(cell) for cell in self.manual):
            return None
        total = 0
        for cell in ("size_test", "written"):
            if waivers.get(cell):
                total += self.shown(cell)[1] if waivers[cell] == "--full-marks" else 0
                continue
            score = self.manual[cell][0] if cell in self.manual else self.shown(cell)[2]
            if score is None or (cell in self.manual and not self.is_given_to_what_is_shown(cell)):
                return None
            if cell == "written" and (self.marked_for != question or self.awaits_a_look()):
                return None
            if score < self.shown(cell)[1] and not self.may_lose_marks(cell, tests, question):
                return None
            total += score
        if self.late_file and total:
            return None
        if not self.time:
            return None if self.late else total
        fixed = isinstance(self.extension, datetime)
        deadline = max(self.extension, due) if fixed else due + self.extension
        return round(total * (1 - 0.1 * max(math.ceil((self.time - deadline) / DAY), 0)), 2)


class Term(RuleBasedStateMachine):
    def __init__(self, released, scratch):
        super().__init__()
        self.blank, self.uploads = Quiz(released), 0
        self.quiz = Quiz(shutil.copytree(released, scratch / "course"))
        self.students, self.tests, self.due = {"1": Student(), "2": Student()}, Tests(), START
        self.waivers, self.question, self.waived_question = {}, QUESTION, QUESTION

    @initialize()
    def begin(self):
        self.quiz.run(f"release quiz --due '{START} UTC' --late-penalty 10")
        for who in self.students:
            self.resubmit(who, RIGHT, "One.", False, "")
        self.grade_by_course()
        for who in self.students:
            self.mark(who, "written", 3)

    def upload(self, who, late, file, content):
        self.uploads += 1
        entry = f"s{'_LATE' if late else ''}_{who}_{self.uploads}_{file}"
        self.quiz.collect({entry: content}, "--lms-has-due-date")

    @rule(
        who=students,
        code=st.sampled_from([RIGHT, HALF_RIGHT]),
        prose=st.sampled_from(["One.", "Two.", ""]),
        late=st.booleans(),
        then=st.sampled_from(["", "course", "formgrader"]),
    )
    def resubmit(self, who, code, prose, late, then):
        late |= self.students[who].late  # else the LMS would have given them more time
        self.upload(who, late, "quiz.ipynb", self.blank.attempt(code, prose))
        student = self.students[who]
        if (code, prose) != (student.code, student.prose) or student.has_sent_more:
            student.time = None  # only the very same work keeps its time
        student.code, student.prose, student.late = code, prose, late
        student.other_file = student.has_sent_more = student.late_file = False
        student.answer_elsewhere = student.has_sent_other_file and not prose
        self.grade(then)

    @rule(who=students, late=st.booleans(), accept=st.booleans())
    def upload_another_file(self, who, late, accept):
        late |= self.students[who].late
        self.upload(who, late, "quiz.pdf", f"%PDF {self.uploads}")
        student = self.students[who]
        student.files += 1
        student.late_file |= late
        student.has_sent_other_file = student.has_sent_more = True
        student.other_file = not accept
        if accept:
            student.answer_elsewhere, student.files_seen = False, student.files
            student.keep_a_valid_mark()
            self.quiz.run(f"accept quiz {who}")

    @rule(route=st.sampled_from(["course", "formgrader"]))
    def grade(self, route):
        if route == "course":
            self.grade_by_course()
        elif route == "formgrader":
            for who in self.students:
                result = self.quiz.formgrader().autograde("quiz", who)
                assert result["success"] == (self.tests.reference == "abs"), result
                self.note_grading(who)

    def grade_by_course(self):
        self.quiz.run("grade quiz", 0 if self.tests.reference == "abs" else 2)
        for who in self.students:
            self.note_grading(who)

    def note_grading(self, who):
        if self.tests.reference == "abs":
            student = self.students[who]
            student.graded = student.code, student.prose, self.tests
            student.question, student.files_seen = self.question, student.files
            is_own = (self.tests.set_up, self.question) == (Tests.set_up, QUESTION)
            if "written" in student.manual and student.has_valid_written_mark():
                is_own = student.is_marked_on_own_edition = (
                    is_own or student.is_marked_on_own_edition
                )
            student.is_graded_on_own_edition = is_own
            student.keep_a_valid_mark()

    @rule(who=students, cell=st.sampled_from(["written", "size_test"]), score=st.integers(0, 3))
    def mark(self, who, cell, score):
        self.quiz.mark(score, cell, who)
        self.note_mark(who, cell, score)

    def note_mark(self, who, cell, score):
        student = self.students[who]
        student.manual[cell] = score, student.shown(cell)
        if cell == "written":
            student.marked_for = student.question
            student.is_marked_on_own_edition = student.is_graded_on_own_edition

    @rule(who=students)
    def give_full_marks(self, who):
        self.mark(who, "written", self.students[who].shown("written")[1])

    @precondition(lambda self: self.tests.reference == "abs")
    @rule(who=students, share=st.sampled_from([0.5, 1]), is_overtaken=st.booleans())
    def mark_on_a_page(self, who, share, is_overtaken):
        student = self.students[who]
        self.resubmit(who, student.code, student.prose or "One.", student.late, "course")
        self.quiz.run("mark quiz --all")
        page = self.quiz.root / "marking/quiz/marker-1.html"
        saved = markers.mark(self.quiz.course, "quiz", page, {who: share})
        if not json.loads(saved.read_text())["marks"]:  # the marker skips what awaits no mark
            assert "written" in student.manual or "written" in self.waivers
            return
        if is_overtaken:
            self.resubmit(who, student.code, f"Answer {self.uploads}.", student.late, "course")
            student.refused.append((share * self.tests.written, student.written_mark()))
        else:
            mark = student.written_mark()  # the page showed those that were refused beside it
            student.refused = [e for e in student.refused if e[1] != mark or mark in (None, e[0])]
            self.note_mark(who, "written", share * self.tests.written)
        self.quiz.run(f"mark quiz --import {saved}", status=1 if is_overtaken else 0)

    @rule(who=students)
    def resolve(self, who):
        for cell, (score, _) in self.students[who].manual.items():
            self.mark(who, cell, score)

    @rule(
        tests=st.sampled_from(
            [
                Tests(),
                Tests(parts=(2, 2)),
                Tests(parts=(2, 3)),
                Tests(written=8),
                Tests(set_up="UNIT = 2"),
                Tests(reference="lambda x: 0"),
            ]
        ),
        then=st.sampled_from(["", "course", "formgrader"]),
    )
    def correct_the_set(self, tests, then):
        self.tests = tests
        self.write_the_set(then)

    @rule(
        question=st.sampled_from([QUESTION, "Prove it.", "Draw it."]),
        then=st.sampled_from(["", "course", "formgrader"]),
    )
    def replace_the_question(self, question, then):
        self.question = question
        self.write_the_set(then)

    def write_the_set(self, then):
        source = cells(**vars(self.tests))
        source[4].source = f"## Why\n{self.question}"
        self.quiz.write(source)
        self.grade(then)

    @precondition(lambda self: (self.tests.set_up, self.question) != (Tests.set_up, QUESTION))
    @rule()
    def confirm(self):
        self.quiz.run("confirm quiz")
        for student in self.students.values():
            for cell in {"written", "size_test"} - set(self.waivers):
                student.confirmed[cell] = student.version(cell, self.tests, self.question)
            if "written" not in self.waivers:
                was_valid = student.has_valid_written_mark()
                student.question = student.marked_for = self.question
                if student.has_valid_written_mark() and not was_valid:
                    student.is_marked_on_own_edition = student.is_graded_on_own_edition
                student.keep_a_valid_mark()

    @rule(
        cell=st.sampled_from(["written", "size_test"]),
        how=st.sampled_from(["--full-marks", "--drop"]),
    )
    def waive_or_undo(self, cell, how):
        if self.waivers.pop(cell, None):
            self.quiz.run(f"waive quiz {cell} --undo")
        elif how == "--drop" and "--drop" in self.waivers.values():
            self.quiz.run(f"waive quiz {cell} --drop", 2)  # no marks would be left
        else:
            self.quiz.run(f"waive quiz {cell} {how}")
            self.waivers[cell] = how
            if cell == "written":
                self.waived_question = self.question

    @rule(who=students, after=days)
    def enter_the_time(self, who, after):
        self.students[who].late_file = False
        self.students[who].time = time = START + after * DAY + timedelta(hours=1)
        self.quiz.run(f"handed-in quiz {who} '{time} UTC'")

    @rule(who=students, more=days, until=st.booleans())
    def extend(self, who, more, until):
        self.students[who].extension = extension = self.due + more * DAY if until else more * DAY
        option = f"--until '{extension} UTC'" if until else f"--days {more}"
        self.quiz.run(f"extend quiz {who} {option}")

    @rule(after=days)
    def move_the_due_date_behind_our_back(self, after):
        self.due = START + after * DAY
        with self.quiz.course.gradebook() as gradebook:
            gradebook.update_or_create_assignment("quiz", duedate=self.due)

    @precondition(lambda self: (self.quiz.root / "autograded").exists())
    @rule()
    def delete_autograded(self):
        shutil.rmtree(self.quiz.root / "autograded")

    @rule()
    def copy_without_hidden_files(self):
        hidden = shutil.ignore_patterns(".*")
        self.quiz = Quiz(shutil.copytree(self.quiz.root, f"{self.quiz.root}+", ignore=hidden))

    @invariant()
    def export(self):
        exported = {who: row["total"] for who, row in self.quiz.rows().items()}
        is_waiver_stale = "written" in self.waivers and self.waived_question != self.question
        assert {who: float(total) if total else None for who, total in exported.items()} == {
            who: None
            if is_waiver_stale
            else student.final(self.tests, self.question, self.due, self.waivers)
            for who, student in self.students.items()
        }


def test_a_mark_is_exported_exactly_when_it_is_final(released_quiz, tmp_path_factory):
    def term():
        return Term(released_quiz, tmp_path_factory.mktemp("term"))

    terms = int(os.environ.get("COURSE_EXAMPLES", 4))
    options = dict(max_examples=terms, stateful_step_count=25, phases=[Phase.generate])
    run_state_machine_as_test(term, settings=settings(**options, suppress_health_check=HealthCheck))
