"""Telling which of the set's cells each of a student's cells is a version of."""

import re
from itertools import pairwise

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.grading.formatting import is_reformatted
from course_lib.teaching.grading.statements import dump, lines_of, statements


class Matching:
    """`ours` holds the form's cells by name, and `roles[i]` names the one that `theirs[i]` is."""

    def __init__(self, form: NotebookNode, theirs: list[NotebookNode]) -> None:
        self.ours = {
            notebooks.grade_id(cell) or cell.get("id", f"cell {number}"): cell
            for number, cell in enumerate(form.cells)
        }
        self.theirs = theirs
        self._given = {name: notebooks.visible(cell.source) for name, cell in self.ours.items()}
        self.roles: list[str | None] = []
        for cell in theirs:
            self.roles.append(self._role(cell))
        if not any(map(notebooks.grade_id, theirs)):
            self._match_answers_by_place()

    def is_of_this_set(self) -> bool:
        """Every set has an introduction and a written answer, but its problems are its own."""
        known = set(self.roles) - {None}
        if problems := {name for name, cell in self.ours.items() if _is_code_problem(cell)}:
            # Code that is marked by hand may have the same name in every set.
            autograded = {name for name in problems if not is_marked_by_hand(self.ours[name])}
            return bool(known & (autograded or problems))
        foreign = [
            c for c, role in zip(self.theirs, self.roles) if notebooks.is_test(c) and not role
        ]
        return len(known) > len(foreign) and len(known) >= len(self.ours) / 3

    def lost_metadata(self) -> bool:
        labelled = {role for role, cell in zip(self.roles, self.theirs) if notebooks.grade_id(cell)}
        return any(
            notebooks.grade_id(self.ours[role]) for role in set(self.roles) - labelled if role
        )

    def versions(self, name: str | None) -> list[int]:
        """The positions of the student's versions of our cell `name`."""
        return [i for i, role in enumerate(self.roles) if name and role == name]

    def addition(self, i: int) -> str:
        """What the student wrote in their cell `i`, beyond what it held when released."""
        source, role = self.theirs[i].source, self.roles[i]
        given = self._given[role] if role else ""
        return "" if same_text(source, given) else source.replace(given, "").strip()

    def own_code(self, i: int) -> str:
        """Their `addition`, less any statement of ours, whatever comments they have put in it."""
        role, added = self.roles[i], self.addition(i)
        if not role or not added or self.theirs[i].cell_type != "code":
            return added
        known, theirs = set(_dumps(self._given[role])), statements(added)
        ours = {n for node in theirs if dump(node) in known for n in lines_of(node)}
        ours -= {n for node in theirs if dump(node) not in known for n in lines_of(node)}
        return "\n".join(line for n, line in enumerate(added.split("\n")) if n not in ours)

    def answering(self, name: str) -> list[int]:
        """The cells in which the student, and not the set, defines what `name` asks for.

        An answer that the set itself gives further down is not theirs, however they edit it.
        """
        names, blank = list(self.ours), self.ours[name]
        later = (n for n in names[names.index(name) :] if not notebooks.is_answer(self.ours[n]))
        given = {n for n in later if answers(self.ours[n], blank)}
        return [
            i
            for i, (cell, role) in enumerate(zip(self.theirs, self.roles))
            if role not in given and answers(NotebookNode(cell, source=self.own_code(i)), blank)
        ]

    def answers_a_namesake(self, i: int, name: str) -> bool:
        """Whether `i` is the cell of another answer, whose blank has all that `name` asks for."""
        role = self.roles[i]
        if not role or not notebooks.grade_id(self.theirs[i]) or i != self.versions(role)[0]:
            return False
        other = self.ours[role]
        has_all = set(asked_for(self.ours[name])) <= set(asked_for(other))
        return notebooks.is_answer(other) and has_all

    def _role(self, cell: NotebookNode) -> str | None:
        """Which of our cells this one is a version of: by grade id, cell id, then content."""
        for key in (notebooks.grade_id(cell), cell.get("id"), cell.metadata.get("id")):
            if isinstance(key, str) and key in self.ours:
                return key
        fitting: list[str] = []
        for name, ours in self.ours.items():
            if ours.cell_type != cell.cell_type:
                continue
            if tested := notebooks.tested_function(cell):
                matches = tested == notebooks.tested_function(ours)
            elif notebooks.is_answer(ours) and cell.cell_type == "code":
                matches = answers(cell, ours)
            elif notebooks.is_answer(cell):  # every written answer has the same blank
                matches = False
            else:
                matches = same_text(cell.source, self._given[name])
            if matches and notebooks.is_answer(ours):
                return fitting[0] if fitting else self._given_again(cell, name) or name
            if matches:
                fitting.append(name)
        # Cells of the same text, such as rules between problems, are taken in turn.
        return min(fitting, key=lambda name: name in self.roles, default=None)

    def _given_again(self, cell: NotebookNode, answer: str) -> str | None:
        """The set's later cell that has just this code, once their own answer is behind."""
        names = list(self.ours)
        below = names[names.index(answer) + 1 :]
        if next(filter(None, reversed(self.roles)), None) not in below:
            return None
        code = _dumps(cell.source)
        given = (name for name in below if not notebooks.is_answer(self.ours[name]))
        return next((name for name in given if code and _dumps(self._given[name]) == code), None)

    def _match_answers_by_place(self) -> None:
        """With no labels left, code that need define no function is known by the cell above it."""
        for above, name in pairwise(self.ours):
            blank = self.ours[name]
            if not (notebooks.is_answer(blank) and blank.cell_type == "code") or asked_for(blank):
                continue
            if name in self.roles or above not in self.roles:
                continue
            for i in range(self.roles.index(above) + 1, len(self.roles)):
                if self.roles[i]:
                    break
                if self.theirs[i].cell_type == "code":
                    self.roles[i] = name
                    break


