"""Finding work that is marked by hand, when it is near its question but not in its cell."""

from course_lib.teaching import notebooks
from course_lib.teaching.grading import pictures
from course_lib.teaching.grading.draft import Draft, shown
from course_lib.teaching.grading.matching import is_marked_by_hand, same_text


class Nearby:
    def __init__(self, draft: Draft) -> None:
        self._draft, self._matching, self._note = draft, draft.matching, draft.notes.append
        self._ours, self._theirs = draft.matching.ours, draft.matching.theirs

    def under_other_blanks(self, name: str) -> set[int]:
        """The cells that may stand in for other code that is marked by hand, and was left blank."""
        matching = self._matching
        return {
            i
            for other, cell in self._ours.items()
            if other != name and cell.cell_type == "code" and is_marked_by_hand(cell)
            if not any(map(matching.addition, matching.versions(other)))
            for i in self.under_question(other)
        }

    def under_question(self, name: str) -> list[int]:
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
            is_retired = i in self._draft.retired and bool(matching.versions(name))
            if i > max(places) and (ours or is_retired):
                break
            if ours and role != name and (notebooks.is_answer(ours) or notebooks.is_test(ours)):
                wrote = [each for each in wrote if self._theirs[each].cell_type != "code"]
            elif matching.addition(i):
                wrote.append(i)
        return wrote

    def code_near(self, name: str, found: list[int], previous: float) -> list[int]:
        """The student's own code cells between the question of `name` and our next cell."""
        if not found and not self._has_question(name):
            return []
        near = []
        for i, (cell, role) in enumerate(zip(self._theirs, self._matching.roles)):
            if i <= round(previous) or role == name:
                continue
            if role or i in self._draft.retired:
                break
            blank = not cell.source.strip() or same_text(cell.source, self._ours[name].source)
            if cell.cell_type == "code" and not blank and i not in self._draft.absorbed:
                near.append(i)
        return near

    def place_prose(self, name: str, found: list[int], previous: float) -> float:
        """A written answer is all the prose between its question and the next.

        A blank gets a final 0, so if there is none, anything else nearby goes to the marker.
        """
        roles = self._matching.roles
        ours = [i for i, role in enumerate(roles) if role not in (None, name)]
        start = min([previous, *found])
        end = min((i for i in ours if i > start + 0.5), default=len(self._theirs))
        own = [i for i, role in enumerate(roles) if role is None and i not in self._draft.retired]
        # What follows a question that has since been removed is no answer to this one.
        later = [i for i in self._draft.retired if found and i > found[0]]
        if not found and self._has_question(name):
            later = [i for i in self._draft.retired if i > start and self._theirs[i].ends_a_problem]
        last = min([end, *later])
        strays = [i for i in own if start < i < last and self._theirs[i].cell_type != "code"]
        taken: set[int] = set()
        if not found and not self._has_question(name):  # added since: no other answer is to this
            taken = set(self._draft.absorbed)
        strays = [i for i in strays if i not in taken]
        self._draft.absorbed.update(found + strays)
        texts = {i: self._matching.addition(i) for i in found + strays}
        if not any(texts.values()):
            code = (i for i in [*ours, *self._draft.retired] if self._theirs[i].cell_type == "code")
            first = max((i for i in code if i < start), default=-1) + 1
            taken |= {i for i in ours if notebooks.is_answer(self._ours[roles[i] or ""])}
            near = [*(i for i in range(first, last) if i not in taken), *self.under_question(name)]
            texts = {i: self._matching.addition(i) for i in near}
        texts = {i: text for i, text in sorted(texts.items()) if text}
        if texts:
            self._draft.texts[name] = shown("\n\n".join(texts.values()))
        if texts.keys() - found:
            self._note(f"The answer {name!r} was gathered from the cells near its question.")
        elif not texts and not found:
            self._note(f"No answer to {name!r} was found near its question.")
        self._draft.pictures[name] = [digest for i in texts for digest in self._their_pictures(i)]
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
