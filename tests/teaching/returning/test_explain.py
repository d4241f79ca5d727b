from course_lib.checks.failures import Failure
from course_lib.teaching.grading.inspection import Inspected
from course_lib.teaching.returning import explain


def test_a_judges_verdict_is_not_pinned_on_one_input():
    def said(hint):
        part = dict(kind="a start", marks=1, passed=False, mistake="not_random", hint="Not random.")
        failure = Failure("f(1)", 1, is_abridged=False, has_function=False, hint=hint)
        result = Inspected(failures={"a start": [failure]}, cases={"a start": 80})
        return "\n".join(explain._part(part, result, None))

    assert "may rest on earlier ones" in said("Not random.")
    assert "judge" not in said("")
