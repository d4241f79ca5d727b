"""Who is one person across the sets, although an LMS may give them another id for each.

Lasting ids, such as e-mail addresses, decide. A name decides only if nothing shows it to be shared.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import combinations

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records, terms
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.intake.receipts import sender
from course_lib.teaching.lms.roster import Roster
from course_lib.teaching.lms.sheet import Row
from course_lib.teaching.lms.upload import Upload
from course_lib.teaching.lms.vendors import vendor_of
from course_lib.teaching.names import id_key, natural_order, search_key

#: The kinds of id that the instructor chose, and that may be of any of the LMS's kinds.
_GIVEN, _FOLDER = "given", "folder"


@dataclass(eq=False)
class Person:
    students: dict[str, str]  # their id in each set for which they handed something in
    names: list[str]  # the fullest and latest last
    ids: set[tuple[str, str]]  # each lasting id, after its kind
    #: Those in the LMS's files of marks, by column, as they were last spelled.
    listed_ids: dict[str, str] = field(default_factory=dict)
    #: The sets that they themselves uploaded to the LMS.
    uploaded: set[str] = field(default_factory=set)
    #: Whether only a name connects some of their sets.
    is_matched_by_name: bool = False
    #: If so, whether no file of the LMS's has shown that the class has one person of that name.
    may_be_several: bool = False
    #: Their folders whose names, by `course identify`, are someone else's id.
    misnamed: set[str] = field(default_factory=set)

    @property
    def name(self) -> str:
        return self.names[-1] if self.names else ""

    @property
    def given_ids(self) -> set[str]:
        """Those from `course identify`."""
        return {value for kind, value in self.ids if kind == _GIVEN}

    @property
    def known_ids(self) -> set[str]:
        """The lasting ones, without the names of folders, which need not be ids at all."""
        return {value for kind, value in self.ids if kind != _FOLDER}

    def take_in(self, other: "Person") -> None:
        """They have turned out to be one person."""
        self.students |= other.students
        self.names += other.names
        self.ids |= other.ids
        self.uploaded |= other.uploaded
        self.misnamed |= other.misnamed
        self.listed_ids |= other.listed_ids
        self.is_matched_by_name |= other.is_matched_by_name

    def has_id(self, wanted: str) -> bool:
        """Whether this is a lasting id of theirs, or their id in a set."""
        known = [*self.students.values(), *(value for _, value in self.ids)]
        return id_key(wanted) in map(id_key, known)

    def has_name(self, wanted: str) -> bool:
        return bool(search_key(wanted)) and search_key(wanted) in map(search_key, self.names)

    def differs_from(self, other: "Person") -> bool:
        """Whether both handed in one set, or they have different ids of one kind."""
        if self.students.keys() & other.students.keys():
            return True
        kinds = {kind for kind, _ in self.ids} & {kind for kind, _ in other.ids}
        if any(kind != _FOLDER for kind, _ in self.ids | other.ids):
            kinds.discard(_FOLDER)  # each folder may be named for another of the LMS's ids
        agreeing = {kind for kind, _ in self.ids & other.ids}
        return bool(kinds - agreeing)


class People:
    """Everyone who has handed anything in. Reading them changes nothing.

    This reads every set, so make it once, and not for each student.
    """

    def __init__(self, course: Course, gradebook: Gradebook) -> None:
        sets = {*course.sets(), *(each.name for each in gradebook.assignments)}
        uploads = {
            (name, student): sender(course, gradebook, name, student)
            for name in sorted(sets, key=natural_order)
            for student in students_of(course, gradebook, name)
        }
        lasting = _lms_with_lasting_ids(filter(None, uploads.values()))
        self._shared_names = set(records.read(gradebook, Kind.SHARED_NAMES) or [])
        senders = {(name, search_key(u.name), u.id) for (name, _), u in uploads.items() if u}
        in_one_set = Counter((name, key) for name, key, _ in senders)
        namesakes = self._shared_names | {key for (_, key), n in in_one_set.items() if n > 1}
        self._listed_names = set(records.read(gradebook, Kind.LISTED_NAMES) or [])
        self._people = {
            whose: _in_one_set(gradebook, *whose, upload, lasting, namesakes)
            for whose, upload in uploads.items()
        }
        self._join_by_ids()
        self._join_by_names()

    def __iter__(self) -> Iterator[Person]:
        return iter(dict.fromkeys(self._people.values()))

    def of(self, name: str, student: str) -> Person | None:
        """The person who has the id `student` in the set `name`, if they handed that in."""
        return self._people.get((name, student))

    def matching(self, wanted: str) -> list[Person]:
        """Those with this id; or if there are none, those with this name."""
        by_id = [person for person in self if person.has_id(wanted)]
        return by_id or [person for person in self if person.has_name(wanted)]

    def is_shared(self, name: str) -> bool:
        """Whether several people have this name, even if only one has handed anything in."""
        return search_key(name) in self._shared_names

    def _join_by_ids(self) -> None:
        same_kind, any_kind = defaultdict(list), defaultdict(list)
        chosen = set()
        for whose, person in self._people.items():
            if whose[1] not in person.misnamed:
                any_kind[id_key(whose[1])].append(whose)
            for kind, value in sorted(person.ids):
                same_kind[kind, value].append(whose)
                any_kind[value].append(whose)
                if kind in (_GIVEN, _FOLDER):
                    chosen.add(value)
        for holders in [*same_kind.values(), *(any_kind[value] for value in sorted(chosen))]:
            people = list(dict.fromkeys(self._people[whose] for whose in holders))
            sets = [name for person in people for name in person.students]
            if len(sets) == len(set(sets)):  # nobody has two marks for one set
                self._join(people)

    def _join_by_names(self) -> None:
        holders = defaultdict(list)
        for whose, person in self._people.items():
            for key in sorted(set(map(search_key, person.names)) - {""}):
                holders[key].append(whose)
        for key, theirs in holders.items():
            people = list(dict.fromkeys(self._people[whose] for whose in theirs))
            if any(one.differs_from(other) for one, other in combinations(people, 2)):
                self._shared_names.add(key)
            if key not in self._shared_names and len(people) > 1:
                person = self._join(people)
                person.is_matched_by_name = True
                person.may_be_several = self._listed_names.isdisjoint(map(search_key, person.names))

    def _join(self, people: list[Person]) -> Person:
        first, *others = people
        for other in others:
            first.take_in(other)
            self._people |= dict.fromkeys(other.students.items(), first)
        return first


def students_of(course: Course, gradebook: Gradebook, name: str) -> list[str]:
    """The ids of all who have handed anything in for a set."""
    graded = (each.submissions for each in gradebook.assignments if each.name == name)
    students = {
        *course.students("submitted", name),
        *(folder.name for folder in course.downloaded(name).glob("[!.]*/")),
        *(submission.student_id for submissions in graded for submission in submissions),
        *records.students_with(gradebook, Kind.RECEIPT, name),
        *terms.students_with_extensions(gradebook, name),
    }
    return sorted(students)


def remember_shared_names(gradebook: Gradebook, roster: Roster) -> None:
    """Keep the names in the LMS's file, and which of them are shared. The caller commits."""
    rows = roster.sheet.rows  # a guest may have no id
    by_id = {roster.id(row) or row.line: search_key(roster.name(row)) for row in rows}
    names = Counter(filter(None, by_id.values()))
    shared = {key for key, count in names.items() if count > 1}
    if roster.is_matched_by_name:
        shared.update(_shared_with_other_files(gradebook, roster))
    shared.update(records.read(gradebook, Kind.SHARED_NAMES) or [])
    records.write(gradebook, Kind.SHARED_NAMES, content=sorted(shared))
    listed = {*names, *(records.read(gradebook, Kind.LISTED_NAMES) or [])}
    records.write(gradebook, Kind.LISTED_NAMES, content=sorted(listed))


