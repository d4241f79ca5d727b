"""`course mark SET`: a page for each marker, with their share of what awaits a mark."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from course_lib.errors import CourseError
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.corrections import Corrections
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.outlines import keep_outline
from course_lib.teaching.gradebook.reweighing import with_reweighed
from course_lib.teaching.gradebook.standing import Standings
from course_lib.teaching.listing import counted, listing
from course_lib.teaching.returning.feedback import FeedbackPage
from course_lib.teaching.returning.marking.answers import Answer, Class, answers_of, disagreements
from course_lib.teaching.returning.marking.content import DISAGREEMENTS, Content, Page
from course_lib.teaching.returning.marking.keys import Keys
from course_lib.teaching.returning.marking.model_plots import draws, model_outputs
from course_lib.teaching.returning.marking.page import remove_page_of_disagreements, write_page
from course_lib.teaching.returning.marking.sharing import Dealer
from course_lib.teaching.sets.rubrics import Question, questions

_MAILABLE_BYTES = 18_000_000  # which are 25 MB once an email has encoded them
_OTHER_FILES = (
    "Files in downloaded/ or submitted/ that no page shows, and that a marker may ask for"
)


@dataclass
class WrittenPages:
    name: str
    pages: dict[Path, int] = field(default_factory=dict)  # with how many answers each has
    moved: int = 0
    no_plots: str = ""  # why the model answers could not be run
    disagreements: list[tuple[str, str]] = field(default_factory=list)
    left_out: list[tuple[str, str]] = field(default_factory=list)
    other_files: list[tuple[str, str]] = field(default_factory=list)
    faults: list[tuple[str, str]] = field(default_factory=list)

    def __str__(self) -> str:
        if self.pages:
            told = "\n".join([f"Wrote {counted(len(self.pages), 'page')}:", *self._pages()])
            told += (
                "\n\nSend each marker their page. It holds model answers, so keep it from students."
                f"\nThen import the files that they save: course mark {self.name} --import FILE..."
            )
        else:
            told = f"Nothing in {self.name} awaits a marker. To see every answer again, add --all."
        if self.moved:
            told += (
                f"\n\nAnswers that went to another marker than before: {self.moved}. "
                "Marks from the earlier pages can still be imported."
            )
        return (
            told
            + self.no_plots
            + listing("Markers disagree; settle it on disagreements.html", self.disagreements)
            + listing("Markers must type the mark, as the rubric cannot be ticked", self.faults)
            + listing(_OTHER_FILES, self.other_files)
            + listing("Left out", self.left_out)
        )

    def _pages(self) -> Iterable[str]:
        for path, answers in self.pages.items():
            size = path.stat().st_size
            line = f"  {path}: {counted(answers, 'answer')}, {size / 1e6:.1f} MB"
            if size > _MAILABLE_BYTES:
                line += ", which may be too much for email: use a shared drive, or more markers"
            yield line


def write_pages(
    course: Course, name: str, markers: int | None = None, everything: bool = False
) -> WrittenPages:
    """`markers` is by default as many as last time. `everything` includes what is marked."""
    asked, written = questions(course.problem_set(name)), WrittenPages(name)
    rubrics = [rubric for question in asked for rubric in question.rubrics]
    written.faults = [(rubric.key, f"{rubric.fault}.") for rubric in rubrics if rubric.fault]
    with open_gradebook(course) as gradebook:
        standings, students = Standings(course, gradebook, name), {}
        corrections = Corrections(gradebook, name, course.problem_set(name))
        for standing in map(standings.with_copies, standings.submissions()):
            answers = answers_of(gradebook, name, standing, rubrics)
            # A mark would be put down to the question and the model answer of the last grading.
            is_stale = any(corrections.is_outdated(k, a.basis) for k, a in answers.items())
            if standing.copies and not is_stale:
                students[standing.student] = answers
            else:
                stale = f"The graded copy is missing or out of date; run `course grade {name}`."
                written.left_out.append((standing.label, standing.ungraded or stale))
        if not students:
            raise CourseError(f"nothing is graded as the set now is: run `course grade {name}`")

        keys = Keys(course, gradebook, name)
        for answers in students.values():
            answers |= {
                key: replace(a, marking=with_reweighed(a.marking, a.rubric.weights, keys.rubrics))
                for key, a in answers.items()
                if not a.marking.is_disputed
            }
        markers = markers or keys.markers
        dealer, keys.markers = Dealer(markers, afresh=markers != keys.markers), markers
        contents = [
            _content(course, name, keys, Page.of_marker(n + 1), students) for n in range(markers)
        ]
        for question in asked:
            written.moved += _share(question, students, keys, dealer, contents, everything)
        contents.append(page_of_disagreements(course, name, keys, students))
        written.disagreements = disagreements(students)
        written.other_files = list(_other_files(students, everything))
        keys.save()
        keep_outline(gradebook, course.problem_set(name))
        gradebook.db.commit()  # first, so that no page is ever out with keys that are not stored
    if any(map(draws, rubrics)) and any(content.answers for content in contents):
        try:
            outputs = model_outputs(course, name)
        except CourseError as error:
            outputs, written.no_plots = {}, f"\n\nThe model answers' plots are left out: {error}."
        for content in contents:
            content.show_model_outputs(outputs)
    written.pages = {write_page(course, each): each.answers for each in contents if each.answers}
    if not written.disagreements:
        remove_page_of_disagreements(course, name)
    return written


def page_of_disagreements(course: Course, name: str, keys: Keys, students: Class) -> Content:
    content = _content(course, name, keys, DISAGREEMENTS, students)
    for question in questions(course.problem_set(name)):
        disputed = [
            answers
            for answers in students.values()
            if any(a.marking.is_disputed and a.standing.copies for a in _to(question, answers))
        ]
        content.add(question, disputed)
    return content


def _share(
    question: Question,
    students: Class,
    keys: Keys,
    dealer: Dealer,
    contents: list[Content],
    everything: bool,
) -> int:
    """Add the question to the markers' pages. Returns how many answers changed hands."""
    answers = {s: found for s, by_key in students.items() if (found := _to(question, by_key))}
    wanted = [
        student for student, parts in answers.items() if everything or any(map(_is_wanted, parts))
    ]
    wanted.sort(key=lambda student: keys.of(answers[student][0]))
    before = {student: keys.page_of(parts[0]) for student, parts in answers.items()}
    dealt = dealer.deal(wanted, before)
    for content in contents:
        content.add(question, [students[s] for s in wanted if dealt[s] == content.page.number])
    return sum(before[student] not in (None, dealt[student]) for student in wanted)


def _other_files(students: Class, everything: bool) -> Iterator[tuple[str, str]]:
    for answers in students.values():
        if answer := next((a for a in answers.values() if everything or _is_wanted(a)), None):
            for tag, name in answer.basis.files_to_read.items():
                yield answer.standing.label, f"{tag} is {name!r}."


def _is_wanted(answer: Answer) -> bool:
    return answer.awaits_a_mark and (bool(answer.refused) or not answer.marking.assessments)


def _to(question: Question, answers: Mapping[str, Answer]) -> list[Answer]:
    """A student's answers to the parts of a question."""
    return [answers[rubric.key] for rubric in question.rubrics if rubric.key in answers]


def _content(course: Course, name: str, keys: Keys, page: Page, students: Class) -> Content:
    book_url = FeedbackPage(config=course.config).book_url
    book_url = book_url if "://" in book_url else ""
    names = (answer.names.full for answers in students.values() for answer in answers.values())
    return Content(course.problem_set(name), keys, page, book_url, frozenset().union(*names))
