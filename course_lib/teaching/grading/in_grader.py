"""Running a test cell in the grader's own process, where the student's functions are proxies."""

import ast
import builtins
import codeop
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
from typing import Any, NoReturn

from nbformat import NotebookNode

from course_lib.checks import Problem, answers, exceptions, judges
from course_lib.checks.answers import Raised
from course_lib.checks.results import CheckFailed, Marks, awarding
from course_lib.errors import CourseError
from course_lib.teaching import notebooks
from course_lib.teaching.grading.causes import Causes
from course_lib.teaching.grading.sandbox import magics
from course_lib.teaching.grading.sandbox.arguments import Arguments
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


class Namespace(answers.RemoteNamespace):
    """A test cell's globals. A name that it lacks is looked up in the student's process."""

    def __init__(
        self, session: Session, causes: Causes, cells: Sequence[NotebookNode] = ()
    ) -> None:
        """`cells` are the notebook's, which show what names a student was asked to define."""
        super().__init__(__name__=exceptions.GRADERS_MODULE, Problem=Problem)
        self.memos = Memos({})  # of the cell that is running
        #: The last file that a read-only cell wanted, and did not find.
        self.lacked: FileNotFoundError | None = None
        #: Whether our code has read a variable of the student's, or itself called a function.
        self.is_personal = False
        #: How many times it has.
        self.uses = 0
        #: The last exception that came of such a call.
        self.students_error: Exception | None = None
        #: The names that our code has looked for, and that the student's has not made.
        self.undefined: set[str] = set()
        #: The arguments that such calls have changed.
        self.changed: list[Arguments] = []
        self._session, self._causes, self._cells = session, causes, cells

    def __missing__(self, name: str) -> Any:
        if hasattr(builtins, name):  # a student's own `abs` must not judge them
            raise KeyError(name)
        return self._students(name)

    def __contains__(self, name: object) -> bool:
        try:
            self[str(name)]
        except KeyError:
            return False
        return True

    def get(self, name: str, default: Any = None) -> Any:
        try:
            return self._students(name)
        except KeyError:
            return super().get(name, default)

    def is_asked_for(self, name: str) -> bool:
        """Whether students see this name. One that only a hidden test has is a slip in that."""
        word = re.compile(rf"\b{re.escape(name)}\b")
        return any(word.search(notebooks.visible(cell.source)) for cell in self._cells)

    def note_use(self) -> None:
        self.is_personal = True
        self.uses += 1

    def undo_changes(self) -> None:
        """A test may look at what an answer did to its arguments, but no reference rests on it."""
        while self.changed:
            self.changed.pop().undo()

    def _students(self, name: str) -> Any:
        if name.startswith("__"):  # Python itself looks for some, such as `__lazy_modules__`
            raise KeyError(name)
        self.note_use()
        found = self.answer(name)
        if isinstance(found, _Answer) and not found.exists:
            self.undefined.add(name)
            raise KeyError(name)
        return found

    def answer(self, name: str) -> Any:
        found = self._session.look_up(name)
        if "value" in found:
            self.is_personal = True
            return found["value"]
        answer = _Answer(name, self._session, self._causes, self)
        if found.get("uses_reference") is True:
            answer.obstacle = answers.USES_REFERENCE
        elif "uses_reference" not in found:
            cause = found.get("raised") or self._causes.behind_name(name)
            answer.exists = "raised" in found and found["raised"].kind not in answers.STOPPED
            answer.obstacle = answers.undefined(name, None if answer.exists else cause)
        return answer