def _shared_with_other_files(gradebook: Gradebook, roster: Roster) -> Iterator[str]:
    """The names that had other ids in an earlier file, such as that of another section."""
    ids = {search_key(roster.name(row)): roster.lasting_ids(row) for row in roster.students}
    for scope, _ in records.keys(gradebook, Kind.CLASS_LIST):
        for earlier in records.read(gradebook, Kind.CLASS_LIST, scope)["rows"].values():
            then, now = earlier["ids"], ids.get(key := search_key(earlier["name"]), {})
            agree = [id_key(then[kind]) == id_key(now[kind]) for kind in then.keys() & now.keys()]
            if key and agree and not any(agree):
                yield key


def remember_row(
    gradebook: Gradebook, name: str, student: str, roster: Roster, row: Row, by_name: bool = False
) -> None:
    """Keep who the LMS's file says that a student of a set is. The caller commits."""
    known = records.read(gradebook, Kind.IDENTITY, name, student) or {}
    if known.get("by_name") and not by_name:
        known = {}
    ids = known.get("ids", {}) | roster.lasting_ids(row)
    content = {"name": roster.name(row), "ids": ids, "by_name": by_name}
    records.write(gradebook, Kind.IDENTITY, name, student, content=content)


def identify(
    course: Course, gradebook: Gradebook, name: str, student: str, lasting_id: str
) -> None:
    """Record an id that the instructor gives for a student of a set, in place of any before."""
    if not search_key(lasting_id):
        raise CourseError(f"{lasting_id!r} is not a student number, username or e-mail address")
    if student not in students_of(course, gradebook, name):
        raise CourseError(f"nothing of {name} has been collected from {student}")
    content = {"ids": {_GIVEN: lasting_id}}
    records.write(gradebook, Kind.IDENTITY, name, student, content=content)
    gradebook.db.commit()


