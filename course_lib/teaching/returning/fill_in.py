"""Final marks as a file for the LMS to import, made from the LMS's own CSV file."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from shlex import quote

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching import files
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.aliases import Aliases
from course_lib.teaching.gradebook.class_list import ClassList
from course_lib.teaching.gradebook.listed_holds import note_listed
from course_lib.teaching.gradebook.lms_due_dates import note_late_rows
from course_lib.teaching.gradebook.lms_entries import remember_entries, remember_other_sets
from course_lib.teaching.gradebook.marks import Waiver
from course_lib.teaching.gradebook.one_standing import Standing
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.people import (
    People,
    Person,
    remember_row,
    remember_shared_names,
    students_of,
)
from course_lib.teaching.gradebook.rosters import other_set_of, remember_class_if_it_fits
from course_lib.teaching.gradebook.worksheets import keep_worksheet
from course_lib.teaching.intake.receipts import sender
from course_lib.teaching.lms.roster import Roster
from course_lib.teaching.lms.sheet import Row, figure, number, plain_csv
from course_lib.teaching.lms.vendors import read_roster
from course_lib.teaching.names import search_key
from course_lib.teaching.returning.export import Exported, read_standings


@dataclass
class FilledIn(Exported):
    how_to_upload: str = ""

    def __str__(self) -> str:
        told = super().__str__()
        return f"{told}\n\n{self.how_to_upload}" if self.written else told


def fill_in(
    course: Course,
    name: str,
    template: Path,
    output: Path,
    *,
    column: str | None = None,
    rescale: bool = False,
) -> FilledIn:
    """From the LMS's own CSV, make one for it to import, with a row for each final mark."""
    roster = read_roster(template)
    course.require_set(name)
    with open_gradebook(course) as gradebook:
        remember_shared_names(gradebook, roster)
        other = other_set_of(course, gradebook, roster, name)
        keep_worksheet(course, gradebook, roster, "" if other else name)
        gradebook.db.commit()
        if other:
            raise CourseError(
                f"{template} is another assignment's {roster.kind}: it is that of {other}; "
                f"if it was given for {other} by mistake, first export {other} into its own"
            )
        remember_class_if_it_fits(course, gradebook, roster, name)
        with suppress(CourseError):  # which is raised below
            title = column or roster.sheet.header[roster.mark_column(name, None)]
            remember_entries(course, gradebook, roster, name, title)
        remember_other_sets(course, gradebook, roster, name)
        note_late_rows(course, gradebook, roster, name)
        with suppress(CourseError):  # likewise
            _note_who_is_who(course, gradebook, name, roster, output)
        people = People(course, gradebook)
    if output.exists() and output.samefile(template):
        raise CourseError(
            f"the output holds only this set's final marks, so the rest of {template} would be "
            "lost; give --output another name"
        )
    students, out_of = read_standings(course, name, output)
    place = roster.mark_column(name, column)
    waivers = {mark.waiver for student in students for mark in student.marks.values()}
    scale = _scale(roster, place, out_of, rescale, Waiver.DROPPED in waivers)
    result = FilledIn(output, how_to_upload=roster.how_to_upload)
    rows, marks = _match(roster, students, people, name, result), []
    with_rows = {student.student for student, _ in rows}
    shown = [each for each in students if each.student not in with_rows and each.against]
    for student in shown:  # these are listed for want of a row, which is not all that they need
        result.blank.append((student.label, student.disputed))
    for student, row in rows:
        before = row[place]
        if why := roster.closed(row, place):
            result.blank.append((student.label, f"The student {why}."))
        elif why := _why_no_mark(roster, student, out_of):
            shown.append(student)
            stays = f" The file's {before!r} stays." if before else ""
            result.blank.append((student.label, why + stays))
        else:
            assert student.total is not None  # it is not held
            mark = figure(student.total * scale)
            marks.append((row, mark))
            result.count(student)
            if before and number(before) != float(mark):
                result.notes.append((student.label, f"{mark} replaces the file's {before!r}."))
    matched = {row.line for _, row in rows}
    for row in roster.students:
        if row.line not in matched and not row[place]:
            result.blank.append(
                (
                    f"{roster.id(row)} {roster.name(row)!r}",
                    "No work was matched; they may have handed nothing in.",
                )
            )
    files.write(output, plain_csv(roster.for_import(place, marks)).encode())
    with open_gradebook(course) as gradebook:
        note_listed(course, gradebook, name, shown)
    return result


def _note_who_is_who(
    course: Course, gradebook: Gradebook, name: str, roster: Roster, output: Path
) -> None:
    """This comes before any mark is worked out, since it shows which other rows are theirs."""
    where, people = (course, gradebook, name), People(course, gradebook)
    aliases = Aliases(course, gradebook, ClassList(*where), name)
    students = [
        Standing(s, sender(*where, s)) for s in students_of(*where) if aliases.of(s)[0] == s
    ]
    for student, row in _match(roster, students, people, name, Exported(output)):
        person = people.of(name, student.student) if student.upload else None
        by_name = bool(roster.is_matched_by_name and person and not person.given_ids)
        remember_row(gradebook, name, student.student, roster, row, by_name=by_name)
    gradebook.db.commit()


