"""What marks are a statement about: one answer, under one set of tests."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Any, Self

from nbformat import NotebookNode
from nbgrader.api import Grade, Gradebook

from course_lib.teaching import times
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.marks import key_of
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.grading.marked_questions import TEXT_BELOW, rewording


@dataclass(frozen=True)
class Basis:
    """What a marker has before them when they mark one cell. The texts are digests."""

    file: str  # the submitted file
    words: str  # of a written answer
    context: str  # whatever else in the file bears on the mark
    points: float
    automatic: float | None  # None awaits a marker
    # These say how the set stood, and not what the student wrote, so `==` passes over them.
    question: str = field(default="", compare=False)
    asked: str = field(default="", compare=False)  # see `their_edition.stamp`
    model: str = field(default="", compare=False)  # the model answer
    is_test: bool = field(default=False, compare=False)
    # The answer's own cell, or for a test the answers' code above it.
    own: str = field(default="", compare=False)
    # What a test gives the notebook without our repairs to it, if that is more.
    unrepaired: float | None = field(default=None, compare=False)
    #: Whether it lost marks, and the notebook could not be run without our repairs.
    not_compared: bool = field(default=False, compare=False)
    # Whether a test gives "more" or "less" beside the student's code, if either.
    in_kernel: str = field(default="", compare=False)
    # Why a test's mark may be wrong, if it may: see `solved.doubt`.
    doubt: str = field(default="", compare=False)
    # How many cells, of those that a marker reads or that lead up to them, ended in an error or
    # were stopped by a limit.
    failed: int = field(default=0, compare=False)
    # How far those got. A cell may get further, and still end in an error.
    failures: str = field(default="", compare=False)
    # How many plots and values the student's code shows in its problem.
    displays: int = field(default=0, compare=False)
    # If its answer is blank, the stem of a notebook in which the student may have given it.
    elsewhere: str = field(default="", compare=False)
    # Whether a marker reads the student's code, or any code's output.
    shows_code: bool = field(default=False, compare=False)
    # The set's code and files that those were run with: see `grading.run_with`.
    run_with: list[str] = field(default_factory=list, compare=False)
    # All the set's code that had run beside the student's by then, and their problem's output.
    ran: str = field(default="", compare=False)
    output: str = field(default="", compare=False)
    # The pictures and cells outside its problem to which the answer may point: see `own_cells`.
    beside: list[str] = field(default_factory=list, compare=False)
    # The other submitted notebooks, in which those may be.
    other_notebooks: list[str] = field(default_factory=list, compare=False)
    # The name and tag of each other file that may be work, as they came: see `other_work`.
    arrived: list[list[str]] = field(default_factory=list, compare=False)
    # The other files that were current when the last of those came.
    other_files: list[str] = field(default_factory=list, compare=False)

    @property
    def files_to_read(self) -> dict[str, str]:
        """The names of the current `other_files`, by tag."""
        current = self.other_files
        return {tag: name for name, tag in self.arrived if any(d.startswith(tag) for d in current)}

    def is_best(self, score: float | None) -> bool:
        """Whether a mark cannot rise. A cell that has no points is there for extra credit."""
        return self.points > 0 and score == self.points

    def change_to(self, now: Self, score: float | None = None) -> str:
        """Every way in which a manual mark that was given on this basis is out of date `now`.

        If its `score` is full marks, work that is only added cannot bear on it.
        """
        return ", and ".join([*self._changes_of_work(now, score), *self.changes_of_run(now, score)])

    def _changes_of_work(self, now: Self, score: float | None) -> Iterator[str]:
        had, has = ({*each.beside, *each.other_files} for each in (self, now))
        may_add = self.is_best(score) and had <= has
        is_new_file = self.file != now.file
        has_new_notebook = is_new_file or not {*now.other_notebooks} <= {*self.other_notebooks}
        is_other = is_new_file and self.context != now.context
        is_other |= has_new_notebook and self.beside != now.beside and not may_add
        if self.words != now.words or is_other:
            yield f"was handed in anew after it was marked{self._what_changed(now)}"
        if self.arrived != now.arrived and not may_add:
            file = repr(now.arrived[-1][0]) if now.arrived else "another file"
            yield f"was marked before {file} arrived, which may be part of it"

    def changes_of_run(self, now: Self, score: float | None = None) -> Iterator[str]:
        """Those of the ways that need no change to the student's work."""
        if self.points != now.points:
            yield f"was marked out of {self.points:g}, and is now out of {now.points:g}"
        elif self.automatic != now.automatic:
            yield "has another automatic mark than when it was marked by hand"
        if self.failed > now.failed:
            yield "was marked when an error or a limit had stopped its code, and more now runs"
        elif self.failures and now.failures and self.failures != now.failures:
            yield "was marked when an error had stopped its code, which now runs differently"
        elif self.displays < now.displays and not self.is_best(score):
            yield "was marked without a plot or a value that its code now shows"

    def is_handed_in_anew(self, now: Self) -> bool:
        return any(replace(self, arrived=now.arrived)._changes_of_work(now, None))

    def has_the_same_answer(self, now: Self) -> bool:
        """In the cell itself."""
        return self.words == now.words and (not self.own or self.own == now.own)

    def _what_changed(self, now: Self) -> str:
        if not self.has_the_same_answer(now):
            return ", with changes to the answer itself"
        return ", with changes only in other cells" if self.own else ""

    def reworded(self, now: Self, score: float | None = None) -> str:
        """What has been, of the text that bears on `score`. That below may be a closing line."""
        change = rewording(self.question, now.question) if self.question and now.question else ""
        return "" if change == TEXT_BELOW and self.is_best(score) else change

    def had_another_model(self, now: Self) -> bool:
        return bool(self.model and now.model) and self.model != now.model

    def ran_otherwise(self, now: Self) -> bool:
        """Whether a marker read code or output, and the set now gives it other code or files."""
        is_read = bool(self.run_with) and (self.shows_code or now.shows_code)
        return is_read and not set(now.run_with) <= set(self.run_with)

    def showed_otherwise(self, now: Self) -> bool:
        """Whether the output has changed with the set's code. By itself, it may be random."""
        return bool(self.ran) and self.ran != now.ran and self.output != now.output

    def is_still(self, now: Self, score: float | None = None) -> bool:
        """Whether neither the answer nor the problem has changed, so far as bears on `score`."""
        may_be_our_fault = not self.is_best(score) and (
            self.ran_otherwise(now) or self.showed_otherwise(now) or self.had_another_model(now)
        )
        return not (self.change_to(now, score) or self.reworded(now, score) or may_be_our_fault)

    def shows_the_same(self, other: Self) -> bool:
        """Whether a mark that is given on either would do for the other."""
        return self.is_still(other) and other.is_still(self) and self.model == other.model


