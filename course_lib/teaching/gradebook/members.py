"""Someone in the class, and the forms that their name may take."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from nbgrader.api import Gradebook

from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.people import Person
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.intake.receipts import label
from course_lib.teaching.lms.upload import Upload
from course_lib.teaching.lms.vendors import vendor_of
from course_lib.teaching.names import id_key, search_key


@dataclass(eq=False)
class Member:
    """Someone in the class, as seen from one set."""

    person: Person
    student: str = ""  # their id in the set, or the one that they would have
    upload: Upload | None = None  # it names no file if they have handed nothing in
    is_present: bool = False  # whether the set has anything of theirs, if only an extension
    is_known: bool = True  # if not, there is only what the instructor typed
    lists: set[str] = field(default_factory=set)  # those that have a row for them
    spellings: set[str] = field(default_factory=set)  # of their names
    aliases: list[str] = field(default_factory=list)  # their other ids that the set has
    is_joined_by_name: bool = False  # whether only a name connects some of those
    #: The ids of others whose work may be theirs, where the name fits several rows.
    namesakes: set[str] = field(default_factory=set)
    #: Whether `student` has a folder in submitted/, and whether it was graded.
    has_work: tuple[bool, bool] = (False, False)
    lasting_id: str = ""  # if they handed nothing in: the one that they have in other sets
    set_name: str = ""  # if they are present

    @property
    def has_handed_in(self) -> bool:
        return any(self.has_work) or bool(self.is_present and self.upload and self.upload.file)

    @property
    def is_anonymous(self) -> bool:
        """If so, their work may be anybody's."""
        if self.person.name or self.person.known_ids:
            return False
        upload = self.upload  # with none, they may have uploaded another set
        return vendor_of(upload).is_anonymous(upload) if upload else bool(self.person.uploaded)

    @property
    def folder(self) -> str:
        """That of their feedback."""
        return self.lasting_id or self.student

    @property
    def label(self) -> str:
        if self.is_present:
            return label(self.student, self.upload)
        name = self.person.name
        if search_key(name) in search_key(self.student):
            return self.student
        return f"{self.student} {name}"

    def differs_from(self, other: "Member") -> bool:
        """Whether they are certainly two people."""
        return bool(self.lists & other.lists) or self._by_work.differs_from(other._by_work)

    @property
    def _by_work(self) -> Person:
        """An extension gives them an id in the set, though their work may lie under another."""
        if not self.is_present or self.has_handed_in:
            return self.person
        students = {
            name: who for name, who in self.person.students.items() if name != self.set_name
        }
        return replace(self.person, students=students)

    def take_in(self, other: "Member") -> None:
        """They have turned out to be one person."""
        if other.is_present:
            self.aliases += [other.student, *other.aliases]
            self.person.ids.add(("alias", id_key(other.student)))
            self.upload = self.upload or other.upload
        self.person.students = other.person.students | self.person.students
        self.person.ids |= other.person.ids
        self.person.names += other.person.names
        self.lists |= other.lists
        self.spellings |= other.spellings
        self.namesakes |= other.namesakes


def filed_under(team: Iterable[Member]) -> list[str]:
    """The ids under which the set has anything of theirs."""
    return [each for m in team if m.is_present for each in [m.student, *m.aliases]]


class FolderOwner:
    """Whose a folder that was made by hand may be, by all that any set knows under its name."""

    def __init__(self, gradebook: Gradebook, student: str) -> None:
        self.ids = {id_key(student)}
        self.spellings = folder_spellings(student)
        for each in gradebook.assignments:
            known = records.read(gradebook, Kind.IDENTITY, each.name, student) or {}
            self.ids.update(map(id_key, known.get("ids", {}).values()))


def spellings(name: str) -> set[str]:
    """A name with any of its words first, since "Ann Lee" may be "Lee, Ann" or "leeann"."""
    words = [key for word in re.split(r"[\s,]+", name) if (key := search_key(word))]
    return {"".join(words[first:] + words[:first]) for first in range(len(words))}


def name_spellings(name: str) -> set[str]:
    """The same, whether or not a hyphen joins two of its words."""
    return spellings(name.replace("-", " "))


def folder_spellings(student: str) -> set[str]:
    """Those of the name in a folder's, as in "Ann-Lee-11"."""
    return spellings(re.sub(r"[\W\d_]+", " ", student))


def as_folder(text: str) -> str:
    return "-".join(re.findall(r"[\w@.+]+", text)).lstrip(".") or "student"
