"""Whose code a test would meet, at a place among the student's cells.

Code that the set gives below a test may define what it tests, so that one slip costs no marks
twice. And a student who is stuck may borrow a function, to get on with the next problem.
"""

import ast
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from nbformat import NotebookNode

from course_lib.teaching import nbgrader_internals, notebooks
from course_lib.teaching.grading import blanks, needs
from course_lib.teaching.grading.matching import Matching, asked_for, writes_a_file
from course_lib.teaching.grading.statements import names_provided, names_set, statements


class Providers:
    """Those of the names that one test reads. Places are on the scale of the student's cells."""

    def __init__(self, matching: Matching, test: str) -> None:
        self._matching, ours = matching, matching.ours
        names, read = list(ours), needs.read_by(ours[test])
        above, self._below = names[: names.index(test)], names[names.index(test) + 1 :]
        answers = [ours[name] for name in above if notebooks.is_answer(ours[name])]
        asking = (role for role in above if notebooks.is_answer(ours[role]))
        self._asking = {name: role for role in asking for name in asked_for(ours[role])}
        self._asked = read & self._asking.keys()
        given = [ours[name] for name in above if not notebooks.is_answer(ours[name])]
        self._given = {name for cell in given for name in _provided(cell)}
        imported = self._given - {name for cell in given for name in _set(cell)}
        self._read = self._asked | (read - imported - _provided(ours[test]))
        self._started = {name for blank in answers for name in _starter_code(blank)} - self._asked

    def replaced_at(self, place: float) -> int | None:
        """The position of the set's later code, if the test would meet that and no answer."""
        replaced: dict[str, int] = {}
        for i, cell in self._cells_above(place):
            ours = self._provided_by_ours(i)
            replaced = dict.fromkeys(ours, i) | replaced
            if replaced and not self._is_given_below(i) and (made := _provided(cell) & self._read):
                # What they have worked out since goes with the data as it now is.
                mended = (made | self._given) - ours if made - ours else set()
                replaced = {name: at for name, at in replaced.items() if name not in mended}
        return min(replaced.values(), default=None)

    def given_above(self, place: float) -> set[str]:
        """The names that the set's later code has by then defined, and its earlier has not."""
        later = (self._provided_by_ours(i) for i, _ in self._cells_above(place))
        return set().union(*later) - self._given

    def borrowed_at(self, place: float) -> str:
        """A function that the test would meet as a later problem has it, and with no `def`."""
        return min((name for name in self._asked if self._is_borrowed(name, place)), default="")

    def _is_borrowed(self, name: str, place: float) -> bool:
        """A later problem is below the answer that asks for `name`, wherever the test is."""
        ours = self._matching.ours
        roles, is_borrowed, is_later = list(ours), False, False
        later = roles[roles.index(self._asking[name]) + 1 :]
        opening = set(_leading_to_answers(later, ours))
        for i, cell in self._cells_above(place):
            role = self._matching.roles[i]
            is_later |= role in opening
            if role in later and role not in self._below and name in _provided(ours[role]):
                continue  # the set itself wraps the answer for its test
            if name in _provided(cell) and not _only_wraps(cell, name):
                is_its_answer = role not in later and notebooks.is_answer(cell)
                is_borrowed = is_later and not is_its_answer and name not in asked_for(cell)
        return is_borrowed

    def _cells_above(self, place: float) -> Iterator[tuple[int, NotebookNode]]:
        for i, (cell, role) in enumerate(zip(self._matching.theirs, self._matching.roles)):
            if i < place and not (role and notebooks.is_test(self._matching.ours[role])):
                yield i, cell

    def _is_given_below(self, i: int) -> bool:
        role = self._matching.roles[i]
        return role in self._below and not notebooks.is_answer(self._matching.ours[role])

    def _provided_by_ours(self, i: int) -> set[str]:
        """In an answer's cell, what its starter code provides, unless they provide it again."""
        role = self._matching.roles[i]
        if not role or role not in self._below:
            return set()
        ours = self._matching.ours[role]
        if not notebooks.is_answer(ours):
            return _provided(ours) & self._read
        starter, theirs = _starter_code(ours), _starter_code(self._matching.theirs[i])
        return {name for name in self._read - self._started if 0 < theirs[name] <= starter[name]}


