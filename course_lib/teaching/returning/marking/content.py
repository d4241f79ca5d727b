"""What a marking page holds, as the data that its scripts read."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from nbformat import NotebookNode

from course_lib.teaching import files, rendering
from course_lib.teaching.gradebook.basis import Basis
from course_lib.teaching.gradebook.markers import Assessment
from course_lib.teaching.gradebook.reweighing import rival
from course_lib.teaching.listing import counted
from course_lib.teaching.returning.marking.answers import Answer
from course_lib.teaching.returning.marking.keys import Keys
from course_lib.teaching.returning.marking.work import Work
from course_lib.teaching.sets.problem_set import ProblemSet
from course_lib.teaching.sets.rubrics import Question, Rubric

Data = dict[str, Any]


@dataclass(frozen=True)
class Page:
    """Whom a page is for."""

    name: str  # of its file, and of its marks in the browser's storage
    marker: str  # until they type their name
    number: int | None = None  # None for the page of disagreements

    @classmethod
    def of_marker(cls, number: int) -> "Page":
        return cls(f"marker-{number}", f"Marker {number}", number)


DISAGREEMENTS = Page("disagreements", "Instructor")


class Content:
    """That of one page. Nothing in it names a student."""

    def __init__(
        self,
        problem_set: ProblemSet,
        keys: Keys,
        page: Page,
        book_url: str,
        classmates: frozenset[str],
    ) -> None:
        self._classmates = classmates
        self._set, self._keys, self.page, self._book_url = problem_set, keys, page, book_url
        self._questions: list[Data] = []
        self._cells: dict[str, int] = {}  # each piece of HTML is kept once, and goes by a number
        self.answers = 0

    def add(self, question: Question, students: list[Mapping[str, Answer]]) -> None:
        """Add a question, with each student's answers by `cell_key`."""
        if not students:
            return
        answers = [self._answer(question, answers) for answers in students]
        self.answers += len(answers)
        self._questions.append(
            dict(
                title=question.title,
                text=self._rendered(question.cells),
                background=self._rendered(question.background),
                notes=[self._markdown(notes) for notes in _notes(question)],
                parts=[self._part(rubric) for rubric in question.rubrics],
                answers=sorted(answers, key=lambda answer: answer["parts"][0]["key"]),
            )
        )

    def show_model_outputs(self, outputs: Mapping[str, str]) -> None:
        """They are HTML, by `cell_key`, and go above the code that made them."""
        by_id = {_part_id(key): html for key, html in outputs.items()}
        for part in (part for question in self._questions for part in question["parts"]):
            part["model"] = by_id.get(part["id"], "") + part["model"]

    def data(self) -> Data:
        return dict(
            set=self._set.name,
            setKey=self._keys.of_the_set,
            page=self.page.name,
            marker=self.page.marker,
            questions=self._questions,
            cells=list(self._cells),
        )

    def _part(self, rubric: Rubric) -> Data:
        return dict(
            id=_part_id(rubric.key),
            title=rubric.cell,
            points=rubric.points,
            rubric=rubric.digest,
            items=[dict(text=self._markdown(item.text), marks=item.marks) for item in rubric.items],
            model=self._rendered([rubric.model_answer] if rubric.model_answer else []),
        )

    def _answer(self, question: Question, by_key: Mapping[str, Answer]) -> Data:
        answers = [by_key[rubric.key] for rubric in question.rubrics]
        names = replace(answers[0].names, classmates=self._classmates)
        work = Work(answers[0].standing.copies, question, names)
        return dict(
            work=self._numbered(work.answer()),
            other=self._numbered(work.other()),
            wroteElsewhere=work.wrote_elsewhere,
            notes=work.notes() + _about_other_files(answers[0].basis),
            parts=[self._state(answer) for answer in answers],
        )

    def _state(self, answer: Answer) -> Data:
        """What the gradebook has for one cell, which the marker starts from."""
        marking = answer.marking
        is_to_settle = marking.is_disputed and self.page is DISAGREEMENTS
        agreed = [
            _mark(each, answer) for each in marking.assessments if each.score == marking.score
        ]
        is_open = answer.is_unsettled
        start = dict(
            score=None if is_open else marking.score,  # or a flag would settle it
            ticked=agreed[-1]["ticked"] if agreed and not is_open else None,
            comment=answer.names.hide_in_comment(answer.comment_text),
            history=answer.history,
        )
        notice, to_keep = _notice(answer), _mark_to_keep(answer)
        if to_keep and answer.earlier and answer.earlier.was_disputed:
            notice, to_keep = f"{notice} Markers disagreed on that mark.", None
        given = answer.earlier and answer.earlier.assessment
        if to_keep and given and rival(given, answer.rubric.weights, self._keys.rubrics):
            notice, to_keep = f"{notice} The rubric now gives its ticks another mark.", None
        return dict(
            key=self._keys.send(answer, self.page.number),
            optional=not (is_to_settle if marking.is_disputed else answer.awaits_a_mark),
            start=start,
            notice=notice,
            earlier=to_keep,
            rivals=[_mark(each, answer) for each in marking.assessments if marking.is_disputed],
        )

    def _numbered(self, pieces: list[str]) -> list[int]:
        return [self._cells.setdefault(piece, len(self._cells)) for piece in pieces]

    def _rendered(self, cells: Iterable[NotebookNode]) -> str:
        book_url, folder = self._book_url, self._set.folder
        return "".join(rendering.cell(cell, book_url=book_url, folder=folder) for cell in cells)

    def _markdown(self, text: str) -> str:
        return rendering.markdown(text, book_url=self._book_url, folder=self._set.folder)


