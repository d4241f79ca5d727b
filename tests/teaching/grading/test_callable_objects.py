"""An answer gets only a stand-in for a callable object, which may be why it fails."""

import pytest
from running import graded, notebook_of, runner

from course_lib.teaching.grading import shared_state

TEST = """
def _check():
    import numpy as np
    from course_lib.checks import Problem
    problem = Problem("f", globals(), reread={})
    problem.compare_with(lambda p: p(1) - p(0) / 2 - 1)
    problem.part("all", 2, lambda rng: dict(p=np.poly1d([2 * rng.random(), 2])), 2)
    return problem.result()
_check()
"""


@pytest.mark.parametrize(
    ("body", "in_kernel"),
    [("p[1]", "more"), ("p[1] / None", None), ("p[1] if hasattr(p, 'roots') else 0", "more")],
)
def test_a_use_of_a_polynomial_is_checked_as_in_a_kernel(body, in_kernel):
    notebook = notebook_of([f"def f(p): return {body}", graded(TEST)])
    shared_state.run_and_compare(notebook, runner(), None)
    assert notebook.cells[-1].metadata.get("in_kernel") == in_kernel