class _Answer(answers.Remote):
    def __init__(self, name: str, session: Session, causes: Causes, namespace: Namespace) -> None:
        self.obstacle, self._namespace = None, namespace
        self._name, self._session, self._causes = name, session, causes
        self._stops: list[Raised] = []
        self.exists = True  # though it may be neither a function nor plain data

    def take_memo(self) -> dict[Any, Any]:
        self._namespace.undo_changes()  # its cases are about to be made
        return self._namespace.memos.take(self._name)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        self._namespace.note_use()
        if self.obstacle:
            self._fail(NameError(self.obstacle[1]))
        if len(self._stops) >= _MOST_STOPS:
            self._fail(RuntimeError(self._stops[-1].detail))
        call = list(arguments), options
        result = self._with_cause(self._session.call(self._name, call, lent := Arguments(call)))
        if lent.were_changed:
            self._namespace.changed.append(lent)
        if isinstance(result, Raised):
            # It is not the function that refuses a result, so no `except TypeError` is met.
            ancestors = (
                () if result.kind in ("NotPlainData", "ResultTooLarge") else result.ancestors
            )
            self._fail(exceptions.rebuilt(result.message, ancestors, self._namespace))
        return result

    def _fail(self, error: Exception) -> NoReturn:
        self._namespace.students_error = error
        raise error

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
    solved, converts = cell.metadata.get("solved"), not cell.metadata.get("as_it_came")
    try:
        with (
            redirect_stdout(printed),
            _no_windows(),
            awarding() as awarded,
            judges.judging(solved and solved["judged"], converts=converts) as judging,
        ):
            value = _evaluate(compiled(cell.source), namespace)
    except CourseError:
        raise
    except Exception as error:
        if _is_own_fault(cell, error, namespace):
            advice = _advice(error, namespace)
            if re.search("operand.*NoneType", str(error)) and not awarded:
                advice = (
                    ". Students' copies have no hidden parts, so problem.result() is None there"
                )
            raise CourseError(
                f"the test cell {name} itself failed: {error!r:.300}{advice}"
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
    found: dict[str, Any] = {"judged": judging.learnt()} if judging.read else {}
    passed = {
        judges.key(marks.report.function, part.kind): part.passed
        for marks in awarded
        for part in marks.report.parts
    }
    if not raised and any(map(passed.get, judging.passed_non_finite)):
        found["passed_non_finite"] = True
    if parts := (judging.met_another_form - judging.could_not_read) & passed.keys():
        found["in_another_form"] = {part: passed[part] for part in sorted(parts)}
    return Ran(printed.getvalue(), raised=raised, value=shown, found=found)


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
    match error:
        case NameError(name=str(name)) | KeyError(args=[str(name)]) if name in namespace.undefined:
            return namespace.lacked is not None or not namespace.is_asked_for(name)
    return bool(notebooks.tested_function(test)) and not isinstance(error, AssertionError)


def run_set_up(source: str, namespace: Namespace) -> None:
    """Run the instructor's code for the names that it makes. If it fails, a test will say so.

    As in the sandbox, it goes on after an error, such as that of a call to a blank answer.
    """
    with redirect_stdout(io.StringIO()), _no_windows():
        for statement in each_statement(source):
            try:
                _evaluate([statement], namespace)
            except CourseError:
                raise
            except FileNotFoundError as error:
                namespace.lacked = error
            except Exception:
                continue


def _evaluate(code: Sequence[CodeType], namespace: Namespace) -> Any:
    """The value of the last piece."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return [eval(piece, namespace) for piece in code][-1]
    except MemoryError as error:  # the student's own would have ended their process instead
        raise Interrupted("the grader itself ran out of memory") from error
    finally:
        namespace.undo_changes()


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
def compiled(source: str) -> tuple[CodeType, CodeType]:
    """A cell's statements, and the expression whose value a notebook would show."""
    body, shown = _parsed(source), ast.parse("None", mode="eval")
    if body and isinstance(last := body[-1], ast.Expr):
        body, shown = body[:-1], ast.Expression(last.value)
    return compile(ast.Module(body, []), "<test>", "exec"), compile(shown, "<test>", "eval")


@lru_cache(maxsize=256)
def each_statement(source: str) -> list[CodeType]:
    compiler = codeop.Compile()  # it remembers `from __future__`
    try:
        modules: list[Any] = [ast.Module([statement], []) for statement in _parsed(source)]
        return [compiler(module, "<test>", "exec") for module in modules]
    except SyntaxError:
        return []


def _parsed(source: str) -> list[ast.stmt]:
    """The code in a magic such as `%time` stays, as in the sandbox. Other magics are left out."""
    body = magics.parse(source)[0].body
    return [node for node in body if not _is_magic(node)]


def _is_magic(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and ast.unparse(node).startswith("get_ipython()")
