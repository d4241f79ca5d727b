"""Running a graded notebook again on the hidden inputs, to show the instructor what went wrong."""

import ast
from contextlib import closing
from dataclasses import dataclass, field

from nbformat import NotebookNode

from course_lib.checks import answers, seeds
from course_lib.checks.answers import STOPPED, Raised
from course_lib.checks.failures import Examiner, Failure, traceback_of
from course_lib.errors import CourseError
from course_lib.teaching import notebooks
from course_lib.teaching.grading import in_grader
from course_lib.teaching.grading.causes import Causes
from course_lib.teaching.grading.judge import role_of
from course_lib.teaching.grading.sandbox import magics
from course_lib.teaching.grading.sandbox.session import Session
from course_lib.teaching.grading.sandbox.wire import Role
from course_lib.teaching.grading.set_tests import SetTests, define
from course_lib.teaching.grading.submission import Grader, materials

_MOST_VALUES, _MOST_ASSERTIONS = 12, 20


@dataclass(frozen=True)
class Error:
    """A traceback. In a plain test, `values` has those of the failing statement's expressions."""

    traceback: str
    values: dict[str, str] = field(default_factory=dict)


@dataclass
class Inspected:
    """What came of one cell."""

    errors: list[Error] = field(default_factory=list)
    failures: dict[str, list[Failure]] = field(default_factory=dict)  # by part
    cases: dict[str, int] = field(default_factory=dict)  # how many inputs each part has


def inspect(grader: Grader, stem: str, graded: NotebookNode, *, in_full: bool) -> list[Inspected]:
    """An entry for each cell. Raises `Interrupted` if the machine fails the code."""
    files, runner = materials(grader.set_files), grader.settings.runner()
    runner.expect(graded, files)
    with closing(Session(runner.launcher, files)) as session, seeds.secret(grader.settings.secret):
        return list(map(_Inspection(SetTests(grader, stem), session, in_full).run, graded.cells))


class _Inspection:
    def __init__(self, tests: SetTests, session: Session, in_full: bool) -> None:
        self._tests, self._session, self._in_full = tests, session, in_full
        self._ours = {notebooks.grade_id(cell): cell for cell in tests.cells}
        self._causes = Causes()
        self._namespace = in_grader.Namespace(session, self._causes)

    def run(self, cell: NotebookNode) -> Inspected:
        if cell.cell_type != "code":
            return Inspected()
        role = role_of(cell)
        if role is not Role.STUDENT:
            if not (ours := self._ours.get(notebooks.grade_id(cell))):
                return Inspected()
            cell = ours
            if self._tests.uses_problem(cell):
                return self._problem(cell)
            self._tests.set_up(cell, self._namespace)
        if role is Role.TEST:
            return Inspected(self._plain_test(cell.source))
        raised = self._run(cell.source, role)
        self._causes.ran(cell.source, raised)
        is_blank = raised is None or raised.kind == "NotImplementedError"
        return Inspected([Error(traceback_of(raised))] if raised and not is_blank else [])

    def _run(self, source: str, role: Role) -> Raised | None:
        return self._session.run(source, role, like_nbgrader=self._tests.has_plain_ones).raised

    def _problem(self, test: NotebookNode) -> Inspected:
        found = Inspected()
        with self._tests.sharing(test, self._session, hidden=True), self._tests.in_folder():
            try:
                problem = define(test, self._namespace)[-1]
            except CourseError as error:
                return Inspected([Error(str(error))])
            if not answers.obstacle(problem.name, problem.answer):
                examiner = Examiner(problem, in_full=self._in_full)
                for part in problem.parts_as_marked():
                    found.failures[part.kind] = examiner.on_marked_inputs(part)
                    found.cases[part.kind] = part.cases
        return found

    def _plain_test(self, source: str) -> list[Error]:
        """Grading stops at the first assertion that fails. This goes on to those below it."""
        errors: list[Error] = []
        while len(errors) < _MOST_ASSERTIONS:
            ran = self._session.run(source, Role.TEST, like_nbgrader=True)
            if not ran.raised:
                warning = f"This went to stderr, which fails a test:\n{ran.warned}"
                return [*errors, Error(warning)] if ran.warned else errors
            line = next((n for name, n, _ in ran.raised.frames[:1] if name == "<module>"), 0)
            statements, source = _parsed(source)
            at = [s for s in statements if s.lineno <= line <= (s.end_lineno or 0)]
            if not at or ran.raised.kind in STOPPED:
                return [*errors, Error(traceback_of(ran.raised))]
            errors.append(Error(traceback_of(ran.raised), self._values(at[0], line)))
            if ran.raised.kind != "AssertionError" and not isinstance(at[0], ast.Assert):
                break
            end = at[0].end_lineno or line
            source = "\n" * end + "\n".join(
                source.split("\n")[end:]
            )  # the lines keep their numbers
        return errors

    def _values(self, statement: ast.stmt, line: int) -> dict[str, str]:
        """Each is worked out again, with the variables as the failure left them."""
        simple = (ast.Assert, ast.Expr, ast.Assign)
        failing = [
            node
            for node in ast.walk(statement)
            if isinstance(node, simple) and node.lineno <= line <= (node.end_lineno or 0)
        ]
        values = {}
        for expression in _expressions(failing[0])[:_MOST_VALUES] if failing else []:
            ran = self._session.run(f"[{expression}]", Role.TEST, like_nbgrader=True)
            text = ran.value.get("text/plain", "").removeprefix("[").removesuffix("]")
            if text and text != expression and not text.startswith(("<function", "<module")):
                values[expression] = text if self._in_full or len(text) < 1000 else text[:999] + "…"
        return values


def _parsed(source: str) -> tuple[list[ast.stmt], str]:
    try:
        tree, source = magics.parse(source, timeit=True)
    except SyntaxError:
        return [], source
    return tree.body, source


def _expressions(statement: ast.Assert | ast.Expr | ast.Assign) -> list[str]:
    """The sides of its comparisons and the arguments of its calls, the innermost first."""
    found: list[ast.expr] = []
    for node in ast.walk(statement.test if isinstance(statement, ast.Assert) else statement.value):
        if isinstance(node, ast.Compare):
            found = [node.left, *node.comparators, *found]
        elif isinstance(node, ast.Call):
            found = [*node.args, *(keyword.value for keyword in node.keywords), *found]
        elif isinstance(node, ast.BinOp):
            found = [node.left, node.right, *found]
    shown = (node for node in found if not isinstance(node, ast.Constant | ast.Starred))
    return list(dict.fromkeys(map(ast.unparse, shown)))