def _why_no_mark(roster: Roster, student: Standing, out_of: float) -> str:
    if student.held:
        return student.held
    total = round(student.total or 0, 2)
    if roster.takes_extra_credit or total <= round(out_of, 2):
        return ""
    fate = f"{roster.lms} {roster.with_extra_credit} {total:g} out of {out_of:g}"
    return f"{fate}; enter the mark there yourself."


def _scale(roster: Roster, column: int, out_of: float, rescale: bool, has_dropped: bool) -> float:
    stated, path = roster.maxima(column), roster.sheet.path
    maxima = {number(cell) for cell in stated}
    if not maxima and not rescale:
        return 1
    if len(maxima) != 1 or (maximum := maxima.pop()) is None:
        found = ", ".join(map(repr, sorted(stated))) or "none"
        raise CourseError(f"{path} does not give one number as the maximum mark; it gives {found}")
    if maximum <= 0 < out_of:
        raise CourseError(
            f"the maximum is {maximum:g} in {path} but {out_of:g} here; "
            f"change it in {roster.lms} and download again"
        )
    if abs(maximum - out_of) >= 0.005 and not rescale:
        why = ", without what was dropped" if has_dropped else ""
        raise CourseError(
            f"the maximum is {maximum:g} in {path} but {out_of:g} here{why}; "
            f"change it in {roster.lms} and download again, or pass --rescale"
        )
    return maximum / out_of if rescale and out_of else 1


def _match(
    roster: Roster, students: list[Standing], people: People, name: str, exported: Exported
) -> list[tuple[Standing, Row]]:
    """Each student who has a row to themselves, in the file's order. The others are listed."""
    rows = []
    for student in students:
        if student.is_alias:
            exported.blank.append((student.label, student.held))
            continue
        try:
            if roster.is_matched_by_name:
                rows.append((student, _find_by_name(roster, student, people, name, exported)))
            else:
                rows.append((student, _find(roster, student, people.of(name, student.student))))
        except CourseError as error:
            exported.blank.append((student.label, f"The student {error}."))
    if students and not rows:
        hint = roster.objection or roster.if_nobody_fits
        example = "{}: {}".format(*exported.blank[0]).rstrip(".")
        cause = f"; {hint}" if hint not in example else ""
        raise CourseError(f"no row of {roster.sheet.path} fits a student ({example}){cause}")
    rows.sort(key=lambda pair: pair[1].line)
    claims = Counter(row.line for _, row in rows)
    exported.blank += [
        (student.label, f"Another student's id also fits line {row.line}.")
        for student, row in rows
        if claims[row.line] > 1
    ]
    return [(student, row) for student, row in rows if claims[row.line] == 1]


def _find(roster: Roster, student: Standing, person: Person | None) -> Row:
    """A folder that is not named for a row may have been given an id with `course identify`."""
    given = person.given_ids if person and not student.upload else set()
    try:
        row = roster.find(student.student, student.upload)
    except CourseError:
        if not given:
            raise
        return _find_by_ids(roster, given)
    for other in _rows_with_ids(roster, given):
        if other.line != row.line:
            raise CourseError(
                f"was identified as {roster.name(other)!r}, but their folder has the id of "
                f"{roster.name(row)!r}; rename it, or run `course identify` again"
            )
    return row


def _find_by_name(
    roster: Roster, student: Standing, people: People, name: str, exported: Exported
) -> Row:
    """The row with the id from `course identify`, or else with a name that nobody else has."""
    person, upload = people.of(name, student.student), student.upload
    if person and person.given_ids:
        row = _find_by_ids(roster, person.given_ids)
        if upload and search_key(roster.name(row)) not in ("", search_key(upload.name)):
            if search_key(upload.name) in (search_key(roster.name(r)) for r in roster.students):
                raise CourseError(
                    f"was identified as {roster.name(row)!r}, though the file has their own name "
                    "too; run `course identify` again, or enter the mark yourself"
                )
            remark = f"By `course identify`, this is {roster.name(row)!r} in the file."
            exported.notes.append((student.label, remark))
        return row
    if not upload or upload.lms != roster.lms or roster.objection:
        return roster.find(student.student, upload)
    advice = f"give their id with `course identify {name} {quote(student.student)} ID`"
    try:
        row = roster.find(student.student, upload)
    except CourseError as error:
        raise CourseError(f"{error}; {advice}") from error
    if people.is_shared(upload.name) or people.is_shared(roster.name(row)):
        raise CourseError(f"has a name that is not unique in the course; {advice}")
    return row


def _rows_with_ids(roster: Roster, ids: set[str]) -> list[Row]:
    rows = {}
    for each in ids:
        with suppress(CourseError):
            row = roster.find(each, None)
            rows[row.line] = row
    return list(rows.values())


def _find_by_ids(roster: Roster, ids: set[str]) -> Row:
    if len(rows := _rows_with_ids(roster, ids)) != 1:
        given = " and ".join(map(repr, sorted(ids)))
        raise CourseError(f"was identified as {given}, which is not one row of the file")
    return rows[0]
