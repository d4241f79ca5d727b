"""Trying an answer on a problem's visible examples."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from course_lib.checks import answers
from course_lib.checks.answers import Raised
from course_lib.checks.compare import Tolerance, detail
from course_lib.checks.forms import MALFORMED, in_any_form
from course_lib.checks.marker import Arguments, Function
from course_lib.checks.messages import explain, right_and_wrong


@dataclass(frozen=True)
class Example:
    kind: str
    arguments: Arguments
    expected: Any
    view: Function | None
    #: What each named mistake gives. Of a mistake that is not listed, the example says nothing.
    mistakes: Mapping[str, Any]

    def result_of(self, function: Function, *, quiet: bool = False) -> Any:
        """What is to be compared with `expected`, or a `Raised`."""
        return self.viewed(answers.call(function, self.arguments, quiet=quiet))

    def viewed(self, got: Any) -> Any:
        if self.view and not isinstance(got, Raised):
            with suppress(*MALFORMED):  # then it fails as it stands
                return in_any_form(self.view, got)
        return got


Evidence = list[tuple[Example, Any]]  # each example, and what the answer made of it


@dataclass(frozen=True)
class VisibleCheck:
    name: str
    tolerance: Tolerance
    hints: Mapping[str, str]
    returns: Sequence[str]
    reread: Iterable[str]

    def failure(self, answer: Any, examples: Sequence[Example]) -> str:
        """The message about the first example that fails, or "" if none does."""
        if obstacle := answers.obstacle(self.name, answer):
            return f"✗ {self.name}: {obstacle[1]}"
        passed: Evidence = []
        for example in examples:
            got = example.result_of(answer)
            if self.tolerance.accepts(got, example.expected):
                passed.append((example, got))
            elif isinstance(got, Raised):
                return self._about_exception(example, got)
            else:
                later = _results(answer, examples[len(passed) + 1 :])
                return self._about_result(example, got, passed + later)
        return ""

    def _about_exception(self, example: Example, raised: Raised) -> str:
        mistake, hint = raised.mistake
        if mistake == "blank":
            return f"✗ {self.name}: not answered yet (it raises NotImplementedError)."
        if mistake:
            return f"✗ {self.name}, on {example.kind}: {hint}"
        return self._explain(example, raised, "")

    def hint(self, example: Example, got: Any, others: Evidence) -> str:
        """The likely mistake behind a wrong result, given the results of the other examples."""
        if mistake := self._named(example, [(example, got), *others]):
            return self.hints[mistake]
        # A view shows another quantity, which the same slip would change in another way.
        alike = [(g, other.expected) for other, g in others if other.view is example.view]
        return self.tolerance.diagnose(got, example.expected, alike)

    def _about_result(self, example: Example, got: Any, others: Evidence) -> str:
        hint = f"{self.hint(example, got, others)} {detail(got, example.expected)}".strip()
        if self.returns and not example.view:
            right = self.tolerance.right_values([(got, example.expected)], self.returns)
            hint = f"{right_and_wrong(right, self.returns)} {hint}".strip()
        return self._explain(example, got, hint)

    def _named(self, failed: Example, evidence: Evidence) -> str | None:
        """The mistake that explains `failed`, if no example refutes it and no other is as good."""
        explained = {}
        for name in failed.mistakes:
            listed = [(example, got) for example, got in evidence if name in example.mistakes]
            if all(
                self.tolerance.accepts(got, example.mistakes[name], of_mistake=True)
                for example, got in listed
            ):
                explained[name] = {
                    id(example)
                    for example, got in listed
                    if not self.tolerance.accepts(got, example.expected)
                }
        for name, failures in explained.items():
            if all(failures > others for rival, others in explained.items() if rival != name):
                return name
        return None

    def _explain(self, example: Example, got: Any, hint: str) -> str:
        heading = f"✗ {self.name} fails on {example.kind}."
        return explain(heading, example.arguments, example.expected, got, hint, self.reread)


def _results(answer: Function, examples: Sequence[Example]) -> Evidence:
    """The results as far as the first call that had to be stopped, with nothing printed."""
    evidence = []
    for example in examples:
        got = example.result_of(answer, quiet=True)
        if isinstance(got, Raised) and got.mistake[0]:
            break
        evidence.append((example, got))
    return evidence
