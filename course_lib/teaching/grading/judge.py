"""Running a notebook: its `Problem` tests in this process, and all other code in the sandbox."""

import random
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from nbformat import NotebookNode, from_dict

from course_lib.checks import seeds
from course_lib.checks.answers import Raised
from course_lib.errors import CourseError
from course_lib.teaching import nbgrader_internals, notebooks
from course_lib.teaching.grading import as_released, in_grader, problem_cells, shared_code
from course_lib.teaching.grading.causes import Causes
from course_lib.teaching.grading.forking import in_a_fork
from course_lib.teaching.grading.given_variables import GivenVariables
from course_lib.teaching.grading.outputs import Outputs
from course_lib.teaching.grading.sandbox import blame
from course_lib.teaching.grading.sandbox.materials import Materials
from course_lib.teaching.grading.sandbox.process import Launcher, Limits
from course_lib.teaching.grading.sandbox.session import Ran, Session
from course_lib.teaching.grading.sandbox.watch import Interrupted
from course_lib.teaching.grading.sandbox.wire import Role, Variables
from course_lib.teaching.grading.self_contained import is_self_contained
from course_lib.teaching.grading.set_folder import SetFolder
from course_lib.teaching.grading.traces import may_leave_traces

_TRIES = 3  # of a notebook whose run the machine interrupts
# For tests in this process, as OpenBLAS asks without end for memory that it is refused.
_SPARE_MB = 400
_UNSEEN_PROBLEM = Raised(
    "ImportError",
    "the grader cannot tell that this test uses Problem; import it by that name in the cell",
)


@dataclass(frozen=True)
class Settings:
    """All that the marks depend on, besides the notebook."""

    private: Path  # a folder that students' code must not see, even if Python lies around it
    secret: str = ""
    limits: Limits = field(default_factory=Limits)
    contained: bool = True

    def runner(self) -> "Runner":
        """This process's runner, which stays warm between notebooks and in its forks."""
        return _runner(self)


@lru_cache(maxsize=1)
def _runner(settings: Settings) -> "Runner":
    return Runner(settings)


class Runner:
    """Runs one notebook after another, remembering the cases that they all share."""

    def __init__(self, settings: Settings) -> None:
        self.launcher = Launcher(settings.private, settings.limits, contained=settings.contained)
        self._secret = settings.secret
        self._memos: dict[str, dict[Any, dict[Any, Any]]] = {}  # by the secret

    def expect(self, notebook: NotebookNode, materials: Materials | None = None) -> None:
        """Have the sandbox start to load what such a notebook will import."""
        sources = [source for _, source in materials.modules()] if materials else []
        for cell in notebook.cells:
            if notebooks.tested_function(cell) and "in_sandbox" not in cell.source:
                sources += problem_cells.imports_of(cell.source)
            elif cell.cell_type == "code":
                sources.append(cell.source)
        self.launcher.expect("\n".join(sources))

    def run(
        self,
        notebook: NotebookNode,
        *,
        materials: Materials | None = None,
        trust_tests: bool = True,
        with_secret: bool = True,
    ) -> dict[int, bool]:
        """Fill in the outputs of every code cell, and note what lay behind lost marks.

        Tests that use `Problem` run in this process, unless `trust_tests` is off. Then they run
        like other tests, beside the student's code, which could forge their results. There, and
        here unless `with_secret`, their inputs do not derive from the secret.

        A `Problem` that fails while the set's variables differ between the two processes is tried
        in a second run, in which the sandbox is given the grader's before every cell.

        Returns the places, among the code cells, of the tests that ran in this process and share
        state with the notebook. In a kernel, those may give another mark. Each is True if a call
        between the two processes is known to have gone otherwise than it would there.

        If the machine keeps failing the code, this raises `CourseError`: there is no mark.
        """
        self.expect(notebook, materials)
        secret = self._secret if with_secret else ""
        result = self._result(notebook, materials, trust_tests, secret, restores=False)
        if result.in_doubt:
            again = self._result(notebook, materials, trust_tests, secret, restores=True)
            result.take_better(again, code_cells(notebook))
        result.fill_in(notebook)
        return result.sharing

    def _result(
        self,
        notebook: NotebookNode,
        materials: Materials | None,
        trust_tests: bool,
        secret: str,
        *,
        restores: bool,
    ) -> "_Result":
        attempt = partial(self._attempt, notebook, materials, trust_tests, secret, restores)
        needs_a_fork = trust_tests and _may_leave_traces(notebook, materials)
        for _ in range(_TRIES):
            try:
                return in_a_fork(attempt) if needs_a_fork else attempt()
            except Interrupted as interruption:
                why = interruption
        raise CourseError(
            f"{why}. That is no fault of the notebook, which was tried {_TRIES} times; "
            "put it right, and run the command again"
        ) from why

    def _attempt(
        self,
        notebook: NotebookNode,
        materials: Materials | None,
        trust_tests: bool,
        secret: str,
        restores: bool,
    ) -> "_Result":
        if not blame.can_reserve(_SPARE_MB * 10**6):
            raise Interrupted(f"this machine leaves the grader less than {_SPARE_MB} MB of memory")
        memos = self._memos.setdefault(secret, {})
        with (
            closing(Session(self.launcher, materials)) as session,
            closing(SetFolder(materials)) as folder,
            seeds.secret(secret),
        ):
            run = _Run(notebook, session, folder, materials, memos, trust_tests)
            result = run.finish(restores=restores)
        if digests := folder.opened.digests():
            self._memos.clear()  # so that the next notebook reads those files too
            result.stamps["outside_files"] = digests
        return result


