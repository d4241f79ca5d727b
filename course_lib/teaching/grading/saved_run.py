"""What a submitted notebook's outputs show of how it ran for the student.

They can write anything there, so it may hold a mark, and never gives one.
"""

import math
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.grading import check_cells, formatting
from course_lib.teaching.grading.matching import Matching, same_text
from course_lib.teaching.grading.providers import Providers
from course_lib.teaching.grading.sandbox.surroundings import MAX_OUTPUT
from course_lib.teaching.grading.sandbox.version_warnings import gist
from course_lib.teaching.packed_checks import is_packed, packed


@dataclass(frozen=True)
class Verdict:
    """What the outputs of a test's visible part show, in either run."""

    error: str
    warned: bool
    number: float | None  # that it ended in

    @classmethod
    def of(cls, check: NotebookNode) -> Self:
        number = None
        for result in _outputs(check, "execute_result"):
            with suppress(ValueError):
                number = float(_text(_field(result.get("data"), "text/plain")))
        warned = any(stream.get("name") == "stderr" for stream in _outputs(check, "stream"))
        return cls(_error(check), warned, number)

    def is_worse_than(self, passed: "Verdict") -> bool:
        if self.number is not None and passed.number is not None and self.number < passed.number:
            return True
        return bool(self.error) or (self.warned and not passed.warned)


@dataclass(frozen=True)
class SavedRun:
    #: The first two numbers of its version, if the notebook says.
    python: list[int] = field(default_factory=list)
    #: The `Verdict` of each test that ran, as the set now has it.
    checks: dict[str, dict[str, Any]] = field(default_factory=dict)
    #: The text of each cell that ran with no error.
    ran: list[str] = field(default_factory=list)
    #: By the name of the test, or the text of any other cell.
    errors: dict[str, str] = field(default_factory=dict)
    #: Where in its cell each of those arose, or 0.
    lines: dict[str, int] = field(default_factory=dict)
    #: The `gist` of each warning that it shows.
    warnings: list[str] = field(default_factory=list)
    #: Those of the FutureWarnings that are about the notebook's own code, by the keys of `errors`.
    foretold: dict[str, list[str]] = field(default_factory=dict)
    #: The execution count of each cell that ran with no error, and the text that it showed.
    shown: dict[str, tuple[int, str]] = field(default_factory=dict)

    @classmethod
    def of(cls, submitted: NotebookNode, matching: Matching) -> Self:
        checks: dict[str, dict[str, Any]] = {}
        ran, errors, lines, foretold, printed = [], {}, {}, {}, {}
        warnings: set[str] = set()
        for i, (cell, role) in enumerate(zip(matching.theirs, matching.roles)):
            if cell.cell_type != "code" or not _was_run(cell):
                continue
            test = role if role and notebooks.is_test(matching.ours[role]) else None
            if error := _error(cell):
                errors[test or cell.source], lines[test or cell.source] = error, _line(cell)
            else:
                ran.append(cell.source)
                count = cell.get("execution_count")
                printed[cell.source] = count if isinstance(count, int) else 0, text_shown(cell)
            shown = _warnings(cell)
            warnings.update(warning for _, warning in shown)
            own = (warning for file, warning in shown if "-packages" not in file)
            foretold[test or cell.source] = [w for w in own if w.startswith("FutureWarning")]
            if not test or not _is_evidence(cell, matching.ours[test]):
                continue
            has_passed = test in checks and not checks[test]["error"]  # in another copy
            if not has_passed and Providers(matching, test).replaced_at(i) is None:
                checks[test] = asdict(Verdict.of(cell))
        version = _field(_field(submitted.get("metadata"), "language_info"), "version")
        numbers = re.match(r"(\d{1,2})\.(\d{1,3})", str(version))
        python = list(map(int, numbers.groups())) if numbers else []
        return cls(python, checks, ran, errors, lines, sorted(warnings), foretold, printed)

    def verdict(self, test: str) -> Verdict | None:
        return Verdict(**self.checks[test]) if test in self.checks else None

    def has_run(self, source: str) -> bool:
        """Whether this code ran with no error. It may be only a part of their cell."""
        if source in self.ran or source in self.errors:
            return source in self.ran
        lines = _lines(notebooks.visible(source))
        return any(lines <= _lines(cell) for cell in self.ran)

    def stopped_at(self, source: str) -> float:
        """The first line of this code that is not known to have run."""
        return math.inf if self.has_run(source) else self.lines.get(source, 0)

    def imported(self, module: str) -> bool:
        """Whether a cell that imports it was run, and none says that it is missing."""
        package = re.escape(module.partition(".")[0])
        lacks = re.compile(rf"No module named '{package}\b")
        imports = re.compile(rf"(?m)^[ \t]*(from|import)\b.*\b{package}\b")
        is_imported = any(map(imports.search, [*self.ran, *self.errors]))
        return is_imported and not any(map(lacks.search, self.errors.values()))


