"""The search for a failing input that a student may see."""

import numpy as np
import pytest
from scipy import stats

from course_lib.checks import Draws, Problem, answers, definitions, display, in_sandbox, seeds
from course_lib.checks.marked_inputs import MarkedInputs
from course_lib.checks.practice import Practice
from course_lib.checks.rounding import rounded


def search(answer, reference, make_case, *, example=None, cases=10, judge=None, hint="", **options):
    """The failure that is found, and the arguments of every call in practice and in marking."""

    def problem(function):
        made = Problem("f", {"f": function}, reread={}, **options)
        if example:
            made.example("the example", *example)
        made.compare_with(reference)
        made.part("some", 1, make_case, cases, judge and judge())
        return made

    def define():
        with definitions.collecting() as collected:
            problem(None).result()
        return collected[0]

    def attempt(arguments, calls):
        practised.append(tuple(arguments.values()))
        return answers.call(answer, arguments, quiet=True)

    practised, marked, inputs = [], [], MarkedInputs()
    with seeds.secret("of the course"):
        problem(lambda *given: marked.append(given)).result()
        inputs.add(define())
    found = Practice(define, inputs).failures(attempt, {"some": ("", hint)})
    return found.get("some"), practised, marked


def pasted(call, function):
    *imports, code = call.split("\n\n")
    exec("".join(imports), namespace := {"f": function})
    return eval(code, namespace)


def vector(rng):
    return dict(x=rng.normal(size=rng.integers(1, 9)))


def test_the_smallest_failing_input_is_shown_and_pasting_it_gives_what_the_page_says():
    def first_two(x):
        return x[:2].sum()

    failure, _, _ = search(first_two, np.sum, vector, cases=25)
    x, (piece,) = pasted(failure.call, lambda x: x), failure.pieces
    assert len(x) == 3 and all(float(f"{value:.3g}") == value for value in x)
    assert float(piece.expected) == pytest.approx(sum(x))
    assert float(piece.got) == pytest.approx(x[0] + x[1])


@pytest.mark.parametrize(
    "hint, error, is_another_fault",
    [
        ("Your code raised IndexError.", "", True),
        ("Your code raised ValueError.", "ValueError", False),
        ("", "", False),
    ],
)
def test_an_input_that_fails_as_the_hint_says_is_preferred(hint, error, is_another_fault):
    def two_faults(x):
        return np.sum(x * np.ones(2)) + 1  # NumPy refuses this for more than two numbers

    failure, _, _ = search(two_faults, np.sum, vector, hint=hint)
    assert bool(failure.error) == bool(error) and error in failure.error
    assert (len(pasted(failure.call, lambda x: x)) > 2) == bool(error)
    assert failure.is_another_fault == is_another_fault


def test_a_right_answer_has_no_failure():
    assert search(sum, np.sum, vector)[0] is None


@pytest.mark.parametrize(
    "make_case",
    [
        lambda rng: dict(x=[3.0, 4.0]),
        lambda rng: dict(x=np.array([3, 4]), seed=rng.integers(10**6)),
        lambda rng: dict(x=np.sqrt(np.arange(20)), scale=rng.random()),
        lambda rng: dict(g=lambda x: x - 17, start=rng.random()),
        lambda rng: dict(g=in_sandbox(lambda x: x - 17), start=rng.random()),
    ],
)
def test_an_input_that_never_varies_stays_hidden(make_case):
    failure, practised, _ = search(lambda *given: 0, lambda *given: 1, make_case)
    assert failure is None and practised == []


def test_of_few_possible_inputs_only_those_without_marks_are_tried():
    def case(rng):
        return dict(n=rng.integers(12))

    failure, practised, marked = search(lambda n: -1, float, case, example=(dict(n=3.0), 3))
    assert failure and not set(practised) & set(marked)
    failure, practised, marked = search(lambda n: -1, float, case, example=(dict(n=3), 3), cases=99)
    assert len(set(marked)) == 12 and failure is None and practised == []


def test_the_visible_example_stands_in_with_its_hint():
    failure, practised, _ = search(
        lambda x: x, abs, lambda rng: dict(x=-7), example=(dict(x=-2), 2)
    )
    assert practised == [(-2,)]
    assert (failure.example, failure.hint) == ("the example", "The sign is wrong.")


