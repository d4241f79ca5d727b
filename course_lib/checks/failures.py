"""One call that went wrong: its input, what was expected and what came back."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from course_lib.checks import answers, compare, display
from course_lib.checks.answers import Raised
from course_lib.checks.definitions import Definition
from course_lib.checks.draws import RandomResult
from course_lib.checks.forms import MALFORMED
from course_lib.checks.marker import Arguments, Function, Part, expected_of

#: The most numbers that are written out, of an input and of a result.
MOST_GIVEN, MOST_RETURNED = 300, 40
_NOT_RETURNED = {
    *answers.STOPPED,
    answers.USES_REFERENCE[0],
    answers.TOO_LARGE[0],
    "not_plain_data",
}


@dataclass(frozen=True)
class Piece:
    """A result, or one value of a tuple. Where a judge decides, nothing is `expected`."""

    name: str
    expected: str
    got: str
    right: bool = False
    remark: str = ""


@dataclass(frozen=True)
class Failure:
    """All text and numbers. Whether a student may see it depends on where its input is from."""

    call: str
    size: int  # of the input, in numbers
    is_abridged: bool
    has_function: bool
    pieces: list[Piece] = field(default_factory=list)
    error: str = ""  # a traceback, or what stopped the call
    hint: str = ""
    #: The kind of case, if this is a visible example.
    example: str = ""
    #: Such as "Your code raised ValueError.", or "" if the call returned.
    stop: str = ""
    #: Whether it fails in another way than the marked inputs did.
    is_another_fault: bool = False

    @property
    def can_be_pasted(self) -> bool:
        return not self.is_abridged and not self.has_function

    def bears_out(self, mistake: str, hint: str) -> bool:
        """Whether it fails in the way that a part's hint says: by that error, or with none."""
        if hint.startswith(answers.RAISED) or mistake in _NOT_RETURNED:
            return bool(self.stop) and hint.startswith(self.stop)
        return bool(mistake) or not self.stop  # a named mistake may itself raise an error


class Examiner:
    """Says what is wrong with the results of one problem. If `in_full`, nothing is abridged."""

    def __init__(self, problem: Definition, *, in_full: bool = False) -> None:
        self._problem, self._tolerance = problem, problem.tolerance
        self._most_given = np.inf if in_full else MOST_GIVEN
        self._most_returned = np.inf if in_full else MOST_RETURNED

    def compared(
        self, arguments: Arguments, got: Any, expected: Any, *, is_view: bool = False
    ) -> Failure | None:
        """None if `got` is right. A view of a result need not be the tuple that `returns` names."""
        if self._tolerance.accepts(got, expected):
            return None
        if isinstance(got, Raised):
            return self._failure(arguments, got, [Piece("", self._text(expected), "")])
        pieces = self._pieces(got, expected, () if is_view else self._problem.returns)
        return self._failure(arguments, got, pieces)

    def judged(self, arguments: Arguments, got: Any, judge: Function) -> Failure | None:
        """None if the judge finds no fault."""
        if isinstance(got, Raised):
            return self._failure(arguments, got, [])
        hint: str | None
        if got is None:
            hint = self._tolerance.diagnose(None, None)
        else:
            try:
                mistake = judge(got, *arguments.values())
            except MALFORMED:
                hint = "The result does not have the form that the question asks for."
            else:
                hint = self._problem.hints[mistake] if mistake else None
        if hint is None:
            return None
        return replace(self._failure(arguments, got, [Piece("", "", self._text(got))]), hint=hint)

    def on_marked_inputs(self, part: Part) -> list[Failure]:
        """Try the answer just as marking does. What comes of it is for the instructor alone."""
        problem, reference = self._problem, self._problem.reference
        cases = part.inputs(problem.name)
        expected = [expected_of(reference, case) for case in cases if reference and not part.judge]
        problem.answer.begin()
        failures = []
        for i, got in enumerate(answers.call_each(problem.answer, cases, quiet=True)):
            if part.judge:
                failures.append(self.judged(cases[i], got, part.judge))
            else:
                failures.append(self.compared(cases[i], got, expected[i]))
        return list(filter(None, failures))

    def _failure(self, arguments: Arguments, got: Any, pieces: list[Piece]) -> Failure:
        size = display.size(arguments)
        return Failure(
            display.as_call(self._problem.name, arguments, self._most_given),
            size,
            is_abridged=size > self._most_given,
            has_function=not display.can_be_typed(arguments),
            pieces=pieces,
            error=traceback_of(got) if isinstance(got, Raised) else "",
            stop=replace(got, cause="").mistake[1] if isinstance(got, Raised) else "",
        )

    def _pieces(self, got: Any, expected: Any, names: Sequence[str]) -> list[Piece]:
        is_sequence = isinstance(got, tuple | list) or np.ndim(got) > 0
        if not (isinstance(expected, tuple) and is_sequence and len(got) == len(expected)):
            return [self._piece("", got, expected)]
        names = names or [f"result {number}" for number in range(1, len(expected) + 1)]
        return list(map(self._piece, names, got, expected))

    def _piece(self, name: str, got: Any, expected: Any) -> Piece:
        right = self._tolerance.accepts(got, expected)
        remark = "" if right else self._difference(got, expected)
        return Piece(name, self._text(expected), self._text(got), right, remark)

    def _difference(self, got: Any, expected: Any) -> str:
        """Where the two differ, if the eye needs help to find it."""
        if isinstance(expected, RandomResult):
            return (
                f"{self._tolerance.diagnose(got, expected)} {compare.detail(got, expected)}".strip()
            )
        try:
            a, b = np.asarray(got), np.asarray(expected)
        except ValueError:
            return ""
        if isinstance(expected, tuple) or not {a.dtype.kind, b.dtype.kind} <= set("biuf"):
            return ""
        if a.squeeze().shape != b.squeeze().shape:
            return f"Yours has the shape {a.shape}, and should have the shape {b.shape}."
        if b.size < 2:
            return ""
        a, b = a.reshape(b.shape).astype(float), b.astype(float)
        wrong = np.argwhere(~np.isclose(a, b, self._tolerance.relative, self._tolerance.absolute))
        if len(wrong) == 0 or len(wrong) == b.size <= self._most_returned:
            return ""
        first = tuple(wrong[0])
        return (
            f"Right in {b.size - len(wrong):,} of {b.size:,} entries. Entry {wrong[0].tolist()} is "
            f"{display.rounded_text(a[first])}, and should be {display.rounded_text(b[first])}."
        )

    def _text(self, value: Any) -> str:
        return display.as_text(value, self._most_returned)


def traceback_of(raised: Raised) -> str:
    """The notebook's lines that an exception passed through, and its message."""
    if raised.mistake[0] not in ("", "blank") and not raised.frames:
        return raised.cause or raised.mistake[1]
    steps = [
        f"Line {number} of {'the cell' if name == '<module>' else f'the cell with {name}'}:\n"
        f"    {line}"
        for name, number, line in raised.frames
    ]
    return "\n".join([*dict.fromkeys(steps), f"{raised.kind}: {raised.message}".removesuffix(": ")])