def note_doubts(graded: NotebookNode) -> None:
    """A test that may owe its marks to another's code gets the reason as `metadata.doubt`."""
    failed: set[str] = set()  # the names of the student's cells that raised
    cells = [cell for cell in graded.cells if cell.cell_type == "code"]
    for at, cell in enumerate(cells):
        if notebooks.is_test(cell) and (name := _imported_over(cell, cells[:at])):
            cell.metadata.doubt = f"it was graded on an imported {name}, and not the student's def"
        if notebooks.is_by_student(cell):
            made = _provided(cell)
            failed = failed | made if notebooks.first_error(cell) else failed - made
        if not (moved := cell.metadata.pop("moved", None)) or not nbgrader_internals.score(cell):
            continue
        if name := moved["borrowed"]:
            cell.metadata.doubt = f"it was graded on a later problem's {name}, which has no def"
        elif name := min(failed.intersection(moved["given"]), default=""):
            cell.metadata.doubt = (
                f"it was graded below the set's own {name}, and the student's cell raised an error"
            )


def _imported_over(test: NotebookNode, above: list[NotebookNode]) -> str:
    """A function that the test met as an import had left it, over their `def` or unnamed."""
    cells = [cell for cell in above if not (notebooks.is_test(cell) or writes_a_file(cell))]
    foreign = cells[-1].metadata.get("found", {}).get("foreign", ()) if cells else ()
    for name in sorted(needs.read_by(test).intersection(foreign)):
        theirs = (cell.source for cell in cells if notebooks.is_by_student(cell))
        code = (node for cell in cells for node in statements(cell.source))
        makers = [node for node in code if names_provided(node) & {name, "*"}]
        match makers[-1:]:
            case [ast.FunctionDef(decorator_list=[])]:  # a magic, such as `%pylab`, has replaced it
                return name
            case [last] if name not in names_set(last):
                if "*" in names_provided(last) or any(blanks.is_written(name, s) for s in theirs):
                    return name
    return ""


def _leading_to_answers(roles: list[str], ours: dict[str, NotebookNode]) -> Iterator[str]:
    """All but those between an answer and its test, such as a hint."""
    leads_to_a_test = False
    for role in reversed(roles):
        if notebooks.is_answer(ours[role]) or notebooks.is_test(ours[role]):
            leads_to_a_test = notebooks.is_test(ours[role])
        if not leads_to_a_test:
            yield role


def _only_wraps(cell: NotebookNode, name: str) -> bool:
    """As `f = np.vectorize(f)` does."""
    makers = (node for node in statements(cell.source) if name in names_provided(node))
    calls = (node.value if isinstance(node, ast.Assign) else None for node in makers)
    return all(isinstance(call, ast.Call) and name in map(ast.unparse, call.args) for call in calls)


def _starter_code(cell: NotebookNode) -> Counter[str]:
    """How many of its statements provide each name, leaving out those that hold a blank."""
    code = statements(cell.source) if cell.cell_type == "code" else []
    whole = (node for node in code if not blanks.has_a_blank(node))
    return Counter(name for node in whole for name in names_provided(node))


def _provided(cell: NotebookNode) -> set[str]:
    if cell.cell_type != "code" or writes_a_file(cell):
        return set()
    return set(_names_provided(cell.source))


@lru_cache(maxsize=1024)
def _names_provided(source: str) -> frozenset[str]:
    return frozenset(name for node in statements(source) for name in names_provided(node))


def _set(cell: NotebookNode) -> set[str]:
    code = statements(cell.source) if cell.cell_type == "code" else []
    return {name for node in code for name in names_set(node)}