@dataclass(frozen=True)
class Outdated:
    """A manual mark that was given on another basis, or on an unknown one."""

    basis: Basis | None
    entered: list[float | None]  # the manual score and the extra credit

    @classmethod
    def of(cls, grade: Grade, basis: Basis | None) -> Self:
        return cls(basis, [grade.manual_score, grade.extra_credit])

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        return cls(fields["basis"] and Basis(**fields["basis"]), fields["entered"])

    def still_is(self, grade: Grade) -> bool:
        """Formgrader clears the flag when a marker changes the mark, or presses Resolve."""
        return grade.needs_manual_grade and self.entered == [grade.manual_score, grade.extra_credit]


@dataclass(frozen=True)
class Grading:
    """What was graded when a student's automatic marks were last entered."""

    file: str  # the joint digest of the submitted notebooks
    collected: str  # that of the file last collected, which the instructor may since have mended
    tests: str
    cells: dict[str, Basis]  # by `cell_key`
    outdated: dict[str, Outdated] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)  # the stems of notebooks not handed in
    limits: dict[str, float] = field(default_factory=dict)  # the settings of `c.Judge`
    packages: dict[str, str] = field(default_factory=dict)  # those present, if the code lacked one
    outside_files: dict[str, str] = field(default_factory=dict)  # that the tests read; digests
    seen: list[str] = field(default_factory=list)  # the digests of the student's files, when noted
    awaits_regrade: bool = False  # it is format 1's, was not final then, and may be too low
    grader: str = ""  # see `Grader.version`

    def made(self, copy: NotebookNode) -> bool:
        """Whether a graded copy is of this grading. After a restore, it may be of a later one."""
        stamp = copy.metadata.get("course", {})
        return not self.grader or stamp.get("grader") == self.grader

    @property
    def files(self) -> set[str]:
        """The digests of the submitted notebooks that carry marks."""
        return {basis.file for basis in self.cells.values()} - {""}

    @property
    def other_work(self) -> dict[str, Any]:
        """The fields of a `Basis` that are about other files. They are the same for every cell."""
        basis = next(iter(self.cells.values()), None)
        return dict(arrived=basis.arrived, other_files=basis.other_files) if basis else {}

    @property
    def files_to_read(self) -> list[str]:
        """The names of their scans and the like, which no page can show."""
        basis = next(iter(self.cells.values()), None)
        return list(basis.files_to_read.values()) if basis else []

    def basis_of(self, grade: Grade) -> Basis | None:
        """What the manual mark was given on. A marker sees the notebook that was last graded."""
        outdated = self.outdated.get(key_of(grade))
        if outdated and outdated.still_is(grade):
            return outdated.basis
        return self.cells.get(key_of(grade))

    def answer_to(self, cell: str, grade: Grade) -> Basis:
        """If the set has moved a marked cell, and it has no new answer, the old one stands."""
        now, outdated = self.cells[cell], self.outdated.get(cell)
        then = outdated.basis if outdated and outdated.still_is(grade) else None
        is_unanswered = not now.asked and not now.is_test and now.automatic == 0
        if then and is_unanswered and then.file in self.files - {now.file}:
            return replace(then, points=now.points, question=now.question, **self.other_work)
        return now


