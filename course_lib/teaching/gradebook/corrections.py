"""Marks that a correction to the set puts in doubt, and letting them stand."""

from dataclasses import replace
from shlex import quote

from nbgrader.api import Grade, Gradebook

from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.basis import (
    Basis,
    Grading,
    is_marked_by_hand,
    read_grading,
    write_grading,
)
from course_lib.teaching.gradebook.editions import recorded_editions
from course_lib.teaching.gradebook.markers import disputed_cells
from course_lib.teaching.gradebook.marks import is_unmarked_blank
from course_lib.teaching.gradebook.outlines import outline_of
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.grading.edition import are_alike
from course_lib.teaching.grading.marked_questions import questions_for_markers
from course_lib.teaching.grading.run_with import run_with
from course_lib.teaching.intake.contents import is_data
from course_lib.teaching.sets.problem_set import ProblemSet, cell_key


class Corrections:
    """Compares what marks were given for with the set `name`, as it is or as it last was."""

    def __init__(self, gradebook: Gradebook, name: str, problem_set: ProblemSet | None) -> None:
        self._gradebook, self._name = gradebook, name
        self._questions: dict[str, str] = {}
        self._problems: dict[str, str] = {}
        self._run_with: dict[str, list[str]] = {}
        self._models: dict[str, str] = {}
        self._marked_otherwise: dict[str, str] = {}  # the editions with another model or rubric
        self._changes: dict[str, list[str]] = {}  # since any edition that is on record
        if outline := outline_of(gradebook, name, problem_set):
            recorded = recorded_editions(gradebook, outline)
            for stem, edition in outline.editions().items():
                for cell in edition.models:
                    key, models = cell_key(name, stem, cell), edition.models[cell]
                    self._models[key] = edition.model(cell)
                    others = (e for e in recorded[stem] if e.models.get(cell, models) != models)
                    self._marked_otherwise[key] = " ".join(
                        e.digests(cell) for e in others if cell in e.problems
                    )
                for cell, given in run_with(outline.forms[stem], outline.shared).items():
                    self._run_with[cell_key(name, stem, cell)] = given
                questions = questions_for_markers(outline.forms[stem], outline.shared)
                for cell, question in questions.items():
                    self._questions[cell_key(name, stem, cell)] = question
                    self._problems[cell_key(name, stem, cell)] = edition.digests(cell)
                    changes = {c for each in recorded[stem] for c in each.changes_to(edition, cell)}
                    self._changes[cell_key(name, stem, cell)] = sorted(changes)

    def doubt(self, student: str, cell: str, grade: Grade, grading: Grading) -> str:
        """Why the mark of a cell may not be for the problem that the set now has, or "".

        It gives every reason, since `confirm` settles them all.
        """
        now = grading.cells[cell]
        given_on = grading.basis_of(grade) if is_marked_by_hand(grade) else None
        of_edition = self._about_their_edition(student, cell, grade, now, given_on)
        if not given_on or not (changes := self._since_marking(cell, grade, given_on, now)):
            return of_edition
        changed = " and ".join(changes)
        of_marking = (
            f"{cell!r} was marked before {changed} changed. With the set graded as it now is, look "
            f"at it again with `course mark {self._name}`. To let the mark stand, run `course "
            f"confirm {self._name} {quote(cell)}`; for every problem, `course confirm "
            f"{self._name}`."
        )
        says_more = any(each not in changed for each in self._changes.get(cell, []))
        if says_more or may_be_elsewhere(grade, now):
            return f"{of_marking} {of_edition}".strip()
        return of_marking

    def _since_marking(self, cell: str, grade: Grade, given_on: Basis, now: Basis) -> list[str]:
        """What has changed in the set that bears on a mark which was given by hand."""
        score = now.automatic if grade.manual_score is None else grade.manual_score
        present = self._under_present_set(cell, now)
        changes = [text] if (text := given_on.reworded(present, score)) else []
        if score is not None and now.file and not now.is_best(score):
            if given_on.ran_otherwise(present):
                changes.append("the given code or the set's files")
            elif given_on.showed_otherwise(present):
                changes.append("the code behind its output")
            if given_on.had_another_model(present):
                changes.append("its model answer")
        return changes

    def _about_their_edition(
        self, student: str, cell: str, grade: Grade, now: Basis, given_on: Basis | None
    ) -> str:
        """Or about an answer that may be in another of their files."""
        command = f"`course confirm {self._name} {quote(cell)}`"
        score = now.automatic if grade.manual_score is None else grade.manual_score
        is_elsewhere = may_be_elsewhere(grade, now)
        if score is None or score >= now.points or not (now.file or is_elsewhere):
            return ""
        if grade.manual_score is not None and (now.is_test or self._outlasts(cell, given_on, now)):
            return ""
        if self._is_as_now(cell, now.asked) and not is_elsewhere:
            return ""
        file, _, confirmed = self._confirmed(student).get(cell, "").partition(" ")
        is_same_work = {*_work(grade, now).split("+")} <= {*file.split("+")}
        if is_same_work and self._is_as_now(cell, confirmed):
            return ""
        if scans := scans_beside_blank(grade, now):
            return (
                f"The answer for {cell!r} is blank, but may be in {[*scans.values()][-1]!r}. Mark "
                f"it with `course mark {self._name}` or in formgrader, or to count it as 0 run "
                f"`course confirm {self._name} {quote(cell)} {quote(student)}`."
            )
        if is_elsewhere:
            return (
                f"The answer for {cell!r} is blank, but may be in their {now.elsewhere}.ipynb, if "
                f"the problem has moved. Mark it in formgrader, or to count it as {score:g} run "
                f"`course confirm {self._name} {quote(cell)} {quote(student)}`."
            )
        changes = " and ".join(self._changes.get(cell, []))
        why = f"a correction changed {changes}" if changes else "theirs is not on record"
        is_blank = not now.is_test and grade.manual_score is None
        advice = "Waive it" if grade.manual_score is None else "Look at it again. Waive it"
        return (
            f"They may have answered another edition of {cell!r}: {why}. {advice}, or to count "
            f"{'their blank' if is_blank else 'it'} as {score:g} run {command}; for the whole "
            f"class, `course confirm {self._name}`."
        )

    def _outlasts(self, cell: str, given_on: Basis | None, now: Basis) -> bool:
        """Whether it is prose, marked under their own edition, whose rubric and model stand."""
        if not given_on or not given_on.asked or given_on.shows_code or now.shows_code:
            return False
        return not are_alike(given_on.asked, self._marked_otherwise.get(cell, ""))

    def is_outdated(self, cell: str, basis: Basis) -> bool:
        """Whether the question or its model answer has changed since that grading."""
        is_reworded = bool(basis.reworded(self._under_present_set(cell, basis)))
        return is_reworded or self.has_another_model(cell, basis)

    def has_another_model(self, cell: str, basis: Basis) -> bool:
        return basis.had_another_model(self._under_present_set(cell, basis))

    def note_new_mark(self, student: str, cell: str) -> None:
        """It is for the present problem, even if an earlier one was not. The caller commits."""
        grading = read_grading(self._gradebook, self._name, student)
        if not grading or not (basis := grading.cells.get(cell)):
            return
        if basis.asked and not self._is_as_now(cell, basis.asked):
            cells = grading.cells | {cell: replace(basis, asked="")}
            write_grading(self._gradebook, self._name, student, replace(grading, cells=cells))

    def confirm(self, student: str, cell: str, grade: Grade) -> bool:
        """Let a mark stand. Returns whether it was in doubt. The caller commits."""
        whose = self._name, student
        grading = read_grading(self._gradebook, *whose)
        if (
            not grading
            or cell not in grading.cells
            or cell in disputed_cells(self._gradebook, *whose)
        ):
            return False
        was_in_doubt = bool(self.doubt(student, cell, grade, grading))
        now = replace(grading.cells[cell], question=self._questions.get(cell, ""))
        if is_marked_by_hand(grade):  # a later mark is for the output that its marker sees
            now = self._under_present_set(cell, now)
        outdated = dict(grading.outdated)
        if (old := outdated.get(cell)) and old.basis and old.still_is(grade):
            basis = replace(old.basis, question=now.question, model=now.model)
            basis = replace(basis, run_with=now.run_with, ran=now.ran, output=now.output)
            outdated[cell] = replace(old, basis=basis)
            if not old.basis.change_to(now, grade.manual_score):  # nothing else is in doubt
                del outdated[cell]
                grade.needs_manual_grade = grade.manual_score is None and now.automatic is None
        cells = grading.cells | {cell: now}
        write_grading(self._gradebook, *whose, replace(grading, cells=cells, outdated=outdated))
        # Only if need be, or it would hide half of a later correction.
        if now.elsewhere or may_be_elsewhere(grade, now) or not self._is_as_now(cell, now.asked):
            content = self._confirmed(student) | {
                cell: f"{_work(grade, now)} {self._problems[cell]}"
            }
            records.write(self._gradebook, Kind.CONFIRMED, *whose, content=content)
        return was_in_doubt

    def _under_present_set(self, cell: str, basis: Basis) -> Basis:
        given = self._run_with.get(cell, basis.run_with)
        model = self._models.get(cell, basis.model)
        question = self._questions.get(cell, "")
        return replace(basis, question=question, run_with=given, model=model)

    def _is_as_now(self, cell: str, digests: str) -> bool:
        return cell not in self._problems or are_alike(digests, self._problems[cell])

    def _confirmed(self, student: str) -> dict[str, str]:
        return records.read(self._gradebook, Kind.CONFIRMED, self._name, student) or {}


def may_be_elsewhere(grade: Grade, basis: Basis) -> bool:
    """Whether it counts as blank, though its answer may be in another of their files."""
    return bool(basis.elsewhere or scans_beside_blank(grade, basis)) and grade.manual_score is None


def scans_beside_blank(grade: Grade, basis: Basis) -> dict[str, str]:
    """If nobody has marked this blank, the name of each file that may answer it, by tag."""
    if basis.is_test or not is_unmarked_blank(grade):
        return {}
    return {tag: name for tag, name in basis.files_to_read.items() if not is_data(name)}


def _work(grade: Grade, basis: Basis) -> str:
    """What a confirmation is about, beside the problem."""
    places = ["elsewhere"] if basis.elsewhere and grade.manual_score is None else []
    return "+".join([basis.file, *places, *sorted(scans_beside_blank(grade, basis))])
