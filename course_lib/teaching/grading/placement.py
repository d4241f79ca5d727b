"""Putting the set's cells among the student's, and choosing the code of each answer."""

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.grading import as_released, blanks, given_code, read_only
from course_lib.teaching.grading.draft import Draft
from course_lib.teaching.grading.matching import (
    answers,
    has_starter_code,
    is_marked_by_hand,
    only_assigns,
    same_text,
    writes_a_file,
)
from course_lib.teaching.grading.nearby import Nearby
from course_lib.teaching.grading.providers import Providers


class Placement:
    def __init__(self, draft: Draft) -> None:
        self._draft, self._matching, self._note = draft, draft.matching, draft.notes.append
        self._ours, self._theirs = draft.matching.ours, draft.matching.theirs
        self._nearby = Nearby(draft)

    def place_all(self) -> None:
        previous, is_tested = -1.0, False
        problem: list[str] = []  # the answers that the next test is of
        names = list(self._ours)
        for name, cell in self._ours.items():
            if notebooks.is_answer(cell):
                tests = (n for n in names[names.index(name) :] if notebooks.is_test(self._ours[n]))
                place = self._place_answer(name, cell, previous, next(tests, None))
                untested = [] if is_tested else problem
                problem = [*(n for n in untested if not is_marked_by_hand(self._ours[n])), name]
                is_tested = False
            elif notebooks.is_test(cell):
                place, is_tested = self._place_test(name, previous, problem), True
            else:
                place = self._place_given(name, cell, previous, is_set_up=not problem)
            previous = self._draft.places[name] = place

    def _place_given(
        self, name: str, cell: NotebookNode, previous: float, *, is_set_up: bool
    ) -> float:
        """A student's changes to the cell, such as more imports, stay as a cell of their own."""
        found, given = self._matching.versions(name), notebooks.visible(cell.source)
        same = [i for i in found if same_text(self._theirs[i].source, given)]
        self._draft.absorbed.update(
            i for i in same if i == found[0] or not given_code.may_run_again(cell, self._ours)
        )
        changed = [i for i in found if i not in same]
        if changed and cell.cell_type == "code":
            # With no checksum, the change may be our correction. So ours runs last, and stands.
            if unsure := [i for i in changed if not as_released.has_checksum(self._theirs[i])]:
                return unsure[-1] + 1e-3
            theirs = self._theirs[found[0]]
            is_edited = found[0] in changed and theirs.cell_type == "code"
            if is_edited and (left := self._left_to_run(name, theirs)) is not None:
                if given_code.is_replaced(cell, by=theirs):
                    self._draft.texts[name] = "# Run as it was changed, above."
                    return found[0] + 1e-3
                self._draft.shortened[found[0]] = left
                if given_code.are_first_imports(left, of=theirs.source):  # ours may need them
                    self._draft.moved[found[0]] = found[0] - 2e-3
        if notebooks.is_given(cell) and is_set_up:
            return self._place_set_up(cell, found)
        return found[0] - 1e-3 if found else previous + 1e-3

    def _left_to_run(self, name: str, theirs: NotebookNode) -> str | None:
        """What is to run after our cell of the student's edited copy, or None for all of it."""
        cell = self._ours[name]
        runs_whole = given_code.runs_whole(theirs, cell, self._ours)
        if not notebooks.is_given(cell):
            given = notebooks.visible(cell.source)
            return None if runs_whole else given_code.left_to_run(theirs.source, given)
        copy = read_only.EditedCopy(theirs.source, cell, self._ours)
        if copy.changes_values:
            self._note(f"The read-only cell {name!r} was changed, and the set's values were used.")
        return None if runs_whole and copy.only_adds else copy.additions()

    def _place_set_up(self, cell: NotebookNode, found: list[int]) -> float:
        """Read-only code that is above our first answer stays above it, and imports come first."""
        versions = (
            self._matching.versions(name)
            for name, ours in self._ours.items()
            if notebooks.is_answer(ours)
        )
        answered = [each[0] for each in versions if each] or [len(self._theirs)]
        places = self._draft.places
        above = [places[name] for name in places if self._ours[name].cell_type == "code"]
        if not found or found[0] > answered[0]:
            return max(above, default=-0.5)
        if not above and found[0] < min(answered) and given_code.has_imports(cell.source):
            return -0.5
        return found[0] - 1e-3

    def _place_test(self, name: str, previous: float, problem: list[str]) -> float:
        found = self._matching.versions(name)
        if sum(notebooks.grade_id(self._theirs[i]) in (None, name) for i in found) > 1:
            self._note(f"The test cell {name!r} was duplicated.")
        elif not found and self._was_deleted(name):
            self._note(f"The test cell {name!r} was deleted.")
        self._draft.absorbed.update(found)
        answer = max((self._draft.places[each] for each in problem), default=previous)
        place: float | None = self._position_of_test(name)
        if place is None or place <= answer:
            place = max(previous + 1e-3, self._below_helpers(answer, problem))
        providers = Providers(self._matching, name)
        if (given := providers.replaced_at(place)) is not None:
            place = min([given - 0.5, *found])
            self._move_above(place)
        borrowed, names = providers.borrowed_at(place), providers.given_above(place)
        if borrowed or names:
            self._draft.moved_tests[name] = dict(borrowed=borrowed, given=sorted(names))
        return place

    def _move_above(self, test: float) -> None:
        """Bring up those of our cells that belong above a test, and have been placed below it."""
        places = self._draft.places
        for n, name in enumerate(name for name in reversed(places) if places[name] >= test):
            places[name] = test - (n + 1) * 1e-5

    def _position_of_test(self, name: str | None) -> int | None:
        """That of its last copy, passing over any that is typed over or meets our later code."""
        found = self._matching.versions(name)
        if name and len(found) > 1:
            found = [i for i in found if as_released.original(self._theirs[i])] or found
            providers = Providers(self._matching, name)
            found = [i for i in found if providers.replaced_at(i) is None] or found
        return max(found, default=None)

    def _below_helpers(self, answer: float, problem: list[str]) -> float:
        """Where the student's own test of an answer met it, or else the end of their work on it."""
        next_question = len(self._theirs)
        for i, (cell, role) in enumerate(zip(self._theirs, self._matching.roles)):
            if i <= answer or role in problem:
                continue
            known = self._ours[role] if role else cell
            if notebooks.is_test(known):
                return max(answer + 1e-3, i - 0.5)
            # Code that the set gives below the test may change what the test uses.
            is_later_code = role and role not in self._draft.places and known.cell_type == "code"
            if notebooks.is_answer(known) or is_later_code:
                next_question = min(next_question, i)
                break
            if role and known.cell_type != "code":
                next_question = min(next_question, i)
        return max(answer + 1e-3, next_question - 0.5)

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
            notebooks.is_test(self._theirs[i]) for i in self._draft.retired
        )
        return tests[0] == test and bool(self._matching.versions(problem[0])) and not has_tests

    def _place_answer(
        self, name: str, cell: NotebookNode, previous: float, test: str | None
    ) -> float:
        found = self._matching.versions(name)
        written = [i for i in found if not same_text(self._theirs[i].source, cell.source)]
        if any(self._theirs[i].cell_type != cell.cell_type for i in written):
            self._note(f"The answer {name!r} was in the wrong type of cell.")
        if cell.cell_type != "code":
            return self._nearby.place_prose(name, found, previous)
        if not is_marked_by_hand(cell):
            written = self._without_stubs(name, written)
        if not written and is_marked_by_hand(cell):
            # A blank gets a final 0, so code in a cell of their own goes to the marker.
            written = self._nearby.code_near(name, found, previous)[-1:]
            if written:
                self._note(f"The answer {name!r} was taken from a cell near its question.")
        if not written:
            # It may share a cell with another answer, which the blank must not then replace.
            shared = [i for i in self._matching.answering(name) if i not in found]
            if found and not is_marked_by_hand(cell):
                shared = [i for i in shared if not self._matching.answers_a_namesake(i, name)]
            if shared:
                role = self._matching.roles[shared[-1]]
                is_given = role and not notebooks.is_answer(self._ours[role])
                where = "a cell that the set gives" if is_given else "the cell of another answer"
                self._note(f"The answer {name!r} is in {where}.")
                self._draft.texts[name] = "# Defined in an earlier cell."
                self._absorb_blanks(cell, found, shared[-1])
                return shared[-1] + 1e-4
            self._draft.absorbed.update(found)
            if (
                is_marked_by_hand(cell)
                and set(self._nearby.under_question(name)) - self._draft.absorbed
            ):
                self._note(f"The answer {name!r} may be in the cells near its question.")
                self._draft.texts[name] = f"{cell.source}\n# See the cells near the question."
            elif not found:
                self._note(f"No answer to {name!r} was found.")
            return found[0] if found else previous + 1e-3
        # The version that the test would meet; or if there is none, the student's last word.
        written = [i for i in written if self._theirs[i].cell_type == "code"] or written
        written = [i for i in written if answers(self._theirs[i], cell)] or written
        written = [i for i in written if not writes_a_file(self._theirs[i])] or written
        if (limit := self._position_of_test(test)) is None:
            limit = len(self._theirs)
            written = [i for i in written if not only_assigns(self._theirs[i], cell)] or written
        if is_marked_by_hand(cell) and len(written) > 1:
            written = sorted(set(written) - self._nearby.under_other_blanks(name)) or written
        before_test = [i for i in written if i < limit]
        chosen = (before_test or written)[-1]
        if not before_test:
            self._note(f"The answer {name!r} was below its test, and was graded there.")
        elif len(written) > 1:
            self._note(
                f"The answer {name!r} has {len(written)} versions. The last above its test counts."
            )
        self._draft.absorbed.add(chosen)
        self._absorb_blanks(cell, found, chosen)
        self._draft.texts[name] = self._theirs[chosen].source
        return chosen

    def _without_stubs(self, name: str, written: list[int]) -> list[int]:
        """Versions that fill nothing in give way, if any cell does."""
        blank = self._ours[name].source

        def is_filled(i: int) -> bool:
            source = self._theirs[i].source
            return not (blanks.is_blank(source, blank) or blanks.is_stub(source, blank))

        filled = list(filter(is_filled, written))
        if filled == written:
            return written
        is_elsewhere = any(
            i not in written and is_filled(i) and not self._matching.answers_a_namesake(i, name)
            for i in self._matching.answering(name)
        )
        return filled if filled or is_elsewhere else written

    def _absorb_blanks(self, blank: NotebookNode, found: list[int], answer: int) -> None:
        """One still runs, above the `answer`, if that may use its starter code.

        Of a stub, whatever else the student typed in its cell runs.
        """
        sources = {i: self._theirs[i].source for i in found if i != answer}
        text = self._theirs[answer].source
        is_alike = same_text if is_marked_by_hand(blank) else blanks.is_blank
        empty = [i for i in sources if is_alike(sources[i], blank.source)]
        self._draft.absorbed.update(empty)
        for i in sources.keys() - empty:
            if not is_marked_by_hand(blank) and blanks.is_stub(sources[i], blank.source):
                self._draft.shortened[i] = blanks.without_stubs(sources[i], blank.source, text)
        if not empty or not has_starter_code(blank, text):
            return
        place = empty[0]
        if answer < place and not notebooks.grade_id(self._theirs[answer]):
            place = min(answer, *found)
            while place and not self._matching.roles[place - 1]:  # these may set what it sets
                place -= 1
        if place <= answer and not any(answers(cell, blank) for cell in self._theirs[:place]):
            self._draft.absorbed.remove(empty[0])
            self._draft.moved[empty[0]] = place - 1e-4
