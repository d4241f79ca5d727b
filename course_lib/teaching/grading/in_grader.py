"""Running a test cell in the grader's own process, where the student's functions are proxies."""

import ast
import builtins
import io
import os
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from functools import lru_cache
from types import CodeType
from typing import Any

from nbformat import NotebookNode

from course_lib.checks import Problem, answers
from course_lib.checks.answers import Raised
from course_lib.checks.results import CheckFailed, Marks, awarding
from course_lib.errors import CourseError
from course_lib.teaching import notebooks
from course_lib.teaching.grading.causes import Causes
from course_lib.teaching.grading.sandbox.session import Ran, Session
from course_lib.teaching.grading.sandbox.watch import Interrupted

_MOST_STOPS = 2  # in one problem; after that, its other parts are not tried


class Memos:
    """Hands out what one test cell keeps for all students, for one run of that cell."""

    def __init__(self, kept: dict[str, dict[Any, Any]]) -> None:
        self.kept = kept  # by the name of the function
        self._taken: set[str] = set()

    def take(self, name: str) -> dict[Any, Any]:
        """A second problem on the same function may have other cases under the same names."""
        if name in self._taken:
            return {}
        self._taken.add(name)
        return self.kept.setdefault(name, {})


class Namespace(dict[str, Any]):
    """A test cell's globals. A name that it lacks is looked up in the student's process."""

    def __init__(self, session: Session, causes: Causes) -> None:
        super().__init__(__name__="tests", Problem=Problem)
        self.memos = Memos({})  # of the cell that is running
        #: The last file that a read-only cell wanted, and did not find.
        self.lacked: FileNotFoundError | None = None
        #: Whether our code has read a variable of the student's, or itself called a function.
        self.is_personal = False
        #: The last exception that came of such a call.
        self.students_error: Exception | None = None
        self._session, self._causes = session, causes

    def __missing__(self, name: str) -> Any:
        if name.startswith("__"):  # Python itself looks for some, such as `__lazy_modules__`
            raise KeyError(name)
        if hasattr(builtins, name):  # a student's own `abs` must not judge them
            raise KeyError(name)
        self.is_personal = True
        return self._fetch(name)

    def get(self, name: str, default: Any = None) -> Any:
        return self._fetch(name)

    def _fetch(self, name: str) -> Any:
        found = self._session.look_up(name)
        if "value" in found:
            self.is_personal = True
            return found["value"]
        answer = _Answer(name, self._session, self._causes, self)
        if found.get("uses_reference") is True:
            answer.obstacle = answers.USES_REFERENCE
        elif "uses_reference" not in found:
            cause = found.get("raised") or self._causes.behind_name(name)
            is_there = cause and cause.kind == "NotPlainData"  # but it is no function
            answer.obstacle = answers.undefined(name, None if is_there else cause)
        return answer


class _Answer(answers.Remote):
    def __init__(self, name: str, session: Session, causes: Causes, namespace: Namespace) -> None:
        self.obstacle, self._namespace = None, namespace
        self._name, self._session, self._causes = name, session, causes
        self._stops: list[Raised] = []

    def take_memo(self) -> dict[Any, Any]:
        return self._namespace.memos.take(self._name)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        self._namespace.is_personal = True
        try:
            return super().__call__(*arguments, **options)
        except Exception as error:
            self._namespace.students_error = error
            raise

    def begin(self) -> None:
        self._session.restart_clock()

    def attempt(
        self, calls: Sequence[answers.Call], pickles: list[bytes] | None = None
    ) -> list[Any]:
        if len(self._stops) >= _MOST_STOPS:
            return [self._stops[-1]]
        return list(map(self._with_cause, self._session.call_each(self._name, calls, pickles)))

    def _with_cause(self, result: Any) -> Any:
        if not isinstance(result, Raised):
            return result
        if result.kind in ("time", "callbacks"):
            self._stops.append(result)
        return replace(result, cause=self._causes.behind_call(self._name, result))


def run_test(cell: NotebookNode, namespace: Namespace) -> Ran:
    """Raises `CourseError` if a check of a `Problem` fails by a fault of its own."""
    name = notebooks.grade_id(cell) or "a check"
    printed, raised, value = io.StringIO(), None, None
    try:
        with redirect_stdout(printed), awarding() as awarded:
            value = _evaluate(cell.source, namespace)
    except CourseError:
        raise
    except Exception as error:
        if _is_own_fault(cell, error, namespace):
            raise CourseError(
                f"the test cell {name} itself failed: {error!r:.300}{_advice(error, namespace)}"
            ) from error
        raised = Raised(type(error).__name__, str(error))
    if awarded and not raised and type(value) not in (Marks, float, int):
        raise CourseError(
            f"the test cell {name} would give full marks to any answer: "
            "make problem.result() the value of its last line"
        )
    shown = {} if value is None else {"text/plain": repr(value)}
    if isinstance(value, Marks):
        shown = value._repr_mimebundle_()
    return Ran(printed.getvalue(), raised=raised, value=shown)


def _advice(error: Exception, namespace: Namespace) -> str:
    lacked = error if isinstance(error, FileNotFoundError) else namespace.lacked
    if not lacked:
        return ""
    return (
        f". A file was not found ({lacked.filename or lacked}), and the grader has only the set's "
        "own: keep it in the set's folder, and name it or its folder in full in the cell"
    )


def _is_own_fault(test: NotebookNode, error: Exception, namespace: Namespace) -> bool:
    """Whether the test is broken, rather than failed by the student's work."""
    if isinstance(error, CheckFailed) or error is namespace.students_error:
        return False
    if not namespace.is_personal:
        return True
    return bool(notebooks.tested_function(test)) and not isinstance(error, AssertionError)


def run_set_up(source: str, namespace: Namespace) -> None:
    """Run the instructor's code for the names that it makes. If it fails, a test will say so."""
    try:
        with redirect_stdout(io.StringIO()):
            _evaluate(source, namespace)
    except CourseError:
        raise
    except FileNotFoundError as error:
        namespace.lacked = error
    except Exception:
        return


def _evaluate(source: str, namespace: Namespace) -> Any:
    statements, last_line = _compiled(source)
    try:
        with warnings.catch_warnings(action="ignore"), _no_windows():
            exec(statements, namespace)
            return eval(last_line, namespace)
    except MemoryError as error:  # the student's own would have ended their process instead
        raise Interrupted("the grader itself ran out of memory") from error


@contextmanager
def _no_windows() -> Iterator[None]:
    """Or a given cell that shows a plot would wait for someone to close it, for every student."""
    backend, os.environ["MPLBACKEND"] = os.environ.get("MPLBACKEND", ""), "agg"
    try:
        yield
    finally:
        os.environ["MPLBACKEND"] = backend
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close("all")


@lru_cache(maxsize=256)
def _compiled(source: str) -> tuple[CodeType, CodeType]:
    """A cell's statements, and the expression whose value a notebook would show."""
    body = ast.parse(re.sub(r"(?m)^[%!].*", "", source)).body
    shown = ast.parse("None", mode="eval")
    if body and isinstance(last := body[-1], ast.Expr):
        body, shown = body[:-1], ast.Expression(last.value)
    return compile(ast.Module(body, []), "<test>", "exec"), compile(shown, "<test>", "eval")