@dataclass(frozen=True)
class _Result:
    """What came of running a notebook."""

    outputs: list[list[NotebookNode]]  # of each code cell
    found: list[dict[str, Any]]  # for the `metadata.found` of each
    notes: list[str]  # on what went wrong
    stamps: dict[str, Any]  # for `metadata.course`
    in_doubt: list[int]  # the places of tests that failed, and may have had other data
    sharing: dict[int, bool]  # as `Runner.run` returns

    def take_better(self, other: "_Result", cells: list[NotebookNode]) -> None:
        for place in self.in_doubt:
            test, outputs = cells[place], other.outputs[place]
            if _score(test, outputs) > _score(test, self.outputs[place]):
                self.outputs[place], self.found[place] = outputs, other.found[place]
                self.notes.append(
                    f"The notebook alters variables that the set gives, so the test "
                    f"{notebooks.grade_id(test)!r} was run with them put back."
                )

    def fill_in(self, notebook: NotebookNode) -> None:
        for cell, outputs, found in zip(
            code_cells(notebook), self.outputs, self.found, strict=True
        ):
            cell.outputs, cell.execution_count = outputs, None
            cell.metadata.pop("found", None)
            if found:
                cell.metadata.found = from_dict(found)
        notebooks.add_notes(notebook, self.notes)
        if self.stamps:
            notebook.metadata.course = {**notebook.metadata.get("course", {}), **self.stamps}


