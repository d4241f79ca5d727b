"""Rebuilding a submission on the set's own notebook, so that only answers come from the student."""

import re
from itertools import count

from nbformat import NotebookNode, from_dict
from traitlets.config import Config

from course_lib.errors import CourseError
from course_lib.teaching import nbgrader_internals, notebooks
from course_lib.teaching.grading import as_released, pictures, titles
from course_lib.teaching.grading.handed_in import HandedIn, cells_within_limits
from course_lib.teaching.grading.matching import (
    Matching,
    answers,
    has_starter_code,
    is_marked_by_hand,
    same_text,
)

_MATHEMATICS = re.compile(r"course_lib(?!(\.| import )(datasets|plots)\b)")


def blank_form(source: NotebookNode, config: Config | None = None) -> NotebookNode:
    """The solution notebook with its answers cleared and its hidden tests kept."""
    form = nbgrader_internals.without_answers(source, config)
    titles.add_titles(form)
    return form


def rebuild(submitted: NotebookNode, form: NotebookNode) -> NotebookNode:
    """The form's questions and tests, among the student's cells in the student's order.

    Each repair is noted in the notebook's metadata, for `notebooks.notes`. A cell whose text
    came with pictures has their SHA-256 digests in `metadata.pictures`.
    """
    matching = Matching(form, cells_within_limits(submitted))
    if not matching.is_of_this_set():
        raise CourseError("none of its cells belongs to this set; is it another notebook?")
    handed_in, notes = HandedIn.of(matching), []
    placement = _Placement(Matching(form, handed_in.cells), handed_in.retired)
    if matching.lost_metadata():
        notes.append("Cells had lost their metadata, and were matched by id or content.")
    notebook = from_dict({**form, "cells": []})
    notebook.cells = placement.cells()
    notebook.metadata.course = {"notes": []}
    notebooks.add_notes(notebook, notes + handed_in.notes + placement.notes)
    return notebook