def is_marked_by_hand(grade: Grade) -> bool:
    return grade.manual_score is not None or bool(grade.extra_credit)


def read_grading(gradebook: Gradebook, name: str, student: str) -> Grading | None:
    if not (fields := records.read(gradebook, Kind.GRADING, name, student)):
        return None
    cells = {cell: Basis(**basis) for cell, basis in fields["cells"].items()}
    outdated = {cell: Outdated.from_fields(each) for cell, each in fields["outdated"].items()}
    return Grading(**fields | {"cells": cells, "outdated": outdated})


def write_grading(gradebook: Gradebook, name: str, student: str, grading: Grading) -> None:
    """The caller commits."""
    fields = asdict(grading)
    for rare in ("missing", "packages", "outside_files"):
        if not fields[rare]:
            del fields[rare]
    records.write(gradebook, Kind.GRADING, name, student, content=fields)
    first = records.read(gradebook, Kind.FIRST_GRADED, name, student)
    if not first or first["file"] != grading.file:
        first = {"file": grading.file, "time": times.now().isoformat()}
        records.write(gradebook, Kind.FIRST_GRADED, name, student, content=first)


def first_graded(gradebook: Gradebook, name: str, student: str, work: str) -> datetime | None:
    """In UTC, if the notebooks with the joint digest `work` are those that were last graded."""
    first = records.read(gradebook, Kind.FIRST_GRADED, name, student)
    return datetime.fromisoformat(first["time"]) if first and first["file"] == work else None


def was_graded_by(gradebook: Gradebook, name: str, student: str, when: datetime) -> bool:
    """Whether the very notebooks that were last graded had been graded by then, in UTC."""
    first = records.read(gradebook, Kind.FIRST_GRADED, name, student)
    return bool(first and first["file"]) and datetime.fromisoformat(first["time"]) <= when


def hold(
    gradebook: Gradebook, name: str, student: str, grade: Grade, given_on: Basis | None
) -> None:
    """Note that a mark was given on another basis than the last grading's. The caller commits."""
    if grading := read_grading(gradebook, name, student):
        grade.needs_manual_grade = True
        outdated = grading.outdated | {key_of(grade): Outdated.of(grade, given_on)}
        write_grading(gradebook, name, student, replace(grading, outdated=outdated))