class _Run:
    """One run of a notebook, from the top."""

    def __init__(
        self,
        notebook: NotebookNode,
        session: Session,
        folder: SetFolder,
        materials: Materials | None,
        memos: dict[Any, dict[Any, Any]],
        trust_tests: bool,
    ) -> None:
        self._cells = code_cells(notebook)
        self._session, self._memos, self._trust_tests = session, memos, trust_tests
        self._causes = Causes([c.source for c in self._cells if not notebooks.is_test(c)])
        self._outputs = Outputs()
        self._namespace = in_grader.Namespace(session, self._causes, notebook.cells)
        self._in_folder, self._given = folder.entered, GivenVariables(self._namespace)

        # Tests and given cells come from the set's own notebook, so no student has a say in this.
        ours = [cell for cell in self._cells if role_of(cell) is not Role.STUDENT]
        sources = tuple(cell.source for cell in ours)
        uses = problem_cells.use_problem(sources, materials.modules() if materials else ())
        tests = {id(cell): used for cell, used in zip(ours, uses) if notebooks.is_test(cell)}
        # The tests that are yet to run in this process.
        self._in_grader = {cell for cell, used in tests.items() if used and trust_tests}
        self._places = {id(cell): place for place, cell in enumerate(ours)}
        self._shared = shared_code.of_each(sources)
        self._has_plain_tests = not all(tests.values())
        self._edition = sources, materials and materials.stamp()

    def finish(self, *, restores: bool) -> _Result:
        """Run every cell. If it `restores`, each begins with our values of the set's variables."""
        in_doubt, sharing, found = [], {}, []
        for place, cell in enumerate(self._cells):
            if restores and self._in_grader:
                self._restore()
            is_here = id(cell) in self._in_grader
            inherits, uses = is_here and self._inherits(cell), self._namespace.uses
            self._session.miscarried, self._session.warnings = False, set()
            ran = self._run_here(cell) if is_here else self._run_there(cell)
            if is_here and (inherits or self._namespace.uses > uses or self._session.miscarried):
                sharing[place] = self._session.miscarried
            if self._session.interruption:  # a test may have caught it
                raise self._session.interruption
            cell.outputs = from_dict(self._outputs.of(ran))
            found.append(ran.found)
            if not notebooks.is_test(cell):
                self._causes.ran(cell.source, ran.raised, is_students=_is_students(cell))
            elif _failed(cell, ran):
                self._causes.test_failed()
            if ran.caught and self._trust_tests and has_lost_marks(cell):
                for raised in ran.caught:
                    self._session.blame_the_machine(raised)
                    self._causes.plain_test_caught(notebooks.grade_id(cell), raised)
            if faults := self._causes.take_faults():
                found[-1] = found[-1] | {"faults": list(map(asdict, faults))}
            if self._session.warnings:
                found[-1] = found[-1] | {"warnings": sorted(self._session.warnings)}
            if is_here and not restores and self._is_in_doubt(cell, ran):
                in_doubt.append(place)
        stamps = {"lacks_a_package": True} if self._causes.lacks_a_package else {}
        outputs = [cell.outputs for cell in self._cells]
        return _Result(outputs, found, self._causes.notes(), stamps, in_doubt, sharing)

    def _inherits(self, test: NotebookNode) -> bool:
        """Whether it uses a variable, function or module of which the sandbox has its own."""
        shared = self._shared[self._places[id(test)]]
        return shared.has_variables or not is_self_contained(test.source, self._namespace)

    def _is_in_doubt(self, test: NotebookNode, ran: Ran) -> bool:
        is_partial = bool(ran.value) and not notebooks.report(test)  # its last line is a number
        if not (is_partial or _failed(test, ran)):
            return False
        with self._in_folder():
            return self._given.may_differ(self._session, in_grader.compiled(test.source))

    def _restore(self) -> None:
        with self._in_folder():
            generators = random.getstate(), np.random.get_state()  # noqa: NPY002
            variables = Variables(self._given.copies(), generators)
        self._session.assign(variables)

    def _run_here(self, test: NotebookNode) -> Ran:
        self._in_grader.remove(id(test))
        # Cases are shared between students only while no student's work has had a part in them.
        key, namespace = (self._edition, self._places[id(test)]), self._namespace
        namespace.memos = in_grader.Memos({} if namespace.is_personal else self._memos.pop(key, {}))
        shared, plain = self._shared[self._places[id(test)]], self._has_plain_tests
        with shared.around(self._session, has_plain_tests=plain, hidden=True), self._in_folder():
            ran = in_grader.run_test(test, namespace)
        if not namespace.is_personal:
            self._memos[key] = namespace.memos.kept
        return ran

    def _run_there(self, cell: NotebookNode) -> Ran:
        role = role_of(cell)
        plots = self._outputs.room_for_plots(role)
        code = "" if role is Role.GIVEN and cell.metadata.get("grader_only") else cell.source
        ran = self._session.run(
            code,
            role,
            most_plots=plots,
            like_nbgrader=self._has_plain_tests,
            is_strict=cell.metadata.get("is_strict") is True,
        )
        if role is not Role.STUDENT and self._in_grader:  # they may need what it makes
            set_up = [cell.source] if role is Role.GIVEN else problem_cells.imports_of(cell.source)
            with self._in_folder(), self._given.being_made():
                for source in set_up:
                    in_grader.run_set_up(source, self._namespace)
        if role is Role.TEST and self._trust_tests:
            if ran.is_marks:
                return replace(ran, raised=_UNSEEN_PROBLEM)
            self._causes.plain_test_ran(notebooks.grade_id(cell), ran.raised, bool(ran.warned))
        return ran


def code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def has_lost_marks(cell: NotebookNode) -> bool:
    if not notebooks.is_test(cell):
        return False
    try:
        return (nbgrader_internals.score(cell) or 0) < notebooks.points(cell) - 1e-9
    except CourseError:  # the test gives more than its points, which is refused later
        return False


def _score(test: NotebookNode, outputs: list[NotebookNode]) -> float:
    return nbgrader_internals.score(NotebookNode(test, outputs=outputs)) or 0


def _may_leave_traces(notebook: NotebookNode, materials: Materials | None) -> bool:
    """With no `Problem`, nothing of the notebook runs in this process."""
    ours = tuple(c.source for c in code_cells(notebook) if role_of(c) is not Role.STUDENT)
    modules = materials.modules() if materials else ()
    uses_problem = any(problem_cells.use_problem(ours, modules))
    return uses_problem and may_leave_traces((*ours, *(source for _, source in modules)))


def role_of(cell: NotebookNode) -> Role:
    if notebooks.is_test(cell):
        return Role.TEST
    return (
        Role.GIVEN if notebooks.is_given(cell) and not notebooks.is_answer(cell) else Role.STUDENT
    )


def _is_students(cell: NotebookNode) -> bool:
    """Whether the student wrote or changed this cell. Only the wording of notes depends on it."""
    return notebooks.is_answer(cell) or not (
        notebooks.is_given(cell) or as_released.is_untouched(cell)
    )


def _failed(test: NotebookNode, ran: Ran) -> bool:
    """Whether a test found fault with an answer. One that was left blank needs no explaining."""
    if report := notebooks.report(test):
        return any(not part["passed"] and part["mistake"] != "blank" for part in report["parts"])
    return (
        ran.raised is not None and "NotImplementedError" not in ran.raised.kind + ran.raised.detail
    )
