import shutil

import pytest
from quiz import Quiz


@pytest.fixture
def term(graded, tmp_path):
    """A copy of the course that the test's own module lays out, in its fixture `graded`."""
    return Quiz(shutil.copytree(graded, tmp_path / "course"))