class _Placement:
    """Puts our cells among the student's, and chooses the text of each answer."""

    def __init__(self, matching: Matching, retired: set[int]) -> None:
        self._matching, self._ours, self._theirs = matching, matching.ours, matching.theirs
        self.notes: list[str] = []
        # Where each of our cells goes, on the scale of the positions of theirs.
        self._places: dict[str, float] = {}
        self._answers: dict[str, str] = {}
        self._pictures: dict[str, list[str]] = {}
        self._retired = retired
        self._absorbed = {i for i in retired if not self._theirs[i].source}

    def cells(self) -> list[NotebookNode]:
        previous, last_answer = -1.0, None
        names = list(self._ours)
        for name, cell in self._ours.items():
            if notebooks.is_answer(cell):
                tests = (n for n in names[names.index(name) :] if notebooks.is_test(self._ours[n]))
                place = self._place_answer(name, cell, previous, next(tests, None))
                last_answer = name
            else:
                after = self._places[last_answer] if last_answer else None
                place = self._place_ours(name, cell, previous, after)
            previous = self._places[name] = place

        placed = [(place, self._filled(name)) for name, place in self._places.items()]
        ids = (f"student-{number}" for number in count())
        placed += [
            (i, _student_cell(cell, next(ids)))
            for i, cell in enumerate(self._theirs)
            if i not in self._absorbed
        ]
        return [cell for _, cell in sorted(placed, key=lambda pair: pair[0])]

    def _place_ours(
        self, name: str, cell: NotebookNode, previous: float, after: float | None
    ) -> float:
        found = self._matching.versions(name)
        if notebooks.is_test(cell):
            if sum(notebooks.grade_id(self._theirs[i]) in (None, name) for i in found) > 1:
                self.notes.append(f"The test cell {name!r} was duplicated.")
            elif not found and self._was_deleted(name):
                self.notes.append(f"The test cell {name!r} was deleted.")
            self._absorbed.update(found)
            answer = previous if after is None else after
            if found:
                return max(answer + 1e-3, found[-1])
            return max(previous + 1e-3, answer + 1e-3, self._above_next_test(answer))
        # A student's changes to a given cell, such as more imports, stay as a cell of their own.
        given = notebooks.visible(cell.source)
        same = [i for i in found if same_text(self._theirs[i].source, given)]
        self._absorbed.update(i for i in same if i == found[0] or not self._may_run_again(cell))
        # With no checksum, the change may be our correction. So ours runs last, and stands.
        changed = [i for i in found if i not in same]
        unsure = [i for i in changed if not as_released.has_checksum(self._theirs[i])]
        if unsure and cell.cell_type == "code":
            return unsure[-1] + 1e-3
        if notebooks.is_given(cell) and after is None and not self._is_in_later_problem(found):
            return -0.5  # the imports come first, wherever they were moved to
        return found[0] - 1e-3 if found else previous + 1e-3

    def _is_in_later_problem(self, found: list[int]) -> bool:
        """Whether code given for our first answer is above it, but below others of theirs."""
        versions = (
            self._matching.versions(name)
            for name, cell in self._ours.items()
            if notebooks.is_answer(cell)
        )
        places = [each[0] for each in versions if each]
        return bool(found and places) and min(places) < found[0] < places[0]

    def _may_run_again(self, cell: NotebookNode) -> bool:
        """Whether a copy of it, such as one that reloads the data, can be the student's code.

        It cannot if that would take the library's mathematics away from the tests.
        """
        given = [each.source for each in self._ours.values() if notebooks.is_given(each)]
        may_rest_on = [cell.source, *(given if "def " in cell.source else [])]
        return cell.cell_type == "code" and not any(map(_MATHEMATICS.search, may_rest_on))

    def _above_next_test(self, answer: float) -> float:
        """Where the student's own test of an answer met it, with any helpers in between."""
        for i, (cell, role) in enumerate(zip(self._theirs, self._matching.roles)):
            known = self._ours[role] if role else cell
            if i > answer and notebooks.is_test(known):
                return i - 0.5
            if i > answer and notebooks.is_answer(known):
                break
        return answer

    def _was_deleted(self, test: str) -> bool:
        """Whether a missing test was surely in the student's edition, and not added since.

        It was if they have the answer above it, and nothing else that tests that answer.
        """
        problem: list[str] = []  # that answer, and the cells down to the next
        for name, cell in self._ours.items():
            if notebooks.is_answer(cell):
                if test in problem:
                    break
                problem = []
            problem.append(name)
        tests = [name for name in problem if notebooks.is_test(self._ours[name])]
        has_tests = any(map(self._matching.versions, tests)) or any(
            notebooks.is_test(self._theirs[i]) for i in self._retired
        )
        return tests[0] == test and bool(self._matching.versions(problem[0])) and not has_tests

    def _place_answer(
        self, name: str, cell: NotebookNode, previous: float, test: str | None
    ) -> float:
        found = self._matching.versions(name)
        written = [i for i in found if not same_text(self._theirs[i].source, cell.source)]
        if any(self._theirs[i].cell_type != cell.cell_type for i in written):
            self.notes.append(f"The answer {name!r} was in the wrong type of cell.")
        if cell.cell_type != "code":
            return self._place_prose(name, found, previous)
        if not written and is_marked_by_hand(cell):
            # A blank gets a final 0, so code in a cell of their own goes to the marker.
            written = self._code_near(name, found, previous)[-1:]
            if written:
                self.notes.append(f"The answer {name!r} was taken from a cell near its question.")
        if not written:
            # It may share a cell with another answer, which the blank must not then replace.
            shared = [
                i for i, other in enumerate(self._theirs) if i not in found and answers(other, cell)
            ]
            if shared:
                self.notes.append(f"The answer {name!r} is in the cell of another answer.")
                self._answers[name] = "# Defined in an earlier cell."
                self._absorb_blanks(cell, found, shared[-1])
                return shared[-1] + 1e-4
            self._absorbed.update(found)
            if is_marked_by_hand(cell) and set(self._under_question(name)) - self._absorbed:
                self.notes.append(f"The answer {name!r} may be in the cells near its question.")
                self._answers[name] = f"{cell.source}\n# See the cells near the question."
            elif not found:
                self.notes.append(f"No answer to {name!r} was found.")
            return found[0] if found else previous + 1e-3
        # The version that the test would meet; or if there is none, the student's last word.
        written = [i for i in written if answers(self._theirs[i], cell)] or written
        if is_marked_by_hand(cell) and len(written) > 1:
            written = sorted(set(written) - self._under_other_blanks(name)) or written
        before_test = [
            i for i in written if i < max(self._matching.versions(test), default=len(self._theirs))
        ]
        chosen = (before_test or written)[-1]
        if not before_test:
            self.notes.append(f"The answer {name!r} was below its test, and was graded there.")
        elif len(written) > 1:
            self.notes.append(
                f"The answer {name!r} has {len(written)} versions. The last above its test counts."
            )
        self._absorbed.add(chosen)
        self._absorb_blanks(cell, found, chosen)
        self._answers[name] = self._theirs[chosen].source
        return chosen

    def _absorb_blanks(self, blank: NotebookNode, found: list[int], answer: int) -> None:
        """One that is left above the `answer` still runs, if that may use its starter code."""
        blanks = [i for i in found if same_text(self._theirs[i].source, blank.source)]
        is_needed = (
            blanks
            and blanks[0] < answer
            and has_starter_code(blank, self._theirs[answer].source)
            and not any(answers(cell, blank) for cell in self._theirs[: blanks[0]])
        )
        self._absorbed.update(blanks[1:] if is_needed else blanks)

    def _under_other_blanks(self, name: str) -> set[int]:
        """The cells that may stand in for other code that is marked by hand, and was left blank."""
        matching = self._matching
        return {
            i
            for other, cell in self._ours.items()
            if other != name and cell.cell_type == "code" and is_marked_by_hand(cell)
            if not any(map(matching.addition, matching.versions(other)))
            for i in self._under_question(other)
        }

    def _under_question(self, name: str) -> list[int]:
        """The cells in which the student wrote, from the question of `name` to the next.

        Other answers are left out, and so is code that goes with one. A second copy of one of our
        cells, which the student has typed over, is theirs.
        """
        matching, names = self._matching, list(self._ours)
        own = [name]  # back to its question
        for above in reversed(names[: names.index(name)]):
            own.append(above)
            if self._ours[above].cell_type != "code":
                break
        places = [found[0] for each in own if (found := matching.versions(each))]
        if not matching.versions(name) and not self._has_question(name):
            return []
        wrote: list[int] = []
        for i in range(min(places), len(self._theirs)):
            role = matching.roles[i]
            ours = self._ours[role] if role and i == matching.versions(role)[0] else None
            is_retired = i in self._retired and bool(matching.versions(name))
            if i > max(places) and (ours or is_retired):
                break
            if ours and role != name and (notebooks.is_answer(ours) or notebooks.is_test(ours)):
                wrote = [each for each in wrote if self._theirs[each].cell_type != "code"]
            elif matching.addition(i):
                wrote.append(i)
        return wrote

    def _code_near(self, name: str, found: list[int], previous: float) -> list[int]:
        """The student's own code cells between the question of `name` and our next cell."""
        if not found and not self._has_question(name):
            return []
        near = []
        for i, (cell, role) in enumerate(zip(self._theirs, self._matching.roles)):
            if i <= round(previous) or role == name:
                continue
            if role or i in self._retired:
                break
            blank = not cell.source.strip() or same_text(cell.source, self._ours[name].source)
            if cell.cell_type == "code" and not blank and i not in self._absorbed:
                near.append(i)
        return near

    def _place_prose(self, name: str, found: list[int], previous: float) -> float:
        """A written answer is all the prose between its question and the next.

        A blank gets a final 0, so if there is none, anything else nearby goes to the marker.
        """
        roles = self._matching.roles
        ours = [i for i, role in enumerate(roles) if role not in (None, name)]
        start = min([previous, *found])
        end = min((i for i in ours if i > start + 0.5), default=len(self._theirs))
        own = [i for i, role in enumerate(roles) if role is None and i not in self._retired]
        # What follows a question that has since been removed is no answer to this one.
        last = min([end, *(i for i in self._retired if found and i > found[0])])
        strays = [i for i in own if start < i < last and self._theirs[i].cell_type != "code"]
        taken: set[int] = set()
        if not found and not self._has_question(name):  # added since: no other answer is to this
            taken = set(self._absorbed)
        strays = [i for i in strays if i not in taken]
        self._absorbed.update(found + strays)
        texts = {i: self._matching.addition(i) for i in found + strays}
        if not any(texts.values()):
            code = (i for i in [*ours, *self._retired] if self._theirs[i].cell_type == "code")
            first = max((i for i in code if i < start), default=-1) + 1
            taken |= {i for i in ours if notebooks.is_answer(self._ours[roles[i] or ""])}
            near = [*(i for i in range(first, last) if i not in taken), *self._under_question(name)]
            texts = {i: self._matching.addition(i) for i in near}
        texts = {i: text for i, text in sorted(texts.items()) if text}
        if texts:
            self._answers[name] = _shown("\n\n".join(texts.values()))
        if texts.keys() - found:
            self.notes.append(f"The answer {name!r} was gathered from the cells near its question.")
        elif not texts and (not found or any(self._theirs[i].cell_type != "code" for i in own)):
            self.notes.append(f"No answer to {name!r} was found near its question.")
        self._pictures[name] = [digest for i in texts for digest in self._their_pictures(i)]
        return min(found + strays, default=previous + 1e-3)

    def _has_question(self, answer: str) -> bool:
        names = list(self._ours)
        above = names[: names.index(answer)][-1:]
        return any(
            self._matching.versions(n) and not notebooks.is_answer(self._ours[n]) for n in above
        )

    def _their_pictures(self, i: int) -> list[str]:
        role = self._matching.roles[i]
        in_question = role and not notebooks.is_answer(self._ours[role])
        given = pictures.digests(self._ours[role]) if role and in_question else []
        return [digest for digest in self._theirs[i].pictures if digest not in given]

    def _filled(self, name: str) -> NotebookNode:
        cell = from_dict(self._ours[name])
        cell.source = self._answers.get(name, cell.source)
        if cell.cell_type == "code" and not notebooks.is_labelled(cell):
            cell.metadata.released = as_released.stamp(cell.source)
        if self._pictures.get(name):
            cell.metadata.pictures = self._pictures[name]
        return cell


def _shown(markdown: str) -> str:
    return notebooks.as_text(pictures.without_data(markdown))


def _student_cell(cell: NotebookNode, cell_id: str) -> NotebookNode:
    """Its text and nothing else: none of its metadata, outputs, attachments or markup."""
    if cell.cell_type == "code":
        fields = dict(cell_type="code", source=cell.source, outputs=[], execution_count=None)
    else:
        fields = dict(cell_type="markdown", source=_shown(cell.source))
    metadata = {"pictures": cell.pictures} if cell.pictures else {}
    return from_dict(fields | dict(id=cell_id, metadata=metadata))