def _is_code_problem(cell: NotebookNode) -> bool:
    return notebooks.is_test(cell) or (notebooks.is_answer(cell) and cell.cell_type == "code")


def _dumps(source: str) -> list[str]:
    return list(map(dump, statements(source)))


def writes_a_file(cell: NotebookNode) -> bool:
    """Whether its code goes to a file, and is not run."""
    return bool(re.match(r"\s*%%(write)?file\b", cell.source))


def asked_for(blank: NotebookNode) -> list[str]:
    return re.findall(r"(?m)^(?:def|class) (\w+)", blank.source)


def is_marked_by_hand(cell: NotebookNode) -> bool:
    return notebooks.is_answer(cell) and notebooks.is_graded(cell)


def answers(cell: NotebookNode, blank: NotebookNode) -> bool:
    """Whether `cell` defines a function or a class that `blank` asks for."""
    names = asked_for(blank)
    return cell.cell_type == "code" and any(notebooks.defines(cell.source, name) for name in names)


def only_assigns(cell: NotebookNode, blank: NotebookNode) -> bool:
    """Whether it is a cell of the student's own, whose variable may just share an answer's name."""
    return not notebooks.grade_id(cell) and set(asked_for(cell)).isdisjoint(asked_for(blank))


def has_starter_code(blank: NotebookNode, answer: str) -> bool:
    """Whether `blank` holds more than a placeholder and what `answer` defines or repeats."""
    starts = re.finditer(r"(?m)^(?:(?:def|class) (\w+)|(?!raise )\w.*)", blank.source)
    lines = answer.split("\n")
    return not all(notebooks.defines(answer, s[1]) if s[1] else s[0] in lines for s in starts)


def same_text(one: str, other: str) -> bool:
    """Whether two texts differ only in their spacing, or by a formatter's work."""
    return one.split() == other.split() or is_reformatted(one, other)
