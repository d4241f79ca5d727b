"""Refusing a plain test that rests on a magic or a shell command which the sandbox skips.

Nothing would then fail it, so any answer would earn its marks.
"""

import ast
import re

from nbformat import NotebookNode

from course_lib.errors import CourseError
from course_lib.teaching import notebooks
from course_lib.teaching.grading import problem_cells
from course_lib.teaching.grading.judge import code_cells, role_of
from course_lib.teaching.grading.sandbox import magics
from course_lib.teaching.grading.sandbox.materials import Materials
from course_lib.teaching.grading.sandbox.wire import Role
from course_lib.teaching.grading.statements import globals_read, names_set

_CARRIED_OUT = {"cd", "file", "mkdir", "pylab", "run", "timeit", "writefile"}
#: Magics and programs that only install, configure or show something, if nothing reads the output.
_HARMLESS = {
    *("conda", "mamba", "mkdir", "pip", "pip3", "uv"),
    *("aimport", "autoreload", "config", "load_ext", "matplotlib", "precision", "reload_ext"),
    *("autosave", "colors", "pdb", "pprint", "unload_ext", "xmode"),
    *("html", "HTML", "javascript", "js", "latex", "markdown", "svg", "SVG"),
    *("cat", "date", "echo", "head", "ls", "pinfo", "pinfo2", "pwd", "tail", "wc", "who", "whos"),
}


def refuse(notebook: NotebookNode, materials: Materials | None) -> None:
    """Raises `CourseError` if a plain test has one, or uses what a read-only cell made with one."""
    ours = [cell for cell in code_cells(notebook) if role_of(cell) is not Role.STUDENT]
    sources = tuple(cell.source for cell in ours)
    uses = problem_cells.use_problem(sources, materials.modules() if materials else ())
    resting: dict[str, str] = {}  # each name that rests on one, and on which
    plain = [at for at, cell in enumerate(ours) if notebooks.is_test(cell) and not uses[at]]
    for cell, uses_problem in zip(ours[: max(plain, default=-1) + 1], uses):
        for statement in [] if uses_problem else _statements(cell.source):
            read = globals_read(statement) & resting.keys() if resting else set()
            skipped = _skipped(statement) or (resting[min(read)] if read else "")
            if skipped and notebooks.is_test(cell):
                raise CourseError(
                    f"the test cell {notebooks.grade_id(cell)} rests on {skipped}, which the "
                    "grader skips, so it could pass any answer: write the check in Python"
                )
            if skipped:
                resting.update(dict.fromkeys(names_set(statement), skipped))
            elif isinstance(statement, ast.Assign):
                for target in statement.targets:
                    resting.pop(ast.unparse(target), None)


def _statements(source: str) -> list[ast.stmt]:
    try:
        return magics.parse(source, timeit=True)[0].body
    except (SyntaxError, ValueError, RecursionError):
        return []


def _skipped(statement: ast.stmt) -> str:
    """The first that may matter, as it is written; or ""."""
    nodes = list(ast.walk(statement))
    unread = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        match magics.magic(node), magics.command(node):
            case (name, _, *body), _ if name not in _CARRIED_OUT:
                if name not in _HARMLESS or node not in unread:
                    return f"%%{name}" if body else f"%{name}"
            case _, str(command):
                program = re.sub(r"^\S+ -m ", "", command.strip()).partition(" ")[0]
                is_compound = re.search(
                    r">(?!=|&| */dev/null)|[|;`]|&&", re.sub(r"\"[^\"]*\"|'[^']*'", "", command)
                )
                if program not in _HARMLESS or is_compound or node not in unread:
                    return f"!{program}"
    return ""
