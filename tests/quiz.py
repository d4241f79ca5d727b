"""A set that is quick to grade, and a course to run terms of it in."""

import json
from contextlib import chdir, redirect_stdout
from io import StringIO
from pathlib import Path
from shlex import split

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from nbgrader.apps import NbGraderAPI
from nbgrader.auth import Authenticator
from nbgrader.exchange import ExchangeFactory
from support import CONTAINED, table, zipped

from course_lib.cli import main
from course_lib.teaching.course import Course
from course_lib.teaching.demo import simulate

CONFIG = f"""\
from course_lib.teaching.plugins import configure

c = get_config()
configure(c)
c.CourseDirectory.course_id = "quiz"
c.Judge.sandbox = {CONTAINED}
"""
TEST = """\
def _check():
    from course_lib.checks import Problem

    problem = Problem("size", globals(), reread={{}})
    problem.example("two", dict(x=2.0), 2.0)
    ### BEGIN HIDDEN TESTS
    problem.compare_with({reference})
    problem.part("positive numbers", {parts[0]}, lambda rng: dict(x=rng.uniform(1, 2)), cases=2)
    problem.part("negative numbers", {parts[1]}, lambda rng: dict(x=-rng.uniform(1, 2)), cases=2)
    ### END HIDDEN TESTS
    return problem.result()


_check()"""
RIGHT, HALF_RIGHT = "def size(x):\n    return abs(x)", "def size(x):\n    return x"
SOLUTION = "### BEGIN SOLUTION\n{}\n### END SOLUTION"


def labelled(cell, grade_id, *, solution=False, points=None):
    cell.id = grade_id
    cell.metadata.nbgrader = dict(
        grade_id=grade_id,
        schema_version=3,
        solution=solution,
        locked=not solution,
        grade=points is not None,
        task=False,
    ) | ({} if points is None else {"points": points})
    return cell


def cells(parts=(1, 3), written=6, reference="abs", set_up="UNIT = 1"):
    test = TEST.format(reference=reference, parts=parts)
    answer = "def size(x):\n    ### BEGIN SOLUTION\n    return abs(x)\n    ### END SOLUTION"
    return [
        labelled(new_code_cell(set_up), "set_up"),
        labelled(new_markdown_cell("## Size\nWrite `size`."), "question"),
        labelled(new_code_cell(answer), "size", solution=True),
        labelled(new_code_cell(test), "size_test", points=round(sum(parts), 2)),
        labelled(new_markdown_cell("## Why\nSay why."), "why"),
        labelled(
            new_markdown_cell(SOLUTION.format("So.")), "written", solution=True, points=written
        ),
    ]


class Quiz:
    """The course at `root`, as its instructor uses it."""

    def __init__(self, root):
        self.root, self.course = Path(root), Course(Path(root))

    @classmethod
    def new(cls, root):
        (root / "solutions/quiz").mkdir(parents=True)
        (root / "nbgrader_config.py").write_text(CONFIG)
        (quiz := cls(root)).write(cells())
        quiz.run("release quiz")
        return quiz

    def write(self, cells):
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        notebook = new_notebook(cells=cells, metadata={"kernelspec": kernel})
        nbformat.write(notebook, self.course.notebook("source", "quiz"))

    def run(self, command, status=0):
        with chdir(self.root), redirect_stdout(StringIO()) as printed:
            assert main(split(command)) == status, printed.getvalue()
        return printed.getvalue()

    def attempt(self, code=RIGHT, written="Because."):
        answers = {"size": code, "written": written}
        released = self.course.notebook("release", "quiz")
        filled = simulate.fill_in(released, {k: v for k, v in answers.items() if v})
        return json.dumps(filled).encode()

    def collect(self, entries, options="", **more):
        zipped(self.root / "download.zip", entries, **more)
        return self.run(f"collect quiz download.zip {options}")

    def hand_in(self, attachment, *answers, **named):
        """As Canvas's student 1."""
        return self.collect({f"ann_1_{attachment}_quiz.ipynb": self.attempt(*answers, **named)})

    def collect_exchange(self, name="quiz"):
        """As by `nbgrader collect quiz`."""
        course = Course(self.root)
        course.layout.assignment_id = name
        kind = ExchangeFactory(config=course.config).Collect
        kind(coursedir=course.layout, authenticator=Authenticator(), config=course.config).start()

    def formgrader(self):
        """What formgrader's buttons call."""
        course = Course(self.root)
        return NbGraderAPI(course.layout, config=course.config)

    def mark(self, score, cell="written", student="1", extra_credit=None):
        """As formgrader stores a mark. Its Resolve button stores the same one again."""
        with self.course.gradebook() as gradebook:
            grade = gradebook.find_grade(cell, "quiz", "quiz", student)
            grade.manual_score, grade.extra_credit = score, extra_credit
            grade.needs_manual_grade = score is None and grade.auto_score is None
            gradebook.db.commit()

    def rows(self):
        self.run("export quiz --output marks.csv")
        return {row["student"]: row for row in table(self.root / "marks.csv")}

    def total(self, student="1"):
        """The final mark, or why it is held."""
        row = self.rows()[student]
        return float(row["total"]) if row["total"] else row["remark"]