def _part_id(cell_key: str) -> str:
    return files.digest(cell_key.encode())[:8]


def _about_other_files(basis: Basis) -> list[str]:
    """A file's name may be the student's, so it goes by its tag."""
    if not (tags := basis.files_to_read):
        return []
    return [
        f"The student also sent {counted(len(tags), 'other file')}, such as a scan, which this "
        f"page cannot show. If the answer may be there, ask the instructor for {', '.join(tags)}."
    ]


def _notes(question: Question) -> list[str]:
    """Cells that share a rubric share its notes."""
    return list(dict.fromkeys(rubric.notes for rubric in question.rubrics if rubric.notes))


def _mark(assessment: Assessment, answer: Answer) -> Data:
    return dict(
        marker=assessment.marker,
        score=assessment.score,
        ticked=assessment.ticked if assessment.rubric == answer.rubric.digest else None,
        comment=answer.names.hide_in_comment(assessment.comment),
    )


def _mark_to_keep(answer: Answer) -> Data | None:
    earlier = answer.earlier
    if not earlier or not 0 <= earlier.score <= answer.basis.points or answer.marking.is_disputed:
        return None
    ticked = _mark(earlier.assessment, answer)["ticked"] if earlier.assessment else None
    return dict(score=earlier.score, ticked=ticked)


def _change(then: Basis | None, now: Basis) -> str:
    """Every reason why a mark that was given `then` does not count `now`."""
    if then is None:
        return "The answer may have changed since."
    if then.is_still(now):
        return "That is out of range."
    return " ".join(_changes(then, now))


def _changes(then: Basis, now: Basis) -> Iterator[str]:
    if then.is_handed_in_anew(now):
        again = "The student has handed in again"
        if not then.has_the_same_answer(now):
            yield f"{again}, and this answer itself has changed."
        elif then.own:
            yield f"{again}. This answer is the same: only other cells changed."
        else:
            yield f"{again}, and the work may have changed."
    if then.arrived != now.arrived:  # its name may be the student's
        yield "The student has since sent another file, such as a scan: ask the instructor for it."
    yield from (f"It {change}." for change in then.changes_of_run(now))
    if text := then.reworded(now):
        yield f"{text.capitalize()} has been reworded since."
    if then.had_another_model(now):
        yield "The model answer has changed since."
    if then.ran_otherwise(now):
        yield "The given code or the set's files have changed since, and so may the output."
    elif then.showed_otherwise(now):
        yield "A test or a given cell has changed since, and so has the output."


def _notice(answer: Answer) -> str:
    marking, grade = answer.marking, answer.grade
    if marking.is_disputed:
        notice = "Markers disagree. A mark that you give here settles it."
    elif marking.score is not None:
        markers = [each.marker for each in marking.assessments if each.score == marking.score]
        source = f", from {' and '.join(markers)}" if markers else ""
        notice = f"The gradebook has {marking.score:g}{source}."
    elif earlier := answer.earlier:
        change = _change(earlier.basis, answer.basis)
        notice = f"It has an earlier mark of {earlier.score:g}. {change}"
    elif answer.may_be_in_a_file:
        notice = "It is blank here, but may be in the student's other file. If not, give it 0."
    elif not answer.awaits_a_mark:
        notice = "It is blank, and counts 0." if grade.auto_score == 0 else "It needs no mark."
    else:
        notice = ""
    notice += "".join(f" {each.what}." for each in answer.refused)
    if grade.extra_credit:
        notice += f" Extra credit of {grade.extra_credit:g} will be added to your mark."
    return notice.strip()
