"""Whom an id or a name may mean, although it does not fit them."""

from difflib import get_close_matches

from course_lib.teaching.gradebook.members import Member
from course_lib.teaching.gradebook.partners import Teams
from course_lib.teaching.names import search_key


def may_mean(who: str, member: Member, teams: Teams) -> bool:
    """Whether `who` may be an id that we lack for the member, or a slip for one that we have."""
    return not _would_have_fitted(who, member, teams) or is_alike(who, member)


def _would_have_fitted(who: str, member: Member, teams: Teams) -> bool:
    """Whether we know the member by a name or an id of the kind that `who` is."""
    if " " in who:
        return bool(member.person.name)
    if "@" in who:
        return any("@" in value for _, value in member.person.ids)
    # The LMS's own number and the university's look alike, so go by another that did fit.
    return any(
        other.is_known and _have_one_form(who, typed) and _is_known_alike(other, member)
        for team in teams.all
        for typed, other in zip(team.entered, team.members, strict=False)
        if other.person.has_id(typed)
    )


def _have_one_form(one: str, other: str) -> bool:
    """Whether both are numbers of about one length, or both are usernames."""
    if one.isdecimal() and other.isdecimal():
        return abs(len(one) - len(other)) <= 1
    return not (one.isdecimal() or other.isdecimal() or "@" in other)


def _is_known_alike(one: Member, other: Member) -> bool:
    """Whether we have every kind of id for the other that we have for the one."""
    return {kind for kind, _ in one.person.ids} <= {kind for kind, _ in other.person.ids}


def is_alike(who: str, member: Member) -> bool:
    """Whether it may be their name or username, shortened or misspelt."""
    if who.isdecimal():
        return False
    known = [*member.spellings, *(search_key(value) for _, value in member.person.ids)]
    words = [key for word in who.split() if len(key := search_key(word)) > 2]
    has_word = any(word in each for word in words for each in known)
    return has_word or bool(get_close_matches(search_key(who), known, cutoff=0.8))
