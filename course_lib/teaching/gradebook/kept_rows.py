"""All the rows of a set's worksheets that may be one person's, whichever command read them."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from nbgrader.api import Gradebook

from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.aliases import Aliases
from course_lib.teaching.gradebook.class_list import ClassList
from course_lib.teaching.gradebook.listed import Listed
from course_lib.teaching.gradebook.members import FolderOwner, Member, name_spellings
from course_lib.teaching.gradebook.people import students_of
from course_lib.teaching.gradebook.worksheet_ages import WorksheetAges
from course_lib.teaching.gradebook.worksheets import KeptRow, KeptWorksheet, worksheets_of
from course_lib.teaching.intake.history import History, WorksheetRow
from course_lib.teaching.intake.receipts import sender
from course_lib.teaching.lms.upload import Upload
from course_lib.teaching.names import folder_name, id_key, printable

#: A row, and the place of its worksheet in the order of reading.
_Reading = tuple[int, KeptRow]


class KeptRows:
    """Those of the set `name`. Reading them changes nothing."""

    def __init__(
        self, course: Course, gradebook: Gradebook, name: str, in_set: ClassList, aliases: Aliases
    ) -> None:
        self._course, self._gradebook, self._name = course, gradebook, name
        self._in_set, self._aliases = in_set, aliases

    def of(self, student: str, upload: Upload | None, member: Member | None) -> Listed | None:
        """Their own row, with all others that may be theirs as rivals.

        That leaves out what their history has weighed, along with the download that it came with.
        """
        if not (numbers := self._numbers_of(student, upload, member)):
            return None
        own = id_key(upload.id) if upload else numbers[0]
        history = History(self._course, self._gradebook, self._name, student)
        first = self._newest(own, history.of(WorksheetRow)) if own in numbers else None
        read = self._of_another_assignment if upload else self._all
        others = [each for number in numbers if number != own for each in read(number)]
        if not first and others:
            first = Listed(others[0].lms, "", "", "", may_be_due_date=False, is_blank=True)
        return first and replace(first, rivals=(*first.rivals, *others))

    def all_of(self, member: Member) -> list[Listed]:
        """Each that may be theirs, and that no newer one has settled."""
        numbers = self._numbers_of(member.student, member.upload, member)
        return [each for number in numbers for each in self._all(number)]

    def collected(self, student: str, upload: Upload | None) -> list[WorksheetRow]:
        """Their own that came with a download, whether or not any work of theirs did."""
        numbers = [id_key(upload.id)] if upload else self._numbers_of(student, None, None)
        return [row.fact for n in numbers for _, row in self._readings.get(n, []) if row.fact]

    def _numbers_of(self, student: str, upload: Upload | None, member: Member | None) -> list[str]:
        """Those that their number leads to, then their ids, then their names."""
        if not self._sheets:
            return []
        found = [id_key(upload.id)] if upload and id_key(upload.id) in self._readings else []
        member = member or (None if self._lasting_ids(found) else self._members.get(student))
        owner = FolderOwner(self._gradebook, student)
        ids = owner.ids | self._lasting_ids(found) | (member.person.known_ids if member else set())
        for number in (number for each in sorted(ids) for number in self._by_id.get(each, [])):
            if not upload or ids & self._lasting_ids([number]):
                found.append(number)
        names = [row.name for number in found for _, row in self._readings[number]]
        names += [upload.name if upload else "", *(member.person.names if member else [])]
        spelt = {key for name in names for key in name_spellings(name)}
        spelt |= set() if upload else owner.spellings
        alike = {number for key in spelt for number in self._by_name.get(key, [])}
        found += [
            n for n in sorted(alike.difference(found)) if not self._is_anothers(n, student, found)
        ]
        return [n for n in dict.fromkeys(found) if not upload or self._fits(n, upload)]

    def _is_anothers(self, number: str, student: str, theirs: list[str]) -> bool:
        """Whether a namesake's row is surely not that of the student who has the rows `theirs`."""
        if any(number in sheet.rows and sheet.rows.keys() & theirs for sheet in self._sheets):
            return True
        one, other = self._lasting_ids([number]), self._lasting_ids(theirs)
        if one and other:
            return one.isdisjoint(other)
        ids = {each for _, row in self._readings[number] for each in row.ids}
        holders = {self._with_work[each] for each in ids & self._with_work.keys()}
        return bool(holders) and holders.isdisjoint(self._aliases.of(student))

    def _fits(self, number: str, upload: Upload) -> bool:
        place, row = self._readings[number][-1]
        return row.listed.lms == upload.lms and not self._sheets[place].is_of_groups

    def _lasting_ids(self, numbers: Iterable[str]) -> set[str]:
        return {each for n in numbers for _, row in self._readings[n] for each in row.lasting_ids}

    def _all(self, number: str) -> list[Listed]:
        newest = self._newest(number)
        return newest.with_rivals if newest else []

    def _of_another_assignment(self, number: str) -> list[Listed]:
        """Only work or an extension there matters, since its status is not that of this work."""
        rows = [
            replace(each, not_submitted="") if each.clock or not each.shows_work else each
            for each in self._all(number)
            if each.clock or each.shows_work or (each.extension and not each.may_be_due_date)
        ]
        names = {printable(row.name) for _, row in self._readings[number]} if rows else ()
        where = self._course, self._gradebook, self._name
        seen = (History(*where, folder_name(name, number)).downloaded_by for name in names)
        when = max(filter(None, seen), default=datetime.min)
        return [replace(row, elsewhere=when) for row in rows]

    def _newest(self, number: str, weighed: Collection[WorksheetRow] = ()) -> Listed | None:
        """With those that may be newer still as rivals. Those that were `weighed` only settle."""
        kept: Listed | None = None
        dated, ages = "", self._ages
        read: dict[int, Listed] = {}
        for place, row in self._readings[number]:
            listed, sheet = row.listed, self._sheets[place]
            if not (row.had_work or listed.is_unfinished):  # it says nothing against later work
                listed = replace(listed, not_submitted="")
            undecided = self._undecided(read, place, listed)
            read[place] = listed
            if row.fact:
                is_old = "" < row.fact.dated < dated or ages.settles_nothing(place)
                dated = max(dated, row.fact.dated)
                if kept and not is_old and _settles(listed, kept, sheet.is_newest, undecided):
                    kept = None
                if not any(map(row.fact.is_read_as, weighed)):
                    kept = kept.beside(listed, undecided) if kept else listed
            elif kept and ages.is_old(place) and not kept.is_older_than(listed):
                kept = kept.beside(listed, undecided)
            else:
                kept = listed.beside(kept, undecided) if kept else listed
        return kept

    def _undecided(self, read: dict[int, Listed], place: int, listed: Listed) -> set[Listed]:
        """Of someone's rows that were `read` so far, and their next, any that may be the newest."""
        ages = self._ages
        latest = max((row.clock for row in read.values()), default="")
        if "" < latest < listed.clock and not ages.settles_nothing(place):
            return set()
        found = {
            row
            for other, row in read.items()
            if ages.settles_nothing(place) or not ages.is_older(other, place)
            if any(each.had_work for each in self._sheets[other].rows.values())
        }
        return found if ages.is_old(place) else found | {listed}

    @cached_property
    def _ages(self) -> WorksheetAges:
        return WorksheetAges(self._sheets)

    @cached_property
    def _sheets(self) -> list[KeptWorksheet]:
        return worksheets_of(self._course, self._gradebook, self._name)

    @cached_property
    def _readings(self) -> dict[str, list[_Reading]]:
        found = defaultdict(list)
        for place, sheet in enumerate(self._sheets):
            for number, row in sheet.rows.items():
                found[number].append((place, row))
        return dict(found)

    @cached_property
    def _by_id(self) -> dict[str, list[str]]:
        return self._index((n, row.ids) for s in self._sheets for n, row in s.rows.items())

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        names = {(n, row.name) for sheet in self._sheets for n, row in sheet.rows.items()}
        return self._index((number, name_spellings(name)) for number, name in names)

    @staticmethod
    def _index(keyed: Iterable[tuple[str, Iterable[str]]]) -> dict[str, list[str]]:
        found = defaultdict(list)
        for number, keys in keyed:
            for key in keys:
                found[key].append(number)
        return found

    @cached_property
    def _members(self) -> dict[str, Member]:
        return {member.student: member for member in self._in_set.members if member.is_present}

    @cached_property
    def _with_work(self) -> dict[str, str]:
        """Who has handed anything in, under their id and their number."""
        where = self._course, self._gradebook, self._name
        found = {id_key(each): each for each in self._course.students("submitted", self._name)}
        uploads = ((sender(*where, student), student) for student in students_of(*where))
        return found | {id_key(upload.id): student for upload, student in uploads if upload}


def _settles(collected: Listed, kept: Listed, is_newest: bool, undecided: set[Listed]) -> bool:
    """Whether a row that came with a download replaces those that were read before it."""
    if collected.is_older_than(kept):
        return False
    shows_more = any(
        (each.extension and not collected.extension)
        or (each.is_unfinished and not collected.not_submitted)
        or each.clock > collected.clock
        for each in kept.with_rivals
        if each.clock >= collected.clock
    )
    shows_less = any(each.takes_back(collected) for each in undecided & {*kept.with_rivals})
    return is_newest or not (shows_more or shows_less)
