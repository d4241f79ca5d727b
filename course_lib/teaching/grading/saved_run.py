"""What a submitted notebook's outputs show of how it ran for the student.

They can write anything there, so it may hold a mark, and never gives one.
"""

import re
from dataclasses import dataclass
from typing import Any, Self

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.grading.matching import Matching


@dataclass(frozen=True)
class SavedRun:
    python: list[int]  # the first two numbers of its version, if the notebook says
    passed: list[str]  # the tests whose visible checks passed
    ran: list[str]  # the text of each cell that ran with no error
    errors: dict[str, str]  # by the name of the test, or the text of any other cell

    @classmethod
    def of(cls, submitted: NotebookNode, matching: Matching) -> Self:
        passed, ran, errors = [], [], {}
        for cell, role in zip(matching.theirs, matching.roles):
            test = role if role and notebooks.is_test(matching.ours[role]) else None
            if raised := _outputs(cell, "error"):
                errors[test or cell.source] = "\n".join(
                    f"{each.get('ename')}: {each.get('evalue')!s:.5000}" for each in raised
                )
            elif test and _has_passed(cell, matching.ours[test]):
                passed.append(test)
            elif _was_run(cell):
                ran.append(cell.source)
        version = _field(_field(submitted.get("metadata"), "language_info"), "version")
        numbers = re.match(r"(\d{1,2})\.(\d{1,3})", str(version))
        return cls(list(map(int, numbers.groups())) if numbers else [], passed, ran, errors)

    def imported(self, module: str) -> bool:
        """Whether a cell that imports it ran, and none says that it is missing."""
        package = re.escape(module.partition(".")[0])
        lacks = re.compile(rf"No module named '{package}\b")
        imports = re.compile(rf"(?m)^[ \t]*(from|import)\b.*\b{package}\b")
        return any(map(imports.search, self.ran)) and not any(
            map(lacks.search, self.errors.values())
        )


def _has_passed(theirs: NotebookNode, test: NotebookNode) -> bool:
    streams = _outputs(theirs, "stream")
    if function := notebooks.tested_function(test):
        return any(f"✓ {function} passes" in str(stream.get("text")) for stream in streams)
    return _was_run(theirs) and not any(stream.get("name") == "stderr" for stream in streams)


def _was_run(cell: NotebookNode) -> bool:
    """Colab may keep its own record in place of the count."""
    is_ok = _field(cell.metadata.get("executionInfo"), "status") == "ok"
    return is_ok or bool(cell.get("execution_count") or cell.get("outputs"))


def _outputs(cell: NotebookNode, kind: str) -> list[dict[str, Any]]:
    outputs = cell.get("outputs")
    listed = outputs if isinstance(outputs, list) else []
    return [output for output in listed if _field(output, "output_type") == kind]


def _field(fields: object, name: str) -> object:
    return fields.get(name) if isinstance(fields, dict) else None