def _in_one_set(
    gradebook: Gradebook,
    name: str,
    student: str,
    upload: Upload | None,
    lasting: set[str],
    namesakes: set[str],
) -> Person:
    known = records.read(gradebook, Kind.IDENTITY, name, student) or {}
    if known.get("by_name") and search_key(known["name"]) in namesakes:
        known = {}  # the row may have been the other's
    ids, misnamed = dict(known.get("ids", {})), set()
    if not upload and _GIVEN in ids and _are_two_rows(gradebook, name, student, ids[_GIVEN]):
        misnamed.add(student)
    elif not upload:
        ids[_FOLDER] = student
    elif upload.lms in lasting:
        ids[upload.lms] = upload.id
    sent_as = upload.name if upload and not vendor_of(upload).is_anonymous(upload) else ""
    keys = {(kind, id_key(value)) for kind, value in ids.items()}
    listed = {kind: value for kind, value in known.get("ids", {}).items() if kind != _GIVEN}
    uploaded = {name} if upload else set()
    names = list(filter(None, [sent_as, known.get("name")]))
    return Person({name: student}, names, keys, listed, uploaded, misnamed=misnamed)


def _are_two_rows(gradebook: Gradebook, name: str, one: str, other: str) -> bool:
    """Whether the LMS's files have these ids for two people."""
    for scope in (name, ""):
        stored = records.read(gradebook, Kind.CLASS_LIST, scope) or {"rows": {}}
        rows = [{*map(id_key, [key, *row["ids"].values()])} for key, row in stored["rows"].items()]
        holders = [[row for row in rows if id_key(each) in row] for each in (one, other)]
        if all(holders) and not any(row in holders[1] for row in holders[0]):
            return True
    return False


def _lms_with_lasting_ids(uploads: Iterable[Upload]) -> set[str]:
    """Where ids only may last, they do if most names that recur keep their id."""
    lasting = set()
    ids: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for upload in uploads:
        if vendor_of(upload).ids_last_all_term:
            lasting.add(upload.lms)
        elif vendor_of(upload).ids_may_last:
            ids[upload.lms][search_key(upload.name)].append(upload.id)
    for lms, by_name in ids.items():
        recurring = [theirs for theirs in by_name.values() if len(theirs) > 1]
        kept = [theirs for theirs in recurring if min(Counter(theirs).values()) > 1]
        if 2 * len(kept) > len(recurring):
            lasting.add(lms)
    return lasting
