"""The evidence can tell a problem's named mistakes apart, so no hint misleads."""

from itertools import combinations

import pytest
from problem_cells import every_problem, run

from course_lib.checks import Problem, answers
from course_lib.checks.answers import Raised
from course_lib.checks.draws import RandomResult
from course_lib.checks.examples import VisibleCheck


@pytest.fixture
def built(name, problem, monkeypatch):
    """The `Problem` that the solution's test cell builds."""
    monkeypatch.setattr(Problem, "result", lambda self: self)
    return run("source", name, problem, "")


def is_random(value):
    """Such a value describes draws, so only a wrong answer in `answers/` can try it."""
    return isinstance(value, RandomResult) or (
        isinstance(value, tuple) and any(map(is_random, value))
    )


def coinciding(built, results):
    """The pairs of mistakes whose results are the same throughout."""

    def same(a, b):
        if isinstance(a, Raised) or isinstance(b, Raised):
            both = isinstance(a, Raised) and isinstance(b, Raised)
            return both and a.kind == b.kind != "NotPlainData"  # as descriptions of draws are
        return any(built._tolerance.accepts(*pair, of_mistake=True) for pair in [(a, b), (b, a)])

    return [(a, b) for a, b in combinations(results, 2) if all(map(same, results[a], results[b]))]


@every_problem
def test_each_visible_value_is_what_its_mistake_gives(built):
    untrue = [
        (example.kind, mistake, got)
        for example in built._examples
        for mistake, value in example.mistakes.items()
        if mistake in built._mistakes  # one that only a judge names has no function
        for got in [example.result_of(built._mistakes[mistake], quiet=True)]
        if not built._tolerance.accepts(got, value, of_mistake=True) and not is_random(value)
    ]
    assert untrue == []


@every_problem
def test_no_two_mistakes_coincide_on_the_visible_examples(built):
    results = {
        mistake: [example.result_of(function, quiet=True) for example in built._examples]
        for mistake, function in built._mistakes.items()
    }
    shown = {mistake for example in built._examples for mistake in example.mistakes}
    assert [pair for pair in coinciding(built, results) if shown & {*pair}] == []


@pytest.mark.usefixtures("recwarn")  # the mistakes overflow and divide by zero
@every_problem
def test_no_mistake_is_given_the_visible_hint_of_another(built, monkeypatch):
    """To mend it, list both mistakes on the example where they agree, or change its numbers."""
    monkeypatch.setattr(answers, "obstacle", lambda *_: None)  # these call the library
    labels = {mistake: f"<{mistake}>" for mistake in built._hints}
    check = VisibleCheck("f", built._tolerance, labels, built._returns, [])
    misled = [
        (mistake, label)
        for mistake, function in built._mistakes.items()
        for message in [check.failure(function, built._examples)]
        for other, label in labels.items()
        if other != mistake and label in message
    ]
    assert misled == []


@every_problem
def test_no_two_mistakes_coincide_on_the_hidden_parts(built):
    cases = []
    for part in built._parts:
        if not part.judge:
            cases += part.inputs(built._name)
    # Lazily, since most pairs differ on the first case.
    results = {mistake: Results(function, cases) for mistake, function in built._mistakes.items()}
    assert not cases or coinciding(built, results) == []


class Results:
    def __init__(self, function, cases):
        self.function, self.cases, self.known = function, cases, {}

    def __getitem__(self, i):
        if i not in self.known:
            self.known[i] = answers.call(self.function, self.cases[i], quiet=True)
        return self.known[i]