def test_each_value_of_a_tuple_and_each_entry_of_an_array_is_told_apart():
    def answer(x):
        return x.sum(), np.r_[x[:-1], 99]

    def case(rng):
        return dict(x=rng.normal(size=3))

    failure, _, _ = search(answer, lambda x: (sum(x), x), case, returns=("total", "copy"))
    assert [(piece.name, piece.right) for piece in failure.pieces] == [("total", 1), ("copy", 0)]
    assert "Right in 2 of 3 entries. Entry [2] is 99" in failure.pieces[1].remark


def test_a_large_input_is_said_to_be_so():
    failure, _, _ = search(np.max, np.sum, lambda rng: dict(x=rng.normal(size=5000)))
    assert failure.is_abridged and "<an array of shape (5000,)>" in failure.call


def test_a_random_answer_can_be_reproduced_from_its_seed():
    def case(rng):
        return dict(mean=rng.uniform(3, 9), rng=np.random.default_rng(rng.integers(10**6)))

    def centred(mean, rng):
        return rng.normal(size=2000)

    failure, _, _ = search(centred, lambda mean, rng: Draws(stats.norm(mean), 2000), case, cases=2)
    (piece,) = failure.pieces
    assert piece.expected == "2,000 random draws" and "too low" in piece.remark
    assert float(piece.got[1:].split(",")[0]) == pytest.approx(pasted(failure.call, centred)[0])


def test_a_judge_blames_an_input_only_if_that_one_alone_fails():
    def at_once():
        return lambda got, x: "low" if got < x.max() else None

    def at_the_third():
        seen = []
        return lambda got, x: "low" if seen.append(x) or len(seen) == 3 else None

    hints = {"low": "Too low."}
    failure, _, _ = search(np.min, None, vector, judge=at_once, hints=hints)
    assert failure.hint == "Too low." and failure.size == 2
    assert search(np.min, None, vector, judge=at_the_third, hints=hints)[0] is None


USED = np.random.default_rng(5)
USED.random(3)


@pytest.mark.parametrize(
    "value",
    [
        np.random.default_rng(0).normal(size=(2, 3, 7)),
        np.array([np.nan, -np.inf, 1e-300]),
        np.zeros((0, 3), dtype=int),
        np.array([True, False]),
        np.float32([0.1]),
        np.float64(0.1),
        {"a b": [(1,), (), None], "c": "it's\n# no comment"},
    ],
)
def test_what_is_pasted_is_the_very_input(value):
    copy = pasted(display.as_call("f", {"x": value}, 300), lambda x: x)
    np.testing.assert_equal(copy, value)
    assert repr(copy) == repr(value)


def test_a_generator_that_has_been_used_is_pasted_in_its_present_state():
    copy = pasted(display.as_call("f", {"rng": USED}, 300), lambda rng: rng)
    assert copy.random() == np.random.default_rng(5).random(4)[-1]


def test_rounding_keeps_what_a_question_may_have_promised():
    rng = np.random.default_rng(0)
    column, p = rng.normal(size=(4, 1)), rng.dirichlet(np.ones(4), size=3)
    far = rng.normal(1e7, size=5)
    short = rounded(dict(p=p, log_p=np.log(p), far=far, singular=column @ column.T))
    assert short["p"] == pytest.approx(p, abs=0.002) and not np.array_equal(short["p"], p)
    assert short["p"].sum(axis=1) == pytest.approx(1, abs=1e-12)
    assert np.exp(short["log_p"]).sum(axis=1) == pytest.approx(1, abs=1e-12)
    assert short["far"].std() == pytest.approx(far.std(), rel=0.05)
    assert np.linalg.matrix_rank(short["singular"]) == 1


def test_a_list_of_functions_take_turns_in_marking_and_in_practice():
    makers = [lambda rng: dict(x=rng.uniform(1, 9)), lambda rng: dict(x=-rng.uniform(1, 9))]
    failure, _, marked = search(lambda x: x, abs, makers, cases=4)
    assert np.sign(marked).ravel().tolist() == [1, -1, 1, -1]
    assert "-" in failure.call
    with pytest.raises(ValueError, match="a case for each one"):
        search(abs, abs, makers, cases=1)
