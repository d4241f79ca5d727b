"""What the gradebook keeps of a set, so that a held mark stays held if the set is taken away."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Self

from nbformat import NotebookNode, from_dict
from nbgrader.api import Gradebook

from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.grading.edition import Edition
from course_lib.teaching.sets.model_answers import ModelDigests, model_digests
from course_lib.teaching.sets.problem_set import ProblemSet
from course_lib.teaching.sets.recognising import Recogniser
from course_lib.teaching.sets.rubrics import Weights, rubrics, with_unread_tables


@dataclass(frozen=True)
class Outline:
    """All of a set that decides whether a mark is final."""

    name: str
    forms: dict[str, NotebookNode]  # by stem
    shared: dict[str, str]  # the digests of the files that students get, by path
    for_tests: list[str]  # those of the files that only the tests get
    tests: str  # the `tests_digest`
    weights: dict[str, Weights]  # of each rubric, by `cell_key`
    models: ModelDigests = field(default_factory=dict)
    unread_tables: list[str] = field(default_factory=list)  # see `with_unread_tables`

    @classmethod
    def of(cls, problem_set: ProblemSet) -> Self:
        set_files = problem_set.files()
        shared = {path: set_files.digests[path] for path in set_files.shared}
        for_tests = [set_files.digests[path] for path in set_files.for_tests]
        tests = problem_set.tests_digest(set_files)
        weights = {key: rubric.weights for key, rubric in rubrics(problem_set).items()}
        models, unread = model_digests(problem_set, set_files), with_unread_tables(problem_set)
        return cls(
            problem_set.name, problem_set.forms, shared, for_tests, tests, weights, models, unread
        )

    @property
    def stems(self) -> list[str]:
        return list(self.forms)

    @cached_property
    def recogniser(self) -> Recogniser:
        return Recogniser(self.forms)

    def editions(self) -> dict[str, Edition]:
        return Edition.of_each(self.forms, self.shared, self.for_tests, self.models)


def keep_outline(gradebook: Gradebook, problem_set: ProblemSet) -> None:
    """The caller commits."""
    records.write(
        gradebook, Kind.OUTLINE, problem_set.name, content=asdict(Outline.of(problem_set))
    )


def kept_outline(gradebook: Gradebook, name: str) -> Outline | None:
    """The set as it was when a command last relied on it."""
    if not (fields := records.read(gradebook, Kind.OUTLINE, name)):
        return None
    forms = {stem: from_dict(form) for stem, form in fields["forms"].items()}
    return Outline(**fields | {"forms": forms})


def outline_of(gradebook: Gradebook, name: str, present: ProblemSet | None) -> Outline | None:
    return Outline.of(present) if present else kept_outline(gradebook, name)
