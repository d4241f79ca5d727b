"""`course mark SET --import FILE…`: markers' files into the gradebook."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.basis import Basis, hold
from course_lib.teaching.gradebook.corrections import Corrections
from course_lib.teaching.gradebook.flags import Flag, raised_flags, store_flag
from course_lib.teaching.gradebook.lost_marks import settle
from course_lib.teaching.gradebook.markers import (
    FORMGRADER,
    Assessment,
    Marking,
    read_markings,
    write_markings,
)
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.outlines import keep_outline
from course_lib.teaching.gradebook.refused_marks import TAG_LENGTH, Refusal, keep_refused
from course_lib.teaching.gradebook.removed_marks import read_removed
from course_lib.teaching.gradebook.reweighing import with_reweighed, with_unseen_ticks
from course_lib.teaching.gradebook.standing import Standings
from course_lib.teaching.listing import counted, listing
from course_lib.teaching.returning.marking.answers import (
    DISPUTED,
    Answer,
    answers_as_last_graded,
    disagreements,
)
from course_lib.teaching.returning.marking.keys import Keys, Sent
from course_lib.teaching.returning.marking.merging import clears, enter, merged, withdrawn
from course_lib.teaching.returning.marking.page import remove_page_of_disagreements, write_page
from course_lib.teaching.returning.marking.returned import Returned, read_returned
from course_lib.teaching.returning.marking.writing import page_of_disagreements
from course_lib.teaching.sets.rubrics import rubrics

Listed = list[tuple[str, str]]


@dataclass
class Imported:
    name: str
    entered: int = 0
    known: int = 0  # marks that were imported before, or have been replaced since
    awaited: int = 0
    refused_files: Listed = field(default_factory=list)
    refused_marks: Listed = field(default_factory=list)
    disagreements: Listed = field(default_factory=list)
    flagged: Listed = field(default_factory=list)
    settle_at: Path | None = None

    @property
    def needs_attention(self) -> bool:
        return bool(self.refused_files or self.refused_marks or self.disagreements)

    def __str__(self) -> str:
        told = f"Entered {counted(self.entered, 'mark')}."
        if self.known:
            told += f" Already imported, or replaced since: {self.known}."
        if self.awaited:
            told += f" Still to mark: {self.awaited}."
        told += listing("Files that were not imported", self.refused_files)
        told += listing("Marks that were not entered", dict.fromkeys(self.refused_marks))
        told += listing("Markers disagree", self.disagreements)
        if self.settle_at:
            told += f"\nTo settle that, mark {self.settle_at} and import its file."
        return told + listing("Flagged for you to look at", dict.fromkeys(self.flagged))


def import_marks(course: Course, name: str, paths: Sequence[Path]) -> Imported:
    """Enter every mark that is for the present answer and that no other contradicts."""
    course.require_set(name)
    with open_gradebook(course) as gradebook:
        importer = _Importer(course, gradebook, name)
        for path in _files(paths):
            importer.read(path)
        importer.reweigh()
        importer.enter_marks()
        importer.list_the_rest()
        to_settle = page_of_disagreements(course, name, importer.keys, importer.students)
        importer.keys.save()
        keep_outline(gradebook, course.problem_set(name))
        gradebook.db.commit()
    if to_settle.answers:
        importer.told.settle_at = write_page(course, to_settle)
    elif not importer.told.disagreements:
        remove_page_of_disagreements(course, name)
    return importer.told


def _files(paths: Sequence[Path]) -> Iterator[Path]:
    """A folder stands for the JSON files in it, at any depth."""
    for path in paths:
        yield from sorted(path.rglob("[!.]*.[jJ][sS][oO][nN]")) or [path]


class _Importer:
    def __init__(self, course: Course, gradebook: Gradebook, name: str) -> None:
        self._gradebook, self._name, self.told = gradebook, name, Imported(name)
        self._standings = Standings(course, gradebook, name)
        self._corrections = Corrections(gradebook, name, course.problem_set(name))
        everyone = list(self._standings)
        self._counting = {each.author for each in everyone}
        # A page may have gone out before its work gave way to a partner's.
        self._whose = {
            each.student: self._standings.on_own_work(each.student) if each.shared_from else each
            for each in everyone
        }
        wanted = rubrics(course.problem_set(name)).values()
        self.students = {
            student: answers_as_last_graded(gradebook, name, standing, wanted)
            for student, standing in self._whose.items()
        }
        self.keys = Keys(course, gradebook, name)
        self.keys.rubrics |= {rubric.digest: rubric.weights for rubric in wanted}
        self._index = self.keys.index(a for each in self.students.values() for a in each.values())
        self._changed: dict[str, set[str]] = {}  # the cells with new assessments, by student
        self._given_on: dict[tuple[str, str], Basis] = {}  # by student and cell
        self._refused: list[tuple[Sent, Assessment, str]] = []  # each with the reason
        self._unknown: list[Returned] = []  # for answers of which there is no record
        self._flagged: list[Sent] = []

    def read(self, path: Path) -> None:
        try:
            marks = read_returned(path, self._name, self.keys.of_the_set)
        except CourseError as error:
            self.told.refused_files.append((str(path), f"{error}."))
            return
        if unknown := sum(mark.key not in self._index for mark in marks):
            remark = f"{counted(unknown, 'mark')} for answers that this gradebook never had."
            self.told.refused_marks.append((str(path), remark))
        for mark in marks:
            if sent := self._index.get(mark.key):
                self._take(mark, sent)
            else:
                self._unknown.append(mark)

    def reweigh(self) -> None:
        """Marks from earlier imports too, so that the whole class is marked by one rubric."""
        for student, answers in self.students.items():
            for cell, answer in answers.items():
                marking = with_reweighed(answer.marking, answer.rubric.weights, self.keys.rubrics)
                given_on = self._given_on.get((student, cell), answer.basis)
                self._change(Sent(student, cell, given_on), answer.marking, marking)

    def enter_marks(self) -> None:
        """Called once all files are read, so that a disagreement among them enters neither mark."""
        for student, cells in self._changed.items():
            answers = self.students[student]
            stored = read_markings(self._gradebook, self._name, student)
            for cell in cells:
                stored[cell] = _with_held_marks(answers[cell])
                if stored[cell] is not answers[cell].marking:
                    continue
                if stored[cell].is_disputed:
                    continue
                given_on = self._given_on.get((student, cell))
                if given_on or not stored[cell].assessments:
                    stored[cell] = enter(answers[cell], stored[cell])
                    answers[cell] = replace(answers[cell], marking=stored[cell])
                if given_on and stored[cell].assessments:
                    self.told.entered += 1
                    self._corrections.note_new_mark(student, cell)
                    bases = [
                        replace(given_on, question=a.question) for a in stored[cell].assessments
                    ]
                    now, score = answers[cell].basis, stored[cell].score
                    if not any(basis.is_still(now, score) for basis in bases):  # corrected since
                        hold(self._gradebook, self._name, student, answers[cell].grade, bases[-1])
            write_markings(self._gradebook, self._name, student, stored)
        for student, answers in self.students.items():
            if student in self._counting:
                self.told.awaited += sum(
                    a.awaits_a_mark and a.marking.score is None for a in answers.values()
                )
            if any(answer.marking.is_disputed for answer in answers.values()):
                standing = self._standings.with_copies(self._standings.on_own_work(student))
                answers |= {cell: replace(a, standing=standing) for cell, a in answers.items()}
        self.told.disagreements = disagreements(self.students)

    def list_the_rest(self) -> None:
        """Called once the marks are entered, since one of them may replace a mark that was not."""
        for sent, given, reason in self._refused:
            if self._is_replaced(sent, given):
                self.told.known += 1
            else:
                self.told.refused_marks.append((self._label(sent), reason))
                answer = self.students.get(sent.student, {}).get(sent.cell)
                self._keep(sent.student, sent.cell, answer, given, sent.basis, reason)
        by_tag = {self.keys.tag_of(a): a for each in self.students.values() for a in each.values()}
        for mark in self._unknown:
            tag, reason = mark.key[:TAG_LENGTH], "it is for work that this gradebook never had."
            answer = by_tag.get(tag)
            whose = (answer.standing.student, answer.rubric.key) if answer else ("", tag)
            self._keep(*whose, answer, mark.assessment, None, reason)
        for sent in self._flagged:
            flags = raised_flags(self._gradebook, self._name, sent.student)
            self.told.flagged += [(self._label(sent), str(f)) for f in flags if f.cell == sent.cell]

    def _keep(
        self,
        student: str,
        cell: str,
        answer: Answer | None,
        given: Assessment,
        basis: Basis | None,
        reason: str,
    ) -> None:
        """So that no other mark becomes final in the place of one that was refused."""
        whose, version = (self._gradebook, self._name, student), given.history[-1]
        marking = answer.marking if answer else read_markings(*whose).get(cell)
        if answer:
            had = answer.grade.manual_score
        else:  # it may come back
            had = read_removed(*whose)["marks"].get(cell, {"entered": [None]})["entered"][0]
        if marking and version in marking.seen:
            return
        may_clear = clears(marking, given) if marking else had is not None or not student
        if given.score is not None or may_clear:
            why = f"The import said: “{reason}”"
            keep_refused(*whose, cell, Refusal(version, given.marker, given.score, had, why, basis))

    def _label(self, sent: Sent) -> str:
        standing = self._whose.get(sent.student)
        return f"{standing.label if standing else sent.student}, {sent.cell}"

    def _take(self, mark: Returned, sent: Sent) -> None:
        new = replace(mark.assessment, question=sent.basis.question)
        if mark.flagged or mark.unflagged:
            flag = Flag(sent.cell, new.marker, mark.note, new.history, not mark.flagged)
            store_flag(self._gradebook, self._name, sent.student, flag)
            self._flagged.append(sent)
        try:
            answer = self._present_answer(sent)
            is_current = sent.basis.is_still(answer.basis)
            before = answer.marking if is_current else _with_held_marks(answer)
            if new.score is None:
                self._change(sent, before, withdrawn(before, new))
            _check(mark, replace(answer, marking=before))
            _require_no_held_rival(mark, sent, answer)
            self._require_known_rubric(new, answer)
        except CourseError as error:
            given = "gives no mark" if new.score is None else f"gives {new.score:g}"
            self._refused.append((sent, new, f"{new.marker} {given}, but {error}."))
            return
        if new.score is None:
            return
        in_view = (each.id for each in answer.refused if each.id in new.history)
        settle(self._gradebook, self._name, sent.student, in_view)
        earlier = [*before.assessments, answer.earlier.assessment if answer.earlier else None]
        marking = merged(before, with_unseen_ticks(new, filter(None, earlier), self.keys.rubrics))
        if marking is not before:
            self._change(sent, before, marking)
        elif not marking.is_disputed:
            self.told.known += 1

    def _change(self, sent: Sent, before: Marking, marking: Marking) -> None:
        if marking == before:
            return
        answer = self.students[sent.student][sent.cell]
        if marking.assessments == before.assessments:  # only more versions are known
            marking = replace(answer.marking, seen=marking.seen)
        else:
            self._given_on[sent.student, sent.cell] = sent.basis
            if not marking.basis.change_to(sent.basis, marking.score):  # full marks outlast a scan
                marking = replace(marking, basis=sent.basis)
        self.students[sent.student][sent.cell] = replace(answer, marking=marking)
        self._changed.setdefault(sent.student, set()).add(sent.cell)

    def _present_answer(self, sent: Sent) -> Answer:
        standing = self._whose.get(sent.student)
        answer = self.students.get(sent.student, {}).get(sent.cell)
        # A change to a mark must not wait for the regrade, after which the old one would be final.
        if standing and standing.ungraded and not (answer and answer.has_a_mark):
            cause = standing.ungraded.removeprefix("Not graded: ").removesuffix(".")
            raise CourseError(f"{cause}, and then import this again")
        if not answer:
            raise CourseError("the gradebook no longer has this answer")
        # The marking has another basis if the cell has moved, and left its answer behind.
        change = sent.basis.change_to(answer.basis)
        if change and sent.basis.change_to(answer.marking.basis):
            raise CourseError(f"the answer {change}")
        return answer

    def _require_known_rubric(self, new: Assessment, answer: Answer) -> None:
        """The gradebook may be older than the page. Ticks are only positions."""
        has_ticks = new.score is not None and new.ticked is not None
        if has_ticks and answer.rubric.weights and new.rubric not in self.keys.rubrics:
            raise CourseError(
                "the ticks are by a rubric that this gradebook never had: put that rubric back "
                "while you import this, or mark it on a new page"
            )

    def _is_replaced(self, sent: Sent, given: Assessment) -> bool:
        """Whether the answer has changed since, and the new one has its mark."""
        answer = self.students.get(sent.student, {}).get(sent.cell)
        if not answer or answer.marking.score is None:
            return False
        marking = answer.marking
        is_undated = all(each.marker == FORMGRADER for each in marking.assessments)
        if is_undated and given.score != marking.score:  # full marks may have outlasted the change
            return bool(sent.basis.change_to(marking.basis, marking.score))
        return bool(sent.basis.change_to(marking.basis))


def _with_held_marks(answer: Answer) -> Marking:
    """While a rewording holds a mark, it can still be cleared, and markers still disagree on it."""
    marking, held = answer.marking, answer.earlier and answer.earlier.marking
    if not held or marking.assessments or marking.score is not None:
        return marking
    return replace(held, seen=marking.seen)


def _require_no_held_rival(mark: Returned, sent: Sent, answer: Answer) -> None:
    """A mark that is held for a reworded question yields only to one for the new wording."""
    new, held = mark.assessment, answer.grade.manual_score
    is_rival = answer.marking.score is None and held is not None and new.score not in (None, held)
    is_new = new.history[-1] not in answer.marking.seen
    if is_rival and is_new and not sent.basis.is_still(answer.basis):
        raise CourseError(
            f"the question has changed since, and the gradebook has {held:g}: run `course confirm` "
            "and import this again, or mark it on a new page"
        )


def _check(mark: Returned, answer: Answer) -> None:
    score, history, marking = mark.assessment.score, mark.assessment.history, answer.marking
    if score is not None and not 0 <= score <= answer.basis.points:
        raise CourseError(f"a mark must be from 0 to {answer.basis.points:g}")
    if score is not None or history[-1] in marking.seen:
        return
    if marking.score is not None and not withdrawn(marking, mark.assessment).assessments:
        raise CourseError(f"had {marking.score:g} before, which no longer counts")
    has_no_mark = marking.score is None or DISPUTED in history
    if mark.assessment.comment and not mark.flagged and has_no_mark:
        raise CourseError("has written a comment, which is entered only with a mark")
