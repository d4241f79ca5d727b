"""What a test cell ends in: a `CheckFailed` for the student, or `Marks` for the grader."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import asdict, dataclass
from typing import Any, Self

#: The output type under which a graded notebook stores each `Report`.
MIME_TYPE = "application/vnd.course-lib.report+json"


class CheckFailed(AssertionError):
    """A visible check failed."""

    def _render_traceback_(self) -> list[str]:
        # IPython shows this in place of a traceback through the checker's own code.
        return str(self).splitlines()


@dataclass(frozen=True)
class PartResult:
    """How an answer fared on one kind of case. It holds nothing of the hidden inputs."""

    kind: str
    marks: float
    passed: bool
    mistake: str = ""
    hint: str = ""
    #: All of `marks` if it passed; otherwise the share of the returned values that were right.
    earned: float = 0
    #: Which of the returned values were right and which wrong, if there were both.
    values: str = ""

    def __str__(self) -> str:
        marks = f"{self.earned:.3g} of {self.marks:g}" if self.values else f"{self.marks:g}"
        words = ["✓" if self.passed else "✗", f"{self.kind} ({marks})", self.values, self.hint]
        return " ".join(filter(None, words))


@dataclass(frozen=True)
class Report:
    """The result of one problem's hidden tests, and the sections of the book to reread."""

    function: str
    reread: dict[str, str]
    parts: list[PartResult]


class Marks(float):
    """The marks earned. nbgrader reads the plain number, and feedback reads the report."""

    report: Report

    def __new__(cls, report: Report) -> Self:
        earned = sum(part.earned for part in report.parts)
        # Unrounded, 1.1 + 2.2 is over 3.3, and nbgrader refuses more than a cell's points.
        marks = super().__new__(cls, round(earned, 10))
        marks.report = report
        if (awarded := _awarded.get()) is not None:
            awarded.append(marks)
        return marks

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        return {"text/plain": repr(float(self)), MIME_TYPE: asdict(self.report)}


_awarded: ContextVar[list[Marks] | None] = ContextVar("awarded", default=None)


@contextmanager
def awarding() -> Iterator[list[Marks]]:
    """Lists the marks that are worked out within this, whatever then becomes of them."""
    awarded: list[Marks] = []
    token = _awarded.set(awarded)
    try:
        yield awarded
    finally:
        _awarded.reset(token)
