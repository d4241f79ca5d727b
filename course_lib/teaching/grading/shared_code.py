"""What a `Problem` cell defines for the whole notebook, and so must define in the sandbox too."""

import ast
import builtins
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

from nbformat import NotebookNode

from course_lib.teaching import notebooks, packed_checks
from course_lib.teaching.grading import problem_cells
from course_lib.teaching.grading.sandbox.session import Session
from course_lib.teaching.grading.sandbox.wire import Role
from course_lib.teaching.grading.statements import globals_read, names_provided, statements

_BUILT_IN = {*dir(builtins)} - {"globals", "locals", "vars"}


class SharedCode(NamedTuple):
    """To run in the sandbox, around the test. Only `hidden_imports` is unknown to students."""

    before: str
    after: str
    hidden_imports: str
    has_variables: bool  # whether it assigns to any, which each process then does for itself

    @contextmanager
    def around(self, session: Session, *, has_plain_tests: bool, hidden: bool) -> Iterator[None]:
        """Only a plain test has any use for hidden imports, or the library's mathematics, there."""
        role = Role.GIVEN if has_plain_tests else Role.STUDENT
        if self.before:
            session.run(self.before, role)
        yield
        imports = self.hidden_imports if hidden and has_plain_tests else ""
        if after := f"{self.after}\n{imports}".strip():
            session.run(after, role)


@lru_cache(maxsize=32)
def of_each(cells: tuple[str, ...]) -> list[SharedCode]:
    """`cells` are the set's tests and read-only cells, in order."""
    known, found = set(_BUILT_IN), []
    for source in cells:
        visible = statements(packed_checks.code_of(notebooks.visible(source)))
        tested = notebooks.tested_function(NotebookNode(cell_type="code", source=source))
        parts: tuple[list[str], list[str]] = [], []
        has_variables = False
        has_begun = False  # to use the student's work
        for node in visible:
            if is_shared := _is_shared(node, known, tested):
                parts[has_begun].append(ast.unparse(node))
                known |= names_provided(node) - {"Problem"}
                has_variables |= isinstance(node, ast.Assign | ast.AnnAssign)
            has_begun |= not is_shared and not isinstance(node, ast.FunctionDef)
        seen = set(map(ast.unparse, visible))
        hidden = [line for line in problem_cells.imports_of(source) if line not in seen]
        before, after = map("\n".join, parts)
        found.append(SharedCode(before, after, "\n".join(hidden), has_variables))
    return found


def _is_shared(node: ast.stmt, known: set[str], tested: str | None) -> bool:
    """An import, a definition, or an assignment that rests on nothing of the student's."""
    if tested in names_provided(node):
        return False
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return not any(isinstance(n, ast.Name) and n.id == "Problem" for n in ast.walk(node))
    if isinstance(node, ast.Assign | ast.AnnAssign):
        own = {each.target.id for each in ast.walk(node) if isinstance(each, ast.NamedExpr)}
        return globals_read(node) <= known | own
    return isinstance(node, ast.Import | ast.ImportFrom)