def text_shown(cell: NotebookNode) -> str:
    """What it printed or displayed, and then its value. It is "" if the grader keeps less."""
    text = "".join(
        _text(each.get("text"))
        if each.get("name") == "stdout"
        else _text(_field(each.get("data"), "text/plain") or "") + "\n"
        for each in _outputs(cell, "stream", "display_data", "execute_result")
    ).strip()
    return text if len(text) < MAX_OUTPUT else ""


def _is_evidence(theirs: NotebookNode, test: NotebookNode) -> bool:
    """Whether it is the present check, whatever was typed around it, and shows how that went."""
    text = packed(test.source) if is_packed(theirs.source) else notebooks.visible(test.source)
    is_whole = same_text(theirs.source, test.source)  # as in the solution
    is_ours = is_whole or same_text(check_cells.split(theirs.source, text)[1], text)
    if not (is_ours or formatting.has_all_of(theirs.source, text)):
        return False
    if (function := notebooks.tested_function(test)) and not _error(theirs):
        printed = (_text(stream.get("text")) for stream in _outputs(theirs, "stream"))
        return any(f"✓ {function} passes" in each for each in printed)
    return True


def _was_run(cell: NotebookNode) -> bool:
    """Colab may keep its own record in place of the count."""
    is_ok = _field(cell.metadata.get("executionInfo"), "status") == "ok"
    return is_ok or bool(cell.get("execution_count") or cell.get("outputs"))


def _error(cell: NotebookNode) -> str:
    errors = _outputs(cell, "error")
    return "\n".join(f"{each.get('ename')}: {each.get('evalue')!s:.5000}" for each in errors)


def _warnings(cell: NotebookNode) -> set[tuple[str, str]]:
    """The file and the `gist` of each."""
    text = "\n".join(_text(stream.get("text")) for stream in _outputs(cell, "stream"))
    found = re.findall(r"(?m)^(.{0,300}?):\d{1,6}: (\w+: .*)", text)
    return {(file, gist(warning)) for file, warning in found}


def _line(cell: NotebookNode) -> int:
    """The first that IPython's traceback points at."""
    traceback = "".join(_text(each.get("traceback")) for each in _outputs(cell, "error"))
    found = re.search(r"-> (\d{1,6}) ", re.sub(r"\x1b\[[\d;]*m", "", traceback))
    return int(found[1]) if found else 0


def _lines(source: str) -> set[str]:
    return set(map(str.strip, source.split("\n"))) - {""}


def _outputs(cell: NotebookNode, *kinds: str) -> list[dict[str, Any]]:
    outputs = cell.get("outputs")
    listed = outputs if isinstance(outputs, list) else []
    return [output for output in listed if _field(output, "output_type") in kinds]


def _text(value: object) -> str:
    return "".join(map(str, value)) if isinstance(value, list) else str(value)


def _field(fields: object, name: str) -> object:
    return fields.get(name) if isinstance(fields, dict) else None
