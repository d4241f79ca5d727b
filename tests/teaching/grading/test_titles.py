import pytest
from nbformat.v4 import new_markdown_cell

from course_lib.teaching.grading.titles import heading_of


@pytest.mark.parametrize(
    ("text", "heading"),
    [
        ("# Warm-up\n\nHello.\n\n## Problem 1. Means (2 marks)\nWrite it.", "Problem 1. Means"),
        ("## Problem 2\n\n### Hint\nSort them.", "Problem 2"),
        ("# Warm-up\n\n## Instructions", "Warm-up"),
        ("As in problem 1.", ""),
    ],
)
def test_a_problem_is_named_by_its_own_heading(text, heading):
    assert heading_of(new_markdown_cell(text)) == heading
