"""Joining the rows of the LMS's files, and work under several ids, to the people of the class."""

from collections import Counter, defaultdict
from itertools import combinations
from typing import Any

from course_lib.teaching.gradebook.members import Member, as_folder, folder_spellings, spellings
from course_lib.teaching.gradebook.people import People, Person
from course_lib.teaching.lms.upload import Upload
from course_lib.teaching.lms.vendors import VENDORS, vendor_of
from course_lib.teaching.names import id_key, search_key


def add_rows(
    members: list[Member], scope: str, lms: str, rows: dict[str, Any], people: People
) -> None:
    """Join each row of a stored file to the member whose it is, or else add a member."""
    vendor = next(vendor for vendor in VENDORS if vendor.name == lms)
    # Whether a row's id is the one that a download of this set would show.
    has_download_ids = vendor.ids_last_all_term or bool(scope and vendor.roster.passing_ids)
    name_counts = Counter(key for row in rows.values() for key in spellings(row["name"]))
    for number, row in rows.items():
        ids = row["ids"] | ({lms: number} if vendor.ids_last_all_term else {})
        person = Person({}, [row["name"]], {(kind, id_key(value)) for kind, value in ids.items()})
        person.listed_ids = row["ids"]
        listed = Member(person, lists={scope}, spellings=spellings(row["name"]))
        listed.student = as_folder(next(iter(row["ids"].values()), row["name"]))
        if not vendor.roster.passing_ids:
            listed.student = as_folder(number)
        if has_download_ids:
            listed.upload = Upload(lms, number, row["name"], "")
            listed.student = vendor.student_id(listed.upload)
        is_name_unique = all(name_counts[key] == 1 for key in listed.spellings)
        is_name_unique &= not people.is_shared(row["name"])  # a file may hold one section
        if not (member := _owner(members, listed, is_name_unique)):
            members.append(listed)
            continue
        member.person.ids |= person.ids
        member.person.listed_ids = person.listed_ids | member.person.listed_ids
        member.person.names += filter(None, person.names)
        member.lists |= listed.lists
        member.spellings |= listed.spellings
        if not member.is_present and not member.upload and (listed.upload or row["ids"]):
            member.student, member.upload = listed.student, listed.upload


def _owner(members: list[Member], listed: Member, is_name_unique: bool) -> Member | None:
    """The one member who has an id of the row's, or failing that its name.

    If several have its ids, and the set has work of one of them, they are merged.
    """
    free = [member for member in members if not member.lists & listed.lists]
    values = {value for _, value in listed.person.ids}
    owners = [
        member
        for member in free
        if member.person.ids & listed.person.ids
        or values & member.person.given_ids
        or _folder_id(member) in values
        or _has_same_number(member.upload, listed.upload)
        or _is_filed_by_number(member, listed)
    ]
    namesakes = [
        member
        for member in free
        if is_name_unique and member.spellings & listed.spellings
        if not member.differs_from(listed) and not _has_another_number(member, listed)
    ]
    if present := [member for member in owners if member.is_present]:
        uploaders = [member for member in namesakes if member.is_present and member.upload]
        if len(uploaders) == 1 and not any(member.upload for member in present):
            owners += uploaders  # a download may have none of the file's ids
        return merge(members, owners)
    if len(owners) != 1:
        owners = namesakes
    return owners[0] if len(owners) == 1 else None


def join_work_without_a_row(members: list[Member]) -> None:
    """Work that has no row, and the name of other work, may be another attempt of that student's.

    It may have come by e-mail, or through a second assignment that numbers the class anew.
    """
    with_work = [m for m in members if m.is_present and (m.upload or any(m.has_work))]
    for work in with_work:
        if work.lists:
            continue
        alike = [m for m in members if m is not work and _may_have_done(m, work)]
        rows, others = [m for m in alike if m.lists], [m for m in alike if m in with_work]
        if not rows and not work.upload:  # a download's names and numbers serve as rows
            rows = [m for m in others if m.upload]
        if len(rows) == 1 and others:
            merge(members, [*rows, work]).is_joined_by_name = True
        elif rows:
            for other in others:
                work.namesakes.add(other.student)
                other.namesakes.add(work.student)


def join_work_of_two_assignments(members: list[Member], apart: set[frozenset[str]]) -> None:
    """One name under two numbers is two people in one assignment, but may be one in two.

    Where downloads do not name their assignment, the pairs that came `apart` may be from two.
    """
    by_name = defaultdict(list)
    for member in members:
        if member.is_present and member.upload:
            by_name[search_key(member.upload.name)].append(member)
    for alike in by_name.values():
        pairs = [pair for pair in combinations(alike, 2) if _may_be_two_attempts(*pair, apart)]
        if pairs and len(alike) == 2:
            merge(members, alike).is_joined_by_name = True
            continue
        for one, other in pairs:
            one.namesakes.add(other.student)
            other.namesakes.add(one.student)


def _may_be_two_attempts(one: Member, other: Member, apart: set[frozenset[str]]) -> bool:
    uploads = filter(None, [one.upload, other.upload])
    assignments = {vendor_of(upload).assignment(upload) for upload in uploads} - {""}
    came_apart = {one.student, other.student} in apart and not one.lists & other.lists
    if len(assignments) < 2 and not came_apart:
        return False
    ours, theirs = one.person.known_ids, other.person.known_ids
    return not (ours and theirs and ours.isdisjoint(theirs))


def _may_have_done(member: Member, work: Member) -> bool:
    """Whether they may have the `work`'s name or number, and no id of its author's says not."""
    names = work.spellings if work.upload else work.spellings | folder_spellings(work.student)
    is_by_number = member.is_present and _is_filed_by_number(work, member)
    if not (member.spellings & names or is_by_number or member.is_anonymous or work.is_anonymous):
        return False
    if work.upload and vendor_of(work.upload).ids_may_last and _has_another_number(member, work):
        return False
    ids = work.person.known_ids
    return not ids or any(map(member.person.has_id, ids))


def merge(members: list[Member], same: list[Member]) -> Member:
    """Leave one of the `same` among the `members`, with the id under which their work lies."""
    kept = max(same, key=lambda member: (member.has_work, member.is_present))
    for other in same:
        if other is not kept:
            kept.take_in(other)
            members.remove(other)
    return kept


def _is_filed_by_number(member: Member, listed: Member) -> bool:
    """Whether a folder that was made by hand is named for the row's number in this set."""
    if not member.is_present or not listed.upload:
        return False
    return _folder_id(member) in (id_key(listed.upload.id), id_key(listed.student))


def _folder_id(member: Member) -> str | None:
    """The name of a folder that was made by hand, unless that is known to be another's id."""
    is_theirs = not member.upload and member.student not in member.person.misnamed
    return id_key(member.student) if is_theirs else None


def _has_another_number(member: Member, listed: Member) -> bool:
    """A file may hold one section of the class, and a namesake may be in another."""
    one, other = member.upload, listed.upload
    return bool(one and other and one.lms == other.lms and not _has_same_number(one, other))


def _has_same_number(one: Upload | None, other: Upload | None) -> bool:
    return bool(one and other and one.lms == other.lms and id_key(one.id) == id_key(other.id))
