"""The edition of each of a set's notebooks, as the set now stands."""

from collections.abc import Mapping

from nbformat import NotebookNode

from course_lib.teaching.grading.edition import Edition
from course_lib.teaching.sets.model_answers import model_digests
from course_lib.teaching.sets.problem_set import ProblemSet
from course_lib.teaching.sets.set_files import SetFiles


def present_editions(
    problem_set: ProblemSet, set_files: SetFiles, forms: Mapping[str, NotebookNode] | None = None
) -> dict[str, Edition]:
    """By stem. Other `forms` may stand for the set's, with its present files and model answers."""
    shared = {path: set_files.digests[path] for path in set_files.shared}
    for_tests = [digest for path, digest in set_files.digests.items() if path not in shared]
    models = model_digests(problem_set, set_files)
    return Edition.of_each(forms or problem_set.forms, shared, for_tests, models)
